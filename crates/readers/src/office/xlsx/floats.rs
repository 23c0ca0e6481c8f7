//! The shapes, pictures and charts that float above a sheet, and the cells that they cover.

use std::collections::HashMap;

use document::{Cell, Fault};

use super::Source;
use super::area::{Area, COLUMNS, ROWS};
use super::axis::Axis;
use super::sheet::{Bounds, Sheet};
use super::sight::overlap;
use crate::office::drawing::{self, Drawing};
use crate::office::package::Links;
use crate::office::theme::Fill;
use crate::office::xml::{self, Node, is_true};

const UNITS_IN_POINT: f64 = 12_700.0;
/// The share of its size that a shape is trusted to cover when only that size is given. Rows and
/// columns are larger in some fonts and programs.
const TRUSTED_SHARE: f64 = 0.85;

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
        for anchor in anchors(&root) {
            let Some(cover) = bounds(anchor, sheet) else { continue };
            let corner = |across: f64, down: f64| Cell {
                row: sheet.rows.line_at(down, ROWS),
                column: sheet.columns.line_at(across, COLUMNS.into()) as u16,
            };
            let first = corner(cover.across.start, cover.down.start);
            let area = Area { first, last: corner(cover.across.end, cover.down.end) };
            let under = sheet.cells.within(area, source.steps).ok_or(Fault::TooLarge)?;
            if under.is_empty() || !self.is_opaque(anchor, sheet, source) {
                continue;
            }
            for place in under.into_iter().map(|index| sheet.cells.all[index].place) {
                let cell = sheet.bounds(sheet.area(place));
                let share = |cover: &Bounds| {
                    overlap(&cover.across, &cell.across) * overlap(&cover.down, &cell.down)
                };
                if covers.get(&place).is_none_or(|other| share(other) < share(&cover)) {
                    covers.insert(place, cover.clone());
                }
            }
        }
        Ok(covers)
    }

    pub(super) fn write(&self, sheet: &Sheet, source: &mut Source) -> Result<(), Fault> {
        let root = xml::parse(&self.xml)?;
        // A form control has a stand-in here, and is read from its VML.
        for anchor in anchors(&root).filter(|anchor| anchor.find("compatExt").is_none()) {
            let is_squeezed = anchor.name == "twoCellAnchor"
                && bounds(anchor, sheet).is_some_and(|bounds| is_in_hidden_cells(anchor, &bounds));
            if !sheet.is_shown || is_squeezed {
                drawing::hide(anchor, source.reading);
            } else {
                let Source { package, reading, .. } = source;
                Drawing { links: &self.links, package, reading }.read(anchor)?;
            }
        }
        Ok(())
    }

    /// Whether an anchor holds an upright rectangle that nothing shows through.
    fn is_opaque(&self, anchor: &Node, sheet: &Sheet, source: &mut Source) -> bool {
        let Some(shape) = anchor.child("sp").or(anchor.child("pic")) else { return false };
        let Some(properties) = shape.child("spPr") else { return false };
        let outline = properties.child("prstGeom").and_then(|outline| outline.get("prst"));
        let turn = properties.child("xfrm").and_then(|frame| frame.number("rot")).unwrap_or(0);
        let is_hidden = shape.find("cNvPr").is_some_and(|own| is_true(own.get("hidden")));
        if is_hidden || turn != 0 || outline != Some("rect") {
            return false;
        }
        match sheet.book.styles.palette.theme.shape_fill(shape) {
            Some(Fill::Solid(least) | Fill::Varied { least, .. }) if least.0[3] >= 1.0 => true,
            _ => false,
        }
    }
}

fn anchors<'a>(root: &'a Node) -> impl Iterator<Item = &'a Node<'a>> {
    root.elements().flat_map(|child| match child.choice() {
        Some(choice) => choice.children.as_slice(),
        None => std::slice::from_ref(child),
    })
}

/// Where an anchor puts its shape.
fn bounds(anchor: &Node, sheet: &Sheet) -> Option<Bounds> {
    let points = |node: &Node, name| Some(node.number(name)? as f64 / UNITS_IN_POINT);
    let corner = |corner: &Node| {
        let across = edge(&sheet.columns, corner, "col", "colOff")?;
        Some((across, edge(&sheet.rows, corner, "row", "rowOff")?))
    };
    let (left, top) = match anchor.child("pos") {
        Some(position) => (points(position, "x")?, points(position, "y")?),
        None => corner(anchor.child("from")?)?,
    };
    let (right, bottom) = match anchor.child("ext") {
        Some(size) => {
            (left + points(size, "cx")? * TRUSTED_SHARE, top + points(size, "cy")? * TRUSTED_SHARE)
        }
        None => corner(anchor.child("to")?)?,
    };
    Some(Bounds { across: left..right, down: top..bottom })
}

/// An offset ends at the far side of its row or column.
fn edge(axis: &Axis, corner: &Node, line: &str, offset: &str) -> Option<f64> {
    let line = number(corner, line)?;
    let stretch = axis.stretch(line, line);
    let offset = f64::from(number(corner, offset).unwrap_or(0)) / UNITS_IN_POINT;
    Some((stretch.start + offset).min(stretch.end))
}

fn number(corner: &Node, name: &str) -> Option<u32> {
    corner.child(name)?.text().trim().parse().ok()
}

/// Whether a shape that sizes with its cells has no room left. One that keeps its size still shows,
/// and so does text that may stand out of its box.
fn is_in_hidden_cells(anchor: &Node, bounds: &Bounds) -> bool {
    let sizes_with_cells = anchor.get("editAs").is_none_or(|mode| mode == "twoCell");
    let is_clipped = |body: &Node| body.get("vertOverflow").is_some_and(|mode| mode != "overflow");
    sizes_with_cells
        && anchor.below().filter(|node| node.name == "bodyPr").all(is_clipped)
        && (bounds.across.is_empty() || bounds.down.is_empty())
}
