//! The tree of a page, with its nodes in one array.

use std::iter;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use html5ever::tendril::StrTendril;
use html5ever::{LocalName, QualName, ns};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id(NonZeroU32);

impl Id {
    pub(super) const DOCUMENT: Self = Self(NonZeroU32::MIN);
}

pub(super) struct Attribute {
    pub(super) name: LocalName,
    pub(super) value: StrTendril,
}

pub(super) enum Content {
    Document,
    Element { name: QualName, attributes: Box<[Attribute]> },
    Text(StrTendril),
    Comment(StrTendril),
}

pub(super) struct Node {
    pub(super) content: Content,
    parent: Option<Id>,
    previous: Option<Id>,
    next: Option<Id>,
    first_child: Option<Id>,
    last_child: Option<Id>,
    /// How many characters of text are in and below it, less white space.
    pub(super) letters: u32,
}

#[derive(Default)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    /// Whether the page lacks a doctype, so that browsers follow their oldest habits.
    pub(super) has_quirks: bool,
}

impl Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.0.get() as usize - 1]
    }
}

impl IndexMut<Id> for Tree {
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id.0.get() as usize - 1]
    }
}

impl Tree {
    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn get(&self, id: Id) -> NodeRef<'_> {
        NodeRef { tree: self, id }
    }

    pub(super) fn document(&self) -> NodeRef<'_> {
        self.get(Id::DOCUMENT)
    }

    /// Adds a node that has no parent yet.
    pub(super) fn add(&mut self, content: Content) -> Id {
        let id = Id(NonZeroU32::MIN.saturating_add(self.nodes.len() as u32));
        self.nodes.push(Node {
            content,
            parent: None,
            previous: None,
            next: None,
            first_child: None,
            last_child: None,
            letters: 0,
        });
        id
    }

    /// The child that is ahead of `before`, or else the last.
    pub(super) fn child_before(&self, parent: Id, before: Option<Id>) -> Option<Id> {
        before.map_or(self[parent].last_child, |before| self[before].previous)
    }

    pub(super) fn attach(&mut self, child: Id, parent: Id, before: Option<Id>) {
        self.detach(child);
        let previous = self.child_before(parent, before);
        self[child].parent = Some(parent);
        self.join(parent, previous, Some(child));
        self.join(parent, Some(child), before);
    }

    pub(super) fn detach(&mut self, child: Id) {
        if let Some(parent) = self[child].parent.take() {
            self.join(parent, self[child].previous, self[child].next);
        }
    }

    fn join(&mut self, parent: Id, first: Option<Id>, second: Option<Id>) {
        match first {
            Some(first) => self[first].next = second,
            None => self[parent].first_child = second,
        }
        match second {
            Some(second) => self[second].previous = first,
            None => self[parent].last_child = first,
        }
    }

    pub(super) fn count_letters(&mut self) {
        let order: Vec<Id> = self.document().descendants().map(|node| node.id).collect();
        for id in order.into_iter().rev() {
            if let Content::Text(text) = &self[id].content {
                self[id].letters = text.chars().filter(|c| !c.is_whitespace()).count() as u32;
            }
            if let Some(parent) = self[id].parent {
                self[parent].letters = self[parent].letters.saturating_add(self[id].letters);
            }
        }
    }
}

/// A node together with its tree.
#[derive(Clone, Copy)]
pub(super) struct NodeRef<'a> {
    pub(super) tree: &'a Tree,
    pub(super) id: Id,
}

impl<'a> NodeRef<'a> {
    pub(super) fn node(self) -> &'a Node {
        &self.tree[self.id]
    }

    fn follow(self, link: Option<Id>) -> Option<Self> {
        link.map(|id| self.tree.get(id))
    }

    pub(super) fn parent(self) -> Option<Self> {
        self.follow(self.node().parent)
    }

    pub(super) fn previous(self) -> Option<Self> {
        self.follow(self.node().previous)
    }

    pub(super) fn next(self) -> Option<Self> {
        self.follow(self.node().next)
    }

    pub(super) fn first_child(self) -> Option<Self> {
        self.follow(self.node().first_child)
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        iter::successors(self.first_child(), |child| child.next())
    }

    /// This node, its parent, and so on up to the document.
    pub(super) fn lineage(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |node| node.parent())
    }

    /// All nodes below this one, in the order of the page.
    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        iter::successors(self.first_child(), move |node| {
            let mut inside = node.lineage().take_while(|outer| outer.id != self.id);
            node.first_child().or_else(|| inside.find_map(Self::next))
        })
    }

    pub(super) fn qualified_name(self) -> Option<&'a QualName> {
        match &self.node().content {
            Content::Element { name, .. } => Some(name),
            _ => None,
        }
    }

    pub(super) fn is_element(self) -> bool {
        self.qualified_name().is_some()
    }

    pub(super) fn is_svg(self) -> bool {
        self.qualified_name().is_some_and(|name| name.ns == ns!(svg))
    }

    /// An element's name. That of any other node is empty.
    pub(super) fn name(self) -> &'a str {
        self.qualified_name().map_or("", |name| &name.local)
    }

    pub(super) fn text(self) -> Option<&'a str> {
        match &self.node().content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn attributes(self) -> &'a [Attribute] {
        match &self.node().content {
            Content::Element { attributes, .. } => attributes,
            _ => &[],
        }
    }

    pub(super) fn get(self, name: &str) -> Option<&'a str> {
        let found = self.attributes().iter().find(|attribute| &*attribute.name == name);
        found.map(|attribute| &*attribute.value)
    }

    pub(super) fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Whether an attribute has this value, in any case.
    pub(super) fn says(self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|found| found.trim().eq_ignore_ascii_case(value))
    }

    /// The whole number that an attribute starts with.
    pub(super) fn integer(self, name: &str) -> Option<i32> {
        let value = self.get(name)?.trim();
        let end = value.find(|c: char| !(c.is_ascii_digit() || c == '-' || c == '+'));
        value[..end.unwrap_or(value.len())].parse().ok()
    }

    pub(super) fn classes(self) -> impl Iterator<Item = &'a str> {
        self.get("class").unwrap_or_default().split_ascii_whitespace()
    }

    /// Whether it has one child at most, not counting white space and bare, empty inline tags.
    pub(super) fn holds_one_thing(self) -> bool {
        let is_blank = |child: &Self| {
            let is_bare = child.attributes().is_empty() && child.first_child().is_none();
            child.node().letters == 0
                && (!child.is_element() || is_bare && matches!(child.name(), "b" | "i" | "span"))
        };
        self.children().filter(|child| !is_blank(child)).nth(1).is_none()
    }

    pub(super) fn is_tick_box(self) -> bool {
        self.name() == "input" && (self.says("type", "checkbox") || self.says("type", "radio"))
    }

    /// Whether it is a template that browsers show in place of its parent's children.
    pub(super) fn is_shadow_root(self) -> bool {
        self.name() == "template"
            && (self.says("shadowrootmode", "open") || self.says("shadowrootmode", "closed"))
    }
}
