//! What a picture paints as a whole, for whoever judges text that lies on it or under it.

use super::device::Marks;
use super::{is_metafile, play};
use crate::colour::Colour;

/// Of the frame's sides, what rounding may leave bare along them.
const SLACK: f64 = 0.01;

#[derive(Debug, PartialEq)]
pub(crate) struct Coat {
    /// All that it paints with. Nothing if that is not known.
    pub(crate) colours: Option<Vec<Colour>>,
    /// Whether nothing shows through, anywhere in its frame.
    pub(crate) is_closed: bool,
}

impl Coat {
    /// Nothing unless the file is a metafile that can be played to its end.
    pub(crate) fn of(file: &[u8]) -> Option<Self> {
        let marks = is_metafile(file).then(|| play(file))?;
        let frame = marks.stated_frame.filter(|frame| frame.area().is_normal())?;
        let inner = frame.inflate(-SLACK * frame.width(), -SLACK * frame.height());
        let mut solid = marks.shapes.iter().filter(|shape| shape.is_solid);
        let is_closed = solid.any(|shape| shape.bounds.contains_rect(inner));
        marks.missing.is_none().then(|| Self { colours: colours(&marks), is_closed })
    }
}

fn colours(marks: &Marks) -> Option<Vec<Colour>> {
    if marks.has_other_paint || !marks.runs.is_empty() {
        return None;
    }
    let fills = marks.shapes.iter().map(|shape| shape.colour);
    fills.chain(marks.pen_colours.iter().copied().map(Some)).collect()
}
