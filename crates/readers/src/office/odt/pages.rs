//! The master pages that the body uses, with their headers and footers.

use std::collections::HashMap;
use std::mem;

use document::Fault;

use super::Text;
use super::styles::Style;
use crate::colour::Colour;
use crate::office::flow::{Block, Flow, Group, Margin, MarginUse, Page, Program, Section, over};
use crate::office::theme::Fill;
use crate::office::xml::Node;

/// Master pages may follow each other in a ring.
const MAX_FOLLOWERS: usize = 8;

/// A master page, with its headers and footers added to the flow.
struct Master<'a> {
    page: Page,
    next: Option<&'a str>,
    margins: Vec<MarginUse>,
    /// Those for left pages only.
    left_margins: Vec<MarginUse>,
}

impl<'a> Text<'a, '_> {
    pub(super) fn document(&mut self, body: &Node, shared: &'a Node<'a>) -> Result<Flow, Fault> {
        let mut blocks = Vec::new();
        self.blocks(body, &mut blocks)?;
        let starts = mem::take(&mut self.page_starts);
        self.styles.is_in_body = false;

        let (mut flow, mut masters) = (Flow::new(Program::Writer), HashMap::new());
        let mut usual = "";
        for node in shared.all("master-styles").flat_map(|styles| styles.all("master-page")) {
            let name = node.get("name").unwrap_or_default();
            if masters.is_empty() || name == "Standard" {
                usual = name;
            }
            masters.insert(name, self.master(node, &mut flow)?);
        }
        for start in starts.iter().rev() {
            let name = if masters.contains_key(start.master) { start.master } else { usual };
            let own = blocks.split_off(start.blocks.min(blocks.len()));
            flow.sections.push(section(&masters, name, start.is_odd, own));
        }
        match flow.sections.last_mut() {
            Some(first) if !blocks.iter().any(Block::has_height) => {
                blocks.append(&mut first.blocks);
                first.blocks = blocks;
            }
            _ => flow.sections.push(section(&masters, usual, true, blocks)),
        }
        flow.sections.reverse();
        Ok(flow)
    }

    /// LibreOffice heeds `display` only where a header or a footer stands in for the usual one.
    fn master(&mut self, node: &'a Node<'a>, flow: &mut Flow) -> Result<Master<'a>, Fault> {
        let layout =
            node.get("page-layout-name").and_then(|name| self.styles.find("page-layout", name));
        let mut master = Master {
            page: self.page(node),
            next: node.get("next-style-name"),
            margins: Vec::new(),
            left_margins: Vec::new(),
        };
        for kind in ["header", "footer"] {
            let variant = |pages: &str| {
                let is_on =
                    |margin: &&Node| pages.is_empty() || margin.get("display") != Some("false");
                node.child(&format!("{kind}{pages}")).filter(is_on)
            };
            let style = layout.and_then(|layout| layout.child(&format!("{kind}-style")));
            let fill = style.and_then(|style| Style::alone(style, "header-footer").fill());
            for pages in ["-first", "", "-left"] {
                let Some(content) = variant(pages) else { continue };
                let skips_first_page = pages != "-first" && variant("-first").is_some();
                let uses =
                    if pages == "-left" { &mut master.left_margins } else { &mut master.margins };
                uses.push(MarginUse { index: flow.margins.len(), skips_first_page });
                let group = Group {
                    fill: fill.unwrap_or(Fill::None),
                    ..Group::plain(self.story(content)?)
                };
                flow.margins.push(Margin::new(kind == "footer", vec![Block::Group(group)]));
            }
        }
        Ok(master)
    }

    fn page(&self, master: &Node) -> Page {
        let blank = Page::default();
        let layout = self.styles.named(master.get("page-layout-name"), "page-layout");
        let side = |name| layout.length(name).filter(|side| *side > 0.0);
        let margin = |name| layout.length(name).or(layout.length("margin")).unwrap_or(0.0);
        let drawn =
            self.styles.of(master, "drawing-page").fill().filter(|fill| *fill != Fill::None);
        Page {
            width: side("page-width").unwrap_or(blank.width),
            height: side("page-height").unwrap_or(blank.height),
            left: margin("margin-left"),
            right: margin("margin-right"),
            top: margin("margin-top"),
            bottom: margin("margin-bottom"),
            header: margin("margin-top"),
            footer: margin("margin-bottom"),
            paper: over(drawn.or(layout.fill()).unwrap_or(Fill::None), Fill::Solid(Colour::WHITE)),
        }
    }
}

/// Blocks on the master page of this name, and on those that follow it.
fn section(
    masters: &HashMap<&str, Master>,
    name: &str,
    starts_odd: bool,
    blocks: Vec<Block>,
) -> Section {
    let first = masters.get(name);
    let page = first.map(|master| master.page).unwrap_or_default();
    let mut section = Section { page, margins: Vec::new(), blocks };
    let followers = std::iter::successors(first, |master| masters.get(master.next?));
    for (index, master) in followers.take(MAX_FOLLOWERS).enumerate() {
        for (uses, is_later) in
            [(&master.margins, index > 0), (&master.left_margins, index > 0 || starts_odd)]
        {
            let placed = |used: &MarginUse| MarginUse {
                skips_first_page: used.skips_first_page || is_later,
                ..*used
            };
            section.margins.extend(uses.iter().map(placed));
        }
        if master.page.paper != page.paper {
            section.page.paper = Fill::Unknown;
        }
    }
    section
}
