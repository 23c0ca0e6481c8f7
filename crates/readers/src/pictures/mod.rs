//! The pictures that stand in an office file or a mail, which may be what it says.

#[cfg(test)]
pub(crate) mod tests;
mod view;

use std::io::Read;

use document::{Builder, Fault, Recognition};
use flate2::bufread::GzDecoder;
use kurbo::{Rect, Size};
use memchr::memmem;

pub(crate) use self::view::{View, WHOLE, crop, member_size, shares};
use crate::detect::{self, Format};
use crate::reading::Reading;
use crate::recognition::{self, Placing, Role};
use crate::{image, metafile};

/// In bytes: so much of a file tells its format.
pub(crate) const HEAD: usize = 1024;
/// In bytes, of a metafile that is packed on its own.
const MAX_UNPACKED: u64 = 256 << 20;
/// A model gets no more pixels for each point of the page, so tiny words stay specks.
const MAX_PIXELS_IN_POINT: f64 = 3.0;

/// Adds what the pictures of a page say. `load` gives the file of each.
/// Those that `may_be_drawn` are loaded at once, and the others only when their pixels are needed.
pub(crate) fn read<T: PartialEq>(
    mut pictures: Vec<(T, View)>,
    page: Option<u32>,
    has_text: bool,
    reading: &mut Reading,
    may_be_drawn: impl Fn(&T) -> bool,
    mut load: impl FnMut(&T, &mut Reading) -> Result<Vec<u8>, Fault>,
) -> Result<(), Fault> {
    pictures.dedup_by(|(picture, view), (earlier, kept)| {
        let both = kept.joined(*view).filter(|_| picture == earlier);
        both.map(|both| *kept = both).is_some()
    });
    let mut missing = None;
    for (picture, view) in pictures {
        let matters = view.is_large() || !has_text;
        let file = may_be_drawn(&picture).then(|| unpacked(load(&picture, reading)?, reading));
        let outcome = match &file {
            Some(Ok(file)) if metafile::is_metafile(file) => {
                metafile::read(file, page, view, matters, reading)
            }
            Some(Ok(file)) if has_text && is_other_drawing(file) => {
                reading.out.leave_out_pictures(1);
                Ok(())
            }
            _ => read_pixels(page, view, matters, reading, &mut |part, reading| match &file {
                Some(file) => image::first_page(file.as_ref().map_err(|fault| *fault)?, part),
                None => image::first_page(&load(&picture, reading)?, part),
            }),
        };
        match outcome {
            Err(Fault::TooLong) => return outcome,
            _ => missing = missing.or(outcome.err()),
        }
    }
    if let Some(fault) = missing {
        reading.out.skip(page, fault);
    }
    Ok(())
}

/// Whether a file that starts so is anything but pixels.
pub(crate) fn may_be_drawn(file: &[u8]) -> bool {
    detect::detect(file.get(..HEAD).unwrap_or(file)) != Format::Image
}

/// In points: how large a picture's file says that it is.
pub(crate) fn natural_size(file: Vec<u8>, reading: &mut Reading) -> Option<Size> {
    let file = unpacked(file, reading).ok()?;
    metafile::natural_size(&file).or_else(|| image::natural_size(&file))
}

/// Office keeps some metafiles in gzip, as `.emz` and `.wmz`.
fn unpacked(file: Vec<u8>, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
    if !file.starts_with(b"\x1f\x8b") {
        return Ok(file);
    }
    let (most, mut unpacked) = (reading.room.min(MAX_UNPACKED), Vec::new());
    let outcome = GzDecoder::new(&file[..]).take(most).read_to_end(&mut unpacked);
    reading.room -= unpacked.len() as u64;
    match outcome {
        Ok(size) if size as u64 == most => Err(Fault::TooLarge),
        Ok(_) => Ok(unpacked),
        Err(_) => Err(Fault::Damaged),
    }
}

/// A Macintosh PICT, an SVG or a metafile of LibreOffice, none of which is read here.
fn is_other_drawing(file: &[u8]) -> bool {
    // As a file of its own, a PICT has 512 bytes before it.
    let is_pict = |at| matches!(file.get(at..), Some([0, 0x11, 2, 0xff, ..] | [0x11, 1, ..]));
    let is_svg = memmem::find(file.get(..HEAD).unwrap_or(file), b"<svg").is_some();
    may_be_drawn(file) && (is_pict(10) || is_pict(522) || is_svg || file.starts_with(b"VCLMTF"))
}

/// Gives a part of a picture, which is stated in shares.
type Pixels<'a> = &'a mut dyn FnMut(Rect, &mut Reading) -> Result<::image::RgbImage, Fault>;

/// Adds what one picture says. One that is no scan is left out unless it has legible words.
pub(crate) fn read_pixels(
    page: Option<u32>,
    view: View,
    is_scan: bool,
    reading: &mut Reading,
    pixels: Pixels,
) -> Result<(), Fault> {
    let mut pixels = |reading: &mut Reading| pixels(view.window(WHOLE), reading);
    let role = if is_scan { Role::Scan } else { Role::Illustration };
    let found = reading.recognise(page, role, |reading| pixels(reading).map(image::subject));
    let is_shown = is_scan && reading.shows_pixels(1)?;
    if is_shown {
        let pixels = pixels(reading)?;
        let scale = view.scale(extent([pixels.width(), pixels.height()]));
        let pixels = image::scaled(pixels, scale.map_or(1.0, |scale| scale * MAX_PIXELS_IN_POINT));
        image::show(pixels, reading.image_budget(1), reading)?;
    }
    let mut found = match found {
        _ if !is_scan => {
            found.and_then(Result::ok).filter(|found| !found.is_illegible).unwrap_or_default()
        }
        Some(found) => found?,
        None if is_shown => return Ok(()),
        None => return Err(Fault::NeedsVision),
    };
    hide_tiny_words(&mut found, view, &mut reading.out);
    recognition::write(&found, Placing::Unknown, page, is_shown, &mut reading.out)
}

fn hide_tiny_words(found: &mut Recognition, view: View, out: &mut Builder) {
    let least = view.least_text_size(extent(found.size));
    for tiny in found.words.extract_if(.., |word| f64::from(word.size) < least) {
        out.hide(&tiny.text);
    }
}

fn extent([width, height]: [u32; 2]) -> Size {
    Size::new(width.into(), height.into())
}
