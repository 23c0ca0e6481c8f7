//! Blocks, and the paragraphs among them that run on into the next.

use std::mem;

use crate::office::flow::{Block, Inline, Paragraph};

/// The runs of a large initial. Those before them were handed on by other paragraphs.
const MAX_INITIAL: usize = 16;

/// The blocks of a body, a cell, a text box or a note, while they are gathered.
#[derive(Default)]
pub(in crate::office) struct Story {
    blocks: Vec<Block>,
    /// What paragraphs without an end of their own hand on to the next.
    pub(in crate::office) carried: Vec<Inline>,
}

impl Story {
    pub(in crate::office) fn push(&mut self, block: Block) {
        self.settle();
        self.blocks.push(block);
    }

    /// Hands on a large initial, which is lowered into its lines and still reads as their first letter.
    pub(in crate::office) fn carry_initial(&mut self, inlines: Vec<Inline>) {
        self.carried = inlines;
        for inline in self.carried.iter_mut().rev().take(MAX_INITIAL) {
            if let Inline::Run(run) = inline {
                run.look.rise = 0.0;
            }
        }
    }

    /// Takes the blocks so far.
    pub(in crate::office) fn take(&mut self) -> Vec<Block> {
        self.settle();
        mem::take(&mut self.blocks)
    }

    fn settle(&mut self) {
        if !self.carried.is_empty() {
            let inlines = mem::take(&mut self.carried);
            self.blocks.push(Block::Paragraph(Paragraph { inlines, ..Paragraph::default() }));
        }
    }
}
