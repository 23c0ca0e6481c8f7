//! Builds the tree that a browser would build.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};

use document::Fault;
use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{QualName, TokenizerResult, local_name, ns};
use quick_xml::events::Event;

use super::Medium;
use super::tree::{Attribute, Content, Id, Tree};

pub(super) const MAX_DEPTH: usize = 1000;
const MAX_NODES: usize = 2_000_000;
/// In bytes. The limits are checked after each piece, since time grows with the square of the depth.
const PIECE: usize = 8 << 10;
/// An element with this many attributes gains none from a repeated `<html>` or `<body>`.
const MAX_MERGED_ATTRIBUTES: usize = 256;

static NAMELESS: QualName = QualName { prefix: None, ns: ns!(), local: local_name!("") };

pub(super) fn parse(mut text: &str, medium: Medium) -> Result<Tree, Fault> {
    let sink = Sink::default();
    sink.add(Content::Document);
    let is_page = medium == Medium::Page;
    let options = TreeBuilderOpts { scripting_enabled: is_page, ..TreeBuilderOpts::default() };
    let is_xhtml = is_page && is_xhtml(text);
    let dialect = Dialect { builder: TreeBuilder::new(sink, options), is_xhtml };
    let tokenizer = Tokenizer::new(dialect, TokenizerOpts::default());
    let queue = BufferQueue::default();
    let sink = &tokenizer.sink.builder.sink;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE));
        queue.push_back(piece.into());
        while !matches!(tokenizer.feed(&queue), TokenizerResult::Done) {}
        if sink.is_too_deep.get() || sink.tree.borrow().len() > MAX_NODES {
            return Err(Fault::TooLarge);
        }
        text = rest;
    }
    tokenizer.end();
    let mut tree = sink.tree.take();
    tree.has_quirks &= !is_xhtml;
    tree.count_letters();
    Ok(tree)
}

/// Whether a page says that it is XML, and its tags pair up as those of XML must.
fn is_xhtml(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(PIECE)];
    if !head.trim_start().starts_with("<?xml") && !head.contains("www.w3.org/1999/xhtml") {
        return false;
    }
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    loop {
        match reader.read_event() {
            Ok(Event::Eof) => return true,
            Ok(_) => {}
            Err(_) => return false,
        }
    }
}

/// Stands between tokens and tree, to honour the self-closed tags and the CDATA of XHTML.
struct Dialect {
    builder: TreeBuilder<Id, Sink>,
    is_xhtml: bool,
}

impl TokenSink for Dialect {
    type Handle = Id;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<Id> {
        match token {
            // To HTML, `</br>` is a second break.
            Token::TagToken(tag) if self.is_xhtml && tag.self_closing && &*tag.name != "br" => {
                let start = Tag { self_closing: false, ..tag };
                let end = Tag { kind: TagKind::EndTag, attrs: Vec::new(), ..start.clone() };
                // The answer would have the tokenizer take the rest for the text of a script.
                let _ = self.builder.process_token(Token::TagToken(start), line);
                self.builder.process_token(Token::TagToken(end), line)
            }
            _ => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.is_xhtml || self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Sink {
    tree: RefCell<Tree>,
    is_too_deep: Cell<bool>,
}

impl Sink {
    fn add(&self, content: Content) -> Id {
        self.tree.borrow_mut().add(content)
    }

    fn insert(&self, parent: Id, before: Option<Id>, child: NodeOrText<Id>) {
        let mut tree = self.tree.borrow_mut();
        let child = match child {
            NodeOrText::AppendNode(node) => node,
            NodeOrText::AppendText(text) => {
                if let Some(previous) = tree.child_before(parent, before)
                    && let Content::Text(earlier) = &mut tree[previous].content
                {
                    return earlier.push_tendril(&text);
                }
                tree.add(Content::Text(text))
            }
        };
        tree.attach(child, parent, before);
        // A sample finds any deep nest soon enough, and costs an ordinary page little.
        if tree.len().is_multiple_of(61) && tree.get(child).lineage().nth(MAX_DEPTH).is_some() {
            self.is_too_deep.set(true);
        }
    }
}

fn compact(attribute: html5ever::Attribute) -> Attribute {
    Attribute { name: attribute.name.local, value: attribute.value }
}

impl TreeSink for Sink {
    type Handle = Id;
    type Output = Tree;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Tree {
        self.tree.into_inner()
    }

    fn get_document(&self) -> Id {
        Id::DOCUMENT
    }

    fn elem_name<'a>(&'a self, &node: &'a Id) -> Ref<'a, QualName> {
        Ref::map(self.tree.borrow(), |tree| tree.get(node).qualified_name().unwrap_or(&NAMELESS))
    }

    fn create_element(
        &self,
        name: QualName,
        mut attributes: Vec<html5ever::Attribute>,
        _: ElementFlags,
    ) -> Id {
        self.add(Content::Element { name, attributes: attributes.drain(..).map(compact).collect() })
    }

    fn create_comment(&self, text: StrTendril) -> Id {
        self.add(Content::Comment(text))
    }

    fn create_pi(&self, _: StrTendril, text: StrTendril) -> Id {
        self.add(Content::Comment(text))
    }

    fn append(&self, &parent: &Id, child: NodeOrText<Id>) {
        self.insert(parent, None, child);
    }

    fn append_based_on_parent_node(&self, &node: &Id, &other: &Id, child: NodeOrText<Id>) {
        let parent = self.tree.borrow().get(node).parent().map(|parent| parent.id);
        self.insert(parent.unwrap_or(other), parent.and(Some(node)), child);
    }

    fn append_before_sibling(&self, sibling: &Id, child: NodeOrText<Id>) {
        self.append_based_on_parent_node(sibling, &Id::DOCUMENT, child);
    }

    fn get_template_contents(&self, &template: &Id) -> Id {
        template
    }

    fn same_node(&self, one: &Id, other: &Id) -> bool {
        one == other
    }

    /// Of two with one name, a look-up finds the first.
    fn add_attrs_if_missing(&self, &node: &Id, more: Vec<html5ever::Attribute>) {
        if let Content::Element { attributes, .. } = &mut self.tree.borrow_mut()[node].content
            && attributes.len() < MAX_MERGED_ATTRIBUTES
        {
            let earlier = std::mem::take(attributes).into_iter();
            *attributes = earlier.chain(more.into_iter().map(compact)).collect();
        }
    }

    fn remove_from_parent(&self, &node: &Id) {
        self.tree.borrow_mut().detach(node);
    }

    fn reparent_children(&self, &node: &Id, &parent: &Id) {
        let mut tree = self.tree.borrow_mut();
        while let Some(child) = tree.get(node).first_child().map(|child| child.id) {
            tree.attach(child, parent, None);
        }
    }

    fn allow_declarative_shadow_roots(&self, _: &Id) -> bool {
        false
    }

    fn set_quirks_mode(&self, mode: QuirksMode) {
        self.tree.borrow_mut().has_quirks = mode == QuirksMode::Quirks;
    }

    fn parse_error(&self, _: Cow<'static, str>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
}
