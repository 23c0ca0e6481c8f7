//! The text of a cell, a comment or a shape, whose runs may have fonts and links of their own.

use std::rc::Rc;

use super::styles::Font;

#[derive(Default)]
pub(crate) struct Text {
    pub(crate) whole: String,
    /// Empty if no run has anything of its own.
    runs: Vec<Stretch>,
}

struct Stretch {
    /// A byte of the whole text.
    end: usize,
    font: Option<Rc<Font>>,
    address: Option<Box<str>>,
}

pub(super) struct Run<'a> {
    pub(super) words: &'a str,
    /// `None` if it has the cell's.
    pub(super) font: Option<&'a Font>,
    /// Of the link that ends with it.
    pub(super) address: Option<&'a str>,
}

impl Text {
    pub(in crate::office) fn plain(whole: String) -> Self {
        Self { whole, runs: Vec::new() }
    }

    /// Adds words in a font of their own, or else in the cell's.
    pub(in crate::office) fn push(&mut self, words: &str, font: Option<Rc<Font>>) {
        if font.is_some() && self.runs.is_empty() && !self.whole.is_empty() {
            self.end_run(None);
        }
        self.whole += words;
        if font.is_some() || !self.runs.is_empty() {
            self.end_run(font);
        }
    }

    /// Keeps the next words apart from those so far.
    pub(in crate::office) fn open_link(&mut self) {
        self.end_run(None);
    }

    /// Says where the last words lead.
    pub(in crate::office) fn close_link(&mut self, address: &str) {
        if let Some(last) = self.runs.last_mut() {
            last.address = Some(address.into());
        }
    }

    fn end_run(&mut self, font: Option<Rc<Font>>) {
        self.runs.push(Stretch { end: self.whole.len(), font, address: None });
    }

    pub(super) fn is_rich(&self) -> bool {
        !self.runs.is_empty()
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let mut start = 0;
        let own = self.runs.iter().map(move |run| Run {
            words: &self.whole[std::mem::replace(&mut start, run.end)..run.end],
            font: run.font.as_deref(),
            address: run.address.as_deref(),
        });
        own.chain(self.runs.is_empty().then_some(Run {
            words: &self.whole,
            font: None,
            address: None,
        }))
    }

    /// In bytes, about what it would take to write it out again.
    pub(in crate::office) fn size(&self) -> usize {
        self.whole.len() + self.runs.len() * size_of::<Stretch>()
    }
}

/// Ends each line with one line feed, and drops the control characters that show nothing.
pub(in crate::office) fn tidy(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    text.retain(|letter| !letter.is_control() || letter.is_whitespace());
    text
}
