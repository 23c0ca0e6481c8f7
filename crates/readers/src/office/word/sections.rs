//! Word's sections, of which several may share a page, and the pages that their headers are on.

use crate::office::flow::{Block, Flow, Group, MarginUse, Page, Section};

/// How many headers a section has, and as many footers: for its first page, for odd and for even ones.
pub(in crate::office) const SLOTS: usize = 3;

/// What Word calls a section.
pub(in crate::office) struct Part {
    pub(in crate::office) page: Page,
    pub(in crate::office) blocks: Vec<Block>,
    /// Its headers and then its footers, by their places in the flow.
    pub(in crate::office) margins: [[Option<usize>; SLOTS]; 2],
    /// Whether it starts on the page of the one before.
    pub(in crate::office) is_continuous: bool,
    /// Whether its text does not simply run down from the top of the page.
    pub(in crate::office) is_adrift: bool,
    /// Whether its first page has a header and a footer of its own.
    pub(in crate::office) has_first: bool,
    /// Whether its even pages have.
    pub(in crate::office) has_even: bool,
    pub(in crate::office) numbers_pages_anew: bool,
}

impl Part {
    pub(in crate::office) fn add_to(mut self, flow: &mut Flow) {
        let before = flow.sections.last().filter(|_| self.is_continuous);
        let is_shifted = before.is_some_and(|before| before.page.left != self.page.left);
        let is_new = before.is_none();
        if is_shifted || self.is_adrift {
            self.blocks = vec![Block::Group(Group::adrift(self.blocks))];
        }
        if is_new {
            flow.sections.push(Section { page: self.page, ..Section::default() });
        }
        // Whether the first page is odd is only known at the start of the document.
        let starts_odd = flow.sections.len() == 1 && !self.numbers_pages_anew;
        let skips_first_page = [
            self.has_first.then_some(false),
            Some(self.has_first || !is_new),
            self.has_even.then_some(self.has_first || starts_odd),
        ];
        let slots =
            self.margins.into_iter().flat_map(|slots| slots.into_iter().zip(skips_first_page));
        let used = slots.filter_map(|(index, skips)| {
            Some(MarginUse { index: index?, skips_first_page: skips? })
        });
        if let Some(section) = flow.sections.last_mut() {
            section.blocks.append(&mut self.blocks);
            section.margins.extend(used);
        }
    }
}
