//! The order of reading: down the page, but where text stands in columns, one after the other.
//!
//! An empty strip may also lie between a label and its value, or within a table. So a strip is a
//! gutter only on evidence that its two sides have nothing to do with each other.

use std::cmp::Reverse;
use std::ops::Range;

use super::bidi;
use super::lines::{self, GAP, Line, Phrase};
use super::rules::{Rule, Rules};

/// How often a part of a page is split again.
const MAX_DEPTH: u32 = 16;
/// How many strips are tried in each part.
const MAX_STRIPS: usize = 32;
/// In points: edges that lie closer are one.
const EDGE: f64 = 1.0;
/// In font sizes, between baselines: lines further apart are not of one block.
const APART: f64 = 2.2;
/// In font sizes: baselines that lie closer are those of one row.
const LEVEL: f64 = 0.25;
/// So many lines are a page's column, and no tall cell of a table.
const TALL: usize = 12;

/// An empty strip beside some lines.
struct Gutter {
    x: f64,
    lines: Range<usize>,
}

/// The parts of a page that each read from the top down, in the order of reading.
pub(super) fn regions<'a>(lines: Vec<Line<'a>>, rules: &Rules) -> Vec<Vec<Line<'a>>> {
    let mut regions = Vec::new();
    let mut waiting = vec![(lines, 0)];
    while let Some((mut lines, depth)) = waiting.pop() {
        let gutter = if depth < MAX_DEPTH { tallest_gutter(&lines, rules) } else { None };
        let Some(gutter) = gutter else {
            regions.push(lines);
            continue;
        };
        let below = lines.split_off(gutter.lines.end);
        let beside = lines.drain(gutter.lines.start..).flat_map(|line| line.phrases);
        let (mut first, mut second): (Vec<_>, Vec<_>) =
            beside.partition(|phrase| phrase.left < gutter.x);
        if bidi::reads_leftwards(first.iter().chain(&second).flat_map(Phrase::letters)) {
            std::mem::swap(&mut first, &mut second);
        }
        let parts = [below, lines::group(second), lines::group(first), lines];
        waiting.extend(parts.map(|part| (part, depth + 1)));
    }
    regions
}

fn tallest_gutter(lines: &[Line], rules: &Rules) -> Option<Gutter> {
    let mut best: Option<Gutter> = None;
    for strip in strips(lines, rules) {
        let x = strip.start.midpoint(strip.end);
        let is_open = |line: &Line| line.between(strip.start, strip.end).is_empty();
        let is_crossed = |above: &Line, below: &Line| {
            rules.parting(above, below).iter().any(|rule| rule.passes(x))
        };
        let goes_on = |above: &Line, below: &Line| {
            is_open(above) && is_open(below) && !is_crossed(above, below)
        };
        for run in runs(lines, 0..lines.len(), goes_on) {
            // Under a table's header, it takes more to part a description from its amounts.
            let is_in_table = run.start.checked_sub(1).is_some_and(|above| {
                let above = &lines[above];
                is_open(above) && above.left() < x && x < above.right()
            });
            let is_in_table = is_in_table || is_in_grid(&lines[run.clone()], x, rules);
            let whole = without_margins(lines, run.clone());
            let blocks = runs(lines, run, |above, below| above.pitch(below) < APART);
            for part in [whole].into_iter().chain(blocks) {
                let least = best.as_ref().map_or(1, |best| best.lines.len());
                if part.len() > least
                    && (!is_in_table || part.len() >= TALL)
                    && are_unrelated(&lines[part.clone()], x, rules)
                {
                    best = Some(Gutter { x, lines: part });
                }
            }
        }
    }
    best
}

