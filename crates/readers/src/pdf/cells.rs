//! Where one cell of a line ends and the next starts.

use super::phrases::{GAP, Phrase, Rules, SPACE, Space};
use super::rows::Row;

/// In font sizes: a gap that even justified prose seldom has.
const WIDE_GAP: f64 = 1.2;

pub(super) struct Cell {
    pub(super) text: String,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) spaces: Vec<Space>,
}

/// The cells of each row.
pub(super) fn of(rows: &[Row], rules: &Rules) -> Vec<Vec<Cell>> {
    let nearby = |at: usize| at.saturating_sub(4)..rows.len().min(at + 5);
    let all = || 0..rows.len();
    let lines = Vec::from_iter(all().map(|at| cells(&rows[at], &rows[nearby(at)], rules)));
    Vec::from_iter(all().map(|at| {
        let others = nearby(at).filter(|&it| it != at).map(|it| &lines[it][..]);
        let others = Vec::from_iter(others.filter(|it| are_of_one_table(&lines[at], it)));
        Vec::from_iter(lines[at].iter().flat_map(|cell| unmerged(cell, &others)))
    }))
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() < 0.5
}

fn are_of_one_table(line: &[Cell], other: &[Cell]) -> bool {
    let has_edge = |a: &&Cell| {
        let next = other.partition_point(|b| b.right < a.left);
        other[next..].iter().take(3).any(|b| is_same(a.left, b.left) || is_same(a.right, b.right))
    };
    let shared = line.iter().filter(has_edge).count();
    other.len() >= 3 && shared >= 2 && shared * 2 >= line.len()
}

fn parts_numbers(cell: &Cell, space: &Space) -> bool {
    cell.text[..space.at].ends_with(char::is_numeric)
        && cell.text[space.at + 1..].starts_with(char::is_numeric)
}

/// Neighbours may stand as close as two words. Then the table's `others` show where they part.
fn unmerged(cell: &Cell, others: &[&[Cell]]) -> Vec<Cell> {
    let parts = |space: &Space, other: &[Cell]| {
        let (before, after) = other.split_at(other.partition_point(|it| it.left < space.left));
        let Some(before) = before.last() else { return false };
        let is_gutter = after.first().is_some_and(|after| {
            before.right < space.right
                && overlap(cell, before).min(overlap(cell, after)) > 0.0
                && (is_same(before.right, space.left) || is_same(after.left, space.right))
        });
        let recurs = |it: &Space| {
            let is_level = is_same(it.left, space.left) && is_same(it.right, space.right);
            it.is_wide && is_level && (parts_numbers(cell, space) || parts_numbers(before, it))
        };
        is_gutter || space.is_wide && before.spaces.iter().any(recurs)
    };
    let crosses = |space: &Space, other: &[Cell]| {
        let before = other[..other.partition_point(|it| it.left < space.left)].last();
        let is_open = |it: &Space| it.left < space.right && it.right > space.left;
        before.is_some_and(|it| it.right > space.right && !it.spaces.iter().any(is_open))
    };
    let is_border = |space: &&Space| {
        let count = others.iter().filter(|it| parts(space, it)).count();
        count > others.iter().filter(|it| crosses(space, it)).count()
    };
    let part = |bytes: std::ops::Range<usize>, left, right| {
        let inner = cell.spaces.iter().filter(|space| bytes.contains(&space.at));
        let spaces = inner.map(|space| Space { at: space.at - bytes.start, ..*space }).collect();
        Cell { text: cell.text[bytes].into(), left, right, spaces }
    };
    let (mut cells, mut start, mut left) = (Vec::new(), 0, cell.left);
    for space in cell.spaces.iter().filter(is_border) {
        cells.push(part(start..space.at, left, space.left));
        (start, left) = (space.at + 1, space.right);
    }
    cells.push(part(start..cell.text.len(), left, cell.right));
    cells
}

/// In a table, a narrow gap parts cells too where a row `nearby` has the same edge.
fn cells(row: &Row, nearby: &[Row], rules: &Rules) -> Vec<Cell> {
    let cells = split(row, rules, |_| false);
    let others =
        || nearby.iter().filter(|it| it.baseline != row.baseline).flat_map(|it| &it.phrases);
    let is_aligned =
        |a: &Phrase| others().any(|b| is_same(a.left, b.left) || is_same(a.right, b.right));
    if cells.len() < 3 { cells } else { split(row, rules, is_aligned) }
}

fn split(row: &Row, rules: &Rules, is_aligned: impl Fn(&Phrase) -> bool) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    for (at, phrase) in row.phrases.iter().enumerate() {
        if let Some(cell) = cells.last_mut() {
            let before = row.phrases[at - 1];
            let gap = (phrase.left - cell.right) / phrase.size.max(before.size);
            let are_numbers =
                cell.text.ends_with(char::is_numeric) && phrase.text.starts_with(char::is_numeric);
            let is_apart = gap >= WIDE_GAP || gap >= GAP && (are_numbers || is_aligned(phrase));
            if !is_apart && !rules.part(before, phrase.left) {
                if !(-0.3..SPACE).contains(&gap) {
                    let (at, left, right) = (cell.text.len(), cell.right, phrase.left);
                    cell.spaces.push(Space { at, left, right, is_wide: gap >= GAP });
                    cell.text.push(' ');
                }
                let moved = |it: &Space| Space { at: cell.text.len() + it.at, ..*it };
                cell.spaces.extend(phrase.spaces.iter().map(moved));
                cell.text += &phrase.text;
                cell.right = cell.right.max(phrase.right);
                continue;
            }
        }
        let (text, spaces) = (phrase.text.clone(), phrase.spaces.clone());
        cells.push(Cell { text, left: phrase.left, right: phrase.right, spaces });
    }
    cells
}

/// Negative by their distance if they have none.
pub(super) fn overlap(a: &Cell, b: &Cell) -> f64 {
    a.right.min(b.right) - a.left.max(b.left)
}
