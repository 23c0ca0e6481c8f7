//! An OpenDocument text with its changes accepted.

mod clip;
mod drawing;
mod fields;
mod lists;
pub(super) mod look;
mod pages;
mod paragraph;
pub(super) mod styles;
mod table;
#[cfg(test)]
mod tests;

use document::Fault;

pub(super) use self::clip::crop;
pub(super) use self::drawing::{is_drawing, is_shown_as_it_is};
pub(super) use self::fields::Declarations;
use self::fields::is_hidden_by_condition;
use self::lists::Lists;
use self::look::Appearance;
use self::styles::{Style, Styles};
use crate::office::flow::{Block, Group, Paragraph, Pictures};
use crate::office::package::Package;
use crate::office::xml::Node;
use crate::reading::Reading;

/// `content` and `shared` are the roots of `content.xml` and `styles.xml`.
pub(super) fn read(
    content: &Node,
    shared: &Node,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let body = content.at(&["body", "text"]).ok_or(Fault::Unsupported)?;
    let mut text = Text {
        styles: Styles::new(shared, content),
        declarations: Declarations::new(body),
        lists: Lists::default(),
        package,
        reading,
        pictures: Pictures::default(),
        page_starts: Vec::new(),
        depth: 0,
        body_blocks: 0,
        shape: None,
    };
    text.document(body, shared)?.read(package, reading)
}

/// Turns the elements of a document into blocks.
struct Text<'a, 'p> {
    styles: Styles<'a>,
    declarations: Declarations<'a>,
    lists: Lists<'a>,
    package: &'a mut Package<'p>,
    reading: &'a mut Reading,
    pictures: Pictures,
    /// Where the body changes its master page.
    page_starts: Vec<PageStart<'a>>,
    /// How many cells, frames, notes and groups the block at hand is in.
    depth: usize,
    /// How many blocks the body had when the outermost of those began.
    body_blocks: usize,
    /// What the drawn shape that it is in gives its text, which has fewer properties than a frame's.
    shape: Option<Appearance<'a>>,
}

struct PageStart<'a> {
    /// How many of the body's blocks come before it.
    blocks: usize,
    master: &'a str,
    /// Whether its first page is known to be a right one.
    is_odd: bool,
}

impl<'a> Text<'a, '_> {
    /// The blocks of a cell, a frame, a note, a header or a footer, where no list is open.
    fn story(&mut self, parent: &Node) -> Result<Vec<Block>, Fault> {
        let (open, starts) = (self.lists.open.take(), self.page_starts.len());
        let blocks = self.nested(parent);
        self.page_starts.truncate(starts);
        self.lists.open = open;
        blocks
    }

    fn nested(&mut self, parent: &Node) -> Result<Vec<Block>, Fault> {
        let mut blocks = Vec::new();
        self.depth += 1;
        self.blocks(parent, &mut blocks)?;
        self.depth -= 1;
        Ok(blocks)
    }

    fn blocks(&mut self, parent: &Node, blocks: &mut Vec<Block>) -> Result<(), Fault> {
        parent.elements().try_for_each(|node| self.block(node, blocks))
    }

    fn block(&mut self, node: &Node, blocks: &mut Vec<Block>) -> Result<(), Fault> {
        if self.depth == 0 {
            self.body_blocks = blocks.len();
        }
        match node.name {
            "p" | "h" => self.paragraph(node, blocks)?,
            "list" => self.list(node, blocks)?,
            "numbered-paragraph" => self.numbered_paragraph(node, blocks)?,
            "table" => self.table(node, blocks)?,
            "section" => self.section(node, blocks)?,
            "tracked-changes" => self.hide(node),
            "forms" | "number" => {}
            // An index's source is the pattern of its entries.
            name if name.ends_with("-source") => {}
            name if drawing::is_drawing(name) => {
                let inlines = vec![self.drawing(node)?];
                blocks.push(Block::Paragraph(Paragraph::of_no_height(inlines)));
            }
            _ => self.blocks(node, blocks)?,
        }
        Ok(())
    }

    fn section(&mut self, section: &Node, blocks: &mut Vec<Block>) -> Result<(), Fault> {
        let is_hidden = match section.get("display") {
            Some("none") => true,
            Some("condition") => is_hidden_by_condition(section, &self.declarations),
            _ => false,
        };
        if is_hidden {
            self.hide(section);
            return Ok(());
        }
        let style = self.styles.of(section, "section");
        let fill = style.fill();
        let is_adrift = style.has_columns();
        if fill.is_none() && !is_adrift {
            return self.blocks(section, blocks);
        }
        let group = Group { is_adrift, ..Group::plain(self.nested(section)?) };
        blocks.push(Block::Group(Group { fill: fill.unwrap_or(group.fill), ..group }));
        Ok(())
    }

    /// Notes the master page that a style starts, if it starts one.
    fn start_page(&mut self, style: &Style<'a>) {
        if let Some(master) =
            style.attribute("master-page-name").filter(|master| !master.is_empty())
        {
            let number = style.get("page-number").and_then(|number| number.parse::<u32>().ok());
            let is_odd = number.map_or(self.body_blocks == 0, |number| number % 2 == 1);
            self.page_starts.push(PageStart { blocks: self.body_blocks, master, is_odd });
        }
    }

    /// Counts all text in an element as hidden.
    fn hide(&mut self, node: &Node) {
        match node.name {
            "" => self.reading.out.hide(&node.raw),
            "binary-data" | "change-info" => {}
            _ => node.children.iter().for_each(|child| self.hide(child)),
        }
    }
}
