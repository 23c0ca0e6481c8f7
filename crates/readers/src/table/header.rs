//! Which row is the header, since exports put titles above it.

use ipc::table::{fold, position};

use super::Row;

pub(super) fn width(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.is_blank()).count()
}

/// How far to the right a row has something.
fn reach(row: &Row) -> usize {
    row.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1)
}

/// The commonest among the rows.
fn usual(head: &[Row], measure: fn(&Row) -> usize) -> Option<usize> {
    let count = |size| head.iter().filter(|row| measure(row) == size).count();
    head.iter().map(measure).max_by_key(|&size| (count(size), size))
}

/// The header's index, and whether it has all of `columns`. `None` without a row.
pub(super) fn find(head: &[Row], columns: &[String]) -> Option<(usize, bool)> {
    let names =
        Vec::from_iter(columns.iter().filter(|it| position(it).is_none()).map(|it| fold(it)));
    let found = |row: &Row| {
        names.iter().filter(|name| row.iter().any(|cell| fold(cell.text()) == **name)).count()
    };
    let most = head.iter().map(found).max()?;
    let (usual_width, usual_reach) = (usual(head, width)?, usual(head, reach)?);
    let mut fitting = (0..head.len()).filter(|&at| found(&head[at]) == most);
    // A title may be the very word that a column is called.
    let least = if most == 0 { usual_width } else { usual_width.min(2) };
    // A header may leave columns unnamed, as pandas does its index.
    let spans = |row: &Row| width(row) >= least || width(row) > 1 && reach(row) >= usual_reach;
    let at = fitting.clone().find(|&at| spans(&head[at])).or(fitting.next())?;
    Some((at, most == names.len()))
}
