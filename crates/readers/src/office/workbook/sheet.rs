//! One sheet: its cells, and all that bears on how they look.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use document::{Cell, Fault};

use super::area::{Area, COLUMNS, ROWS};
use super::axis::Axis;
use super::bounds::Bounds;
use super::cells::{Cells, Value};
use super::conditions::{self, Effect, Rule};
use super::formula::Scope;
use super::{Book, MAX_NEIGHBOURS, pay};
use crate::office::theme::Fill;

/// A sheet as its file states it.
#[derive(Default)]
pub(in crate::office) struct Draft {
    pub(in crate::office) name: String,
    pub(in crate::office) is_shown: bool,
    pub(in crate::office) hides_zeros: bool,
    pub(in crate::office) has_wallpaper: bool,
    /// Whether there are fills that neither its cells nor its rows and columns tell of.
    pub(in crate::office) has_other_fills: bool,
    pub(in crate::office) cells: Cells,
    pub(in crate::office) rows: Axis,
    pub(in crate::office) columns: Axis,
    pub(in crate::office) merges: Vec<Area>,
    pub(in crate::office) links: Vec<(Area, Rc<str>)>,
    /// From the strongest.
    pub(in crate::office) rules: Vec<Rule>,
    /// For each cell, whether the style of a table paints it. Empty if there is no table.
    pub(in crate::office) painted: Vec<bool>,
}

pub(in crate::office) struct Sheet<'a> {
    pub(super) book: &'a Book,
    pub(super) name: String,
    pub(in crate::office) is_shown: bool,
    pub(super) shows_zeros: bool,
    /// Whether a picture lies behind the cells.
    pub(super) has_wallpaper: bool,
    /// Whether anything may paint cells that are not stored.
    has_wide_fills: bool,
    pub(super) cells: Cells,
    pub(in crate::office) rows: Axis,
    pub(in crate::office) columns: Axis,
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
    /// `room` pays for the addresses that cells share.
    pub(in crate::office) fn new(
        mut draft: Draft,
        book: &'a Book,
        steps: &mut usize,
        room: &mut u64,
    ) -> Result<Self, Fault> {
        draft.painted.resize(draft.cells.all.len(), false);
        let mut sheet = Self {
            book,
            addresses: addresses(&draft, steps, room)?,
            name: draft.name,
            is_shown: draft.is_shown,
            shows_zeros: !draft.hides_zeros,
            has_wallpaper: draft.has_wallpaper,
            has_wide_fills: draft.has_other_fills || draft.has_wallpaper || !draft.rules.is_empty(),
            cells: draft.cells,
            rows: draft.rows,
            columns: draft.columns,
            merges: HashMap::new(),
            merged_away: HashSet::new(),
            effects: Vec::new(),
            painted: draft.painted,
            covers: HashMap::new(),
        };
        sheet.merge(draft.merges, steps)?;
        sheet.has_wide_fills |= sheet.has_filled_lines_or_merges();
        // Rules only get a share, so that a sheet with too many leaves steps for the others.
        let mut share = *steps / 2;
        *steps -= share;
        sheet.effects = conditions::effects(&draft.rules, &sheet.cells, &mut share);
        *steps += share;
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

    /// The indexes of the cells that a rectangle touches.
    pub(in crate::office) fn cells_under(
        &self,
        Bounds { across, down }: &Bounds,
        steps: &mut usize,
    ) -> Result<Vec<usize>, Fault> {
        let cell = |across: f64, down: f64| Cell {
            row: self.rows.line_at(down, ROWS),
            column: self.columns.line_at(across, COLUMNS.into()) as u16,
        };
        let area = Area { first: cell(across.start, down.start), last: cell(across.end, down.end) };
        self.cells.within(area, steps).ok_or(Fault::TooLarge)
    }

    /// Lays something opaque over the cells under it. Each keeps the cover that hides most of it.
    pub(in crate::office) fn cover(&mut self, under: &[usize], cover: &Bounds) {
        for &index in under {
            let place = self.cells.all[index].place;
            let cell = self.bounds(self.area(place));
            if self.covers.get(&place).is_none_or(|other| cell.shared(other) < cell.shared(cover)) {
                self.covers.insert(place, cover.clone());
            }
        }
    }

    /// Whether it is certain that nothing but bare cells lies under the last of these shapes.
    pub(in crate::office) fn is_on_paper(
        &self,
        shapes: &[Option<Bounds>],
        steps: &mut usize,
    ) -> bool {
        let Some((Some(own), earlier)) = shapes.split_last() else { return false };
        let is_apart = |other: &Bounds| other.shared(own) == 0.0;
        let is_bare = |&index: &usize| {
            self.book.styles.of_cell(self.cells.all[index].style).fill == Fill::None
        };
        !self.has_wide_fills
            && earlier.len() <= MAX_NEIGHBOURS
            && earlier.iter().all(|other| other.as_ref().is_some_and(is_apart))
            && self.cells_under(own, steps).is_ok_and(|under| under.iter().all(is_bare))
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

    fn merge(&mut self, merges: Vec<Area>, steps: &mut usize) -> Result<(), Fault> {
        for area in merges {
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

/// Where cells lead, by the sheet's list of links or by a `HYPERLINK` formula.
fn addresses(
    Draft { cells, links, .. }: &Draft,
    steps: &mut usize,
    room: &mut u64,
) -> Result<HashMap<Cell, Rc<str>>, Fault> {
    let mut addresses = HashMap::new();
    for (place, target) in &cells.link_targets {
        let scope = Scope::new(cells, *place, *place);
        if let Some(address) = target.evaluate(&scope).and_then(|address| address.text()) {
            pay(room, address.len())?;
            addresses.insert(*place, address.into());
        }
        *steps = steps.checked_sub(scope.spent()).ok_or(Fault::TooLarge)?;
    }
    for (area, address) in links {
        let indexes = cells.within(*area, steps).ok_or(Fault::TooLarge)?;
        pay(room, address.len().saturating_mul(indexes.len()))?;
        addresses.extend(indexes.iter().map(|&index| (cells.all[index].place, address.clone())));
    }
    Ok(addresses)
}
