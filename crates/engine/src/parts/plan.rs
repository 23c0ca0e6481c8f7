//! Whether a document fits one request, and if not, where it is cut. No reply has a say in this.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use document::{Document, PAGE_BREAK};
use ipc::job::{Code, JobError};
use providers::Prompt;

use super::blocks::{Block, Seam};
use super::room::{LEAST_ROOM, Room, Size};
use super::scale::Scale;
use crate::capability::Capability;
use crate::failure::check_prompt;
use crate::model::Model;
use crate::window::Need;

/// In tokens. For less than this, no server has to be asked for its context.
const FITS_ANY_CONTEXT: u64 = 1024;

pub(crate) enum Plan<'a> {
    /// With the capability's own question.
    Whole(Part<'a>),
    Parts(Vec<Part<'a>>),
}

/// One request: a part of a document, or all of it.
pub(crate) struct Part<'a> {
    system: &'a str,
    /// The header of the table that it starts in, and then its own text.
    text: Cow<'a, str>,
    header_length: usize,
    images: Cow<'a, [String]>,
    max_output_tokens: u32,
    /// What it takes of the context, and of that, what its lists may take.
    tokens: u64,
    pub(crate) list_tokens: u64,
}

impl Part<'_> {
    pub(crate) fn prompt(&self) -> Prompt<'_> {
        let Self { system, max_output_tokens, tokens, .. } = *self;
        let (user, images) = (&*self.text, &*self.images);
        Prompt { system, user, images, max_output_tokens, tokens, ..Prompt::default() }
    }

    pub(super) fn header_and_own_text(&self) -> (&str, &str) {
        self.text.split_at(self.header_length)
    }
}

pub(crate) struct Planner<'a> {
    pub(crate) capability: &'a Capability,
    pub(crate) model: &'a Model,
    pub(crate) document: &'a Document,
    pub(crate) max_parts: u32,
}

impl<'a> Planner<'a> {
    /// `ask_context` is called only for a document that may not fit.
    pub(crate) fn plan(
        &self,
        ask_context: impl Fn(Need) -> Option<u32>,
    ) -> Result<Plan<'a>, JobError> {
        let Self { capability, model, document, .. } = *self;
        let question = capability.question.as_ref().expect("only a capability with a model asks");
        let (system, images) = (capability.prompt(), &document.images[..]);
        // Pages that were not chosen leave only their breaks.
        let text = document.text.trim_matches(PAGE_BREAK);
        let whole = Prompt { system, user: text, images, ..Prompt::default() };
        check_prompt(&capability.config, model.config(), &whole)?;

        let scale = Scale::new(text, images.len(), question);
        let size = scale.of_whole();
        let mut room = Room::new(question, size, model.window.known());
        if room.prompt + size.input + size.reply > FITS_ANY_CONTEXT {
            room = Room::new(question, size, ask_context(Need::Maybe));
        }
        if room.holds(size) || room.for_text() < LEAST_ROOM {
            return Ok(Plan::Whole(Part {
                system,
                text: text.into(),
                header_length: 0,
                images: images.into(),
                max_output_tokens: room.cap_beside(size),
                tokens: room.taken_by(size),
                list_tokens: size.reply,
            }));
        }
        let room = Room::new(capability.part_question(model)?, size, ask_context(Need::Surely));
        let parts = self.in_parts(&scale, &capability.part_prompt, room)?;
        Ok(match <[Part; 1]>::try_from(parts) {
            Ok([only]) => Plan::Whole(Part { system, ..only }),
            Err(parts) => Plan::Parts(parts),
        })
    }

    fn in_parts(
        &self,
        scale: &Scale<'a>,
        system: &'a str,
        room: Room,
    ) -> Result<Vec<Part<'a>>, JobError> {
        let (text, blocks) = (scale.text, scale.blocks_within(room)?);
        let mut cuts = cut(scale, &blocks, room, Seam::Page);
        if cuts.len() > self.max_parts as usize {
            cuts = cut(scale, &blocks, room, Seam::Block);
        }
        if cuts.len() > self.max_parts as usize {
            let message = format!(
                "the document needs {} requests to this model, and max_parts allows it {}; raise --max-parts or the capability's max_parts, or choose --pages",
                cuts.len(),
                self.max_parts
            );
            return Err(JobError::permanent(Code::InputTooLarge, message));
        }
        let part = |range: Range<usize>| {
            let some = &blocks[range];
            let (first, last) = (&some[0].0, &some[some.len() - 1].0);
            let (header, header_size) = scale.header(first, room);
            let size = some.iter().fold(header_size, |sum, (_, size)| sum + *size);
            let own = first.bytes.start..last.bytes.end;
            Part {
                system,
                header_length: header.len(),
                images: scale.images_in(&own).map(|at| self.document.images[at].clone()).collect(),
                text: [header, &text[own]].concat().into(),
                max_output_tokens: room.cap_beside(size),
                tokens: room.taken_by(size),
                list_tokens: size.reply,
            }
        };
        let parts = Vec::from_iter(cuts.into_iter().map(part));
        let config = (&self.capability.config, self.model.config());
        parts.iter().try_for_each(|part| {
            check_prompt(config.0, config.1, &Prompt { system: "", ..part.prompt() })
        })?;
        Ok(parts)
    }
}

/// The blocks of each part. A part ends early for a better seam, up to `best`.
fn cut(scale: &Scale, blocks: &[(Block, Size)], room: Room, best: Seam) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    while start < blocks.len() {
        let mut size = scale.header(&blocks[start].0, room).1 + blocks[start].1;
        let mut end = start + 1;
        while end < blocks.len() && room.holds(size + blocks[end].1) {
            (size, end) = (size + blocks[end].1, end + 1);
        }
        if end < blocks.len() {
            let byte = |index: usize| blocks[index].0.bytes.start - blocks[start].0.bytes.start;
            let seam = |&index: &usize| match blocks[index].0.seam.min(best) {
                Seam::Page if byte(index) < byte(end) / 4 * 3 => Seam::Block,
                seam => seam,
            };
            let late = (start + 1..=end).filter(|&index| byte(index) >= byte(end) / 2);
            end = late
                .max_by_key(|index| (seam(index), Reverse(blocks[*index].0.indent)))
                .unwrap_or(end);
        }
        parts.push(start..end);
        start = end;
    }
    parts
}