/// Whether the lines are those of one ruled row: an upright rule parts them, and meets a level one.
fn is_in_grid(lines: &[Line], x: f64, rules: &Rules) -> bool {
    let [first, .., last] = lines else { return false };
    let left = lines.iter().map(Line::left).fold(x, f64::min);
    let right = lines.iter().map(Line::right).fold(x, f64::max);
    let reach = 2.0 * APART * first.size;
    let above = rules.level_between(first.middle() - reach, first.middle());
    let below = rules.level_between(last.middle(), last.middle() + reach);
    let mut across = above
        .iter()
        .rev()
        .take(MAX_STRIPS)
        .chain(below.iter().take(MAX_STRIPS))
        .filter(|rule| rule.passes(x));
    across.any(|level| {
        let meets = |rule: &Rule| {
            (rule.from - EDGE..rule.to + EDGE).contains(&level.at)
                && (rule.passes(first.middle()) || rule.passes(last.middle()))
        };
        rules
            .upright_between(left.max(level.from - EDGE), right.min(level.to + EDGE))
            .iter()
            .any(meets)
    })
}

/// The strips beside the edges at which most phrases, or rules, start or end.
fn strips(lines: &[Line], rules: &Rules) -> Vec<Range<f64>> {
    let phrases = || lines.iter().flat_map(|line| &line.phrases);
    let left = phrases().map(|phrase| phrase.left).fold(f64::INFINITY, f64::min);
    let right = phrases().map(|phrase| phrase.right).fold(f64::NEG_INFINITY, f64::max);
    let mut strips = Vec::new();
    for side in [-1.0, 1.0] {
        let edge = |phrase: &Phrase| if side < 0.0 { phrase.left } else { phrase.right };
        let mut sorted: Vec<&Phrase> = phrases().collect();
        // The outermost of each edge comes first.
        sorted.sort_unstable_by(|a, b| (side * edge(b)).total_cmp(&(side * edge(a))));
        for same in sorted.chunk_by(|a, b| (edge(a) - edge(b)).abs() < EDGE) {
            let [near, far] = [0.1, GAP].map(|sizes| edge(same[0]) + side * sizes * same[0].size);
            if same.len() >= 2 && left < far && far < right {
                let weight: f64 = same.iter().map(|phrase| phrase.width()).sum();
                strips.push((weight, near.min(far)..near.max(far)));
            }
        }
    }
    if let [first, .., last] = lines {
        let level = rules.level_between(first.baseline, last.baseline).iter();
        let mut ends: Vec<_> = level
            .flat_map(|rule| [(rule.from - 2.0 * EDGE, *rule), (rule.to + EDGE, *rule)])
            .collect();
        ends.retain(|&(end, _)| left < end && end < right);
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        for same in ends.chunk_by(|a, b| b.0 - a.0 < EDGE).filter(|same| same.len() >= 2) {
            let weight = same.iter().map(|(_, rule)| rule.to - rule.from).sum();
            strips.push((weight, same[0].0..same[0].0 + EDGE));
        }
    }
    strips.sort_by_key(|(weight, _)| Reverse(*weight as u64));
    strips.into_iter().take(MAX_STRIPS).map(|(_, strip)| strip).collect()
}

/// Cuts a range of lines wherever one does not go on with the next.
fn runs<'a>(
    lines: &'a [Line],
    range: Range<usize>,
    goes_on: impl Fn(&Line, &Line) -> bool + 'a,
) -> impl Iterator<Item = Range<usize>> + 'a {
    lines[range.clone()].chunk_by(move |above, below| goes_on(above, below)).scan(
        range.start,
        |start, run| {
            *start += run.len();
            Some(*start - run.len()..*start)
        },
    )
}

/// A running head or foot that stands apart belongs to neither column.
fn without_margins(lines: &[Line], run: Range<usize>) -> Range<usize> {
    let is_apart = |pair: &[Line]| pair[0].pitch(&pair[1]) > APART;
    let mut pairs = lines[run.clone()].windows(2);
    let has_head = run.start == 0 && pairs.next().is_some_and(is_apart);
    let has_foot = run.end == lines.len() && pairs.last().is_some_and(is_apart);
    run.start + usize::from(has_head)..run.end - usize::from(has_foot)
}

