//! How much of its box a shape is sure to fill.

use std::f32::consts::FRAC_1_SQRT_2;

use super::geometry::{Point, Rect};
use crate::office::xml::Node;

/// As a share of the box, what rounding may put a point outside a shape that it touches.
const SLACK: f32 = 0.002;
/// As a share of the box, how far the corner of a path may lie from that of the box.
const CORNER_SLACK: f32 = 0.01;
/// Of a rounded rectangle that does not say, as a share of its shorter side.
const USUAL_RADIUS: f32 = 1.0 / 6.0;
/// As a share of the box, how far the other presets keep their text from its sides.
const MOST_TEXT_INSET: f32 = 0.2;
/// How the names of the other presets start that have their text on their fill.
const SOLID_PRESETS: [&str; 23] = [
    "bevel",
    "can",
    "cloud",
    "cube",
    "decagon",
    "dodecagon",
    "downArrow",
    "flowChart",
    "foldedCorner",
    "heart",
    "heptagon",
    "hexagon",
    "leftArrow",
    "octagon",
    "parallelogram",
    "pentagon",
    "plaque",
    "rightArrow",
    "rtTriangle",
    "star",
    "trapezoid",
    "upArrow",
    "wedge",
];

/// A shape's form. Forms and holes are convex, so they hold a rectangle if they hold its corners.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::office) enum Outline {
    Rectangle,
    /// With corners that are cut back by this share of the shorter side.
    Rounded(f32),
    Ellipse,
    Diamond,
    /// With its tip at this share of the top side.
    Triangle(f32),
    /// With a tip on the right that is this share of the shorter side long, and perhaps a like notch.
    Pointed {
        tip: f32,
        has_notch: bool,
    },
    /// Around a hole, with a wall that is this share of the shorter side thick.
    Ring {
        is_round: bool,
        wall: f32,
    },
    /// Some form that is filled where its own text stands.
    Solid,
    /// A bracket, a line, or a form that is not known.
    Open,
}

impl Outline {
    /// The outline that a shape's properties state.
    pub(super) fn parse(properties: &Node) -> Option<Self> {
        if let Some(geometry) = properties.child("custGeom") {
            return Some(custom(geometry).unwrap_or(Self::Open));
        }
        let preset = properties.child("prstGeom")?;
        let adjustments = preset.below().filter_map(|guide| {
            Some(guide.get("fmla")?.strip_prefix("val ")?.parse::<i32>().ok()? as f32 / 1e5)
        });
        Some(Self::preset(preset.get("prst")?, adjustments.reduce(f32::max)))
    }

    /// Of a polygon with these corners, in whose coordinates the shape's box is `space`.
    pub(in crate::office) fn through(corners: &[Point], space: Rect) -> Self {
        let side = |at: f32, near: f32, far: f32| {
            let is_at = |edge: f32| (at - edge).abs() < CORNER_SLACK * (far - near);
            (is_at(near) || is_at(far)).then(|| is_at(far))
        };
        let corner = |&[x, y]: &Point| {
            Some([side(x, space.left, space.right)?, side(y, space.top, space.bottom)?])
        };
        let corners: Option<Vec<[bool; 2]>> = corners.iter().map(corner).collect();
        let is_opposite = |one: [bool; 2], other: [bool; 2]| one == other.map(|is_far| !is_far);
        let goes_round = matches!(corners.as_deref(), Some(&([a, b, c, d] | [a, b, c, d, _]))
            if is_opposite(a, c) && is_opposite(b, d) && a != b && a != d);
        if goes_round { Self::Rectangle } else { Self::Open }
    }

    /// By DrawingML's name for it, and the share that adjusts it.
    pub(in crate::office) fn preset(name: &str, adjustment: Option<f32>) -> Self {
        let rounded = Self::Rounded(adjustment.unwrap_or(USUAL_RADIUS).clamp(0.0, 0.5));
        match name {
            "rect" | "flowChartProcess" => Self::Rectangle,
            "ellipse" | "flowChartConnector" => Self::Ellipse,
            "diamond" | "flowChartDecision" => Self::Diamond,
            "triangle" => Self::Triangle(adjustment.unwrap_or(0.5).clamp(0.0, 1.0)),
            "chevron" | "homePlate" => Self::Pointed {
                tip: adjustment.unwrap_or(0.5).max(0.0),
                has_notch: name == "chevron",
            },
            "donut" => Self::Ring { is_round: true, wall: adjustment.unwrap_or(0.25) },
            "frame" => Self::Ring { is_round: false, wall: adjustment.unwrap_or(0.125) },
            "flowChartAlternateProcess" | "octagon" => rounded,
            _ if name.starts_with("round") || name.starts_with("snip") => rounded,
            _ if SOLID_PRESETS.iter().any(|start| name.starts_with(start)) => Self::Solid,
            _ => Self::Open,
        }
    }

