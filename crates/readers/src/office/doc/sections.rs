//! The body's sections, each with its page, its headers and its footers.

use std::ops::Range;

use document::Fault;

use super::bytes::{Bytes, stretches};
use super::changes::{Change, Changes, section::*};
use super::file::{Subdocument, Table};
use super::{Word, points, spend};
use crate::office::flow::{Flow, Margin, Page, Program};
use crate::office::word::{Part, SLOTS};

const SECTION: usize = 12;
/// Breaks with a lower number start no page.
const NEW_PAGE: u8 = 2;
/// The texts that part notes from the body come before all headers.
const SEPARATORS: usize = 6;
/// A section's headers and footers in their order: whether each is a footer, and its slot.
const MARGINS: [(bool, usize); 6] =
    [(false, 2), (false, 1), (true, 2), (true, 1), (false, 0), (true, 0)];
/// In the document's settings, by their byte and their bit.
const HAS_EVEN_PAGES: (usize, u8) = (0, 0x01);
const SHOWS_BACKGROUND: (usize, u8) = (598, 0x80);
/// Word 6 stores only those separators whose bits are set here.
const OLD_SEPARATORS_AT: usize = 1;

impl Word<'_, '_> {
    pub(super) fn document(&mut self) -> Result<Flow, Fault> {
        let file = self.file;
        let settings = file.table(Table::Settings)?;
        let is_set = |(offset, bit)| settings.u8_at(offset) & bit != 0;
        let mut blank =
            Page { width: 612.0, height: 792.0, left: 90.0, right: 90.0, ..Page::default() };
        blank.paper =
            self.drawings.paper().filter(|_| is_set(SHOWS_BACKGROUND)).unwrap_or(blank.paper);
        let separators = match file.is_old {
            true => settings.u8_at(OLD_SEPARATORS_AT).count_ones() as usize,
            false => SEPARATORS,
        };
        let mut stories = stretches(file.table(Table::Headers)?, 0).skip(separators);

        let mut flow = Flow::new(Program::Word);
        let mut margins = [[None; SLOTS]; 2];
        for (range, changes) in self.sections()? {
            spend(size_of::<Part>() + changes.size(), self.reading)?;
            let mut stored = changes.filter(|change| change.code == OLD_MARGINS);
            let stored = stored.next().map_or(0, |change| change.operand.u8_at(0));
            for (bit, (is_footer, slot)) in MARGINS.into_iter().enumerate() {
                let is_stored = !file.is_old || stored >> bit & 1 != 0;
                let story = if is_stored { stories.next() } else { None };
                // An empty one means that of the section before.
                let Some((story, _)) = story.filter(|(story, _)| !story.is_empty()) else {
                    continue;
                };
                let blocks = self.guarded_story(file.within(Subdocument::Headers, story))?;
                margins[usize::from(is_footer)][slot] = Some(flow.margins.len());
                flow.margins.push(Margin::new(is_footer, blocks));
            }
            let mut part = Part {
                page: blank,
                blocks: self.blocks(range)?,
                margins,
                is_continuous: false,
                is_adrift: false,
                has_first: false,
                has_even: is_set(HAS_EVEN_PAGES),
                numbers_pages_anew: false,
            };
            changes.for_each(|stated| change(&mut part, stated));
            let gutter = changes.filter(|change| change.code == GUTTER).last();
            part.page.left += gutter.map_or(0.0, |gutter| points(gutter.operand.u16_at(0)));
            part.add_to(&mut flow);
        }
        let boxes = self.old_boxes()?;
        flow.sections.last_mut().ok_or(Fault::Damaged)?.blocks.extend(boxes);
        Ok(flow)
    }
}

impl<'a> Word<'a, '_> {
    /// They cover the body, whatever their table says.
    fn sections(&self) -> Result<Vec<(Range<usize>, Changes<'a>)>, Fault> {
        let (file, length) = (self.file, self.file.range(Subdocument::Body).end);
        let (mut sections, mut start) = (Vec::new(), 0);
        for (range, section) in stretches(file.table(Table::Sections)?, SECTION) {
            let end = range.end.clamp(start, length);
            sections.push((
                start..end,
                Changes::new(file.main.counted_at(section.size_at(2)), file.is_old),
            ));
            start = end;
            if end == length {
                break;
            }
        }
        match sections.last_mut() {
            Some((range, _)) => range.end = length,
            None => sections.push((0..length, Changes::new(&[], file.is_old))),
        }
        Ok(sections)
    }
}

fn change(part: &mut Part, Change { code, operand }: Change) {
    let (page, is_on) = (&mut part.page, operand.u16_at(0) != 0);
    let length = points(operand.u16_at(0));
    match code {
        BREAK => part.is_continuous = operand.u8_at(0) < NEW_PAGE,
        HAS_FIRST => part.has_first = is_on,
        NUMBERS_ANEW => part.numbers_pages_anew = is_on,
        MORE_COLUMNS | ALIGN | TEXT_FLOW => part.is_adrift |= is_on,
        WIDTH if is_on => page.width = length,
        HEIGHT if is_on => page.height = length,
        LEFT => page.left = length,
        RIGHT => page.right = length,
        TOP => page.top = points(operand.i16_at(0)).abs(),
        BOTTOM => page.bottom = points(operand.i16_at(0)).abs(),
        HEADER => page.header = length,
        FOOTER => page.footer = length,
        _ => {}
    }
}
