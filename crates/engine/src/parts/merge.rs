//! One reply from those of the parts, with no further request.

use std::cell::OnceCell;

use evidence::Search;
use ipc::job::{Code, JobError};
use ipc::review::{Doubt, Reason};
use schema::{Copied, Merged};
use serde_json::Value;
use untrusted::Untrusted;

use super::blocks::is_entry;
use super::plan::Part;
use crate::Capability;
use crate::ask::Reply;

/// So many of the parts' values are named on the review page.
const MOST_SHOWN: usize = 5;

pub(super) fn merge(
    capability: &Capability,
    parts: &[Part],
    replies: Vec<Reply>,
) -> Result<(Reply, Vec<Doubt>), JobError> {
    let schema = &capability.question.as_ref().expect("its parts were asked").schema;
    let is_reused = replies.iter().all(|reply| reply.is_reused);
    let values = Vec::from_iter(replies.into_iter().map(|reply| reply.value));
    let searches = Vec::from_iter(parts.iter().map(|_| OnceCell::new()));
    let Merged { value, conflicts } = schema.merge(&values, &|index, item| {
        let (header, own) = parts[index].header_and_own_text();
        let [in_header, in_own] = searches[index].get_or_init(|| [header, own].map(Search::new));
        is_the_header(item, in_header, in_own) || is_a_mention(item, own, in_own)
    });

    let invalid = |cause: String| {
        let message = format!("the merged result of {} parts {cause}", parts.len());
        JobError::permanent(Code::ResultInvalid, message)
            .rejecting(Untrusted::new(value.to_string()))
    };
    schema.check(&value).map_err(|misfit| invalid(misfit.to_string()))?;
    let config = &capability.config;
    let can_tell = || config.reasons(&capability.result_schema).contains(&Reason::Conflict);
    if !conflicts.is_empty() && config.is_sealed && !can_tell() {
        return Err(invalid("has a conflict, and max_bits has no room to say so".into()));
    }
    Ok((Reply { value, is_reused }, conflicts.into_iter().map(conflict).collect()))
}

fn conflict((pointer, said): (String, Vec<Value>)) -> Doubt {
    let shown = Vec::from_iter(said.iter().take(MOST_SHOWN).map(Value::to_string)).join(", ");
    let more = if said.len() > MOST_SHOWN { ", …" } else { "" };
    Doubt { cause: Some(format!("they say {shown}{more}")), ..Reason::Conflict.about(&pointer) }
}

/// A first row that was repeated as a header may have been data.
fn is_the_header(item: &[Copied], header: &Search, own: &Search) -> bool {
    let is_in = |text: &Search| item.iter().all(|copied| !text.starts(copied.value).is_empty());
    is_in(header) && !is_in(own)
}

/// Prose names a party or a law again and again. A row, or an item with a figure, counts each time.
fn is_a_mention(item: &[Copied], text: &str, search: &Search) -> bool {
    let has_figure = |copied: &Copied| match copied.value {
        Value::String(text) => item.len() > 1 && text.contains(char::is_numeric),
        _ => true,
    };
    let is_on_an_entry = |byte: usize| {
        let start = text[..byte].rfind('\n').map_or(0, |end| end + 1);
        text[start..].lines().next().is_some_and(is_entry)
    };
    !item.iter().any(has_figure)
        && !item.iter().flat_map(|copied| search.starts(copied.value)).any(is_on_an_entry)
}
