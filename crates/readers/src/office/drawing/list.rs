//! The bullets and numbers of paragraphs.

use super::look::{Bullet, Format};
use crate::numeral::numeral;
use crate::symbols;

/// Bullets that say something of their item, as in a list of pros and cons.
const TELLING_SIGNS: &str = "+✓✔🗸✗✘🗴🗶✕✖×";

/// What stands before an item.
#[derive(Debug, PartialEq)]
pub(super) enum Label {
    Bullet,
    /// Whether it is ticked.
    TickBox(bool),
    Text(String),
}

/// For each level down to the last paragraph's, its kind of bullet and how many items have had it.
#[derive(Default)]
pub(super) struct Counters<'a>(Vec<(Bullet<'a>, i64)>);

impl<'a> Counters<'a> {
    /// The label of the next paragraph that has text.
    pub(super) fn next(&mut self, level: usize, format: &Format<'a>) -> Option<Label> {
        self.0.resize(level + 1, (Bullet::None, 0));
        let (bullet, count) = self.0[level];
        let before = if bullet == format.bullet { count } else { 0 };
        self.0[level] = (format.bullet, before + 1);
        match format.bullet {
            Bullet::None => None,
            Bullet::Picture => Some(Label::Bullet),
            Bullet::Number { series, around: [prefix, suffix], start } => {
                Some(Label::Text(format!("{prefix}{}{suffix}", numeral(start + before, series))))
            }
            Bullet::Sign(written) => {
                symbols::unicode(format.bullet_font, &written.to_string()).chars().next().map(sign)
            }
        }
    }
}

fn sign(sign: char) -> Label {
    match symbols::tick_box(sign) {
        Some(is_ticked) => Label::TickBox(is_ticked),
        None if TELLING_SIGNS.contains(sign) || sign.is_numeric() => Label::Text(sign.into()),
        None => Label::Bullet,
    }
}
