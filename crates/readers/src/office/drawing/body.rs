//! How a shape holds its text: the insets, the anchor, the direction and the scale.

use std::f32::consts::{FRAC_PI_2, PI};

use super::fit::{Font, NARROW, SHRUNK, Setting, WIDE};
use super::geometry::{Frame, Rect, angle, length};
use super::outline::Outline;
use super::shades::Shades;
use super::text::Text;
use crate::office::xml::{Node, is_true};

/// As shares of the size, the rim of a run in which nothing legible stands.
const FRINGE_ACROSS: f32 = 0.5;
const FRINGE_DOWN: f32 = 0.15;
/// The sine of a turn that is as good as none.
const LEVEL: f32 = 0.01;

#[derive(Clone, Copy)]
pub(in crate::office) struct Body {
    /// In points, clockwise from the shape's left.
    pub(in crate::office) insets: [f32; 4],
    /// The share of the spare height that lies above the text.
    pub(in crate::office) anchor: f32,
    /// Whether the text is centred as a block.
    pub(in crate::office) is_centred: bool,
    pub(in crate::office) wraps: bool,
    pub(in crate::office) columns: f32,
    /// Whether the text shrinks to fit, and how far it has.
    pub(in crate::office) shrinks: bool,
    pub(in crate::office) scale: f32,
    pub(in crate::office) has_relief: bool,
    /// It is warped, or set in a way that is not worked out.
    pub(in crate::office) may_be_anywhere: bool,
    /// Clockwise against the shape, in radians.
    pub(in crate::office) turn: f32,
    /// How often the lines are turned clockwise by a right angle, from 0 to 3.
    pub(in crate::office) quarters: usize,
}

impl Body {
    pub(in crate::office) const USUAL: Self = Self {
        insets: [7.2, 3.6, 7.2, 3.6],
        anchor: 0.0,
        is_centred: false,
        wraps: true,
        columns: 1.0,
        shrinks: false,
        scale: 1.0,
        has_relief: false,
        may_be_anywhere: false,
        turn: 0.0,
        quarters: 0,
    };

    /// From the `bodyPr` of a shape, and then those that it inherits.
    pub(super) fn parse(lineage: &[&Node]) -> Self {
        let get = |name| lineage.iter().find_map(|properties| properties.get(name));
        let child = |name| lineage.iter().find_map(|properties| properties.child(name));
        let inset = |side: usize| {
            let name = ["lIns", "tIns", "rIns", "bIns"][side];
            let stated = lineage.iter().find_map(|properties| length(properties, name));
            stated.unwrap_or(Self::USUAL.insets[side])
        };
        let mut children = lineage.iter().flat_map(|properties| properties.elements());
        let fitting =
            children.find(|child| matches!(child.name, "noAutofit" | "normAutofit" | "spAutoFit"));
        let scale = fitting.and_then(|fitting| fitting.share("fontScale"));
        Self {
            insets: std::array::from_fn(inset),
            anchor: anchoring(get("anchor")),
            is_centred: is_true(get("anchorCtr")),
            wraps: get("wrap") != Some("none"),
            columns: get("numCol")
                .and_then(|count| count.parse::<u8>().ok())
                .map_or(1.0, f32::from),
            shrinks: fitting.is_some_and(|fitting| fitting.name == "normAutofit"),
            scale: scale.filter(|scale| (0.01..1.0).contains(scale)).unwrap_or(1.0),
            has_relief: child("sp3d").is_some_and(|relief| relief.elements().next().is_some()),
            may_be_anywhere: child("prstTxWarp")
                .is_some_and(|warp| warp.get("prst") != Some("textNoShape"))
                || is_true(get("upright"))
                || get("vert").is_some_and(|way| !matches!(way, "horz" | "vert" | "vert270")),
            turn: lineage.first().map_or(0.0, |properties| angle(properties, "rot")),
            quarters: match get("vert") {
                Some("vert" | "eaVert") => 1,
                Some("vert270") => 3,
                _ => 0,
            },
        }
    }

    /// From the `tcPr` of a table's cell.
    pub(super) fn of_cell(properties: &Node) -> Self {
        let inset = |side: usize| {
            length(properties, ["marL", "marT", "marR", "marB"][side])
                .unwrap_or(Self::USUAL.insets[side])
        };
        Self {
            insets: std::array::from_fn(inset),
            anchor: anchoring(properties.get("anchor")),
            is_centred: is_true(properties.get("anchorCtr")),
            may_be_anywhere: properties.get("vert").is_some_and(|way| way != "horz"),
            ..Self::USUAL
        }
    }

    /// Gives the runs the size and the relief that they are shown in.
    pub(super) fn restyle(&self, text: &mut Text) {
        for run in text.runs_mut() {
            run.look.size *= self.scale;
            if self.has_relief {
                run.look.halo = Shades::OPAQUE;
            }
        }
    }

