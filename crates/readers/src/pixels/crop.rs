//! Small grey pictures of the places where values stand.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use document::Fault;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{GrayImage, RgbImage, imageops};
use ipc::pixels::Crop;
use kurbo::{Rect, Size};

use super::{Asked, on_page};

/// In pixels: the width of a sheet of paper, and the most that any page gets.
const WIDTH: f64 = 900.0;
const MAX_SIDE: f64 = 4000.0;
const MAX_PIXELS: f64 = 2e6;
/// Pixels to a point. With fewer, small print cannot be read.
const LEGIBLE: f64 = 1.5;
/// In heights of a line: what is shown above and below an area, and before and after turned text.
const ACROSS: f64 = 2.5;
const ALONG: f64 = 16.0;
/// In pixels: the least and the most that counts as the height of a line.
const MIN_LINE: f64 = 10.0;
const MAX_LINE: f64 = 32.0;
/// An area that is so many times higher than wide holds turned text. No single digit does.
const TURNED: f64 = 2.2;
/// In pixels: so much of a blank margin is left.
const MARGIN: f64 = 12.0;
/// From one grey of a PNG to the next. There are six.
const GREY_STEP: u8 = 51;
/// In bytes: what a band and a whole page should take at most, and what all may take together.
const BAND_BYTES: usize = 8 << 10;
const PAGE_BYTES: usize = 80 << 10;
const MAX_BYTES: usize = 8 << 20;
/// Of all pictures of a document. Blank ones take time and next to no bytes.
const MAX_CUT_PIXELS: u32 = 100_000_000;

pub(super) struct Crops {
    pub(super) made: Vec<Option<Crop>>,
    bytes: usize,
    pixels: u32,
}

impl Crops {
    pub(super) fn new(count: usize) -> Self {
        Self { made: vec![None; count], bytes: 0, pixels: 0 }
    }

    pub(super) fn cut(&mut self, asked: &[Asked], page: Result<RgbImage, Fault>) {
        let Ok(page) = page.map(|page| imageops::grayscale(&page)) else { return };
        for &(index, area) in asked {
            if self.bytes < MAX_BYTES
                && self.pixels < MAX_CUT_PIXELS
                && let Some(crop) = crop(&page, area)
            {
                self.bytes += crop.base64.len();
                self.pixels += crop.size[0] * crop.size[1];
                self.made[index] = Some(crop);
            }
        }
    }
}

/// The pixels to a point for a page of this size.
pub(super) fn scale(page: Size) -> f64 {
    (WIDTH / page.width).max(LEGIBLE).min(most(page))
}

pub(super) fn fitted(picture: RgbImage) -> RgbImage {
    let size = Size::new(picture.width().into(), picture.height().into());
    crate::image::scaled(picture, (WIDTH / size.min_side()).min(most(size)))
}

fn most(page: Size) -> f64 {
    (MAX_PIXELS / page.area()).sqrt().min(MAX_SIDE / page.max_side())
}

fn crop(page: &GrayImage, shares: Rect) -> Option<Crop> {
    let size = Size::new(page.width().into(), page.height().into());
    let area = on_page(shares, size);
    let band = band(area, size)?;
    let band = trimmed(band, area, page);
    let [left, top, width, height] =
        [band.x0, band.y0, band.width(), band.height()].map(|side| side as u32);
    let pixels = imageops::crop_imm(page, left, top, width, height).to_image();
    let budget = if band.area() > size.area() / 2.0 { PAGE_BYTES } else { BAND_BYTES };
    let covers =
        [band.x0 / size.width, band.y0 / size.height, band.x1 / size.width, band.y1 / size.height];
    Some(Crop {
        base64: BASE64_STANDARD.encode(encode(&pixels, budget)?),
        size: [width, height],
        covers: covers.map(|share| share as f32),
    })
}

/// In whole pixels. `None` if the area is not on the page.
fn band(area: Rect, page: Size) -> Option<Rect> {
    let line = area.size().min_side().clamp(MIN_LINE, MAX_LINE);
    let band = if area.height() > TURNED * area.width() {
        area.inflate(2.0 * ACROSS * line, ALONG * line)
    } else {
        area.inflate(page.width, ACROSS * line)
    };
    let is_on_page = area.is_finite() && area.overlaps(page.to_rect());
    Some(band.expand().intersect(page.to_rect())).filter(|band| is_on_page && band.area() > 0.0)
}

/// Without the blank on its left and on its right. The area stays whole.
fn trimmed(band: Rect, area: Rect, page: &GrayImage) -> Rect {
    let has_ink = |&column: &u32| {
        (band.y0 as u32..band.y1 as u32).any(|row| level(page[(column, row)][0]) < u8::MAX)
    };
    let mut columns = band.x0 as u32..band.x1 as u32;
    let left = columns.clone().find(has_ink).map_or(area.x0, f64::from).min(area.x0);
    let right = columns.rfind(has_ink).map_or(area.x1, f64::from).max(area.x1);
    Rect::new(left - MARGIN, band.y0, right + MARGIN, band.y1).expand().intersect(band)
}

fn level(grey: u8) -> u8 {
    grey.saturating_add(GREY_STEP / 2) / GREY_STEP * GREY_STEP
}

/// A PNG of few greys suits print on white. Anything else, such as a scan, is better off as JPEG.
fn encode(pixels: &GrayImage, budget: usize) -> Option<Vec<u8>> {
    let mut levelled = pixels.clone();
    levelled.iter_mut().for_each(|grey| *grey = level(*grey));
    let mut png = Vec::new();
    let encoder =
        PngEncoder::new_with_quality(&mut png, CompressionType::Best, FilterType::NoFilter);
    levelled.write_with_encoder(encoder).ok()?;
    let is_on_white = pixels.iter().filter(|&&grey| grey == u8::MAX).count() * 2 > pixels.len();
    if is_on_white && png.len() <= budget {
        return Some(png);
    }
    let jpeg = crate::image::encode(pixels, budget).ok()?;
    Some(if jpeg.len() > budget && png.len() < jpeg.len() { png } else { jpeg })
}
