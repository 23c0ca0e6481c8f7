//! The rows and columns of a table, whether its tags or its styles make it one.

use std::mem;

use document::{Fragment, Row};

/// As in the HTML standard.
const MAX_COLUMN_SPAN: i32 = 1000;
/// A cell further to the right spans no rows.
const MAX_SPANNING_COLUMN: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Grid {
    rows: Vec<Row>,
    /// The rows of a footer, which is shown last wherever it stands.
    footer: Vec<Row>,
    /// Where the group at hand starts in `rows`.
    group_start: usize,
    row: Row,
    column: usize,
    /// For each column, the first row that no cell above reaches into.
    free_from: Vec<usize>,
}

impl Grid {
    pub(super) fn add_cell(&mut self, cell: Fragment, columns: Option<i32>, rows: Option<i32>) {
        let row = self.rows.len();
        while self.free_from.get(self.column).is_some_and(|&free| free > row) {
            self.column += 1;
        }
        let start = self.column;
        self.column += columns.unwrap_or(1).clamp(1, MAX_COLUMN_SPAN) as usize;
        // No rows are all the rest of the group.
        let height =
            rows.map_or(1, |rows| if rows == 0 { usize::MAX } else { rows.max(1) as usize });
        if height > 1 && start < MAX_SPANNING_COLUMN {
            self.free_from.resize(self.free_from.len().max(self.column), 0);
            self.free_from[start..self.column].fill(row.saturating_add(height));
        }
        if !cell.is_empty() {
            self.row.push((start, cell));
        }
    }

    /// Whether the row at hand has any text yet.
    pub(super) fn is_row_begun(&self) -> bool {
        !self.row.is_empty()
    }

    pub(super) fn end_row(&mut self) {
        self.row.shrink_to_fit();
        self.rows.push(mem::take(&mut self.row));
        self.column = 0;
    }

    pub(super) fn end_group(&mut self, is_footer: bool) {
        if self.is_row_begun() {
            self.end_row();
        }
        if is_footer {
            self.footer.extend(self.rows.drain(self.group_start..));
        }
        self.group_start = self.rows.len();
        self.free_from.clear();
    }

    /// The rows in runs. One that holds a table only lays out the page, but the others may be the
    /// lines of an invoice.
    pub(super) fn finish(mut self) -> Vec<Vec<Row>> {
        self.end_group(false);
        let mut runs = vec![Vec::new()];
        for row in self.rows.into_iter().chain(self.footer) {
            let is_layout = row.iter().any(|(_, cell)| cell.has_table());
            match runs.last_mut() {
                Some(run) if !is_layout => run.push(row),
                _ => runs.extend([vec![row], Vec::new()]),
            }
        }
        runs
    }
}
