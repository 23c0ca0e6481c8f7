use base64::prelude::{BASE64_STANDARD, Engine as _};
use document::Document;
use image::GrayImage;
use ipc::pixels::{Area, Crop};

use crate::office::tests::zip;
use crate::pdf::tests::{at, file};
use crate::reading::Reading;
use crate::tests::{REQUEST, document};

const PAGE: &[u8] = include_bytes!("../../../sandcastle/tests/fixtures/page.png");
const WHOLE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

fn area_of(word: &str, document: &Document) -> Area {
    let span = document.spans.iter().find(|span| &document.text[span.start..span.end] == word);
    let span = span.unwrap().clone();
    Area { attachment: span.attachment, page: span.page, rectangle: span.rectangle.unwrap() }
}

fn pixels(crop: &Crop) -> GrayImage {
    let bytes = BASE64_STANDARD.decode(&crop.base64).unwrap();
    let pixels = image::load_from_memory(&bytes).unwrap().into_luma8();
    assert_eq!(<[u32; 2]>::from(pixels.dimensions()), crop.size);
    pixels
}

#[test]
fn a_band_of_a_packed_pdf_shows_the_amount_with_its_label() {
    let total = at(20, 50, "Total") + &at(150, 50, "120.00");
    let small = "/MediaBox [0 0 300 100]";
    let pdf = file("", &[(small, b""), (small, total.as_bytes())], "");
    let packed = zip(&[("note.txt", "Hello"), ("bill.pdf", str::from_utf8(&pdf).unwrap())]);
    let read = document(&packed);
    let (label, amount) = (area_of("Total", &read), area_of("120.00", &read));
    let areas = [
        amount.clone(),
        Area { page: Some(3), ..amount.clone() },
        Area { attachment: vec![9], ..amount.clone() },
        Area { rectangle: [2.0, 0.5, 3.0, 0.6], ..amount.clone() },
    ];
    let crops = Reading::new(REQUEST).crop(&packed, &areas);
    assert_eq!(crops[1..], [None, None, None]);

    let band = crops[0].as_ref().unwrap();
    let [left, top, right, bottom] = band.covers;
    assert!(0.0 < left && left < label.rectangle[0] && amount.rectangle[2] < right && right < 1.0);
    assert!(0.0 < top && top < amount.rectangle[1] && amount.rectangle[3] < bottom && bottom < 1.0);
    assert!(pixels(band).contains(&0));
}

#[test]
fn a_picture_is_given_whole() {
    let whole = Area { attachment: Vec::new(), page: Some(1), rectangle: WHOLE };
    let crop = Reading::new(REQUEST).crop(PAGE, &[whole]).remove(0).unwrap();
    assert_eq!(crop.covers, WHOLE);
    assert!(pixels(&crop).iter().any(|&grey| grey < 100));
}
