//! Rectangles of cells, such as `B2:D9`.

use document::Cell;

/// Excel's limits.
pub(in crate::office) const ROWS: u32 = 1 << 20;
pub(in crate::office) const COLUMNS: u16 = 1 << 14;

/// Both corners belong to it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) struct Area {
    pub(in crate::office) first: Cell,
    pub(in crate::office) last: Cell,
}

impl Area {
    pub(in crate::office) fn of(cell: Cell) -> Self {
        Self { first: cell, last: cell }
    }

    /// From `B2`, `$B$2:$D$9`, `B:D` or `2:9`.
    pub(in crate::office) fn parse(text: &str) -> Option<Self> {
        let text = text.replace('$', "").to_ascii_uppercase();
        let (from, to) = text.split_once(':').unwrap_or((&text, &text));
        let corner = |name: &str, column: &str, row: u32| {
            Cell::parse(name)
                .or_else(|| Cell::parse(&format!("{name}{row}")))
                .or_else(|| Cell::parse(&format!("{column}{name}")))
                .filter(|cell| is_on_sheet(*cell) && !name.is_empty())
        };
        let (from, to) = (corner(from, "A", 1)?, corner(to, "XFD", ROWS)?);
        Some(Self {
            first: Cell { row: from.row.min(to.row), column: from.column.min(to.column) },
            last: Cell { row: from.row.max(to.row), column: from.column.max(to.column) },
        })
    }
}

pub(in crate::office) fn is_on_sheet(cell: Cell) -> bool {
    cell.row < ROWS && cell.column < COLUMNS
}

/// What sorts cells into the order in which they are read.
pub(in crate::office) fn order(cell: Cell) -> (u32, u16) {
    (cell.row, cell.column)
}
