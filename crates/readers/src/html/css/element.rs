//! An element as the `selectors` crate sees it.

use std::collections::HashSet;
use std::{fmt, iter};

use selectors::OpaqueElement;
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{ElementSelectorFlags, MatchingContext};

use super::Effort;
use super::selector::{Browser, Name, Part, PseudoClass};
use crate::html::tree::{Id, NodeRef};

/// What a person's clicks have changed.
#[derive(Default)]
pub(in crate::html) struct Clicks {
    /// Tick boxes that are now the other way.
    pub(in crate::html) toggled: HashSet<Id>,
    /// Elements that a link has led to.
    pub(in crate::html) targets: HashSet<Id>,
    /// Elements that the pointer is on, and that have the focus if they can.
    pub(in crate::html) pointed: HashSet<Id>,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub(super) node: NodeRef<'a>,
    pub(super) clicks: Option<&'a Clicks>,
    pub(super) effort: &'a Effort,
}

impl<'a> Element<'a> {
    /// The first element on a way through the tree. All ways end once the effort is spent.
    fn first_on(
        self,
        start: Option<NodeRef<'a>>,
        step: fn(NodeRef<'a>) -> Option<NodeRef<'a>>,
    ) -> Option<Self> {
        let mut way =
            iter::successors(start, |node| step(*node)).take_while(|_| self.effort.spend(1));
        way.find(|node| node.is_element()).map(|node| Self { node, ..self })
    }

    /// An attribute, at the cost of looking it up and through.
    fn get(self, name: &str) -> Option<&'a str> {
        let value =
            self.effort.spend(self.node.attributes().len()).then(|| self.node.get(name))??;
        self.effort.spend(value.len() / 8).then_some(value)
    }

    fn is_in_state(self, state: &str) -> bool {
        let Self { node, clicks, .. } = self;
        let is_field = matches!(node.name(), "input" | "textarea" | "select" | "button");
        let is_editable = matches!(node.name(), "input" | "textarea") && !node.has("readonly");
        let is_pointed = || clicks.is_some_and(|clicks| clicks.pointed.contains(&node.id));
        match state {
            "hover" | "focus-within" => is_pointed(),
            "focus" | "focus-visible" => {
                is_pointed() && (is_field || node.has("href") || node.has("tabindex"))
            }
            "link" | "any-link" | "-webkit-any-link" => selectors::Element::is_link(&self),
            "checked" if node.is_tick_box() => {
                node.has("checked")
                    != clicks.is_some_and(|clicks| clicks.toggled.contains(&node.id))
            }
            "checked" => node.name() == "option" && node.has("selected"),
            "target" => clicks.is_some_and(|clicks| clicks.targets.contains(&node.id)),
            "disabled" => is_field && node.has("disabled"),
            "enabled" => is_field && !node.has("disabled"),
            "required" => is_field && node.has("required"),
            "optional" => is_field && !node.has("required"),
            "open" => node.has("open"),
            "read-write" => is_editable,
            "read-only" => !is_editable,
            "placeholder-shown" => {
                node.has("placeholder") && node.get("value").is_none_or(str::is_empty)
            }
            "defined" => true,
            _ => false,
        }
    }
}

impl fmt::Debug for Element<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.node.id.fmt(formatter)
    }
}

impl selectors::Element for Element<'_> {
    type Impl = Browser;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.node.node())
    }

    fn parent_element(&self) -> Option<Self> {
        self.first_on(self.node.parent(), NodeRef::parent)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.first_on(self.node.previous(), NodeRef::previous)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.first_on(self.node.next(), NodeRef::next)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.first_on(self.node.first_child(), NodeRef::next)
    }

    fn is_html_element_in_html_document(&self) -> bool {
        !self.node.is_svg()
    }

    fn has_local_name(&self, name: &Name) -> bool {
        self.node.name() == name.as_ref()
    }

    fn has_namespace(&self, namespace: &Name) -> bool {
        self.node.qualified_name().is_some_and(|name| &*name.ns == namespace.as_ref())
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.node.qualified_name() == other.node.qualified_name()
    }

    fn attr_matches(
        &self,
        _: &NamespaceConstraint<&Name>,
        name: &Name,
        operation: &AttrSelectorOperation<&Name>,
    ) -> bool {
        self.get(name.as_ref()).is_some_and(|value| operation.eval_str(value))
    }

    fn match_non_ts_pseudo_class(
        &self,
        class: &PseudoClass,
        _: &mut MatchingContext<Browser>,
    ) -> bool {
        match class {
            PseudoClass::Plain(state) => self.is_in_state(state.as_ref()),
            PseudoClass::Inherited(attribute, start) => {
                let mut lineage = iter::successors(Some(*self), Self::parent_element);
                let value = lineage.find_map(|element| element.get(attribute));
                let value = value.or((*attribute == "dir").then_some("ltr")).unwrap_or_default();
                value.get(..start.0.len()).is_some_and(|head| head.eq_ignore_ascii_case(&start.0))
            }
        }
    }

    fn is_link(&self) -> bool {
        self.node.name() == "a" && self.node.has("href")
    }

    fn has_id(&self, id: &Name, case: CaseSensitivity) -> bool {
        self.get("id").is_some_and(|own| case.eq(own.as_bytes(), id.0.as_bytes()))
    }

    fn has_class(&self, class: &Name, case: CaseSensitivity) -> bool {
        let mut classes = self.get("class").unwrap_or_default().split_ascii_whitespace();
        classes.any(|own| case.eq(own.as_bytes(), class.0.as_bytes()))
    }

    fn is_empty(&self) -> bool {
        let mut children = self.node.children().take_while(|_| self.effort.spend(1));
        !children.any(|child| child.is_element() || child.text().is_some())
    }

    fn is_root(&self) -> bool {
        self.node.parent().is_some_and(|parent| parent.id == Id::DOCUMENT)
    }

    fn match_pseudo_element(&self, _: &Part, _: &mut MatchingContext<Browser>) -> bool {
        false
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Name) -> bool {
        false
    }

    fn imported_part(&self, _: &Name) -> Option<Name> {
        None
    }

    fn is_part(&self, _: &Name) -> bool {
        false
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}
}
