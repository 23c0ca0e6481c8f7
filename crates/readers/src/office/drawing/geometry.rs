//! Where shapes stand. Lengths are points, from the top left of the slide.

use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use crate::office::xml::{Node, is_true};

pub(in crate::office) const UNITS_IN_POINT: f32 = 12_700.0;
/// Angles are written in 60,000ths of a degree.
const FULL_TURN: f32 = 360.0 * 60_000.0;

pub(super) type Point = [f32; 2];

/// An attribute in English metric units, as points.
pub(in crate::office) fn length(node: &Node, name: &str) -> Option<f32> {
    Some(node.get(name)?.parse::<i64>().ok()? as f32 / UNITS_IN_POINT)
}

/// An attribute that holds an angle, as radians.
pub(super) fn angle(node: &Node, name: &str) -> f32 {
    node.number(name).unwrap_or(0) as f32 / FULL_TURN * TAU
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::office) struct Rect {
    pub(in crate::office) left: f32,
    pub(in crate::office) top: f32,
    pub(in crate::office) right: f32,
    pub(in crate::office) bottom: f32,
}

impl Rect {
    pub(in crate::office) fn sized(width: f32, height: f32) -> Self {
        Self { left: 0.0, top: 0.0, right: width, bottom: height }
    }

    pub(in crate::office) fn around<const N: usize>(corners: [Point; N]) -> Self {
        let dots = corners.map(|[x, y]| Self { left: x, top: y, right: x, bottom: y });
        dots.into_iter().fold(dots[0], Self::union)
    }

    pub(in crate::office) fn width(self) -> f32 {
        self.right - self.left
    }

    pub(in crate::office) fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub(in crate::office) fn corners(self) -> [Point; 4] {
        let Self { left, top, right, bottom } = self;
        [[left, top], [right, top], [right, bottom], [left, bottom]]
    }

    pub(in crate::office) fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub(super) fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        (shared.width() > 0.0 && shared.height() > 0.0).then_some(shared)
    }

    pub(super) fn moved(self, [x, y]: Point) -> Self {
        Self {
            left: self.left + x,
            top: self.top + y,
            right: self.right + x,
            bottom: self.bottom + y,
        }
    }

    pub(super) fn is_finite(self) -> bool {
        (self.width() + self.height()).is_finite()
    }
}

impl From<kurbo::Rect> for Rect {
    fn from(kurbo::Rect { x0, y0, x1, y1 }: kurbo::Rect) -> Self {
        Self { left: x0 as f32, top: y0 as f32, right: x1 as f32, bottom: y1 as f32 }
    }
}

impl From<Rect> for kurbo::Rect {
    fn from(Rect { left, top, right, bottom }: Rect) -> Self {
        Self::new(left.into(), top.into(), right.into(), bottom.into())
    }
}

/// A shape's box, which is flipped and then turned about its centre.
#[derive(Clone, Copy, Debug)]
pub(in crate::office) struct Frame {
    pub(in crate::office) centre: Point,
    pub(in crate::office) size: Point,
    /// Clockwise, in radians.
    pub(in crate::office) turn: f32,
    /// For each axis, -1 if it is flipped and else 1.
    pub(in crate::office) flip: Point,
}

impl Frame {
    /// From an `xfrm`.
    pub(super) fn parse(transform: &Node) -> Option<Self> {
        let flip = |name| if is_true(transform.get(name)) { -1.0 } else { 1.0 };
        let upright = Self::from(stated_box(transform, "off", "ext")?);
        Some(Self { turn: angle(transform, "rot"), flip: ["flipH", "flipV"].map(flip), ..upright })
    }

    /// The slide's point for one that is measured from the box's own top left.
    pub(super) fn to_slide(self, point: Point) -> Point {
        let [x, y] = [0, 1].map(|axis| (point[axis] - self.size[axis] / 2.0) * self.flip[axis]);
        let (sin, cos) = self.turn.sin_cos();
        [self.centre[0] + x * cos - y * sin, self.centre[1] + x * sin + y * cos]
    }

