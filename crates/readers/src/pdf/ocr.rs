//! What OCR finds on a page, beside the words that the page draws.

use document::{Fault, Recognition};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect};
use image::{RgbImage, imageops};

use super::render;
use super::scene::Scene;
use crate::layout::Word;
use crate::reading::Reading;
use crate::recognition::{self, Role, Subject};

/// Pixels to a point: 240 dots an inch. A page that is far from a sheet's size gets between the two
/// numbers of pixels instead, since scanners often call a pixel a point, or a photo a stamp.
const SCALE: f64 = 240.0 / 72.0;
const MIN_PIXELS: f64 = 2e6;
const MAX_PIXELS: f64 = 9e6;
const MAX_SIDE: f64 = 16_000.0;
/// In points: a lower or narrower picture holds no word that a person could read.
const MIN_SIDE: f64 = 6.0;
/// In points: pictures that lie closer are read as one.
const NEAR: f64 = 12.0;
/// A page with more groups of pictures is read as a whole.
const MAX_GROUPS: usize = 6;
/// Fewer words beside a picture of half the page may be a footer that was typed on a scan.
const FOOTER: usize = 150;
/// A word that OCR finds is one that is known, if known words cover this share of it.
const KNOWN: f64 = 0.3;

/// The words and rules that were found, on the page.
#[derive(Default)]
pub(super) struct Found {
    pub(super) words: Vec<Word>,
    pub(super) rules: Vec<Rect>,
    /// Why these are not all.
    pub(super) lacks: Option<Fault>,
}

pub(super) struct Scanner<'a, 'w> {
    page: &'a Page<'a>,
    number: u32,
    bounds: Rect,
    known: &'w [Word],
    rendered: Option<Result<RgbImage, Fault>>,
}

impl<'a, 'w> Scanner<'a, 'w> {
    /// `known` are the words that the page draws, and that need no reading.
    pub(super) fn new(page: &'a Page<'a>, number: u32, scene: &Scene, known: &'w [Word]) -> Self {
        Self { page, number, bounds: scene.page, known, rendered: None }
    }

    /// `None` without OCR.
    pub(super) fn whole(&mut self, reading: &mut Reading) -> Option<Result<Found, Fault>> {
        self.read(self.bounds, Role::Scan, reading)
    }

    /// What the pictures beside the text say, such as a letterhead. One without legible words is left out.
    pub(super) fn pictures(&mut self, scene: &Scene, reading: &mut Reading) -> Found {
        let mut all = Found::default();
        let mut left_out = scene.pictures();
        let groups = if reading.has_ocr() { groups(scene) } else { Vec::new() };
        for group in groups {
            let is_scan = group.area() > self.bounds.area() / 2.0 && self.known.len() < FOOTER;
            let role = if is_scan { Role::Scan } else { Role::Illustration };
            match self.read(group, role, reading) {
                Some(Ok(found))
                    if !found.words.is_empty() && (is_scan || found.lacks.is_none()) =>
                {
                    left_out = left_out.saturating_sub(1);
                    all.words.extend(found.words);
                    all.rules.extend(found.rules);
                    all.lacks = all.lacks.or(found.lacks);
                }
                Some(Ok(found)) if is_scan => all.lacks = all.lacks.or(found.lacks),
                Some(Err(fault)) if is_scan => all.lacks = Some(fault),
                _ => {}
            }
        }
        reading.out.leave_out_pictures(left_out);
        all
    }

    fn read(
        &mut self,
        area: Rect,
        role: Role,
        reading: &mut Reading,
    ) -> Option<Result<Found, Fault>> {
        let scale = self.scale();
        let cut = area.scale_from_origin(scale).round();
        let to_page = Affine::scale(1.0 / scale) * Affine::translate(cut.origin().to_vec2());
        let found = reading.recognise(Some(self.number), role, |_| {
            let whole =
                self.rendered.get_or_insert_with(|| render::pixels(self.page, scale as f32));
            let [left, top, width, height] =
                [cut.x0, cut.y0, cut.width(), cut.height()].map(|side| side as u32);
            let pixels = imageops::crop_imm(
                whole.as_ref().map_err(|fault| *fault)?,
                left,
                top,
                width,
                height,
            )
            .to_image();
            let known =
                self.known.iter().map(|word| to_page.inverse().transform_rect_bbox(word.place));
            Ok(Subject { pixels, known: known.collect() })
        })?;
        Some(found.map(|found| self.placed(&found, to_page)))
    }

    fn placed(&self, found: &Recognition, to_page: Affine) -> Found {
        let mut words = recognition::words(found, to_page);
        words.retain(|word| {
            let covered = self.known.iter().map(|known| known.place.intersect(word.place).area());
            covered.sum::<f64>() <= KNOWN * word.place.area()
        });
        Found {
            words,
            rules: recognition::rules(found, to_page),
            lacks: found.is_illegible.then_some(Fault::NeedsVision),
        }
    }

    fn scale(&self) -> f64 {
        let area = self.bounds.area().max(1.0);
        let pixels = (area * SCALE * SCALE).clamp(MIN_PIXELS, MAX_PIXELS);
        (pixels / area).sqrt().min(MAX_SIDE / self.bounds.size().max_side().max(1.0))
    }
}

/// The bounds of the pictures that lie together.
fn groups(scene: &Scene) -> Vec<Rect> {
    let mut groups: Vec<Rect> = Vec::new();
    for picture in scene.picture_bounds() {
        let mut group = picture.intersect(scene.page);
        while let Some(index) =
            groups.iter().position(|other| other.inflate(NEAR, NEAR).overlaps(group))
        {
            group = group.union(groups.remove(index));
        }
        groups.push(group);
        if groups.len() > MAX_GROUPS * MAX_GROUPS {
            break;
        }
    }
    groups.retain(|group| group.size().min_side() >= MIN_SIDE);
    if groups.len() > MAX_GROUPS { vec![scene.page] } else { groups }
}
