//! Excel's binary workbooks (MS-XLS): BIFF8, BIFF5, and the single sheets of BIFF3 and BIFF4.
//!
//! The stream is a list of `record`s, in substreams: the `globals`, and then one for each `sheet`.

mod cells;
mod chart;
mod code_pages;
mod conditions;
mod extensions;
mod formula;
mod globals;
mod hyperlink;
mod objects;
mod record;
mod shapes;
mod sheet;
mod strings;
mod styles;
#[cfg(test)]
pub(crate) mod tests;

use std::collections::HashMap;

use document::Fault;

use self::globals::Globals;
use self::record::Version;
use super::art::{self, Pictures};
use super::workbook::sheet::Draft;
use super::workbook::{Book, MAX_STEPS};
use crate::compound::Compound;
use crate::pictures;
use crate::reading::Reading;

/// A file that has both is read from the first, which is the newer.
const STREAMS: [&str; 2] = ["/Workbook", "/Book"];

pub(crate) fn is_one(file: &Compound) -> bool {
    STREAMS.iter().any(|name| file.has(name))
}

/// Whether a file is the stream alone, as old versions and many exports write it.
pub(crate) fn is_bare(bytes: &[u8]) -> bool {
    Version::of(bytes).is_some()
}

pub(super) fn stream(file: &mut Compound, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
    match STREAMS.iter().find(|name| file.has(name)) {
        Some(name) => file.stream(name, reading),
        None if file.has("/EncryptedPackage") => Err(Fault::Encrypted),
        None => Err(Fault::Unsupported),
    }
}

pub(crate) fn read(file: &mut Compound, reading: &mut Reading) -> Result<(), Fault> {
    let (stream, mut embedded) = (stream(file, reading)?, HashMap::new());
    let shown = write(&stream, reading, |id, reading| {
        let held = embedded.entry(id).or_insert_with(|| {
            file.inside(&folder(id), |object| (object.is_document(), object.wrapped(reading)))
        });
        !matches!(held, (false, Ok(None)))
    })?;
    let shown = shown.into_iter().filter_map(|id| Some((id, embedded.remove(&id)?.1)));
    for (position, (id, wrapped)) in (1..).zip(shown) {
        let name = wrapped.iter().flatten().next().map(|file| file.name.clone());
        reading.attach(position, &name.unwrap_or_default(), |reading| {
            match wrapped? {
                Some(wrapped) => wrapped.read(reading),
                None => file.inside(&folder(id), |object| object.read_object(reading)),
            }
            .map(drop)
        })?;
    }
    Ok(())
}

/// That of an embedded object.
fn folder(id: u32) -> String {
    format!("/MBD{id:08X}")
}

pub(crate) fn read_bare(stream: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    write(stream, reading, |_, _| false).map(drop)
}

/// Gives the numbers of the embedded objects that are in view. One for which `holds_file` is
/// false, such as a drawing or a formula, counts as its picture.
fn write(
    stream: &[u8],
    reading: &mut Reading,
    mut holds_file: impl FnMut(u32, &mut Reading) -> bool,
) -> Result<Vec<u32>, Fault> {
    let globals = Globals::read(stream, &mut reading.room)?;
    let store = Pictures::new(art::Record::at(&globals.art, 0).unwrap_or_default(), &[]);
    let mut load = |number: &u32, reading: &mut Reading| {
        store.get(*number).ok_or(Fault::Damaged)?.file(reading)
    };
    let (mut steps, mut shown, mut objects) = (MAX_STEPS, Vec::new(), Vec::new());
    for (number, entry) in (1..).zip(&globals.sheets) {
        let mut tab = sheet::read(stream, entry, &globals, &mut steps, &mut reading.room)?;
        for shape in &mut tab.shapes {
            shape.embedded = shape.embedded.filter(|id| holds_file(*id, reading));
            shape.picture = shape.picture.filter(|_| shape.embedded.is_none());
        }
        let holdings = tab.write(number, &globals.book, &mut steps, reading, &mut load)?;
        shown.extend(holdings.pictures);
        objects.extend(holdings.embedded);
    }
    let is_drawn = |number: &u32| store.get(*number).is_some_and(art::Picture::is_drawn);
    let words = pictures::read(&shown, None, true, reading, is_drawn, load)?;
    pictures::append(words, true, &mut reading.out);
    Ok(objects)
}

/// The worksheets alone.
pub(super) fn drafts(stream: &[u8], reading: &mut Reading) -> Result<(Book, Vec<Draft>), Fault> {
    let globals = Globals::read(stream, &mut reading.room)?;
    let (mut steps, mut drafts) = (MAX_STEPS, Vec::new());
    for entry in globals.sheets.iter().filter(|entry| entry.is_worksheet()) {
        drafts.push(sheet::read(stream, entry, &globals, &mut steps, &mut reading.room)?.draft);
    }
    Ok((globals.book, drafts))
}