    /// A point of the slide, in shares of the box's width and height.
    pub(super) fn to_shares(self, point: Point) -> Point {
        let [x, y] = [0, 1].map(|axis| point[axis] - self.centre[axis]);
        let (sin, cos) = self.turn.sin_cos();
        let upright = [x * cos + y * sin, y * cos - x * sin];
        [0, 1].map(|axis| upright[axis] * self.flip[axis] / self.size[axis] + 0.5)
    }

    pub(in crate::office) fn extent(self) -> kurbo::Size {
        kurbo::Size::new(self.size[0].into(), self.size[1].into())
    }

    /// The box, measured from its own top left.
    pub(super) fn inside(self) -> Rect {
        Rect::sized(self.size[0], self.size[1])
    }

    /// The upright rectangle on the slide around a part of the box.
    pub(super) fn bounds_of(self, part: Rect) -> Rect {
        Rect::around(part.corners().map(|corner| self.to_slide(corner)))
    }

    pub(in crate::office) fn bounds(self) -> Rect {
        self.bounds_of(self.inside())
    }
}

impl From<Rect> for Frame {
    fn from(rect: Rect) -> Self {
        Self {
            centre: [(rect.left + rect.right) / 2.0, (rect.top + rect.bottom) / 2.0],
            size: [rect.width(), rect.height()],
            turn: 0.0,
            flip: [1.0; 2],
        }
    }
}

/// How a group carries its members onto the slide.
#[derive(Clone, Copy)]
pub(in crate::office) struct Mapping {
    frame: Frame,
    /// The group's box in its members' coordinates.
    members: Rect,
}

impl Mapping {
    /// From a group's box on the slide, and that in its members' coordinates.
    pub(in crate::office) fn new(frame: Frame, members: Rect) -> Self {
        Self { frame, members }
    }

    /// From a group's `xfrm`, and the mapping of the group around it.
    pub(super) fn parse(transform: &Node, outer: Option<Self>) -> Option<Self> {
        let own = Frame::parse(transform)?;
        let members = stated_box(transform, "chOff", "chExt").unwrap_or_default();
        // Some programs write zeros all through, and mean no change.
        if own.size == [0.0; 2] && members.width() == 0.0 && members.height() == 0.0 {
            return None;
        }
        Some(Self { frame: outer.map_or(own, |outer| outer.carry(own)), members })
    }

    pub(in crate::office) fn carry(self, member: Frame) -> Frame {
        let origin = [self.members.left, self.members.top];
        let extent = [self.members.width(), self.members.height()];
        let scale =
            [0, 1].map(
                |axis| if extent[axis] > 0.0 { self.frame.size[axis] / extent[axis] } else { 1.0 },
            );
        let centre = [0, 1].map(|axis| (member.centre[axis] - origin[axis]) * scale[axis]);
        // A member is never sheared: it is stretched along the axis that it lies closer to.
        let is_on_its_side = member.turn.sin().abs() > FRAC_1_SQRT_2;
        Frame {
            centre: self.frame.to_slide(centre),
            size: [0, 1].map(|axis| member.size[axis] * scale[axis ^ usize::from(is_on_its_side)]),
            turn: self.frame.turn + member.turn * self.frame.flip[0] * self.frame.flip[1],
            flip: [0, 1].map(|axis| self.frame.flip[axis] * member.flip[axis]),
        }
    }
}

fn stated_box(transform: &Node, offset: &str, extent: &str) -> Option<Rect> {
    let (offset, extent) = (transform.child(offset)?, transform.child(extent)?);
    let size = Rect::sized(length(extent, "cx")?.max(0.0), length(extent, "cy")?.max(0.0));
    Some(size.moved([length(offset, "x")?, length(offset, "y")?]))
}
