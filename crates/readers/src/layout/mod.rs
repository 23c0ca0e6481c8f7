//! From the words on a page to paragraphs and tables, in the order of reading.
//!
//! Nothing here knows where the words came from. The steps, with their files:
//!
//! 1. `lines` joins words into phrases and lines. `rules` finds what is drawn between them, and
//!    `turned` adds the words that stand on end in a table's cells.
//! 2. `flow` parts the page at the gutters between its columns, on the evidence of `sides`.
//! 3. `cells` finds where a line has several cells, and `blocks` which lines may make a table.
//! 4. `table` lays those on their `columns` and asks for a `verdict`. Then `ties`, `header` and
//!    `rows` join the lines of wrapped cells.
//! 5. `pen` writes the words with their styles and places, in the order that `bidi` gives.
//!
//! Lengths are points. Most thresholds are in font sizes, so that they hold at any scale.

mod bidi;
mod blocks;
mod cells;
mod columns;
mod flow;
mod header;
mod letter;
mod lines;
mod pen;
mod rows;
mod rules;
mod sides;
mod table;
#[cfg(test)]
mod tests;
mod ties;
mod turned;
mod verdict;
mod wording;

use std::collections::BTreeMap;

use document::{Builder, Fault, Origin};
use kurbo::{Affine, Rect, Size};

pub(crate) use self::bidi::is_right_to_left;
use self::blocks::Block;
pub(crate) use self::letter::Letter;
use self::pen::Pen;
use self::rules::Rules;

/// In font sizes: a wider gap parts two words.
pub(crate) const SPACE: f64 = 0.12;

/// What a person sees on one upright page, measured from its top left.
pub(crate) struct Page<'a> {
    /// `None` for a picture whose place in its document is unknown.
    pub(crate) size: Option<Size>,
    /// In the order of drawing.
    pub(crate) words: Vec<Word>,
    /// Thin lines, level and upright.
    pub(crate) rules: &'a [Rect],
    /// In the order of drawing.
    pub(crate) areas: Vec<Area>,
    /// The addresses that words lead to.
    pub(crate) links: &'a [String],
    pub(crate) origin: Origin,
}

/// A word, or a piece of one in a single style.
///
/// Its edges and its baseline are measured on the page as [`turn`] turns it.
#[derive(Clone)]
pub(crate) struct Word {
    /// From left to right, in any script.
    pub(crate) text: String,
    /// Its box on the upright page.
    pub(crate) place: Rect,
    /// The direction of writing, in degrees clockwise from the right.
    pub(crate) angle: i32,
    pub(crate) left: f64,
    pub(crate) right: f64,
    pub(crate) baseline: f64,
    pub(crate) size: f64,
    /// How many words were drawn before it.
    pub(crate) order: usize,
    /// Differs between the cells, paragraphs and spans of a tagged page.
    pub(crate) tag: Option<i32>,
    /// Whether a space parts it from the word before, however close that is.
    pub(crate) is_spaced: bool,
    pub(crate) is_struck: bool,
    /// Into [`Page::links`].
    pub(crate) link: Option<usize>,
    /// From 0 to 1, if OCR has read it.
    pub(crate) confidence: Option<f32>,
}

impl Word {
    /// Whether it was drawn right after the other, and as part of the same thing.
    fn follows(&self, other: &Self) -> bool {
        self.order == other.order + 1 && self.tag == other.tag
    }
}

/// A filled rectangle, such as the shading of a cell.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub(crate) bounds: Rect,
    /// Red, green and blue.
    pub(crate) colour: [u8; 3],
}

/// Turns the page so that words at this angle run to the right.
pub(crate) fn turn(angle: i32) -> Affine {
    Affine::rotate(-f64::from(angle).to_radians())
}

/// Writes the page. The direction that most words have comes first.
pub(crate) fn write(page: &Page, out: &mut Builder) -> Result<(), Fault> {
    let mut by_angle = BTreeMap::<i32, Vec<&Word>>::new();
    for run in page.words.chunk_by(|one, next| one.angle == next.angle) {
        by_angle.entry(run[0].angle).or_default().extend(run);
    }
    let mut by_angle: Vec<_> = by_angle.into_iter().collect();
    by_angle.sort_by_key(|(_, words)| words.len());
    let mut pen = Pen::new(page, out);
    while let Some((angle, words)) = by_angle.pop() {
        let mut lines = lines::group(lines::phrases(&words));
        let rules = Rules::new(page, angle, &mut lines);
        let mut in_cells = Vec::new();
        for (_, others) in &mut by_angle {
            in_cells.extend(turned::take(others, angle, &lines, &rules));
        }
        if !in_cells.is_empty() {
            let mut phrases = lines::phrases(&in_cells.iter().collect::<Vec<_>>());
            phrases.extend(lines.into_iter().flat_map(|line| line.phrases));
            lines = lines::group(phrases);
        }
        for region in flow::regions(lines, &rules) {
            for block in blocks::split(cells::split(region, &rules), &rules) {
                match block {
                    Block::Text(lines) => pen.text(&lines)?,
                    Block::Table(table) => pen.table(&table)?,
                }
            }
        }
    }
    Ok(())
}

/// The middle one of these sizes or distances.
pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
