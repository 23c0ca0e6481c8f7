//! One document on its way through the readers, with the limits that all of its parts share.

use base64::prelude::{BASE64_STANDARD, Engine};
use document::{Builder, Fault, Kind};
use ipc::reader::{Answer, Request};

use crate::office::encryption::MAX_KEY_ROUNDS;
use crate::{archive, detect};

/// Of attachments in attachments.
pub(crate) const MAX_NESTING: usize = 32;
/// For all archives in a document together.
pub(crate) const MAX_UNPACKED: u64 = 512 << 20;

/// Reads a file of any format.
pub fn read(bytes: &[u8], request: Request) -> Answer {
    let mut reading = Reading::new(request);
    let kind = if request.is_text {
        reading.out.verbatim(&String::from_utf8_lossy(bytes))?;
        Kind::Text
    } else {
        detect::read(bytes, &mut reading)?
    };
    reading.out.finish(kind)
}

pub(crate) struct Reading {
    pub(crate) request: Request,
    pub(crate) out: Builder,
    /// How many more bytes may be unpacked.
    pub(crate) room: u64,
    /// To try on what is encrypted. They must reach no output.
    pub(crate) passwords: Vec<String>,
    /// How many more rounds of hashing may go into trying them.
    pub(crate) key_rounds: u64,
    pub(crate) archives: archive::Usage,
    image_bytes: usize,
}

impl Reading {
    pub(crate) fn new(request: Request) -> Self {
        let out = Builder::new(request.max_text, request.wants_places);
        let (passwords, archives) = Default::default();
        Self {
            request,
            out,
            room: MAX_UNPACKED,
            passwords,
            key_rounds: MAX_KEY_ROUNDS,
            archives,
            image_bytes: 0,
        }
    }

    /// Reads an attachment whole, or else notes why it is missing.
    pub(crate) fn attach(
        &mut self,
        position: u32,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (before, image_bytes) = (self.out.open_attachment(position, name)?, self.image_bytes);
        let outcome =
            if self.out.nesting() > MAX_NESTING { Err(Fault::TooLarge) } else { read(self) };
        if outcome.is_err() {
            self.image_bytes = image_bytes;
        }
        self.out.close_attachment(before, outcome)
    }

    /// Adds an image that was encoded here, and marks its place in the text.
    pub(crate) fn push_image(&mut self, encoded: &[u8]) -> Result<(), Fault> {
        self.image_bytes += encoded.len();
        let most = self.request.images;
        if self.out.document().images.len() == most.count || self.image_bytes > most.bytes {
            return Err(Fault::TooLarge);
        }
        self.out.image(BASE64_STANDARD.encode(encoded))
    }
}
