//! The shapes, pictures and charts that float above a sheet, and what they cover.

use document::{Aside, Fault};

use super::Source;
use super::anchor::Anchor;
use crate::colour::Colour;
use crate::office::drawing::{self, Drawing, Scale};
use crate::office::package::Links;
use crate::office::workbook::MAX_NEIGHBOURS;
use crate::office::workbook::sheet::Sheet;
use crate::office::xml::{self, Node};

/// A sheet's drawing part.
#[derive(Default)]
pub(super) struct Floats {
    xml: String,
    links: Links,
}

impl Floats {
    pub(super) fn read(source: &mut Source) -> Result<Self, Fault> {
        let Some(part) = source.links.by_type("drawing") else { return Ok(Self::default()) };
        Ok(Self {
            xml: source.package.optional(Some(part), source.reading)?,
            links: source.package.links(part, source.reading)?,
        })
    }

    /// Lays the opaque shapes and pictures over the cells.
    pub(super) fn cover(&self, sheet: &mut Sheet, source: &mut Source) -> Result<(), Fault> {
        let root = xml::parse(&self.xml)?;
        for node in anchors(&root) {
            let Some(anchor) = Anchor::new(node, sheet) else { continue };
            let cover = anchor.sure_bounds();
            let under = sheet.cells_under(&cover, source.steps)?;
            if !under.is_empty() && anchor.is_opaque(&self.links, source) {
                sheet.cover(&under, &cover);
            }
        }
        Ok(())
    }

    pub(super) fn write(&self, sheet: &Sheet, source: &mut Source) -> Result<(), Fault> {
        let root = xml::parse(&self.xml)?;
        // A form control has a stand-in here, and is read from its VML.
        let nodes: Vec<&Node> =
            anchors(&root).filter(|node| node.find("compatExt").is_none()).collect();
        let placed: Vec<Option<Anchor>> =
            nodes.iter().map(|node| Anchor::new(node, sheet)).collect();
        let bounds = Vec::from_iter(placed.iter().map(|own| Some(own.as_ref()?.bounds.clone())));
        for (index, node) in nodes.into_iter().enumerate() {
            let own = placed[index].as_ref();
            let is_hidden =
                own.is_some_and(|own| self.is_covered(own, &placed[index + 1..], source));
            if is_hidden || !sheet.is_shown {
                drawing::hide(node, source.reading);
                continue;
            }
            let is_on_paper = sheet.is_on_paper(&bounds[..=index], source.steps);
            let scale = own.map_or(Scale::PLAIN, |own| Scale::Anchor(own.bounds.size()));
            let Source { package, reading, .. } = source;
            let around = reading.out.suspend();
            Drawing { links: &self.links, package, reading }.read_on(
                node,
                is_on_paper.then_some(Colour::WHITE),
                scale,
            )?;
            let text = reading.out.resume(around);
            // Excel folds it away with its rows, and LibreOffice draws it all the same.
            if own.is_some_and(Anchor::is_squeezed) {
                reading.out.aside(Aside::Collapsed, &text);
            } else {
                reading.out.insert(&text);
            }
        }
        Ok(())
    }

    fn is_covered(&self, own: &Anchor, later: &[Option<Anchor>], source: &mut Source) -> bool {
        let later = later.iter().take(MAX_NEIGHBOURS).flatten();
        let mut over = later.filter(|other| other.sure_bounds().contains(&own.bounds));
        // Text stands out of a box that has no room.
        !own.bounds.is_empty() && over.any(|other| other.is_opaque(&self.links, source))
    }
}

/// From the lowest to the topmost.
fn anchors<'a>(root: &'a Node) -> impl Iterator<Item = &'a Node<'a>> {
    let forms = root.elements().flat_map(|child| match child.choice() {
        Some(choice) => choice.children.as_slice(),
        None => std::slice::from_ref(child),
    });
    forms.filter(|node| !node.name.is_empty())
}
