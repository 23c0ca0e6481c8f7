//! Whether a page's pixels show the figures that its fonts name (promise D3).

use document::Fault;
use ipc::pixels::{Claim, Verdict};
use kurbo::{Affine, Rect};
use ocr::{Picture, Print, Shapes, Speller};

use super::site::{Finding, Letters, Site};
use super::{Asked, on_page};
use crate::pdf::Sheet;

/// In pixels: the height of the smallest words of a page, as far as the limits allow.
const WORD_HEIGHT: f64 = 32.0;
/// Of what is drawn of one page.
const MAX_PIXELS: f64 = 12e6;
const MAX_SIDE: f64 = 16_000.0;
/// So many claims go to the recogniser even if their shapes are known.
const ALWAYS_SPELT: usize = 36;
/// The recogniser sees a print so many times as wide as it is. It gets a second try after a slip.
const STRETCHES: [f64; 2] = [1.25, 0.95];
/// In columns: what the recogniser may be given for a document.
const MAX_WORK: usize = 100_000;
/// In heights of their words: the length of all claims of a document.
const MAX_LENGTH: f64 = 40_000.0;

pub(super) struct Looks {
    pub(super) verdicts: Vec<Verdict>,
    claims: Vec<String>,
    speller: Speller,
    shapes: Shapes,
    spelt: usize,
    length: f64,
}

impl Looks {
    pub(super) fn new(claims: &[Claim], speller: Speller) -> Self {
        Self {
            verdicts: vec![Verdict::Unclear; claims.len()],
            claims: claims.iter().map(|claim| claim.text.clone()).collect(),
            speller,
            shapes: Shapes::default(),
            spelt: 0,
            length: 0.0,
        }
    }

    pub(super) fn judge(&mut self, asked: &[Asked], sheet: &mut Sheet) {
        let Ok(writing) = sheet.writing() else { return };
        let (letters, page) = (Letters::new(writing.letters()), sheet.size());
        let site = |&(index, shares): &Asked| Some((index, letters.site(on_page(shares, page))?));
        let sites: Vec<_> = asked.iter().filter_map(site).collect();
        let Some((part, scale)) = framing(&sites, page.to_rect()) else { return };
        let Ok(pixels) = sheet.part(part, scale) else { return };
        let Some(picture) = Picture::new(pixels.width(), pixels.height(), &pixels) else { return };
        let to_picture = Affine::scale(scale) * Affine::translate(-part.origin().to_vec2());
        for (index, site) in sites {
            self.length += site.bounds.size().max_side() / site.words.height();
            if self.length <= MAX_LENGTH
                && let Some(print) = Print::of(&picture, site.words, to_picture * site.to_page)
            {
                self.verdicts[index] =
                    self.verdict(index, &site, &print).unwrap_or(Verdict::Unclear);
            }
        }
    }

    fn verdict(&mut self, index: usize, site: &Site, print: &Print) -> Result<Verdict, Fault> {
        let claim = &self.claims[index];
        if self.spelt >= ALWAYS_SPELT
            && let Some(recalled) = self.shapes.recall(print)
            && site.weigh(claim, &recalled) == Finding::Agrees
        {
            return Ok(Verdict::Same);
        }
        self.spelt += 1;
        let mut verdict = Verdict::Unclear;
        for stretch in STRETCHES {
            if self.speller.work > MAX_WORK {
                break;
            }
            let spelt = self.speller.spell(print, stretch)?;
            match site.weigh(claim, &spelt) {
                Finding::Agrees => {
                    self.shapes.learn(print, &spelt);
                    return Ok(Verdict::Same);
                }
                Finding::Differs => verdict = Verdict::Different,
                Finding::Smudged => {}
            }
        }
        Ok(verdict)
    }
}

/// The part of the page that holds all sites, and the pixels to a point that it is drawn with.
fn framing(sites: &[(usize, Site)], page: Rect) -> Option<(Rect, f64)> {
    let all = sites.iter().map(|(_, site)| site.bounds).reduce(|all, next| all.union(next))?;
    let part = Some(all.intersect(page)).filter(|part| part.area() > 0.0)?;
    let smallest = sites.iter().map(|(_, site)| site.words.height()).fold(f64::MAX, f64::min);
    let most = (MAX_PIXELS / part.area()).sqrt().min(MAX_SIDE / part.size().max_side());
    Some((part, (WORD_HEIGHT / smallest).min(most)))
}
