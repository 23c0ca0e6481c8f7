//! The pictures that stand in an office file or a mail, which may be what it says.

use std::io::Read;

use document::Fault;
use flate2::bufread::GzDecoder;
use memchr::memmem;

use crate::detect::{self, Format};
use crate::reading::Reading;
use crate::recognition::{self, Placing, Role};
use crate::{image, metafile};

/// In square centimetres, a third of a page. A picture as large may be a scan.
pub(crate) const LARGE: f64 = 200.0;
/// In bytes: so much of a file tells its format.
pub(crate) const HEAD: usize = 1024;
/// In bytes, of a metafile that is packed on its own.
const MAX_UNPACKED: u64 = 256 << 20;

/// Adds what the pictures of a page say. Each comes with whether it is [`LARGE`], and `load` gives its file.
/// Those that `may_be_drawn` are loaded at once, and the others only when their pixels are needed.
pub(crate) fn read<T: PartialEq>(
    mut pictures: Vec<(T, bool)>,
    page: Option<u32>,
    has_text: bool,
    reading: &mut Reading,
    may_be_drawn: impl Fn(&T) -> bool,
    mut load: impl FnMut(&T, &mut Reading) -> Result<Vec<u8>, Fault>,
) -> Result<(), Fault> {
    pictures.dedup();
    let mut missing = None;
    for (picture, is_large) in pictures {
        let matters = is_large || !has_text;
        let file = may_be_drawn(&picture).then(|| unpacked(load(&picture, reading)?, reading));
        let outcome = match &file {
            Some(Ok(file)) if metafile::is_metafile(file) => {
                metafile::read(file, page, matters, reading)
            }
            Some(Ok(file)) if has_text && is_other_drawing(file) => {
                reading.out.leave_out_pictures(1);
                Ok(())
            }
            _ => read_pixels(page, matters, reading, &mut |reading| match &file {
                Some(file) => image::first_page(file.as_ref().map_err(|fault| *fault)?),
                None => image::first_page(&load(&picture, reading)?),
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

type Pixels<'a> = &'a mut dyn FnMut(&mut Reading) -> Result<::image::RgbImage, Fault>;

/// Adds what one picture says.
pub(crate) fn read_pixels(
    page: Option<u32>,
    is_scan: bool,
    reading: &mut Reading,
    pixels: Pixels,
) -> Result<(), Fault> {
    if is_scan { scan(page, reading, pixels) } else { illustration(page, reading, pixels) }
}

fn scan(page: Option<u32>, reading: &mut Reading, pixels: Pixels) -> Result<(), Fault> {
    let found = reading.recognise(page, Role::Scan, |reading| pixels(reading).map(image::subject));
    let is_shown = reading.shows_pixels(1)?;
    if is_shown {
        image::show(pixels(reading)?, reading.image_budget(1), reading)?;
    }
    match found {
        Some(found) => {
            recognition::write(&found?, Placing::Unknown, page, is_shown, &mut reading.out)
        }
        None if is_shown => Ok(()),
        None => Err(Fault::NeedsVision),
    }
}

/// A logo or a figure is left out unless it has legible words.
fn illustration(page: Option<u32>, reading: &mut Reading, pixels: Pixels) -> Result<(), Fault> {
    let found =
        reading.recognise(page, Role::Illustration, |reading| pixels(reading).map(image::subject));
    let legible = found.and_then(Result::ok).filter(|found| !found.is_illegible);
    recognition::write(
        &legible.unwrap_or_default(),
        Placing::Unknown,
        page,
        false,
        &mut reading.out,
    )
}
