//! Where a shape, a picture or a chart lies on its sheet, and whether anything shows through it.

use super::Source;
use crate::office::drawing::plain_picture;
use crate::office::package::Links;
use crate::office::workbook::axis::Axis;
use crate::office::workbook::bounds::Bounds;
use crate::office::workbook::shapes::{is_opaque, is_opaque_image};
use crate::office::workbook::sheet::Sheet;
use crate::office::xml::{Node, is_true};

const UNITS_IN_POINT: f64 = 12_700.0;

pub(super) struct Anchor<'a> {
    pub(super) node: &'a Node<'a>,
    pub(super) bounds: Bounds,
}

impl<'a> Anchor<'a> {
    /// `None` if its place is not understood.
    pub(super) fn new(node: &'a Node<'a>, sheet: &Sheet) -> Option<Self> {
        let points = |node: &Node, name| Some(node.number(name)? as f64 / UNITS_IN_POINT);
        let corner = |corner: &Node| {
            let across = edge(&sheet.columns, corner, "col", "colOff")?;
            Some([across, edge(&sheet.rows, corner, "row", "rowOff")?])
        };
        let [left, top] = match node.child("pos") {
            Some(position) => [points(position, "x")?, points(position, "y")?],
            None => corner(node.child("from")?)?,
        };
        let [right, bottom] = match node.child("ext") {
            Some(size) => [left + points(size, "cx")?, top + points(size, "cy")?],
            None => corner(node.child("to")?)?,
        };
        Some(Self { node, bounds: Bounds { across: left..right, down: top..bottom } })
    }

    /// What it lies over for certain.
    pub(super) fn sure_bounds(&self) -> Bounds {
        if self.node.child("ext").is_some() { self.bounds.trusted() } else { self.bounds.clone() }
    }

    /// Whether it sizes with its cells and these leave it no room. Text that may stand out of its
    /// box still shows.
    pub(super) fn is_squeezed(&self) -> bool {
        let is_clipped =
            |body: &Node| body.get("vertOverflow").is_some_and(|mode| mode != "overflow");
        self.node.name == "twoCellAnchor"
            && self.node.get("editAs").is_none_or(|mode| mode == "twoCell")
            && self.bounds.is_empty()
            && self.node.below().filter(|node| node.name == "bodyPr").all(is_clipped)
    }

    /// Whether it is an upright rectangle that nothing shows through. `links` are the drawing's.
    pub(super) fn is_opaque(&self, links: &Links, source: &mut Source) -> bool {
        let Some(shape) = self.node.child("sp").or(self.node.child("pic")) else { return false };
        let outline = shape.at(&["spPr", "prstGeom"]).and_then(|outline| outline.get("prst"));
        let turn = shape.at(&["spPr", "xfrm"]).and_then(|frame| frame.number("rot")).unwrap_or(0);
        let is_hidden = shape.find("cNvPr").is_some_and(|own| is_true(own.get("hidden")));
        if is_hidden || turn != 0 || outline != Some("rect") {
            return false;
        }
        source.package.theme.shape_fill(shape).is_some_and(is_opaque)
            || is_opaque_picture(shape, links, source).unwrap_or(false)
    }
}

/// An offset ends at the far side of its row or column.
fn edge(axis: &Axis, corner: &Node, line: &str, offset: &str) -> Option<f64> {
    let number = |name| corner.child(name)?.text().trim().parse::<u32>().ok();
    let line = number(line)?;
    let stretch = axis.stretch(line, line);
    let offset = f64::from(number(offset).unwrap_or(0)) / UNITS_IN_POINT;
    Some((stretch.start + offset).min(stretch.end))
}

/// `None` if it is no picture, or that is not known.
fn is_opaque_picture(shape: &Node, links: &Links, source: &mut Source) -> Option<bool> {
    let part = plain_picture(shape.find("blipFill")?, links)?;
    let mut bytes = Vec::new();
    source.package.unpack(part, &mut bytes, source.reading).ok()?;
    is_opaque_image(&bytes, source.steps)
}
