//! One reply from those of the parts, with no further request.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use evidence::Search;
use ipc::job::{Code, JobError};
use ipc::review::{Doubt, Reason};
use schema::{Copied, Merged, Repeat};
use serde_json::Value;
use untrusted::Untrusted;

use super::blocks::{self, Block};
use super::plan::Part;
use crate::Capability;
use crate::ask::Reply;

/// So many of the parts' values are named on the review page.
const MOST_SHOWN: usize = 5;
/// A line with fewer words is rather an entry of a list.
const WORDS_OF_PROSE: usize = 6;

pub(super) fn merge(
    capability: &Capability,
    parts: &[Part],
    replies: Vec<Reply>,
) -> Result<(Reply, Vec<Doubt>), JobError> {
    let schema = &capability.question.as_ref().expect("its parts were asked").schema;
    let is_reused = replies.iter().all(|reply| reply.is_reused);
    let values = Vec::from_iter(replies.into_iter().map(|reply| reply.value));
    let texts = Vec::from_iter(parts.iter().map(|_| OnceCell::new()));
    let Merged { value, conflicts } = schema.merge(&values, &|repeat| {
        texts[repeat.part].get_or_init(|| PartText::new(&parts[repeat.part])).surplus(repeat)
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

/// A part's text, to tell whether an item that comes again stands for anything new in it.
struct PartText<'t> {
    own: &'t str,
    blocks: Vec<Block>,
    in_header: Search<'t>,
    in_own: Search<'t>,
}

impl<'t> PartText<'t> {
    fn new(part: &'t Part) -> Self {
        let (header, own) = part.header_and_own_text();
        let (in_header, in_own) = (Search::new(header), Search::new(own));
        Self { own, blocks: blocks::of(own), in_header, in_own }
    }

    fn surplus(&self, repeat: &Repeat) -> usize {
        let is_in_header = |copied: &Copied| !self.in_header.starts(copied.value).is_empty();
        if repeat.values.iter().all(is_in_header) {
            // A first row that was repeated as a header may have been data.
            usize::from(repeat.times > self.blocks_with_all(repeat.values).len())
        } else {
            usize::from(!repeat.is_of_occurrences && self.is_a_mention(repeat.values))
        }
    }

    fn blocks_with(&self, value: &Value) -> BTreeSet<usize> {
        let block = |byte| self.blocks.partition_point(|block| block.bytes.end <= byte);
        self.in_own.starts(value).into_iter().map(block).collect()
    }

    fn blocks_with_all(&self, values: &[Copied]) -> BTreeSet<usize> {
        let each = values.iter().map(|copied| self.blocks_with(copied.value));
        each.reduce(|all, more| &all & &more).unwrap_or_default()
    }

    /// Prose names a party or a law again and again. A row, a line of a list, or an item with a figure
    /// counts each time.
    fn is_a_mention(&self, values: &[Copied]) -> bool {
        let texts = values.iter().map(|copied| copied.value.as_str());
        let Some(texts) = texts.collect::<Option<Vec<_>>>() else { return false };
        let has_figure =
            texts.len() > 1 && texts.iter().any(|text| text.contains(char::is_numeric));
        let length: usize = texts.iter().map(|text| text.len()).sum();
        let is_prose = |&index: &usize| {
            let block = &self.blocks[index];
            let line = self.own[block.bytes.clone()].trim();
            let is_sentence =
                line.matches(' ').count() >= WORDS_OF_PROSE && line.len() > 2 * length;
            is_sentence && !block.is_row && !line.contains(['\t', '{', '<'])
        };
        let places =
            BTreeSet::from_iter(values.iter().flat_map(|copied| self.blocks_with(copied.value)));
        !has_figure && !places.is_empty() && places.iter().all(is_prose)
    }
}
