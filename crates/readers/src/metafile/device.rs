//! What the records draw on: the state of the drawing, and the marks that it leaves.

use std::rc::Rc;

use document::Fault;
use kurbo::{Point, Rect};

use super::bitmap::Piece;
use super::mapping::Mapping;
use super::text::{Font, Glyph, Run};
use crate::colour::Colour;

/// Glyphs, shapes and lines together.
const MAX_MARKS: usize = 1_000_000;
const MAX_SAVED: usize = 10_000;
const EVERYWHERE: Rect = Rect::new(-1e12, -1e12, 1e12, 1e12);

/// Ways to mix the ink of a shape with what is there.
const MIX_NOTHING: u32 = 11;
const MIX_COPY: u32 = 13;
/// The same for a block of pixels.
const BLACKNESS: u8 = 0x00;
const KEEP: u8 = 0xaa;
const COPY_BITMAP: u8 = 0xcc;
const COPY_BRUSH: u8 = 0xf0;
const WHITENESS: u8 = 0xff;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Brush {
    Hollow,
    Plain(Colour),
    /// A pattern, or any other paint whose colours are not followed.
    Mixed,
}

impl Brush {
    pub(super) fn new(style: u32, colour: Option<Colour>) -> Self {
        match (style, colour) {
            (0, Some(colour)) => Self::Plain(colour),
            (1, _) => Self::Hollow,
            _ => Self::Mixed,
        }
    }
}

#[derive(Clone)]
pub(super) enum Object {
    Font(Rc<Font>),
    Brush(Brush),
    Pen(Brush),
    Region,
    Other,
}

