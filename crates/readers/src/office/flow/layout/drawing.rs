//! Where a drawing lands, and the text inside it.

use std::ops::Range;

use super::{Frame, Layout};
use crate::office::flow::area::{Area, Basis, Estimate};
use crate::office::flow::sight::{Layer, in_places, over};
use crate::office::flow::{Align, Anchor, Drawing, Format, Offset, Origin, Program, Size};
use crate::office::theme::Fill;

/// What a text box usually keeps free on its left and right together.
const BOX_PADDING: f32 = 15.0;
/// A box that is narrower shows no letter.
const MIN_BOX_WIDTH: f32 = 2.0;

/// The line that holds a drawing or its anchor.
pub(super) struct LinePlace {
    /// Where in the line that is, if it is known.
    pub(super) left: Option<f32>,
    pub(super) top: Estimate,
    pub(super) bottom: Estimate,
}

impl<'f> Layout<'f> {
    /// Gives the height by which the drawing pushes the text after it down.
    pub(super) fn drawing(
        &mut self,
        drawing: &'f mut Drawing,
        line: &LinePlace,
        format: &Format,
        around: Frame,
    ) -> Estimate {
        let whole_page = Size { width: self.page.width, height: self.page.height };
        let size = drawing.size.unwrap_or(whole_page);
        let in_line = self.area(&around, line.top, line.bottom + size.height);
        let placed = drawing.anchor.filter(|_| drawing.size.is_some());
        let (area, is_exact) = match placed {
            Some(anchor) => self.floating(&anchor, size, line, format, &around),
            None if drawing.anchor.is_none() => (in_line, false),
            None => (self.area(&around.adrift(&self.page), line.top, line.bottom), false),
        };
        let is_off_page = drawing.anchor.is_some() && self.is_beside_page(&area);
        let order = drawing.anchor.map_or(around.order, |anchor| anchor.order);
        // In its line, a drawing has its own room.
        let is_avoided = drawing.anchor.is_none_or(|anchor| anchor.is_avoided);

        let (y, mut grown) = (self.y, 0.0_f32);
        let is_on_any_page = drawing.anchor.is_some_and(|anchor| anchor.is_on_any_page);
        let is_narrow = size.width < MIN_BOX_WIDTH;
        let is_alone = drawing.shapes.len() == 1;
        let mut under = if drawing.anchor.is_none() { around.fill } else { Fill::None };
        for shape in &mut drawing.shapes {
            let is_squeezed = shape.clips && is_narrow;
            let insets = shape.insets;
            let (top, foot) = (area.top + insets.top, area.top + (size.height - insets.bottom));
            let frame = Frame {
                left: area.left + insets.left.min(size.width / 2.0),
                right: area.right - insets.right.min(size.width / 2.0),
                width: Estimate { tight: size.width, loose: size.width - BOX_PADDING },
                is_exact: false,
                basis: if is_on_any_page { Basis::Unknown } else { area.basis },
                anchor: Some(area),
                clip: shape.clips.then_some(foot),
                fill: over(if is_narrow { in_places(shape.fill) } else { shape.fill }, under),
                fill_top: area.top.tight,
                fill_reach: 0.0,
                may_rise: self.program == Program::Writer && !shape.spills,
                order,
                may_show_paper: shape.may_show_paper,
                is_unseen: around.is_unseen || is_off_page || is_squeezed,
            };
            self.y = top;
            let first_writing = self.scene.writings.len();
            self.blocks(&mut shape.blocks, frame);
            // The text may be set in the middle of its box, or at the foot.
            if drawing.size.is_some() {
                for writing in &mut self.scene.writings[first_writing..] {
                    if shape.spills && !writing.area.bottom.is_surely_at_most(area.bottom) {
                        writing.fill = in_places(writing.fill);
                    }
                    writing.area.bottom = writing.area.bottom.max(area.bottom + -insets.bottom);
                    if shape.clips && writing.order == order {
                        writing.area.bottom = writing.area.bottom.with(area.bottom, f32::min);
                    }
                }
            }
            let bottom = if shape.clips { area.bottom } else { area.bottom.max(self.y) };
            grown = grown.max(bottom.loose - area.bottom.loose);
            if shape.fill != Fill::None {
                let is_exact = is_exact && is_alone && shape.is_rectangle;
                let fill = shape.fill;
                let layers = if is_on_any_page { &mut self.strays } else { &mut self.scene.layers };
                layers.push(Layer { fill, area, is_exact, order, is_avoided });
                if grown > 0.0 {
                    let area = Area { bottom, ..area };
                    layers.push(Layer { fill, area, is_exact: false, order, is_avoided });
                }
                under = Fill::Unknown;
            }
        }
        self.y = y;
        match drawing.anchor {
            None if drawing.size.is_some() => {
                Estimate::exactly(size.height) + Estimate::up_to(grown)
            }
            _ if is_avoided => Estimate::up_to(size.height + grown),
            _ => Estimate::default(),
        }
    }

