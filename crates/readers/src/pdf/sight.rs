//! Whether a person would see a glyph.

use hayro::kurbo::Rect;

use super::scene::{Glyph, Ink, Scene, Shape};

/// In points. Less on a page that is itself tiny.
const MIN_SIZE: f64 = 2.0;
/// The least difference from the background, in any one colour from 0 to 1.
const MIN_CONTRAST: f32 = 0.04;
/// Shapes are looked up by strips of the page.
const STRIPS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    Seen,
    Hidden,
    /// Unseen, but where a picture is: that is how a scan carries its recognised text.
    InPicture,
}

/// One for each glyph.
pub(super) fn judge(scene: &Scene) -> Vec<Sight> {
    let strip = |y: f64| ((y / scene.page.height() * STRIPS as f64) as usize).min(STRIPS - 1);
    let mut strips = vec![Vec::new(); STRIPS];
    for (depth, shape) in scene.shapes.iter().enumerate() {
        (strip(shape.bounds.y0)..=strip(shape.bounds.y1)).for_each(|it| strips[it].push(depth));
    }
    let min_size = MIN_SIZE.min(scene.page.size().max_side() / 300.0);
    let judge = |glyph: &Glyph| {
        let body = glyph.body();
        // Both are false for what is not a number.
        if !(glyph.size >= min_size && body.intersect(glyph.clip).area() > body.area() * 0.2) {
            return Sight::Hidden;
        }
        let near = &strips[strip(body.center().y)];
        let (below, above) = near.split_at(near.partition_point(|&it| it < glyph.depth));
        let at = |&depth: &usize| {
            Some(&scene.shapes[depth]).filter(|it| it.bounds.contains(body.center()))
        };
        let is_covered = above.iter().filter_map(at).any(|it| covers(it, body));
        if !is_covered && stands_out(glyph.ink, below.iter().rev().filter_map(at)) {
            Sight::Seen
        } else if near.iter().filter_map(at).any(|it| it.ink == Ink::Picture) {
            Sight::InPicture
        } else {
            Sight::Hidden
        }
    };
    scene.glyphs.iter().map(judge).collect()
}

fn covers(shape: &Shape, body: Rect) -> bool {
    shape.is_solid && shape.bounds.intersect(body).area() > body.area() * 0.9
}

/// The nearest shape comes first. In doubt, it does.
fn stands_out<'a>(ink: Ink, below: impl Iterator<Item = &'a Shape>) -> bool {
    let Ink::Plain(colour) = ink else { return ink != Ink::None };
    let differs = |ground: [f32; 4]| {
        (0..3).any(|it| (colour[it] - ground[it]).abs() * colour[3] >= MIN_CONTRAST)
    };
    for shape in below {
        match shape.ink {
            Ink::Plain(ground) if !differs(ground) && !shape.is_solid => {}
            // A hairline through a letter's middle is not its background.
            Ink::Plain(_) if shape.bounds.size().min_side() < 1.5 => {}
            Ink::Plain(ground) => return differs(ground),
            _ => return true,
        }
    }
    differs([1.0; 4])
}
