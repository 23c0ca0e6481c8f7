//! Whether a person would see a glyph. The bounds of the shapes around it settle that for nearly
//! all. For the rest, a probe paints a few points of each.

use std::cell::Cell;

use hayro::kurbo::Rect;

use super::blend;
use super::pictures::{Need, Pictures};
use super::samples::Sample;
use super::scene::{Figure, Glyph, Ink, Scene, Shape};
use crate::colour::Colour;
use crate::units::MIN_TEXT_SIZE;

/// Shapes are looked up by strips of the page.
const STRIPS: usize = 64;
/// In points. A strip also lists the shapes that come so near to it.
const STRIP_MARGIN: f64 = 4.0;
/// Of glyphs with shapes, on one page. Past that, a glyph is taken to have none around it.
const MAX_COMPARISONS: usize = 200_000_000;
/// The glyphs of one page that are probed. Further doubtful ones count as seen.
const MAX_PROBED: usize = 50_000;
/// Where a glyph is probed, as shares of a small letter's width and height.
pub(super) const POINTS: [(f64, f64); 6] =
    [(0.2, 0.15), (0.56, 0.3), (0.8, 0.45), (0.32, 0.58), (0.68, 0.72), (0.44, 0.86)];
/// The letters of a word that may match the picture under them, and still be read with the rest.
const MAX_LOST_LETTERS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    Seen,
    Hidden,
    /// Unseen, but where a picture is: that is how a scan carries its recognised text.
    InPicture,
}

/// The shapes of a scene, by where they are.
pub(super) struct Surroundings<'s> {
    scene: &'s Scene,
    strips: Vec<Vec<u32>>,
    comparisons: Cell<usize>,
}

impl<'s> Surroundings<'s> {
    pub(super) fn of(scene: &'s Scene) -> Self {
        let mut around =
            Self { scene, strips: vec![Vec::new(); STRIPS], comparisons: Cell::new(0) };
        for (depth, shape) in (0..).zip(&scene.shapes) {
            for strip in around.strip(shape.bounds.y0 - STRIP_MARGIN)
                ..=around.strip(shape.bounds.y1 + STRIP_MARGIN)
            {
                around.strips[strip].push(depth);
            }
        }
        around
    }

    /// Whether a line or a small path is neither covered nor coloured like all that is under it.
    pub(super) fn shows(&self, figure: &Figure) -> bool {
        let place = figure.bounds.inflate(0.01, 0.01);
        let (below, mut above) = self.around(place, figure.depth);
        if above.any(|shape| shape.is_solid && shape.bounds.contains_rect(place.inflate(0.5, 0.5)))
        {
            return false;
        }
        for shape in below.rev().filter(|shape| shape.bounds != figure.bounds) {
            if shape.ink.colour().is_none_or(|ground| figure.ink.shows_on(ground)) {
                return true;
            } else if shape.is_solid && shape.bounds.contains_rect(place.inflate(0.5, 0.5)) {
                return false;
            }
        }
        figure.ink.shows_on(Colour::WHITE)
    }

    fn strip(&self, y: f64) -> usize {
        ((y / self.scene.page.height() * STRIPS as f64) as usize).min(STRIPS - 1)
    }

    /// The shapes that overlap a place, in the order of drawing: those before `depth`, and the rest.
    fn around(
        &self,
        place: Rect,
        depth: usize,
    ) -> (impl DoubleEndedIterator<Item = &'s Shape>, impl Iterator<Item = &'s Shape>) {
        let mut near = &self.strips[self.strip(place.center().y)][..];
        self.comparisons.set(self.comparisons.get().saturating_add(near.len()));
        if self.comparisons.get() > MAX_COMPARISONS {
            near = &[];
        }
        let (below, above) = near.split_at(near.partition_point(|&other| (other as usize) < depth));
        // A sign is a shape too, and is neither under nor over itself.
        let overlapping = move |&depth: &u32| {
            let shape = &self.scene.shapes[depth as usize];
            (shape.bounds.overlaps(place) && shape.bounds != place).then_some(shape)
        };
        (below.iter().filter_map(overlapping), above.iter().filter_map(overlapping))
    }

    /// Whether the glyph is seen, or `None` if it takes a probe to say.
    fn glance(&self, glyph: &Glyph, pictures: &Pictures) -> Option<bool> {
        let body = glyph.body();
        let colour_of = |shape: &Shape| match &shape.placement {
            Some(placement) => pictures.colour(placement, body.center(), need(glyph)),
            None => shape.ink.colour(),
        };
        let (below, above) = self.around(body, glyph.depth);
        let mut veil = 0.0;
        for shape in above {
            if shape.is_solid && share(shape, body) > 0.9 {
                return Some(false);
            }
            veil += share(shape, body) * colour_of(shape).map_or(1.0, |colour| colour.0[3]);
        }
        let Some(ink) = glyph.ink.colour() else {
            return (glyph.ink == Ink::None).then_some(false);
        };
        let ink =
            blend::faded(ink, if glyph.is_painted { (1.0 - veil * 1.2).max(0.0) } else { 1.0 });
        // How much of the glyph may stand on its own colour, or on another than `ground`.
        let (mut ground, mut alike, mut unlike) = (Colour::WHITE, 0.0, 0.0);
        for shape in below {
            let share = share(shape, body);
            match colour_of(shape) {
                Some(colour) if shape.is_rectangle && share > 0.9 && shape.ink != Ink::Picture => {
                    ground = colour.over(ground);
                    if shape.is_solid {
                        (alike, unlike) = (0.0, 0.0);
                    }
                }
                Some(colour)
                    if ink.stands_out_on(colour.over(ground)) && ink.stands_out_on(colour) =>
                {
                    unlike += share
                }
                Some(Colour([.., 0.0])) => unlike += share,
                _ => (alike, unlike) = (alike + share, unlike + share),
            }
        }
        if !ink.stands_out_on(ground) {
            return (unlike == 0.0 && veil == 0.0).then_some(false);
        }
        (alike < 0.5 && glyph.clip.is_rectangle).then_some(true)
    }

