//! The shapes, pictures and charts that float above a sheet, and what they cover.

use std::collections::HashMap;

use document::{Aside, Cell, Fault};

use super::Source;
use super::anchor::Anchor;
use super::bounds::Bounds;
use super::sheet::Sheet;
use crate::colour::Colour;
use crate::office::drawing::{self, Drawing};
use crate::office::package::Links;
use crate::office::theme::Fill;
use crate::office::xml::{self, Node};

/// A shape is compared with so many of those before and after it.
const MAX_NEIGHBOURS: usize = 64;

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

    /// For each cell that an opaque shape or picture touches, the one that covers most of it.
    pub(super) fn covers(
        &self,
        sheet: &Sheet,
        source: &mut Source,
    ) -> Result<HashMap<Cell, Bounds>, Fault> {
        let mut covers = HashMap::new();
        let root = xml::parse(&self.xml)?;
        for anchor in anchors(&root).filter_map(|node| Anchor::new(node, sheet)) {
            let cover = anchor.sure_bounds();
            let under = sheet.cells.within(sheet.area_under(&cover), source.steps);
            let under = under.ok_or(Fault::TooLarge)?;
            if under.is_empty() || !anchor.is_opaque(&self.links, source) {
                continue;
            }
            for place in under.into_iter().map(|index| sheet.cells.all[index].place) {
                let cell = sheet.bounds(sheet.area(place));
                if covers.get(&place).is_none_or(|other| cell.shared(other) < cell.shared(&cover)) {
                    covers.insert(place, cover.clone());
                }
            }
        }
        Ok(covers)
    }

    pub(super) fn write(&self, sheet: &Sheet, source: &mut Source) -> Result<(), Fault> {
        let root = xml::parse(&self.xml)?;
        // A form control has a stand-in here, and is read from its VML.
        let nodes: Vec<&Node> =
            anchors(&root).filter(|node| node.find("compatExt").is_none()).collect();
        let placed: Vec<Option<Anchor>> =
            nodes.iter().map(|node| Anchor::new(node, sheet)).collect();
        for (index, node) in nodes.into_iter().enumerate() {
            let own = placed[index].as_ref();
            let is_hidden =
                own.is_some_and(|own| self.is_covered(own, &placed[index + 1..], source));
            if is_hidden || !sheet.is_shown {
                drawing::hide(node, source.reading);
                continue;
            }
            let is_on_paper = is_on_paper(&placed[..=index], sheet, source.steps).unwrap_or(false);
            let Source { package, reading, .. } = source;
            let around = reading.out.suspend();
            Drawing { links: &self.links, package, reading }
                .read_on(node, is_on_paper.then_some(Colour::WHITE))?;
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

/// Whether nothing but bare cells lies under the last of these. `None` if that is not known.
fn is_on_paper(anchors: &[Option<Anchor>], sheet: &Sheet, steps: &mut usize) -> Option<bool> {
    let (own, earlier) = anchors.split_last()?;
    let bounds = &own.as_ref().filter(|_| earlier.len() <= MAX_NEIGHBOURS)?.bounds;
    let is_apart = |other: &Anchor| other.bounds.shared(bounds) == 0.0;
    let is_bare =
        |&index: &usize| sheet.book.styles.of_cell(sheet.cells.all[index].style).fill == Fill::None;
    Some(
        !sheet.has_wide_fills
            && earlier.iter().all(|other| other.as_ref().is_some_and(is_apart))
            && sheet.cells.within(sheet.area_under(bounds), steps)?.iter().all(is_bare),
    )
}