/// What stands on one side of a strip.
#[derive(Default)]
struct Side {
    /// The baseline of each line.
    baselines: Vec<f64>,
    /// How many lines are prose and nothing else.
    prose: usize,
    /// How many lines have a number next to the strip.
    numbers: usize,
    /// How many lines have a label and nothing else.
    labels: usize,
    /// How many lines have an upright rule between two phrases.
    ruled: usize,
}

impl Side {
    fn add(&mut self, phrases: &[Phrase], inner: &Phrase, line: &Line, rules: &Rules) {
        let is_ruled = |pair: &[Phrase]| {
            let between = rules.upright_between(pair[0].right, pair[1].left);
            between.iter().any(|rule| rule.passes(line.middle()))
        };
        let is_close = |pair: &[Phrase]| pair[1].left - pair[0].right < 2.0 * line.size;
        let is_prose = match phrases {
            [phrase] => phrase.is_prose(),
            _ => {
                phrases.windows(2).all(is_close) && {
                    let words: Vec<_> =
                        phrases.iter().flat_map(|phrase| &phrase.words).copied().collect();
                    Phrase::new(&words).is_prose()
                }
            }
        };
        self.baselines.push(inner.baseline);
        self.prose += usize::from(is_prose);
        self.numbers += usize::from(inner.is_value());
        self.labels += usize::from(inner.is_label());
        self.ruled += usize::from(phrases.windows(2).any(is_ruled));
    }

    fn lines(&self) -> usize {
        self.baselines.len()
    }

    fn is_prose(&self, least: usize) -> bool {
        self.prose >= least && (self.prose * 2 >= self.lines() || self.prose >= TALL)
    }

    fn is_grid(&self) -> bool {
        self.ruled >= 2 && self.ruled * 3 >= self.lines()
    }
}

/// Whether what stands to the left of `x` is not to be read along with what stands to its right.
fn are_unrelated(lines: &[Line], x: f64, rules: &Rules) -> bool {
    let (mut left, mut right) = (Side::default(), Side::default());
    let mut drawn = Vec::new();
    let mut level = 0;
    for line in lines {
        let (before, after) =
            line.phrases.split_at(line.phrases.partition_point(|phrase| phrase.left < x));
        if let Some(inner) = before.last() {
            left.add(before, inner, line, rules);
            drawn.push((inner.words[0].order, true));
        }
        if let Some(inner) = after.first() {
            right.add(after, inner, line, rules);
            drawn.push((inner.words[0].order, false));
        }
        let offset = before.last().zip(after.first()).map(|(a, b)| (a.baseline - b.baseline).abs());
        level += usize::from(offset.is_some_and(|offset| offset < LEVEL * line.size));
    }
    let fewer = left.lines().min(right.lines());
    let starts_above_end =
        |one: &Side, other: &Side| one.baselines.first() <= other.baselines.last();
    if fewer < 2 || !starts_above_end(&left, &right) || !starts_above_end(&right, &left) {
        return false;
    }
    drawn.sort_unstable();
    let changes = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let is_drawn_apart = changes <= 1 + fewer / 4;
    let are_rows = level * 10 >= fewer * 7;

    let are_prose = left.is_prose(4) && right.is_prose(2) || left.is_prose(2) && right.is_prose(4);
    let are_values = |side: &Side| side.numbers * 2 > side.lines();
    let is_beside_prose = |prose: &Side, other: &Side| {
        (prose.is_prose(3) || prose.prose >= 4)
            && (other.is_grid() || other.prose >= 2 || !are_values(other) && fewer >= 4)
    };
    let is_apart = !are_rows && left.labels * 2 <= left.lines()
        || is_beside_prose(&left, &right)
        || is_beside_prose(&right, &left);
    let are_grids = left.is_grid()
        && right.is_grid()
        && !are_values(&right)
        && rules.level_between(lines[0].middle(), lines[lines.len() - 1].middle()).len() >= 2;
    is_drawn_apart && is_apart || are_grids || are_prose && (fewer >= 4 || is_drawn_apart)
}
