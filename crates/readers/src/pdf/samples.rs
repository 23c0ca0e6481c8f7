//! The points that a probe paints, and the colours that they have so far.

use std::collections::BTreeMap;
use std::ops::Range;

use hayro::hayro_interpret::BlendMode;
use hayro::kurbo::{Point, Rect};

use super::blend::{self, CLEAR};
use super::pictures::Need;
use crate::colour::Colour;

pub(super) struct Sample {
    point: Point,
    /// The number of the glyph whose ink is taken to be at the point.
    glyph: Option<usize>,
    need: Need,
    with: Colour,
    pub(super) without: Colour,
}

impl Sample {
    pub(super) fn new(point: Point, glyph: Option<usize>, need: Need) -> Self {
        Self { point, glyph, need, with: CLEAR, without: CLEAR }
    }

    /// Whether the glyph changes the point's colour, on white paper.
    pub(super) fn shows_glyph(&self) -> bool {
        self.with.over(Colour::WHITE).stands_out_on(self.without.over(Colour::WHITE))
    }
}

/// The colours that a transparency group has for some samples: with their glyph, and without.
type Painted = BTreeMap<usize, [Colour; 2]>;

pub(super) struct Samples {
    /// In the order of their glyphs.
    all: Vec<Sample>,
    /// Their indices, from the top of the page down.
    downwards: Vec<usize>,
    groups: Vec<Painted>,
}

impl Samples {
    pub(super) fn new(all: Vec<Sample>) -> Self {
        let mut downwards: Vec<usize> =
            (0..all.len()).filter(|&index| all[index].point.is_finite()).collect();
        downwards.sort_by(|&one, &other| all[one].point.y.total_cmp(&all[other].point.y));
        Self { all, downwards, groups: Vec::new() }
    }

    pub(super) fn finish(self) -> Vec<Sample> {
        self.all
    }

    pub(super) fn point(&self, index: usize) -> Point {
        self.all[index].point
    }

    pub(super) fn glyph(&self, index: usize) -> Option<usize> {
        self.all[index].glyph
    }

    pub(super) fn need(&self, index: usize) -> Need {
        self.all[index].need
    }

    /// Those between the top and the bottom of `bounds`.
    pub(super) fn level_with(&self, bounds: Rect) -> &[usize] {
        let start = self.downwards.partition_point(|&index| self.point(index).y < bounds.y0);
        let rest = &self.downwards[start..];
        &rest[..rest.partition_point(|&index| self.point(index).y < bounds.y1)]
    }

    pub(super) fn of_glyphs(&self, numbers: Range<usize>) -> Range<usize> {
        let first_of = |number| self.all.partition_point(|sample| sample.glyph < Some(number));
        first_of(numbers.start)..first_of(numbers.end)
    }

    pub(super) fn paint(&mut self, index: usize, with: Colour, without: Colour, mode: BlendMode) {
        let sample = &mut self.all[index];
        let grounds = match self.groups.last_mut() {
            Some(group) => group.entry(index).or_insert([CLEAR; 2]).each_mut(),
            None => [&mut sample.with, &mut sample.without],
        };
        for (ground, colour) in grounds.into_iter().zip([with, without]) {
            *ground = blend::paint(colour, *ground, mode);
        }
    }

    pub(super) fn open_group(&mut self) {
        self.groups.push(Painted::new());
    }

    pub(super) fn close_group(&mut self) -> Painted {
        self.groups.pop().unwrap_or_default()
    }
}