    /// The widest and the narrowest that its text's rectangle may be, in a box of this size.
    pub(super) fn text_boxes(self, [width, height]: Point) -> [Rect; 2] {
        let drawn_in =
            |x: f32, y: f32| Rect { left: x, top: y, right: width - x, bottom: height - y };
        let by_share = |share: f32| drawn_in(width * share, height * share);
        // The rectangle touches a round corner halfway along its arc.
        let arc = 1.0 - FRAC_1_SQRT_2;
        match self {
            Self::Rectangle => [by_share(0.0); 2],
            Self::Rounded(radius) => {
                let inset = radius * width.min(height) * arc;
                [drawn_in(inset, inset); 2]
            }
            Self::Ring { is_round: false, wall } => {
                let inset = wall * width.min(height);
                [drawn_in(inset, inset); 2]
            }
            Self::Ellipse | Self::Ring { .. } => [by_share(arc / 2.0); 2],
            Self::Diamond => [by_share(0.25); 2],
            Self::Triangle(tip) => {
                let left = width * tip / 2.0;
                [Rect { left, top: height / 2.0, right: left + width / 2.0, bottom: height }; 2]
            }
            Self::Pointed { tip, has_notch } => {
                let tip = (tip * width.min(height)).min(width / 2.0);
                [if has_notch {
                    drawn_in(tip, 0.0)
                } else {
                    Rect::sized(width - tip / 2.0, height)
                }; 2]
            }
            Self::Solid | Self::Open => [by_share(0.0), by_share(MOST_TEXT_INSET)],
        }
    }

    /// Whether its own text stands on its fill.
    pub(super) fn backs_text(self) -> bool {
        !matches!(self, Self::Ring { .. } | Self::Open)
    }

    /// Whether a point, in shares of a box of this size, lies in the hole of a ring.
    pub(super) fn is_in_hole(self, [x, y]: Point, [width, height]: Point) -> bool {
        let Self::Ring { is_round, wall } = self else { return false };
        let reach = |share: f32, side: f32| {
            (share - 0.5).abs() * side / (side / 2.0 - wall * width.min(height)).max(0.0)
        };
        let (across, down) = (reach(x, width), reach(y, height));
        if is_round { across.hypot(down) < 1.0 } else { across < 1.0 && down < 1.0 }
    }

    /// Whether all between some corners, in shares of a box of this size, is sure to be filled.
    pub(super) fn fills(self, corners: [Point; 4], size: Point) -> bool {
        let Rect { left, top, right, bottom } = Rect::around(corners);
        // A hole is widest, and a notch deepest, towards the middle.
        let [x, y] = [left.max(right.min(0.5)), top.max(bottom.min(0.5))];
        let is_cut = match self {
            Self::Pointed { tip, has_notch: true } => {
                left * size[0] < tip * size[0].min(size[1]) * (1.0 - 2.0 * (y - 0.5).abs())
            }
            _ => self.is_in_hole([x, y], size),
        };
        !is_cut && corners.iter().all(|&corner| self.holds(corner, size))
    }

    /// Whether such a point is sure to lie in the form, were it to have no hole and no notch.
    fn holds(self, [x, y]: Point, [width, height]: Point) -> bool {
        let (across, down) = ((x - 0.5).abs() - SLACK, (y - 0.5).abs() - SLACK);
        let is_in_box = across <= 0.5 && down <= 0.5;
        is_in_box
            && match self {
                Self::Rectangle | Self::Ring { is_round: false, .. } => true,
                Self::Rounded(cut) => {
                    (0.5 - across) * width + (0.5 - down) * height >= cut * width.min(height)
                }
                Self::Ellipse | Self::Ring { is_round: true, .. } => across.hypot(down) <= 0.5,
                Self::Diamond => across + down <= 0.5,
                Self::Triangle(tip) => (tip * (1.0 - y)..=tip + (1.0 - tip) * y).contains(&x),
                Self::Pointed { tip, .. } => {
                    x <= 1.0 - 2.0 * down * tip * width.min(height) / width
                }
                Self::Solid | Self::Open => false,
            }
    }
}

/// Design programs export every plain box as a path.
fn custom(geometry: &Node) -> Option<Outline> {
    let [path] = geometry.child("pathLst")?.elements().collect::<Vec<_>>()[..] else { return None };
    let pair = |node: &Node, x, y| Some([node.number(x)? as f32, node.number(y)? as f32]);
    let corner = |step: &Node| {
        pair(step.child("pt").filter(|_| matches!(step.name, "moveTo" | "lnTo"))?, "x", "y")
    };
    let steps = path.elements().filter(|step| step.name != "close");
    let corners: Vec<Point> = steps.map(corner).collect::<Option<_>>()?;
    let [width, height] = pair(path, "w", "h")?;
    (path.get("fill") != Some("none"))
        .then(|| Outline::through(&corners, Rect::sized(width, height)))
}
