//! One sheet: its cells, and all that bears on how they look.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use document::{Cell, Fault};

use super::area::{Area, COLUMNS, ROWS};
use super::axis::{Axis, Outline};
use super::bounds::Bounds;
use super::cells::{Cells, Value};
use super::conditions::{self, Effect};
use super::stream::Cut;
use super::{Book, Source, hyperlinks, tables};
use crate::office::theme::Fill;
use crate::office::xml::{self, Node};

/// Of the filters of one sheet. Each further table's is taken to filter nothing.
const MAX_FILTERS: usize = 256;

pub(super) struct Sheet<'a> {
    pub(super) book: &'a Book,
    pub(super) is_shown: bool,
    pub(super) shows_zeros: bool,
    /// Whether a picture lies behind the cells.
    pub(super) has_wallpaper: bool,
    /// Whether anything may paint cells that are not stored.
    pub(super) has_wide_fills: bool,
    pub(super) cells: Cells,
    pub(super) rows: Axis,
    pub(super) columns: Axis,
    /// The merged areas, by their first cell.
    pub(super) merges: HashMap<Cell, Area>,
    /// The other cells of those areas that have a value.
    pub(super) merged_away: HashSet<Cell>,
    pub(super) addresses: HashMap<Cell, Rc<str>>,
    /// For each cell, or empty.
    pub(super) effects: Vec<Effect>,
    /// For each cell, whether the style of a table paints it.
    pub(super) painted: Vec<bool>,
    /// The opaque shape or picture that lies over most of a cell.
    pub(super) covers: HashMap<Cell, Bounds>,
}

impl<'a> Sheet<'a> {
    pub(super) fn read(
        part: &str,
        book: &'a Book,
        is_shown: bool,
        source: &mut Source,
    ) -> Result<Self, Fault> {
        let part = source.package.xml(part, source.reading)?;
        let mut data = Cut::new(&part, "sheetData")?;
        let around = std::mem::take(&mut data.around);
        let (root, bare) = (xml::parse(&around)?, Node::default());
        let defaults = root.child("sheetFormatPr").unwrap_or(&bare);
        let view = root.at(&["sheetViews", "sheetView"]).unwrap_or(&bare);
        let (cells, bands) = Cells::read(&mut data, defaults, book, &mut source.reading.room)?;

        let tables = tables::read(&cells, source)?;
        let filtered = filtered_rows(&root).into_iter().chain(tables.filtered);
        let outline = Outline {
            has_buttons: is_on(view, "showOutlineSymbols")
                && is_on(root.at(&["sheetPr", "outlinePr"]).unwrap_or(&bare), "showOutlineSymbols"),
            filtered: filtered.take(MAX_FILTERS).collect(),
        };
        let mut sheet = Self {
            book,
            is_shown,
            shows_zeros: is_on(view, "showZeros"),
            has_wallpaper: source.links.by_id(root.child("picture").and_then(Node::link)).is_some(),
            rows: Axis::rows(bands, defaults, &outline),
            columns: Axis::columns(&root, defaults, outline.has_buttons),
            has_wide_fills: tables.has_style || root.find("cfRule").is_some(),
            merges: HashMap::new(),
            merged_away: HashSet::new(),
            addresses: hyperlinks::read(&root, &cells, source)?,
            effects: Vec::new(),
            painted: tables.painted,
            covers: HashMap::new(),
            cells,
        };
        sheet.merge(&root, source.steps)?;
        sheet.has_wide_fills |= sheet.has_wallpaper || sheet.has_filled_lines_or_merges();
        // Rules only get a share, so that a sheet with too many leaves steps for the others.
        let mut share = *source.steps / 2;
        *source.steps -= share;
        sheet.effects = conditions::effects(&root, &sheet.cells, &book.styles, &mut share);
        *source.steps += share;
        Ok(sheet)
    }

    /// The cells that show as one with this, which is the first of them.
    pub(super) fn area(&self, cell: Cell) -> Area {
        self.merges.get(&cell).copied().unwrap_or(Area::of(cell))
    }

    pub(super) fn bounds(&self, Area { first, last }: Area) -> Bounds {
        Bounds {
            across: self.columns.stretch(first.column.into(), last.column.into()),
            down: self.rows.stretch(first.row, last.row),
        }
    }

    /// The cells that a rectangle touches.
    pub(super) fn area_under(&self, Bounds { across, down }: &Bounds) -> Area {
        let cell = |across: f64, down: f64| Cell {
            row: self.rows.line_at(down, ROWS),
            column: self.columns.line_at(across, COLUMNS.into()) as u16,
        };
        Area { first: cell(across.start, down.start), last: cell(across.end, down.end) }
    }

    /// Whether a rectangle takes up any room on a sheet that is shown.
    pub(super) fn shows(&self, bounds: &Bounds) -> bool {
        self.is_shown && !bounds.is_empty()
    }

    fn has_filled_lines_or_merges(&self) -> bool {
        let merged = self.merges.keys().filter_map(|first| Some(self.cells.get(*first)?.style));
        let mut styles = self.rows.styles().chain(self.columns.styles()).chain(merged);
        styles.any(|style| self.book.styles.of_cell(style).fill != Fill::None)
    }

    fn merge(&mut self, root: &Node, steps: &mut usize) -> Result<(), Fault> {
        let merges = root.all("mergeCells").flat_map(|list| list.all("mergeCell"));
        for area in merges.filter_map(|merge| Area::parse(merge.get("ref")?)) {
            self.merges.insert(area.first, area);
            for index in self.cells.within(area, steps).ok_or(Fault::TooLarge)? {
                let cell = &self.cells.all[index];
                if cell.place != area.first && !matches!(cell.value, Value::Empty) {
                    self.merged_away.insert(cell.place);
                }
            }
        }
        Ok(())
    }
}

/// The rows under the header of a sheet's or a table's filter, if it has criteria.
pub(super) fn filtered_rows(owner: &Node) -> Option<RangeInclusive<u32>> {
    let filter = owner.child("autoFilter")?;
    filter.all("filterColumn").find(|column| column.elements().next().is_some())?;
    let area = Area::parse(filter.get("ref")?)?;
    Some(area.first.row + 1..=area.last.row)
}

/// An attribute that is true by default.
fn is_on(node: &Node, name: &str) -> bool {
    !matches!(node.get(name), Some("0" | "false"))
}
