//! The tree that a browser would build.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};

use document::Fault;
use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::{Attribute, ParseOpts, QualName, local_name, ns};

pub(super) const MAX_DEPTH: usize = 1000;
const MAX_NODES: usize = 2_000_000;

/// Text and comments have an empty name. The document is the first node.
pub(super) struct Node {
    name: QualName,
    attributes: Vec<Attribute>,
    pub(super) text: StrTendril,
    pub(super) is_comment: bool,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    depth: usize,
}

impl Node {
    pub(super) fn name(&self) -> &str {
        &self.name.local
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|it| &*it.name.local == name).map(|it| &*it.value)
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = &str> {
        self.get("class").unwrap_or_default().split_ascii_whitespace()
    }
}

pub(super) fn parse(mut text: &str) -> Result<Vec<Node>, Fault> {
    let sink = Sink::default();
    sink.leaf(StrTendril::new(), false);
    let mut parser = html5ever::parse_document(sink, ParseOpts::default());
    // In pieces, because the parser's time grows with the square of the depth.
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(8 << 10));
        parser.process(piece.into());
        let sink = &parser.tokenizer.sink.sink;
        if sink.depth.get() > MAX_DEPTH || sink.nodes.borrow().len() > MAX_NODES {
            return Err(Fault::TooLarge);
        }
        text = rest;
    }
    Ok(parser.finish())
}

#[derive(Default)]
struct Sink {
    nodes: RefCell<Vec<Node>>,
    depth: Cell<usize>,
}

impl Sink {
    fn leaf(&self, text: StrTendril, is_comment: bool) -> usize {
        let mut nodes = self.nodes.borrow_mut();
        let name = QualName::new(None, ns!(), local_name!(""));
        let (attributes, children) = Default::default();
        nodes.push(Node { name, attributes, text, is_comment, parent: None, children, depth: 0 });
        nodes.len() - 1
    }

    fn insert(&self, parent: usize, before: Option<usize>, child: NodeOrText<usize>) {
        let child = match child {
            NodeOrText::AppendNode(node) => node,
            NodeOrText::AppendText(text) => {
                let mut nodes = self.nodes.borrow_mut();
                if let (None, Some(&last)) = (before, nodes[parent].children.last())
                    && nodes[last].name.local == local_name!("")
                    && !nodes[last].is_comment
                {
                    return nodes[last].text.push_tendril(&text);
                }
                drop(nodes);
                self.leaf(text, false)
            }
        };
        self.remove_from_parent(&child);
        let mut nodes = self.nodes.borrow_mut();
        (nodes[child].parent, nodes[child].depth) = (Some(parent), nodes[parent].depth + 1);
        self.depth.set(self.depth.get().max(nodes[child].depth));
        let children = &mut nodes[parent].children;
        let at = before.and_then(|before| children.iter().rposition(|&it| it == before));
        children.insert(at.unwrap_or(children.len()), child);
    }
}

impl TreeSink for Sink {
    type Handle = usize;
    type Output = Vec<Node>;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Vec<Node> {
        self.nodes.into_inner()
    }

    fn get_document(&self) -> usize {
        0
    }

    fn elem_name<'a>(&'a self, &node: &'a usize) -> Ref<'a, QualName> {
        Ref::map(self.nodes.borrow(), |nodes| &nodes[node].name)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> usize {
        let id = self.leaf(StrTendril::new(), false);
        let node = &mut self.nodes.borrow_mut()[id];
        (node.name, node.attributes) = (name, attributes);
        id
    }

    fn create_comment(&self, text: StrTendril) -> usize {
        self.leaf(text, true)
    }

    fn create_pi(&self, _: StrTendril, text: StrTendril) -> usize {
        self.leaf(text, true)
    }

    fn append(&self, &parent: &usize, child: NodeOrText<usize>) {
        self.insert(parent, None, child);
    }

    fn append_based_on_parent_node(&self, &node: &usize, &other: &usize, child: NodeOrText<usize>) {
        let parent = self.nodes.borrow()[node].parent;
        self.insert(parent.unwrap_or(other), parent.and(Some(node)), child);
    }

    fn append_before_sibling(&self, sibling: &usize, child: NodeOrText<usize>) {
        self.append_based_on_parent_node(sibling, &0, child);
    }

    fn get_template_contents(&self, &template: &usize) -> usize {
        template
    }

    fn same_node(&self, one: &usize, other: &usize) -> bool {
        one == other
    }

    /// Of two with one name, `get` finds the first.
    fn add_attrs_if_missing(&self, &node: &usize, attributes: Vec<Attribute>) {
        self.nodes.borrow_mut()[node].attributes.extend(attributes);
    }

    fn remove_from_parent(&self, &node: &usize) {
        let mut nodes = self.nodes.borrow_mut();
        if let Some(parent) = nodes[node].parent.take()
            && let Some(at) = nodes[parent].children.iter().rposition(|&it| it == node)
        {
            nodes[parent].children.remove(at);
        }
    }

    fn reparent_children(&self, &node: &usize, &parent: &usize) {
        let mut nodes = self.nodes.borrow_mut();
        let children = std::mem::take(&mut nodes[node].children);
        children.iter().for_each(|&child| nodes[child].parent = Some(parent));
        nodes[parent].children.extend(children);
    }

    fn allow_declarative_shadow_roots(&self, _: &usize) -> bool {
        false
    }

    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
}
