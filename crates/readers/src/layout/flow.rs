//! The order of reading: down the page, but where text stands in columns, one after the other.
//!
//! An empty strip may also lie between a label and its value, or within a table. So a strip is a
//! gutter only if no table runs through it, and if `sides` finds its two sides unrelated.

use std::cmp::Reverse;
use std::ops::Range;

use super::lines::{self, GAP, Line, Phrase};
use super::rules::{Rule, Rules};
use super::sides::{self, TALL};
use super::wording::FIELDS;
use super::{SPACE, bidi, ties};

/// How often a part of a page is split again.
const MAX_DEPTH: u32 = 16;
/// How many strips are tried in each part.
const MAX_STRIPS: usize = 32;
/// In points: edges that lie closer are one.
const EDGE: f64 = 1.0;
/// In font sizes, between baselines: lines further apart are not of one block.
const APART: f64 = 2.2;
/// In font sizes: how far above or below some lines their table is looked for.
const REACH: f64 = 4.4;
/// How many of the level rules there are looked at.
const NEAR_RULES: usize = 32;
/// In font sizes, between baselines: lines that lie closer are of one paragraph or row.
const LEADING: f64 = 1.6;
/// How many lines at the end of a column may belong to what follows it.
const STRAYS: usize = 3;
/// They do if the gap before them is so many times the gap after them.
const STRAY_GAP: f64 = 1.25;
/// So many upright rules part the cells of a row, and not the columns of a page.
const GRID_DIVIDERS: usize = 4;
/// So few lines may be one row of a table.
const SHORT: usize = 6;

/// The lines on both sides of an empty strip.
struct Gutter {
    x: f64,
    lines: Range<usize>,
    /// Those of the lines where the two columns stand side by side.
    beside: Range<usize>,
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
    let mut tallest = None;
    let mut height = 1;
    for Range { start: left, end: right } in strips(lines, rules) {
        let strip = Strip { lines, rules, left, right };
        for run in runs(lines, 0..lines.len(), |above, below| strip.goes_on(above, below)) {
            if run.len() <= height {
                continue;
            }
            let Some(least) = strip.least_height(&run) else { continue };
            let whole = without_margins(lines, run.clone());
            let blocks = runs(lines, run, |above, below| above.pitch(below) < APART);
            for part in [whole].into_iter().chain(blocks) {
                if part.len() <= height {
                    continue;
                }
                let gutter = strip.gutter(without_strays(lines, part));
                if gutter.lines.len() > height.max(least - 1)
                    && !strip.is_in_row(&gutter.beside)
                    && sides::are_unrelated(&lines[gutter.beside.clone()], gutter.x, rules)
                {
                    height = gutter.lines.len();
                    tallest = Some(gutter);
                }
            }
        }
    }
    tallest
}

/// The strips beside the edges at which most phrases, or rules, start or end.
fn strips(lines: &[Line], rules: &Rules) -> Vec<Range<f64>> {
    let [first, .., last] = lines else { return Vec::new() };
    let mut phrases: Vec<&Phrase> = lines.iter().flat_map(|line| &line.phrases).collect();
    // Each with the width of all that ends at it.
    let mut strips: Vec<(f64, Range<f64>)> = Vec::new();
    for outwards in [-1.0, 1.0] {
        let edge = |phrase: &Phrase| if outwards < 0.0 { phrase.left } else { phrase.right };
        phrases.sort_unstable_by(|a, b| (outwards * edge(b)).total_cmp(&(outwards * edge(a))));
        let edges = phrases.chunk_by(|a, b| (edge(a) - edge(b)).abs() < EDGE);
        for same in edges.filter(|same| same.len() >= 2) {
            let [near, far] = [SPACE, GAP].map(|gap| edge(same[0]) + outwards * gap * same[0].size);
            let width = same.iter().map(|phrase| phrase.width()).sum();
            strips.push((width, near.min(far)..near.max(far)));
        }
    }
    let mut ends = Vec::new();
    for rule in rules.level_between(first.baseline, last.baseline) {
        ends.extend([rule.from - 2.0 * EDGE, rule.to + EDGE].map(|x| (x, rule.to - rule.from)));
    }
    ends.sort_by(|a, b| a.0.total_cmp(&b.0));
    for same in ends.chunk_by(|a, b| b.0 - a.0 < EDGE).filter(|same| same.len() >= 2) {
        let (x, _) = same[0];
        strips.push((same.iter().map(|(_, width)| width).sum(), x..x + EDGE));
    }
    let text = lines::extent(lines);
    strips.retain(|(_, strip)| text.start < strip.start && strip.end < text.end);
    strips.sort_by_key(|(width, _)| Reverse(*width as u64));
    strips.into_iter().take(MAX_STRIPS).map(|(_, strip)| strip).collect()
}

/// An upright strip through all the lines of a part of the page.
struct Strip<'a> {
    lines: &'a [Line<'a>],
    rules: &'a Rules,
    left: f64,
    right: f64,
}

