//! What a paragraph holds: runs of text, and the characters that stand for something else.

use std::ops::Range;

use document::Fault;

use super::formats::Characters;
use super::text::{FIELD_END, FIELD_RESULT, FIELD_START, Stored};
use super::{Word, forms, spend};
use crate::office::flow::{Inline, Run};
use crate::office::word::RunFormat;
use crate::symbols;

const PICTURE: u16 = 0x01;
const SHAPE: u16 = 0x08;
const TAB: u16 = 0x09;
const LINE_FEED: u16 = 0x0a;
const LINE_BREAK: u16 = 0x0b;
const PAGE_BREAK: u16 = 0x0c;
const COLUMN_BREAK: u16 = 0x0e;
const FIXED_HYPHEN: u16 = 0x1e;
const SPACE: u16 = 0x20;
/// Word 95 for the Far East has no Unicode: from here on, a character is two bytes of its code page.
const OLD_DOUBLE_BYTES: u16 = 0x3000;
/// It stands for the symbol that its format names.
const SYMBOL: char = '(';

impl<'a> Word<'a, '_> {
    /// `around` is what the paragraph's style says about its runs.
    pub(super) fn inlines(
        &mut self,
        mut range: Range<usize>,
        around: RunFormat<'a>,
        inlines: &mut Vec<Inline>,
    ) -> Result<(), Fault> {
        while !range.is_empty() {
            let (characters, stored) = self.characters(range.start, around)?;
            let end = stored.end.min(range.end).min(self.notes.next_after(range.start));
            inlines.extend(self.note(range.start, &characters)?);
            let is_text = |unit: &u16| *unit >= SPACE || *unit == TAB;
            let units = self.text.units(range.start..end);
            let units = units.split(|unit| !is_text(unit)).next().unwrap_or_default();
            if units.is_empty() {
                inlines.extend(self.control(range.start, &characters)?);
            } else {
                let text = self.decoded(units, stored.is_narrow, &characters.format);
                inlines.extend(self.run(&text, &characters));
            }
            range.start += units.len().max(1);
        }
        Ok(())
    }

    pub(super) fn characters(
        &mut self,
        position: usize,
        around: RunFormat<'a>,
    ) -> Result<(Characters<'a>, Stored<'a>), Fault> {
        let stored = self.text.run(position)?;
        let [own, later] = stored.changes;
        spend(size_of::<Inline>() + own.size() + later.size(), self.reading)?;
        Ok((self.styles.characters(stored.changes, around), stored))
    }

    fn decoded(&self, units: &[u16], is_narrow: bool, format: &RunFormat) -> String {
        if !(is_narrow || self.file.is_old) {
            return String::from_utf16_lossy(units);
        }
        let bytes = units.iter().flat_map(|unit| {
            unit.to_be_bytes().into_iter().skip(usize::from(*unit < OLD_DOUBLE_BYTES))
        });
        self.fonts.decode(&Vec::from_iter(bytes), format.other_font.unwrap_or_default())
    }

    fn run(&mut self, text: &str, characters: &Characters) -> Option<Inline> {
        // Word hides the instructions of some fields, which hold all the same.
        let instructs =
            !characters.is_hidden() || !(characters.is_deleted || self.fields.is_drawn());
        if characters.is_control_mark && text.chars().all(|sign| matches!(sign, '<' | '>')) {
            return None;
        } else if self.fields.is_in_instruction() && instructs {
            self.fields.instruct(text);
            return None;
        } else if characters.is_hidden() {
            self.reading.out.hide(text);
            return None;
        }
        let shown = match characters.symbol {
            Some((font, code)) if text.contains(SYMBOL) => {
                text.replace(SYMBOL, &symbols::unicode(font, &String::from_utf16_lossy(&[code])))
            }
            _ => characters.format.shown(text),
        };
        Some(Inline::Run(Run::exact(shown, characters.format.look())))
    }

    /// What a control character stands for.
    fn control(
        &mut self,
        position: usize,
        characters: &Characters,
    ) -> Result<Option<Inline>, Fault> {
        let is_shown = !characters.is_hidden() && !self.fields.is_in_instruction();
        let unit = self.text.units(position..position + 1).first().copied();
        Ok(match unit.ok_or(Fault::Damaged)? {
            FIELD_START if !self.text.starts_endless_field(position) => {
                self.field_look = is_shown.then(|| characters.format.look());
                self.fields.begin();
                None
            }
            FIELD_RESULT => {
                let link = self.fields.separate();
                let is_shown = !characters.is_hidden() && !self.fields.is_in_instruction();
                self.is_in_object = is_shown && self.embed(characters)?;
                link
            }
            FIELD_END => {
                self.is_in_object = false;
                self.fields.end((!characters.is_hidden()).then(|| characters.format.look()))
            }
            PICTURE if characters.is_data => self.form_value(characters)?,
            FIXED_HYPHEN => self.run("-", characters),
            _ if !is_shown => None,
            PICTURE => {
                let mut picture = self.inline_picture(characters)?;
                self.drawings.clear_stand_in(position, &mut picture);
                Some(picture)
            }
            SHAPE => self.floating(position)?,
            LINE_BREAK | LINE_FEED | COLUMN_BREAK => Some(Inline::LineBreak),
            PAGE_BREAK => Some(Inline::PageBreak),
            _ => None,
        })
    }

    /// What a tick box or a drop-down list shows. Its data stands in its field's instruction.
    fn form_value(&mut self, characters: &Characters) -> Result<Option<Inline>, Fault> {
        let is_form = self.fields.is_named("FORMCHECKBOX") || self.fields.is_named("FORMDROPDOWN");
        let look = self.field_look.take().filter(|_| is_form && !characters.is_deleted);
        let Some((look, location)) = look.zip(characters.location) else { return Ok(None) };
        let data = self.file.record(location);
        spend(data.len(), self.reading)?;
        Ok(forms::value(data, look, self.fonts).map(Inline::Run))
    }
}
