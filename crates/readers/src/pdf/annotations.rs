//! A page's annotations, and what they add to its text: links, strikes and comments.

use document::{Aside, Builder, Fault, Style};
use hayro::hayro_syntax::object::{Array, Dict};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Point, Rect};

use super::appearance::{self, numbers};
use super::layers::Layers;
use super::scene::Scene;
use super::{file, xfa};

/// The flags Hidden and NoView.
const UNSHOWN: u32 = 1 << 1 | 1 << 5;
/// Of one page. Each may be compared with every glyph.
const MAX_ANNOTATIONS: usize = 10_000;
const MAX_LINK_COMPARISONS: usize = 100_000_000;

pub(super) struct Annotation<'a> {
    pub(super) entries: Dict<'a>,
    pub(super) kind: String,
    pub(super) is_shown: bool,
}

pub(super) fn all<'a>(page: &Page<'a>, layers: &Layers) -> Result<Vec<Annotation<'a>>, Fault> {
    let annotation = |entries: Dict<'a>| Annotation {
        kind: file::name(&entries, "Subtype"),
        is_shown: entries.get::<u32>("F").unwrap_or(0) & UNSHOWN == 0
            && entries.get("OC").is_none_or(|layer| layers.shows(&layer)),
        entries,
    };
    let listed = page.raw().get::<Array>("Annots").unwrap_or_default();
    let all: Vec<_> = listed.filter_iter().take(MAX_ANNOTATIONS + 1).map(annotation).collect();
    if all.len() > MAX_ANNOTATIONS { Err(Fault::TooLarge) } else { Ok(all) }
}

/// Gives glyphs their links, and adds a rule through each line that is struck out.
pub(super) fn mark(notes: &[Annotation], transform: Affine, scene: &mut Scene) {
    let (mut middles, mut comparisons) = (Vec::new(), 0);
    for note in notes.iter().filter(|note| note.is_shown) {
        if note.kind == "StrikeOut" {
            scene.rules.extend(areas(&note.entries).into_iter().map(|area| {
                let middle = area.center().y;
                transform.transform_rect_bbox(Rect { y0: middle - 0.5, y1: middle + 0.5, ..area })
            }));
        } else if note.kind == "Link"
            && let Some(address) =
                note.entries.get("A").and_then(|action| file::text(&action, "URI"))
        {
            if middles.is_empty() {
                middles.extend(scene.glyphs.iter().map(|glyph| glyph.point(0.5, 0.5)));
            }
            for area in areas(&note.entries) {
                comparisons += middles.len();
                if comparisons > MAX_LINK_COMPARISONS {
                    break;
                }
                let area = transform.transform_rect_bbox(area);
                for (glyph, &middle) in scene.glyphs.iter_mut().zip(&middles) {
                    if area.contains(middle) {
                        glyph.link = Some(scene.links.len());
                    }
                }
            }
            scene.links.push(address);
        }
    }
}

/// Writes the notes that open on a click.
pub(super) fn write_comments(
    notes: &[Annotation],
    page: &Page,
    out: &mut Builder,
) -> Result<(), Fault> {
    let paper = page.intersected_crop_box();
    let paper = Rect::new(paper.x0, paper.y0, paper.x1, paper.y1);
    for Annotation { entries, kind, is_shown } in notes {
        // What these hold is drawn, or is a description for those who cannot see them.
        let is_markup = matches!(
            kind.as_str(),
            "Text"
                | "Highlight"
                | "Underline"
                | "Squiggly"
                | "StrikeOut"
                | "Caret"
                | "Stamp"
                | "Ink"
                | "Line"
                | "Square"
                | "Circle"
                | "Polygon"
                | "PolyLine"
                | "Redact"
        );
        let plain = || file::text(entries, "Contents").filter(|text| !text.trim().is_empty());
        let rich = || xfa::plain_text(&file::text(entries, "RC")?);
        let Some(text) = is_markup.then(|| plain().or_else(rich)).flatten() else { continue };
        if !(*is_shown && appearance::place(entries).is_some_and(|place| place.overlaps(paper))) {
            out.hide(&text);
            continue;
        }
        let around = out.suspend();
        for line in text.split(['\r', '\n']) {
            out.words(line, Style::PLAIN)?;
            out.end_line();
        }
        let comment = out.resume(around);
        out.aside(Aside::Comment { by: file::text(entries, "T").as_deref(), on: None }, &comment);
    }
    Ok(())
}

/// The lines of text that it marks, or else its rectangle, in the page's own space.
fn areas(note: &Dict) -> Vec<Rect> {
    let numbers = numbers(note, "QuadPoints");
    let bounds = |quad: &[f64]| {
        let corners = quad.chunks_exact(2).map(|pair| Point::new(pair[0], pair[1]));
        corners
            .fold(Rect::new(quad[0], quad[1], quad[0], quad[1]), |all, corner| all.union_pt(corner))
    };
    if numbers.len() < 8 {
        return appearance::place(note).into_iter().collect();
    }
    numbers.chunks_exact(8).map(bounds).collect()
}
