//! Where a claim stands among the letters of its page, and which of OCR's characters are its own.

use kurbo::{Affine, Point, Rect};
use ocr::{MARGIN, Spelt};

use super::figures;
use crate::layout::{self, Letter};

/// In heights of the words' box: a character whose middle is further from it is no part of them.
const REACH: f64 = 1.1;
/// In heights of the words' box: how far beside a letter OCR may place it.
const SLACK: f64 = 0.15;
/// With a lower confidence, a figure that OCR sees on one of the page's letters is a slip.
const PLAIN: f32 = 0.9;
/// With a lower confidence, a digit is a smudge, such as two that are drawn over each other.
const LEGIBLE: f32 = 0.8;
/// No more letters than this lie level with a line.
const MAX_LEVEL: usize = 5000;

/// A page's letters, each with its middle, from the top down.
pub(super) struct Letters<'a>(Vec<(Point, Letter<'a>)>);

impl<'a> Letters<'a> {
    pub(super) fn new(letters: Vec<Letter<'a>>) -> Self {
        let placed =
            |letter: Letter<'a>| (layout::turn(-letter.angle) * letter.body().center(), letter);
        let mut letters: Vec<_> = letters.into_iter().map(placed).collect();
        letters.sort_by(|(one, _), (other, _)| one.y.total_cmp(&other.y));
        Self(letters)
    }

    /// `None` among too many.
    fn within(&self, area: Rect) -> Option<impl Iterator<Item = &(Point, Letter<'a>)>> {
        let rest = &self.0[self.0.partition_point(|(middle, _)| middle.y < area.y0)..];
        let level = &rest[..rest.partition_point(|(middle, _)| middle.y < area.y1)];
        (level.len() <= MAX_LEVEL)
            .then(|| level.iter().filter(move |(middle, _)| area.contains(*middle)))
    }

    /// `None` if no digit stands in the area.
    pub(super) fn site(&self, area: Rect) -> Option<Site<'_>> {
        let distance = |middle: &Point| middle.distance_squared(area.center());
        let digits =
            self.within(area)?.filter(|(_, letter)| letter.text.contains(char::is_numeric));
        let (_, anchor) = digits.min_by(|a, b| distance(&a.0).total_cmp(&distance(&b.0)))?;
        let is_in_line = |letter: &Letter| {
            let apart = (letter.baseline - anchor.baseline).abs();
            letter.angle == anchor.angle && apart < letter.size.max(anchor.size) / 2.0
        };
        let in_line = |area: Rect| {
            Some(self.within(area)?.map(|(_, letter)| letter).filter(|letter| is_in_line(letter)))
        };
        let words = in_line(area)?.map(Letter::body).reduce(|all, body| all.union(body))?;
        let margin = MARGIN * words.height();
        let to_page = layout::turn(-anchor.angle);
        let bounds = to_page.transform_rect_bbox(words.inflate(margin, words.height() / 2.0));
        let mut letters: Vec<&Letter> = in_line(bounds)?.collect();
        letters.sort_by(|one, other| one.left.total_cmp(&other.left));
        Some(Site { words, to_page, bounds, letters })
    }
}

pub(super) struct Site<'a> {
    /// The box of the claim's words, on the page turned so that they run to the right.
    pub(super) words: Rect,
    pub(super) to_page: Affine,
    /// What must be drawn of the page.
    pub(super) bounds: Rect,
    /// The claim's and their neighbours, from left to right.
    letters: Vec<&'a Letter<'a>>,
}

/// What OCR's characters say to a claim.
#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    Agrees,
    Differs,
    Smudged,
}

