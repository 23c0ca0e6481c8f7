//! The ways in which a job fails, in sandcastle's own words.

use config::units::{format_duration, format_size};
use config::{BoxSettings, ImageLimit};
use ipc::job::{Code, JobError};
use ipc::supervisor::BoxEnd;
use providers::Prompt;
use untrusted::Untrusted;

use crate::content::is_blank;
use crate::session::Break;

#[derive(Debug)]
pub struct Failed {
    pub error: JobError,
    pub blame: Blame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Job,
    /// The request was refused or held back, and nothing was billed, so the job could run again.
    Model,
    /// The prompt was refused as too large, and nothing was billed, so it could be asked in parts.
    Size,
    /// The capability's box could not start, so the job could too.
    Box,
}

impl From<JobError> for Failed {
    fn from(error: JobError) -> Self {
        Self { error, blame: Blame::Job }
    }
}

pub fn interrupted() -> JobError {
    JobError::transient(Code::Interrupted, "sandcastle was stopped before the job ended")
}

pub(crate) fn empty() -> JobError {
    JobError::permanent(Code::ContentEmpty, "the content is empty, or has no text that shows")
}

/// A program's `error` passes only if the operator has listed that very text.
pub(crate) fn reported(config: &config::Capability, text: &Untrusted) -> JobError {
    match config.errors.iter().find(|it| *it == text.raw()) {
        Some(listed) => JobError::permanent(Code::BoxFailed, listed),
        None => JobError::permanent(Code::BoxFailed, "the program reported an error")
            .because(text.raw()),
    }
}

pub(crate) fn check_prompt(
    config: &config::Capability,
    model: &config::Model,
    prompt: &Prompt<'_>,
) -> Result<(), JobError> {
    check_input(config, prompt.system.len() + prompt.user.len())?;
    let bytes = prompt.images.iter().map(String::len).sum::<usize>() / 4 * 3;
    let most = model.quirks.images;
    if prompt.images.is_empty() {
        check_text(prompt.user)
    } else if !model.vision {
        let message = "the box asked with images; if the model takes them, set `vision = true`";
        Err(JobError::permanent(Code::NeedsVision, message))
    } else if prompt.images.len() > most.count || bytes > most.bytes + most.count * 2 {
        Err(JobError::permanent(Code::InputTooLarge, image_limit(most)))
    } else if prompt.images.iter().any(|image| providers::media_type(image).is_none()) {
        Err(JobError::permanent(Code::BoxProtocol, "an image must be PNG, JPEG or WebP, in base64"))
    } else {
        Ok(())
    }
}

pub(crate) fn image_limit(ImageLimit { count, bytes }: ImageLimit) -> String {
    format!("the model takes {count} images, of {} together", format_size(bytes as u64))
}

/// Refuses what would be billed and could only get a made-up answer.
fn check_text(user: &str) -> Result<(), JobError> {
    // Every other byte of Latin, Greek, Cyrillic, Hebrew and Arabic in UTF-16.
    let high_bytes = user.bytes().filter(|byte| matches!(byte, 0 | 3..=6)).count();
    if is_blank(user) {
        Err(empty())
    } else if high_bytes * 4 >= user.len() {
        let message =
            "the content is not text: it is binary, or UTF-16 without a BOM; save it as UTF-8";
        Err(JobError::permanent(Code::BoxFailed, message))
    } else {
        Ok(())
    }
}

fn check_input(config: &config::Capability, bytes: usize) -> Result<(), JobError> {
    if bytes as u64 <= config.max_input {
        return Ok(());
    }
    let message = format!(
        "the prompt has {bytes} bytes, more than max_input ({}); raise --max-input or the capability's max_input",
        format_size(config.max_input)
    );
    Err(JobError::permanent(Code::InputTooLarge, message))
}

pub(crate) fn broken(settings: &BoxSettings, reason: Break, stderr: &str) -> Failed {
    let passed = |code, what: &str, limit: String| {
        JobError::permanent(code, format!("the box passed its {what} limit of {limit}"))
    };
    match reason {
        Break::Stopped => interrupted(),
        Break::Time | Break::Ended(BoxEnd::OutOfTime) => {
            passed(Code::BoxTime, "time", format_duration(settings.time))
        }
        Break::Output => passed(Code::BoxOutput, "output", format_size(settings.output)),
        Break::Ended(BoxEnd::OutOfMemory) => {
            passed(Code::BoxMemory, "memory", format_size(settings.memory))
        }
        Break::Ended(BoxEnd::Exited(0)) => {
            JobError::permanent(Code::BoxProtocol, "the program ended without a result")
                .because(stderr)
        }
        Break::Ended(BoxEnd::Exited(status)) => {
            JobError::permanent(Code::BoxFailed, format!("the program ended with status {status}"))
                .because(stderr)
        }
        Break::Ended(BoxEnd::NotFound(cause) | BoxEnd::NotExecutable(cause)) => {
            return Failed {
                error: JobError::permanent(Code::BoxFailed, cause),
                blame: Blame::Box,
            };
        }
        Break::Ended(BoxEnd::NotLocked(cause)) => {
            return Failed {
                error: JobError::transient(Code::BoxFailed, cause).because(stderr),
                blame: Blame::Box,
            };
        }
    }
    .into()
}
