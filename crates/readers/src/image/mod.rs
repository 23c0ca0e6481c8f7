//! A photo, a scan or a screenshot: its words by OCR, and its pixels for a model that takes them.

mod decode;
mod density;
mod fax;
#[cfg(test)]
mod tests;
mod tiff;

use document::Fault;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::{DynamicImage, GenericImageView, PixelWithColorType, RgbImage};
use kurbo::Rect;

pub(crate) use self::density::natural_size;
use self::tiff::Tiff;
use crate::pictures::WHOLE;
use crate::reading::Reading;
use crate::recognition::{self, Placing, Role, Subject};

/// Models scale anything larger down themselves.
pub(crate) const MAX_SIDE: u32 = 1568;
/// In pixels: a lower or narrower picture is a rule or a bullet.
const MIN_SIDE: u32 = 10;

/// The pages of a picture's file. Only a TIFF has several.
enum Pages<'a> {
    One(&'a [u8]),
    Tiff(Tiff<'a>),
}

impl<'a> Pages<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self, Fault> {
        Ok(if tiff::is_tiff(bytes) { Self::Tiff(Tiff::open(bytes)?) } else { Self::One(bytes) })
    }

    fn count(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Tiff(tiff) => tiff.pages(),
        }
    }

    fn pixels(&self, index: usize, part: Rect) -> Result<RgbImage, Fault> {
        match self {
            Self::One(bytes) => decode::upright(bytes, part),
            Self::Tiff(tiff) => tiff.page(index, part),
        }
    }
}

/// Reads a file or an attachment that is a picture.
pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    if !reading.request.vision && !reading.has_ocr() {
        return Err(Fault::NeedsVision);
    }
    let pages = Pages::of(bytes)?;
    let numbers = 1..=pages.count() as u32;
    let wanted = numbers.filter(|&number| !reading.out.leaves_out(Some(number))).count();
    let shows = reading.shows_pixels(wanted)?;
    let budget = reading.image_budget(wanted);
    let mut failures = 0;
    for index in 0..pages.count() {
        let number = reading.out.next_page()?;
        if reading.out.leaves_out(Some(number)) {
            continue;
        }
        let pixels = || pages.pixels(index, WHOLE);
        if let Some(visit) = &mut reading.visit {
            visit.picture(reading.out.attachment(), number, pixels);
            continue;
        }
        let found = reading.recognise(Some(number), Role::Scan, |_| pixels().map(subject));
        let mut outcome = Ok(());
        if shows {
            outcome = pixels().and_then(|pixels| show(pixels, budget, reading));
        }
        if let Some(found) = found {
            let written = found.and_then(|found| {
                recognition::write(&found, Placing::Page, Some(number), shows, &mut reading.out)
            });
            outcome = outcome.and(written);
        }
        match outcome {
            Err(fault) if failures + 1 < wanted && fault != Fault::TooLong => {
                failures += 1;
                reading.out.skip(Some(number), fault);
            }
            _ => outcome?,
        }
    }
    Ok(())
}

/// The first page of a picture that stands in a document. Office programs crop the pixels as they
/// are stored, so `part` is in shares of those, before they are turned upright.
pub(crate) fn first_page(bytes: &[u8], part: Rect) -> Result<RgbImage, Fault> {
    Pages::of(bytes)?.pixels(0, part)
}

/// `part` is in shares. At least one pixel is left.
pub(crate) fn cropped(image: DynamicImage, part: Rect) -> DynamicImage {
    let stretch = |start: f64, end: f64, side: u32| {
        let [start, end] = [start, end].map(|share| (share * f64::from(side)).round() as u32);
        (start.min(side.saturating_sub(1)), end.saturating_sub(start).max(1))
    };
    let (x, width) = stretch(part.x0, part.x1, image.width());
    let (y, height) = stretch(part.y0, part.y1, image.height());
    if part == WHOLE { image } else { image.crop_imm(x, y, width, height) }
}

pub(crate) fn subject(pixels: RgbImage) -> Subject {
    let is_sliver = pixels.width().min(pixels.height()) < MIN_SIDE;
    Subject { pixels: if is_sliver { RgbImage::default() } else { pixels }, known: Vec::new() }
}

/// Adds the pixels for the model, in at most `budget` bytes if that can be done.
pub(crate) fn show(pixels: RgbImage, budget: usize, reading: &mut Reading) -> Result<(), Fault> {
    let longest = pixels.width().max(pixels.height());
    let fitted = scaled(pixels, f64::from(MAX_SIDE) / f64::from(longest));
    reading.push_image(&encode(&fitted, budget)?)
}

/// As JPEG, and coarser where that is needed to stay within `budget` bytes.
pub(crate) fn encode(
    image: &impl GenericImageView<Pixel: PixelWithColorType>,
    budget: usize,
) -> Result<Vec<u8>, Fault> {
    let mut encoded = Vec::new();
    for quality in [85, 60, 40, 20] {
        encoded.clear();
        let mut encoder = JpegEncoder::new_with_quality(&mut encoded, quality);
        encoder.encode_image(image).map_err(decode::fault)?;
        if encoded.len() <= budget {
            break;
        }
    }
    Ok(encoded)
}

/// It is never enlarged.
pub(crate) fn scaled(image: RgbImage, scale: f64) -> RgbImage {
    let fit = |side: u32| (f64::from(side) * scale - 1e-6).ceil().max(1.0) as u32;
    if scale >= 1.0 {
        image
    } else if scale > 0.5 && image.len() < 30 << 20 {
        imageops::resize(&image, fit(image.width()), fit(image.height()), FilterType::Triangle)
    } else {
        // Averaging whole pixels is quick and needs no memory, but is uneven at small ratios.
        imageops::thumbnail(&image, fit(image.width()), fit(image.height()))
    }
}
