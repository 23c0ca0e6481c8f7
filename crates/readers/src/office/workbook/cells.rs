//! The cells that a sheet stores, in the order in which they are read.

use std::rc::Rc;

use document::{Cell, Fault};

use super::area::{Area, is_on_sheet, order};
use super::formula::Formula;
use super::styles::Styles;
use super::text::Text;
use crate::office::theme::Fill;

/// Of one sheet, with a value or a fill.
const MAX_CELLS: usize = 8_000_000;

#[derive(Clone)]
pub(crate) enum Value {
    Empty,
    Number(f64),
    Truth(bool),
    Text(Rc<Text>),
    /// Such as `#N/A`.
    Error(Rc<Text>),
    /// A formula without its result, as many libraries write it.
    Formula(Rc<Text>),
}

pub(crate) struct Stored {
    pub(crate) place: Cell,
    pub(crate) style: u32,
    pub(crate) value: Value,
}

#[derive(Default)]
pub(in crate::office) struct Cells {
    /// In order, and no two in one place.
    pub(in crate::office) all: Vec<Stored>,
    /// The first arguments of the formulas that call `HYPERLINK` and have a result.
    pub(in crate::office) link_targets: Vec<(Cell, Formula)>,
}

impl Cells {
    /// Adds a cell, if it has a value or a fill. [`Self::sort`] must follow the last.
    pub(in crate::office) fn push(&mut self, cell: Stored, styles: &Styles) -> Result<(), Fault> {
        if !is_on_sheet(cell.place) || self.all.len() == MAX_CELLS {
            return Err(Fault::TooLarge);
        }
        if !matches!(cell.value, Value::Empty) || styles.of_cell(cell.style).fill != Fill::None {
            self.all.push(cell);
        }
        Ok(())
    }

    /// Of two cells in one place, the later is shown.
    pub(in crate::office) fn sort(&mut self) {
        if !self.all.is_sorted_by(|one, next| order(one.place) < order(next.place)) {
            self.all.reverse();
            self.all.sort_by_key(|cell| order(cell.place));
            self.all.dedup_by_key(|cell| cell.place);
        }
    }

    pub(in crate::office) fn index(&self, place: Cell) -> Option<usize> {
        self.all.binary_search_by_key(&order(place), |cell| order(cell.place)).ok()
    }

    pub(in crate::office) fn get(&self, place: Cell) -> Option<&Stored> {
        Some(&self.all[self.index(place)?])
    }

    /// The indexes of the cells in an area. `None` once the `steps` are used up.
    pub(in crate::office) fn within(&self, area: Area, steps: &mut usize) -> Option<Vec<usize>> {
        let from = |row, column| self.all.partition_point(|cell| order(cell.place) < (row, column));
        let (mut found, mut index) = (Vec::new(), from(area.first.row, area.first.column));
        while let Some(Stored { place, .. }) = self.all.get(index)
            && place.row <= area.last.row
        {
            *steps = steps.checked_sub(1)?;
            if place.column < area.first.column {
                index = from(place.row, area.first.column);
            } else if place.column > area.last.column {
                index = from(place.row + 1, area.first.column);
            } else {
                found.push(index);
                index += 1;
            }
        }
        Some(found)
    }
}
