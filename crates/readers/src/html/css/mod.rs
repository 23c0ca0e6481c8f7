//! The cascade: which value each property has on each element.
//!
//! `cssparser` reads the syntax, `selectors` matches and `color` reads colours. Only properties that
//! bear on what a person reads are kept.

mod cascade;
mod condition;
mod element;
mod hints;
mod length;
mod paint;
mod property;
mod rules;
mod selector;
mod sheet;
mod shorthand;
mod value;
mod variables;

use std::cell::Cell;

use document::Fault;

pub(super) use self::cascade::{Cascade, Declared, Occasion};
pub(super) use self::element::Clicks;
pub(super) use self::length::{SCREEN_HEIGHT, SCREEN_WIDTH, Units, number};
pub(super) use self::paint::{BLACK, CLEAR, colour, is_colour};
pub(super) use self::property::Property;
pub(super) use self::selector::Part;
pub(super) use self::value::{Value, arguments, parse_text};

/// Some seconds of work. Rules times elements is the square of a page's size.
const MAX_STEPS: u64 = 400_000_000;

/// The work that a page's styles have cost so far.
#[derive(Default)]
pub(super) struct Effort(Cell<u64>);

impl Effort {
    /// Adds steps, and says whether they are within the limit.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_add(steps as u64));
        self.0.get() <= MAX_STEPS
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        if self.spend(0) { Ok(()) } else { Err(Fault::TooLarge) }
    }
}
