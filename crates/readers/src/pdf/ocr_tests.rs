//! What a page gives when OCR, a font or a picture lets it down. A stand-in says what OCR has found.

use document::{Fault, Recognition};
use ipc::reader::{Ocr, Request};

use super::tests::{PICTURE, at, file};
use crate::tests::{REQUEST, recognised, recognition};

const AUTO: Request = Request { ocr: Ocr::Auto, ..REQUEST };

fn page(content: &str) -> Vec<u8> {
    file("", &[("", content.as_bytes())], "")
}

#[test]
fn a_field_that_only_a_viewer_draws_stays_when_the_pixels_replace_the_text() {
    let field = "/Annots [<< /Subtype /Widget /FT /Tx /T (sum) /V (77.50) /DA (/F 12 Tf 0 g) \
        /Rect [300 400 400 420] >>]";
    let form = file("", &[(field, at(100, 405, "drawn").as_bytes())], "");
    let always = Request { ocr: Ocr::Always, ..REQUEST };
    let text = recognised(&form, always, |_| Ok(recognition(false))).unwrap().text;
    assert!(text.contains("77.50") && text.contains("12") && !text.contains("drawn"), "{text}");
}

#[test]
fn a_page_keeps_its_own_text_where_ocr_cannot_read_its_script() {
    let always = Request { ocr: Ocr::Always, ..REQUEST };
    let document = recognised(&page(&at(100, 405, "drawn")), always, |_| Ok(recognition(true)));
    assert_eq!(document.unwrap().text, "drawn\n");
}

#[test]
fn a_scan_with_a_typed_footer_is_named_if_it_cannot_be_read() {
    let line = |number| at(20, 20 + 14 * number, "Registered in England under the number below");
    let picture = PICTURE.replace("600 0 0 800 0 0", "600 0 0 600 0 200");
    let scan = page(&(picture + &String::from_iter((0..8).map(line))));
    let unread = |found: Result<Recognition, Fault>| {
        let document = recognised(&scan, AUTO, |_| found.clone()).unwrap();
        assert!(document.text.contains("Registered"));
        Vec::from_iter(document.unread.iter().map(|part| part.code))
    };
    assert_eq!(unread(Ok(recognition(false))), []);
    assert_eq!(unread(Ok(recognition(true))), [Fault::NeedsVision]);
    assert_eq!(unread(Err(Fault::TooLarge)), [Fault::TooLarge]);
}

#[test]
fn a_page_that_fails_costs_only_itself() {
    let scans = file("", &[("", PICTURE.as_bytes()); 2], "");
    let found = |page| if page == Some(1) { Err(Fault::TooLarge) } else { Ok(recognition(false)) };
    let document = recognised(&scans, AUTO, found).unwrap();
    assert_eq!(document.text.trim(), "12");
    assert_eq!((document.unread[0].page, document.unread[0].code), (Some(1), Fault::TooLarge));
}
