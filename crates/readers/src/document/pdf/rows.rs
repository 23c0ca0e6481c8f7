//! Phrases on one baseline as a line of text, with a tab between the cells of a table.

use super::phrases::{GAP, Phrase, Rules, SPACE};
use super::script;

/// In font sizes: a gap that even justified prose seldom has.
const WIDE_GAP: f64 = 1.2;

pub(super) struct Row<'a> {
    /// From left to right.
    pub(super) phrases: Vec<&'a Phrase>,
    pub(super) baseline: f64,
    pub(super) size: f64,
}

/// From the top down.
pub(super) fn group(mut phrases: Vec<&Phrase>) -> Vec<Row<'_>> {
    phrases.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut rows: Vec<Row> = Vec::new();
    for phrase in phrases {
        let Phrase { baseline, size, .. } = *phrase;
        match rows.last_mut() {
            Some(row) if baseline - row.baseline < 0.5 * size.min(row.size) => {
                row.phrases.push(phrase)
            }
            _ => rows.push(Row { phrases: vec![phrase], baseline, size }),
        }
    }
    rows.iter_mut().for_each(|row| row.phrases.sort_by(|a, b| a.left.total_cmp(&b.left)));
    rows
}

struct Cell {
    text: String,
    left: f64,
    right: f64,
}

/// In a table, a narrow gap parts cells too where a row `nearby` has the same edge.
fn cells(row: &Row, nearby: &[Row], rules: &Rules) -> Vec<Cell> {
    let cells = split(row, rules, |_| false);
    let others =
        || nearby.iter().filter(|it| it.baseline != row.baseline).flat_map(|it| &it.phrases);
    let is_aligned =
        |a: &Phrase| others().any(|b| (a.left - b.left).abs().min((a.right - b.right).abs()) < 0.5);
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
                    cell.text.push(' ');
                }
                cell.text += &phrase.text;
                cell.right = cell.right.max(phrase.right);
                continue;
            }
        }
        cells.push(Cell { text: phrase.text.clone(), left: phrase.left, right: phrase.right });
    }
    cells
}

pub(super) fn write(rows: &[Row], rules: &Rules, text: &mut String) {
    let nearby = |at: usize| &rows[at.saturating_sub(4)..rows.len().min(at + 5)];
    let lines = Vec::from_iter(
        rows.iter().enumerate().map(|(at, row)| (row, cells(row, nearby(at), rules))),
    );
    let drop = |a: &Row, b: &Row| (b.baseline - a.baseline) / a.size.max(b.size);
    let mut above = None;
    for block in lines.chunk_by(|a, b| drop(a.0, b.0) < 3.2) {
        for table in tables(block) {
            let columns = table.iter().map(|it| &it.1[..]).max_by_key(|it| it.len()).unwrap_or(&[]);
            let letters = table.iter().flat_map(|it| &it.1).flat_map(|it| it.text.chars());
            let is_leftwards = columns.len() > 1 && script::reads_leftwards(letters);
            for (row, cells) in table {
                let most = if columns.len() > 1 { 3.2 } else { 1.7 };
                if above.replace(*row).is_some_and(|it| drop(it, row) > most) {
                    text.push('\n');
                }
                let mut fields = fields(cells, columns);
                if is_leftwards {
                    fields.reverse();
                }
                *text += fields.join("\t").trim_end();
                text.push('\n');
            }
        }
    }
    if !rows.is_empty() {
        text.push('\n');
    }
}

type Line<'a> = (&'a Row<'a>, Vec<Cell>);

/// A table starts at a line of several cells, and ends before a lone cell that spans columns.
fn tables<'a>(mut lines: &'a [Line<'a>]) -> impl Iterator<Item = &'a [Line<'a>]> {
    std::iter::from_fn(move || {
        let mut columns = &lines.first()?.1;
        let belongs = |(_, cells): &&'a Line| {
            let spans = |cell| columns.iter().filter(|it| overlap(cell, it) > 0.0).count() > 1;
            let belongs = columns.len() > 1 && !matches!(&cells[..], [cell] if spans(cell));
            columns = if cells.len() > columns.len() { cells } else { columns };
            belongs
        };
        let length = 1 + lines[1..].iter().take_while(belongs).count();
        lines.split_off(..length)
    })
}

/// Negative by their distance if they have none.
fn overlap(a: &Cell, b: &Cell) -> f64 {
    a.right.min(b.right) - a.left.max(b.left)
}

/// Each cell under the nearest of the columns, so that an empty one keeps its place.
fn fields(cells: &[Cell], columns: &[Cell]) -> Vec<String> {
    let mut fields = Vec::new();
    for (at, cell) in cells.iter().enumerate() {
        let free = fields.len()..=columns.len() - (cells.len() - at);
        let nearness = |it: usize| overlap(cell, &columns[it]).min(0.0);
        let nearest = free.rev().max_by(|&a, &b| nearness(a).total_cmp(&nearness(b)));
        fields.resize(nearest.unwrap_or(fields.len()), String::new());
        let words = Vec::from_iter(cell.text.split(' ').filter(|it| !it.is_empty()));
        fields.push(script::logical(words.join(" ")));
    }
    fields.resize(columns.len(), String::new());
    fields
}
