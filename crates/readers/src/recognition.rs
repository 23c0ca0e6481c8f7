//! A document's pictures on their way through OCR.
//!
//! A document with pictures is read three times, each time in a fresh box. The first reading only
//! names them. The second recognises a few, and many such boxes work side by side. The third is told
//! what they found, and lays it out. So a picture's id must not depend on what any picture says.

use std::collections::HashMap;

use document::{Builder, Fault, Origin, RecognisedWord, Recognition};
use image::RgbImage;
use ipc::reader::{MAX_PICTURES, Ocr, PictureId, Recognised};
use kurbo::{Affine, Rect, Size};

use crate::layout::{self, Word};
use crate::reading::Reading;

/// Of the pictures that stand beside text, so many of a document are read. The rest are left out.
const MAX_ILLUSTRATIONS: usize = 50;
/// In points: the layout is told that a picture's usual text has this size.
const USUAL_SIZE: f64 = 10.0;

/// What OCR is given.
pub(crate) struct Subject {
    pub(crate) pixels: RgbImage,
    /// The places of words that need no reading, in pixels.
    pub(crate) known: Vec<Rect>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It may be what its page says.
    Scan,
    /// It stands beside the text.
    Illustration,
}

/// Gives the words of a subject.
pub(crate) type Engine = Box<dyn FnMut(&Subject) -> Result<Recognition, Fault>>;

#[derive(Default)]
pub(crate) struct Pictures {
    pub(crate) found: HashMap<PictureId, Result<Recognition, Fault>>,
    /// With an engine, those that it is to read. Without, those that were met and are not found.
    pub(crate) wanted: Vec<PictureId>,
    pub(crate) engine: Option<Engine>,
    /// How many were met on each page.
    counts: HashMap<(Vec<u32>, Option<u32>), u32>,
    illustrations: usize,
}

impl Pictures {
    pub(crate) fn knowing(found: Vec<Recognised>) -> Self {
        Self { found: found.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn to_read(wanted: Vec<PictureId>, engine: Engine) -> Self {
        Self { wanted, engine: Some(engine), ..Self::default() }
    }
}

impl Reading {
    pub(crate) fn has_ocr(&self) -> bool {
        self.request.ocr != Ocr::Never
    }

    /// Whether this reading only recognises pictures, and none of them is on this page.
    pub(crate) fn passes_over(&self, page: u32) -> bool {
        let is_here =
            |id: &PictureId| id.page == Some(page) && id.attachment == self.out.attachment();
        self.pictures.engine.is_some() && !self.pictures.wanted.iter().any(is_here)
    }

    /// Whether so many more scanned pages go to the model as pixels. If they are too many, OCR must do.
    pub(crate) fn shows_pixels(&self, pages: usize) -> Result<bool, Fault> {
        let fits = self.out.document().images.len() + pages <= self.request.images.count;
        if self.request.vision && !fits && (self.request.page_images || !self.has_ocr()) {
            return Err(Fault::TooLarge);
        }
        Ok(self.request.vision && fits && self.pictures.engine.is_none())
    }

    /// What the next picture of this page says. It says nothing until a box has recognised it, and
    /// only that box calls `subject`. `None` without OCR, and for too many illustrations.
    pub(crate) fn recognise(
        &mut self,
        page: Option<u32>,
        role: Role,
        subject: impl FnOnce(&mut Self) -> Result<Subject, Fault>,
    ) -> Option<Result<Recognition, Fault>> {
        if !self.has_ocr() {
            return None;
        }
        let attachment = self.out.attachment().to_vec();
        let count = self.pictures.counts.entry((attachment.clone(), page)).or_default();
        *count += 1;
        let id = PictureId { attachment, page, number: *count };
        if self.pictures.engine.is_none() {
            self.pictures.illustrations += usize::from(role == Role::Illustration);
            if role == Role::Illustration && self.pictures.illustrations > MAX_ILLUSTRATIONS {
                return None;
            } else if let Some(found) = self.pictures.found.remove(&id) {
                return Some(found);
            } else if self.pictures.wanted.len() <= MAX_PICTURES {
                self.pictures.wanted.push(id);
            }
        } else if self.pictures.wanted.contains(&id) {
            let subject = subject(self);
            let engine = self.pictures.engine.as_mut()?;
            let found = subject.and_then(|subject| engine(&subject));
            self.pictures.found.insert(id, found);
        }
        Some(Ok(Recognition::default()))
    }
}

/// Where a picture stands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Placing {
    /// It is the whole page.
    Page,
    /// Somewhere in a document that is not laid out, so its words have no box.
    Unknown,
}

/// Writes what a picture says. `is_shown` if the model also gets its pixels.
pub(crate) fn write(
    found: &Recognition,
    placing: Placing,
    page: Option<u32>,
    is_shown: bool,
    out: &mut Builder,
) -> Result<(), Fault> {
    if found.is_illegible && !is_shown {
        out.skip(page, Fault::NeedsVision);
    }
    let Some(usual) = layout::median(found.words.iter().map(|word| word.size.into())) else {
        out.leave_out_pictures((!is_shown).into());
        return Ok(());
    };
    let scale = USUAL_SIZE / usual.max(1.0);
    let [width, height] = found.size.map(|side| f64::from(side) * scale);
    let to_page = Affine::scale(scale);
    let page = layout::Page {
        size: (placing == Placing::Page).then_some(Size::new(width, height)),
        words: words(found, to_page),
        rules: &rules(found, to_page),
        areas: Vec::new(),
        links: &[],
        origin: Origin::Ocr,
    };
    out.count_recognised();
    out.end_paragraph();
    layout::write(&page, out)
}

/// The words on the page. `to_page` scales and moves the picture, and does not turn it.
pub(crate) fn words(found: &Recognition, to_page: Affine) -> Vec<Word> {
    let word = |(order, word): (usize, &RecognisedWord)| {
        let angle = i32::from(word.turns % 4) * 90;
        let turned = layout::turn(angle) * to_page * layout::turn(-angle);
        let [left, right] = [word.left, word.right]
            .map(|edge| turned * kurbo::Point::new(edge.into(), word.baseline.into()));
        Word {
            text: word.text.clone(),
            place: to_page.transform_rect_bbox(rectangle(word.place)),
            angle,
            left: left.x,
            right: right.x.max(left.x),
            baseline: left.y,
            size: f64::from(word.size.max(1.0)) * to_page.determinant().sqrt(),
            order,
            tag: None,
            is_spaced: true,
            is_struck: false,
            link: None,
            confidence: Some(word.confidence.clamp(0.0, 1.0)),
        }
    };
    found.words.iter().enumerate().map(word).collect()
}

pub(crate) fn rules(found: &Recognition, to_page: Affine) -> Vec<Rect> {
    found.rules.iter().map(|&rule| to_page.transform_rect_bbox(rectangle(rule))).collect()
}

fn rectangle(sides: [f32; 4]) -> Rect {
    let [left, top, right, bottom] = sides.map(f64::from);
    Rect::new(left, top, right, bottom).abs()
}

#[cfg(test)]
mod tests {
    use document::Document;
    use ipc::reader::Request;

