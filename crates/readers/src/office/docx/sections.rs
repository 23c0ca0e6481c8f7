//! The body's sections, each with its page, its headers and its footers.

use std::collections::HashMap;

use document::Fault;

use super::{Context, Word, is_on, paint, twips};
use crate::office::flow::{Flow, Margin, Page, Program};
use crate::office::package::Links;
use crate::office::word::{Part, SLOTS, Story};
use crate::office::xml::{self, Node};

const REFERENCES: [&str; 2] = ["headerReference", "footerReference"];
/// The pages that a header or a footer can be for.
const PAGES: [&str; SLOTS] = ["first", "default", "even"];

/// The headers and footers of a document.
#[derive(Default)]
struct Margins<'l> {
    /// For each of [`REFERENCES`] and [`PAGES`], the part that a section has or inherits.
    current: [[Option<&'l str>; PAGES.len()]; REFERENCES.len()],
    /// By part, its place in the flow.
    indices: HashMap<&'l str, usize>,
}

impl Word<'_, '_> {
    pub(super) fn document(
        &mut self,
        root: &Node,
        settings: &Node,
        links: &Links,
    ) -> Result<Flow, Fault> {
        let body = root.child("body").ok_or(Fault::Damaged)?;
        let has_even = settings.child("evenAndOddHeaders").is_some_and(is_on);
        let mut blank = Page::default();
        // Word shows it only if the settings say so.
        let is_shown =
            settings.name.is_empty() || settings.child("displayBackgroundShape").is_some_and(is_on);
        if let Some(background) = root.child("background").filter(|_| is_shown) {
            blank.paper = paint::paper(background, self.theme);
        }
        let (mut flow, mut margins) = (Flow::new(Program::Word), Margins::default());
        let no_properties = Node::default();
        let mut story = Story::default();
        let mut parts = Vec::new();
        for node in self.unwrapped(body) {
            self.block(node, Context::new(links), &mut story)?;
            if let Some(properties) = node.at(&["pPr", "sectPr"]) {
                parts.push((properties, story.take()));
            }
        }
        parts.push((body.child("sectPr").unwrap_or(&no_properties), story.take()));

        for (properties, blocks) in parts {
            margins.update(properties, links);
            let mut indices = [[None; SLOTS]; REFERENCES.len()];
            for (side, reference) in REFERENCES.into_iter().enumerate() {
                for (index, part) in indices[side].iter_mut().zip(margins.current[side]) {
                    let Some(part) = part else { continue };
                    *index = Some(self.margin(part, reference, &mut margins, &mut flow)?);
                }
            }
            let part = Part {
                page: page(properties, blank),
                blocks,
                margins: indices,
                is_continuous: matches!(
                    properties.value("type"),
                    Some("continuous" | "nextColumn")
                ),
                is_adrift: is_adrift(properties),
                has_first: properties.child("titlePg").is_some_and(is_on),
                has_even,
                numbers_pages_anew: properties.child("pgNumType").is_some(),
            };
            part.add_to(&mut flow);
        }
        Ok(flow)
    }

    /// The place of a header or a footer in the flow. It is added the first time.
    fn margin<'l>(
        &mut self,
        part: &'l str,
        reference: &str,
        margins: &mut Margins<'l>,
        flow: &mut Flow,
    ) -> Result<usize, Fault> {
        if let Some(&index) = margins.indices.get(part) {
            return Ok(index);
        }
        let xml = self.package.optional(Some(part), self.reading)?;
        let links = self.package.links(part, self.reading)?;
        let blocks = self.story(&xml::parse(&xml)?, Context::new(&links))?;
        margins.indices.insert(part, flow.margins.len());
        flow.margins.push(Margin::new(reference == "footerReference", blocks));
        Ok(flow.margins.len() - 1)
    }
}

impl<'l> Margins<'l> {
    fn update(&mut self, section: &Node, links: &'l Links) {
        for (name, parts) in REFERENCES.into_iter().zip(&mut self.current) {
            for reference in section.all(name) {
                let pages = reference.get("type").unwrap_or("default");
                let index = PAGES.iter().position(|known| *known == pages).unwrap_or(1);
                parts[index] = links.by_id(reference.link());
            }
        }
    }
}

fn page(section: &Node, blank: Page) -> Page {
    let length = |element, name| twips(section.child(element)?, name);
    let side = |name| length("pgSz", name).filter(|side| *side > 0.0);
    let margin = |name| length("pgMar", name).map(f32::abs);
    Page {
        width: side("w").unwrap_or(blank.width),
        height: side("h").unwrap_or(blank.height),
        left: margin("left").unwrap_or(blank.left) + margin("gutter").unwrap_or(0.0),
        right: margin("right").unwrap_or(blank.right),
        top: margin("top").unwrap_or(blank.top),
        bottom: margin("bottom").unwrap_or(blank.bottom),
        header: margin("header").unwrap_or(blank.header),
        footer: margin("footer").unwrap_or(blank.footer),
        paper: blank.paper,
    }
}

/// Whether a section's text does not simply run down from the top of the page.
fn is_adrift(section: &Node) -> bool {
    section.child("cols").and_then(|columns| columns.number("num")).is_some_and(|count| count > 1)
        || section.value("vAlign").is_some_and(|align| align != "top")
        || section.value("textDirection").is_some_and(|direction| direction != "lrTb")
}
