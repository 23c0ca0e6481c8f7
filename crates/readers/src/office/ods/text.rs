//! The paragraphs of a cell, a comment or a shape.

use std::rc::Rc;

use super::styles::Looks;
use crate::office::odt::look::Appearance;
use crate::office::workbook::styles::Font;
use crate::office::workbook::text::{Text, tidy};
use crate::office::xml::Node;

/// A `text:s` gives no more.
const MAX_SPACES: i64 = 80;

pub(super) fn paragraphs<'a>(cell: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    cell.children.iter().filter(|child| matches!(child.name, "p" | "h"))
}

/// Only its spans have fonts of their own.
pub(super) fn of_cell(cell: &Node, style: u32, looks: &Looks) -> Text {
    let mut pen = Pen { text: Text::default(), looks };
    for (index, paragraph) in paragraphs(cell).enumerate() {
        if index > 0 {
            pen.text.push("\n", None);
        }
        pen.inlines(paragraph, looks.appearance(style), &None);
    }
    pen.text
}

pub(super) fn of_shape(shape: &Node, looks: &Looks) -> Text {
    let mut pen = Pen { text: Text::default(), looks };
    let appearance = Appearance::default().in_shape(&looks.styles.of(shape, "graphic"));
    pen.blocks(shape, appearance);
    pen.text
}

struct Pen<'l, 'a> {
    text: Text,
    looks: &'l Looks<'a>,
}

impl<'a> Pen<'_, 'a> {
    fn blocks(&mut self, parent: &Node, appearance: Appearance<'a>) {
        for node in parent.elements() {
            match node.name {
                "p" | "h" => {
                    let own = appearance.under_direct(&self.looks.styles.of(node, "paragraph"));
                    self.inlines(node, own, &Some(self.looks.font(own).into()));
                    self.text.push("\n", None);
                }
                "text-box" | "image" | "list" | "list-item" | "list-header" => {
                    self.blocks(node, appearance)
                }
                _ => {}
            }
        }
    }

    fn inlines(&mut self, parent: &Node, appearance: Appearance<'a>, font: &Option<Rc<Font>>) {
        for node in &parent.children {
            let mut put = |words: &str| self.text.push(words, font.clone());
            match node.name {
                "" => put(&tidy(node.raw.to_string())),
                "s" => {
                    put(&" ".repeat(node.number("c").unwrap_or(1).clamp(1, MAX_SPACES) as usize))
                }
                "tab" => put("\t"),
                "line-break" => put("\n"),
                "span" => {
                    let own = appearance.in_shape(&self.looks.styles.of(node, "text"));
                    self.inlines(node, own, &Some(self.looks.font(own).into()));
                }
                "a" => {
                    self.text.open_link();
                    self.inlines(node, appearance, font);
                    self.text.close_link(&node.label("href"));
                }
                "date" | "time" | "title" | "sheet-name" | "ruby" | "ruby-base" => {
                    self.inlines(node, appearance, font)
                }
                // A spreadsheet shows no other field.
                _ => {}
            }
        }
    }
}