    /// Gives each run its area. Says whether the text is sure to stay in the shape's box.
    pub(super) fn place(
        &self,
        text: &mut Text,
        shape: Frame,
        outline: Outline,
        slide: Rect,
    ) -> bool {
        let (frame, insets) = self.turned(shape);
        let Self { wraps, columns, may_be_anywhere, .. } = *self;
        let [widest, mut narrowest] = outline.text_boxes(frame.size);
        // Text that fits stays in the first column.
        if columns > 1.0 {
            narrowest.right = narrowest.left + narrowest.width() / columns;
        }
        let mut places =
            self.places(text, [widest, narrowest].map(|area| less(area, insets)), wraps);
        let stated = less(widest, insets);
        if stated.width() < 0.0 || stated.height() < 0.0 {
            // Some programs heed insets that leave no room, and others stop them at the far side.
            let sides = [widest.width(), widest.height()];
            let room = less(widest, std::array::from_fn(|side| insets[side].min(sides[side % 2])));
            let stopped =
                unions(self.places(text, [room; 2], true), self.places(text, [room; 2], wraps));
            for (place, stopped) in places.iter_mut().zip(stopped) {
                let is_on_slide = frame.bounds_of(*place).overlap(slide).is_some();
                *place = if is_on_slide { place.union(stopped) } else { stopped };
            }
        }
        let inside = frame.inside();
        let fits = places.iter().all(|place| place.union(inside) == inside);
        if !fits && self.shrinks {
            let shrinking = unions(places.clone(), self.set(text, SHRUNK, stated, wraps));
            for (run, place) in text.runs_mut().zip(shrinking) {
                let place = if columns > 1.0 { inside } else { level_with(place, inside) };
                run.shrunk_area = Some(frame.bounds_of(without_fringe(place, run.look.size)));
            }
        }
        if columns > 1.0 && !fits {
            places = in_columns(places, columns, inside, text.paragraphs.len() == 1);
        }
        for (run, place) in text.runs_mut().zip(places) {
            let area = frame.bounds_of(without_fringe(place, run.look.size));
            run.area = Some(if may_be_anywhere { area.union(shape.bounds()) } else { area });
        }
        // Text that is turned against its shape may fit a box that the shape does not fill.
        fits && self.turn.sin().abs() < LEVEL
    }

    /// For each run, the rectangle around its places in both fonts and both rooms.
    fn places(&self, text: &Text, [widest, narrowest]: [Rect; 2], wraps: bool) -> Vec<Rect> {
        let set = |font, room| self.set(text, font, room, wraps);
        let places = unions(set(NARROW, widest), set(WIDE, widest));
        if narrowest == widest { places } else { unions(places, set(WIDE, narrowest)) }
    }

    fn set(&self, text: &Text, font: Font, room: Rect, wraps: bool) -> Vec<Rect> {
        // Programs differ on where lines that do not wrap start.
        let may_be_centred = !wraps || self.is_centred;
        Setting::new(text, font, room.width(), wraps).within(room, self.anchor, may_be_centred)
    }

    /// The shape's box as the text is turned in it, and its insets clockwise from the text's left.
    fn turned(&self, shape: Frame) -> (Frame, [f32; 4]) {
        let Self { mut insets, quarters, .. } = *self;
        // Text is never mirrored: a shape that is flipped upside down turns it.
        let mut frame = Frame { flip: [1.0; 2], ..shape };
        frame.turn += if shape.flip[1] < 0.0 { PI } else { 0.0 };
        frame.turn += self.turn;
        frame.turn += quarters as f32 * FRAC_PI_2;
        frame.size.rotate_left(quarters % 2);
        insets.rotate_left(quarters);
        (frame, insets)
    }
}

/// Where text that overflows its first column may stand. The columns grow equally long, so the end
/// of a long text lies as far below the box as a column is longer than it. If all lines have the
/// same spacing, no column starts higher than the first.
fn in_columns(places: Vec<Rect>, columns: f32, inside: Rect, is_evenly_spaced: bool) -> Vec<Rect> {
    let Some(block) = places.iter().copied().reduce(Rect::union) else { return places };
    let last_column = block.top + block.height() * (columns - 1.0) / columns;
    let moved = |place: Rect| {
        let top = if block.top >= inside.top && place.top > last_column {
            block.top + (place.top - last_column)
        } else if is_evenly_spaced {
            block.top
        } else {
            block.top.min(inside.top)
        };
        Rect { top, ..place.union(inside) }
    };
    places.into_iter().map(moved).collect()
}

/// The part of a place that is level with a box. If there is none, the box's whole height.
fn level_with(place: Rect, inside: Rect) -> Rect {
    let band = Rect { top: inside.top, bottom: inside.bottom, ..place };
    place.overlap(band).unwrap_or(band)
}

/// A run's place without the rim in which no letter could be made out, were only that rim to show.
pub(super) fn without_fringe(place: Rect, size: f32) -> Rect {
    let fringe = |share: f32, side: f32| (share * size).min(side / 3.0).max(0.0);
    let (across, down) =
        (fringe(FRINGE_ACROSS, place.width()), fringe(FRINGE_DOWN, place.height()));
    less(place, [across, down, across, down])
}

pub(super) fn less(area: Rect, [left, top, right, bottom]: [f32; 4]) -> Rect {
    Rect {
        left: area.left + left,
        top: area.top + top,
        right: area.right - right,
        bottom: area.bottom - bottom,
    }
}

fn unions(places: Vec<Rect>, others: Vec<Rect>) -> Vec<Rect> {
    places.into_iter().zip(others).map(|(place, other)| place.union(other)).collect()
}

/// The share of the spare height that lies above a text with this `anchor`.
fn anchoring(anchor: Option<&str>) -> f32 {
    match anchor {
        Some("ctr") => 0.5,
        Some("b") => 1.0,
        _ => 0.0,
    }
}