    use super::*;
    use crate::tests::{REQUEST, recognised, recognition};

    /// Its pixels show 120.00, and its text layer says 980.00.
    const LAYER: &[u8] = include_bytes!("../../sandcastle/tests/fixtures/layer.pdf");
    const PAGE: &[u8] = include_bytes!("../../sandcastle/tests/fixtures/page.png");

    /// Reads a document of one picture, in which OCR has found this.
    fn read(bytes: &[u8], found: Result<Recognition, Fault>) -> Result<Document, Fault> {
        recognised(bytes, Request { ocr: Ocr::Auto, ..REQUEST }, |_| found.clone())
    }

    #[test]
    fn what_ocr_cannot_read_is_never_passed_off_as_read() {
        assert!(read(PAGE, Ok(recognition(false))).unwrap().unread.is_empty());
        assert_eq!(read(PAGE, Ok(recognition(true))).unwrap().unread[0].code, Fault::NeedsVision);
        for bytes in [PAGE, LAYER] {
            assert_eq!(read(bytes, Ok(Recognition::default())).err(), Some(Fault::NeedsVision));
            assert_eq!(read(bytes, Err(Fault::TooLarge)).err(), Some(Fault::TooLarge));
        }
    }

    #[test]
    fn a_picture_has_its_number_however_many_illustrations_were_met() {
        let mut reading = Reading::new(Request { ocr: Ocr::Auto, ..REQUEST });
        for role in [Role::Illustration; 60].into_iter().chain([Role::Scan]) {
            reading.recognise(None, role, |_| Err(Fault::Damaged));
        }
        assert_eq!(reading.pictures.wanted.len(), MAX_ILLUSTRATIONS + 1);
        assert_eq!(reading.pictures.wanted[MAX_ILLUSTRATIONS].number, 61);
    }

    #[test]
    fn a_scan_in_an_unknown_script_gives_its_layer_as_unchecked() {
        let legible = read(LAYER, Ok(recognition(false))).unwrap();
        assert_eq!((&*legible.text, legible.unchecked_pages), ("12\n", 0));
        let illegible = read(LAYER, Ok(recognition(true))).unwrap();
        assert!(illegible.text.contains("980.00") && illegible.unchecked_pages == 1);
    }
}
