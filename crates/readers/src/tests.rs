use document::{Document, Fault, Kind, RecognisedWord, Recognition};
use ipc::reader::{Outcome, Recognised, Request};

use crate::reading::Reading;
use crate::{detect, office, read};

pub(crate) const REQUEST: Request = Request {
    vision: false,
    images: ipc::reader::ImageLimit::MOST,
    ocr: ipc::reader::Ocr::Never,
    page_images: false,
    is_text: false,
    wants_places: true,
    max_text: 1 << 20,
    pages: None,
};

pub(super) fn fault(bytes: impl AsRef<[u8]>) -> Option<Fault> {
    read(bytes.as_ref(), REQUEST).err()
}

pub(super) fn document(bytes: impl AsRef<[u8]>) -> Document {
    read(bytes.as_ref(), REQUEST).unwrap()
}

pub(super) fn unlocked(bytes: &[u8], passwords: &[&str]) -> Result<Document, Fault> {
    let mut reading = Reading::new(REQUEST);
    reading.passwords = passwords.iter().map(|&password| password.into()).collect();
    let kind = detect::read(bytes, &mut reading)?;
    reading.out.finish(kind)
}

/// Reads a file with pictures, where `found` says what OCR finds on each page.
pub(super) fn recognised(
    bytes: &[u8],
    request: Request,
    found: impl Fn(Option<u32>) -> Result<Recognition, Fault>,
) -> Result<Document, Fault> {
    let Outcome::Wants(wanted) = Reading::new(request.clone()).read(bytes, Vec::new()) else {
        panic!("no picture")
    };
    let found = wanted.into_iter().map(|id| (id.clone(), found(id.page))).collect();
    read_knowing(bytes, request, found)
}

/// The last reading of a file, once OCR has `found` what all its pictures say.
pub(super) fn read_knowing(
    bytes: &[u8],
    request: Request,
    found: Vec<Recognised>,
) -> Result<Document, Fault> {
    let Outcome::Read(answer) = Reading::new(request).read(bytes, found) else {
        panic!("not read")
    };
    answer
}

/// A level word that is as high as its letters.
pub(super) fn word(
    text: &str,
    [left, right]: [f32; 2],
    baseline: f32,
    size: f32,
) -> RecognisedWord {
    let place = [left, baseline - size, right, baseline];
    RecognisedWord {
        text: text.into(),
        place,
        turns: 0,
        left,
        right,
        baseline,
        size,
        confidence: 1.0,
    }
}

/// A picture that says `12`.
pub(super) fn recognition(is_illegible: bool) -> Recognition {
    let word = RecognisedWord { confidence: 0.6, ..word("12", [10.0, 50.0], 30.0, 20.0) };
    Recognition { size: [100, 100], words: vec![word], is_illegible, ..Recognition::default() }
}

/// The file cut short or with a few bytes changed, in the same ways each time.
pub(super) fn mutations(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut state = 1u64;
    let mut below = move |end: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % end
    };
    (0..300).map(move |round| {
        let mut changed = bytes.to_vec();
        for _ in 0..round % 4 {
            changed[below(bytes.len())] = [0, 0xff, below(256) as u8][below(3)];
        }
        changed.truncate(if round % 4 == 0 { below(bytes.len()) } else { bytes.len() });
        changed
    })
}

#[test]
fn text_reads_the_same_in_any_encoding() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(document(b"caf\xe9 cr\xe8me").text, "café crème");
    assert_eq!(document(["£9, 5 µg, 1 € ".as_bytes(), b"\xe9"].concat()).text, "£9, 5 µg, 1 € �");
    assert_eq!(document(b"Pay \xa3120.00 for 7\xbd hours").text, "Pay £120.00 for 7½ hours");
    assert_eq!(document(wide("\u{feff}café")).text, "café");
    assert_eq!(document(wide("\u{feff}<meta charset=koi8-r><p>café")).text, "café\n");
    assert_eq!(document(b"<meta charset='koi8-r'><p>\xc4\xc1").text, "да\n");
    assert_eq!(document("It starts with %PDF-1.7").kind, Kind::Text);
    assert_eq!(fault(b"\0\x01\xff\0\0\0"), Some(Fault::Unsupported));
}

/// Promise D1.
#[test]
fn limits_hold_and_nothing_that_a_document_names_is_opened() {
    use office::tests::{docx, odt, zip};

    let nested = "From: a@a.example\nContent-Type: message/rfc822\n\n".repeat(100) + "the end";
    assert_eq!(document(nested).unread[0].code, Fault::TooLarge);
    assert_eq!(fault("<div>".repeat(100_000)), Some(Fault::TooLarge));
    assert_eq!(fault(docx(&"<w:p>".repeat(1000), "")), Some(Fault::TooLarge));
    let cell = "<table-cell number-columns-repeated='2000000000'><p>a</p></table-cell>";
    assert_eq!(
        fault(odt(&format!("<table><table-row>{cell}</table-row></table>"))),
        Some(Fault::TooLong)
    );

    let (swollen, mut reading) = (docx(&" ".repeat(6000), ""), Reading::new(REQUEST));
    reading.room = 10_000;
    assert_eq!(detect::read(&swollen, &mut reading), Ok(Kind::Docx));
    assert_eq!(detect::read(&swollen, &mut reading), Err(Fault::TooLarge));

    let url = concat!("file://", env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let page = format!("<p>yes<iframe src='{url}'></iframe><object data='{url}'></object>");
    assert_eq!(document(page).text, "yes\n");
    let entity =
        format!("<!DOCTYPE a [<!ENTITY e SYSTEM '{url}'>]><a><body><text>&e;</text></body></a>");
    assert_eq!(fault(zip(&[("content.xml", &entity)])), Some(Fault::Damaged));
}
