//! The numbers of Word's lists and clauses, which its text does not hold.

use crate::numeral::numeral;
use crate::office::flow::MAX_LABEL;

pub(in crate::office) const LEVELS: usize = 9;

/// The last number of each level. Lists that share a definition share them.
pub(in crate::office) type Counts = [Option<i64>; LEVELS];

/// One level of a list.
pub(in crate::office) trait Level: Copy {
    fn start(&self) -> Option<i64>;
    /// The deepest level, from 1, after which it starts again. Nothing if any above it does that.
    fn restarts_after(&self) -> Option<usize>;
    /// The first numeral of its series. Nothing if it shows no number.
    fn series(&self) -> Option<&str>;
    fn is_bullet(&self) -> bool;
    /// Whether its label has all numbers in digits.
    fn is_legal(&self) -> bool;
    /// Its label, in which `%1` stands for the number of the first level.
    fn pattern(&self) -> String;
}

pub(in crate::office) struct List<L> {
    pub(in crate::office) levels: [Option<L>; LEVELS],
    /// Where a level starts again when the list first comes to it.
    restarts: Counts,
    starts: [i64; LEVELS],
}

impl<L: Level> List<L> {
    pub(in crate::office) fn new(levels: [Option<L>; LEVELS], restarts: Counts) -> Self {
        let start = |depth: usize| restarts[depth].or_else(|| levels[depth]?.start()).unwrap_or(1);
        Self { levels, restarts, starts: std::array::from_fn(start) }
    }

    /// Counts a paragraph, and gives its label with its level.
    pub(in crate::office) fn next(
        &mut self,
        depth: usize,
        counts: &mut Counts,
    ) -> Option<(String, L)> {
        let level = (*self.levels.get(depth)?)?;
        self.count(depth, counts);
        let mut text: String = level.pattern().chars().take(MAX_LABEL).collect();
        for (above, count) in counts.iter().enumerate() {
            let placeholder = format!("%{}", above + 1);
            if text.contains(&placeholder) {
                let number = match self.levels[above].as_ref().map_or(Some("1"), L::series) {
                    Some(series) if level.is_legal() && series != "01" => Some("1"),
                    series => series,
                }
                .zip(*count)
                .map(|(series, count)| numeral(count, series));
                text = text.replace(&placeholder, &number.unwrap_or_default());
            }
        }
        (level.is_bullet() || !text.trim().is_empty()).then_some((text, level))
    }

    fn count(&mut self, depth: usize, counts: &mut Counts) {
        let next = counts[depth].map_or(self.starts[depth], |count| count + 1);
        counts[depth] = Some(self.restarts[depth].take().unwrap_or(next));
        for (other, count) in counts.iter_mut().enumerate() {
            let deepest = || self.levels[other]?.restarts_after();
            if other < depth {
                count.get_or_insert(self.starts[other]);
            } else if other > depth && deepest().is_none_or(|deepest| depth < deepest) {
                *count = None;
            }
        }
    }
}

/// The first numeral of the series that has this number (MS-OSHARED 2.2.1.3). Nothing if it shows none.
pub(in crate::office) fn series(format: u8) -> Option<&'static str> {
    Some(match format {
        23 | 255 => return None,
        1 => "I",
        2 => "i",
        3 => "A",
        4 => "a",
        5 => "1st",
        6 => "One",
        7 => "First",
        9 => "*",
        11 | 33 | 35 | 37 | 39 => "一",
        18 | 28 => "①",
        20 => "ア",
        22 => "01",
        24 => "가",
        30 => "甲",
        58 => "а",
        59 => "А",
        _ => "1",
    })
}
