//! Whether the picture under unseen text is a scan of that text, as far as a few points can tell.

use hayro::kurbo::{Point, Rect};

use super::blend;
use super::pictures::Need;
use super::samples::Sample;
use super::scene::Glyph;
use crate::colour::Colour;

/// So many glyphs of a layer are looked at, each on a grid with so many points along a side.
const GLYPHS: usize = 200;
const GLYPH_GRID: usize = 5;
/// The points along each side of a page.
const PAGE_GRID: usize = 250;
/// The least difference in lightness between print and its paper.
const PRINT: f32 = 0.15;

fn grid(bounds: Rect, side: usize) -> impl Iterator<Item = Sample> {
    let share = move |index: usize| (index as f64 + 0.5) / side as f64;
    (0..side * side).map(move |index| {
        let x = bounds.x0 + bounds.width() * share(index % side);
        let y = bounds.y0 + bounds.height() * share(index / side);
        Sample::new(Point::new(x, y), None, Need::Routine)
    })
}

pub(super) fn under_glyphs(layer: &[&Glyph]) -> Vec<Sample> {
    let some = layer.iter().step_by(layer.len() / GLYPHS + 1);
    some.flat_map(|glyph| grid(glyph.body(), GLYPH_GRID)).collect()
}

pub(super) fn all_over(page: Rect) -> Vec<Sample> {
    grid(page, PAGE_GRID).collect()
}

/// From dark to light.
fn lightnesses(samples: &[Sample]) -> Vec<f32> {
    let lightness = |sample: &Sample| blend::lightness(sample.without.over(Colour::WHITE));
    let mut all: Vec<f32> = samples.iter().map(lightness).collect();
    all.sort_by(f32::total_cmp);
    all
}

/// Whether a fair share of the glyphs stand on marks. Takes the points of [`under_glyphs`].
pub(super) fn stand_on_print(samples: &[Sample]) -> bool {
    let glyphs = samples.chunks_exact(GLYPH_GRID * GLYPH_GRID).map(lightnesses);
    let count = glyphs.len();
    glyphs.filter(|points| points[points.len() - 1] - points[0] >= PRINT).count() * 3 >= count
}

/// Whether the page is mostly even paper, with many small marks. Takes the points of [`all_over`].
pub(super) fn is_printed_paper(samples: &[Sample]) -> bool {
    let all = lightnesses(samples);
    let Some(&paper) = all.get(all.len() / 2) else { return false };
    let is_print = |sample: &Sample| {
        (blend::lightness(sample.without.over(Colour::WHITE)) - paper).abs() >= PRINT
    };
    let printed = samples.iter().filter(|sample| is_print(sample)).count();
    let edges = samples.windows(2).filter(|pair| is_print(&pair[0]) != is_print(&pair[1])).count();
    printed > 0 && printed * 3 < samples.len() && edges * 3 >= printed
}
