//! The records that give cells their values.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Cell, Fault};

use super::formula;
use super::globals::Globals;
use super::record::{Record, Version};
use crate::little_endian::AtOffset;
use crate::office::workbook::cells::{Cells, Stored, Value};
use crate::office::workbook::pay;
use crate::office::workbook::text::Text;

const FORMULA: u16 = 0x006;
const FORMULA_3: u16 = 0x206;
const FORMULA_4: u16 = 0x406;
const SHORT_NUMBERS: u16 = 0x0bd;
const BLANKS: u16 = 0x0be;
const RICH_LABEL: u16 = 0x0d6;
const SHARED_LABEL: u16 = 0x0fd;
const BLANK: u16 = 0x201;
pub(super) const NUMBER: u16 = 0x203;
pub(super) const LABEL: u16 = 0x204;
const TRUTH_OR_ERROR: u16 = 0x205;
const FORMULA_TEXT: u16 = 0x207;
const SHORT_NUMBER: u16 = 0x27e;
const SHARED_FORMULA: u16 = 0x4bc;

const STYLE_AT: usize = 4;
pub(super) const VALUE_AT: usize = 6;
/// Where the length of the tokens stands, in a cell's formula and in a shared one.
const TOKENS_AT: usize = 20;
const SHARED_TOKENS_AT: usize = 8;
/// The first byte of a formula's result that is no number.
const GIVES_TEXT: u8 = 0;
const GIVES_TRUTH: u8 = 1;
const GIVES_ERROR: u8 = 2;

pub(super) struct Parser<'a> {
    globals: &'a Globals,
    cells: Cells,
    /// The place and the style of the last formula, if the record with its text is still to come.
    waiting: Option<(Cell, u32)>,
    last_formula: Option<Cell>,
    /// The tokens that other cells repeat, by the first of those cells.
    shared: HashMap<Cell, &'a [u8]>,
}

impl<'a> Parser<'a> {
    pub(super) fn new(globals: &'a Globals) -> Self {
        let (cells, shared) = Default::default();
        Self { globals, cells, waiting: None, last_formula: None, shared }
    }

    pub(super) fn finish(mut self) -> Cells {
        self.cells.sort();
        self.cells
    }

