//! A sheet's notes and threaded comments, each marked with its cell and its author.

use std::collections::{HashMap, HashSet};

use document::{Cell, Fault};

use super::text::{self, unescaped};
use super::{Source, Workbook};
use crate::office::workbook::comments;
use crate::office::workbook::sheet::Sheet;
use crate::office::workbook::text::Text;
use crate::office::xml::{self, Node};

/// The names of those who wrote threaded comments, by their ids.
pub(super) fn persons(list: &Node) -> HashMap<String, String> {
    list.all("person").map(|person| (person.label("id"), person.label("displayName"))).collect()
}

pub(super) fn write(sheet: &Sheet, workbook: &Workbook, source: &mut Source) -> Result<(), Fault> {
    let (threads, notes) = (source.linked("threadedComment")?, source.linked("comments")?);
    let (threads, notes) = (xml::parse(&threads)?, xml::parse(&notes)?);
    let out = &mut source.reading.out;
    let place = |comment: &Node| comment.get("ref").and_then(Cell::parse);

    let mut threaded = HashSet::new();
    for comment in threads.all("threadedComment") {
        let text = comment.child("text").map(Node::text).unwrap_or_default();
        let author = comment.get("personId").and_then(|id| workbook.persons.get(id));
        let text = Text::plain(unescaped(&text).into());
        comments::write(sheet, place(comment), author.map(String::as_str), &text, out)?;
        threaded.insert(place(comment));
    }

    let authors = notes.all("authors").flat_map(|list| list.all("author"));
    let authors: Vec<_> = authors.map(Node::text).collect();
    for note in notes.all("commentList").flat_map(|list| list.all("comment")) {
        // A thread is repeated as a note, for programs that know no threads.
        let Some(text) = note.child("text").filter(|_| !threaded.contains(&place(note))) else {
            continue;
        };
        let author = note.number("authorId").and_then(|id| authors.get(usize::try_from(id).ok()?));
        let text = text::read(text, &workbook.colours);
        comments::write(sheet, place(note), author.map(|author| &**author), &text, out)?;
    }
    Ok(())
}
