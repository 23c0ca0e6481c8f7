//! A document becomes text in a box: by the built-in readers, or by a filter of the operator's.

use std::time::Duration;

use config::units::format_size;
use config::{ImageLimit, Ocr};
use document::{Builder, Document, Fault, Kind, PAGE_BREAK, Pages};
use ipc::job::{Code, JobError};
use ipc::reader::{Answer, MAX_IMAGE_BYTES, MAX_PICTURES, Outcome, Recognised, Request, Task};
use ipc::supervisor::BoxEnd;

use crate::boxes::{Boxes, Broken, Errand};
use crate::capability::Capability;
use crate::content::json_limit;
use crate::failure::{Failed, broken, image_limit};
use crate::memory::{Forgetful, Recognitions};
use crate::model::Model;
use crate::recognise::Findings;
use crate::session::{Break, KILLED};
use crate::{Content, Engine, Stop};

pub const READER_KILLED: &str =
    "the reader was killed, as the kernel does when the machine or its container is out of memory";
const ILLEGIBLE: &str = "the document is pictures in which OCR can read no text; pass --vision to a model that takes images";
/// In bytes of JSON: the most that spans take, for each byte of text.
const SPAN_BYTES: u64 = 64;

/// How finely a document's spans place its text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Pages,
    Words,
}

/// The name of a capability's reader in the supervisor's plan.
pub fn reader_box(capability: &str) -> String {
    format!("{capability}(reader)")
}

impl Engine {
    /// What the model of this capability would get.
    pub fn read_for(
        &self,
        name: &str,
        content: Content,
        (pages, detail): (Option<Pages>, Detail),
        stored: &dyn Recognitions,
        stop: &Stop,
    ) -> Result<Document, JobError> {
        let capability = &self.capabilities[name];
        let model = self.model_of(capability);
        let request = &Request { pages, ..capability.request(model, &content, detail) };
        let source =
            Source { boxes: &self.boxes(), capability, request, content: content.bytes(), stop };
        content.refuse_blank()?;
        source.read(stored).map_err(|failed| failed.error)
    }

    /// Reads none of them. `None` if the document cannot be read, which its job will find too.
    pub fn count_pages(
        &self,
        capability: &Capability,
        content: &Content,
        stop: &Stop,
    ) -> Option<u32> {
        let usual = capability.request(None, content, Detail::Pages);
        let request =
            &Request { pages: Some(Pages::default()), ocr: Ocr::Never, vision: true, ..usual };
        let source =
            Source { boxes: &self.boxes(), capability, request, content: content.bytes(), stop };
        source.read(&Forgetful).ok()?.last_page().try_into().ok()
    }
}

impl Capability {
    pub(crate) fn request(
        &self,
        model: Option<&Model>,
        content: &Content,
        detail: Detail,
    ) -> Request {
        let config = &self.config;
        Request {
            vision: self.vision || config.page_images,
            images: model.map_or(ImageLimit::MOST, |model| model.config().quirks.images),
            ocr: self.ocr,
            page_images: config.page_images,
            is_text: matches!(content, Content::Text(_)),
            wants_places: detail == Detail::Words,
            max_text: config.max_input.saturating_sub(self.prompt().len() as u64),
            pages: None,
        }
    }
}

/// One document, with what it takes to give it to a reader.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) boxes: &'a dyn Boxes,
    pub(crate) capability: &'a Capability,
    pub(crate) request: &'a Request,
    pub(crate) content: &'a [u8],
    pub(crate) stop: &'a Stop,
}

