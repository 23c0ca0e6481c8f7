//! The pictures that a page of an office file shows, which may be what it says.

use document::Fault;

use crate::image;
use crate::reading::Reading;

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
    let shown = pictures.len();
    pictures.retain(|(_, is_large)| *is_large || !has_text);
    reading.out.leave_out_pictures((shown - pictures.len()) as u64);
    pictures.dedup();
    let mut missing = None;
    for (picture, _) in pictures {
        let outcome = if reading.request.vision {
            load(&picture, reading).and_then(|bytes| image::read(&bytes, reading))
        } else {
            Err(Fault::NeedsVision)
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