    /// The area of a drawing with an anchor, and whether that is its very box.
    fn floating(
        &self,
        anchor: &Anchor,
        size: Size,
        line: &LinePlace,
        format: &Format,
        around: &Frame,
    ) -> (Area, bool) {
        let page = &self.page;
        let mut area = self.area(around, line.top, line.bottom);
        // In a cell or a box, programs differ in what the offsets count from.
        let across = match anchor.across.from {
            _ if !around.is_exact => None,
            Origin::Page => start(anchor.across, 0.0..page.width, size.width),
            Origin::Body | Origin::Paragraph => {
                start(anchor.across, around.left..around.right, size.width)
            }
            Origin::Letter => line.left.zip(forward(anchor.across)).map(|(left, by)| left + by),
            Origin::Unknown => None,
        };
        let down = match anchor.down.from {
            Origin::Paragraph => start(anchor.down, 0.0..size.height, size.height),
            Origin::Letter => forward(anchor.down),
            _ if !around.is_exact => None,
            Origin::Page => start(anchor.down, 0.0..page.height, size.height),
            Origin::Body => start(anchor.down, page.top..page.height - page.bottom, size.height),
            Origin::Unknown => None,
        };
        let may_leave_page = !anchor.is_kept_on_page;
        let kept_on = |start: f32, length: f32, room: f32| {
            if may_leave_page { start } else { start.min(room - length).max(0.0) }
        };
        let left = across.map(|left| kept_on(left, size.width, page.width));
        (area.left, area.right) = left.map_or((0.0, page.width), |left| (left, left + size.width));
        match down {
            Some(offset) if matches!(anchor.down.from, Origin::Paragraph | Origin::Letter) => {
                area.top = match anchor.down.from {
                    Origin::Letter => line.top + offset,
                    _ => self.y + Estimate::up_to(format.before.max(0.0)) + offset,
                };
                if area.is_on_first_page {
                    area.top =
                        area.top.with(area.top, |top, _| kept_on(top, size.height, page.height));
                } else if !may_leave_page && offset.abs() > page.height / 2.0 {
                    area.basis = Basis::Unknown;
                }
            }
            Some(top) => {
                area.top = Estimate::exactly(kept_on(top, size.height, page.height));
                area.basis = Basis::Page;
            }
            None => area.basis = Basis::Unknown,
        }
        area.bottom = area.top + size.height;
        (area, across.is_some() && down.is_some())
    }

    fn is_beside_page(&self, area: &Area) -> bool {
        let height = self.page.height;
        // The least and the most by which the area is further down than the top of its page.
        let (top, bottom) = match area.basis {
            Basis::Unknown => (0.0, height),
            Basis::Flow if !area.is_on_first_page => {
                let anchor = area.station.depth;
                (area.top.tight - anchor, area.bottom.tight - anchor + height)
            }
            Basis::Flow | Basis::Page => (area.top.tight, area.bottom.loose),
        };
        area.right < 0.0 || area.left > self.page.width || bottom < 0.0 || top > height
    }
}

/// How far something starts from a point, unless it is aligned otherwise.
fn forward(offset: Offset) -> Option<f32> {
    (offset.align == Align::Start).then_some(offset.by)
}

/// Where something of this length starts.
fn start(offset: Offset, room: Range<f32>, length: f32) -> Option<f32> {
    match offset.align {
        Align::Start => Some(room.start + offset.by),
        Align::Centre => Some((room.start + room.end - length) / 2.0),
        Align::End => Some(room.end - length),
        Align::Unknown => None,
    }
}
