//! How large a picture says that it is on paper.

use std::io::Cursor;
use std::iter;

use image::{ImageFormat, ImageReader};
use kurbo::Size;

use super::tiff::{self, Tiff};

use crate::little_endian::AtOffset;

/// Dots in an inch, across and down.
pub(super) type Density = [f64; 2];

/// That of a picture which states none.
const SCREEN: Density = [96.0; 2];
const POINTS_IN_INCH: f64 = 72.0;
pub(super) const CENTIMETRES_IN_INCH: f64 = 2.54;
const METRES_IN_INCH: f64 = CENTIMETRES_IN_INCH / 100.0;

/// In points, as its pixels are stored. It goes by the header alone.
pub(crate) fn natural_size(bytes: &[u8]) -> Option<Size> {
    let ((width, height), stated) = if tiff::is_tiff(bytes) {
        Tiff::measures(bytes)?
    } else {
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
        let stated = match reader.format()? {
            ImageFormat::Png => of_png(bytes),
            ImageFormat::Jpeg => of_jpeg(bytes),
            ImageFormat::Bmp => of_bmp(bytes),
            _ => None,
        };
        (reader.into_dimensions().ok()?, stated)
    };
    let [across, down] =
        stated.filter(|both| both.iter().all(|dots| *dots > 0.0)).unwrap_or(SCREEN);
    Some(Size::new(f64::from(width) / across, f64::from(height) / down) * POINTS_IN_INCH)
}

fn of_png(bytes: &[u8]) -> Option<Density> {
    const SIGNATURE: usize = 8;
    /// A chunk's length, name and checksum.
    const FRAME: usize = 12;
    const IN_METRES: u8 = 1;
    let number = |chunk: &[u8], at| Some(u32::from_be_bytes(*chunk.get(at..)?.first_chunk()?));
    let mut chunks = iter::successors(bytes.get(SIGNATURE..), |chunk| {
        chunk.get(FRAME..)?.get(number(chunk, 0)? as usize..)
    });
    let chunk = chunks.find(|chunk| chunk.get(4..8) == Some(b"pHYs"))?;
    let dots = [number(chunk, 8)?, number(chunk, 12)?];
    (*chunk.get(16)? == IN_METRES).then(|| dots.map(|dots| f64::from(dots) * METRES_IN_INCH))
}

fn of_jpeg(bytes: &[u8]) -> Option<Density> {
    let header = bytes.get(6..)?.strip_prefix(b"JFIF\0")?;
    let [_, _, unit, across_high, across_low, down_high, down_low] = *header.first_chunk()?;
    let units_in_inch = match unit {
        1 => 1.0,
        2 => CENTIMETRES_IN_INCH,
        _ => return None,
    };
    let dots = [[across_high, across_low], [down_high, down_low]].map(u16::from_be_bytes);
    Some(dots.map(|dots| f64::from(dots) * units_in_inch))
}

fn of_bmp(bytes: &[u8]) -> Option<Density> {
    const HEADER_SIZE_AT: usize = 14;
    const USUAL_HEADER: i32 = 40;
    const DENSITY_AT: usize = 38;
    let dots = [bytes.i32(DENSITY_AT)?, bytes.i32(DENSITY_AT + 4)?];
    (bytes.i32(HEADER_SIZE_AT)? >= USUAL_HEADER)
        .then(|| dots.map(|dots| f64::from(dots) * METRES_IN_INCH))
}
