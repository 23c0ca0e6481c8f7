//! Writes a page's text, and keeps apart what stands apart.

use std::borrow::Cow;
use std::mem;

use document::{Baseline, Builder, Fault, Fragment, Style, Suspended};
use unicode_bidi::{BidiClass, bidi_class};

use super::look::{Case, Font};
use crate::symbols;

/// Digits with at most this share of the size of those before them are cents, or another number.
const SMALL: f32 = 0.85;

/// What stands between a box and its neighbours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    None,
    Space,
    /// A tab, since `1` beside `250` is not `1 250`.
    Column,
    Line,
    Paragraph,
}

pub(super) struct Pen<'a> {
    pub(super) out: &'a mut Builder,
    /// The font size of the last word in the line, if it has one.
    pub(super) last_size: Option<f32>,
    wants_tab: bool,
    /// How many columns of a grid the next word stands to the right of the last.
    skipped_columns: usize,
    /// Whether the last word ends with a digit that is neither raised nor lowered.
    follows_digit: bool,
    /// Text that is drawn from right to left whatever its script, and waits for its end.
    backwards: Vec<(String, Style)>,
}

impl<'a> Pen<'a> {
    pub(super) fn new(out: &'a mut Builder) -> Self {
        Self {
            out,
            last_size: None,
            wants_tab: false,
            skipped_columns: 0,
            follows_digit: false,
            backwards: Vec::new(),
        }
    }

    pub(super) fn write(
        &mut self,
        text: &str,
        font: &Font,
        is_backwards: bool,
    ) -> Result<(), Fault> {
        let text = symbols::unicode(&font.family, text);
        let text = recase(&text, font.case);
        let is_blank = text.trim().is_empty();
        let is_right_to_left = |letter| matches!(bidi_class(letter), BidiClass::R | BidiClass::AL);
        if is_backwards && !text.contains(is_right_to_left) {
            self.backwards.push((text.chars().rev().collect(), font.style));
            return Ok(());
        }
        self.flush()?;
        if !is_blank {
            let is_level = font.style.baseline == Baseline::Level;
            let is_small = self.last_size.is_some_and(|last| font.units.em <= last * SMALL);
            if self.follows_digit && is_level && is_small && text.starts_with(char::is_numeric) {
                self.out.space();
            }
            self.follows_digit = is_level && text.ends_with(char::is_numeric);
            self.start_word(font.units.em)?;
        }
        if font.keeps_spaces {
            self.out.exact(&text, font.style)
        } else {
            self.out.words(&text, font.style)
        }
    }

    fn start_word(&mut self, size: f32) -> Result<(), Fault> {
        let is_in_line = self.last_size.replace(size).is_some();
        let wants_tab = mem::take(&mut self.wants_tab) && is_in_line;
        let tabs = mem::take(&mut self.skipped_columns).max(usize::from(wants_tab));
        if tabs > 0 {
            self.out.exact(&"\t".repeat(tabs), Style::PLAIN)?;
        }
        Ok(())
    }

    pub(super) fn skip_columns(&mut self, count: usize) {
        self.skipped_columns += count;
    }

    /// Writes the text that runs backwards.
    pub(super) fn flush(&mut self) -> Result<(), Fault> {
        while let Some((text, style)) = self.backwards.pop() {
            self.start_word(self.last_size.unwrap_or_default())?;
            self.out.words(&text, style)?;
        }
        Ok(())
    }

    pub(super) fn part(&mut self, gap: Gap) -> Result<(), Fault> {
        if gap != Gap::None {
            self.flush()?;
        }
        match gap {
            Gap::None => {}
            Gap::Space => self.out.space(),
            Gap::Column => {
                self.out.space();
                self.wants_tab = true;
            }
            Gap::Line => self.out.end_line(),
            Gap::Paragraph => self.out.end_paragraph(),
        }
        if matches!(gap, Gap::Line | Gap::Paragraph) {
            self.last_size = None;
            self.skipped_columns = 0;
        }
        Ok(())
    }

    pub(super) fn break_line(&mut self) -> Result<(), Fault> {
        self.flush()?;
        self.last_size = None;
        self.out.break_line();
        Ok(())
    }

    pub(super) fn tick_box(&mut self, is_ticked: bool) -> Result<(), Fault> {
        self.flush()?;
        self.start_word(self.last_size.unwrap_or_default())?;
        self.out.tick_box(is_ticked)
    }

    pub(super) fn suspend(&mut self) -> Result<Suspended, Fault> {
        self.flush()?;
        self.last_size = None;
        Ok(self.out.suspend())
    }

    pub(super) fn resume(&mut self, around: Suspended) -> Result<Fragment, Fault> {
        self.flush()?;
        self.last_size = None;
        Ok(self.out.resume(around))
    }
}

/// Changes the case of words with a digit, which are codes. A name keeps the case that it was given.
fn recase(text: &str, case: Case) -> Cow<'_, str> {
    let recased = |word: &str| match case {
        _ if !word.contains(|c: char| c.is_ascii_digit()) => word.into(),
        Case::Lower => word.to_ascii_lowercase(),
        _ => word.to_ascii_uppercase(),
    };
    if case == Case::AsTyped {
        text.into()
    } else {
        text.split_inclusive(char::is_whitespace).map(recased).collect()
    }
}
