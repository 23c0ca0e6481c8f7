use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageEncoder, ImageFormat, Rgb, RgbaImage};
use ipc::reader::Request;

use super::decode::reduced_jpeg;
use super::*;
use crate::tests::REQUEST;

fn sent(bytes: &[u8], vision: bool) -> Result<Vec<u8>, Fault> {
    let mut reading = Reading::new(Request { vision, ..REQUEST });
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
fn a_jpeg_is_reduced_no_further_than_small_print_allows() {
    let red = RgbImage::from_pixel(12_000, 16, Rgb([200, 0, 0]));
    let reduced = reduced_jpeg(&encode(&red, usize::MAX).unwrap()).unwrap();
    assert_eq!(reduced.dimensions(), (3000, 4));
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
