//! What a caller hears beside the result under a bound: one of a fixed list of failures, and
//! which reasons for review there are. Messages, counts and places would say more, and the content chooses them.

use crate::job::{Code, Done, JobError};
use crate::review::Reason;

const FAILURES: &[(Code, bool, &str)] = &[
    (Code::BoxFailed, false, "the box gave no result"),
    (Code::BoxFailed, true, "the box could not start"),
    (Code::InvalidJob, false, "the job is not valid, or its content cannot be read"),
    (Code::CapabilityNotAllowed, false, "the capability is not allowed"),
    (Code::ContentEmpty, false, "the content is empty"),
    (Code::ContentTooLarge, false, "the content is larger than max_content"),
    (
        Code::InputTooLarge,
        false,
        "the text is too long for max_input or max_parts, or for the model",
    ),
    (Code::OverLimit, true, "the request could cost more than is left of a budget"),
    (Code::BoxMemory, false, "the box passed its memory limit"),
    (Code::BoxTime, false, "the box passed its time limit"),
    (Code::BoxOutput, false, "the box passed its output limit"),
    (Code::BoxProtocol, false, "the program broke the box's protocol"),
    (Code::DocumentEncrypted, false, "the document has a password"),
    (Code::DocumentDamaged, false, "the document is damaged"),
    (Code::DocumentUnsupported, false, "no reader knows the document's format"),
    (Code::DocumentTooLarge, false, "the document passes a limit on pages, pixels or nesting"),
    (
        Code::NeedsVision,
        false,
        "the document is pictures; the operator can run `sandcastle ocr install`, or set `vision = true`",
    ),
    (Code::ReplyTruncated, false, "the model's reply was cut at its token cap"),
    (Code::ReplyRefused, false, "the model refused to answer"),
    (Code::ReplyInvalid, true, "the model's reply does not fit the schema"),
    (Code::ResultInvalid, false, "the result does not fit the schema"),
    (
        Code::ProviderError,
        true,
        "the model gave no answer; `sandcastle jobs show` tells the operator why",
    ),
    (Code::ProviderError, false, "the model's server does not take this request"),
    (Code::EgressRefused, false, "the gate refused the model's address"),
    (Code::Interrupted, true, "sandcastle was stopped before the job ended"),
    (Code::Cancelled, true, "the job was cancelled"),
    (Code::ResultErased, false, "the result was erased"),
];

/// `listed` are the operator's own texts for a program's failures.
pub fn failures(listed: &[String]) -> usize {
    FAILURES.len() + listed.len()
}

/// The message that it had becomes part of its cause, for the operator.
pub fn failure(error: JobError, listed: &[String]) -> JobError {
    if error.code == Code::BoxFailed && !error.retryable && listed.contains(&error.message) {
        return error;
    }
    let of_code = || FAILURES.iter().filter(|it| it.0 == error.code);
    let entry = of_code().find(|it| it.1 == error.retryable).or(of_code().next());
    let (&(code, retryable, message), cause) = (entry.unwrap_or(&FAILURES[0]), error.in_full());
    JobError { code, retryable, message: message.into(), ..error }.because(cause)
}

/// `counted` are the reasons for review that the bound has room for.
pub fn success(mut done: Done, counted: &[Reason]) -> Done {
    done.notes.partly_read = done.notes.partly_read
        || done.notes.read.as_ref().is_some_and(|read| !read.unread.is_empty());
    let reasons = done.notes.reasons();
    done.notes.review =
        counted.iter().copied().filter(|reason| reasons.contains(reason)).map(Into::into).collect();
    (done.notes.read, done.notes.evidence, done.exhibits) = (None, None, None);
    done
}
