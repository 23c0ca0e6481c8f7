//! What a browser shows inside of an element, in its order. Mostly that is the element's children.

use std::iter;

use super::css::Part;
use super::look::Look;
use super::tree::NodeRef;

pub(super) enum Step<'a> {
    Node(NodeRef<'a>),
    /// A node that is not shown, whatever its styles say.
    Unseen(NodeRef<'a>),
    Part(Part),
    Text(&'a str),
    /// An attribute that is not shown.
    UnseenText(&'a str),
    TickBox(bool),
    Break,
    /// The next item of a grid stands here.
    Slot(Slot),
    /// The rest is shown after a click on the summary, or on the one that the browser makes.
    Fold(Option<NodeRef<'a>>),
    /// A page of its own.
    Frame(&'a str),
}

impl Step<'_> {
    /// Whether it is only white space.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self, Self::Node(node) if node.text().is_some() && node.node().letters == 0)
    }
}

/// A place in a grid. Places sort in the order of reading.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot {
    pub(super) row: usize,
    pub(super) column: usize,
}

pub(super) type Steps<'a> = Box<dyn Iterator<Item = Step<'a>> + 'a>;

pub(super) fn steps<'a>(node: NodeRef<'a>, look: &Look) -> Steps<'a> {
    let attribute = |name| node.get(name).unwrap_or_default();
    let part = |part| look.declared.parts.contains(&part).then_some(Step::Part(part));
    let inside: Steps = match node.name() {
        "br" => return Box::new(iter::once(Step::Break)),
        "img" => return Box::new(iter::once(Step::UnseenText(attribute("alt")))),
        "input" => return Box::new(iter::once(input(node))),
        "select" => return select(node),
        "audio" | "meter" | "progress" | "video" => {
            return Box::new(node.children().map(Step::Unseen));
        }
        "iframe" => {
            let fallback = node.children().map(Step::Unseen);
            return Box::new(fallback.chain(node.get("srcdoc").map(Step::Frame)));
        }
        "textarea" if node.first_child().is_none() => {
            Box::new(iter::once(Step::Text(attribute("placeholder"))))
        }
        "details" if !node.has("open") => {
            let summary = node.children().find(|child| child.name() == "summary");
            let rest =
                node.children().filter(move |child| summary.is_none_or(|own| own.id != child.id));
            let head = summary.map(Step::Node).into_iter().chain([Step::Fold(summary)]);
            Box::new(head.chain(rest.map(Step::Node)))
        }
        _ => children(node),
    };
    if look.declared.parts.is_empty() {
        return inside;
    }
    Box::new(part(Part::Before).into_iter().chain(inside).chain(part(Part::After)))
}

fn children(node: NodeRef) -> Steps {
    let shadow_root = node.children().find(|child| child.is_shadow_root());
    let has_no_slot =
        shadow_root.is_some_and(|root| !root.descendants().any(|inner| inner.name() == "slot"));
    // A drawing shows text only in the elements that are made for it.
    let is_drawing = node.is_svg()
        && !matches!(node.name(), "text" | "tspan" | "textPath" | "a" | "foreignObject");
    Box::new(node.children().map(move |child| {
        let is_unseen = has_no_slot && !child.is_shadow_root() || is_drawing && !child.is_element();
        if is_unseen { Step::Unseen(child) } else { Step::Node(child) }
    }))
}

fn input(node: NodeRef) -> Step {
    let value = node.get("value").filter(|value| !value.is_empty());
    let is_unshown =
        ["password", "image", "file", "range", "color"].iter().any(|kind| node.says("type", kind));
    if node.is_tick_box() {
        Step::TickBox(node.has("checked"))
    } else if is_unshown {
        Step::UnseenText(value.unwrap_or_default())
    } else {
        Step::Text(value.or(node.get("placeholder")).unwrap_or_default())
    }
}

/// A closed list shows one choice. An open one shows all, and which of them are chosen.
fn select(node: NodeRef) -> Steps {
    let near = node.children().flat_map(|child| iter::once(child).chain(child.children()));
    let options: Vec<_> = near.filter(|inner| inner.name() == "option").collect();
    let is_open = node.has("multiple") || node.integer("size").is_some_and(|rows| rows > 1);
    let chosen = options.iter().rfind(|option| option.has("selected"));
    let chosen =
        chosen.or(options.iter().find(|option| !option.has("disabled"))).map(|option| option.id);
    Box::new(options.into_iter().flat_map(move |option| {
        if !is_open && Some(option.id) != chosen || is_open && option.has("hidden") {
            return vec![Step::Unseen(option)];
        }
        let tick_box = is_open.then(|| Step::TickBox(option.has("selected")));
        let words: Vec<_> = match option.get("label").filter(|label| !label.is_empty()) {
            Some(label) => vec![Step::Text(label), Step::Unseen(option)],
            None => option.descendants().filter_map(NodeRef::text).map(Step::Text).collect(),
        };
        tick_box.into_iter().chain(words).collect()
    }))
}
