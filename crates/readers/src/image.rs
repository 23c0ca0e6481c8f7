//! A photo or a screenshot, of which nothing but the pixels is passed on.

use std::io::Cursor;

use document::Fault;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits, RgbImage};

use super::reading::Reading;

/// Models scale anything larger down themselves.
pub(super) const MAX_SIDE: u32 = 1568;
/// The largest sensors in phones have 200 million.
const MAX_PIXELS: u64 = 210_000_000;
/// Of the decoded pixels.
const MAX_BYTES: u64 = 640 << 20;
/// A JPEG with more pixels would crowd a default box, so it is decoded at a fraction of its size.
const MANY_PIXELS: u64 = 30_000_000;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    if !reading.request.vision {
        return Err(Fault::NeedsVision);
    }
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
    let mut image = DynamicImage::from(scaled(on_white(decoded)?));
    image.apply_orientation(orientation);
    reading.push_image(&encode(&image.into_rgb8(), reading.request.images.bytes)?)
}

/// `None` for anything but a JPEG in colour.
fn reduced_jpeg(bytes: &[u8]) -> Option<RgbImage> {
    let mut decoder = jpeg_decoder::Decoder::new(bytes);
    let (width, height) = decoder.scale(MAX_SIDE as u16, MAX_SIDE as u16).ok()?;
    decoder.info().filter(|it| it.pixel_format == jpeg_decoder::PixelFormat::RGB24)?;
    RgbImage::from_raw(width.into(), height.into(), decoder.decode().ok()?)
}

/// As JPEG, and coarser where that is needed to stay within `budget` bytes.
pub(super) fn encode(image: &RgbImage, budget: usize) -> Result<Vec<u8>, Fault> {
    let mut encoded = Vec::new();
    for quality in [85, 60, 40, 20] {
        encoded.clear();
        JpegEncoder::new_with_quality(&mut encoded, quality).encode_image(image).map_err(fault)?;
        if encoded.len() <= budget {
            break;
        }
    }
    Ok(encoded)
}

fn fault(error: ImageError) -> Fault {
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

fn scaled(image: RgbImage) -> RgbImage {
    let longest = image.width().max(image.height());
    let fit = |side: u32| (u64::from(side) * u64::from(MAX_SIDE)).div_ceil(longest.into()) as u32;
    if longest <= MAX_SIDE {
        image
    } else if longest < 2 * MAX_SIDE {
        imageops::resize(&image, fit(image.width()), fit(image.height()), FilterType::Triangle)
    } else {
        // Averaging whole pixels is quick and needs no memory, but is uneven at small ratios.
        imageops::thumbnail(&image, fit(image.width()), fit(image.height()))
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use image::{ImageEncoder, ImageFormat, Rgb, RgbaImage};
    use ipc::reader::Request;

    use super::*;

    fn sent(bytes: &[u8], vision: bool) -> Result<Vec<u8>, Fault> {
        let mut reading = Reading::new(Request {
            vision,
            images: ipc::reader::ImageLimit::MOST,
            is_text: false,
            wants_places: true,
            max_text: 100,
        });
        read(bytes, &mut reading)?;
        Ok(BASE64_STANDARD.decode(&reading.out.document().images[0]).unwrap())
    }

    fn pixels(bytes: &[u8]) -> RgbImage {
        image::load_from_memory(&sent(bytes, true).unwrap()).unwrap().into_rgb8()
    }

    #[test]
    fn a_photo_is_upright_and_scaled_and_loses_its_metadata() {
        let dark_on_the_left =
            RgbImage::from_fn(2000, 100, |x, _| Rgb([if x < 1000 { 0 } else { 255 }; 3]));
        let turn_right = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0private";
        let mut photo = Vec::new();
        let mut encoder = JpegEncoder::new(&mut photo);
        encoder.set_exif_metadata(turn_right.to_vec()).unwrap();
        encoder.encode_image(&dark_on_the_left).unwrap();
        let image = pixels(&photo);
        assert_eq!(image.dimensions(), (79, MAX_SIDE));
        assert!(image[(40, 100)][0] < 9 && image[(40, 1500)][0] > 246);
        let is_private = |bytes: &[u8]| bytes.windows(7).any(|it| it == b"private");
        assert!(is_private(&photo) && !is_private(&sent(&photo, true).unwrap()));
    }

    #[test]
    fn a_jpeg_is_reduced_no_further_than_a_model_would() {
        let red = RgbImage::from_pixel(4 * MAX_SIDE, 16, Rgb([200, 0, 0]));
        let reduced = reduced_jpeg(&encode(&red, usize::MAX).unwrap()).unwrap();
        assert_eq!(reduced.dimensions(), (MAX_SIDE, 4));
        assert!(matches!(reduced[(9, 2)], Rgb([195..=205, ..5, ..5])));
    }

    #[test]
    fn what_is_transparent_is_white() {
        for format in [ImageFormat::Png, ImageFormat::WebP] {
            let mut bytes = Cursor::new(Vec::new());
            RgbaImage::new(8, 8).write_to(&mut bytes, format).unwrap();
            assert_eq!(pixels(bytes.get_ref())[(4, 4)], Rgb([255; 3]));
        }
    }

    #[test]
    fn refusals_name_their_cause() {
        let mut photo = encode(&RgbImage::new(64, 64), usize::MAX).unwrap();
        assert_eq!(sent(&photo, false), Err(Fault::NeedsVision));
        assert_eq!(sent(&photo[..photo.len() - 9], true), Err(Fault::Damaged));
        let frame = photo.windows(2).position(|it| it == b"\xff\xc0").unwrap();
        photo[frame + 5..frame + 9].fill(0x40);
        assert_eq!(sent(&photo, true), Err(Fault::TooLarge));
    }
}
