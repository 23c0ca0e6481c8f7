//! Whether the text on the two sides of an empty strip is read in turn, or row by row.

use super::lines::{Line, Phrase};
use super::rules::Rules;
use super::ties;

/// So many lines are a page's column, and no tall cell of a table.
pub(super) const TALL: usize = 12;
/// So many lines of prose are a paragraph, and no chance.
const PARAGRAPH: usize = 4;
/// In font sizes: baselines that lie closer are those of one row.
const LEVEL: f64 = 0.25;
/// The sides are rows if this share of the shorter one's lines is level with the other's.
const LEVEL_SHARE: f64 = 0.7;
/// In font sizes: a line of justified prose has no wider gap.
const PROSE_GAP: f64 = 2.0;
/// Columns that were drawn in turn change sides once in so many lines at most.
const LINES_PER_CHANGE: usize = 4;

/// Whether what stands to the left of `x` has nothing to do with what stands to its right.
pub(super) fn are_unrelated(lines: &[Line], x: f64, rules: &Rules) -> bool {
    let (mut left, mut right) = (Side::default(), Side::default());
    let (mut level, mut last_offset) = (0, None);
    for line in lines {
        let (before, after) =
            line.phrases.split_at(line.phrases.partition_point(|phrase| phrase.left < x));
        if let Some(inner) = before.last() {
            left.add(before, inner, line, rules);
        }
        if let Some(inner) = after.first() {
            right.add(after, inner, line, rules);
        }
        if let Some((name, value)) = before.last().zip(after.first()) {
            // The entries of a form may all lie a little off their lines.
            let offset = (value.baseline - name.baseline) / line.size;
            let is_steady = last_offset.is_none_or(|last: f64| (offset - last).abs() < LEVEL / 2.0);
            level += usize::from(offset.abs() < LEVEL || is_steady || value.is_value());
            last_offset = Some(offset);
        }
    }
    let fewer = left.lines().min(right.lines());
    if fewer < 2 || left.ends_above(&right) || right.ends_above(&left) {
        return false;
    }
    let is_drawn_apart = changes(&left, &right) <= 1 + fewer / LINES_PER_CHANGE
        && ties::of(lines.iter()).contains(&true);
    let are_prose = left.is_prose(PARAGRAPH) && right.is_prose(2)
        || left.is_prose(2) && right.is_prose(PARAGRAPH);
    let level_rules = rules.level_between(lines[0].middle(), lines[lines.len() - 1].middle());
    let are_grids =
        left.is_grid() && right.is_grid() && !right.is_values() && level_rules.len() >= 2;
    if !is_drawn_apart {
        return are_grids || are_prose && fewer >= PARAGRAPH;
    }
    let are_rows = level as f64 >= fewer as f64 * LEVEL_SHARE || left.labels * 2 > left.lines();
    are_grids
        || are_prose
        || !are_rows
        || left.is_prose_beside(&right)
        || right.is_prose_beside(&left)
}

/// How often the order of drawing goes from one side to the other.
fn changes(left: &Side, right: &Side) -> usize {
    let mut drawn: Vec<_> = left.orders.iter().map(|order| (order, true)).collect();
    drawn.extend(right.orders.iter().map(|order| (order, false)));
    drawn.sort_unstable();
    drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count()
}

/// What stands on one side of a strip.
#[derive(Default)]
struct Side {
    /// The baseline of each line.
    baselines: Vec<f64>,
    /// When each line was drawn.
    orders: Vec<usize>,
    /// How many lines are prose and nothing else.
    prose: usize,
    /// How many lines have a value next to the strip.
    values: usize,
    /// How many lines have a label next to the strip.
    labels: usize,
    /// How many lines have an upright rule between two phrases.
    ruled: usize,
}

impl Side {
    /// Adds this side's phrases of a line. The `inner` one is next to the strip.
    fn add(&mut self, phrases: &[Phrase], inner: &Phrase, line: &Line, rules: &Rules) {
        let is_ruled = |pair: &[Phrase]| {
            let between = rules.upright_between(pair[0].right, pair[1].left);
            between.iter().any(|rule| rule.passes(line.middle()))
        };
        self.baselines.push(inner.baseline);
        self.orders.push(inner.words[0].order);
        self.prose += usize::from(is_prose(phrases));
        self.values += usize::from(inner.is_value());
        self.labels += usize::from(inner.is_label());
        self.ruled += usize::from(phrases.windows(2).any(is_ruled));
    }

    fn lines(&self) -> usize {
        self.baselines.len()
    }

    fn ends_above(&self, other: &Self) -> bool {
        self.baselines.last() < other.baselines.first()
    }

    fn is_prose(&self, least: usize) -> bool {
        self.prose >= least && (self.prose * 2 >= self.lines() || self.prose >= TALL)
    }

    /// Whether it has a paragraph, and the other side has more than the amounts for its lines.
    fn is_prose_beside(&self, other: &Self) -> bool {
        let is_block = !other.is_values() && self.lines().min(other.lines()) >= PARAGRAPH;
        (self.prose >= PARAGRAPH || self.is_prose(PARAGRAPH - 1))
            && (other.is_grid() || other.prose >= 2 || is_block)
    }

    fn is_values(&self) -> bool {
        self.values * 2 > self.lines()
    }

    fn is_grid(&self) -> bool {
        self.ruled >= 2 && self.ruled * 3 >= self.lines()
    }
}

fn is_prose(phrases: &[Phrase]) -> bool {
    if let [phrase] = phrases {
        return phrase.is_prose();
    }
    let is_close = |pair: &[Phrase]| pair[1].left - pair[0].right < PROSE_GAP * pair[0].size;
    let words = || phrases.iter().flat_map(|phrase| &phrase.words).copied().collect::<Vec<_>>();
    phrases.windows(2).all(is_close) && Phrase::new(&words()).is_prose()
}
