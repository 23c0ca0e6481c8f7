//! A sheet's notes and threaded comments, each marked with its cell and its author.

use std::collections::{HashMap, HashSet};

use document::{Aside, Builder, Cell, Fault, Style};

use super::Source;
use super::sheet::Sheet;
use super::sight::MIN_SIZE;
use super::text::{Text, unescaped};
use crate::office::xml::{self, Node};
use crate::symbols;

/// The names of those who wrote threaded comments, by their ids.
pub(super) fn persons(list: &Node) -> HashMap<String, String> {
    list.all("person").map(|person| (person.label("id"), person.label("displayName"))).collect()
}

pub(super) fn write(sheet: &Sheet, source: &mut Source) -> Result<(), Fault> {
    let (threads, notes) = (source.linked("threadedComment")?, source.linked("comments")?);
    let (threads, notes) = (xml::parse(&threads)?, xml::parse(&notes)?);
    let out = &mut source.reading.out;
    let place = |comment: &Node| comment.get("ref").and_then(Cell::parse);

    let mut threaded = HashSet::new();
    for comment in threads.all("threadedComment") {
        let text = comment.child("text").map(Node::text).unwrap_or_default();
        let author = comment.get("personId").and_then(|id| sheet.book.persons.get(id));
        let text = Text::plain(unescaped(&text).into());
        write_one(sheet, place(comment), author.map(String::as_str), &text, out)?;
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
        let text = Text::new(text, &sheet.book.styles.palette);
        write_one(sheet, place(note), author.map(|author| &**author), &text, out)?;
    }
    Ok(())
}

fn write_one(
    sheet: &Sheet,
    on: Option<Cell>,
    by: Option<&str>,
    text: &Text,
    out: &mut Builder,
) -> Result<(), Fault> {
    if !on.is_some_and(|cell| sheet.shows(&sheet.bounds(sheet.area(cell)))) {
        out.hide(&text.whole);
        return Ok(());
    }
    let around = out.suspend();
    for (words, font) in text.runs() {
        match font {
            Some(font) if font.size < MIN_SIZE => out.hide(words),
            Some(font) => out.words(&symbols::unicode(&font.name, words), font.style)?,
            None => out.words(words, Style::PLAIN)?,
        }
    }
    let text = out.resume(around);
    out.spend(by.map_or(0, str::len))?;
    out.aside(Aside::Comment { by, on }, &text);
    Ok(())
}
