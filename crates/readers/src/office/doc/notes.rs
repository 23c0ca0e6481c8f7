//! Footnotes, endnotes and comments, by the positions of their marks.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use document::Fault;

use super::bytes::{Bytes, stretches, take_string};
use super::file::{File, Subdocument, Table};
use super::formats::Characters;
use super::{Word, spend};
use crate::office::flow::Inline;
use crate::office::word::MAX_NOTE_DEPTH;

const NOTE_MARK: usize = 2;
/// The size of a comment's mark and where it has its author's number, since Word 97 and before.
const COMMENT_MARKS: [(usize, usize); 2] = [(30, 20), (20, 10)];

pub(super) struct Notes<'a> {
    /// Those that the text has not come to yet.
    by_mark: BTreeMap<usize, Note<'a>>,
    depth: usize,
}

struct Note<'a> {
    range: Range<usize>,
    /// The author, if it is a comment.
    by: Option<&'a [u8]>,
}

impl<'a> Notes<'a> {
    pub(super) fn new(file: File<'a>) -> Result<Self, Fault> {
        let mut names = file.table(Table::Commenters)?;
        let authors = (0..=u16::MAX)
            .map_while(|_| (!names.is_empty()).then(|| take_string(&mut names, file.is_old)));
        let authors = Vec::from_iter(authors);
        let (comment_mark, author_at) = COMMENT_MARKS[usize::from(file.is_old)];
        let mut by_mark = BTreeMap::new();
        for (marks, mark_size, texts, subdocument) in [
            (Table::FootnoteMarks, NOTE_MARK, Table::Footnotes, Subdocument::Footnotes),
            (Table::EndnoteMarks, NOTE_MARK, Table::Endnotes, Subdocument::Endnotes),
            (Table::CommentMarks, comment_mark, Table::Comments, Subdocument::Comments),
        ] {
            let (marks, texts) = (file.table(marks)?, file.table(texts)?);
            for ((place, mark), (range, _)) in stretches(marks, mark_size).zip(stretches(texts, 0))
            {
                let author = authors.get(usize::from(mark.u16_at(author_at))).copied();
                let by = (mark_size != NOTE_MARK).then(|| author.unwrap_or_default());
                by_mark.insert(place.start, Note { range: file.within(subdocument, range), by });
            }
        }
        Ok(Self { by_mark, depth: 0 })
    }

    /// The position of the next mark.
    pub(super) fn next_after(&self, position: usize) -> usize {
        self.by_mark.range(position + 1..).next().map_or(usize::MAX, |(mark, _)| *mark)
    }

    /// The text of those that no shown mark refers to.
    pub(super) fn take_rest(&mut self) -> Vec<Range<usize>> {
        mem::take(&mut self.by_mark).into_values().map(|note| note.range).collect()
    }
}

impl Word<'_, '_> {
    /// The note whose mark is at this position, if there is one and it shows.
    pub(super) fn note(
        &mut self,
        position: usize,
        mark: &Characters,
    ) -> Result<Option<Inline>, Fault> {
        let Some(note) = self.notes.by_mark.remove(&position) else { return Ok(None) };
        // Word 97 and those before it write every comment's mark as hidden text.
        let is_hidden = if note.by.is_some() { mark.is_deleted } else { mark.is_hidden() };
        if is_hidden || self.fields.is_in_instruction() || self.notes.depth == MAX_NOTE_DEPTH {
            return self.hide(note.range).map(|()| None);
        }
        spend(note.by.map_or(0, <[u8]>::len), self.reading)?;
        self.notes.depth += 1;
        let blocks = self.story(note.range)?;
        self.notes.depth -= 1;
        Ok(Some(match note.by {
            Some(by) => Inline::Comment { by: self.fonts.string(by), blocks },
            None => Inline::Note(blocks),
        }))
    }
}
