//! Reading a source's answer to a claim. No cause that is given here quotes content.

use engine::Content;
use ipc::job::{Code, JobError, is_source_id};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::job::{Fields, Form, Job, Reveal, find_id, invalid, within};
use crate::journal::Offer;
use crate::raw;

/// More than is ever asked for. The rest is only counted.
const MOST_KEPT: usize = ipc::keep::MOST_CLAIMED;
const LONGEST_NAME: usize = 64;

#[derive(Deserialize)]
struct Answer {
    jobs: Vec<IgnoredAny>,
}

pub(crate) struct Jobs<'a> {
    pub(crate) first: Vec<&'a str>,
    pub(crate) count: usize,
}

pub(crate) fn jobs(body: &[u8]) -> Result<Jobs<'_>, String> {
    const SHAPE: &str = "the answer is not of the form {\"jobs\": […]}";
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let count = match untrusted::json::read::<Answer>(body) {
        Ok(answer) => answer.jobs.len(),
        Err(error) if error.is_data() => return Err(SHAPE.into()),
        Err(error) => return Err(format!("the answer is malformed JSON: {error}")),
    };
    let first = raw::items(raw::field(body, "jobs").ok_or(SHAPE)?).take(MOST_KEPT);
    let first: Result<_, _> = first.map(std::str::from_utf8).collect();
    Ok(Jobs { first: first.map_err(|_| "the answer is malformed JSON: it is not UTF-8")?, count })
}

/// `None` for a job without a usable id, to which no result could be addressed. `limit` gives the
/// cap on content for a capability that the source may use.
pub(crate) fn offer(
    json: &str,
    limit: impl Fn(&str) -> Option<u64>,
    reveal: Reveal,
) -> Option<Offer> {
    let id = id_of(json)?;
    let read = |mut fields: Fields| {
        let name = fields.capability.take();
        let name = name.ok_or_else(|| invalid("the field `capability` is missing"))?;
        // The same job must be known again after its handle's text has gone.
        let of_handle = fields.handle().map(|handle| crate::job::digest(handle.as_bytes()));
        match (of_handle, fields.into_content(reveal)) {
            (Some(sha256), content) => Ok((name, sha256, content)),
            (None, content) => content.map(|it| (name, crate::job::digest(it.bytes()), Ok(it))),
        }
    };
    let (capability, sha256, content) =
        match Fields::parse(json.as_bytes(), &Form::OF_SOURCES).and_then(read) {
            Err(cause) => (String::new(), crate::job::digest(json.as_bytes()), Err(cause)),
            Ok((name, sha256, content)) => {
                let limit = limit(&name).ok_or_else(not_allowed);
                (shown(&name), sha256, limit.and_then(|limit| within(content?, limit)))
            }
        };
    Some(Offer { job: Job { id, capability, content }, sha256 })
}

/// A job of `--fleet`, whose content is its whole message until it runs.
pub(crate) fn of_submitter(id: String, json: &str, is_allowed: impl Fn(&str) -> bool) -> Offer {
    // Its id stands for its content, and may come again with other limits.
    let sha256 = crate::job::digest(id.as_bytes());
    let name = raw::field(json.as_bytes(), "capability");
    let name: String = name.and_then(|name| serde_json::from_slice(name).ok()).unwrap_or_default();
    let content =
        if is_allowed(&name) { Ok(Content::Text(json.into())) } else { Err(not_allowed()) };
    Offer { job: Job { id, capability: shown(&name), content }, sha256 }
}

pub(crate) fn id_of(json: &str) -> Option<String> {
    let Value::String(id) = find_id(json.as_bytes())? else { return None };
    is_source_id(&id).then_some(id)
}

fn shown(capability: &str) -> String {
    untrusted::line(capability).chars().take(LONGEST_NAME).collect()
}

fn not_allowed() -> JobError {
    let message = "this source may not use the capability that the job names";
    JobError::permanent(Code::CapabilityNotAllowed, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(json: &str) -> Option<Result<(), Code>> {
        offer(json, |name| (name == "triage").then_some(4), &|_| Err(invalid("no handle")))
            .map(|offer| offer.job.content.map(drop).map_err(|error| error.code))
    }

    /// Promises S1 and S4.
    #[test]
    fn an_offer_is_held_to_its_sources_limits() {
        for (fields, expected) in [
            (r#""capability": "triage", "content": "four""#, Ok(())),
            (r#""capability": "triage", "content": "fives""#, Err(Code::ContentTooLarge)),
            (r#""capability": "triage", "content_base64": "Zml2ZXM=""#, Err(Code::ContentTooLarge)),
            (r#""capability": "tri\u0000age", "content": "x""#, Err(Code::CapabilityNotAllowed)),
            (r#""capability": "triage", "content": "x", "url": "y""#, Err(Code::InvalidJob)),
            (r#""content": "x""#, Err(Code::InvalidJob)),
        ] {
            assert_eq!(
                outcome(&format!(r#"{{"id": "t-1", {fields}}}"#)),
                Some(expected),
                "{fields}"
            );
        }
    }

    /// Promise S5: an id becomes part of a URL.
    #[test]
    fn an_id_that_could_address_anything_else_gets_no_result() {
        for id in [
            r#""""#,
            r#""../x""#,
            r#""a/b""#,
            r#""a?b""#,
            r#""a\n""#,
            r#""é""#,
            "7",
            "null",
            &format!("\"{}\"", "a".repeat(129)),
        ] {
            assert_eq!(
                outcome(&format!(r#"{{"id": {id}, "capability": "triage", "content": "x"}}"#)),
                None,
                "{id}"
            );
        }
    }

    #[test]
    fn a_bad_answer_is_named_without_its_content_and_a_long_one_is_only_counted() {
        for body in
            [r#"{"jobs": "private"}"#, r#"{"jobs": [private"#, r#"[["private"]]"#, "private"]
        {
            assert!(!jobs(body.as_bytes()).err().unwrap().contains("private"), "{body}");
        }
        let body = format!(r#"{{"jobs": [{}0], "more": true}}"#, "0,".repeat(999));
        assert_eq!(
            jobs(body.as_bytes()).map(|jobs| (jobs.first.len(), jobs.count)),
            Ok((MOST_KEPT, 1000))
        );
    }
}
