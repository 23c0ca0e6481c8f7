use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use document::{Document, Fault};
use ipc::reader::{Answer, Request};

use super::file::MAX_PAGES;
use crate::reading::Reading;

pub(super) const PICTURE: &str =
    "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q ";
const FONTS: &str = "/F << /Subtype /Type1 /BaseFont /Helvetica /Encoding << /BaseEncoding \
    /WinAnsiEncoding /Differences [1 /fi /afii57664 /afii57665 /afii57666 /nameless] >> >> \
    /J << /Subtype /Type0 /BaseFont /Mincho /Encoding /UniJIS-UCS2-H /DescendantFonts [<< \
    /Subtype /CIDFontType0 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >>] >>";

/// A page is its own entries, and its instructions. The parser rebuilds the table of objects.
pub(crate) fn file(catalog: &str, pages: &[(&str, &[u8])], stream: &str) -> Vec<u8> {
    let kids = String::from_iter((0..pages.len()).map(|it| format!("{} 0 R ", 3 + 2 * it)));
    let mut bytes = Vec::from(format!(
        "%PDF-1.7\n1 0 obj << /Type /Catalog /Pages 2 0 R {catalog} >> endobj\n\
        2 0 obj << /Type /Pages /Count {} /Kids [{kids}] /MediaBox [0 0 600 800] \
        /Resources << /Font << {FONTS} >> >> >> endobj\n",
        pages.len()
    ));
    for (id, (entries, content)) in (3..).step_by(2).zip(pages) {
        let (next, length) = (id + 1, content.len());
        writeln!(bytes, "{id} 0 obj << /Type /Page /Contents {next} 0 R {entries} >> endobj")
            .unwrap();
        writeln!(bytes, "{next} 0 obj << /Length {length} {stream} >> stream").unwrap();
        bytes.extend([content, &b"\nendstream endobj\n"[..]].concat());
    }
    [&bytes, &b"trailer << /Root 1 0 R >>\n%%EOF"[..]].concat()
}

pub(crate) fn read(bytes: &[u8], vision: bool) -> Answer {
    let mut reading = Reading::new(Request {
        vision,
        images: ipc::reader::ImageLimit::MOST,
        ocr: ipc::reader::Ocr::Never,
        page_images: false,
        is_text: false,
        wants_places: true,
        max_text: 1 << 20,
        pages: None,
    });
    super::read(bytes, &mut reading)?;
    let mut document = reading.out.finish(document::Kind::Pdf)?;
    document.text.truncate(document.text.trim_end_matches('\n').len());
    Ok(document)
}

pub(crate) fn pages(contents: &[&str], vision: bool) -> Document {
    let pages = Vec::from_iter(contents.iter().map(|it| ("", it.as_bytes())));
    read(&file("", &pages, ""), vision).unwrap()
}

pub(crate) fn text(content: &str) -> String {
    pages(&[content], false).text
}

pub(crate) fn at(x: i32, y: i32, text: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET ")
}

/// A grey page with stripes for print on its left, and a layer of text on those.
fn scan() -> String {
    let stripes =
        format!("/W 600 /H 1 /BPC 8 /CS /G /F /AHx ID {}{}", "8000".repeat(60), "80".repeat(480));
    PICTURE.replace("/W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80", &stripes)
        + "3 Tr "
        + &at(50, 700, "recognised")
}

fn unread(document: &Document) -> Vec<(Option<u32>, Fault)> {
    document.unread.iter().map(|it| (it.page, it.code)).collect()
}

#[test]
fn what_nobody_sees_is_counted_and_left_out() {
    let (secret, patch) = (at(50, 600, "secret"), "40 590 99 30 re f");
    for trick in [
        format!("3 Tr {secret}"),
        format!("1 g {secret}"),
        format!("1 Tz {secret}"),
        format!("1 0 0 rg {patch} {secret}"),
        format!("{secret} {patch}"),
        format!("0 0 9 9 re W n {secret}"),
        format!(".1 0 0 .1 0 0 cm {secret}"),
        at(700, 600, "secret"),
    ] {
        let document = pages(&[&(at(50, 700, "shown") + &trick)], false);
        assert_eq!((&*document.text, document.hidden_chars), ("shown", 6), "{trick}");
    }
    assert_eq!(text(&format!("{patch} 1 g {secret}")), "secret");
    assert_eq!(text(&format!("1 g 2 Tr {secret}")), "secret");
}

