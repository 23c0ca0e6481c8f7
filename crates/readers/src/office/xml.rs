//! A part of a package as a tree. Prefixes are dropped, and no entity but XML's own is known.

use std::borrow::Cow;

use document::Fault;
use quick_xml::escape::{resolve_xml_entity, unescape};
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;

const MAX_DEPTH: usize = 256;
const MAX_NODES: usize = 4_000_000;
/// The prefixes of what Office understands, less their versions. It skips a choice that needs more.
const EXTENSIONS: [&str; 16] = [
    "a", "am3d", "c", "cx", "p", "psez", "pslz", "psuz", "sle", "tsle", "v", "w", "wpc", "wpg",
    "wps", "x",
];

/// Text has an empty name.
#[derive(Default)]
pub(crate) struct Node<'a> {
    pub(crate) name: &'a str,
    /// The text, or an element's attributes as they are written.
    pub(crate) raw: Cow<'a, str>,
    pub(crate) children: Vec<Node<'a>>,
}

/// The root, which is empty for a part that is.
pub(crate) fn parse(xml: &str) -> Result<Node<'_>, Fault> {
    parse_first(xml).map(|(root, _)| root)
}

/// The first element, and the XML after it.
pub(super) fn parse_first(xml: &str) -> Result<(Node<'_>, &str), Fault> {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut open: Vec<Node> = Vec::new();
    for _ in 0..MAX_NODES {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|_| Fault::Damaged)?;
        let text = |raw| Node { raw, ..Node::default() };
        let node = match event {
            Event::Start(ref tag) | Event::Empty(ref tag) => {
                let content = xml.get(start + 1..start + 1 + tag.len()).ok_or(Fault::Damaged)?;
                let (name, raw) =
                    content.split_at_checked(tag.name().0.len()).ok_or(Fault::Damaged)?;
                let node = Node { name: local(name), raw: raw.into(), children: Vec::new() };
                if matches!(event, Event::Empty(_)) {
                    node
                } else if open.len() == MAX_DEPTH {
                    return Err(Fault::TooLarge);
                } else {
                    open.push(node);
                    continue;
                }
            }
            Event::End(_) => {
                let mut node = open.pop().ok_or(Fault::Damaged)?;
                node.children.shrink_to_fit();
                node
            }
            Event::Text(words) => text(words.into_inner()),
            Event::CData(words) => text(words.into_inner()),
            Event::GeneralRef(entity) => text(match entity.resolve_char_ref() {
                Ok(Some(c)) => c.to_string().into(),
                _ => resolve_xml_entity(&entity).ok_or(Fault::Damaged)?.into(),
            }),
            Event::Eof if open.is_empty() => return Ok((Node::default(), "")),
            Event::Eof => return Err(Fault::Damaged),
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.name.is_empty() => {}
            None => {
                let rest = xml.get(reader.buffer_position() as usize..).ok_or(Fault::Damaged)?;
                return Ok((node, rest));
            }
        }
    }
    Err(Fault::TooLarge)
}

pub(crate) fn local(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |at| &name[at + 1..])
}

/// An attribute's value as it is written.
pub(super) fn attribute(raw: &str, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    let mut all = Attributes::new(raw, 0);
    match all.with_checks(false).map_while(Result::ok).find(|pair| is_wanted(pair.key.0))?.value {
        Cow::Borrowed(value) => Some(value),
        Cow::Owned(_) => None,
    }
}

pub(super) fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true" | "on"))
}

impl<'a> Node<'a> {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        attribute(&self.raw, |key| local(key) == name)
    }

    /// The names and the values of all attributes, as they are written.
    pub(super) fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut all = Attributes::new(&self.raw, 0);
        all.with_checks(false);
        all.map_while(Result::ok).filter_map(|attribute| match attribute.value {
            Cow::Borrowed(value) => Some((local(attribute.key.0), value)),
            Cow::Owned(_) => None,
        })
    }

    /// An attribute that holds words.
    pub(crate) fn label(&self, name: &str) -> String {
        let raw = self.get(name).unwrap_or_default();
        unescape(raw).unwrap_or(raw.into()).into()
    }

    pub(crate) fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.parse::<i32>().ok().map(i64::from)
    }

    /// A DrawingML percentage, written as `50000` or `50%`, as a share of 1.
    pub(super) fn share(&self, name: &str) -> Option<f32> {
        let share = match self.get(name)?.strip_suffix('%') {
            Some(percent) => percent.parse::<f32>().ok()? / 100.0,
            None => self.number(name)? as f32 / 100_000.0,
        };
        share.is_finite().then_some(share)
    }

    /// The children that are not text.
    pub(super) fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| !child.name.is_empty())
    }

    /// The node that these names lead to, from child to child.
    pub(super) fn at(&self, path: &[&str]) -> Option<&Self> {
        path.iter().try_fold(self, |node, name| node.child(name))
    }

    /// The id of a relationship, which may stand beside an `id` of the element's own.
    pub(super) fn link(&self) -> Option<&str> {
        attribute(&self.raw, |key| key.ends_with(":id") || key.ends_with(":embed"))
    }

    pub(crate) fn all<'b>(&'b self, name: &'b str) -> impl Iterator<Item = &'b Node<'a>> {
        self.children.iter().filter(move |node| node.name == name)
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|node| node.name == name)
    }

    /// The `val` of a child.
    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.child(name)?.get("val")
    }

    /// This node and all below it, in their order.
    pub(crate) fn below(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            stack.pop().inspect(|node| stack.extend(node.children.iter().rev()))
        })
    }

    pub(super) fn find(&self, name: &str) -> Option<&Self> {
        self.below().find(|node| node.name == name)
    }

    pub(crate) fn text(&self) -> Cow<'_, str> {
        match &self.children[..] {
            [only] if only.name.is_empty() => Cow::Borrowed(&only.raw),
            _ => self.below().filter(|node| node.name.is_empty()).map(|node| &*node.raw).collect(),
        }
    }

    /// Of an `AlternateContent`, the one form to read.
    pub(super) fn choice(&self) -> Option<&Self> {
        let is_read = |node: &Self| matches!(node.name, "t" | "blip" | "chart" | "oleObj");
        let is_known =
            |prefix: &str| EXTENSIONS.contains(&prefix.trim_end_matches(char::is_numeric));
        let is_taken = |choice: &&Self| {
            choice.get("Requires").unwrap_or_default().split_whitespace().all(is_known)
                && choice.below().any(is_read)
        };
        self.all("Choice").find(is_taken).or(self.child("Fallback")).or(self.child("Choice"))
    }
}
