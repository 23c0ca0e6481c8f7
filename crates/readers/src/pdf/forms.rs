//! What a viewer draws by itself: ticks, and values that were saved without an appearance.

use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect, Vec2};

use super::scene::{Glyph, Ink, Scene};
use super::script;

/// Flags of an annotation.
const UNSHOWN: u32 = 1 << 1 | 1 << 5;
/// Flags of a field.
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// The glyphs from `printed` on were drawn by annotations.
pub(super) fn fill(page: &Page, transform: Affine, printed: usize, scene: &mut Scene) {
    let mut added = Vec::new();
    for note in page.raw().get::<Array>("Annots").iter().flat_map(Array::filter_iter::<Dict>) {
        let Some(((value, is_tick), rect)) = value(&note).zip(note.get::<object::Rect>("Rect"))
        else {
            continue;
        };
        let place = transform.transform_rect_bbox(rect.to_kurbo());
        let mut drawn =
            scene.glyphs[printed..].iter_mut().filter(|it| place.contains(it.body().center()));
        if is_tick {
            drawn.for_each(|it| it.text = 0..0);
        } else if drawn.next().is_some() {
            continue;
        }
        added.push(glyph(&value, place, scene));
    }
    scene.glyphs.extend(added);
}

/// With whether it is that of a check box or a radio button.
fn value(note: &Dict) -> Option<(String, bool)> {
    if note.get::<u32>("F").unwrap_or(0) & UNSHOWN != 0 {
        return None;
    }
    let lineage = || std::iter::successors(Some(note.clone()), |it| it.get("Parent")).take(32);
    let flags = lineage().find_map(|it| it.get::<u32>("Ff")).unwrap_or(0);
    let kind = lineage().find_map(|it| it.get::<Name>("FT"));
    let value = match (note.get::<Name>("Subtype")?.as_str(), kind.as_ref().map(Name::as_str)) {
        ("Widget", Some("Btn")) if flags & PUSH_BUTTON == 0 => {
            let state = note.get::<Name>("AS").or_else(|| note.get("V"));
            let is_on = state.is_some_and(|it| !matches!(it.as_str(), "Off" | ""));
            return Some((if is_on { "☒" } else { "☐" }.into(), true));
        }
        ("Widget", Some("Tx" | "Ch")) if flags & PASSWORD == 0 => {
            lineage().find_map(|it| it.get("V"))?
        }
        ("FreeText", _) if !note.contains_key("AP") => note.get("Contents")?,
        _ => return None,
    };
    let decode = |it: object::String| script::decode(it.as_bytes());
    let text = match value {
        Object::String(it) => decode(it),
        Object::Array(all) => Vec::from_iter(all.iter().map(decode)).join(", "),
        Object::Stream(it) => script::decode(&it.decoded_data().ok()?),
        _ => return None,
    };
    (!text.trim().is_empty()).then_some((text, false))
}

/// The whole value as one glyph, as small as it must be to fit.
fn glyph(value: &str, place: Rect, scene: &mut Scene) -> Glyph {
    let length = value.chars().count() as f64;
    let size = (2.0 * place.area() / length).sqrt().min(place.height()).min(10.0);
    let baseline = (place.center().y + size * 0.3).min(place.y0 + size * 1.5);
    Glyph {
        text: scene.spell(&format!(" {} ", value.trim())),
        origin: Point::new(place.x0, baseline),
        direction: Vec2::new(1.0, 0.0),
        advance: place.width().min(length * size / 2.0),
        size,
        ink: Ink::Mixed,
        clip: scene.page,
        mcid: None,
        font: u32::MAX,
        link: None,
        depth: scene.shapes.len(),
    }
}
