//! The records on what floats above a sheet. From BIFF8 on, its drawing says where each object stands.

use document::{Cell, Fault};

use super::globals::Globals;
use super::record::{Cursor, Record, Records, Version};
use super::strings::{Letters, Runs};
use super::styles::fill;
use crate::little_endian::AtOffset;
use crate::office::theme::Fill;
use crate::office::workbook::text::Text;

const NOTE: u16 = 0x01c;
const OBJECT: u16 = 0x05d;
const DRAWING: u16 = 0x0ec;
const TEXT: u16 = 0x1b6;

/// The kinds of objects.
pub(super) mod kind {
    pub(in super::super) const TEXT_BOX: u16 = 0x06;
    pub(in super::super) const BUTTON: u16 = 0x07;
    pub(in super::super) const TICK_BOX: u16 = 0x0b;
    pub(in super::super) const OPTION: u16 = 0x0c;
    pub(in super::super) const LABEL: u16 = 0x0e;
    pub(in super::super) const GROUP_BOX: u16 = 0x13;
    pub(in super::super) const NOTE: u16 = 0x19;
}

/// The parts of an object's record.
const PICTURE_FLAGS: u16 = 0x08;
const PICTURE_SOURCE: u16 = 0x09;
const TICK: u16 = 0x12;
/// Its stated size cannot be trusted.
const LIST: u16 = 0x13;
/// Among a picture's flags: it is a link, or an ActiveX control.
const IS_NOT_EMBEDDED: u16 = 0x32;

/// In bytes. Only a record that is so full is continued.
const FULL_RECORD: usize = 8224;
/// Before BIFF8, the row of a note that continues the last.
const CONTINUED_NOTE: u32 = 0xffff;
/// Of one sheet, and as many notes.
const MAX_OBJECTS: usize = 500_000;

#[derive(Default)]
pub(super) struct Object<'a> {
    /// How many bytes of the drawing come before it.
    pub(super) offset: usize,
    pub(super) kind: u16,
    pub(super) id: u16,
    pub(super) is_ticked: bool,
    pub(super) text: Text,
    /// The number of the folder that holds what it embeds.
    pub(super) folder: Option<u32>,
    pub(super) chart: Option<Records<'a>>,
    pub(super) frame: Option<Frame<'a>>,
}

/// Before BIFF8, how an object looks.
pub(super) struct Frame<'a> {
    pub(super) anchor: &'a [u8],
    pub(super) is_hidden: bool,
    pub(super) fill: Fill,
}

pub(super) struct Note {
    pub(super) on: Cell,
    pub(super) by: String,
    /// The id of the object that has its text. Before BIFF8, it has that itself.
    pub(super) object: Option<u16>,
    pub(super) bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Objects<'a> {
    /// The OfficeArt record that the other records interrupt.
    pub(super) drawing: Vec<u8>,
    pub(super) all: Vec<Object<'a>>,
    pub(super) notes: Vec<Note>,
    /// Why some of what they say is missing.
    pub(super) missing: Option<Fault>,
}

impl<'a> Objects<'a> {
    /// Passes over a record of another kind.
    pub(super) fn add(&mut self, record: Record<'a>, globals: &Globals) -> Result<(), Fault> {
        let is_old = globals.spelling.version < Version::Biff8;
        let outcome = match record.kind {
            DRAWING => {
                record.at(0).append_rest(&mut self.drawing);
                Some(())
            }
            OBJECT if is_old => self.add_old_object(record, globals),
            OBJECT => self.add_object(record),
            TEXT => self.add_text(record, globals),
            NOTE => self.add_note(record, globals),
            _ => return Ok(()),
        };
        if outcome.is_none() {
            self.missing = Some(Fault::Damaged);
        }
        if self.all.len().max(self.notes.len()) > MAX_OBJECTS {
            Err(Fault::TooLarge)
        } else {
            Ok(())
        }
    }

    /// A chart's substream follows its object.
    pub(super) fn add_chart(&mut self, records: Records<'a>) {
        if let Some(object) = self.all.last_mut() {
            object.chart = Some(records);
        }
    }

