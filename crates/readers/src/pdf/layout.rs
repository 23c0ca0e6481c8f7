//! The order of reading: down the page, but where prose stands in columns, one after the other.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use document::Fault;
use hayro::kurbo::Affine;

use super::phrases::{GAP, Phrase, Rules, phrases};
use super::rows::{self, Row};
use super::scene::{Glyph, Scene};
use super::script;
use super::words::Pen;

/// In font sizes: the least width of a column of prose. Narrower ones belong to a table.
const COLUMN: f64 = 10.0;
/// How often a part of a page is split again.
const MAX_DEPTH: u32 = 24;

pub(super) fn write_page(scene: &Scene, glyphs: &[&Glyph], pen: &mut Pen) -> Result<(), Fault> {
    let mut by_angle = BTreeMap::<i32, Vec<&Glyph>>::new();
    for run in glyphs.chunk_by(|a, b| a.direction == b.direction) {
        by_angle.entry(angle(run[0])).or_default().extend(run);
    }
    let mut by_angle = Vec::from_iter(by_angle);
    by_angle.sort_by_key(|it| Reverse(it.1.len()));
    let to_shares = pen.to_shares;
    for (angle, glyphs) in by_angle {
        let turn = Affine::rotate(-f64::from(angle).to_radians());
        let rules = Rules::new(scene, turn);
        let phrases = phrases(scene, &glyphs, turn, &rules);
        pen.to_shares = to_shares * turn.inverse();
        write(phrases.iter().collect(), &rules, 0, pen)?;
    }
    Ok(())
}

/// In degrees. The lines of a scan that lay askew count as level.
fn angle(glyph: &Glyph) -> i32 {
    let exact = glyph.direction.atan2().to_degrees();
    let square = (exact / 90.0).round() * 90.0;
    let angle = if (exact - square).abs() < 6.0 { square } else { (exact / 3.0).round() * 3.0 };
    (angle as i32).rem_euclid(360)
}

fn write(phrases: Vec<&Phrase>, rules: &Rules, depth: u32, pen: &mut Pen) -> Result<(), Fault> {
    let rows = rows::group(phrases);
    let Some(gutter) = (depth < MAX_DEPTH).then(|| tallest_gutter(&rows, rules)).flatten() else {
        return rows::write(&rows, rules, pen);
    };
    let all = |range: Range<usize>| rows[range].iter().flat_map(|it| it.phrases.iter().copied());
    let (mut first, mut second): (Vec<_>, Vec<_>) =
        all(gutter.rows.clone()).partition(|it| it.left < gutter.x);
    if script::reads_leftwards(all(gutter.rows.clone()).flat_map(|it| it.text.chars())) {
        std::mem::swap(&mut first, &mut second);
    }
    let (above, below) = (all(0..gutter.rows.start), all(gutter.rows.end..rows.len()));
    for part in [above.collect(), first, second, below.collect()] {
        write(part, rules, depth + 1, pen)?;
    }
    Ok(())
}

/// An empty strip between two columns.
struct Gutter {
    x: f64,
    rows: Range<usize>,
}

fn tallest_gutter(rows: &[Row], rules: &Rules) -> Option<Gutter> {
    // A column shows by the edge at which many wide phrases start.
    let wide = rows.iter().flat_map(|it| &it.phrases).filter(|it| is_wide(it));
    let mut starts = Vec::from_iter(wide.map(|it| (it.left, it.size)));
    starts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let edges = starts.chunk_by(|a, b| b.0 - a.0 < 1.0).filter(|it| it.len() >= 2).take(50);
    let mut gutters = Vec::new();
    for (edge, size) in edges.map(|it| it[0]) {
        let strip = edge - size * GAP..edge - size * 0.1;
        let x = strip.start.midpoint(strip.end);
        let across = rules.level.iter().filter(|it| it.x0 < strip.start && it.x1 > edge);
        let across = Vec::from_iter(across.map(|it| it.y0));
        let is_open =
            |row: &Row| !row.phrases.iter().any(|it| it.left < strip.end && it.right > strip.start);
        let goes_on = |a: &Row, b: &Row| {
            is_open(a) && is_open(b) && !across.iter().any(|y| (a.baseline..b.baseline).contains(y))
        };
        let mut start = 0;
        for run in rows.chunk_by(goes_on) {
            let inner = without_margins(run);
            if parts_prose(&run[inner.clone()], x) {
                gutters.push(Gutter { x, rows: start + inner.start..start + inner.end });
            }
            start += run.len();
        }
    }
    gutters.into_iter().min_by_key(|it| Reverse(it.rows.len()))
}

/// A running head or foot that stands apart belongs to neither column.
fn without_margins(rows: &[Row]) -> Range<usize> {
    let is_apart =
        |pair: &[Row]| pair[1].baseline - pair[0].baseline > 2.2 * pair[0].size.max(pair[1].size);
    let mut pairs = rows.windows(2);
    let (head, foot) = (pairs.next().is_some_and(is_apart), pairs.last().is_some_and(is_apart));
    usize::from(head)..rows.len() - usize::from(foot)
}

fn is_wide(phrase: &Phrase) -> bool {
    phrase.right - phrase.left > phrase.size * COLUMN
}

fn parts_prose(rows: &[Row], x: f64) -> bool {
    let (mut left, mut right) = (Vec::new(), Vec::new());
    for row in rows {
        let (before, after) = row.phrases.split_at(row.phrases.partition_point(|it| it.left < x));
        left.extend(before.last());
        right.extend(after.first());
    }
    let is_prose = |lines: &[&Phrase], least: usize| {
        let wide = lines.iter().filter(|it| is_wide(it)).count();
        wide >= least && (wide * 2 >= lines.len() || wide >= 10 && wide * 4 >= lines.len())
    };
    is_prose(&left, 4) && is_prose(&right, 2)
}
