//! What is one click away: panels, tabs, menus and tooltips that a control in sight opens.

use std::collections::HashMap;
use std::iter;

use super::Medium;
use super::css::{Clicks, Occasion, Property};
use super::look::Look;
use super::styler::Styler;
use super::tree::{Id, NodeRef, Tree};

/// So many controls of one panel are tried, and so many nodes in each.
const MAX_TRIED: usize = 16;
/// The styles that scripts change to open a panel.
const HIDING: [Property; 9] = {
    use Property::*;
    [Display, Visibility, Opacity, Height, MaxHeight, ContentVisibility, Transform, Left, Right]
};

pub(super) struct Controls<'a> {
    tree: &'a Tree,
    /// The controls that open the element with this id, by script or as a popover.
    openers: HashMap<&'a str, Vec<NodeRef<'a>>>,
    /// The labels of the tick box with this id, or the links to the element.
    pointers: HashMap<&'a str, Vec<NodeRef<'a>>>,
    /// The tab of each panel, by their order on the page.
    tabs: HashMap<Id, NodeRef<'a>>,
    clicks: Option<Clicks>,
}

impl<'a> Controls<'a> {
    pub(super) fn of(tree: &'a Tree, medium: Medium) -> Self {
        let mut openers: HashMap<_, Vec<_>> = HashMap::new();
        let mut pointers: HashMap<_, Vec<_>> = HashMap::new();
        let mut tabs = Vec::new();
        let mut panels = Vec::new();
        for node in tree.document().descendants().filter(|node| !node.attributes().is_empty()) {
            let fragment = |name| node.get(name)?.strip_prefix('#');
            let link = fragment("href").filter(|_| node.name() == "a");
            if let Some(id) = link.or(node.get("for").filter(|_| node.name() == "label")) {
                pointers.entry(id).or_default().push(node);
            }
            let mut opened = Vec::from_iter(node.get("popovertarget"));
            // A mail's body runs no script.
            if medium == Medium::Page {
                let is_tab = node.says("role", "tab");
                let is_toggle = is_tab || node.has("data-toggle") || node.has("data-bs-toggle");
                opened.extend(node.get("aria-controls").unwrap_or_default().split_whitespace());
                opened.extend(fragment("data-target").or(fragment("data-bs-target")));
                opened.extend(link.filter(|_| is_toggle));
                // Such as `onclick="show('terms')"`.
                opened.extend(
                    node.get("onclick")
                        .unwrap_or_default()
                        .split(['\'', '"'])
                        .skip(1)
                        .step_by(2)
                        .map(|id| id.trim_start_matches('#')),
                );
                if is_tab {
                    tabs.push(node);
                } else if node.says("role", "tabpanel") {
                    panels.push(node.id);
                }
            }
            for id in opened {
                openers.entry(id).or_default().push(node);
            }
        }
        let tabs = panels.into_iter().zip(tabs).collect();
        Self { tree, openers, pointers, tabs, clicks: None }
    }

    /// The look of a hidden element after a click, if one brings it into sight.
    pub(super) fn open(
        &mut self,
        styler: &mut Styler<'a>,
        node: NodeRef<'a>,
        hidden: &Look,
        parent: &Look,
    ) -> Option<Look> {
        if styler.cascade.heeds_clicks() {
            let clicks = self.clicks.take().unwrap_or_else(|| self.possible_clicks(styler));
            let look = styler.look(node, None, parent, Occasion::After(&clicks));
            self.clicks = Some(clicks);
            if styler.is_in_view(&look) {
                return Some(look);
            }
        }
        if let Some(look) = under_pointer(styler, node, parent) {
            return Some(look);
        }
        let mut openers = naming(&self.openers, node).chain(self.tabs.get(&node.id).copied());
        if !openers.any(|opener| is_in_sight(styler, opener)) {
            return None;
        }
        let mut declared = hidden.declared.clone();
        HIDING.into_iter().for_each(|property| declared.unset(property));
        declared.set_word(
            Property::Display,
            match node.name() {
                "table" => "table",
                "tbody" => "table-row-group",
                "tr" => "table-row",
                "td" | "th" => "table-cell",
                _ => "block",
            },
        );
        Some(styler.look_with(node, declared, parent)).filter(|look| styler.is_in_view(look))
    }

    /// Every tick box and link in sight, as if all were clicked at once.
    fn possible_clicks(&self, styler: &mut Styler<'a>) -> Clicks {
        let mut clicks = Clicks::default();
        for node in self.tree.document().descendants().filter(|node| node.is_element()) {
            let pointers =
                |name| naming(&self.pointers, node).filter(move |pointer| pointer.name() == name);
            if pointers("a").any(|link| is_in_sight(styler, link)) {
                clicks.targets.insert(node.id);
            }
            let is_stuck =
                node.has("disabled") || node.says("type", "radio") && node.has("checked");
            if node.is_tick_box() && !is_stuck {
                let around = node.parent().filter(|parent| parent.name() == "label");
                if pointers("label")
                    .chain(around)
                    .chain([node])
                    .any(|control| is_in_sight(styler, control))
                {
                    clicks.toggled.insert(node.id);
                }
            }
        }
        clicks
    }
}

/// The look of a hidden element, if pointing at its parent or at the element before it shows it.
fn under_pointer<'a>(styler: &mut Styler<'a>, node: NodeRef<'a>, parent: &Look) -> Option<Look> {
    // A lone sign, such as the `¶` beside a heading, says nothing.
    if !styler.cascade.heeds_pointer() || node.node().letters < 2 {
        return None;
    }
    let before = iter::successors(node.previous(), |sibling| sibling.previous());
    let trigger = before.take(MAX_TRIED).find(|sibling| sibling.is_element());
    let trigger = trigger.filter(|&sibling| is_in_sight(styler, sibling));
    let trigger = trigger.or_else(|| node.parent().filter(|&outer| is_in_sight(styler, outer)))?;
    let pointed = trigger.lineage().take(MAX_TRIED).map(|outer| outer.id).collect();
    let clicks = Clicks { pointed, ..Clicks::default() };
    let look = styler.look(node, None, parent, Occasion::After(&clicks));
    styler.is_in_view(&look).then_some(look)
}

/// The first controls that name an element's id.
fn naming<'a>(
    controls: &HashMap<&str, Vec<NodeRef<'a>>>,
    node: NodeRef,
) -> impl Iterator<Item = NodeRef<'a>> {
    node.get("id").and_then(|id| controls.get(id)).into_iter().flatten().copied().take(MAX_TRIED)
}

/// Whether a person sees something of a control: a word, a picture, a field or a triangle.
pub(super) fn is_in_sight<'a>(styler: &mut Styler<'a>, control: NodeRef<'a>) -> bool {
    let mut nodes = [control].into_iter().chain(control.descendants().take(MAX_TRIED));
    nodes.any(|node| {
        let is_word = node.text().is_some_and(|text| {
            text.contains(|c: char| {
                c.is_alphanumeric() || c.is_ascii_graphic() || ('←'..='⯿').contains(&c)
            })
        });
        let is_drawn = matches!(node.name(), "img" | "svg" | "input")
            || node.name() == "summary" && node.node().letters == 0;
        let element = if is_word { node.parent() } else { Some(node).filter(|_| is_drawn) };
        element.is_some_and(|element| {
            let look = styler.look_up(element);
            look.is_legible()
                && look.place.shows("", true, true, styler.flow)
                && look.ink.stands_out_on(&look.ink.ground)
        })
    })
}