#[test]
fn a_scan_is_pixels_or_else_its_recognised_text() {
    let scan = scan();
    let blind = pages(&[&scan], false);
    assert_eq!((&*blind.text, unread(&blind)), ("recognised", vec![]));
    let seeing = pages(&[&scan], true);
    assert_eq!(seeing.text, "[image 1]");
    let image = image::load_from_memory(&BASE64_STANDARD.decode(&seeing.images[0]).unwrap());
    let image = image.unwrap().into_luma8();
    assert_eq!((image.dimensions(), image[(500, 500)].0), ((1176, 1568), [128]));
}

#[test]
fn pages_without_text_keep_their_place_and_are_named_unless_blank() {
    let (stamped, nameless) = (PICTURE.to_owned() + &at(9, 9, "Copy"), at(9, 9, r"\005\005"));
    let outline = "9 9 m 20 40 30 40 40 9 c f";
    let document = pages(&[PICTURE, "", outline, &stamped, &nameless, &at(9, 9, "end")], false);
    let texts = Vec::from_iter(document.text.split('\u{c}').map(str::trim));
    assert_eq!(texts, ["", "", "", "Copy", "", "end"]);
    assert_eq!(unread(&document), [1, 3, 4, 5].map(|it| (Some(it), Fault::NeedsVision)));
}

#[test]
fn a_pasted_receipt_is_a_picture_and_a_logo_is_not() {
    let page = |size| PICTURE.replace("600 0 0 800", size) + &at(50, 700, "Expenses");
    let document = pages(&[&page("200 0 0 400"), &page("200 0 0 80")], false);
    assert_eq!(unread(&document), [(Some(1), Fault::NeedsVision)]);
    assert_eq!(document.pictures_left_out, 1);
}

#[test]
fn pictures_that_are_left_out_are_counted_but_not_strips_rules_or_scans() {
    let places = ["50 0 0 2 0 0", "50 0 0 2 0 2", "50 0 0 50 200 0", "500 0 0 1 0 300"];
    let pictures = String::from_iter(places.map(|it| PICTURE.replace("600 0 0 800 0 0", it)));
    let scan = scan();
    for vision in [false, true] {
        let document = pages(&[&(pictures.clone() + &at(50, 700, "Invoice")), &scan], vision);
        assert_eq!((document.pictures_left_out, unread(&document)), (2, vec![]));
    }
}

/// One page, with a file for each of the streams.
fn with_files(page: &str, streams: &[(&str, &[u8])]) -> Vec<u8> {
    let ids = 10..10 + streams.len();
    let entry = |id| format!("<< /F (f{id}.xml) /EF << /F {id} 0 R >> >>");
    let names = String::from_iter(ids.clone().map(|id| format!("({id}) {} ", entry(id))));
    let pinned = format!("/Annots [<< /Subtype /FileAttachment /FS {} >>]", entry(10));
    let mut bytes = file("/Names << /EmbeddedFiles 9 0 R >>", &[(&pinned, page.as_bytes())], "");
    writeln!(bytes, "\n9 0 obj << /Kids [<< /Names [{names}] >> 9 0 R] >> endobj").unwrap();
    for (id, (entries, content)) in ids.zip(streams) {
        writeln!(bytes, "{id} 0 obj << /Length {} {entries} >> stream", content.len()).unwrap();
        bytes.extend([content, &b"\nendstream endobj\n"[..]].concat());
    }
    bytes
}

