//! Goes through the groups once, and hands each thing to what knows it.

use std::mem;

use document::Fault;

use super::formats::ParagraphFormat;
use super::group::{Group, ends_text};
use super::sections::Sections;
use super::tree::{Node, Word};
use super::{Rtf, State};
use crate::office::flow::{Block, Inline, Margin};

/// Of notes, headers and text boxes, each in the other.
const MAX_STORIES: usize = 8;
/// Of fields and the like, which need no group each to be in the other.
const MAX_DEPTH: usize = 64;

impl<'a> Rtf<'a> {
    /// What the group says holds until its end.
    pub(super) fn walk(&mut self, group: Group<'a>, mut state: State) -> Result<(), Fault> {
        let is_root = mem::take(&mut state.is_root);
        let mut rest = group.0;
        while let Some(node) = rest.split_off_first() {
            match node {
                Node::Group(nodes) => self.walk(Group(nodes), state)?,
                Node::Word(word) => {
                    if !is_root && self.destination(*word, Group(rest), &state)? {
                        break;
                    }
                    self.word(*word, &mut state);
                }
                Node::Binary(_) => {}
                _ => self.text(&self.head.decode(node, state.letters.font(self.head)), &state),
            }
        }
        Ok(())
    }

    /// Gives whether the word has taken the rest of its group.
    fn destination(&mut self, word: Word, rest: Group<'a>, state: &State) -> Result<bool, Fault> {
        self.depth += 1;
        let outcome = if self.depth > MAX_DEPTH {
            Err(Fault::TooLarge)
        } else {
            self.take(word, rest, state)
        };
        self.depth -= 1;
        outcome
    }

    fn take(&mut self, word: Word, rest: Group<'a>, state: &State) -> Result<bool, Fault> {
        match word.name {
            "field" => self.field(rest, *state)?,
            "pict" => self.picture(rest, state),
            "shp" | "shpgrp" => self.shape(rest, *state)?,
            "do" => self.old_drawing(rest, *state)?,
            "object" => self.object(rest, *state)?,
            "shppict" | "ud" => self.walk(rest, *state)?,
            // The same text comes without Unicode and with it.
            "upr" => self.walk(rest.child("ud").unwrap_or(rest), *state)?,
            "listtext" | "pntext" => self.keep_label(rest, state.letters),
            "atnauthor" => self.author = self.head.text(rest),
            "footnote" => {
                let blocks =
                    self.story(rest, State { is_void: self.is_unseen(state), ..*state })?;
                self.put(Inline::Note(blocks), state);
            }
            "annotation" => {
                // Older versions of Word hide the mark of every comment.
                let is_void = state.is_void || state.letters.is_deleted;
                let state = State { is_void, paragraph: state.paragraph, ..State::default() };
                let (by, blocks) = (mem::take(&mut self.author), self.story(rest, state)?);
                self.put(Inline::Comment { by, blocks }, &state);
            }
            "nesttableprops" => {
                let outer = mem::take(&mut self.text.blocks.row);
                self.walk(rest, *state)?;
                self.text.blocks.row = outer;
            }
            name => match Sections::slot(name) {
                Some(slot @ (is_footer, _)) => {
                    let is_void = self.stories > 0;
                    let blocks = self.story(rest, State { is_void, ..State::default() })?;
                    if !is_void {
                        self.sections.set_margin(slot, self.flow.margins.len());
                        self.flow.margins.push(Margin::new(is_footer, blocks));
                    }
                }
                None => return Ok(self.formula(name, rest, *state)? || ends_text(word)),
            },
        }
        Ok(true)
    }

    fn word(&mut self, word: Word, state: &mut State) {
        let nested = state.paragraph.table_depth.max(2);
        match word.name {
            "par" => self.paragraph_mark(state),
            "line" | "column" => self.put(Inline::LineBreak, state),
            "page" => self.put(Inline::PageBreak, state),
            "cell" => self.end_cell(state, 1),
            "row" => self.end_row(state, 1),
            "nestcell" => self.end_cell(state, nested),
            "nestrow" => self.end_row(state, nested),
            "sect" if self.stories == 0 => self.end_section(),
            _ => {
                state.letters.set(word, self.head);
                state.paragraph.set(word, self.head);
                self.text.blocks.row.set(word, self.head);
                if self.stories == 0 {
                    self.sections.set(word);
                }
            }
        }
    }

    pub(super) fn end_section(&mut self) {
        self.settle();
        self.sections.part(self.text.blocks.take()).add_to(&mut self.flow);
    }

    /// The blocks of a group whose tables and fields are its own.
    pub(super) fn story(&mut self, group: Group<'a>, state: State) -> Result<Vec<Block>, Fault> {
        if self.stories == MAX_STORIES {
            return Err(Fault::TooLarge);
        }
        let around = mem::take(&mut self.text);
        self.stories += 1;
        self.walk(group, State { paragraph: ParagraphFormat::default(), ..state })?;
        self.stories -= 1;
        self.settle();
        Ok(mem::replace(&mut self.text, around).blocks.take())
    }
}