    /// Passes over a record of another kind. `room` pays for the text that cells share.
    pub(super) fn add(&mut self, record: Record<'a>, room: &mut u64) -> Result<(), Fault> {
        let value = match record.kind {
            BLANK => Some(Value::Empty),
            NUMBER => record.array(VALUE_AT).map(|bytes| number(f64::from_le_bytes(bytes))),
            SHORT_NUMBER => record.u32(VALUE_AT).map(short_number),
            LABEL | RICH_LABEL => self.label(record),
            SHARED_LABEL => self.shared_label(record),
            TRUTH_OR_ERROR => record.array(VALUE_AT).map(|[code, is_error]| match is_error {
                0 => Value::Truth(code != 0),
                _ => error(code),
            }),
            FORMULA | FORMULA_3 | FORMULA_4 => self.formula(record, room),
            BLANKS | SHORT_NUMBERS => return self.add_several(record),
            FORMULA_TEXT => return self.add_formula_text(record),
            SHARED_FORMULA => {
                if let Some(place) = self.last_formula.take() {
                    self.shared.insert(place, tokens(record, SHARED_TOKENS_AT));
                    self.note_link(place, tokens(record, SHARED_TOKENS_AT), room);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let (Some(place), Some(style), Some(value)) = (record.place(), record.u16(STYLE_AT), value)
        else {
            return Err(Fault::Damaged);
        };
        if let Value::Text(text) = &value {
            pay(room, text.size())?;
        }
        self.push(place, style.into(), value)
    }

    fn push(&mut self, place: Cell, style: u32, value: Value) -> Result<(), Fault> {
        self.cells.push(Stored { place, style, value }, &self.globals.book.styles)
    }

    /// Cells side by side. The number of the last column follows them.
    fn add_several(&mut self, record: Record) -> Result<(), Fault> {
        let mut place = record.place().ok_or(Fault::Damaged)?;
        let size = if record.kind == BLANKS { 2 } else { 6 };
        for at in (STYLE_AT..record.body.len().saturating_sub(size + 1)).step_by(size) {
            let number = record.u32(at + 2).filter(|_| record.kind == SHORT_NUMBERS);
            let style = record.u16(at).ok_or(Fault::Damaged)?;
            self.push(place, style.into(), number.map_or(Value::Empty, short_number))?;
            place.column += 1;
        }
        Ok(())
    }

    fn label(&self, record: Record) -> Option<Value> {
        let spelling = self.globals.spelling_in(record.u16(STYLE_AT)?.into());
        let mut cursor = record.at(VALUE_AT);
        let (letters, mut runs) = spelling.long(&mut cursor)?;
        if record.kind == RICH_LABEL {
            let mut next = || match spelling.version {
                Version::Biff8 => cursor.u16(),
                _ => cursor.u8().map(u16::from),
            };
            runs = (0..next()?).map_while(|_| Some((next()?, next()?))).collect();
        }
        Some(Value::Text(letters.with_runs(&runs, &self.globals.fonts).into()))
    }

    fn shared_label(&self, record: Record) -> Option<Value> {
        self.globals.strings.get(record.u32(VALUE_AT)? as usize).cloned().map(Value::Text)
    }

    /// Its stored result.
    fn formula(&mut self, record: Record, room: &mut u64) -> Option<Value> {
        let (place, result) = (record.place()?, record.array::<8>(VALUE_AT)?);
        (self.last_formula, self.waiting) = (Some(place), None);
        let own = tokens(record, TOKENS_AT);
        let shared = formula::repeated_from(own).and_then(|first| self.shared.get(&first));
        let tokens = shared.copied().unwrap_or(own);
        self.note_link(place, tokens, room);
        Some(match result {
            [GIVES_TEXT, .., 0xff, 0xff] => {
                self.waiting = Some((place, record.u16(STYLE_AT)?.into()));
                Value::Empty
            }
            [GIVES_TRUTH, _, truth, .., 0xff, 0xff] => Value::Truth(truth != 0),
            [GIVES_ERROR, _, code, .., 0xff, 0xff] => error(code),
            // Libraries store the empty text for a result that they did not work out.
            [.., 0xff, 0xff] => match self.decoded(tokens, place).and_then(formula::calculation) {
                Some(source) => Value::Formula(plain(&source)),
                None => Value::Text(plain("")),
            },
            _ => number(f64::from_le_bytes(result)),
        })
    }

    fn add_formula_text(&mut self, record: Record) -> Result<(), Fault> {
        let Some((place, style)) = self.waiting.take() else { return Ok(()) };
        let spelling = self.globals.spelling_in(style);
        let (letters, _) = spelling.long(&mut record.at(0)).ok_or(Fault::Damaged)?;
        self.push(place, style, Value::Text(plain(&letters.text())))
    }

    fn decoded(&self, tokens: &[u8], place: Cell) -> Option<formula::Formula> {
        formula::decode(tokens, place, self.globals.spelling)
    }

    /// A cell for whose address there is no room keeps its words.
    fn note_link(&mut self, place: Cell, tokens: &[u8], room: &mut u64) {
        if formula::is_link(tokens) && pay(room, tokens.len()).is_ok() {
            let target = self.decoded(tokens, place).and_then(formula::first_argument);
            self.cells.link_targets.extend(target.map(|target| (place, target)));
        }
    }
}

/// Those that follow their length at this offset.
fn tokens(record: Record<'_>, offset: usize) -> &[u8] {
    let length = record.u16(offset).unwrap_or(0).into();
    record.at(offset + 2).piece.get(..length).unwrap_or_default()
}

fn plain(text: &str) -> Rc<Text> {
    Rc::new(Text::plain(text.into()))
}

fn number(number: f64) -> Value {
    if number.is_finite() { Value::Number(number) } else { Value::Error(plain("#NUM!")) }
}

/// Thirty bits, of a whole number or of the start of a float, and two that say how to take them.
fn short_number(bits: u32) -> Value {
    const IS_IN_HUNDREDTHS: u32 = 1;
    const IS_WHOLE: u32 = 2;
    let size = match bits & IS_WHOLE {
        0 => f64::from_bits(u64::from(bits >> 2) << 34),
        _ => f64::from(bits as i32 >> 2),
    };
    number(if bits & IS_IN_HUNDREDTHS == 0 { size } else { size / 100.0 })
}

fn error(code: u8) -> Value {
    Value::Error(plain(match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0f => "#VALUE!",
        0x17 => "#REF!",
        0x1d => "#NAME?",
        0x24 => "#NUM!",
        0x2b => "#GETTING_DATA",
        _ => "#N/A",
    }))
}
