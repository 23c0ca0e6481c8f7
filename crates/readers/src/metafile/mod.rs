//! A Windows metafile: the recorded calls that draw a picture, such as a pasted table or clip art.
//!
//! `emf` and `wmf` play the records on a `device`, which notes the marks that they leave. `sight`
//! finds the letters that show, `bitmap` joins the strips of a picture, and `coat` sums up its paint.

mod bitmap;
mod coat;
mod device;
mod emf;
mod mapping;
mod record;
mod sight;
#[cfg(test)]
mod tests;
mod text;
mod wmf;

use document::{Builder, Fault, Origin};
use kurbo::{Affine, Rect, Size};

pub(crate) use self::coat::Coat;
use self::device::Marks;
use self::text::Glyph;
use crate::colour::Colour;
use crate::image;
use crate::layout::{self, Area, Letter};
use crate::pictures::{self, View};
use crate::reading::Reading;

/// In points: the layout is told that the usual text has this size.
const USUAL_SIZE: f64 = 10.0;
/// In points: a thinner shape is a rule.
const THIN: f64 = 3.0;
/// Of the frame: a bitmap that covers more is what the picture shows.
const MOST: f64 = 0.5;

pub(crate) fn is_metafile(bytes: &[u8]) -> bool {
    emf::is_one(bytes) || wmf::is_one(bytes)
}

/// In points, if it is a metafile that states its size.
pub(crate) fn natural_size(bytes: &[u8]) -> Option<Size> {
    if emf::is_one(bytes) { emf::natural_size(bytes) } else { wmf::natural_size(bytes) }
}

fn play(bytes: &[u8]) -> Marks<'_> {
    if emf::is_one(bytes) { emf::play(bytes) } else { wmf::play(bytes) }
}

/// Reads a file or an attachment that is a metafile.
pub(crate) fn read_file(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let (page, before) = (reading.out.next_page()?, reading.out.written());
    match read(bytes, Some(page), View::default(), true, reading) {
        Err(fault) if fault != Fault::TooLong && reading.out.written() > before => {
            reading.out.skip(Some(page), fault);
            Ok(())
        }
        outcome => outcome,
    }
}

/// Adds what can be read. Only if the picture `matters` is the rest missing, and the fault then says why.
pub(crate) fn read(
    bytes: &[u8],
    page: Option<u32>,
    view: View,
    matters: bool,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let mut marks = play(bytes);
    let whole = marks.frame();
    let frame = view.window(whole);
    let shown = sight::shown(&marks, frame, view.least_text_size(frame.size()), &mut reading.out);
    let mut missing = marks.missing.or(shown.as_ref().err().copied());
    let shown = shown.unwrap_or_default();
    write(&shown, &marks, &mut reading.out)?;
    let has_text = !shown.is_empty();

    marks.pieces.retain(|piece| piece.place.overlaps(frame));
    let bitmaps = bitmap::joined(marks.pieces);
    if bitmaps.is_empty() && (!has_text || missing.is_some()) {
        reading.out.leave_out_pictures(1);
    }
    for bitmap in bitmaps {
        let is_scan = matters && bitmap.place.intersect(frame).area() > MOST * frame.area();
        let view = view.of_inner(bitmap.place, whole);
        let mut pixels =
            |part, _: &mut Reading| Ok(image::cropped(bitmap.pixels()?.into(), part).into_rgb8());
        match pictures::read_pixels(page, view, is_scan, reading, &mut pixels) {
            Err(Fault::TooLong) => return Err(Fault::TooLong),
            outcome => missing = missing.or(outcome.err()),
        }
    }
    missing.filter(|_| matters).map_or(Ok(()), Err)
}

/// Writes the glyphs as paragraphs and tables, among the picture's rules and shading.
fn write(glyphs: &[&Glyph], marks: &Marks, out: &mut Builder) -> Result<(), Fault> {
    let Some(usual) = layout::median(glyphs.iter().map(|glyph| glyph.size)) else { return Ok(()) };
    let scale = USUAL_SIZE / usual;
    let on_page = |bounds: Rect| Affine::scale(scale).transform_rect_bbox(bounds);

    let is_thin = |bounds: &Rect| bounds.size().min_side() < THIN;
    let is_rule = |bounds: &Rect| is_thin(bounds) && bounds.size().max_side() > 2.0 * THIN;
    let inked = marks.shapes.iter().filter(|shape| shape.colour != Some(Colour::WHITE));
    let drawn = inked.map(|shape| shape.bounds).chain(marks.lines.iter().copied());
    let rules = Vec::from_iter(drawn.map(on_page).filter(is_rule));
    let areas = marks.shapes.iter().filter(|shape| shape.is_solid).filter_map(|shape| {
        let Colour([red, green, blue, _]) = shape.colour?;
        let colour = [red, green, blue].map(|part| (part * 255.0).round() as u8);
        Some(Area { bounds: on_page(shape.bounds), colour }).filter(|area| !is_thin(&area.bounds))
    });

    let letters = glyphs.iter().map(|glyph| {
        let angle = Letter::angle_of(glyph.direction);
        let start = layout::turn(angle) * Affine::scale(scale) * glyph.origin;
        Letter {
            text: marks.text(glyph),
            angle,
            left: start.x,
            right: start.x + glyph.width * scale,
            baseline: start.y,
            size: glyph.size * scale,
            is_struck: glyph.is_struck,
            follows_space: glyph.follows_space,
            link: None,
            tag: None,
        }
    });
    let page = layout::Page {
        size: None,
        words: Letter::into_words(letters.collect(), &rules),
        rules: &rules,
        areas: areas.collect(),
        links: &[],
        origin: Origin::Text,
    };
    out.end_paragraph();
    layout::write(&page, out)?;
    out.end_paragraph();
    Ok(())
}
