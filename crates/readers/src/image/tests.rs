use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageEncoder, ImageFormat, Rgb, RgbaImage};
use ipc::reader::{ImageLimit, Ocr, Request};

use super::decode::reduced_jpeg;
use super::*;
use crate::tests::{REQUEST, recognised, recognition};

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
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Gif] {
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

#[test]
fn a_later_picture_is_made_to_fit_what_the_earlier_ones_left() {
    let noise = RgbImage::from_fn(200, 200, |x, y| Rgb([(x * 7919 % (y + 101) * 31) as u8; 3]));
    let photo = encode(&noise, usize::MAX).unwrap();
    let finest = sent(&photo, true).unwrap().len();
    let images = ImageLimit { count: 2, bytes: finest * 7 / 4 };
    let mut reading = Reading::new(Request { vision: true, images, ..REQUEST });
    assert_eq!([read(&photo, &mut reading), read(&photo, &mut reading)], [Ok(()); 2]);
    let [first, second] = &reading.out.document().images[..] else { panic!("not two images") };
    assert!(second.len() < first.len());
}

#[test]
fn a_tiff_fails_only_if_all_its_pages_do() {
    let fax = include_bytes!("../../../sandcastle/tests/fixtures/fax.tiff");
    let request = Request { ocr: Ocr::Auto, ..REQUEST };
    let found = |page| if page == Some(1) { Err(Fault::TooLarge) } else { Ok(recognition(false)) };
    let unread = recognised(fax, request.clone(), found).unwrap().unread;
    assert_eq!((unread.len(), unread[0].page, unread[0].code), (1, Some(1), Fault::TooLarge));
    assert_eq!(recognised(fax, request, |_| Err(Fault::TooLarge)).err(), Some(Fault::TooLarge));
}

/// One page of 8 by 2 pixels in a single strip, with these further tags.
fn tiff(tags: &[(u16, u32)], strip: &[u8]) -> Vec<u8> {
    let mut tags = [&[(256, 8), (257, 2), (273, 8), (279, strip.len() as u32)], tags].concat();
    tags.sort();
    let mut file = [b"II*\0", &(8 + strip.len() as u32).to_le_bytes()[..], strip].concat();
    file.extend((tags.len() as u16).to_le_bytes());
    for (tag, value) in tags {
        // A palette of two colours lies at the offset that is given.
        let (kind, count): (u16, u32) = match tag {
            256 | 257 | 273 | 279 | 292 => (4, 1),
            320 => (3, 6),
            _ => (3, 1),
        };
        file.extend(
            [
                &tag.to_le_bytes()[..],
                &kind.to_le_bytes(),
                &count.to_le_bytes(),
                &value.to_le_bytes(),
            ]
            .concat(),
        );
    }
    [file, vec![0; 4]].concat()
}

#[test]
fn each_coding_of_a_tiff_gives_the_same_pixels() {
    const COMPRESSION: u16 = 259;
    const MEANING: u16 = 262;
    // Each row has four white pixels, and then four black ones.
    let palette = [0x0f, 0x0f, 255, 255, 0, 0, 255, 255, 0, 0, 255, 255, 0, 0];
    let codings: [(&[_], &[u8]); 7] = [
        (&[(MEANING, 0)], &[0x0f, 0x0f]),
        (&[(MEANING, 1)], &[0xf0, 0xf0]),
        (&[(MEANING, 3), (320, 10)], &palette),
        (&[(MEANING, 0), (COMPRESSION, 2)], &[0b1011_0110; 2]),
        (&[(MEANING, 0), (COMPRESSION, 2), (266, 2)], &[0b0110_1101; 2]),
        (
            &[(MEANING, 0), (COMPRESSION, 3)],
            &[0, 0b0001_1011, 0b0110_0000, 0b0000_0011, 0b0110_1100],
        ),
        (&[(MEANING, 0), (COMPRESSION, 4)], &[0b0011_0110, 0b1111_0000]),
    ];
    let expected = RgbImage::from_fn(8, 2, |x, _| Rgb([if x < 4 { 255 } else { 0 }; 3]));
    for (tags, strip) in codings {
        assert_eq!(first_page(&tiff(tags, strip), WHOLE), Ok(expected.clone()), "{tags:?}");
    }
    let cut = tiff(&[(MEANING, 0), (COMPRESSION, 2)], &[0b1011_0110]);
    assert_eq!(first_page(&cut, WHOLE), Err(Fault::Damaged));
}

#[test]
fn a_bmp_is_a_picture_and_a_text_that_starts_like_one_is_not() {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::new(8, 8).write_to(&mut bytes, ImageFormat::Bmp).unwrap();
    assert_eq!(crate::tests::fault(bytes.get_ref()), Some(Fault::NeedsVision));
    assert_eq!(crate::tests::fault("BMW service, 120.00 EUR"), None);
}
