//! One page: the words that it draws, and those that only its pixels show.

use document::{Fault, Fragment, Origin};
use hayro::hayro_syntax::page::Page;
use ipc::reader::Ocr;

use super::ocr::{Found, Scanner};
use super::scene::Glyph;
use super::viewer::{View, Viewer};
use super::{annotations, script, words};
use crate::layout::Word;
use crate::reading::Reading;

/// No more glyphs than this are a stamp or a caption, not what a pictured page says.
const CAPTION: usize = 200;
/// A picture on more of such a page is no logo. It may be a receipt that was pasted in.
const PASTED: f64 = 0.1;
/// So many curves may be a paragraph that was turned into outlines.
const OUTLINES: usize = 2000;

#[derive(Default)]
pub(super) struct Content {
    pub(super) text: Fragment,
    /// Only its pixels tell what it says.
    pub(super) needs_pixels: bool,
    /// Why the text lacks what those tell.
    pub(super) lacks: Option<Fault>,
    pub(super) is_damaged: bool,
}

/// What a page's glyphs are worth.
struct Judgement {
    /// Pictures or curves may hold words of their own.
    is_drawn: bool,
    /// The fonts do not say what a tenth of the glyphs mean.
    is_garbled: bool,
    /// Nor what half of them mean.
    is_noise: bool,
}

impl Judgement {
    fn of(view: &View) -> Self {
        let scene = &view.scene;
        let taken = scene.glyphs.iter().filter(|glyph| !scene.is_blank(glyph)).count();
        let unknown =
            scene.glyphs.iter().filter(|glyph| scene.text(glyph) == script::UNKNOWN).count();
        let pictured = scene.pictured_share();
        let is_drawn = match view.seen {
            0 => scene.curves > 0 || pictured > 0.0,
            seen => {
                view.is_scan || seen <= CAPTION && (pictured > PASTED || scene.curves > OUTLINES)
            }
        };
        Self { is_drawn, is_garbled: unknown * 10 > taken, is_noise: unknown * 2 > taken }
    }

    fn words(&self, view: &View) -> Vec<Word> {
        let scene = &view.scene;
        let is_kept = |glyph: &&Glyph| !self.is_noise || scene.text(glyph) != script::UNKNOWN;
        words::of(scene, &scene.glyphs.iter().filter(is_kept).collect::<Vec<_>>())
    }
}

pub(super) fn read<'a>(
    page: &'a Page<'a>,
    number: u32,
    viewer: &mut Viewer<'a>,
    reading: &mut Reading,
) -> Result<Content, Fault> {
    let sees_pixels = reading.request.vision || reading.has_ocr();
    let mut takes_layer = !sees_pixels;
    let mut view = viewer.view(page, takes_layer)?;
    let judgement = Judgement::of(&view);
    takes_layer &= view.is_scan;
    let mut needs_pixels =
        judgement.is_drawn && !takes_layer || judgement.is_garbled || view.lacks_font;
    let mut lacks = needs_pixels.then_some(Fault::NeedsVision);

    let mut drawn = judgement.words(&view);
    let distrusts = judgement.is_garbled || reading.request.ocr == Ocr::Always;
    // A field's value is not in the rendering if it is left to the viewer to draw.
    let stand_ins = view.scene.glyphs.iter().filter(|glyph| distrusts && glyph.is_stand_in);
    let stand_ins = words::of(&view.scene, &stand_ins.collect::<Vec<_>>());
    let mut scanner =
        Scanner::new(page, number, &view.scene, if distrusts { &stand_ins } else { &drawn });
    let mut found = Found::default();
    if needs_pixels || distrusts {
        match scanner.whole(reading) {
            // OCR knows fewer scripts than the program that may have made the scan's layer.
            Some(Ok(whole)) if whole.lacks.is_some() && view.is_scan && !reading.request.vision => {
                view = viewer.view(page, true)?;
                drawn = Judgement::of(&view).words(&view);
                (takes_layer, needs_pixels, lacks) = (true, false, None);
            }
            Some(Ok(mut whole)) => {
                // A font that is missing draws nothing for OCR to see either.
                let is_unseen = view.lacks_font || view.is_scan && whole.words.is_empty();
                lacks = whole.lacks.or(is_unseen.then_some(Fault::NeedsVision));
                if distrusts && whole.lacks.is_some() && !judgement.is_noise && !drawn.is_empty() {
                    whole.words.clear();
                } else if distrusts {
                    drawn = stand_ins;
                }
                if whole.words.is_empty() && !reading.request.vision {
                    reading.out.leave_out_pictures(view.scene.pictures());
                }
                found = whole;
            }
            Some(Err(fault)) => lacks = Some(fault),
            None => {}
        }
    } else if !view.is_scan {
        found = scanner.pictures(&view.scene, reading);
        (lacks, needs_pixels) = (found.lacks, found.lacks.is_some());
    }

    reading.out.hide(&view.scene.unshown);
    if takes_layer {
        reading.out.count_unchecked();
    } else if !found.words.is_empty() {
        reading.out.count_recognised();
    }
    let origin = if takes_layer { Origin::TextLayer } else { Origin::Text };
    let around = reading.out.suspend();
    view.scene.rules.extend(found.rules);
    let first = drawn.len();
    drawn.extend(found.words.into_iter().zip(first..).map(|(word, order)| Word { order, ..word }));
    words::write(&view.scene, drawn, origin, &mut reading.out)?;
    annotations::write_comments(&view.annotations, page, &mut reading.out)?;
    Ok(Content {
        text: reading.out.resume(around),
        needs_pixels,
        lacks,
        is_damaged: !view.is_whole,
    })
}
