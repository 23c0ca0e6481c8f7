//! Which glyphs of a picture a person would see.

use document::{Builder, Fault};
use kurbo::Rect;

use super::device::{Brush, Marks, Shape};
use super::text::{Glyph, Run};
use crate::colour::Colour;

/// Of the frame's longer side: smaller text has under two points even if the picture fills a page.
const TINY: f64 = 1.0 / 500.0;
/// How often text may be compared with a shape.
const MAX_STEPS: usize = 100_000_000;

/// The others are counted as hidden. The page makes a glyph under `least_size` too small to read.
pub(super) fn shown<'m>(
    marks: &'m Marks,
    frame: Rect,
    least_size: f64,
    out: &mut Builder,
) -> Result<Vec<&'m Glyph>, Fault> {
    let mut steps = MAX_STEPS;
    let mut spend = |count: usize| {
        steps = steps.checked_sub(count).ok_or(Fault::TooLarge)?;
        Ok(())
    };
    let least = TINY * frame.size().max_side();
    let mut shown = Vec::new();
    for run in &marks.runs {
        spend(marks.shapes.len())?;
        let (earlier, later) = marks.shapes.split_at(run.depth);
        let near = |shapes: &'m [Shape]| {
            Vec::from_iter(shapes.iter().filter(|shape| shape.bounds.overlaps(run.bounds)))
        };
        let (under, over) = (near(earlier), near(later));
        spend(run.glyphs.len() * (under.len() + over.len()))?;
        let window = run.clip.intersect(frame);
        for glyph in &run.glyphs {
            let body = glyph.body();
            let middle = body.inflate(-body.width() / 4.0, -body.height() / 4.0);
            let is_shown = glyph.size >= least.max(least_size)
                && window.size().min_side() >= least
                && window.overlaps(middle)
                && !over.iter().any(|shape| shape.is_solid && shape.bounds.contains_rect(body))
                && stands_out(run, middle, &under);
            if is_shown { shown.push(glyph) } else { out.hide(marks.text(glyph)) }
        }
    }
    Ok(shown)
}

/// In doubt, it does. Where nothing is drawn, the ground is paper.
fn stands_out(run: &Run, place: Rect, under: &[&Shape]) -> bool {
    let Some(ink) = run.ink else { return true };
    match run.background {
        Brush::Plain(ground) => return ink.stands_out_on(ground),
        Brush::Mixed => return true,
        Brush::Hollow => {}
    }
    for shape in under.iter().rev().filter(|shape| shape.bounds.contains(place.center())) {
        if shape.colour.is_none_or(|ground| ink.stands_out_on(ground)) {
            return true;
        } else if shape.is_solid && shape.bounds.contains_rect(place) {
            return false;
        }
    }
    ink.stands_out_on(Colour::WHITE)
}