    fn add_object(&mut self, record: Record) -> Option<()> {
        let (kind, id) = (record.u16(4)?, record.u16(6)?);
        let mut object = Object { offset: self.drawing.len(), kind, id, ..Object::default() };
        let (mut parts, mut is_embedded) = (Cursor::over(record.body), true);
        while let Some(part) = parts.u16().filter(|part| *part != LIST)
            && let Some(body) = parts.u16().and_then(|size| parts.piece.split_off(..size.into()))
        {
            let mut body = Cursor::over(body);
            match part {
                TICK => object.is_ticked = body.u16() == Some(1),
                PICTURE_FLAGS => is_embedded = body.u16().unwrap_or(0) & IS_NOT_EMBEDDED == 0,
                PICTURE_SOURCE if is_embedded => {
                    let after_formula = body.u16().and_then(|size| body.skip(size.into()));
                    object.folder = after_formula.and_then(|()| body.u32());
                }
                _ => {}
            }
        }
        self.all.push(object);
        // Excel goes on with a long drawing as if it were the rest of this record.
        if record.body.len() < FULL_RECORD {
            record.at(record.body.len()).append_rest(&mut self.drawing);
        }
        Some(())
    }

    /// Its letters and its runs each start a piece.
    fn add_text(&mut self, record: Record, globals: &Globals) -> Option<()> {
        const RUN: u16 = 8;
        let (length, run_bytes) = (record.u16(10)?, record.u16(12)?);
        let mut cursor = record.at(record.body.len());
        if length > 0 {
            let (letters, _) = globals.spelling.letters(&mut cursor, length.into())?;
            cursor.piece = &[];
            let runs = runs(&mut cursor, run_bytes / RUN);
            self.all.last_mut()?.text = letters.with_runs(&runs, &globals.fonts);
        }
        cursor.append_rest(&mut self.drawing);
        Some(())
    }

    fn add_note(&mut self, record: Record, globals: &Globals) -> Option<()> {
        let mut note =
            Note { on: record.place()?, by: String::new(), object: None, bytes: Vec::new() };
        if globals.spelling.version == Version::Biff8 {
            let author = globals.spelling.long(&mut record.at(8));
            note.by = author.map(|(letters, _)| letters.text()).unwrap_or_default();
            note.object = Some(record.u16(6)?);
        } else if note.on.row == CONTINUED_NOTE {
            note = self.notes.pop()?;
        }
        if note.object.is_none() {
            record.at(6).append_rest(&mut note.bytes);
        }
        self.notes.push(note);
        Some(())
    }

    /// Before BIFF8, one record says all.
    fn add_old_object(&mut self, record: Record<'a>, globals: &Globals) -> Option<()> {
        const IS_HIDDEN: u16 = 0x0100;
        const IS_AUTOMATIC: u8 = 1;
        let (kind, is_hidden) = (record.u16(4)?, record.u16(8)? & IS_HIDDEN != 0);
        let mut frame = Frame { anchor: record.body.get(8..)?, is_hidden, fill: Fill::Unknown };
        let mut object = Object { kind, ..Object::default() };
        let is_fifth = globals.spelling.version == Version::Biff5;
        let header = if is_fifth { 34 } else { 30 };
        match kind {
            kind::TEXT_BOX | kind::BUTTON | kind::LABEL => {
                let [ground, own, pattern, flags] = record.array(header)?;
                let colours =
                    [own, ground].map(|own| globals.book.styles.palette.by_index(own.into()));
                if is_fifth && flags & IS_AUTOMATIC == 0 {
                    frame.fill = fill(pattern.into(), colours);
                }
                let (letters, runs) = old_text(record, header, globals)?;
                object.text = letters.with_runs(&runs, &globals.fonts);
            }
            kind::TICK_BOX | kind::OPTION if !is_hidden => self.missing = Some(Fault::Unsupported),
            _ => {}
        }
        self.all.push(Object { frame: Some(frame), ..object });
        Some(())
    }
}

/// A name, a macro, the letters and a link follow the fixed fields, each at an even offset.
fn old_text(record: Record, header: usize, globals: &Globals) -> Option<(Letters, Runs)> {
    const FRAME: usize = 10;
    let size = |offset| record.u16(offset).map(usize::from);
    let fields = header + FRAME;
    let (fixed, name, link) = match globals.spelling.version {
        Version::Biff5 => (26, size(30).map(|length| length + length.min(1))?, size(fields + 18)?),
        _ => (22, 0, 0),
    };
    let (length, even) = (size(fields)?, |size: usize| size.next_multiple_of(2));
    let mut cursor = record.at(0);
    cursor.skip(fields + fixed + even(name) + even(size(26)?))?;
    let (letters, _) = globals.spelling.letters(&mut cursor, length)?;
    cursor.skip(length % 2 + link);
    Some((letters, runs(&mut cursor, record.u16(fields + 4)? / 8)))
}

fn runs(cursor: &mut Cursor, count: u16) -> Runs {
    let run = |_| Some((cursor.u16()?, cursor.u16()?)).filter(|_| cursor.skip(4).is_some());
    (0..count).map_while(run).collect()
}
