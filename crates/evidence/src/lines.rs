//! The lines of a document's text, and the cells of those that are a table's rows.

use std::ops::Range;

pub(crate) struct Lines<'t> {
    pub(crate) text: &'t str,
    /// Without the blank ones.
    lines: Vec<Line>,
}

struct Line {
    bytes: Range<usize>,
    chars_before: usize,
    /// In a table: the number of its first row.
    head: Option<usize>,
}

impl<'t> Lines<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        let (mut lines, mut start, mut chars_before, mut head) = (Vec::new(), 0, 0, None);
        for line in text.split_inclusive('\n') {
            let is_row = line.trim_start().starts_with("| ");
            head = head.or(Some(lines.len())).filter(|_| is_row);
            if !line.trim().is_empty() {
                let bytes = start..start + line.trim_end().len();
                lines.push(Line { bytes, chars_before, head });
            }
            (start, chars_before) = (start + line.len(), chars_before + line.chars().count());
        }
        Self { text, lines }
    }

    /// The number of the line with this byte, which is no white space.
    pub(crate) fn number(&self, byte: usize) -> usize {
        self.lines.partition_point(|line| line.bytes.start <= byte).saturating_sub(1)
    }

    pub(crate) fn bytes(&self, number: usize) -> Range<usize> {
        self.lines[number].bytes.clone()
    }

    /// The first row of the table that this line is a row of.
    pub(crate) fn head(&self, number: usize) -> Option<usize> {
        self.lines[number].head
    }

    pub(crate) fn chars_before(&self, byte: usize) -> usize {
        let line = &self.lines[self.number(byte)];
        line.chars_before + self.text[line.bytes.start..byte].chars().count()
    }
}

/// The last characters of a text, at most so many.
pub(crate) fn tail(text: &str, chars: usize) -> &str {
    &text[text.char_indices().rev().take(chars).last().map_or(text.len(), |(at, _)| at)..]
}

/// The first characters of a text, at most so many.
pub(crate) fn front(text: &str, chars: usize) -> &str {
    &text[..text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at)]
}
