//! Word's binary file (MS-DOC) with its changes accepted, from Word 6 on.
//!
//! All of its text is one row of characters: the body, and then notes, headers and text boxes.
//! Formats, sections and shapes point into that row by positions.

mod bytes;
mod changes;
mod drawings;
mod file;
mod fonts;
mod formats;
mod forms;
mod lists;
mod notes;
mod objects;
mod old_lists;
mod paint;
mod paragraph;
mod pictures;
mod row;
mod run;
mod sections;
mod styles;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::mem;
use std::ops::Range;

use document::Fault;

use self::drawings::Drawings;
use self::file::{File, Streams};
use self::fonts::Fonts;
use self::lists::Lists;
use self::notes::Notes;
use self::objects::Objects;
use self::old_lists::OldLists;
use self::paragraph::PARAGRAPH_MARK;
use self::styles::Styles;
use self::text::{FIELD_END, FIELD_RESULT, FIELD_START, Text};
use crate::compound::Compound;
use crate::office::flow::{Block, Look};
use crate::office::word::{Fields, TWIPS_IN_POINT};
use crate::reading::Reading;

pub(crate) const MAIN_STREAM: &str = "/WordDocument";

pub(crate) fn read(compound: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let streams = Streams::read(compound, reading)?;
    let file = streams.file();
    let fonts = Fonts::new(file)?;
    let mut word = Word {
        file,
        text: &Text::new(file, reading)?,
        fonts: &fonts,
        styles: &Styles::new(file, &fonts)?,
        lists: Lists::new(file)?,
        old_lists: OldLists::default(),
        notes: Notes::new(file)?,
        drawings: Drawings::new(file)?,
        objects: Objects::default(),
        fields: Fields::default(),
        field_look: None,
        is_in_object: false,
        compound,
        reading,
    };
    let flow = word.document()?;
    for note in word.notes.take_rest() {
        word.hide(note)?;
    }
    word.hide_loose_boxes()?;
    let judged = flow.judge();
    judged.write(word.read_pictures(judged.has_text())?, &mut word.reading.out)?;
    word.attach_objects()
}

/// Turns stretches of the text into blocks.
struct Word<'a, 'c> {
    file: File<'a>,
    text: &'a Text<'a>,
    fonts: &'a Fonts,
    styles: &'a Styles<'a>,
    lists: Lists<'a>,
    old_lists: OldLists,
    notes: Notes<'a>,
    drawings: Drawings<'a>,
    objects: Objects,
    fields: Fields,
    /// That of the last field's start, unless it is hidden.
    field_look: Option<Look>,
    /// Whether the result of the field at hand is a picture of an object that is read itself.
    is_in_object: bool,
    compound: &'a mut Compound<'c>,
    reading: &'a mut Reading,
}

impl Word<'_, '_> {
    /// The blocks of a stretch whose fields are its own.
    fn story(&mut self, range: Range<usize>) -> Result<Vec<Block>, Fault> {
        let fields = mem::take(&mut self.fields);
        let blocks = self.blocks(range);
        self.fields = fields;
        blocks
    }

    /// Those of a header or a text box, which a further mark parts from the next (MS-DOC 2.3.3).
    fn guarded_story(&mut self, range: Range<usize>) -> Result<Vec<Block>, Fault> {
        let has_guard = self.text.units(range.clone()).ends_with(&[PARAGRAPH_MARK; 2]);
        self.story(range.start..range.end - usize::from(has_guard))
    }

    /// Counts a stretch as hidden, less the instructions of its fields.
    fn hide(&mut self, range: Range<usize>) -> Result<(), Fault> {
        spend(range.len(), self.reading)?;
        let mut is_instruction = false;
        let is_text = |unit: &&u16| {
            match **unit {
                FIELD_START => is_instruction = true,
                FIELD_RESULT | FIELD_END => is_instruction = false,
                _ => {}
            }
            !is_instruction && **unit > b' '.into()
        };
        let units = Vec::from_iter(self.text.units(range).iter().filter(is_text).copied());
        self.reading.out.hide(&String::from_utf16_lossy(&units));
        Ok(())
    }
}

/// Counts bytes as unpacked. A file can point to the same text or format any number of times.
fn spend(bytes: usize, reading: &mut Reading) -> Result<(), Fault> {
    reading.room = reading.room.checked_sub(bytes as u64).ok_or(Fault::TooLarge)?;
    Ok(())
}

fn points(twips: impl Into<i32>) -> f32 {
    twips.into() as f32 / TWIPS_IN_POINT
}
