//! The files in a PDF, such as an e-invoice's XML. They are read as a mail's attachments are.

use std::collections::HashSet;

use document::Fault;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Object, Stream};

use super::file;
use crate::mail::MAX_PARTS;
use crate::reading::Reading;

/// Says whether any was read.
pub(super) fn read(pdf: &Pdf, reading: &mut Reading) -> Result<bool, Fault> {
    let mut has_read = false;
    for (position, entry) in (1..).zip(entries(pdf)?) {
        let name =
            ["UF", "F"].into_iter().find_map(|key| file::text(&entry, key)).unwrap_or_default();
        reading.attach(position, &name, |reading| {
            let stream = stream(&entry).ok_or(Fault::Damaged)?;
            let most = reading.room.min(file::MAX_UNPACKED);
            let mut room = most;
            let bytes = file::unpack(&stream, &mut room);
            reading.room -= most - room;
            if room == 0 {
                return Err(Fault::TooLarge);
            }
            crate::detect::read(&bytes.ok_or(Fault::Damaged)?, reading)?;
            has_read = true;
            Ok(())
        })?;
    }
    Ok(has_read)
}

fn stream<'a>(entry: &Dict<'a>) -> Option<Stream<'a>> {
    let streams = entry.get::<Dict>("EF")?;
    streams.get("UF").or_else(|| streams.get("F"))
}

/// Those of the document, and then those that are pinned to its pages.
fn entries(pdf: &Pdf) -> Result<Vec<Dict<'_>>, Fault> {
    let names = file::catalog(pdf).get::<Dict>("Names");
    let mut nodes = Vec::from_iter(names.and_then(|names| names.get::<Dict>("EmbeddedFiles")));
    let (mut entries, mut visited) = (Vec::new(), HashSet::new());
    while let Some(node) = nodes.pop().filter(|_| entries.len() <= MAX_PARTS) {
        // The tree may have a cycle.
        if !visited.insert(node.data().as_ptr()) {
            continue;
        }
        if let Some(pairs) = node.get::<Array>("Names") {
            let end = entries.len() + pairs.raw_iter().count() / 2;
            entries.extend(pairs.filter_iter::<Object>().filter_map(Object::into_dict));
            // What is lost keeps a place, so that it is named.
            entries.resize(end.max(entries.len()), Dict::default());
        }
        let first = nodes.len();
        nodes.extend(node.get::<Array>("Kids").iter().flat_map(Array::filter_iter::<Dict>));
        nodes[first..].reverse();
    }
    for notes in pdf.pages().iter().filter_map(|page| page.raw().get::<Array>("Annots")) {
        let is_file = |note: &Dict| file::name(note, "Subtype") == "FileAttachment";
        let pinned = notes.filter_iter::<Dict>().filter(is_file);
        entries.extend(pinned.filter_map(|note| note.get::<Dict>("FS")));
    }
    if entries.len() > MAX_PARTS {
        return Err(Fault::TooLarge);
    }
    let mut streams = HashSet::new();
    entries.retain(|entry| {
        stream(entry).is_none_or(|file| streams.insert(file.dict().data().as_ptr()))
    });
    Ok(entries)
}
