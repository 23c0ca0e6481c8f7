//! A paragraph: its styles, its number and what it holds.

use std::mem;

use document::Fault;

use super::formats::ParagraphFormat;
use super::numbering::Label;
use super::run::Line;
use super::styles::Style;
use super::{Context, Word, twips};
use crate::office::flow::{Block, Group, Inline, Paragraph, Run};
use crate::office::word::{OUTLINE_LEVELS, RunFormat, Story};
use crate::office::xml::Node;

impl Word<'_, '_> {
    pub(super) fn paragraph(
        &mut self,
        node: &Node,
        context: Context,
        story: &mut Story,
    ) -> Result<(), Fault> {
        let properties = node.child("pPr");
        let style =
            self.styles.get("paragraph", properties.and_then(|own| own.value("pStyle")), None);
        let around = context.around.copied().unwrap_or_default().or(self.styles.defaults);
        let format = ParagraphFormat::of(node, self.theme).or(style.paragraph).or(around.paragraph);
        let mut line = Line {
            context,
            style: style.run,
            base: around.run,
            inlines: mem::take(&mut story.carried),
        };
        if format.starts_page == Some(true) {
            line.inlines.push(Inline::PageBreak);
        }
        self.inlines(node, &mut line)?;

        let mark = self.run_format(properties.unwrap_or(node), &line);
        let ending = properties.and_then(|own| own.child("rPr"));
        let is_deleted =
            ending.is_some_and(|ending| ending.child("del").or(ending.child("moveFrom")).is_some());
        let is_initial = format
            .frame
            .is_some_and(|frame| matches!(frame.get("dropCap"), Some("drop" | "margin")));
        if is_initial {
            story.carry_initial(line.inlines);
            return Ok(());
        }
        if is_deleted || mark.vanishes == Some(true) && line.inlines.is_empty() {
            story.carried = line.inlines;
            return Ok(());
        }

        let outline = format.outline_level.filter(|level| *level < OUTLINE_LEVELS);
        let label = format.list.and_then(|list| self.numbering.next(list, format.depth, style.id));
        let paragraph = Paragraph {
            heading: style
                .heading
                .or(outline.map(|level| level + 1))
                .map(|level| level.min(OUTLINE_LEVELS)),
            depth: label.as_ref().map(|label| label.depth),
            label: label.and_then(|label| self.label(label, mark)).map(Box::new),
            is_collapsed: format.is_collapsed == Some(true),
            format: format.settle(mark.look().size),
            inlines: line.inlines,
        };
        story.push(framed(paragraph, format.frame));
        Ok(())
    }

    /// A run or a formula that stands where a paragraph should.
    pub(super) fn stray(
        &mut self,
        node: &Node,
        context: Context,
        story: &mut Story,
    ) -> Result<(), Fault> {
        let Style { run: base, .. } = self.styles.defaults;
        let mut line = Line {
            context,
            style: RunFormat::default(),
            base,
            inlines: mem::take(&mut story.carried),
        };
        self.inline(node, &mut line)?;
        story.carried = line.inlines;
        Ok(())
    }

    /// A label looks as its paragraph's mark does, but for what its level says.
    fn label(&self, label: Label, mark: RunFormat) -> Option<Run> {
        RunFormat::of(label.level, self.theme).or(mark).label(&label.text, label.is_bullet)
    }
}

/// A frame takes its paragraph out of the flow.
fn framed(paragraph: Paragraph, frame: Option<&Node>) -> Block {
    let block = Block::Paragraph(paragraph);
    let Some(frame) = frame else { return block };
    let height =
        twips(frame, "h").filter(|height| frame.get("hRule") == Some("exact") && *height > 0.0);
    Block::Group(Group { height, ..Group::adrift(vec![block]) })
}
