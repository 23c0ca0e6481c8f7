//! What a slide paints, from the bottom up, and whether ink between its layers can be seen.
//!
//! Every doubt counts for the text: it is hidden only if it is so wherever it may stand.

use std::ops::Range;

use super::geometry::{Frame, Rect};
use super::outline::Outline;
use super::picture::Picture;
use super::shades::Shades;
use crate::colour::Colour;
use crate::office::package::Package;
use crate::reading::Reading;

/// Each layer allows so many more looks at a layer, so that time grows with size and no faster.
const LOOKS_PER_LAYER: usize = 4000;
/// The looks that each piece of ink brings with it.
const LOOKS_PER_INK: usize = 200;
/// An area is cut along the edges of no more layers than these.
const MAX_CUTTERS: usize = 12;
/// In points. No letter can be made out through a narrower gap.
const MIN_GAP: f32 = 0.5;

#[derive(Clone, Copy)]
pub(in crate::office) enum Paint<'a> {
    Shades(Shades),
    Picture(Picture<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub(super) frame: Frame,
    pub(super) outline: Outline,
    pub(super) paint: Paint<'a>,
    /// An animation brings it or takes it away.
    pub(super) is_fleeting: bool,
}

impl Layer<'_> {
    fn shades(&self, area: Rect, package: &mut Package, reading: &mut Reading) -> Shades {
        let corners = area.corners().map(|corner| self.frame.to_shares(corner));
        let shares = Rect::around(corners);
        let is_in_hole =
            corners.iter().all(|&corner| self.outline.is_in_hole(corner, self.frame.size));
        if is_in_hole || shares.overlap(Rect::sized(1.0, 1.0)).is_none() {
            return Shades::CLEAR;
        }
        let shades = match self.paint {
            Paint::Shades(shades) => shades,
            Paint::Picture(picture) => picture.shades(shares, package, reading),
        };
        if self.outline.fills(corners, self.frame.size) { shades } else { shades.in_places() }
    }
}

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    Hidden,
    /// Seen only before or after a step of an animation.
    AfterClick,
    Seen,
}

/// Some text's colours, and its place among the layers.
pub(super) struct Ink<'a> {
    /// Of the letters, their outline and their shadow.
    pub(super) colours: &'a [Shades],
    /// What lies right under it wherever it stands, from the bottom up.
    pub(super) backing: &'a [Shades],
    /// A rectangle that it is sure to lie in, if one is known.
    pub(super) area: Option<Rect>,
    /// The layers before these lie under it, and those after them over it.
    pub(super) depth: Range<usize>,
}

impl Ink<'_> {
    /// `clearness` is the share of the contrast that the layers above let through.
    fn shows(&self, ground: Shades, clearness: f32) -> bool {
        let ground = self.backing.iter().fold(ground, |ground, backing| backing.over(ground));
        self.colours.iter().any(|colour| colour.faded(clearness).stands_out_on(ground))
    }
}

#[derive(Default)]
pub(super) struct Stack<'a> {
    /// Nothing in a sheet or on a page of Word, where places are not known.
    pub(super) slide: Option<Rect>,
    /// The colour under everything, where no slide is.
    pub(super) paper: Option<Colour>,
    /// Each with its bounds.
    layers: Vec<(Rect, Layer<'a>)>,
    looks_left: usize,
}

impl<'a> Stack<'a> {
    pub(super) fn len(&self) -> usize {
        self.layers.len()
    }

    pub(super) fn push(&mut self, layer: Layer<'a>) {
        if !matches!(layer.paint, Paint::Shades(shades) if shades.is_clear()) {
            self.looks_left = self.looks_left.saturating_add(LOOKS_PER_LAYER);
            self.layers.push((layer.frame.bounds(), layer));
        }
    }

    pub(super) fn sight(
        &mut self,
        ink: &Ink,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Sight {
        let ground = self.paper.map_or(Shades::OPAQUE, Shades::from);
        let at_best = if ink.shows(ground, 1.0) { Sight::Seen } else { Sight::Hidden };
        let (Some(slide), Some(area), Sight::Seen) = (self.slide, ink.area, at_best) else {
            return at_best;
        };
        if !area.is_finite() {
            return at_best;
        }
        let Some(area) = area.overlap(slide) else { return Sight::Hidden };
        self.looks_left = self.looks_left.saturating_add(LOOKS_PER_INK);
        self.search(ink, area, package, reading).unwrap_or(at_best)
    }

    /// The best sight of the ink in any part of an area. Nothing if the looks run out.
    fn search(
        &mut self,
        ink: &Ink,
        area: Rect,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Option<Sight> {
        self.looks_left = self.looks_left.checked_sub(self.layers.len() - ink.depth.len())?;
        let touching = |layers: &[(Rect, Layer<'a>)]| -> Vec<(Rect, Layer<'a>)> {
            layers.iter().filter(|(bounds, _)| bounds.overlap(area).is_some()).copied().collect()
        };
        let (below, above) =
            (touching(&self.layers[..ink.depth.start]), touching(&self.layers[ink.depth.end..]));
        let cutters: Vec<Rect> =
            below.iter().chain(&above).rev().take(MAX_CUTTERS).map(|(bounds, _)| *bounds).collect();
        let mut best = Sight::Hidden;
        for part in cut(area, &cutters) {
            self.looks_left = self.looks_left.checked_sub(below.len() + above.len())?;
            let mut ground = Shades::from(Colour::WHITE);
            // Ink that may have any colour shows on any ground, which saves decoding pictures.
            for (_, layer) in below.iter().filter(|_| ink.colours != [Shades::OPAQUE]) {
                let shades = layer.shades(part, package, reading);
                ground = if layer.is_fleeting { shades.in_places() } else { shades }.over(ground);
            }
            let (mut at_clearest, mut at_dimmest) = (1.0, 1.0);
            for (_, layer) in &above {
                let clearness = 1.0 - layer.shades(part, package, reading).least_opacity();
                at_dimmest *= clearness;
                at_clearest *= if layer.is_fleeting { 1.0 } else { clearness };
            }
            if ink.shows(ground, at_dimmest) {
                return Some(Sight::Seen);
            } else if ink.shows(ground, at_clearest) {
                best = Sight::AfterClick;
            }
        }
        Some(best)
    }
}

/// The parts into which the edges of some rectangles cut an area.
fn cut(area: Rect, cutters: &[Rect]) -> Vec<Rect> {
    let across =
        stretches(area.left..area.right, cutters.iter().flat_map(|rect| [rect.left, rect.right]));
    let down =
        stretches(area.top..area.bottom, cutters.iter().flat_map(|rect| [rect.top, rect.bottom]));
    let part = |x: &Range<f32>, y: &Range<f32>| Rect {
        left: x.start,
        top: y.start,
        right: x.end,
        bottom: y.end,
    };
    down.iter().flat_map(|y| across.iter().map(move |x| part(x, y))).collect()
}

/// The stretches between edges, each drawn in a little so that it touches no neighbour.
fn stretches(whole: Range<f32>, edges: impl Iterator<Item = f32>) -> Vec<Range<f32>> {
    let mut edges: Vec<f32> = edges.filter(|edge| whole.contains(edge)).collect();
    edges.extend([whole.start, whole.end]);
    edges.sort_by(f32::total_cmp);
    let wide = edges.windows(2).filter(|pair| pair[1] - pair[0] > MIN_GAP);
    wide.map(|pair| pair[0] + MIN_GAP / 4.0..pair[1] - MIN_GAP / 4.0).collect()
}
