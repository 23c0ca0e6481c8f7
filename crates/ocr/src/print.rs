//! The ink of a few words whose place is known, black on white and without the rules around them.

use std::ops::Range;

use kurbo::{Affine, Rect};

use crate::picture::Picture;
use crate::recognise::HEIGHT;
use crate::words::FAINT;

/// In pixels: the height of the words' box.
pub(crate) const EM: usize = 32;
/// In heights of the words' box: so much is taken on its left and on its right.
pub const MARGIN: f64 = 1.5;
/// In heights of the words' box.
const MAX_LENGTH: f64 = 120.0;
/// The rows of the words' box.
const BOX: Range<usize> = (HEIGHT - EM) / 2..(HEIGHT + EM) / 2;
/// Beyond these rows lie the lines above and below.
const KEPT: Range<usize> = BOX.start - 2..BOX.end + 2;
/// The rows that digits fill. A level rule among them strikes the words out, and is kept.
const BODY: Range<usize> = BOX.start + 2..BOX.end - 6;
/// A pixel has ink from this share of the strongest on.
const INKED: f32 = 0.2;
/// How much blue, green and red weigh for the eye.
const LUMA: [f32; 3] = [0.114, 0.587, 0.299];

pub struct Print {
    /// From 0 to 1.
    pub(crate) columns: Vec<[f32; HEIGHT]>,
    /// The columns of the words' box.
    pub(crate) words: Range<usize>,
    /// Where the first column starts and how wide one is, in the caller's measure.
    start: f64,
    step: f64,
}

impl Print {
    /// `words` is their box, in a measure in which they run to the right. `to_picture` leads from
    /// there to the pixels. `None` if the box is empty or too long, or nothing can be seen in it.
    pub fn of(picture: &Picture, words: Rect, to_picture: Affine) -> Option<Self> {
        let length = words.width() / words.height();
        if !(length > 0.0 && length <= MAX_LENGTH) {
            return None;
        }
        let step = words.height() / EM as f64;
        let (margin, inner) = ((MARGIN * EM as f64) as usize, (length * EM as f64).ceil() as usize);
        let start = words.x0 - margin as f64 * step;
        let corner = Affine::translate((start, words.y0 - BOX.start as f64 * step));
        let width = inner + 2 * margin;
        let planes = picture.planes(width, HEIGHT, to_picture * corner * Affine::scale(step));
        let words = margin..margin + inner;
        let mut print = Self { columns: contrasts(&planes, width, &words), words, start, step };
        print.clear_upright_rules();
        print.clear_level_rules();
        let inside = print.columns[print.words.clone()].iter().flat_map(|column| &column[BOX]);
        let strongest = inside.copied().fold(0.0, f32::max);
        for ink in print.columns.as_flattened_mut() {
            *ink = (*ink / strongest.max(FAINT)).min(1.0);
        }
        (strongest > FAINT).then_some(print)
    }

    /// From a column to the caller's measure, and back.
    pub(crate) fn place(&self, column: f64) -> f64 {
        self.start + column * self.step
    }

    pub(crate) fn column(&self, place: f64) -> f64 {
        (place - self.start) / self.step
    }

    /// The runs of columns that have ink. Most are one character each.
    pub(crate) fn pieces(&self) -> Vec<Range<usize>> {
        runs(self.columns.iter().map(|column| column.iter().any(|&ink| ink > INKED)))
    }

    /// With what leans to the right by `slant` set upright.
    pub(crate) fn straightened(&self, slant: f64) -> Self {
        let column = |column: usize| {
            std::array::from_fn(|row| {
                let rise = (HEIGHT / 2) as f64 - row as f64;
                between(&self.columns, column as f64 + slant * rise, row)
            })
        };
        let columns = (0..self.columns.len()).map(column).collect();
        Self { columns, words: self.words.clone(), ..*self }
    }

    /// What fills a column from the top of the box to its bottom is a rule, or another cell's shade.
    fn clear_upright_rules(&mut self) {
        for column in &mut self.columns {
            let rule = column[BOX.start..BOX.end - 1].iter().copied().fold(f32::MAX, f32::min);
            *column = column.map(|ink| (ink - rule).max(0.0));
        }
    }

    fn clear_level_rules(&mut self) {
        let shortest = EM.min(self.words.len());
        for row in KEPT.filter(|row| !BODY.contains(row)) {
            let inked = runs(self.columns.iter().map(|column| column[row] > FAINT));
            for rule in inked.into_iter().filter(|run| run.len() >= shortest) {
                self.columns[rule].iter_mut().for_each(|column| column[row] = 0.0);
            }
        }
    }
}

/// The ink in a row, blended from the two nearest columns. There is none outside of them.
pub(crate) fn between(columns: &[[f32; HEIGHT]], column: f64, row: usize) -> f32 {
    let ink = |column: f64| {
        columns.get(column as usize).filter(|_| column >= 0.0).map_or(0.0, |inks| inks[row])
    };
    let (before, share) = (column.floor(), (column - column.floor()) as f32);
    ink(before) * (1.0 - share) + ink(before + 1.0) * share
}

/// How far each pixel is from the usual colour of the words' box, which is their ground.
fn contrasts(planes: &[f32], width: usize, words: &Range<usize>) -> Vec<[f32; HEIGHT]> {
    let mut columns = vec![[0.0; HEIGHT]; width];
    for (plane, weight) in planes.chunks_exact(width * HEIGHT).zip(LUMA) {
        let mut inside: Vec<f32> =
            BOX.flat_map(|row| &plane[row * width..][words.clone()]).copied().collect();
        let middle = inside.len() / 2;
        let ground = *inside.select_nth_unstable_by(middle, f32::total_cmp).1;
        for row in KEPT {
            for (column, value) in columns.iter_mut().zip(&plane[row * width..]) {
                column[row] += weight * (value - ground).abs();
            }
        }
    }
    columns
}

fn runs(marks: impl Iterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in marks.enumerate().filter(|&(_, is_marked)| is_marked) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// The print of a box from 48 to 112 along and from 8 to 40 down, with these bars in `ink`.
    pub(crate) fn print(bars: &[[usize; 4]], ink: u8, ground: u8) -> Option<Print> {
        const WIDTH: usize = 160;
        let mut bytes = vec![ground; 3 * WIDTH * HEIGHT];
        for &[left, top, right, bottom] in bars {
            for row in top..bottom {
                bytes[3 * (row * WIDTH + left)..3 * (row * WIDTH + right)].fill(ink);
            }
        }
        let picture = Picture::new(WIDTH as u32, HEIGHT as u32, &bytes).unwrap();
        Print::of(&picture, Rect::new(48.0, 8.0, 112.0, 40.0), Affine::IDENTITY)
    }

    #[test]
    fn rules_are_cleared_and_a_stroke_beside_the_box_is_kept_in_any_colours() {
        let (digit, minus) = ([60, 11, 64, 33], [30, 22, 42, 25]);
        let (underline, border) = ([48, 36, 112, 38], [113, 0, 115, 48]);
        for (ink, ground) in [(0, 255), (255, 40), (170, 200)] {
            let print = print(&[digit, minus, underline, border], ink, ground).unwrap();
            assert_eq!(print.pieces(), [30..42, 60..64]);
        }
        assert!(print(&[digit], 250, 255).is_none());
        assert!(print(&[underline, border], 0, 255).is_none());
    }
}
