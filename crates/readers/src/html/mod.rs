//! A page as a desktop browser shows it, with no script run and nothing fetched.
//!
//! [`parse`] builds the tree, [`css`] finds each element's styles, and [`look`] works out from those
//! whether its text can be seen. [`walk`] goes through the tree once, and writes what can.

mod controls;
mod counters;
mod css;
mod gaps;
mod layers;
mod look;
mod parse;
mod pen;
mod steps;
mod styler;
mod table;
#[cfg(test)]
mod tests;
mod tree;
mod walk;

use std::collections::HashMap;

use document::{Builder, Fault, Fragment};
use encoding_rs::Encoding;

use crate::reading::Reading;
use crate::text;

/// Of pages in pages, by `<iframe srcdoc>`.
const MAX_FRAME_DEPTH: usize = 4;
/// In bytes. A page names its encoding within so many.
const HEAD: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    Page,
    /// A mail's body, which has no title and runs no script.
    Mail,
}

#[derive(Clone, Copy)]
struct Context {
    medium: Medium,
    /// How many frames the page is inside of.
    frames: usize,
}

impl Context {
    /// The context of a page in this one.
    fn framed(self) -> Result<Self, Fault> {
        let frames = self.frames + 1;
        if frames > MAX_FRAME_DEPTH { Err(Fault::TooLarge) } else { Ok(Self { frames, ..self }) }
    }
}

/// An `<img>` in a mail's body.
pub(crate) struct Image {
    /// The content id of the part that it shows.
    pub(crate) id: String,
    /// In pixels, the most that it measures each way, where the page says. One that is hidden has no room.
    pub(crate) size: [Option<f32>; 2],
}

/// What is written in place of a mail's pictures, by their content ids. Each is taken once it is written.
pub(crate) type Inserts = HashMap<String, Fragment>;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    read_as(Medium::Page, bytes, &mut Inserts::new(), &mut reading.out).map(drop)
}

pub(super) fn read_body(
    bytes: &[u8],
    inserts: &mut Inserts,
    out: &mut Builder,
) -> Result<Vec<Image>, Fault> {
    read_as(Medium::Mail, bytes, inserts, out)
}

fn read_as(
    medium: Medium,
    bytes: &[u8],
    inserts: &mut Inserts,
    out: &mut Builder,
) -> Result<Vec<Image>, Fault> {
    let text = text::decode(bytes, declared_encoding(bytes));
    render(&text, Context { medium, frames: 0 }, inserts, out)
}

fn render(
    text: &str,
    context: Context,
    inserts: &mut Inserts,
    out: &mut Builder,
) -> Result<Vec<Image>, Fault> {
    walk::walk(&parse::parse(text, context.medium)?, context, inserts, out)
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD)]).to_ascii_lowercase();
    let mut tags = head.split('<').filter(|tag| tag.starts_with("meta") || tag.starts_with("?xml"));
    tags.find_map(|tag| {
        let (_, rest) = tag.split_once("charset=").or(tag.split_once("encoding="))?;
        let label = rest.split(['"', '\'', ' ', ';', '/', '>']).find(|part| !part.is_empty())?;
        // What could be read this far is not UTF-16, whatever it says.
        Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
    })
}
