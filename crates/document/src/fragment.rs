//! Written text that keeps the places of its words while it is moved and edited.

use std::ops::Range;

use crate::span::{Cell, Origin};

const OVERRIDE: char = '\u{202e}';

/// Where some words stand on the page or in the workbook at hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    /// Left, top, right and bottom, as shares of the upright page.
    Rectangle([f32; 4], Origin),
    /// What OCR has read, with its rectangle if that is known.
    Recognised { sides: Option<[f32; 4]>, confidence: f32 },
    /// The sheet counts from 1.
    Cell { sheet: u32, cell: Cell },
}

/// Blocks that were written apart from the rest, such as those of a cell or a note.
#[derive(Clone, Debug, Default)]
pub struct Fragment {
    pub(crate) text: String,
    /// In order, and none overlaps another.
    pub(crate) spots: Vec<(Range<usize>, Spot)>,
    pub(crate) has_table: bool,
}

impl Fragment {
    /// The text as it is written, for a reader that compares or measures fragments.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn has_table(&self) -> bool {
        self.has_table
    }

    pub(crate) fn append(&mut self, other: &Self) {
        let base = self.text.len();
        let moved =
            |(range, spot): &(Range<usize>, Spot)| (base + range.start..base + range.end, *spot);
        self.spots.extend(other.spots.iter().map(moved));
        self.text += &other.text;
        self.has_table |= other.has_table;
    }

    /// Adds a mark before text that was written a moment ago.
    pub(crate) fn insert(&mut self, at: usize, mark: &str) {
        self.text.insert_str(at, mark);
        for (range, _) in self.spots.iter_mut().rev().take_while(|(range, _)| range.end > at) {
            range.end += mark.len();
            if range.start >= at {
                range.start += mark.len();
            }
        }
    }

    /// Replaces ranges, which must be in order and not empty.
    pub(crate) fn replace(&mut self, edits: &[(Range<usize>, &str)]) {
        if edits.is_empty() {
            return;
        }
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        // Where each edit ends in the new text.
        let mut ends = Vec::with_capacity(edits.len());
        for (range, new) in edits {
            text += &self.text[copied..range.start];
            text += new;
            copied = range.end;
            ends.push(text.len());
        }
        text += &self.text[copied..];
        let moved = |at: usize| {
            let last = edits.partition_point(|(range, _)| range.start < at).checked_sub(1);
            last.map_or(at, |last| ends[last] + at.saturating_sub(edits[last].0.end))
        };
        for (range, _) in &mut self.spots {
            *range = moved(range.start)..moved(range.end);
        }
        self.spots.retain(|(range, _)| !range.is_empty());
        self.text = text;
    }

    /// Turns around what a right-to-left override does, so that `0021` reads as the 1200 that it shows.
    /// Scripts that run that way are in their order already.
    pub(crate) fn apply_overrides(&mut self) {
        let mut turned: Vec<(Range<usize>, String)> = Vec::new();
        let mut at = 0;
        while let Some(found) = self.text[at..].find(OVERRIDE) {
            let start = at + found + OVERRIDE.len_utf8();
            let rest = &self.text[start..];
            let run = rest[..rest.find(ends_override).unwrap_or(rest.len())].trim_end();
            at = start + run.len();
            if !run.is_empty()
                && !run.contains(|c: char| matches!(c, '\u{590}'..='\u{8ff}') && c.is_alphabetic())
            {
                turned.push((start..at, run.chars().rev().collect()));
            }
        }
        self.replace(&Vec::from_iter(turned.iter().map(|(range, text)| (range.clone(), &**text))));
    }

    /// Drops the white space at both ends, where no spot lies.
    pub(crate) fn trim(&mut self) {
        self.text.truncate(self.text.trim_end().len());
        let blank = self.text.len() - self.text.trim_start().len();
        if blank > 0 {
            self.replace(&[(0..blank, "")]);
        }
    }
}

/// The end of a line or a cell, or another word on the direction of text.
fn ends_override(c: char) -> bool {
    c.is_control() || matches!(c, '|' | '\u{202a}'..='\u{202d}' | '\u{2066}'..='\u{2069}')
}
