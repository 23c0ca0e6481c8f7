//! The shapes that the recogniser has spelt, so that it need not be asked about them again.
//!
//! A shape is known by its pixels alone. No font, code or name can make one pass for another.

use std::ops::Range;

use crate::print::{EM, Print, between};
use crate::recognise::HEIGHT;
use crate::speller::Spelt;

const MAX_SHAPES: usize = 256;
/// A letter with a lower confidence is not kept.
const SURE: f32 = 0.9;
/// Shapes are the same if no pixel's ink differs by more.
const TOLERANCE: f32 = 0.25;
/// In columns: how far beside its ink the recogniser may place a letter.
const SLACK: f64 = 5.0;
/// In columns: ink that starts further from the words' box is no part of them.
const NEAR: usize = EM * 4 / 5;
/// Italic letters share columns until they are set upright.
const SLANTS: [f64; 2] = [0.0, 0.23];

#[derive(Default)]
pub struct Shapes(Vec<(Shape, Spelt)>);

impl Shapes {
    /// What the print says, if it is made of known shapes only.
    pub fn recall(&self, print: &Print) -> Option<Vec<Spelt>> {
        let (print, slant) = &upright(print);
        let is_near = |piece: &Range<usize>| {
            piece.end + NEAR > print.words.start && piece.start < print.words.end + NEAR
        };
        let recalled = |piece: Range<usize>| {
            let place = print.place((piece.start + piece.end) as f64 / 2.0);
            Some(Spelt { place, ..*self.find(&Shape::of(print, piece, *slant)?)? })
        };
        print.pieces().into_iter().filter(is_near).map(recalled).collect()
    }

    /// Keeps the pieces that plainly are one letter each. Beside a piece with none or with two, a
    /// letter may belong to other ink than it stands on.
    pub fn learn(&mut self, print: &Print, spelt: &[Spelt]) {
        let (print, slant) = &upright(print);
        let pieces = print.pieces();
        let mut letters = vec![Vec::new(); pieces.len()];
        for letter in spelt {
            let column = print.column(letter.place);
            let distance = |index: usize| {
                (pieces[index].start as f64 - column).max(column - pieces[index].end as f64)
            };
            let next = pieces.partition_point(|piece| (piece.end as f64) < column);
            let around = next.saturating_sub(1)..pieces.len().min(next + 1);
            if let Some(nearest) = around.min_by(|&a, &b| distance(a).total_cmp(&distance(b))) {
                letters[nearest].push((letter, distance(nearest)));
            }
        }
        for (index, piece) in pieces.into_iter().enumerate() {
            let around = &letters[index.saturating_sub(1)..letters.len().min(index + 2)];
            if let [(letter, distance)] = letters[index][..]
                && distance <= SLACK
                && letter.confidence >= SURE
                && around.iter().all(|on_piece| on_piece.len() == 1)
                && self.0.len() < MAX_SHAPES
                && let Some(shape) = Shape::of(print, piece, *slant)
                && self.find(&shape).is_none()
            {
                self.0.push((shape, letter.clone()));
            }
        }
    }

    fn find(&self, shape: &Shape) -> Option<&Spelt> {
        self.0.iter().find(|(known, _)| known.is_like(shape)).map(|(_, letter)| letter)
    }
}

/// The print without the slant that its letters have, and that slant.
fn upright(print: &Print) -> (Print, f64) {
    let [plain, italic] = SLANTS.map(|slant| (print.straightened(slant), slant));
    let inked = |print: &Print| print.pieces().iter().map(Range::len).sum::<usize>();
    if inked(&italic.0) < inked(&plain.0) { italic } else { plain }
}

/// A piece's ink around its centre of gravity, a little blurred since its place among the pixels varies.
struct Shape {
    inks: Vec<f32>,
    width: usize,
    slant: f64,
}

impl Shape {
    /// `None` if it is wider than a letter.
    fn of(print: &Print, piece: Range<usize>, slant: f64) -> Option<Self> {
        let width = Some(piece.len()).filter(|&width| width <= EM)?;
        let columns =
            &print.columns[piece.start.saturating_sub(1)..print.columns.len().min(piece.end + 1)];
        let weights = || columns.iter().map(|column| f64::from(column.iter().sum::<f32>()));
        let moment: f64 = weights().zip(0..).map(|(weight, at)| weight * f64::from(at)).sum();
        let centre = moment / weights().sum::<f64>();
        // From the centre outwards, where two shapes differ soonest.
        let offsets = (0..EM as i32).flat_map(|step| [f64::from(step), f64::from(-1 - step)]);
        let inks = offsets.flat_map(|offset| {
            let ink = move |aside: f64, row| between(columns, centre + offset + aside, row);
            (0..HEIGHT).map(move |row| (ink(0.0, row) + ink(1.0, row)) / 2.0)
        });
        Some(Self { inks: inks.collect(), width, slant })
    }

    fn is_like(&self, other: &Self) -> bool {
        self.slant == other.slant
            && self.width.abs_diff(other.width) <= 2
            && self.inks.iter().zip(&other.inks).all(|(a, b)| (a - b).abs() <= TOLERANCE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::print::tests::print;

    fn one(left: usize) -> Vec<[usize; 4]> {
        vec![[left + 10, 11, left + 14, 33]]
    }

    fn seven(left: usize) -> Vec<[usize; 4]> {
        [one(left), vec![[left, 11, left + 14, 14]]].concat()
    }

    fn recalled(letters: &[(char, f64)], bars: &[Vec<[usize; 4]>]) -> Option<String> {
        let spelt = |&(letter, place)| Spelt { letter, place, confidence: 1.0 };
        let mut shapes = Shapes::default();
        let taught = print(&[one(50), seven(70)].concat(), 0, 255).unwrap();
        shapes.learn(&taught, &Vec::from_iter(letters.iter().map(spelt)));
        let found = shapes.recall(&print(&bars.concat(), 0, 255).unwrap())?;
        Some(found.iter().map(|spelt| spelt.letter).collect())
    }

    #[test]
    fn only_the_very_shapes_that_were_spelt_are_recalled() {
        let taught = [('1', 62.0), ('7', 77.0)];
        assert_eq!(recalled(&taught, &[seven(50), seven(70), one(90)]).unwrap(), "771");
        assert_eq!(recalled(&taught, &[seven(30), one(50)]).unwrap(), "71");
        assert_eq!(recalled(&taught, &[seven(50), vec![[50, 20, 64, 23]]]), None);
        assert_eq!(recalled(&taught, &[one(50), vec![[80, 30, 83, 33]]]), None);
    }

    #[test]
    fn italic_letters_that_share_columns_are_parted() {
        let stroke = |left: usize| {
            (11..33)
                .map(move |row| [left + (33 - row) / 4, row, left + (33 - row) / 4 + 3, row + 1])
        };
        let italic = print(&Vec::from_iter(stroke(60).chain(stroke(67))), 0, 255).unwrap();
        assert_eq!((italic.pieces().len(), upright(&italic).0.pieces().len()), (1, 2));
    }

    #[test]
    fn nothing_is_learnt_beside_a_piece_of_two_letters_or_of_none() {
        assert_eq!(recalled(&[('1', 62.0), ('7', 72.0), ('1', 82.0)], &[one(50)]), None);
        assert_eq!(recalled(&[('1', 62.0)], &[one(50)]), None);
    }
}
