//! The pictures that stand in an office file or a mail, which may be what it says.

#[cfg(test)]
pub(crate) mod tests;
mod view;

use std::io::Read;

use document::{Aside, Builder, Fault, Fragment, Recognition};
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

/// What each of a page's pictures says. `load` gives the file of each.
/// Those that `may_be_drawn` are loaded at once, and the others only when their pixels are needed.
pub(crate) fn read<T: PartialEq>(
    pictures: &[(T, View)],
    page: Option<u32>,
    has_text: bool,
    reading: &mut Reading,
    may_be_drawn: impl Fn(&T) -> bool,
    mut load: impl FnMut(&T, &mut Reading) -> Result<Vec<u8>, Fault>,
) -> Result<Vec<Fragment>, Fault> {
    let (mut all, mut missing) = (Vec::new(), None);
    let is_repeat = |(one, view): &(T, View), (next, next_view): &(T, View)| {
        one == next && view.has_crop_of(*next_view)
    };
    for repeats in pictures.chunk_by(is_repeat) {
        let (picture, first) = &repeats[0];
        let largest = repeats.iter().map(|(_, view)| *view).fold(*first, View::larger);
        let around = reading.out.suspend();
        let outcome =
            read_one(page, largest, has_text, reading, may_be_drawn(picture), |reading| {
                load(picture, reading)
            });
        let words = reading.out.resume(around);
        match outcome {
            Err(Fault::TooLong) => return Err(Fault::TooLong),
            _ => missing = missing.or(outcome.err()),
        }
        let copies = repeats.iter().filter(|(_, view)| *view == largest).count();
        reading.out.spend(copies.saturating_sub(1).saturating_mul(words.text().len()))?;
        let copy = |(_, view): &(T, View)| {
            if *view == largest { words.clone() } else { Fragment::default() }
        };
        all.extend(repeats.iter().map(copy));
    }
    if let Some(fault) = missing {
        reading.out.skip(page, fault);
    }
    Ok(all)
}

/// Adds the words of pictures that have no place in the text. Beside text they are marked, so
/// that they do not seem to belong to its last words.
pub(crate) fn append(mut pictures: Vec<Fragment>, has_text: bool, out: &mut Builder) {
    pictures.dedup_by(|words, earlier| words.text() == earlier.text());
    for words in &pictures {
        if has_text {
            out.aside(Aside::Picture, words);
        } else {
            out.insert(words);
        }
    }
}

fn read_one(
    page: Option<u32>,
    view: View,
    has_text: bool,
    reading: &mut Reading,
    may_be_drawn: bool,
    mut load: impl FnMut(&mut Reading) -> Result<Vec<u8>, Fault>,
) -> Result<(), Fault> {
    let matters = view.is_large() || !has_text;
    let file = (may_be_drawn && !view.is_preview).then(|| unpacked(load(reading)?, reading));
    let is_unreadable = matches!(&file, Some(Ok(file)) if has_text && is_other_drawing(file));
    match &file {
        Some(Ok(file)) if metafile::is_metafile(file) => {
            metafile::read(file, page, view, matters, reading)
        }
        _ if view.is_preview || is_unreadable => {
            reading.out.leave_out_pictures(1);
            Ok(())
        }
        _ => read_pixels(page, view, matters, reading, &mut |part, reading| match &file {
            Some(file) => image::first_page(file.as_ref().map_err(|fault| *fault)?, part),
            None => image::first_page(&load(reading)?, part),
        }),
    }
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
