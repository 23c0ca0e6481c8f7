//! What a page draws, in the order of drawing. Lengths are points, from the top left.

use std::ops::Range;

use hayro::kurbo::{Point, Rect, Vec2};

use super::pictures::Placement;
use super::script;
use crate::colour::Colour;

/// A thinner shape is a rule, not a background.
pub(super) const THIN: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    /// Red, green, blue and opacity, from 0 to 1.
    Plain([f32; 4]),
    /// A pattern, a blend, or something under a mask.
    Mixed,
    Picture,
    None,
}

impl Ink {
    pub(super) const BLACK: Self = Self::Plain([0.0, 0.0, 0.0, 1.0]);

    pub(super) fn colour(self) -> Option<Colour> {
        if let Self::Plain(channels) = self { Some(Colour(channels)) } else { None }
    }

    /// In doubt, it does.
    pub(super) fn shows_on(self, ground: Colour) -> bool {
        self != Self::None && self.colour().is_none_or(|colour| colour.stands_out_on(ground))
    }
}

pub(super) struct Glyph {
    pub(super) text: Range<usize>,
    /// Where it starts, on the baseline.
    pub(super) origin: Point,
    /// Of writing, with length 1.
    pub(super) direction: Vec2,
    pub(super) advance: f64,
    pub(super) size: f64,
    pub(super) ink: Ink,
    pub(super) clip: Clip,
    /// How many shapes were drawn before it.
    pub(super) depth: usize,
    /// Whether a probe can paint it. It cannot if the glyph brings its own colours.
    pub(super) is_painted: bool,
    /// Whether it comes from [`Scene::stand_in`], and no font of the page draws it.
    pub(super) is_stand_in: bool,
    /// The innermost marked-content id of the page's own stream, by which its tags name it.
    pub(super) mcid: Option<i32>,
    /// Into [`Scene::links`].
    pub(super) link: Option<usize>,
}

impl Glyph {
    /// The point at these shares of the width and the height of a small letter.
    pub(super) fn point(&self, along: f64, up: f64) -> Point {
        let upwards = Vec2::new(self.direction.y, -self.direction.x) * self.size * 0.6;
        self.origin + self.direction * self.advance.max(self.size * 0.1) * along + upwards * up
    }

    /// About where a small letter has its ink.
    pub(super) fn body(&self) -> Rect {
        let rising = Rect::from_points(self.origin, self.point(1.0, 1.0));
        rising.union(Rect::from_points(self.point(0.0, 1.0), self.point(1.0, 0.0)))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Clip {
    pub(super) bounds: Rect,
    /// Whether it lets through all that is within its bounds.
    pub(super) is_rectangle: bool,
}

pub(super) struct Shape {
    pub(super) bounds: Rect,
    pub(super) ink: Ink,
    /// It fills its bounds.
    pub(super) is_rectangle: bool,
    /// Nothing shows through, anywhere in its bounds.
    pub(super) is_solid: bool,
    /// Of a picture that is painted as it is.
    pub(super) placement: Option<Box<Placement>>,
}

/// A line or a small path, whether or not it is seen.
pub(super) struct Figure {
    pub(super) bounds: Rect,
    pub(super) form: Form,
    pub(super) ink: Ink,
    /// How many shapes there are up to it, its own included.
    pub(super) depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Level or upright.
    Line,
    /// The outline of a rectangle, whose corners may be round.
    Frame,
    /// Such a rectangle, filled.
    Patch,
    /// Anything else, such as a tick.
    Mark,
}

#[derive(Default)]
pub(super) struct Scene {
    pub(super) page: Rect,
    pub(super) letters: String,
    pub(super) glyphs: Vec<Glyph>,
    pub(super) shapes: Vec<Shape>,
    pub(super) figures: Vec<Figure>,
    /// The level and upright lines that are seen, as between the cells of a table.
    pub(super) rules: Vec<Rect>,
    /// The addresses that links on the page lead to.
    pub(super) links: Vec<String>,
    /// How many segments the drawings have that are more than boxes and rules.
    pub(super) curves: usize,
    /// Text that the page holds or claims, and that no glyph stands for.
    pub(super) unshown: String,
}

impl Scene {
    pub(super) fn text(&self, glyph: &Glyph) -> &str {
        &self.letters[glyph.text.clone()]
    }

    pub(super) fn is_blank(&self, glyph: &Glyph) -> bool {
        matches!(self.text(glyph), "" | " ")
    }

    pub(super) fn pictured_share(&self) -> f64 {
        self.picture_bounds().map(|bounds| bounds.area()).sum::<f64>() / self.page.area()
    }

    /// Strips that adjoin are one picture, and a thin one is a rule.
    pub(super) fn pictures(&self) -> u64 {
        let mut pictures: Vec<Rect> = self.picture_bounds().collect();
        pictures.dedup_by(|next, last| {
            let both = last.union(*next);
            let adjoins = both.area() < (last.area() + next.area()) * 1.01
                && last.inflate(0.5, 0.5).overlaps(*next)
                && last.intersect(*next).size().min_side() < 1.0;
            if adjoins {
                *last = both;
            }
            adjoins
        });
        pictures.iter().filter(|bounds| bounds.size().min_side() >= THIN).count() as u64
    }

    pub(super) fn spell(&mut self, text: &str) -> Range<usize> {
        let start = self.letters.len();
        script::spell(text, &mut self.letters);
        start..self.letters.len()
    }

    /// A level glyph on top of all else, for what is shown without a font of the page.
    pub(super) fn stand_in(&mut self, text: &str, origin: Point, advance: f64, size: f64) -> Glyph {
        Glyph {
            text: self.spell(text),
            origin,
            direction: Vec2::new(1.0, 0.0),
            advance,
            size,
            ink: Ink::BLACK,
            clip: Clip { bounds: self.page, is_rectangle: true },
            depth: self.shapes.len(),
            is_painted: false,
            is_stand_in: true,
            mcid: None,
            link: None,
        }
    }

    pub(super) fn picture_bounds(&self) -> impl Iterator<Item = Rect> {
        self.shapes.iter().filter(|shape| shape.ink == Ink::Picture).map(|shape| shape.bounds)
    }
}
