//! The long lists of a workbook, its rows and its shared strings, parsed one item at a time.

use document::Fault;
use quick_xml::events::Event;

use crate::office::xml::{self, Node};

/// A part, cut at the content of its list.
pub(in crate::office) struct Cut<'a> {
    /// The part with its list empty.
    pub(in crate::office) around: String,
    items: &'a str,
}

/// A place in a list whose items may stand in containers.
pub(in crate::office) enum Step<'a> {
    Open(Node<'a>),
    Whole(Node<'a>),
    Close(&'a str),
}

impl<'a> Cut<'a> {
    /// Cuts at the first element of this name. A part without one has no items.
    pub(in crate::office) fn new(part: &'a str, list: &str) -> Result<Self, Fault> {
        let mut reader = quick_xml::Reader::from_str(part);
        loop {
            match reader.read_event().map_err(|_| Fault::Damaged)? {
                Event::Start(tag) if xml::local(tag.name().0) == list => {
                    let start = reader.buffer_position() as usize;
                    // If the last end tag is not this element's, the items fail to parse.
                    let end = part.rfind(&format!("</{}", tag.name().0)).ok_or(Fault::Damaged)?;
                    let items = part.get(start..end).ok_or(Fault::Damaged)?;
                    return Ok(Self { around: [&part[..start], &part[end..]].concat(), items });
                }
                Event::Eof => return Ok(Self { around: part.into(), items: "" }),
                _ => {}
            }
        }
    }

    /// The next element. One of the `containers` comes without its children, which follow it.
    pub(in crate::office) fn step(
        &mut self,
        containers: &[&str],
    ) -> Result<Option<Step<'a>>, Fault> {
        while let Some(start) = self.items.find('<') {
            let rest = &self.items[start..];
            if let Some(tag) = rest.strip_prefix("</") {
                let (name, after) = tag.split_once('>').ok_or(Fault::Damaged)?;
                self.items = after;
                return Ok(Some(Step::Close(xml::local(name.trim_end()))));
            }
            let mut reader = quick_xml::Reader::from_str(rest);
            let event = reader.read_event().map_err(|_| Fault::Damaged)?;
            self.items = rest.get(reader.buffer_position() as usize..).ok_or(Fault::Damaged)?;
            match event {
                Event::Start(tag) if containers.contains(&xml::local(tag.name().0)) => {
                    let content = rest.get(1..=tag.len()).ok_or(Fault::Damaged)?;
                    let (name, raw) =
                        content.split_at_checked(tag.name().0.len()).ok_or(Fault::Damaged)?;
                    let node =
                        Node { name: xml::local(name), raw: raw.into(), children: Vec::new() };
                    return Ok(Some(Step::Open(node)));
                }
                Event::Start(_) | Event::Empty(_) => {
                    let (node, after) = xml::parse_first(rest)?;
                    self.items = after;
                    return Ok(Some(Step::Whole(node)));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The next item of this name.
    pub(in crate::office) fn next(&mut self, name: &str) -> Result<Option<Node<'a>>, Fault> {
        while !self.items.is_empty() {
            let (item, rest) = xml::parse_first(self.items)?;
            self.items = rest;
            if item.name == name {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}
