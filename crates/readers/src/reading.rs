//! One document on its way through the readers, with the limits that all of its parts share.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use document::{Builder, Fault, Kind};
use ipc::reader::{Answer, MAX_PICTURES, Outcome, PictureId, Recognised, Request};

use crate::office::encryption::MAX_KEY_ROUNDS;
use crate::pixels::Visit;
use crate::recognition::{Engine, Pictures};
use crate::{archive, detect};

/// Of attachments in attachments.
pub(crate) const MAX_NESTING: usize = 32;
/// For all archives in a document together.
pub(crate) const MAX_UNPACKED: u64 = 512 << 20;

/// Reads a file of any format that has no password, as far as that needs no OCR.
pub fn read(bytes: &[u8], request: Request) -> Answer {
    Reading::new(request).document(bytes).0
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
    pub(crate) pictures: Pictures,
    /// If the reading is for some pages' pixels, and not for the text.
    pub(crate) visit: Option<Visit>,
    image_bytes: usize,
}

impl Reading {
    pub(crate) fn new(request: Request) -> Self {
        let out = Builder::new(request.max_text, request.wants_places).only(request.pages.clone());
        let (passwords, archives) = Default::default();
        Self {
            request,
            out,
            room: MAX_UNPACKED,
            passwords,
            key_rounds: MAX_KEY_ROUNDS,
            archives,
            pictures: Pictures::default(),
            visit: None,
            image_bytes: 0,
        }
    }

    pub(crate) fn with(self, passwords: Vec<String>) -> Self {
        Self { passwords, ..self }
    }

    /// Reads the document with what OCR has found in its pictures, or else names the others.
    pub(crate) fn read(mut self, bytes: &[u8], found: Vec<Recognised>) -> Outcome {
        self.pictures = Pictures::knowing(found);
        match self.document(bytes) {
            (_, Pictures { wanted, .. }) if wanted.len() > MAX_PICTURES => {
                Outcome::Read(Err(Fault::TooLarge))
            }
            (answer, Pictures { wanted, .. })
                if wanted.is_empty() || matches!(answer, Err(Fault::TooLong)) =>
            {
                Outcome::Read(answer)
            }
            (_, Pictures { wanted, .. }) => Outcome::Wants(wanted),
        }
    }

    /// Has the engine read these pictures of the document.
    pub(crate) fn recognise_only(
        mut self,
        bytes: &[u8],
        wanted: Vec<PictureId>,
        engine: Engine,
    ) -> Vec<Recognised> {
        self.pictures = Pictures::to_read(wanted, engine);
        let (_, pictures) = self.document(bytes);
        pictures.found.into_iter().collect()
    }

    fn document(mut self, bytes: &[u8]) -> (Answer, Pictures) {
        let kind = if self.request.is_text {
            self.out.verbatim(&String::from_utf8_lossy(bytes)).map(|()| Kind::Text)
        } else {
            detect::read(bytes, &mut self)
        };
        let has_ocr = self.has_ocr();
        let answer = kind.and_then(|kind| self.out.finish(kind)).and_then(|document| {
            let is_wordless =
                has_ocr && document.pictures_left_out > 0 && document.text.trim().is_empty();
            if is_wordless { Err(Fault::NeedsVision) } else { Ok(document) }
        });
        (answer, self.pictures)
    }

    /// Reads an attachment whole, or else notes why it is missing.
    pub(crate) fn attach(
        &mut self,
        position: u32,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.out.leaves_out(None) {
            return Ok(());
        }
        let (before, image_bytes) = (self.out.open_attachment(position, name)?, self.image_bytes);
        let outcome =
            if self.out.nesting() > MAX_NESTING { Err(Fault::TooLarge) } else { read(self) };
        if outcome.is_err() {
            self.image_bytes = image_bytes;
        }
        self.out.close_attachment(before, outcome)
    }

    /// In bytes: what each of so many more images may take.
    pub(crate) fn image_budget(&self, count: usize) -> usize {
        self.request.images.bytes.saturating_sub(self.image_bytes) / count.max(1)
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
