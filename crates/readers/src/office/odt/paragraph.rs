//! A paragraph or a heading, and what it holds.

use document::Fault;

use super::fields::is_hidden_by_condition;
use super::look::Appearance;
use super::styles::{Style, length, share};
use super::{Text, drawing};
use crate::office::flow::{Align, Block, Format, Inline, Line, Paragraph, Run};
use crate::office::theme::Fill;
use crate::office::xml::Node;

/// A `text:s` gives no more.
const MAX_SPACES: i64 = 80;
const HEADING_LEVELS: i64 = 10;
/// In points. A drawn shape shows nothing of a line that is no higher.
const FLAT_LINE: f32 = 1.0;
/// The fields that a drawn shape shows nothing for.
const BODY_FIELDS: [&str; 6] =
    ["conditional-text", "hidden-text", "sequence", "text-input", "title", "variable-set"];

impl<'a> Text<'a, '_> {
    pub(super) fn paragraph(&mut self, node: &Node, blocks: &mut Vec<Block>) -> Result<(), Fault> {
        let style = self.styles.of(node, "paragraph");
        let appearance = match self.shape {
            Some(shape) => shape.under_direct(&style),
            None => Appearance::default().in_paragraph(&style),
        };
        let mut format = format(&style, appearance.look().size);
        let is_hidden = match self.shape {
            Some(_) => matches!(format.line, Line::Exactly(height) if height <= FLAT_LINE),
            None => self.is_hidden_paragraph(node),
        };
        if is_hidden {
            self.hide(node);
            return Ok(());
        }
        self.start_page(&style);
        let level = node.number("outline-level").unwrap_or(1).clamp(1, HEADING_LEVELS) as usize;
        let heading = (node.name == "h").then_some(level);
        let label = self.label(node, heading, &style);

        let breaks = |side| matches!(style.get(side), Some("page" | "even-page" | "odd-page"));
        let mut inlines = Vec::new();
        inlines.extend(breaks("break-before").then_some(Inline::PageBreak));
        self.inlines(node, appearance, &mut inlines)?;
        inlines.extend(breaks("break-after").then_some(Inline::PageBreak));
        if self.shape.is_some() {
            format = Format { fill: Fill::None, left: 0.0, right: 0.0, first: 0.0, ..format };
        }
        blocks.push(Block::Paragraph(Paragraph {
            heading,
            depth: label.as_ref().map(|label| label.depth),
            label: label.and_then(|label| label.run(appearance, &self.styles)).map(Box::new),
            is_collapsed: node.get("outline-content-visible") == Some("false"),
            format,
            inlines,
        }));
        Ok(())
    }

    fn spanned(&self, span: &Node, around: Appearance<'a>) -> Appearance<'a> {
        let style = self.styles.of(span, "text");
        if self.shape.is_some() { around.under_direct(&style) } else { around.in_span(&style) }
    }

    /// Whether a field in the paragraph, or in its spans, hides all of it.
    fn is_hidden_paragraph(&self, parent: &Node) -> bool {
        parent.elements().any(|node| match node.name {
            "hidden-paragraph" => is_hidden_by_condition(node, &self.declarations),
            "span" | "a" => self.is_hidden_paragraph(node),
            _ => false,
        })
    }

    fn inlines(
        &mut self,
        parent: &Node,
        mut appearance: Appearance<'a>,
        inlines: &mut Vec<Inline>,
    ) -> Result<(), Fault> {
        let mut texts = parent.children.iter().filter(|node| !drawing::is_drawing(node.name));
        appearance.fills_paragraph = appearance.fills_paragraph && texts.nth(1).is_none();
        parent.children.iter().try_for_each(|node| self.inline(node, appearance, inlines))
    }

    fn inline(
        &mut self,
        node: &Node,
        appearance: Appearance<'a>,
        inlines: &mut Vec<Inline>,
    ) -> Result<(), Fault> {
        let vanishes = appearance.vanishes && self.shape.is_none();
        let exact = |text: &str| Inline::Run(Run::exact(text, appearance.look()));
        match node.name {
            "span" => self.inlines(node, self.spanned(node, appearance), inlines)?,
            "a" => {
                inlines.push(Inline::LinkStart);
                self.inlines(node, self.spanned(node, appearance), inlines)?;
                inlines.push(Inline::LinkEnd(node.label("href")));
            }
            // What is anchored to the paragraph or to the page stays when its text vanishes.
            name if drawing::is_drawing(name)
                && matches!(node.get("anchor-type"), Some("paragraph" | "page")) =>
            {
                inlines.push(self.drawing(node)?);
            }
            _ if vanishes && node.elements().next().is_none() => self.hide(node),
            "" => inlines.push(Inline::Run(appearance.run(&node.raw, &self.styles))),
            "s" => inlines.push(exact(
                &" ".repeat(node.number("c").unwrap_or(1).clamp(1, MAX_SPACES) as usize),
            )),
            "tab" => inlines.push(exact("\t")),
            "line-break" => inlines.push(Inline::LineBreak),
            "number" | "binary-data" | "event-listeners" => {}
            "script" if node.get("language").or(node.get("href")).is_some() => self.hide(node),
            name if self.shape.is_some() && BODY_FIELDS.contains(&name) => self.hide(node),
            "note" | "annotation" | "control" if vanishes => self.hide(node),
            "note" => {
                let blocks = node.child("note-body").map(|body| self.story(body)).transpose()?;
                inlines.extend(blocks.map(Inline::Note));
            }
            "annotation" => {
                let by =
                    node.child("creator").map(|creator| creator.text().into()).unwrap_or_default();
                inlines.push(Inline::Comment { by, blocks: self.story(node)? });
            }
            "ruby-text" => {
                inlines.push(exact("("));
                self.inlines(node, appearance, inlines)?;
                inlines.push(exact(")"));
            }
            "control" => {
                inlines.extend(self.declarations.control(node).into_iter().map(Inline::Run))
            }
            name if drawing::is_drawing(name) && vanishes => self.hide(node),
            name if drawing::is_drawing(name) => inlines.push(self.drawing(node)?),
            _ => match self.declarations.field(node) {
                Some(shown) if shown.is_empty() => self.hide(node),
                Some(shown) => inlines.push(Inline::Run(appearance.run(&shown, &self.styles))),
                None => self.inlines(node, appearance, inlines)?,
            },
        }
        Ok(())
    }
}

fn format(style: &Style, size: f32) -> Format {
    let margin = |side| style.length(side).or(style.length("margin")).unwrap_or(0.0);
    let height = style.get("line-height");
    let line = (height.and_then(share).map(Line::Times))
        .or(height.and_then(length).filter(|height| *height > 0.0).map(Line::Exactly))
        .or(style.length("line-height-at-least").map(Line::AtLeast));
    let align = match style.get("text-align") {
        _ if style.get("writing-mode").is_some_and(|mode| mode.starts_with("rl")) => Align::Unknown,
        Some("center") => Align::Centre,
        Some("end" | "right") => Align::End,
        _ => Align::Start,
    };
    Format {
        left: margin("margin-left"),
        right: margin("margin-right"),
        first: style.length("text-indent").unwrap_or(0.0),
        before: margin("margin-top"),
        after: margin("margin-bottom"),
        line: line.unwrap_or(Line::Times(1.0)),
        align,
        fill: style.fill().unwrap_or(Fill::None),
        size,
    }
}