impl Strip<'_> {
    fn x(&self) -> f64 {
        self.left.midpoint(self.right)
    }

    fn is_open(&self, line: &Line) -> bool {
        line.between(self.left, self.right).is_empty()
    }

    /// Whether a line has text on both sides of the strip, and none in it.
    fn parts(&self, line: &Line) -> bool {
        line.left() < self.left && self.right < line.right() && self.is_open(line)
    }

    fn goes_on(&self, above: &Line, below: &Line) -> bool {
        self.is_open(above)
            && self.is_open(below)
            && !self.rules.parting(above, below).iter().any(|rule| rule.passes(self.x()))
    }

    /// How many lines a gutter in this run needs: more in a table. A full grid has none.
    fn least_height(&self, run: &Range<usize>) -> Option<usize> {
        let is_under_header = self.lines[..run.start].last().is_some_and(|above| self.parts(above));
        let dividers = self.dividers(&self.lines[run.clone()]);
        (dividers < GRID_DIVIDERS).then_some(if is_under_header || dividers > 0 { TALL } else { 2 })
    }

    /// How many upright rules part the lines, and meet a level rule that crosses the strip.
    fn dividers(&self, lines: &[Line]) -> usize {
        let [first, .., last] = lines else { return 0 };
        let text = lines::extent(lines);
        let (top, bottom, reach) = (first.middle(), last.middle(), REACH * first.size);
        let above = self.rules.level_between(top - reach, top).iter().rev().take(NEAR_RULES);
        let below = self.rules.level_between(bottom, bottom + reach).iter().take(NEAR_RULES);
        let count = |level: &Rule| {
            let meets = |rule: &&Rule| {
                (rule.from - EDGE..rule.to + EDGE).contains(&level.at)
                    && (rule.passes(top) || rule.passes(bottom))
            };
            let (left, right) = (text.start.max(level.from - EDGE), text.end.min(level.to + EDGE));
            self.rules.upright_between(left, right).iter().filter(meets).count()
        };
        above.chain(below).filter(|rule| rule.passes(self.x())).map(count).max().unwrap_or(0)
    }

    /// Leaves out the rows of a table above and below: each was drawn whole, across the strip.
    fn gutter(&self, run: Range<usize>) -> Gutter {
        let (lines, x) = (self.lines, self.x());
        let mut start = run.start;
        let mut across = Vec::new();
        for tied in ties::of(lines[run.clone()].iter()).chunk_by(|_, &is_tied| is_tied) {
            let group = start..start + tied.len();
            start = group.end;
            if lines::extent(&lines[group.clone()]).contains(&x) {
                across.push(group);
            }
        }
        // If there is nothing but rows, the order of drawing says nothing.
        let row = if across.len() > SHORT { SHORT } else { 1 };
        let tallest = (0..across.len()).max_by_key(|&index| across[index].len());
        let Some(tallest) = tallest.filter(|&index| across[index].len() > row) else {
            return Gutter { x, lines: run.clone(), beside: run };
        };
        let start = across[..tallest].last().map_or(run.start, |group| group.end);
        let end = across.get(tallest + 1).map_or(run.end, |group| group.start);
        let beside = across.swap_remove(tallest);
        // The longer column ends at its widest gap, as what follows may be the header of a table.
        let gap = |&below: &usize| pitch(lines, below).unwrap_or(f64::INFINITY);
        let end = (beside.end..=end).max_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(end);
        Gutter { x, lines: start..end, beside }
    }

    /// Whether a few lines are the wrapped cells of one row, as a row next to them suggests.
    fn is_in_row(&self, part: &Range<usize>) -> bool {
        let mut fields = self.lines[part.clone()].iter().filter(|line| line.is_field());
        if part.len() > TALL || fields.nth(FIELDS - 1).is_some() {
            return false;
        }
        let is_row = |line: &Line| {
            line.phrases.len() >= 3
                && self.parts(line)
                && (part.len() <= SHORT || line.phrases.iter().any(Phrase::is_number))
        };
        let is_near = |pair: &&[Line]| pair[0].pitch(&pair[1]) < REACH;
        let above = self.lines[..=part.start].windows(2).rev().take(SHORT).take_while(is_near);
        let below = self.lines[part.end - 1..].windows(2).take(SHORT).take_while(is_near);
        above.map(|pair| &pair[0]).chain(below.map(|pair| &pair[1])).any(is_row)
    }
}

/// Cuts a range of lines wherever one does not go on with the next.
fn runs(
    lines: &[Line],
    range: Range<usize>,
    goes_on: impl Fn(&Line, &Line) -> bool,
) -> Vec<Range<usize>> {
    let mut end = range.start;
    let next = |run: &[Line]| {
        end += run.len();
        end - run.len()..end
    };
    lines[range].chunk_by(goes_on).map(next).collect()
}

/// In font sizes: how far a line lies below the one before it, if both exist.
fn pitch(lines: &[Line], below: usize) -> Option<f64> {
    Some(lines[below.checked_sub(1)?].pitch(lines.get(below)?))
}

/// A running head or foot that stands apart belongs to neither column.
fn without_margins(lines: &[Line], run: Range<usize>) -> Range<usize> {
    let is_apart = |pair: &[Line]| pair[0].pitch(&pair[1]) > APART;
    let mut pairs = lines[run.clone()].windows(2);
    let has_head = run.start == 0 && pairs.next().is_some_and(is_apart);
    let has_foot = run.end == lines.len() && pairs.last().is_some_and(is_apart);
    run.start + usize::from(has_head)..run.end - usize::from(has_foot)
}

/// A few lines at either end may be closer to the text beyond than to the rest, and belong there.
fn without_strays(lines: &[Line], run: Range<usize>) -> Range<usize> {
    let is_wider = |below: usize, edge: usize| {
        let pitches = pitch(lines, below).zip(pitch(lines, edge));
        pitches.is_some_and(|(inner, outer)| outer < LEADING && inner > outer * STRAY_GAP)
    };
    let inner = run.start + 1..run.end;
    let start = inner.take(STRAYS).find(|&below| is_wider(below, run.start)).unwrap_or(run.start);
    let end = (start + 1..run.end).rev().take(STRAYS).find(|&below| is_wider(below, run.end));
    start..end.unwrap_or(run.end)
}
