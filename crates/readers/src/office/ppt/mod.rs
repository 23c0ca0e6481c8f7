//! PowerPoint's binary file (MS-PPT): slides in their order, each with its notes and its comments.

mod deck;
pub(super) mod edits;
mod figure;
mod formats;
mod graph;
mod kind;
mod path;
mod shapes;
mod sheet;
mod slide;
mod strikes;
mod table;
#[cfg(test)]
mod tests;
mod text;

use document::{Fault, Foreign};

use self::deck::Deck;
use self::edits::Directory;
use crate::compound::Compound;
use crate::office::art::{Record, utf16};
use crate::office::drawing::{self, charge};
use crate::office::package::Package;
use crate::reading::Reading;

pub(crate) const STREAM: &str = "/PowerPoint Document";
/// A file for both PowerPoint 95 and 97 has the later form in this folder.
const LATER_FORM: &str = "/PP97_DUALSTORAGE";
/// Only PowerPoint 95 writes this stream.
const OLD_HEADER: &str = "/Header";
const PICTURES: &str = "/Pictures";

pub(crate) fn read(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let folder = if file.has(LATER_FORM) { LATER_FORM } else { "" };
    let mut stream = |name| file.inside(folder, |file| file.stream(name, reading));
    let (user, stream) = (stream("/Current User"), stream(STREAM)?);
    let directory = match user.and_then(|user| Directory::read(&user, &stream)) {
        Err(Fault::Damaged) if folder.is_empty() && file.has(OLD_HEADER) => {
            Err(Fault::Foreign(Foreign::OldOffice))
        }
        outcome => outcome,
    }?;
    let pictures = file.inside(folder, |file| {
        if file.has(PICTURES) { file.stream(PICTURES, reading) } else { Ok(Vec::new()) }
    })?;
    let deck = Deck::read(directory, &pictures).ok_or(Fault::Damaged)?;
    let load = |part: &str, reading: &mut Reading| deck.load(part, reading);
    let package = &mut Package::of_records(&load);
    for entry in &deck.slides {
        drawing::write_slide(package, reading, |number, package, reading| {
            slide::write(&deck, entry, number, package, reading)
        })?;
    }
    Ok(())
}

/// The child of this type and this instance.
fn numbered(parent: Record<'_>, kind: u16, instance: u16) -> Option<Record<'_>> {
    parent.all(kind).find(|child| child.instance == instance)
}

/// The string of this instance among a record's children.
fn string(parent: Record, instance: u16) -> String {
    utf16(numbered(parent, kind::STRING, instance).unwrap_or_default().body)
}

/// What a later version of PowerPoint has added to a record. Its children are records.
fn extension(parent: Record<'_>, version: u8) -> Record<'_> {
    let name = format!("___PPT{version}");
    let mut tags = parent.child(kind::TAGS).unwrap_or_default().all(kind::BINARY_TAG);
    let tag = tags.find(|tag| string(*tag, 0) == name);
    tag.and_then(|tag| tag.child(kind::TAG_DATA)).unwrap_or_default()
}
