//! A document becomes text in a box: by the built-in readers, or by a filter of the operator's.

use config::ImageLimit;
use config::units::format_size;
use document::{Builder, Document, Fault, Kind, PAGE_BREAK};
use ipc::job::{Code, JobError};
use ipc::reader::{Answer, MAX_IMAGE_BYTES, Request, Task};
use ipc::supervisor::BoxEnd;

use crate::boxes::{Boxes, Broken};
use crate::capability::Capability;
use crate::content::json_limit;
use crate::failure::{Failed, broken, empty, image_limit};
use crate::model::Model;
use crate::session::{Break, KILLED};
use crate::{Content, Engine, Stop};

pub const READER_KILLED: &str =
    "the reader was killed, as the kernel does when the machine or its container is out of memory";
/// In bytes of JSON: the most that a word's span takes, for each byte of text.
const SPAN_BYTES: u64 = 128;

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
        detail: Detail,
        stop: &Stop,
    ) -> Result<Document, JobError> {
        let capability = &self.capabilities[name];
        let model = self.model_of(capability);
        read(&self.boxes(), capability, model, &content, detail, stop)
            .map_err(|failed| failed.error)
    }
}

pub(crate) fn read(
    boxes: &dyn Boxes,
    capability: &Capability,
    model: Option<&Model>,
    content: &Content,
    detail: Detail,
    stop: &Stop,
) -> Result<Document, Failed> {
    // A reader of the operator's would only fail on it, in its own words.
    if content.is_blank() {
        return Err(empty().into());
    }
    let config = &capability.config;
    let is_built_in = config.kind == config::Kind::BuiltIn;
    let images = model.map_or(ImageLimit::MOST, |model| model.config().quirks.images);
    let request = Request {
        vision: capability.vision,
        images,
        is_text: matches!(content, Content::Text(_)),
        wants_places: detail == Detail::Words,
        max_text: config.max_input.saturating_sub(capability.prompt().len() as u64),
    };
    let mut input = if is_built_in { Task::Read(request).line() } else { Vec::new() };
    input.extend_from_slice(content.bytes());

    let spans = if request.wants_places { SPAN_BYTES * config.max_input } else { 0 };
    let text = json_limit(config.max_input);
    let output = config.settings.output + text + spans + 2 * MAX_IMAGE_BYTES as u64;
    let answer = match boxes.run_reader(capability, input, output, stop) {
        Ok(line) if is_built_in => checked(&line),
        Ok(text) => filtered(&text),
        Err(end) if is_built_in => return Err(died(config, boxes.reader_memory(capability), end)),
        Err(Broken { reason, stderr }) => return Err(broken(&config.settings, reason, &stderr)),
    };
    answer.map_err(|fault| {
        let mut error = error(config, fault);
        if fault == Fault::TooLarge && capability.vision {
            error.message += &format!(" ({})", image_limit(images));
        }
        error.into()
    })
}

/// Why the built-in readers, which had so much `memory`, gave no answer.
pub(crate) fn died(
    config: &config::Capability,
    memory: u64,
    Broken { reason, stderr }: Broken,
) -> Failed {
    match reason {
        Break::Ended(BoxEnd::Exited(KILLED)) => JobError::transient(
            Code::BoxMemory,
READER_KILLED,
        ),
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
fn checked(line: &[u8]) -> Answer {
    let document = serde_json::from_slice::<Answer>(line).unwrap_or(Err(Fault::Damaged))?;
    if document.is_sound() { Ok(document) } else { Err(Fault::Damaged) }
}

fn filtered(bytes: &[u8]) -> Answer {
    let text = String::from_utf8_lossy(bytes);
    let mut builder = Builder::new(u64::MAX, false);
    // pdftotext ends the last page as it does the others.
    builder.verbatim(text.strip_suffix(PAGE_BREAK).unwrap_or(&text))?;
    builder.finish(Kind::Text)
}

fn error(config: &config::Capability, fault: Fault) -> JobError {
    let (code, message) = match fault {
        Fault::Encrypted => {
            (Code::DocumentEncrypted, "the document has a password; save it without one")
        }
        Fault::Damaged => (Code::DocumentDamaged, "the document is damaged"),
        Fault::Unsupported => (
            Code::DocumentUnsupported,
            "this is not PDF, mail, HTML, docx, xlsx, pptx, odt, PNG, JPEG, WebP or text, or it is UTF-16 without a BOM; convert it, or give the capability a `reader`",
        ),
        Fault::TooLarge => (
            Code::DocumentTooLarge,
            "the document passes a limit on pages, pixels, images, nesting or unpacked size; split it",
        ),
        Fault::NeedsVision => (
            Code::NeedsVision,
            "the document is pictures, not text; for a model that takes images, set `vision = true` or pass --vision",
        ),
        Fault::TooLong => {
            let limit = format_size(config.max_input);
            return JobError::permanent(
                Code::InputTooLarge,
                format!(
                    "the document's text is more than max_input ({limit}); a capability can set a higher one"
                ),
            );
        }
    };
    JobError::permanent(code, message)
}
