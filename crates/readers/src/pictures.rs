//! The pictures that stand in an office file or a mail, which may be what it says.

use document::Fault;

use crate::image;
use crate::reading::Reading;
use crate::recognition::{self, Placing};

/// In square centimetres, a third of a page. A picture as large may be a scan.
pub(crate) const LARGE: f64 = 200.0;

/// Adds what the pictures of a page say. Each comes with whether it is [`LARGE`], and `load` gives its file.
pub(crate) fn read<T: PartialEq>(
    mut pictures: Vec<(T, bool)>,
    page: Option<u32>,
    has_text: bool,
    reading: &mut Reading,
    mut load: impl FnMut(&T, &mut Reading) -> Result<Vec<u8>, Fault>,
) -> Result<(), Fault> {
    pictures.dedup();
    let mut missing = None;
    for (picture, is_large) in pictures {
        let mut pixels = |reading: &mut Reading| image::first_page(&load(&picture, reading)?);
        let outcome = if is_large || !has_text {
            scan(page, reading, &mut pixels)
        } else {
            illustration(page, reading, &mut pixels)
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

type Pixels<'a> = &'a mut dyn FnMut(&mut Reading) -> Result<::image::RgbImage, Fault>;

fn scan(page: Option<u32>, reading: &mut Reading, pixels: Pixels) -> Result<(), Fault> {
    let found = reading.recognise(page, |reading| pixels(reading).map(image::subject));
    let is_shown = reading.shows_pixels(reading.out.document().images.len() + 1)?;
    if is_shown {
        image::show(pixels(reading)?, reading.request.images.bytes, reading)?;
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
    let mut found = None;
    if reading.takes_illustration() {
        found = reading.recognise(page, |reading| pixels(reading).map(image::subject));
    }
    let legible = found.and_then(Result::ok).filter(|found| !found.is_illegible);
    recognition::write(
        &legible.unwrap_or_default(),
        Placing::Unknown,
        page,
        false,
        &mut reading.out,
    )
}
