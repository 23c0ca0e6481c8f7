//! Gives elements their looks: in turn as the page is read, or out of turn to look around.

use std::collections::HashMap;
use std::rc::Rc;

use super::css::{Cascade, Declared, Occasion, Part};
use super::look::{Look, Setting};
use super::tree::{Id, NodeRef};

/// So many looks are kept of those that were asked for out of turn.
const MAX_REMEMBERED: usize = 4096;
/// The steps that working out a look counts for.
const LOOK_COST: usize = 50;

pub(super) struct Styler<'a> {
    pub(super) cascade: Cascade<'a>,
    /// The height of what has been read, in pixels, and rather too much than too little.
    pub(super) flow: f32,
    looks: HashMap<Id, Rc<Look>>,
}

impl<'a> Styler<'a> {
    pub(super) fn new(cascade: Cascade<'a>) -> Self {
        Self { cascade, flow: 0.0, looks: HashMap::new() }
    }

    /// The look of an element, or of one of its parts, whose parent is then the element.
    pub(super) fn look(
        &mut self,
        node: NodeRef<'a>,
        part: Option<Part>,
        parent: &Look,
        occasion: Occasion,
    ) -> Look {
        let declared = self.cascade.style(node, part, &parent.declared, occasion);
        self.look_with(node, declared, parent)
    }

    pub(super) fn look_with(&self, node: NodeRef, declared: Declared, parent: &Look) -> Look {
        self.cascade.effort.spend(LOOK_COST);
        parent.child(
            node,
            declared,
            Setting { flow: self.flow, is_partial: self.cascade.is_partial() },
        )
    }

    /// Whether a box is drawn, and not beside or above the page.
    pub(super) fn is_in_view(&self, look: &Look) -> bool {
        look.is_in_sight() && look.place.shows("", true, false, self.flow)
    }

    /// The look of any element.
    pub(super) fn look_up(&mut self, node: NodeRef<'a>) -> Rc<Look> {
        if self.looks.len() > MAX_REMEMBERED {
            self.looks.clear();
        }
        let is_new = |outer: &NodeRef| outer.is_element() && !self.looks.contains_key(&outer.id);
        let unknown: Vec<_> = node.lineage().take_while(is_new).collect();
        let known = node.lineage().nth(unknown.len()).and_then(|outer| self.looks.get(&outer.id));
        let mut look = known.cloned().unwrap_or_else(|| Rc::new(Look::page()));
        for outer in unknown.into_iter().rev() {
            look = Rc::new(self.look(outer, None, &look, Occasion::OutOfTurn));
            self.looks.insert(outer.id, look.clone());
        }
        self.cascade.effort.spend(1);
        look
    }
}
