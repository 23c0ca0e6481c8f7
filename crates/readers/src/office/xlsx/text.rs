//! The text of a cell or a comment, whose runs may have fonts of their own.

use std::borrow::Cow;

use super::palette::Palette;
use super::styles::Font;
use crate::office::xml::Node;

#[derive(Default)]
pub(super) struct Text {
    pub(super) whole: String,
    /// Empty if no run has a font of its own.
    runs: Vec<Run>,
}

struct Run {
    /// A byte of the whole text.
    end: usize,
    font: Option<Font>,
}

impl Text {
    pub(super) fn plain(whole: String) -> Self {
        Self { whole, runs: Vec::new() }
    }

    /// From an `si`, an `is` or a comment's `text`. Phonetic guides, in `rPh`, only repeat it.
    pub(super) fn new(node: &Node, palette: &Palette) -> Self {
        let mut text = Self::default();
        for child in node.elements() {
            match child.name {
                "t" => text.whole += &unescaped(&child.text()),
                "r" => text.whole.extend(child.all("t").map(|t| unescaped(&t.text()).into_owned())),
                _ => continue,
            }
            let font = child.child("rPr").map(|font| Font::new(font, palette));
            text.runs.push(Run { end: text.whole.len(), font });
        }
        if text.runs.iter().all(|run| run.font.is_none()) {
            text.runs = Vec::new();
        }
        text
    }

    pub(super) fn is_rich(&self) -> bool {
        !self.runs.is_empty()
    }

    /// Each run, with its font unless it has the cell's.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&str, Option<&Font>)> {
        let mut start = 0;
        let own = self.runs.iter().map(move |run| {
            (&self.whole[std::mem::replace(&mut start, run.end)..run.end], run.font.as_ref())
        });
        own.chain(self.runs.is_empty().then_some((&*self.whole, None)))
    }

    /// In bytes, about what it would take to write it out again.
    pub(super) fn size(&self) -> usize {
        self.whole.len() + self.runs.len() * size_of::<Run>()
    }
}

/// Office writes what XML cannot hold as `_x000D_`. A line ends with one line feed.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") && !text.contains('\r') {
        return text.into();
    }
    let escape = |rest: &str| {
        let digits = rest.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
        let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        u16::from_str_radix(digits, 16).ok().filter(|_| is_hex)
    };
    let (mut units, mut rest) = (Vec::new(), text);
    while let Some(letter) = rest.chars().next() {
        if let Some(unit) = escape(rest) {
            units.push(unit);
            rest = &rest["_x0000_".len()..];
        } else {
            units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
            rest = &rest[letter.len_utf8()..];
        }
    }
    let mut text = String::from_utf16_lossy(&units).replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|letter| !letter.is_control() || letter.is_whitespace());
    text.into()
}