#[test]
fn embedded_files_are_read_as_attachments_within_the_limits() {
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    packer.write_all(b"<Total>12.50</Total>").unwrap();
    let (packed, flate) = (packer.finish().unwrap(), "/Filter /FlateDecode");
    let files = [(flate, &packed[..]), (flate, &packed[..15]), ("", &b"\0\x01\0\0"[..])];
    let bytes = with_files(&at(50, 700, "Invoice"), &files);
    let document = read(&bytes, false).unwrap();
    assert_eq!(
        document.text,
        "Invoice\n\n[attachment 1] f10.xml\n<Total>12.50</Total>\n\n\
        [attachment 2] f11.xml\n[not read]\n\n[attachment 3] f12.xml\n[not read]"
    );
    assert_eq!(unread(&document), [(None, Fault::Damaged), (None, Fault::Unsupported)]);

    let mut reading = Reading::new(Request {
        vision: false,
        images: ipc::reader::ImageLimit::MOST,
        ocr: ipc::reader::Ocr::Never,
        page_images: false,
        is_text: false,
        wants_places: true,
        max_text: 999,
        pages: None,
    });
    reading.room = 19;
    super::read(&bytes, &mut reading).unwrap();
    assert_eq!(unread(reading.out.document()), [(None, Fault::TooLarge); 3]);

    let scan = read(&with_files(PICTURE, &files[..1]), false).unwrap();
    assert!(scan.text.ends_with("<Total>12.50</Total>"));
    assert_eq!(unread(&scan), [(Some(1), Fault::NeedsVision)]);
    assert_eq!(read(&with_files(PICTURE, &files[1..]), false).err(), Some(Fault::NeedsVision));
}

#[test]
fn filled_fields_stand_beside_their_labels() {
    let fields = "/Annots [<< /Subtype /Widget /FT /Tx /V <FEFF005A006F00EB> /Rect [85 696 200 710] >> \
        << /Subtype /Widget /FT /Btn /AS /Yes /Rect [75 684 85 696] >> \
        << /Subtype /Widget /FT /Tx /V (unshown) /F 2 /Rect [85 600 200 614] >>]";
    let labels = at(50, 700, "Name:") + &at(50, 688, "Paid");
    let document = read(&file("", &[(fields, labels.as_bytes())], ""), false).unwrap();
    assert_eq!(document.text, "Name: Zoë\nPaid [x]");
}

#[test]
fn a_cut_page_and_a_lost_file_are_named() {
    let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
    packer.write_all((at(50, 700, "kept") + &at(50, 600, "lost")).as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    let pages = [("", &packed[..]), ("", &packed[..packed.len() - 20])];
    let embedded = "/Names << /EmbeddedFiles << /Names [(a) << >>] >> >>";
    let document = read(&file(embedded, &pages, "/Filter /FlateDecode"), false).unwrap();
    assert_eq!(unread(&document), [(Some(2), Fault::Damaged), (None, Fault::Damaged)]);
    assert_eq!(document.unread[1].attachment, [1]);
}

#[test]
fn refusals_name_their_cause() {
    let fault = |bytes: &[u8], vision| read(bytes, vision).err();
    let two = String::from_utf8(file("", &[("", b""), ("", b"")], "")).unwrap();
    assert_eq!(fault(two.as_bytes(), false), None);
    assert_eq!(fault(two.replace("5 0 obj", "").as_bytes(), false), Some(Fault::Damaged));
    assert_eq!(fault(b"%PDF-1.7 and no more", false), Some(Fault::Damaged));
    let key = "00".repeat(32);
    let lock = format!(
        "/ID [(a) (a)] /Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{key}> /U <{key}> >>"
    );
    let start = two.len() + 1;
    let table = "xref\n0 2\n0000000000 65535 f \n0000000009 00000 n ";
    let locked =
        format!("{two}\n{table}\ntrailer << {lock} /Root 1 0 R >>\nstartxref\n{start}\n%%EOF");
    assert_eq!(fault(locked.as_bytes(), false), Some(Fault::Encrypted));
    let many = |count, content: &str| file("", &vec![("", content.as_bytes()); count], "");
    assert_eq!(fault(&many(MAX_PAGES + 1, ""), false), Some(Fault::TooLarge));
    assert_eq!(fault(&many(2, PICTURE), false), Some(Fault::NeedsVision));
    assert_eq!(fault(&many(1, &PICTURE.replace("/AHx", "/DCT")), true), Some(Fault::Damaged));
    let garbled = file("", &[("", b"not packed")], "/Filter /FlateDecode");
    assert_eq!(fault(&garbled, false), Some(Fault::Damaged));
    assert_eq!(fault(&many(101, PICTURE), true), Some(Fault::TooLarge));
}
