//! A document as the model gets it: text, and beside it the place that each range came from.
//!
//! A reader tells a [`Builder`] what the page shows, block by block. Only this crate decides how
//! that is spelt, so a table or a struck price reads the same in every format. The result is a flat
//! [`Document`], which the core [checks](Document::is_sound) because it comes out of a box.

#![forbid(unsafe_code)]

mod builder;
mod fragment;
mod missing;
mod pages;
mod recognition;
mod span;
mod spans;
#[cfg(test)]
mod tests;
mod writer;

use serde::{Deserialize, Serialize};

pub use self::builder::{Attachment, Builder, Link, Suspended};
pub use self::fragment::{Fragment, Spot};
pub use self::missing::{Fault, Foreign, Unread, describe, dotted};
pub use self::pages::Pages;
pub use self::recognition::{RecognisedWord, Recognition};
pub use self::span::{Cell, Origin, Span};
pub use self::spans::Spans;
pub use self::writer::{Aside, Baseline, Role, Row, Style};

/// Stands between two pages or slides of the outermost document, and nowhere else.
pub const PAGE_BREAK: char = '\u{c}';

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    pub kind: Kind,
    pub text: String,
    /// Every letter and digit is in one.
    pub spans: Spans,
    /// JPEG or PNG, in base64.
    pub images: Vec<String>,
    /// How many characters were left out because a person would not see them.
    pub hidden_chars: u64,
    /// How many pictures were left out because they do not count as a scan.
    pub pictures_left_out: u64,
    /// In how many pages and pictures OCR has found words.
    pub recognised: u64,
    /// How many pages were read from a scan's own text layer, which nothing has compared with the pixels.
    pub unchecked_pages: u64,
    pub unread: Vec<Unread>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Text,
    Pdf,
    Mail,
    Html,
    Docx,
    Xlsx,
    Pptx,
    Odt,
    Ods,
    Odp,
    Doc,
    Xls,
    Ppt,
    Rtf,
    Archive,
    Image,
}

/// How a document was read: counts and positions, never its words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    #[serde(rename = "type")]
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pages: Option<usize>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub images: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pictures_left_out: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub recognised: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unchecked_pages: u64,
    pub hidden_chars: u64,
    pub unread: Vec<Unread>,
}

impl Summary {
    /// What a person should know before relying on the text. `None` if there is nothing.
    pub fn caveat(&self) -> Option<String> {
        let unchecked = "a scan's own text was not checked against its pixels, which needs OCR";
        let caveats = describe(&self.unread)
            .into_iter()
            .chain((self.unchecked_pages > 0).then(|| unchecked.into()));
        caveats.reduce(|all, next| format!("{all}; {next}"))
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Document {
    /// `None` for plain text that carries no file, and of which nothing was left out.
    pub fn summary(&self) -> Option<Summary> {
        let has_attachments = self.spans.frames().any(|span| !span.attachment.is_empty());
        (self.kind != Kind::Text || self.hidden_chars > 0 || has_attachments).then(|| Summary {
            kind: self.kind,
            pages: self.pages(),
            images: self.images.len() as u64,
            pictures_left_out: self.pictures_left_out,
            recognised: self.recognised,
            unchecked_pages: self.unchecked_pages,
            hidden_chars: self.hidden_chars,
            unread: self.unread.clone(),
        })
    }

    /// Text that no reader has seen, and which has no places.
    pub fn plain(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    /// Whether the spans are in order, lie on the text's characters and stay on their pages.
    pub fn is_sound(&self) -> bool {
        self.spans.fit(&self.text)
    }

    /// How many pages or slides the outermost document has, in a format that has them.
    pub fn pages(&self) -> Option<usize> {
        match self.kind {
            Kind::Pdf | Kind::Pptx | Kind::Ppt | Kind::Odp => Some(self.last_page()),
            Kind::Image => Some(self.last_page()).filter(|&count| count > 1),
            _ => None,
        }
    }

    /// In a format without pages, only the breaks that the author made count.
    pub fn last_page(&self) -> usize {
        self.page_breaks(self.text.len()) + 1
    }

    /// The attachment and the page of the first word at or after this byte. In a format without
    /// pages, only the breaks that the author made count.
    pub fn place_at(&self, byte: usize) -> (Vec<u32>, usize) {
        match self.spans.after(byte).next() {
            Some(Span { attachment, page: Some(page), .. }) => (attachment, page as usize),
            Some(Span { attachment, .. }) if !attachment.is_empty() => (attachment, 1),
            _ => (Vec::new(), self.page_breaks(byte) + 1),
        }
    }

    /// The spans with their offsets in characters, as users count them.
    pub fn spans_in_chars(&self) -> impl Iterator<Item = Span> {
        let (mut bytes, mut chars) = (0, 0);
        let mut advance = move |byte: usize| {
            chars += self.text[bytes..byte].chars().count();
            bytes = byte;
            chars
        };
        self.spans.iter().map(move |span| Span {
            start: advance(span.start),
            end: advance(span.end),
            ..span
        })
    }

    fn page_breaks(&self, before: usize) -> usize {
        self.text[..before].matches(PAGE_BREAK).count()
    }
}
