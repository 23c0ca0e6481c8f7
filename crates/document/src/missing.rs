//! Why a document, or a part of it, was not read.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A part that is missing from the text, by position alone: its name is a stranger's word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unread {
    /// From 1, the outermost first. Empty for the document itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachment: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    pub code: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    #[serde(rename = "document_encrypted")]
    Encrypted,
    #[serde(rename = "document_damaged")]
    Damaged,
    #[serde(rename = "document_unsupported")]
    Unsupported,
    /// Past a limit on pages, pixels, images, nesting or unpacked size.
    #[serde(rename = "document_too_large")]
    TooLarge,
    #[serde(rename = "input_too_large")]
    TooLong,
    #[serde(rename = "needs_vision")]
    NeedsVision,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Names the missing parts for a person. `None` if all was read.
pub fn describe(unread: &[Unread]) -> Option<String> {
    let part = |Unread { attachment, page, code }: &Unread| {
        let attachment =
            (!attachment.is_empty()).then(|| format!("attachment {}", dotted(attachment)));
        let page = page.map(|page| format!("page {page}"));
        let place = Vec::from_iter(attachment.into_iter().chain(page));
        let place = if place.is_empty() { "a part".into() } else { place.join(" ") };
        format!("{place} ({code})")
    };
    let parts = Vec::from_iter(unread.iter().map(part));
    (!parts.is_empty()).then(|| untrusted::line(&format!("not read: {}", parts.join(", "))))
}

/// An attachment's position as people read it, such as `2.1`.
pub(crate) fn dotted(attachment: &[u32]) -> String {
    Vec::from_iter(attachment.iter().map(u32::to_string)).join(".")
}