impl Source<'_> {
    pub(crate) fn read(&self, stored: &dyn Recognitions) -> Result<Document, Failed> {
        let Self { capability, request, .. } = *self;
        let is_built_in = capability.config.kind == config::Kind::BuiltIn;
        let answer = if is_built_in { self.read_built_in(stored)? } else { self.read_filtered()? };
        let first = request.pages.as_ref().and_then(Pages::first);
        if let (Ok(document), Some(first)) = (&answer, first)
            && first as usize > document.last_page()
        {
            let last = document.last_page();
            let message =
                format!("--pages starts at {first}, and the document ends with page {last}");
            return Err(JobError::permanent(Code::ContentEmpty, message).into());
        }
        answer.map_err(|fault| {
            let mut error = error(&capability.config, fault);
            if fault == Fault::NeedsVision && self.has_ocr() {
                error.message = ILLEGIBLE.into();
            }
            if fault == Fault::TooLarge && capability.vision {
                error.message += &format!(" ({})", image_limit(request.images));
            }
            error.into()
        })
    }

    /// A document with pictures is read again once OCR has read those.
    fn read_built_in(&self, stored: &dyn Recognitions) -> Result<Answer, Failed> {
        let pictures = match self.read_knowing(Vec::new())? {
            Outcome::Read(answer) => return Ok(answer),
            Outcome::Wants(_) if !self.has_ocr() => return Ok(Err(Fault::Damaged)),
            Outcome::Wants(pictures) => pictures,
        };
        let Some(Findings { found, death }) = self.recognise(pictures, stored)? else {
            return Ok(Err(Fault::TooLong));
        };
        match (self.read_knowing(found)?, death) {
            (Outcome::Read(Err(_)), Some(death)) => Err(death),
            (Outcome::Read(answer), _) => Ok(answer),
            (Outcome::Wants(_), _) => Ok(Err(Fault::Damaged)),
        }
    }

    fn read_knowing(&self, found: Vec<Recognised>) -> Result<Outcome, Failed> {
        let task = Task::Read { request: self.request.clone(), found };
        self.run(&task.line()).map(|line| checked(&line)).map_err(|end| self.died(end))
    }

    fn read_filtered(&self) -> Result<Answer, Failed> {
        let settings = &self.capability.config.settings;
        let output =
            self.run(&[]).map_err(|Broken { reason, stderr }| broken(settings, reason, &stderr))?;
        Ok(filtered(&output))
    }

    fn run(&self, task: &[u8]) -> Result<Vec<u8>, Broken> {
        let config = &self.capability.config;
        let spans = if self.request.wants_places { SPAN_BYTES * config.max_input } else { 0 };
        let text = json_limit(config.max_input);
        let output = config.settings.output + text + spans + 2 * MAX_IMAGE_BYTES as u64;
        let errand = Errand {
            input: &[task, self.content],
            output,
            more_time: Duration::ZERO,
            reads_scans: false,
        };
        self.boxes.run_reader(self.capability, errand, self.stop)
    }

    pub(crate) fn died(&self, end: Broken) -> Failed {
        died(&self.capability.config, self.boxes.reader_memory(self.capability), end)
    }
}

/// Why the built-in readers, which had so much `memory`, gave no answer.
pub(crate) fn died(
    config: &config::Capability,
    memory: u64,
    Broken { reason, stderr }: Broken,
) -> Failed {
    match reason {
        Break::Ended(BoxEnd::Exited(KILLED)) => JobError::transient(Code::BoxMemory, READER_KILLED),
        Break::Ended(BoxEnd::OutOfMemory) if memory < config.settings.memory => JobError::permanent(
            Code::BoxMemory,
            format!(
                "the document needs more than the {} that this machine or container leaves for a reader; give that more memory",
                format_size(memory)
            ),
        ),
        Break::Ended(BoxEnd::Exited(_)) => error(config, Fault::Damaged).because(stderr),
        _ => return broken(&config.settings, reason, &stderr),
    }
    .into()
}

/// What the built-in readers said, which a document may have taken over.
fn checked(line: &[u8]) -> Outcome {
    let is_sound = |outcome: &Outcome| match outcome {
        Outcome::Read(answer) => answer.as_ref().map_or(true, Document::is_sound),
        Outcome::Wants(pictures) => pictures.len() <= MAX_PICTURES,
    };
    serde_json::from_slice(line).ok().filter(is_sound).unwrap_or(Outcome::Read(Err(Fault::Damaged)))
}

fn filtered(bytes: &[u8]) -> Answer {
    let text = String::from_utf8_lossy(bytes);
    let mut builder = Builder::new(u64::MAX, false);
    // pdftotext ends the last page as it does the others.
    builder.verbatim(text.strip_suffix(PAGE_BREAK).unwrap_or(&text))?;
    builder.finish(Kind::Text)
}

pub(crate) fn error(config: &config::Capability, fault: Fault) -> JobError {
    let (code, message) = match fault {
        Fault::Encrypted => (
            Code::DocumentEncrypted,
            "the document has a password, and none that was given opens it; add it to --password-file, or save the document without one",
        ),
        Fault::Damaged => (Code::DocumentDamaged, "the document is damaged"),
        Fault::Unsupported => (
            Code::DocumentUnsupported,
            "this is not a PDF, a mail, a web page, an office file, a picture, an archive or text, or it is UTF-16 without a BOM; convert it, or give the capability a `reader`",
        ),
        Fault::Foreign(format) => (Code::DocumentUnsupported, format.advice()),
        Fault::TooLarge => (
            Code::DocumentTooLarge,
            "the document passes a limit on pages, pixels, images, nesting or unpacked size; split it",
        ),
        Fault::NeedsVision => (
            Code::NeedsVision,
            "the document is pictures, not text; run `sandcastle ocr install` to read it with OCR, or pass --vision to a model that takes images",
        ),
        Fault::TooLong => {
            let limit = format_size(config.max_input);
            return JobError::permanent(
                Code::InputTooLarge,
                format!(
                    "the document's text is more than max_input ({limit}); raise --max-input or the capability's max_input, or choose --pages"
                ),
            );
        }
    };
    JobError::permanent(code, message)
}
