use document::{Document, Fault, Origin};
use ipc::reader::{Ocr, Outcome, Request};

use super::emf::kind;
use super::{Coat, bitmap, emf, wmf};
use crate::colour::Colour;
use crate::pictures::tests::recognised;
use crate::reading::Reading;
use crate::tests::{REQUEST, document, fault, mutations};

const WHITE: i32 = 0xff_ffff;
const NAVY: i32 = 0x80_0000;
const COPY_BITMAP: i32 = 0xcc_0020;

fn longs(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn with_tail(kind: u32, fields: &[i32], tail: &[u8]) -> Vec<u8> {
    let size = 8 + 4 * fields.len() + tail.len();
    [longs(&[kind as i32, size as i32]), longs(fields), tail.into()].concat()
}

fn record(kind: u32, fields: &[i32]) -> Vec<u8> {
    with_tail(kind, fields, &[])
}

fn font(height: i32, escapement: i32, is_struck: bool) -> Vec<u8> {
    let fields = [1, height, 0, escapement, 0, 400, i32::from(is_struck) << 16, 0];
    [with_tail(kind::FONT, &fields, &[0; 64]), record(kind::SELECT, &[1])].concat()
}

/// Of 1000 by 1000 pixels, with letters of 20 that bring no background.
fn picture(records: &[Vec<u8>]) -> Vec<u8> {
    let signature = i32::from_le_bytes(*b" EMF");
    let header = [0, 0, 0, 0, 0, 0, 25_000, 25_000, signature, 0, 0, 0, 0, 0, 0, 0, 4, 4, 1, 1];
    let start = [record(kind::HEADER, &header), record(kind::BACKGROUND_MODE, &[1])].concat();
    [start, font(-20, 0, false), records.concat(), record(kind::END, &[0; 3])].concat()
}

fn spaced(x: i32, y: i32, text: &str, options: i32, steps: &[i32]) -> Vec<u8> {
    let units = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let length = units.len() as i32;
    let fields = [0, 0, 0, 0, 1, 0, 0, x, y, length / 2, 76, options, 0, 0, 0, 0, 76 + length];
    with_tail(kind::WIDE_TEXT, &fields, &[units, longs(steps)].concat())
}

fn at(x: i32, y: i32, text: &str) -> Vec<u8> {
    spaced(x, y, text, 0, &[])
}

fn filled(colour: i32, sides: [i32; 4]) -> Vec<u8> {
    let brush = [record(kind::BRUSH, &[2, 0, colour, 0]), record(kind::SELECT, &[2])];
    [brush.concat(), record(kind::RECTANGLE, &sides)].concat()
}

/// A bitmap of 16 by 8 pixels in one grey.
fn strip(grey: u8, [x, y, width, height]: [i32; 4]) -> Vec<u8> {
    let header = longs(&[40, 16, 8, 24 << 16 | 1, 0, 0, 0, 0, 0, 0]);
    let fields = [0, 0, 0, 0, x, y, 0, 0, 16, 8, 80, 40, 120, 384, 0, COPY_BITMAP, width, height];
    with_tail(kind::STRETCHED_BITMAP, &fields, &[header, vec![grey; 384]].concat())
}

fn text(records: &[Vec<u8>]) -> String {
    document(picture(records)).text
}

/// A WMF of 1000 by 1000 units, in which y runs upwards.
fn old_picture(charset: i16, words: &[u8]) -> Vec<u8> {
    let record = |kind: u16, fields: &[i16], tail: &[u8]| {
        let body = [fields.iter().flat_map(|field| field.to_le_bytes()).collect(), tail.to_vec()];
        let size = longs(&[(6 + body.concat().len() as i32) / 2]);
        [size, kind.to_le_bytes().into(), body.concat()].concat()
    };
    let records = [
        [&[1, 0, 9, 0, 0, 3][..], &[0; 12]].concat(),
        record(wmf::kind::WINDOW_ORIGIN, &[1000, 0], &[]),
        record(wmf::kind::WINDOW_EXTENT, &[-1000, 1000], &[]),
        record(wmf::kind::PALETTE, &[], &[]),
        record(wmf::kind::PALETTE, &[], &[]),
        record(wmf::kind::DELETE, &[0], &[]),
        record(wmf::kind::FONT, &[-20, 0, 0, 0, 400, 0, charset << 8, 0, 0, 0], &[]),
        record(wmf::kind::SELECT, &[0], &[]),
        record(wmf::kind::TEXT, &[2], b"12\x64\0\x0a\0"),
        record(wmf::kind::SPACED_TEXT, &[900, 10, words.len() as i16, 0], words),
        record(wmf::kind::END, &[], &[]),
    ];
    records.concat()
}

/// An RTF file with this text and a picture of so many twips each way.
fn in_rtf(words: &str, side: u32, picture: &[u8]) -> Vec<u8> {
    let hex: String = picture.iter().map(|byte| format!("{byte:02x}")).collect();
    format!(r"{{\rtf1 {words}{{\pict\emfblip\picwgoal{side}\pichgoal{side} {hex}}}}}").into()
}

#[test]
fn a_pasted_table_reads_as_a_table_whose_words_have_no_box() {
    let rows = [["Item", "Hours", "Amount"], ["Design", "2", "120.00"], ["Print", "15", "45.50"]];
    let mut records = vec![record(kind::TEXT_ALIGNMENT, &[2])];
    for (row, y) in rows.iter().zip([10, 40, 70]) {
        records.extend(row.iter().zip([100, 300, 500]).map(|(cell, x)| at(x, y, cell)));
    }
    let Document { text, spans, .. } = document(picture(&records));
    assert_eq!(
        text,
        "| Item | Hours | Amount |\n| Design | 2 | 120.00 |\n| Print | 15 | 45.50 |\n"
    );
    assert!(spans.iter().all(|span| span.rectangle.is_none() && span.origin == Origin::Text));
}

#[test]
fn steps_fonts_and_transforms_place_the_letters() {
    assert_eq!(text(&[spaced(10, 10, "12345", 0, &[11, 90, 11, 11, 0])]), "12  345\n");
    assert_eq!(text(&[at(10, 10, "Total"), at(11, 11, "Total")]), "Total\n");
    assert_eq!(text(&[at(10, 10, "19"), font(-12, 0, false), at(31, 10, "99")]), "19^99\n");
    assert_eq!(text(&[font(-20, 0, true), at(10, 10, "980.00")]), "~~980.00~~\n");
    assert_eq!(text(&[font(-20, 900, false), at(10, 500, "on end")]), "on end\n");
    assert_eq!(text(&[at(10, 10, "סך הכל")]), "סך הכל\n");
    let moved = [record(kind::SAVE, &[]), record(kind::WINDOW_ORIGIN, &[0, 5000])].concat();
    let back = record(kind::RESTORE, &[-1]);
    assert_eq!(text(&[moved, at(10, 5500, "low"), back, at(10, 10, "high")]), "high\n\nlow\n");
    let onwards = [record(kind::TEXT_ALIGNMENT, &[1]), record(kind::MOVE_TO, &[10, 10])].concat();
    assert_eq!(text(&[onwards, at(500, 500, "12"), at(0, 0, "0.00")]), "120.00\n");
}

#[test]
fn an_old_metafile_is_read_in_the_charset_of_its_font() {
    assert_eq!(document(old_picture(204, b"\xc4\xe0")).text, "Да\n\n12\n");
    assert_eq!(document(old_picture(128, b"\x90\xbf\x8b\x81")).text, "請求\n\n12\n");
}

/// Promise D2.
#[test]
fn what_a_person_would_not_see_is_left_out() {
    let (white, no) = (record(kind::TEXT_COLOUR, &[WHITE]), at(10, 100, "no"));
    let panel = |colour| filled(colour, [0, 90, 200, 140]);
    for hidden in [
        vec![white.clone(), no.clone()],
        vec![panel(0), no.clone()],
        vec![no.clone(), panel(WHITE)],
        vec![at(10, 1100, "no")],
        vec![font(-1, 0, false), no.clone()],
        vec![record(kind::NARROW_CLIP, &[0, 0, 500, 50]), no.clone()],
        vec![panel(NAVY), record(kind::BACKGROUND_MODE, &[2]), white.clone(), no],
    ] {
        let read = document(picture(&[at(10, 10, "yes"), hidden.concat()]));
        assert_eq!((&*read.text, read.hidden_chars), ("yes\n", 2));
    }
    assert_eq!(text(&[panel(NAVY), white, at(10, 100, "yes")]), "yes\n");
}

#[test]
fn strips_make_one_bitmap_which_is_a_scan_if_it_fills_the_frame() {
    let scan = picture(&[strip(200, [0, 500, 1000, 500]), strip(10, [0, 0, 1000, 500])]);
    let pixels = bitmap::joined(emf::play(&scan).pieces)[0].pixels().unwrap();
    assert_eq!((pixels.dimensions(), pixels[(0, 7)][0], pixels[(0, 8)][0]), ((16, 16), 10, 200));
    assert_eq!(fault(&scan), Some(Fault::NeedsVision));
    let reading = Reading::new(Request { ocr: Ocr::Auto, ..REQUEST });
    assert!(matches!(reading.read(&scan, Vec::new()), Outcome::Wants(ids) if ids.len() == 1));

    let logo = [strip(0, [0, 50, 90, 40]), strip(0, [0, 90, 90, 40]), at(10, 10, "a")];
    let read = document(picture(&logo));
    assert_eq!((&*read.text, read.pictures_left_out, read.unread.len()), ("a\n", 1, 0));
}

#[test]
fn only_a_large_picture_whose_words_cannot_be_read_is_missing() {
    let outcome = |side, picture: &[u8]| {
        let read = document(in_rtf("a", side, picture));
        (read.text, read.pictures_left_out, read.unread.first().map(|part| part.code))
    };
    let (indices, left_out) =
        (picture(&[spaced(10, 10, "ab", 0x10, &[])]), ("a\n".into(), 1, None));
    assert_eq!(outcome(3000, &picture(&[at(10, 10, "b")])), ("a\n\nb\n".into(), 0, None));
    assert_eq!(outcome(9000, &picture(&[filled(NAVY, [0, 0, 99, 99])])), left_out);
    assert_eq!(outcome(9000, b"<svg/>"), left_out);
    assert_eq!(outcome(900, &indices), left_out);
    assert_eq!(outcome(9000, &indices).2, Some(Fault::Unsupported));
    let plus = with_tail(kind::COMMENT, &[16], &[&b"EMF+"[..], &longs(&[0x401c, 12, 0])].concat());
    assert_eq!(outcome(9000, &picture(&[plus])).2, Some(Fault::Unsupported));
}

/// Promise D2.
#[test]
fn a_page_crops_and_shrinks_its_text_and_its_bitmaps() {
    let shown = |format: &str, picture: &[u8]| {
        let file = String::from_utf8(in_rtf("a", 4000, picture)).unwrap();
        file.replace(r"\emfblip", &format!(r"\emfblip{format}"))
    };
    let words = picture(&[at(10, 10, "top"), font(-40, 0, false), at(10, 900, "bottom")]);
    for (format, text, hidden) in [
        (r"\piccropb2000", "a\n\ntop\n", 6),
        (r"\piccropt2000", "a\n\nbottom\n", 3),
        (r"\picscalex40\picscaley40", "a\n\nbottom\n", 3),
    ] {
        let read = document(shown(format, &words));
        assert_eq!((&*read.text, read.hidden_chars), (text, hidden), "{format}");
    }
    let halves = picture(&[strip(10, [0, 0, 500, 500]), strip(200, [0, 500, 500, 500])]);
    let (subjects, _) = recognised(shown(r"\piccropt1000\piccropr1000", &halves).as_bytes());
    let [pixels] = &subjects[..] else { panic!("not one picture") };
    assert_eq!((pixels.dimensions(), pixels[(0, 3)][0], pixels[(0, 4)][0]), ((16, 12), 10, 200));
    assert!(recognised(shown(r"\piccropl3000", &halves).as_bytes()).0.is_empty());
}

#[test]
fn a_metafile_states_its_natural_size() {
    let in_points = |file: &[u8]| super::natural_size(file).map(|size| size.round().into());
    assert_eq!(in_points(&picture(&[])), Some((709.0, 709.0)));
    let placeable = b"\xd7\xcd\xc6\x9a\0\0\0\0\0\0\xc8\0\x64\0\x64\0\0\0\0\0\0\0";
    assert_eq!(in_points(&[placeable, &old_picture(0, b"")[..]].concat()), Some((144.0, 72.0)));
    assert_eq!(in_points(&old_picture(0, b"")), None);
}

#[test]
fn limits_hold_and_damage_is_named_and_never_panics() {
    assert_eq!(fault(picture(&[record(kind::SAVE, &[]).repeat(20_000)])), Some(Fault::TooLarge));
    let drawn = [strip(9, [0, 0, 999, 500]), strip(9, [0, 500, 999, 500]), at(10, 10, "Total")];
    let whole = picture(&[filled(NAVY, [0, 0, 9, 9]), drawn.concat()]);
    assert_eq!(document(&whole[..whole.len() - 20]).unread[0].code, Fault::Damaged);
    for file in [whole, old_picture(128, b"\x90\xbf\x8b\x81")] {
        mutations(&file)
            .for_each(|bytes| drop(crate::read(&bytes, Request { vision: true, ..REQUEST })));
    }
}

#[test]
fn an_object_is_read_as_its_file_or_else_by_its_preview() {
    let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    let read = |class: &[u8], native: &[u8]| {
        let [named, held] =
            [class, native].map(|part| [&longs(&[part.len() as i32]), part].concat());
        let data = hex(&[longs(&[0, 2]), named, longs(&[0, 0]), held].concat());
        let preview = hex(&picture(&[at(10, 10, "preview")]));
        let result = format!(r"{{\result{{\pict\emfblip {preview}}}}}");
        document(format!(r"{{\rtf1 a{{\object{{\*\objdata {data}}}{result}}}}}")).text
    };
    let dropped = |file: &[u8]| {
        [&b"\x02\0\0\0\0\0\x03\0"[..], &longs(&[0, file.len() as i32]), file].concat()
    };
    assert_eq!(read(b"Package", &dropped(b"file")), "a\n\n[attachment 1]\nfile");
    assert_eq!(read(b"Package", &dropped(b"RIFF\0\0\0\0WAVE")), "a\n\npreview\n");
    assert_eq!(read(b"Equation", b"\0\0\0\x01"), "a\n\npreview\n");
}

#[test]
fn a_coat_has_the_colours_of_fills_and_lines_and_is_closed_if_it_fills_the_frame() {
    let coat = |records: &[Vec<u8>]| Coat::of(&picture(records)).unwrap();
    let (whole, part) = (filled(WHITE, [0, 0, 1000, 1000]), filled(WHITE, [0, 0, 900, 1000]));
    let colours = Some(vec![Colour::WHITE, Colour::BLACK]);
    assert_eq!(coat(&[part]), Coat { colours: colours.clone(), is_closed: false });
    let from_the_middle = [0, 0, 0, 0, 1, 5, 5, 500, 0, 1000, 0, 1000, 1000, 0, 1000, 0, 0];
    assert_eq!(
        coat(&[record(kind::POLYGONS, &from_the_middle)]),
        Coat { colours, is_closed: true }
    );
    assert!(!coat(&[record(kind::POLYGON, &[0, 0, 0, 0, 3, 0, 0, 1000, 0, 0, 1000])]).is_closed);
    let flood = record(53, &[5, 5, 0, 0]);
    assert_eq!(coat(&[whole, flood]), Coat { colours: None, is_closed: true });
}
