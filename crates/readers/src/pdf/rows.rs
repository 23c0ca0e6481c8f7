//! Phrases on one baseline as a line of text, or as a row of a table.

use document::Fault;

use super::cells::{self, Cell, overlap};
use super::phrases::{Phrase, Rules};
use super::script;
use super::words::Pen;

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

pub(super) fn write(rows: &[Row], rules: &Rules, pen: &mut Pen) -> Result<(), Fault> {
    let lines = Vec::from_iter(rows.iter().zip(cells::of(rows, rules)));
    let drop = |a: &Row, b: &Row| (b.baseline - a.baseline) / a.size.max(b.size);
    let mut above = None;
    let mut header: &[Cell] = &[];
    for block in lines.chunk_by(|a, b| drop(a.0, b.0) < 3.2) {
        for table in tables(block) {
            let widest = table.iter().map(|it| &it.1[..]).max_by_key(|it| it.len()).unwrap_or(&[]);
            let columns = if goes_under(widest, header) { header } else { widest };
            if columns.len() > 2 {
                header = columns;
            }
            let letters = table.iter().flat_map(|it| &it.1).flat_map(|it| it.text.chars());
            let is_leftwards = columns.len() > 1 && script::reads_leftwards(letters);
            let mut written = Vec::new();
            for (row, cells) in table {
                if above.replace(*row).is_some_and(|above| drop(above, row) > 1.7) {
                    pen.out.end_paragraph();
                }
                if let [_] = columns {
                    pen.write(&cells[0], row)?;
                    pen.out.end_line();
                    continue;
                }
                let mut line = Vec::new();
                for (column, cell) in fields(cells, columns) {
                    let around = pen.out.suspend();
                    pen.write(cell, row)?;
                    let column = if is_leftwards { columns.len() - column } else { column };
                    line.push((column, pen.out.resume(around)));
                }
                line.sort_by_key(|(column, _)| *column);
                written.push(line);
            }
            pen.out.table(written)?;
        }
    }
    pen.out.end_paragraph();
    Ok(())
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

/// Whether a line goes on with the table whose columns are `header`, after a gap or a lone cell.
fn goes_under(cells: &[Cell], header: &[Cell]) -> bool {
    let mut taken = Vec::new();
    for cell in cells {
        taken.extend((0..header.len()).filter(|&it| overlap(cell, &header[it]) > 0.0));
        if header.iter().filter(|it| overlap(cell, it) > 0.0).count() > 1 {
            return false;
        }
    }
    // Two cells meet two columns by chance, unless they are a label and its amount.
    let is_row = taken.len() > 2 || taken.len() == 2 && taken[1] + 1 == header.len();
    is_row
        && cells.len() <= header.len()
        && taken.len() * 2 > cells.len()
        && taken.is_sorted_by(|a, b| a < b)
}

/// Each cell under the nearest of the columns, so that an empty one keeps its place.
fn fields<'a>(cells: &'a [Cell], columns: &[Cell]) -> Vec<(usize, &'a Cell)> {
    let (mut fields, mut first) = (Vec::new(), 0);
    for (at, cell) in cells.iter().enumerate() {
        let free = first..=columns.len() - (cells.len() - at);
        let nearness = |it: usize| overlap(cell, &columns[it]).min(0.0);
        let nearest = free.rev().max_by(|&a, &b| nearness(a).total_cmp(&nearness(b)));
        first = nearest.unwrap_or(first) + 1;
        fields.push((first - 1, cell));
    }
    fields
}
