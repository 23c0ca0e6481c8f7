//! From the characters of a strip to its words, whose edges are where the ink ends.

use std::ops::Range;

/// On the scale from -1 to 1: less contrast than 5% is hidden text, as in the other readers.
pub(crate) const FAINT: f32 = 0.1;
/// A column has ink if its contrast is this share of the strip's.
const INKED: f32 = 0.35;
/// In heights of the strip: a wider gap parts two words, even if the model spelt no space.
const WIDE_GAP: f64 = 0.7;

pub(crate) struct Letter<'a> {
    pub(crate) text: &'a str,
    /// About where its middle is.
    pub(crate) column: usize,
    pub(crate) confidence: f32,
}

/// A word, with its edges along the strip in the picture's pixels.
#[derive(Debug, PartialEq)]
pub(crate) struct Piece {
    pub(crate) text: String,
    pub(crate) left: f64,
    pub(crate) right: f64,
    pub(crate) confidence: f32,
}

/// Which columns of a strip have ink.
pub(crate) struct Ink {
    columns: Vec<bool>,
    height: usize,
}

impl Ink {
    /// `None` if there is next to none.
    pub(crate) fn of(planes: &[f32], width: usize, height: usize) -> Option<Self> {
        let mut contrasts = vec![0f32; width];
        for plane in planes.chunks_exact(width * height) {
            // Near the edges lie underlines, and the feet of the line above.
            let middle = &plane[height / 5 * width..(height - height / 5) * width];
            for (column, contrast) in contrasts.iter_mut().enumerate() {
                let values = middle[column..].iter().step_by(width);
                let (low, high) = values
                    .fold((1f32, -1f32), |(low, high), &value| (low.min(value), high.max(value)));
                *contrast = contrast.max(high - low);
            }
        }
        let most = contrasts.iter().copied().fold(0.0, f32::max);
        let columns = contrasts.iter().map(|&contrast| contrast > INKED * most).collect();
        (most > FAINT).then_some(Self { columns, height })
    }

    /// The widest run of blank columns among these. Without one, their middle.
    fn gap(&self, among: Range<usize>) -> Range<usize> {
        let middle = among.start.midpoint(among.end);
        let (mut widest, mut start) = (middle..middle, among.start);
        for column in among {
            if self.columns.get(column) == Some(&true) {
                start = column + 1;
            } else if column + 1 - start > widest.len() {
                widest = start..column + 1;
            }
        }
        widest
    }
}

/// `pixel` is the width of a column on the picture.
pub(crate) fn cut(letters: &[Letter], ink: &Ink, pixel: f64) -> Vec<Piece> {
    let first = ink.columns.iter().position(|&is_inked| is_inked).unwrap_or(0);
    let end = ink.columns.iter().rposition(|&is_inked| is_inked).map_or(0, |last| last + 1);
    let (mut words, mut last, mut is_spaced) = (Vec::<Piece>::new(), 0, false);
    for letter in letters {
        if letter.text.trim().is_empty() {
            is_spaced = true;
            continue;
        }
        let gap = ink.gap(last..letter.column);
        let is_apart = is_spaced || gap.len() as f64 > WIDE_GAP * ink.height as f64;
        match words.last_mut() {
            Some(word) if !is_apart => {
                word.text += letter.text;
                word.confidence = word.confidence.min(letter.confidence);
            }
            before => {
                let left = if before.is_some() { gap.end } else { first };
                if let Some(before) = before {
                    before.right = before.left.max(gap.start as f64 * pixel);
                }
                let (left, right) = (left as f64 * pixel, end.max(left + 1) as f64 * pixel);
                words.push(Piece {
                    text: letter.text.into(),
                    left,
                    right,
                    confidence: letter.confidence,
                });
            }
        }
        (last, is_spaced) = (letter.column, false);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_part_at_a_space_or_a_wide_gap_and_end_with_their_ink() {
        let drawn = " ## ##  ##         ## ";
        let ink = Ink { columns: drawn.chars().map(|mark| mark == '#').collect(), height: 10 };
        let spelt = [("1", 1, 0.9), ("2", 4, 0.6), (" ", 6, 0.1), ("x", 8, 1.0), ("3", 19, 0.8)];
        let letters = spelt.map(|(text, column, confidence)| Letter { text, column, confidence });
        let expected = [("12", 2.0, 12.0, 0.6), ("x", 16.0, 20.0, 1.0), ("3", 38.0, 42.0, 0.8)];
        let piece = |(text, left, right, confidence): (&str, _, _, _)| Piece {
            text: text.into(),
            left,
            right,
            confidence,
        };
        assert_eq!(cut(&letters, &ink, 2.0), expected.map(piece));
    }

    /// Promise D2.
    #[test]
    fn what_is_too_faint_to_see_has_no_ink() {
        let stripes = |dark: f32| {
            Vec::from_iter(
                (0..3 * 10 * 10).map(|index| if index / 10 % 2 == 0 { 1.0 } else { dark }),
            )
        };
        assert!(Ink::of(&stripes(0.94), 10, 10).is_none());
        assert!(Ink::of(&stripes(0.7), 10, 10).is_some());
    }
}
