//! Puts flex and grid items into the order in which they are shown.

use std::mem;

use document::Fault;

use super::slots::{self, MAX_TRACKS, Request};
use super::{Open, Walk};
use crate::html::css::{Occasion, Property, number};
use crate::html::gaps::{Gaps, heading_level};
use crate::html::look::{Arrangement, Display, Look};
use crate::html::pen::Gap;
use crate::html::steps::{Slot, Step};

/// An item, and what follows it and takes no place of its own.
struct Item<'a> {
    steps: Vec<Step<'a>>,
    order: i32,
    request: Request,
}

impl<'a> Walk<'a> {
    /// Rearranges the steps of the innermost element, if they are items.
    pub(super) fn arrange_items(&mut self) {
        let Look { layout, declared, is_gone, .. } = &self.inner.look;
        let Arrangement::Items { columns } = layout.arrangement else { return };
        let node = self.inner.node;
        let is_wrapper = layout.display == Display::Contents;
        if *is_gone
            || declared.is_part
            || is_wrapper && node.holds_one_thing()
            || matches!(node.name(), "details" | "select")
        {
            return;
        }
        let is_flex =
            ["flex", "inline-flex"].iter().any(|kind| declared.has(Property::Display, kind));
        let is_reversed = is_flex
            && declared.word(Property::FlexDirection).is_some_and(|way| way.ends_with("reverse"));

        let mut steps = Vec::new();
        let mut items: Vec<Item> = Vec::new();
        // Numbers are counted in the order of the source, and so numbered items keep it.
        let mut is_numbered = false;
        for step in mem::replace(&mut self.inner.steps, Box::new(None.into_iter())) {
            let look = self.look_ahead(&step);
            let mut item = Item { steps: Vec::new(), order: 0, request: Request::default() };
            let is_item = match (&look, &step) {
                (Some(look), Step::Node(child)) if look.layout.display == Display::Contents => {
                    if !child.holds_one_thing() {
                        item.request = Request::whole_row(columns);
                    }
                    true
                }
                (Some(look), _) => {
                    let order = look.declared.get(Property::Order).and_then(number);
                    item.order = order.unwrap_or(0.0) as i32;
                    item.request = Request::of(&look.declared, columns);
                    is_numbered |= look.declared.get(Property::CounterIncrement).is_some()
                        || look.layout.display == Display::ListItem && node.name() == "ol";
                    look.layout.is_item && look.layout.display != Display::None
                }
                (None, Step::Node(child)) => child.node().letters > 0,
                (None, _) => false,
            };
            if is_item {
                items.push(item);
            }
            items.last_mut().map_or(&mut steps, |last| &mut last.steps).push(step);
        }
        if !is_numbered {
            items.sort_by_key(|item| item.order);
            if is_reversed {
                items.reverse();
            }
        }
        if (2..=MAX_TRACKS).contains(&columns) {
            let requests: Vec<_> = items.iter().map(|item| item.request).collect();
            let slots = slots::place(&requests, columns, &self.styler.cascade.effort);
            let mut placed: Vec<_> = slots.into_iter().zip(items).collect();
            if !is_numbered {
                placed.sort_by_key(|(slot, _)| *slot);
            }
            for (slot, item) in placed {
                steps.push(Step::Slot(slot));
                steps.extend(item.steps);
            }
        } else {
            steps.extend(items.into_iter().flat_map(|item| item.steps));
        }
        self.inner.steps = Box::new(steps.into_iter());
    }

    /// The look of the box that a step of the innermost element makes.
    fn look_ahead(&mut self, step: &Step<'a>) -> Option<Look> {
        let parent = &self.inner.look;
        match *step {
            Step::Node(child) if child.is_element() => {
                Some(self.styler.look(child, None, parent, Occasion::InTurn))
            }
            Step::Part(part) => {
                let look =
                    self.styler.look(self.inner.node, Some(part), parent, Occasion::OutOfTurn);
                super::has_content(&look).then_some(look)
            }
            _ => None,
        }
    }

    /// Keeps a block that is all of a grid's cell from ending the row.
    pub(super) fn keep_in_row(&self, open: &mut Open) {
        let is_in_grid = matches!(
            self.inner.look.layout.arrangement,
            Arrangement::Items { columns: 2..=MAX_TRACKS }
        );
        let is_cell = is_in_grid && open.gaps.after == Gap::Column;
        let fills_cell = self.inner.wraps_cell && heading_level(open.node).is_none();
        if fills_cell {
            open.gaps = Gaps::NONE;
        }
        open.wraps_cell = (is_cell || fills_cell)
            && open.look.declared.parts.is_empty()
            && open.node.holds_one_thing();
    }

    /// Moves on to a place in the innermost element's grid, past the columns that stay empty.
    pub(super) fn go_to(&mut self, slot: Slot) -> Result<(), Fault> {
        let last = mem::replace(&mut self.inner.slot, slot);
        if slot.row == last.row {
            self.pen.skip_columns(slot.column.saturating_sub(last.column));
        } else {
            self.pen.part(Gap::Line)?;
            self.pen.skip_columns(slot.column);
        }
        self.inner.items = slot.column;
        Ok(())
    }
}
