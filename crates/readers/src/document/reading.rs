//! What the readers of all formats write into.

use base64::prelude::{BASE64_STANDARD, Engine};
use ipc::document::{Document, Fault, MAX_IMAGE_BYTES, MAX_IMAGES, PAGE_BREAK, Request, Unread};

pub(super) struct Reading {
    pub(super) request: Request,
    pub(super) document: Document,
    /// The attachment at hand.
    pub(super) attachment: Vec<u32>,
    image_bytes: usize,
}

impl Reading {
    pub(super) fn new(request: Request) -> Self {
        Self { request, document: Document::default(), attachment: Vec::new(), image_bytes: 0 }
    }

    /// Adds text that a person would see, less the characters that none would.
    pub(super) fn push(&mut self, text: &str) -> Result<(), Fault> {
        let (visible, hidden) = untrusted::without_smuggled(text);
        self.document.hidden_chars += hidden;
        self.document.text += &visible.replace(PAGE_BREAK, "\n");
        match self.document.text.len() as u64 > self.request.max_text {
            true => Err(Fault::TooLong),
            false => Ok(()),
        }
    }

    /// Counts text that a person would not see.
    pub(super) fn hide(&mut self, text: &str) {
        self.document.hidden_chars += text.chars().filter(|c| !c.is_whitespace()).count() as u64;
    }

    /// Only the outermost document has pages.
    pub(super) fn break_page(&mut self) {
        self.document.text.push('\n');
        self.document.text.push(if self.attachment.is_empty() { PAGE_BREAK } else { '\n' });
    }

    /// Notes that this page, or else the attachment at hand, is missing.
    pub(super) fn skip(&mut self, page: Option<u32>, code: Fault) {
        self.document.unread.push(Unread { attachment: self.attachment.clone(), page, code });
    }

    /// Adds an image that was encoded here, and marks its place in the text.
    pub(super) fn push_image(&mut self, encoded: &[u8]) -> Result<(), Fault> {
        self.image_bytes += encoded.len();
        if self.document.images.len() == MAX_IMAGES || self.image_bytes > MAX_IMAGE_BYTES {
            return Err(Fault::TooLarge);
        }
        self.document.images.push(BASE64_STANDARD.encode(encoded));
        self.push(&format!("[image {}]\n", self.document.images.len()))
    }
}