impl Site<'_> {
    pub(super) fn weigh(&self, claim: &str, spelt: &[Spelt]) -> Finding {
        let own: Vec<&Spelt> = spelt.iter().filter(|seen| self.counts(seen)).collect();
        let seen: String = own.iter().map(|seen| seen.letter).collect();
        let agrees = figures::agree(claim, &seen)
            || self.as_shown(claim).is_some_and(|shown| figures::agree(&shown, &seen));
        if own.iter().any(|seen| seen.letter.is_numeric() && seen.confidence < LEGIBLE) {
            Finding::Smudged
        } else if agrees {
            Finding::Agrees
        } else {
            Finding::Differs
        }
    }

    fn is_inside(&self, place: f64) -> bool {
        (self.words.x0..self.words.x1).contains(&place)
    }

    fn is_own(&self, letter: &Letter) -> bool {
        self.is_inside(letter.left.midpoint(letter.right))
    }

    /// What stands right beside the words counts as theirs, unless the file names it there.
    fn counts(&self, seen: &Spelt) -> bool {
        let (slack, reach) = (SLACK * self.words.height(), REACH * self.words.height());
        let is_under =
            |letter: &&&Letter| (letter.left - slack..letter.right + slack).contains(&seen.place);
        let mut under = self.letters.iter().filter(is_under).peekable();
        let is_slip = seen.confidence < PLAIN;
        if self.is_inside(seen.place) {
            let is_on_word = under.peek().is_some()
                && under.all(|letter| letter.text.chars().all(char::is_alphabetic));
            return !(is_slip && is_on_word && seen.letter.is_numeric());
        }
        let is_named = under.any(|letter| {
            !self.is_own(letter) && (is_slip || figures::is_alike(letter.text, seen.letter))
        });
        !is_named && (self.words.x0 - reach..self.words.x1 + reach).contains(&seen.place)
    }

    /// Beside a script that runs to the left, the claim's numbers are drawn in another order than
    /// they are read in.
    fn as_shown(&self, claim: &str) -> Option<String> {
        self.letters.iter().find(|letter| letter.text.contains(layout::is_right_to_left))?;
        let own = self.letters.iter().filter(|letter| self.is_own(letter));
        let shown: String = own.map(|letter| letter.text).collect();
        let digits = |text: &str| {
            let mut digits = Vec::from_iter(text.chars().filter(|letter| letter.is_numeric()));
            digits.sort_unstable();
            digits
        };
        (digits(&shown) == digits(claim)).then_some(shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each character is 5 wide and 10 high. The line starts at 100 and stands on 50.
    fn letters(line: &str, angle: i32) -> Letters<'_> {
        let letter = |(place, (at, letter)): (u8, (usize, char))| Letter {
            text: &line[at..at + letter.len_utf8()],
            angle,
            left: 100.0 + 5.0 * f64::from(place),
            right: 105.0 + 5.0 * f64::from(place),
            baseline: 50.0,
            size: 10.0,
            is_struck: false,
            follows_space: false,
            link: None,
            tag: None,
        };
        let all = (0..).zip(line.char_indices()).map(letter);
        Letters::new(all.filter(|letter| letter.text != " ").collect())
    }

    /// Of the line's characters from the fourth to the eighth.
    const WORDS: Rect = Rect::new(115.0, 42.0, 140.0, 52.0);

    fn finding(line: &str, claim: &str, seen: &str, confidence: f32) -> Finding {
        let spelt = |(place, letter): (u8, char)| Spelt {
            letter,
            place: 102.5 + 5.0 * f64::from(place),
            confidence,
        };
        let spelt = (0..).zip(seen.chars()).map(spelt).filter(|seen| seen.letter != ' ');
        letters(line, 0).site(WORDS).unwrap().weigh(claim, &spelt.collect::<Vec<_>>())
    }

    #[test]
    fn a_site_is_found_in_any_direction_and_only_on_digits() {
        for angle in [0, 45, 90, 180, 270] {
            let area = layout::turn(-angle).transform_rect_bbox(WORDS);
            assert_eq!(letters("a  12.00  b", angle).site(area).unwrap().words, WORDS);
            assert!(letters("1  total  2", angle).site(area).is_none());
        }
    }

    #[test]
    fn a_figure_beside_the_words_counts_unless_the_file_names_it_there() {
        for (line, seen, expected) in [
            (" 7 12.00 -", " 7 12.00 -", Finding::Agrees),
            ("   12.00", "7  12.00", Finding::Agrees),
            ("   12.00", "  712.00", Finding::Differs),
            ("   12.00", "   12.00-", Finding::Differs),
            (" x 12.00", " 7 12.00", Finding::Differs),
            (" 7 12.00", " 7712.00", Finding::Differs),
        ] {
            assert_eq!(finding(line, "12.00", seen, 1.0), expected, "{line} as {seen}");
        }
    }

    #[test]
    fn doubtful_digits_confirm_nothing() {
        assert_eq!(finding("   12.00", "12.00", "   12.00", 0.5), Finding::Smudged);
    }

    #[test]
    fn numbers_among_hebrew_are_compared_as_they_are_drawn() {
        assert_eq!(finding("   26ב30", "30 ב 26", "   26n30", 1.0), Finding::Agrees);
        assert_eq!(finding("   26ב30", "30 ב 26", "   28n30", 1.0), Finding::Differs);
    }
}
