//! Text, and the marks that end a paragraph, a cell or a row.

use std::mem;

use super::formats::Letters;
use super::group::Group;
use super::tree::Node;
use super::{Rtf, State};
use crate::office::flow::{self, Block, Inline, MAX_LABEL, Paragraph, Run};
use crate::office::word::Level;
use crate::symbols;

/// The label that a file gives for programs which do not count.
pub(super) struct Label {
    text: String,
    letters: Letters,
}

impl Rtf<'_> {
    pub(super) fn text(&mut self, text: &str, state: &State) {
        if self.text.fields.is_in_instruction() {
            self.text.fields.instruct(text);
        } else if state.is_hidden() {
            self.reading.out.hide(text);
        } else {
            let format = state.letters.format(self.head);
            let text = text.replace(|sign: char| sign.is_control() && !sign.is_whitespace(), "");
            let text = format.shown(&text.replace(['\u{b}', '\u{c}'], " "));
            self.put(Inline::Run(Run::exact(text, format.look())), state);
        }
    }

    pub(super) fn put(&mut self, inline: Inline, state: &State) {
        if !self.is_unseen(state) {
            self.text.inlines.push(inline);
            self.text.last = *state;
        }
    }

    pub(super) fn is_unseen(&self, state: &State) -> bool {
        state.is_hidden() || self.text.fields.is_in_instruction()
    }

    /// Keeps a `\listtext` or a `\pntext` for the end of its paragraph.
    pub(super) fn keep_label(&mut self, group: Group, mut letters: Letters) {
        let mut text = String::new();
        self.gather_label(group, &mut letters, &mut text);
        self.text.label =
            Some(Label { text: text.trim().chars().take(MAX_LABEL).collect(), letters });
    }

    fn gather_label(&self, group: Group, letters: &mut Letters, text: &mut String) {
        for node in group.0 {
            match node {
                Node::Group(nodes) => self.gather_label(Group(nodes), letters, text),
                Node::Word(word) if text.trim_start().is_empty() => letters.set(*word, self.head),
                _ if text.len() > MAX_LABEL => return,
                _ => *text += self.head.decode(node, letters.font(self.head)).trim_start(),
            }
        }
    }

    /// Ends a paragraph that has no mark of its own, if there is one.
    pub(super) fn settle(&mut self) {
        if !self.text.inlines.is_empty() {
            let last = self.text.last;
            self.end_paragraph(&last, last.paragraph.table_depth);
        }
    }

    /// A `\par`. One that is deleted joins its paragraph to the next.
    pub(super) fn paragraph_mark(&mut self, state: &State) {
        let is_gone = state.letters.is_deleted || state.is_hidden() && self.text.inlines.is_empty();
        if is_gone || self.text.fields.is_in_instruction() {
            self.text.label = None;
        } else {
            self.end_paragraph(state, state.paragraph.table_depth);
        }
    }

    pub(super) fn end_cell(&mut self, state: &State, depth: usize) {
        self.end_paragraph(state, depth);
        self.text.blocks.end_cell(depth);
    }

    pub(super) fn end_row(&mut self, state: &State, depth: usize) {
        if !self.text.inlines.is_empty() {
            self.end_paragraph(state, depth);
        }
        self.text.blocks.end_row(depth);
    }

    fn end_paragraph(&mut self, state: &State, table_depth: usize) {
        let format = &state.paragraph;
        let label = self.label(state);
        let story = self.text.blocks.story(table_depth);
        let mut inlines = mem::take(&mut story.carried);
        inlines.extend(format.starts_page.then_some(Inline::PageBreak));
        inlines.append(&mut self.text.inlines);
        if format.is_initial && inlines.len() <= MAX_LABEL {
            return story.carry_initial(inlines);
        }
        let block = Block::Paragraph(Paragraph {
            heading: format.heading(),
            depth: label.as_ref().map(|_| format.list_depth),
            label: label.flatten().map(Box::new),
            is_collapsed: false,
            format: format.settle(state.letters.format(self.head).look().size),
            inlines,
        });
        story.push(if format.is_framed {
            let height = format.frame_height;
            Block::Group(flow::Group { height, ..flow::Group::adrift(vec![block]) })
        } else {
            block
        });
    }

    /// Nothing outside a list, and no run for a plain bullet.
    fn label(&mut self, state: &State) -> Option<Option<Run>> {
        let given = self.text.label.take();
        let (list, depth) = (state.paragraph.list, state.paragraph.list_depth);
        if let Some((text, level)) = list.and_then(|list| self.lists.next(list, depth)) {
            let mut letters = state.letters;
            level.words.iter().for_each(|word| letters.set(*word, self.head));
            return Some(letters.format(self.head).label(&text, level.is_bullet()));
        }
        let Label { text, letters } = given.filter(|label| !label.text.is_empty())?;
        let is_bullet = text == "o"
            || !text.contains(char::is_alphanumeric)
            || letters.font(self.head).is_some_and(|font| symbols::has_signs(&font.name));
        Some(letters.format(self.head).label(&text, is_bullet))
    }
}