    fn is_in_picture(&self, glyph: &Glyph) -> bool {
        let (below, above) = self.around(glyph.body(), glyph.depth);
        let middle = glyph.body().center();
        below.chain(above).any(|shape| shape.ink == Ink::Picture && shape.bounds.contains(middle))
    }

    /// Keeps the words whole of which a picture swallows only some letters, as a reader's eye does.
    fn mend_words(&self, sights: &mut [Sight]) {
        let is_bare = |glyph: &Glyph| self.around(glyph.body(), glyph.depth).1.next().is_none();
        let is_one_word = |one: &Glyph, next: &Glyph| {
            one.ink == next.ink
                && one.depth == next.depth
                && !self.scene.is_blank(one)
                && !self.scene.is_blank(next)
                && one.point(1.0, 0.0).distance(next.origin) < one.size * 0.15
        };
        let mut rest = sights;
        for word in self.scene.glyphs.chunk_by(is_one_word) {
            let (sights, after) = rest.split_at_mut(word.len());
            let lost = sights.iter().filter(|&&sight| sight == Sight::InPicture).count();
            if lost <= MAX_LOST_LETTERS && sights.contains(&Sight::Seen) {
                for (glyph, sight) in word.iter().zip(sights) {
                    if *sight == Sight::InPicture && glyph.clip.is_rectangle && is_bare(glyph) {
                        *sight = Sight::Seen;
                    }
                }
            }
            rest = after;
        }
    }
}

/// How much of `body` is within the shape's bounds.
fn share(shape: &Shape, body: Rect) -> f32 {
    (shape.bounds.intersect(body).area() / body.area()) as f32
}

fn need(glyph: &Glyph) -> Need {
    let is_dark =
        glyph.ink.colour().is_some_and(|ink| blend::lightness(ink.over(Colour::WHITE)) < 0.5);
    if is_dark { Need::Routine } else { Need::Suspicion }
}

/// What a glance says of each glyph, and the points at which the doubtful ones are to be probed.
pub(super) struct Glances {
    sights: Vec<Sight>,
    doubtful: Vec<usize>,
}

impl Glances {
    pub(super) fn at(around: &Surroundings, pictures: &Pictures) -> Self {
        let scene = around.scene;
        let min_size = f64::from(MIN_TEXT_SIZE).min(scene.page.size().max_side() / 300.0);
        let mut doubtful = Vec::new();
        let judge = |(number, glyph): (usize, &Glyph)| {
            let body = glyph.body();
            // Both are false for what is not a number.
            if !(glyph.size >= min_size
                && body.intersect(glyph.clip.bounds).area() > body.area() * 0.2)
            {
                return Sight::Hidden;
            }
            let is_seen = around.glance(glyph, pictures);
            if is_seen.is_none() && glyph.is_painted && doubtful.len() < MAX_PROBED {
                doubtful.push(number);
            }
            if is_seen == Some(false) { unseen(around, glyph) } else { Sight::Seen }
        };
        let sights = scene.glyphs.iter().enumerate().map(judge).collect();
        Self { sights, doubtful }
    }

    pub(super) fn samples(&self, scene: &Scene) -> Vec<Sample> {
        let samples = |&number: &usize| {
            let glyph = &scene.glyphs[number];
            POINTS.map(|(along, up)| Sample::new(glyph.point(along, up), Some(number), need(glyph)))
        };
        self.doubtful.iter().flat_map(samples).collect()
    }

    /// One for each glyph. Without painted samples, the doubtful glyphs count as seen.
    pub(super) fn settle(mut self, around: &Surroundings, painted: &[Sample]) -> Vec<Sight> {
        for (&number, samples) in self.doubtful.iter().zip(painted.chunks(POINTS.len())) {
            if !samples.iter().any(Sample::shows_glyph) {
                self.sights[number] = unseen(around, &around.scene.glyphs[number]);
            }
        }
        if !painted.is_empty() {
            around.mend_words(&mut self.sights);
        }
        self.sights
    }
}

fn unseen(around: &Surroundings, glyph: &Glyph) -> Sight {
    if around.is_in_picture(glyph) { Sight::InPicture } else { Sight::Hidden }
}
