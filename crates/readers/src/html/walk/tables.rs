//! Gathers cells and rows. As in a browser, those that lack a table get one.

use document::{Aside, Fault, Suspended};

use super::{Open, Walk};
use crate::html::css::Property;
use crate::html::gaps::Gaps;
use crate::html::look::Display;
use crate::html::pen::Gap;
use crate::html::table::Grid;
use crate::html::tree::NodeRef;

impl<'a> Walk<'a> {
    /// The element whose table the next cell belongs to.
    fn table_owner(&mut self) -> &mut Open<'a> {
        let is_owner = |open: &Open| {
            !matches!(
                open.look.layout.display,
                Display::Row | Display::RowGroup | Display::Contents
            )
        };
        match self.outer.iter().rposition(is_owner) {
            Some(at) if !is_owner(&self.inner) => &mut self.outer[at],
            _ => &mut self.inner,
        }
    }

    fn grid(&mut self) -> &mut Grid {
        self.table_owner().grid.get_or_insert_default()
    }

    /// Writes the rows that were gathered, since something else follows.
    pub(super) fn write_grid(&mut self) -> Result<(), Fault> {
        let Some(grid) = self.table_owner().grid.take() else { return Ok(()) };
        self.pen.part(Gap::Line)?;
        grid.finish().into_iter().try_for_each(|rows| self.pen.out.table(rows))
    }

    pub(super) fn is_in_row(&self) -> bool {
        self.inner.look.layout.display == Display::Row
    }

    /// Opens a child of the innermost element if it is a part of a table, and says whether it is.
    pub(super) fn open_in_table(
        &mut self,
        open: &mut Open<'a>,
        starts_aside: bool,
    ) -> Result<bool, Fault> {
        match open.look.layout.display {
            Display::Contents => return Ok(false),
            Display::Row | Display::RowGroup => {}
            display if display == Display::Cell || self.is_in_row() => {
                let is_row_collapsed = self.inner.is_collapsed && !self.table_owner().is_collapsed;
                let is_marked = starts_aside || is_row_collapsed && !self.grid().is_row_begun();
                open.cell = Some(self.pen.suspend()?);
                if is_marked && open.node.node().letters > 0 {
                    self.pen.out.mark(Aside::Collapsed)?;
                }
            }
            _ => {
                // An empty `<form>` between two rows does not part them.
                if open.node.node().letters > 0 || !self.inner.look.layout.is_of_table() {
                    self.write_grid()?;
                }
                return Ok(false);
            }
        }
        open.gaps = Gaps::NONE;
        Ok(true)
    }

    pub(super) fn close_in_table(&mut self, closed: Open<'a>) -> Result<(), Fault> {
        if let Some(around) = closed.cell {
            return self.close_cell(around, Some(closed.node));
        }
        let is_footer = closed.look.declared.has(Property::Display, "table-footer-group");
        match closed.look.layout.display {
            Display::Row => self.grid().end_row(),
            Display::RowGroup => self.grid().end_group(is_footer),
            _ => {}
        }
        Ok(())
    }

    /// Text that is directly in a row is a cell with no element.
    pub(super) fn close_cell(
        &mut self,
        around: Suspended,
        element: Option<NodeRef>,
    ) -> Result<(), Fault> {
        let cell = self.pen.resume(around)?;
        let span = |name| element?.integer(name);
        self.grid().add_cell(cell, span("colspan"), span("rowspan"));
        Ok(())
    }
}
