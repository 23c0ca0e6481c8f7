//! How much text one request can hold. All numbers here are tokens.

use std::ops::Add;

use crate::question::Question;

/// What a server puts around the prompt, and its words before the schema.
const TEMPLATE: u64 = 64;
/// Kept for a reply without a long list, and for the single values beside such a list.
const USUAL_REPLY: u64 = 1024;
const BESIDE_LISTS: u64 = 128;
/// With less room than this for text, the server must judge the whole prompt.
pub(super) const LEAST_ROOM: u64 = 96;
/// From this cap on, a quarter of it is left for thinking.
const CAP_WITH_THINKING: u64 = 8192;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub(super) input: u64,
    /// What the lists of a reply take for it.
    pub(super) reply: u64,
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { input: self.input + other.input, reply: self.reply + other.reply }
    }
}

/// What one request has for text, beside its prompt.
#[derive(Clone, Copy)]
pub(super) struct Room {
    context: Option<u64>,
    pub(super) prompt: u64,
    pub(super) cap: u64,
    /// Of the reply: what does not grow with the text.
    fixed_reply: u64,
}

impl Room {
    pub(super) fn new(question: &Question, whole: Size, context: Option<u32>) -> Self {
        let (context, cap) = (context.map(u64::from), u64::from(question.cap_for(whole.input)));
        let usual = if question.around_item.is_some() { BESIDE_LISTS } else { USUAL_REPLY };
        let fixed_reply = usual.min(cap).min(context.map_or(u64::MAX, |context| context / 4));
        Self { context, prompt: TEMPLATE + question.prompt_tokens, cap, fixed_reply }
    }

    pub(super) fn for_text(&self) -> u64 {
        let taken = self.prompt + self.fixed_reply;
        self.context.map_or(u64::MAX, |context| context.saturating_sub(taken))
    }

    pub(super) fn holds(&self, size: Size) -> bool {
        let thinking = if self.cap >= CAP_WITH_THINKING { self.cap / 4 } else { 0 };
        let for_lists = self.cap - thinking - self.fixed_reply.min(self.cap / 4);
        size.input + size.reply <= self.for_text() && size.reply <= for_lists
    }

    /// How much of the context a request with such a text takes.
    pub(super) fn taken_by(&self, size: Size) -> u64 {
        self.prompt + size.input + size.reply + self.fixed_reply
    }

    /// Some servers refuse a request whose cap does not fit beside its prompt.
    pub(super) fn cap_beside(&self, size: Size) -> u32 {
        let left = self.context.and_then(|context| context.checked_sub(self.prompt + size.input));
        left.filter(|&left| left > 0).map_or(self.cap, |left| left.min(self.cap)) as u32
    }
}
