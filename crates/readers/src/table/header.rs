//! Which row is the header, since exports put titles above it.

use ipc::table::{fold, position};

use super::Row;

pub(super) fn width(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.is_blank()).count()
}

/// The header's index, and whether it has all of `columns`. `None` without a row.
pub(super) fn find(head: &[Row], columns: &[String]) -> Option<(usize, bool)> {
    let names =
        Vec::from_iter(columns.iter().filter(|it| position(it).is_none()).map(|it| fold(it)));
    let found = |row: &Row| {
        names.iter().filter(|name| row.iter().any(|cell| fold(cell.text()) == **name)).count()
    };
    let most = head.iter().map(found).max()?;
    let count = |wide| head.iter().filter(|row| width(row) == wide).count();
    let usual = head.iter().map(width).max_by_key(|&wide| (count(wide), wide))?;
    let mut fitting = (0..head.len()).filter(|&at| found(&head[at]) == most);
    // A title may be the very word that a column is called.
    let least = if most == 0 { usual } else { usual.min(2) };
    let at = fitting.clone().find(|&at| width(&head[at]) >= least).or(fitting.next())?;
    Some((at, most == names.len()))
}
