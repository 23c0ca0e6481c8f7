//! What annotations add to the text under them: links, and lines that strike it out.

use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Name};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect};

use super::scene::Scene;
use super::script;

/// The flags Hidden and NoView.
const UNSHOWN: u32 = 1 << 1 | 1 << 5;
/// Of one page. Each is compared with every glyph.
const MAX_LINKS: usize = 2000;

/// Those that a viewer shows.
pub(super) fn shown<'a>(page: &Page<'a>) -> Vec<Dict<'a>> {
    let all = page.raw().get::<Array>("Annots").unwrap_or_default();
    all.filter_iter::<Dict>()
        .filter(|note| note.get::<u32>("F").unwrap_or(0) & UNSHOWN == 0)
        .collect()
}

pub(super) fn mark(page: &Page, transform: Affine, scene: &mut Scene) {
    for note in shown(page) {
        match note.get::<Name>("Subtype").as_ref().map(Name::as_str) {
            Some("Link") if scene.links.len() < MAX_LINKS => link(&note, transform, scene),
            Some("StrikeOut") if !note.contains_key("AP") => {
                scene.rules.extend(areas(&note).into_iter().map(|area| {
                    let middle = area.center().y;
                    transform.transform_rect_bbox(Rect {
                        y0: middle - 0.5,
                        y1: middle + 0.5,
                        ..area
                    })
                }));
            }
            _ => {}
        }
    }
}

fn link(note: &Dict, transform: Affine, scene: &mut Scene) {
    let action = note.get::<Dict>("A").unwrap_or_default();
    let Some(address) = action.get::<object::String>("URI") else { return };
    for area in areas(note).into_iter().take(16) {
        let area = transform.transform_rect_bbox(area);
        for glyph in scene.glyphs.iter_mut().filter(|glyph| area.contains(glyph.body().center())) {
            glyph.link = Some(scene.links.len());
        }
    }
    scene.links.push(script::decode(address.as_bytes()));
}

/// The lines of text that it marks, or else its rectangle, in the page's own space.
fn areas(note: &Dict) -> Vec<Rect> {
    let numbers: Vec<f64> = note.get::<Array>("QuadPoints").unwrap_or_default().iter().collect();
    let bounds = |quad: &[f64]| {
        let corners = quad.chunks_exact(2).map(|pair| Point::new(pair[0], pair[1]));
        corners
            .fold(Rect::new(quad[0], quad[1], quad[0], quad[1]), |all, corner| all.union_pt(corner))
    };
    if numbers.len() < 8 {
        return note.get::<object::Rect>("Rect").iter().map(RectExt::to_kurbo).collect();
    }
    numbers.chunks_exact(8).map(bounds).collect()
}
