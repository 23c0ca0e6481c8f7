//! What a job holds.

use std::io::BufRead;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use ipc::job::JobError;

pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

impl Content {
    /// A file's bytes. A reader takes them as they are. A program gets text if they are UTF-8, or
    /// UTF-16 with a BOM.
    pub fn from_file(bytes: Vec<u8>, capability: &config::Capability) -> Self {
        if !capability.kind.is_program() {
            return Self::Bytes(bytes);
        }
        untrusted::decode::text(bytes).map_or_else(Self::Bytes, Self::Text)
    }

    /// Refuses blank text, in UTF-8 or in UTF-16 with a BOM. A reader of the operator's would only fail
    /// on it, in its own words.
    pub(crate) fn refuse_blank(&self) -> Result<(), JobError> {
        let lines = untrusted::decode::stream(self.bytes()).map(BufRead::lines);
        let is_empty =
            lines.is_ok_and(|mut lines| lines.all(|line| line.is_ok_and(|line| is_blank(&line))));
        if is_empty { Err(crate::failure::empty()) } else { Ok(()) }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// Whether a text has only white space and characters that are drawn as nothing, such as a BOM.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || untrusted::can_hide(c) && !c.is_control())
}

/// The most bytes that a job of `max_content` can take as JSON, where one byte may become six.
pub fn json_limit(max_content: u64) -> u64 {
    max_content * 6 + 4096
}
