//! The long lists of a workbook, its rows and its shared strings, parsed one item at a time.

use document::Fault;
use quick_xml::events::Event;

use crate::office::xml::{self, Node};

/// A part, cut at the content of its list.
pub(super) struct Cut<'a> {
    /// The part with its list empty.
    pub(super) around: String,
    items: &'a str,
}

impl<'a> Cut<'a> {
    /// Cuts at the first element of this name. A part without one has no items.
    pub(super) fn new(part: &'a str, list: &str) -> Result<Self, Fault> {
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

    /// The next item of this name.
    pub(super) fn next(&mut self, name: &str) -> Result<Option<Node<'a>>, Fault> {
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
