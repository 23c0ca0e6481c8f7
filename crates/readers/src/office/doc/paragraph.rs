//! Paragraphs: their styles, their numbers, and the cells and rows that they end.

use std::mem;
use std::ops::Range;

use document::Fault;

use super::bytes::Bytes;
use super::changes::{Change, Changes, paragraph};
use super::formats::ParagraphFormat;
use super::row::Row;
use super::table::Nest;
use super::{Word, spend};
use crate::office::flow::{Align, Block, Format, Group, Inline, Paragraph, Run};
use crate::office::word::{OUTLINE_LEVELS, RunFormat};

const CELL_MARK: u16 = 0x07;
const SECTION_MARK: u16 = 0x0c;
pub(super) const PARAGRAPH_MARK: u16 = 0x0d;
/// A list of changes in the data stream may point to a further one.
const MAX_FURTHER_LISTS: usize = 4;

impl<'a> Word<'a, '_> {
    pub(super) fn blocks(&mut self, mut range: Range<usize>) -> Result<Vec<Block>, Fault> {
        let mut nest = Nest::default();
        while !range.is_empty() {
            let is_mark = |unit: &u16| matches!(*unit, PARAGRAPH_MARK | CELL_MARK);
            let mark = self.text.units(range.clone()).iter().position(is_mark);
            let end = mark.map_or(range.end, |mark| range.start + mark + 1);
            self.paragraph(range.start..end, &mut nest)?;
            range.start = end;
        }
        nest.finish(&mut self.reading.out)
    }

    fn paragraph(&mut self, range: Range<usize>, nest: &mut Nest) -> Result<(), Fault> {
        spend(size_of::<Block>() + range.len(), self.reading)?;
        let mark_at = range.end - 1;
        let last = self.text.units(mark_at..range.end).first().copied();
        let has_mark = matches!(last, Some(PARAGRAPH_MARK | CELL_MARK | SECTION_MARK));
        let (stored_style, changes) = self.text.paragraph(mark_at)?;
        let changes = self.gathered(changes)?;
        let restyled = changes.iter().rfind(|change| change.code == paragraph::STYLE);
        let style = restyled.map_or(stored_style, |change| change.operand.u16_at(0));
        let style = self.styles.of_paragraph(style);
        let mut format = style.paragraph;
        changes.iter().for_each(|change| format.change(*change));

        let story = nest.enter(format.tables(), &mut self.reading.out)?;
        let mut inlines = mem::take(&mut story.carried);
        if format.starts_page && format.tables() == 0 {
            inlines.push(Inline::PageBreak);
        }
        self.inlines(range.start..range.end - usize::from(has_mark), style.run, &mut inlines)?;
        let (mark, _) = self.characters(mark_at, style.run)?;
        let ends_cell = last == Some(CELL_MARK) || format.ends_inner_cell;
        let is_joined = mark.is_deleted
            || mark.is_hidden() && inlines.is_empty()
            || self.fields.is_in_instruction();
        if format.is_initial {
            story.carry_initial(inlines);
        } else if is_joined || format.ends_row {
            story.carried = inlines;
        } else {
            let outline = format.outline_level.map(usize::from);
            let outline = outline.filter(|level| *level < OUTLINE_LEVELS).map(|level| level + 1);
            let (depth, label) = self.label(&format, mark.format)?.unzip();
            let align = if format.is_right_to_left { Align::Unknown } else { format.set.align };
            let paragraph = Paragraph {
                heading: style.heading.or(outline),
                depth,
                label: label.flatten().map(Box::new),
                is_collapsed: false,
                format: Format { size: mark.format.look().size, align, ..format.set },
                inlines,
            };
            story.push(framed(paragraph, &format));
        }
        if format.ends_row {
            nest.end_row(&Row::new(&changes, self.file.is_old), &mut self.reading.out);
        } else if ends_cell {
            nest.end_cell();
        }
        Ok(())
    }

    /// A paragraph's changes, with those that did not fit into their page.
    fn gathered(&mut self, lists: [Changes<'a>; 2]) -> Result<Vec<Change<'a>>, Fault> {
        let (mut open, mut gathered) = (Vec::from_iter(lists.into_iter().rev()), Vec::new());
        spend(lists[0].size() + lists[1].size(), self.reading)?;
        let mut further = 0;
        while let Some(list) = open.last_mut() {
            match list.next() {
                Some(Change {
                    code: paragraph::MORE | paragraph::MORE_80 | paragraph::MORE_OF_TABLE,
                    operand,
                }) if further < MAX_FURTHER_LISTS => {
                    let more = self.file.data.counted_at(operand.size_at(0));
                    spend(more.len(), self.reading)?;
                    open.push(Changes::new(more, false));
                    further += 1;
                }
                Some(change) => gathered.push(change),
                None => drop(open.pop()),
            }
        }
        Ok(gathered)
    }

    /// Counts a paragraph in its list. Gives its depth there, and its label unless that is a bullet.
    fn label(
        &mut self,
        format: &ParagraphFormat,
        mark: RunFormat<'a>,
    ) -> Result<Option<(usize, Option<Run>)>, Fault> {
        let old_label = self.old_lists.next(format, self.fonts, mark);
        let depth = format.depth.into();
        let Some((text, level)) = self.lists.next(format.list, depth) else { return Ok(old_label) };
        spend(size_of::<Run>() + text.len() + level.changes.size(), self.reading)?;
        let label = self.styles.changed(mark, level.changes).label(&text, level.has_bullet);
        Ok(Some((depth, label)))
    }
}

/// A frame takes its paragraph out of the flow. In a table, it is that of the whole table.
fn framed(paragraph: Paragraph, format: &ParagraphFormat) -> Block {
    let block = Block::Paragraph(paragraph);
    let height = format.frame_height.filter(|_| format.tables() == 0);
    if format.is_framed || height.is_some() {
        Block::Group(Group { height, ..Group::adrift(vec![block]) })
    } else {
        block
    }
}