impl Object {
    pub(super) fn pen(style: u32, colour: Option<Colour>) -> Self {
        const UNBROKEN: u32 = 0;
        const NO_LINE: u32 = 5;
        Self::Pen(match (style & 0xf, colour) {
            (NO_LINE, _) => Brush::Hollow,
            (UNBROKEN, Some(colour)) => Brush::Plain(colour),
            _ => Brush::Mixed,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Clip {
    pub(super) bounds: Rect,
    /// Whether it lets through all that is within its bounds.
    pub(super) is_rectangle: bool,
}

impl Clip {
    pub(super) const NONE: Self = Self { bounds: EVERYWHERE, is_rectangle: true };
    pub(super) const UNKNOWN: Self = Self { bounds: EVERYWHERE, is_rectangle: false };

    pub(super) fn and(self, other: Self) -> Self {
        let is_rectangle = self.is_rectangle && other.is_rectangle;
        Self { bounds: self.bounds.intersect(other.bounds), is_rectangle }
    }
}

/// A colour that is `None` may be any.
#[derive(Clone)]
pub(super) struct State {
    pub(super) mapping: Mapping,
    pub(super) clip: Clip,
    /// What a new clip cannot undo.
    pub(super) outer_clip: Clip,
    pub(super) position: Point,
    pub(super) font: Rc<Font>,
    pub(super) alignment: u32,
    pub(super) ink: Option<Colour>,
    pub(super) background: Option<Colour>,
    /// Whether letters bring their background with them.
    pub(super) is_opaque: bool,
    pub(super) mix: u32,
    pub(super) brush: Brush,
    pen: Brush,
}

impl Default for State {
    fn default() -> Self {
        Self {
            mapping: Mapping::default(),
            clip: Clip::NONE,
            outer_clip: Clip::NONE,
            position: Point::ZERO,
            font: Rc::default(),
            alignment: 0,
            ink: Some(Colour::BLACK),
            background: Some(Colour::WHITE),
            is_opaque: true,
            mix: MIX_COPY,
            brush: Brush::Plain(Colour::WHITE),
            pen: Brush::Plain(Colour::BLACK),
        }
    }
}

pub(super) struct Shape {
    pub(super) bounds: Rect,
    pub(super) colour: Option<Colour>,
    /// Nothing shows through, anywhere in its bounds.
    pub(super) is_solid: bool,
}

/// In the order of drawing, and in the device's units.
#[derive(Default)]
pub(super) struct Marks<'a> {
    pub(super) stated_frame: Option<Rect>,
    pub(super) letters: String,
    pub(super) runs: Vec<Run>,
    pub(super) shapes: Vec<Shape>,
    pub(super) lines: Vec<Rect>,
    pub(super) pieces: Vec<Piece<'a>>,
    /// Of all lines and dots, whether they are kept or not.
    pub(super) pen_colours: Vec<Colour>,
    /// Whether anything may be drawn in a colour that is not noted.
    pub(super) has_other_paint: bool,
    /// Why something that is drawn is not here.
    pub(super) missing: Option<Fault>,
}

impl Marks<'_> {
    pub(super) fn text(&self, glyph: &Glyph) -> &str {
        &self.letters[glyph.text.clone()]
    }

    /// A picture that states none is as large as what it draws.
    pub(super) fn frame(&self) -> Rect {
        let shapes = self.shapes.iter().map(|shape| shape.bounds).filter(|own| *own != EVERYWHERE);
        let drawn = shapes.chain(self.runs.iter().map(|run| run.bounds));
        let drawn = drawn.chain(self.pieces.iter().map(|piece| piece.place));
        let stated = self.stated_frame.filter(|frame| frame.area().is_normal());
        stated.or_else(|| drawn.reduce(|all, next| all.union(next))).unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Device<'a> {
    pub(super) state: State,
    pub(super) marks: Marks<'a>,
    /// The edges of the path at hand, which are drawn only when a record says how.
    pub(super) path: Vec<Rect>,
    pub(super) is_in_path: bool,
    saved: Vec<State>,
}

impl<'a> Device<'a> {
    pub(super) fn miss(&mut self, fault: Fault) {
        self.marks.missing.get_or_insert(fault);
    }

    /// Whether so many more marks may be made. If not, the rest of the picture is missing.
    pub(super) fn has_room(&mut self, more: usize) -> bool {
        let Marks { letters, shapes, lines, .. } = &self.marks;
        let count = letters.len() + shapes.len() + lines.len() + self.path.len();
        let fits = count + more <= MAX_MARKS && self.saved.len() <= MAX_SAVED;
        if !fits {
            self.miss(Fault::TooLarge);
        }
        fits
    }

    pub(super) fn save(&mut self) {
        self.saved.push(self.state.clone());
    }

    /// A negative number counts from the last state that was saved, and any other from the first.
    pub(super) fn restore(&mut self, which: i32) {
        let steps = which.unsigned_abs() as usize;
        let index =
            if which < 0 { self.saved.len().checked_sub(steps) } else { steps.checked_sub(1) };
        if let Some(index) = index.filter(|index| *index < self.saved.len()) {
            self.state = self.saved.swap_remove(index);
            self.saved.truncate(index);
        }
    }

    pub(super) fn select(&mut self, object: &Object) {
        match object {
            Object::Font(font) => self.state.font = Rc::clone(font),
            Object::Brush(brush) => self.state.brush = *brush,
            Object::Pen(pen) => self.state.pen = *pen,
            Object::Region => self.state.clip = Clip::UNKNOWN,
            Object::Other => {}
        }
    }

    pub(super) fn clip(&self) -> Clip {
        self.state.clip.and(self.state.outer_clip)
    }

    /// Where a rectangle of the records lies on the device.
    pub(super) fn place(&self, rectangle: Rect) -> Clip {
        let transform = self.state.mapping.transform();
        let [a, b, c, d, ..] = transform.as_coeffs();
        let is_rectangle = b == 0.0 && c == 0.0 || a == 0.0 && d == 0.0;
        Clip { bounds: transform.transform_rect_bbox(rectangle), is_rectangle }
    }

    pub(super) fn narrow_clip(&mut self, rectangle: Rect) {
        self.state.clip = self.state.clip.and(self.place(rectangle));
    }

    pub(super) fn paint(&mut self, place: Clip, brush: Brush) {
        match brush {
            Brush::Hollow => {}
            Brush::Plain(colour) => self.add_shape(place, Some(colour)),
            Brush::Mixed => self.add_shape(Clip { is_rectangle: false, ..place }, None),
        }
    }

    fn add_shape(&mut self, place: Clip, colour: Option<Colour>) {
        let Clip { bounds, is_rectangle } = place.and(self.clip());
        if place.bounds.is_finite() && bounds.area() > 0.0 {
            self.marks.shapes.push(Shape { bounds, colour, is_solid: is_rectangle });
        }
    }

    /// Paints the inside of a shape with the brush at hand.
    pub(super) fn fill(&mut self, place: Clip) {
        match (self.state.mix, self.state.brush) {
            _ if self.is_in_path => self.path.push(place.bounds),
            (MIX_NOTHING, _) | (_, Brush::Hollow) => {}
            (MIX_COPY, brush) => self.paint(place, brush),
            _ => self.paint(place, Brush::Mixed),
        }
    }

    /// A shape of which only the bounds are followed, such as an ellipse.
    pub(super) fn figure(&mut self, bounds: Rect) {
        self.fill(Clip { is_rectangle: false, ..self.place(bounds) });
        self.use_pen();
    }

    pub(super) fn use_pen(&mut self) {
        self.note(self.state.pen);
    }

    /// Notes the colour of a line or a dot.
    pub(super) fn note(&mut self, pen: Brush) {
        let colours = &mut self.marks.pen_colours;
        match (pen, self.state.mix) {
            (Brush::Hollow, _) => {}
            (Brush::Plain(colour), MIX_COPY) if colours.last() == Some(&colour) => {}
            (Brush::Plain(colour), MIX_COPY) => colours.push(colour),
            _ => self.marks.has_other_paint = true,
        }
    }

    pub(super) fn rectangle(&mut self, Rect { x0, y0, x1, y1 }: Rect) {
        self.polygon(&[(x0, y0), (x1, y0), (x1, y1), (x0, y1)].map(Point::from));
    }

    pub(super) fn polygon(&mut self, points: &[Point]) {
        let (Some(bounds), [first, .., last]) = (bounds(points), points) else { return };
        if goes_round(points, bounds) {
            self.fill(self.place(bounds))
        } else {
            self.figure(bounds)
        }
        self.polyline(points);
        self.polyline(&[*last, *first]);
    }

    pub(super) fn polyline(&mut self, points: &[Point]) {
        if !self.has_room(points.len()) {
            return;
        }
        for ends in points.windows(2) {
            let edge = self.place(Rect::from_points(ends[0], ends[1])).bounds;
            if self.is_in_path { self.path.push(edge) } else { self.stroke(edge) }
        }
    }

    pub(super) fn line_to(&mut self, points: &[Point]) {
        self.polyline(&[&[self.state.position], points].concat());
        self.state.position = points.last().copied().unwrap_or(self.state.position);
    }

    /// Only level and upright lines are kept, as they may part the cells of a table.
    pub(super) fn stroke(&mut self, edge: Rect) {
        let is_straight = edge.size().min_side() * 50.0 < edge.size().max_side();
        let clip = self.clip().bounds;
        self.use_pen();
        if self.state.pen != Brush::Hollow && is_straight && edge.is_finite() && edge.overlaps(clip)
        {
            self.marks.lines.push(edge.intersect(clip));
        }
    }

    /// Paints a block by a raster operation that takes no bitmap.
    pub(super) fn block(&mut self, target: Rect, operation: u32) {
        let brush = match (operation >> 16) as u8 {
            KEEP => Brush::Hollow,
            COPY_BRUSH => self.state.brush,
            BLACKNESS => Brush::Plain(Colour::BLACK),
            WHITENESS => Brush::Plain(Colour::WHITE),
            _ => Brush::Mixed,
        };
        self.paint(self.place(target), brush);
    }

    /// The piece's place is still in the units of the records.
    pub(super) fn bitmap(&mut self, piece: Piece<'a>, operation: u32) {
        let place = self.place(piece.place);
        let covers = place.is_rectangle && (operation >> 16) as u8 == COPY_BITMAP;
        self.add_shape(Clip { is_rectangle: covers, ..place }, None);
        if place.bounds.is_finite() && place.bounds.overlaps(self.clip().bounds) {
            self.marks.pieces.push(piece.placed(self.state.mapping.transform()));
        }
    }
}

/// Whether a polygon goes once round its bounds, from wherever on them it starts.
fn goes_round(points: &[Point], bounds: Rect) -> bool {
    let mut edges = points.iter().zip(points.iter().cycle().skip(1));
    let area: f64 = edges.clone().map(|(from, to)| (to.x - from.x) * (from.y - bounds.y0)).sum();
    area.abs() == bounds.area()
        && edges.all(|(from, to)| {
            from.x == to.x && [bounds.x0, bounds.x1].contains(&from.x)
                || from.y == to.y && [bounds.y0, bounds.y1].contains(&from.y)
        })
}

pub(super) fn bounds(points: &[Point]) -> Option<Rect> {
    let first = Rect::from_points(*points.first()?, *points.first()?);
    Some(points.iter().fold(first, |all, point| all.union_pt(*point)))
}
