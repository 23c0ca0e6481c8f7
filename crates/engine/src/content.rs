//! What a job holds.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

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
    /// A file's bytes: text if they are UTF-8, or UTF-16 with a BOM, and are not for a reader.
    pub fn from_file(bytes: Vec<u8>, capability: &config::Capability) -> Self {
        if capability.reader.is_some() {
            return Self::Bytes(bytes);
        }
        let is_document = |text: &[u8]| {
            ipc::document::sniff(text).is_some()
                || text.starts_with(b"%PDF-")
                || text.starts_with(b"{\\rtf")
        };
        let is_wide = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
        if capability.command.is_none() && (is_wide || is_document(&bytes)) {
            return Self::Bytes(bytes);
        }
        untrusted::decode::text(bytes).map_or_else(Self::Bytes, Self::Text)
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// The most bytes that a job of `max_content` can take as JSON, where one byte may become six.
pub fn json_limit(max_content: u64) -> u64 {
    max_content * 6 + 4096
}
