//! Words as phrases, and phrases as lines.

use std::ops::Range;

use super::Word;

/// In font sizes: a wider gap may part two cells or columns. A typewriter's space is 0.6.
pub(super) const GAP: f64 = 0.65;
/// In font sizes: words that overlap by more were printed over each other.
pub(super) const OVERPRINT: f64 = 0.3;
/// How many words a phrase has at most whose gaps are filled.
const MAX_FILLED: usize = 200;
/// In font sizes: how far the edges or the centres of two cells of a column differ at most.
pub(super) const ALIGNED: f64 = 0.3;
/// In font sizes, between baselines: closer lines interlock, as a centred cell and its neighbours.
pub(super) const HALF_LINE: f64 = 0.85;
/// In font sizes, between baselines: lines further apart have an empty one between them.
pub(super) const BLANK_LINE: f64 = 2.1;
/// A pitch is clearly the smaller if it is under this share of the other.
pub(super) const CLEARLY: f64 = 0.85;
/// In font sizes above the baseline: the middle of a small letter.
const MIDDLE: f64 = 0.3;
/// How many characters a power or the mark of a note has at most.
pub(super) const MAX_MARK: usize = 3;
/// In font sizes: how far a word may step back and still go on with its phrase.
const MAX_STEP_BACK: f64 = 1.5;
/// A phrase that is so many times the size of its line gives the line its baseline.
const LARGER: f64 = 1.2;
/// In font sizes: how far raised or lowered text lies from the baseline at most.
const MAX_SHIFT: f64 = 0.65;

/// Words that stand together on a line.
#[derive(Clone)]
pub(super) struct Phrase<'a> {
    /// From left to right. There is at least one.
    pub(super) words: Vec<&'a Word>,
    pub(super) left: f64,
    pub(super) right: f64,
    /// That of its largest word, as is its size.
    pub(super) baseline: f64,
    pub(super) size: f64,
}

impl<'a> Phrase<'a> {
    /// There must be a word.
    pub(super) fn new(words: &[&'a Word]) -> Self {
        let Word { left, right, baseline, size, .. } = *words[0];
        let mut phrase =
            Self { words: Vec::with_capacity(words.len()), left, right, baseline, size };
        phrase.extend(words);
        phrase
    }

    pub(super) fn extend(&mut self, words: &[&'a Word]) {
        for word in words {
            self.left = self.left.min(word.left);
            self.right = self.right.max(word.right);
            if word.size > self.size {
                (self.size, self.baseline) = (word.size, word.baseline);
            }
        }
        self.words.extend(words);
    }

    /// Takes in words that were drawn apart, if they fit its gaps: the point of `1.9` may come last.
    fn fill_with(&mut self, other: &Self) -> bool {
        if other.left.midpoint(other.words[0].right) > self.right || self.words.len() > MAX_FILLED {
            return false;
        }
        let mut words = [&self.words[..], &other.words].concat();
        words.sort_by(|a, b| a.left.total_cmp(&b.left));
        let fits = words.windows(2).all(|pair| {
            pair[1].left
                > pair[0].left.midpoint(pair[0].right).max(pair[0].right - OVERPRINT * self.size)
        });
        if fits {
            *self = Self::new(&words);
        }
        fits
    }

    pub(super) fn width(&self) -> f64 {
        self.right - self.left
    }

    pub(super) fn centre(&self) -> f64 {
        self.left.midpoint(self.right)
    }

    /// Whether the two have their left edges, their right edges or their centres in line.
    pub(super) fn is_aligned_with(&self, other: &Self) -> bool {
        [self.left - other.left, self.right - other.right, self.centre() - other.centre()]
            .iter()
            .any(|offset| offset.abs() < ALIGNED * self.size)
    }

    pub(super) fn letters(&self) -> impl DoubleEndedIterator<Item = char> {
        self.words.iter().flat_map(|word| word.text.chars())
    }
}

#[derive(Clone)]
pub(super) struct Line<'a> {
    /// From left to right. There is at least one.
    pub(super) phrases: Vec<Phrase<'a>>,
    pub(super) baseline: f64,
    pub(super) size: f64,
    /// From left to right, where the upright rules of a table pass it. `cells` finds them.
    pub(super) dividers: Vec<f64>,
}

impl Line<'_> {
    pub(super) fn left(&self) -> f64 {
        self.phrases[0].left
    }

    pub(super) fn right(&self) -> f64 {
        self.phrases[self.phrases.len() - 1].right
    }

    /// When its phrases were begun, in the order of drawing.
    pub(super) fn drawn(&self) -> Range<usize> {
        let orders = self.phrases.iter().map(|phrase| phrase.words[0].order);
        orders.clone().min().unwrap_or(0)..orders.max().map_or(0, |last| last + 1)
    }

    pub(super) fn middle(&self) -> f64 {
        self.baseline - MIDDLE * self.size
    }

    /// In font sizes: how far the next line's baseline lies below this one's.
    pub(super) fn pitch(&self, next: &Self) -> f64 {
        (next.baseline - self.baseline) / self.size.max(next.size)
    }

    /// The phrases that lie at least partly between two edges.
    pub(super) fn between(&self, left: f64, right: f64) -> &[Phrase<'_>] {
        let rest = &self.phrases[self.phrases.partition_point(|phrase| phrase.right <= left)..];
        &rest[..rest.partition_point(|phrase| phrase.left < right)]
    }
}

/// From the leftmost edge of the lines to the rightmost.
pub(super) fn extent(lines: &[Line]) -> Range<f64> {
    let left = lines.iter().map(Line::left).fold(f64::INFINITY, f64::min);
    left..lines.iter().map(Line::right).fold(f64::NEG_INFINITY, f64::max)
}

/// In font sizes. It is negative where the two overlap.
pub(super) fn gap(one: &Word, next: &Word) -> f64 {
    (next.left - one.right) / one.size.max(next.size)
}

/// Joins the words that were drawn one after the other, and stand so.
pub(super) fn phrases<'a>(words: &[&'a Word]) -> Vec<Phrase<'a>> {
    let goes_on = |one: &&Word, next: &&Word| {
        let shift = (next.baseline - one.baseline).abs() / one.size.max(next.size);
        shift < MAX_SHIFT
            && next.left >= one.left
            && (-MAX_STEP_BACK..GAP).contains(&gap(one, next))
    };
    words.chunk_by(goes_on).map(Phrase::new).collect()
}

/// The lines from the top down.
pub(super) fn group(mut phrases: Vec<Phrase>) -> Vec<Line> {
    phrases.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut lines: Vec<Line> = Vec::new();
    for phrase in phrases {
        let Phrase { baseline, size, .. } = phrase;
        // Half of a line, but a heading must not swallow two lines of small print beside it.
        let reach = |line: &Line| {
            let smaller = if size < line.size { &phrase } else { &line.phrases[0] };
            let half = size.max(line.size) / 2.0;
            let is_mark = smaller.letters().nth(MAX_MARK).is_none();
            if is_mark { half } else { half.min(MAX_SHIFT * size.min(line.size)) }
        };
        match lines.last_mut() {
            Some(line) if baseline - line.baseline < reach(line) => {
                if size > line.size * LARGER {
                    (line.baseline, line.size) = (baseline, size);
                }
                line.phrases.push(phrase);
            }
            _ => lines.push(Line { phrases: vec![phrase], baseline, size, dividers: Vec::new() }),
        }
    }
    for line in &mut lines {
        line.phrases.sort_by(|a, b| a.left.total_cmp(&b.left));
        line.phrases.dedup_by(|next, phrase| phrase.fill_with(next));
    }
    lines
}
