//! What the pixels show at given places of a document: pictures for a person, and verdicts on claims.
//!
//! The document is read as ever, so that its attachments and pages get the same numbers. Only the
//! readers of PDFs and of pictures do otherwise: they hand their pages to a [`Visit`].

mod crop;
mod figures;
mod look;
mod site;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use document::Fault;
use image::RgbImage;
use ipc::pixels::{Area, Claim, Crop, Verdict};
use ipc::reader::Ocr;
use kurbo::{Affine, Rect, Size};
use ocr::Speller;

use self::crop::Crops;
use self::look::Looks;
use crate::detect;
use crate::pdf::Sheet;
use crate::reading::Reading;

/// Of a document. Areas past these get no answer.
const MAX_AREAS: usize = 5000;
const MAX_PAGES: usize = 50;

/// An area's index, and its rectangle in shares of its page.
type Asked = (usize, Rect);

enum Errand {
    Crop(Crops),
    Look(Box<Looks>),
}

pub(crate) struct Visit {
    errand: Errand,
    /// By attachment and page.
    asked: HashMap<(Vec<u32>, Option<u32>), Vec<Asked>>,
    /// For each attachment that was met, whether it is a PDF.
    is_pdf: HashMap<Vec<u32>, bool>,
    pages: usize,
}

impl Visit {
    fn new<'a>(errand: Errand, areas: impl Iterator<Item = &'a Area>) -> Self {
        let mut asked = HashMap::<_, Vec<Asked>>::new();
        for (index, area) in areas.take(MAX_AREAS).enumerate() {
            let [left, top, right, bottom] = area.rectangle.map(f64::from);
            let on_page = asked.entry((area.attachment.clone(), area.page)).or_default();
            on_page.push((index, Rect::new(left, top, right, bottom)));
        }
        Self { errand, asked, is_pdf: HashMap::new(), pages: 0 }
    }

    /// What is packed or signed is met twice, and its content last.
    pub(crate) fn meet(&mut self, attachment: &[u32], is_pdf: bool) {
        self.is_pdf.insert(attachment.to_vec(), is_pdf);
    }

    pub(crate) fn sheet(&mut self, attachment: &[u32], page: u32, mut sheet: Sheet) {
        let Some(asked) = self.take(attachment, page) else { return };
        match &mut self.errand {
            Errand::Crop(crops) => crops.cut(&asked, sheet.pixels(crop::scale(sheet.size()))),
            Errand::Look(looks) => looks.judge(&asked, &mut sheet),
        }
    }

    /// A page of a picture's file.
    pub(crate) fn picture(
        &mut self,
        attachment: &[u32],
        page: u32,
        pixels: impl FnOnce() -> Result<RgbImage, Fault>,
    ) {
        if let Some(asked) = self.take(attachment, page)
            && let Errand::Crop(crops) = &mut self.errand
        {
            crops.cut(&asked, pixels().map(crop::fitted));
        }
    }

    fn take(&mut self, attachment: &[u32], page: u32) -> Option<Vec<Asked>> {
        let asked = self.asked.remove(&(attachment.to_vec(), Some(page)))?;
        self.pages += 1;
        (self.pages <= MAX_PAGES).then_some(asked)
    }
}

impl Reading {
    pub(crate) fn crop(self, bytes: &[u8], areas: &[Area]) -> Vec<Option<Crop>> {
        let visit = Visit::new(Errand::Crop(Crops::new(areas.len())), areas.iter());
        match self.visit(bytes, visit) {
            Some(Visit { errand: Errand::Crop(crops), .. }) => crops.made,
            _ => vec![None; areas.len()],
        }
    }

    pub(crate) fn look(self, bytes: &[u8], claims: &[Claim], speller: Speller) -> Vec<Verdict> {
        let errand = Errand::Look(Box::new(Looks::new(claims, speller)));
        let visit = Visit::new(errand, claims.iter().map(|claim| &claim.area));
        let Some(Visit { errand: Errand::Look(looks), is_pdf, .. }) = self.visit(bytes, visit)
        else {
            return vec![Verdict::Unclear; claims.len()];
        };
        let settled = |(claim, verdict): (&Claim, Verdict)| match is_pdf.get(&claim.area.attachment)
        {
            Some(false) => Verdict::NoPixels,
            _ => verdict,
        };
        claims.iter().zip(looks.verdicts).map(settled).collect()
    }

    fn visit(mut self, bytes: &[u8], mut visit: Visit) -> Option<Visit> {
        if self.request.is_text {
            visit.meet(&[], false);
            return Some(visit);
        }
        // So other formats' pictures are only named: none is decoded, and none ends the reading.
        (self.request.vision, self.request.ocr) = (false, Ocr::Auto);
        self.visit = Some(visit);
        // What was not reached keeps the answer that it starts with.
        let _ = detect::read(bytes, &mut self);
        self.visit
    }
}

/// From shares of a page to its own measure.
fn on_page(shares: Rect, page: Size) -> Rect {
    Affine::scale_non_uniform(page.width, page.height).transform_rect_bbox(shares)
}
