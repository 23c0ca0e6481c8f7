//! From a file in PNG, JPEG, WebP, GIF or BMP to its upright pixels.

use std::io::Cursor;

use document::Fault;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits, RgbImage};
use kurbo::Rect;

/// No more are kept: a sheet of paper has as many at 360 dots an inch.
const KEPT_PIXELS: f64 = 13e6;
/// The least side of a JPEG that is decoded at a fraction of its size.
const REDUCED_SIDE: u16 = 3000;
/// The largest sensors in phones have 200 million.
const MAX_PIXELS: u64 = 210_000_000;
/// Of the decoded pixels.
const MAX_BYTES: u64 = 640 << 20;
/// A JPEG with more pixels would crowd a default box, so it is decoded at a fraction of its size.
const MANY_PIXELS: u64 = 30_000_000;

/// `part` is in shares of the pixels as they are stored.
pub(super) fn upright(bytes: &[u8], part: Rect) -> Result<RgbImage, Fault> {
    if is_cut_jpeg(bytes) {
        return Err(Fault::Damaged);
    }
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let mut reader = reader.map_err(|_| Fault::Damaged)?;
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(fault)?;
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    let copy = if decoder.color_type() == image::ColorType::Rgb8 { 0 } else { 4 };
    if pixels > MAX_PIXELS || decoder.total_bytes() + pixels * copy > MAX_BYTES {
        return Err(Fault::TooLarge);
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let decoded = match (pixels > MANY_PIXELS).then(|| reduced_jpeg(bytes)).flatten() {
        Some(reduced) => reduced.into(),
        None => DynamicImage::from_decoder(decoder).map_err(fault)?,
    };
    let mut image = super::cropped(within_bounds(decoded)?.into(), part);
    image.apply_orientation(orientation);
    Ok(image.into_rgb8())
}

/// On white, and with no more than [`KEPT_PIXELS`].
pub(super) fn within_bounds(image: DynamicImage) -> Result<RgbImage, Fault> {
    let scale = (KEPT_PIXELS / (f64::from(image.width()) * f64::from(image.height()))).sqrt();
    match image {
        // In colour it would take three times the room.
        DynamicImage::ImageLuma8(_) if scale < 1.0 => {
            let [width, height] =
                [image.width(), image.height()].map(|side| (f64::from(side) * scale).ceil() as u32);
            Ok(image.thumbnail_exact(width, height).into_rgb8())
        }
        _ => Ok(super::scaled(on_white(image)?, scale)),
    }
}

/// `None` for anything but a JPEG in colour.
pub(super) fn reduced_jpeg(bytes: &[u8]) -> Option<RgbImage> {
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    let (width, height) = decoder.scale(REDUCED_SIDE, REDUCED_SIDE).ok()?;
    decoder.info().filter(|it| it.pixel_format == jpeg_decoder::PixelFormat::RGB24)?;
    RgbImage::from_raw(width.into(), height.into(), decoder.decode().ok()?)
}

pub(super) fn fault(error: ImageError) -> Fault {
    match error {
        ImageError::Limits(_) => Fault::TooLarge,
        ImageError::Unsupported(_) => Fault::Unsupported,
        _ => Fault::Damaged,
    }
}

/// The decoder would paint the missing part grey.
fn is_cut_jpeg(bytes: &[u8]) -> bool {
    let Some(mut rest) = bytes.strip_prefix(b"\xff\xd8") else { return false };
    // Past the segments before the pixels, since a thumbnail in them has an end mark too.
    while let [0xff, 0xc0..=0xcf | 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or(&[]);
    }
    !rest.windows(2).rev().any(|it| it == b"\xff\xd9")
}

fn on_white(image: DynamicImage) -> Result<RgbImage, Fault> {
    if !image.color().has_alpha() {
        return Ok(image.into_rgb8());
    }
    let (width, height) = (image.width(), image.height());
    let mut bytes = image.into_rgba8().into_raw();
    let pixels = bytes.len() / 4;
    for at in 0..pixels {
        let alpha = u16::from(bytes[at * 4 + 3]);
        for colour in 0..3 {
            let ink = u16::from(255 - bytes[at * 4 + colour]);
            bytes[at * 3 + colour] = 255 - (ink * alpha / 255) as u8;
        }
    }
    bytes.truncate(pixels * 3);
    RgbImage::from_raw(width, height, bytes).ok_or(Fault::Damaged)
}
