mod objects;

use document::{Cell, Document, Fault, Kind};

use self::objects::with_objects;
use super::extensions::checksum;
use crate::compound::tests::compound;
use crate::office::art::tests::numbers;
use crate::tests::{REQUEST, document, fault};

const BLACK: u16 = 8;
const WHITE: u16 = 9;
/// The styles of cells, each with its font, its number format and the colour of its fill.
const STYLES: [(&str, u16, u16, Option<u16>); 10] = [
    ("plain", 0, 0, None),
    ("white", 1, 0, None),
    ("white on black", 1, 0, Some(BLACK)),
    ("black on black", 0, 0, Some(BLACK)),
    ("tiny", 2, 0, None),
    ("struck", 3, 0, None),
    ("percent", 0, 10, None),
    ("date", 0, 14, None),
    ("blank", 0, 164, None),
    ("code", 0, 165, None),
];
const RAISED_FONT: u16 = 5;

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn record(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [words(&[kind, body.len() as u16]), body].concat()
}

fn simple(kind: u16, fields: &[u16]) -> Vec<u8> {
    record(kind, &[&words(fields)])
}

fn string(text: &str) -> Vec<u8> {
    let units = Vec::from_iter(text.encode_utf16());
    [words(&[units.len() as u16]), vec![1], words(&units)].concat()
}

fn substream(version: u16, kind: u16, records: &[u8]) -> Vec<u8> {
    [&simple(0x809, &[version, kind, 0, 0]), records, &simple(0x00a, &[])].concat()
}

fn xf_bodies() -> [Vec<u8>; STYLES.len()] {
    STYLES.map(|(_, font, format, fill)| {
        words(&[
            font,
            format,
            0,
            0x20,
            0,
            0,
            0,
            0,
            u16::from(fill.is_some()) << 10,
            fill.unwrap_or(0),
        ])
    })
}

fn styles() -> Vec<u8> {
    let font =
        |twips, flags, colour, shift| simple(0x031, &[twips, flags, colour, 400, shift, 0, 0, 0]);
    let format = |id, code| record(0x41e, &[&words(&[id]), &string(code)]);
    [
        font(200, 0, BLACK, 0),
        font(200, 0, WHITE, 0),
        font(20, 0, BLACK, 0),
        font(200, 8, BLACK, 0),
        font(200, 0, BLACK, 1),
        format(164, ";;;"),
        format(165, "00000"),
        xf_bodies().map(|body| record(0x0e0, &[&body])).concat(),
    ]
    .concat()
}

/// Each sheet has a name of one letter, its state and its records.
fn stream(globals: &[u8], sheets: &[(u8, u8, &[u8])]) -> Vec<u8> {
    let start = |offsets: &[usize]| {
        let entries = sheets.iter().zip(offsets).flat_map(|((name, state, _), offset)| {
            record(0x085, &[&numbers(&[*offset as u32]), &[*state, 0, 1, 0, *name]])
        });
        substream(0x600, 5, &[&styles(), globals, &Vec::from_iter(entries)].concat())
    };
    let (first, mut offsets, mut rest) =
        (start(&vec![0; sheets.len()]).len(), Vec::new(), Vec::new());
    for (.., records) in sheets {
        offsets.push(first + rest.len());
        rest.extend(substream(0x600, 0x10, records));
    }
    [start(&offsets), rest].concat()
}

pub(crate) fn workbook(globals: &[u8], sheets: &[(u8, u8, &[u8])]) -> Vec<u8> {
    compound(&[("/Workbook", &stream(globals, sheets))])
}

fn read(globals: &[u8], records: &[Vec<u8>]) -> Document {
    document(workbook(globals, &[(b'S', 0, &records.concat())]))
}

/// The text under the sheet's heading.
fn text_with(globals: &[u8], records: &[Vec<u8>]) -> String {
    read(globals, records).text.trim_start_matches("# S").trim().into()
}

fn text(records: &[Vec<u8>]) -> String {
    text_with(&[], records)
}

fn head(place: &str, style: &str) -> Vec<u8> {
    let Cell { row, column } = Cell::parse(place).unwrap();
    let style = STYLES.iter().position(|(name, ..)| *name == style).unwrap();
    words(&[row as u16, column, style as u16])
}

/// A cell in a named style, with a number or a text.
pub(crate) fn cell(place: &str, style: &str, value: &str) -> Vec<u8> {
    match value.parse::<f64>() {
        Ok(number) => record(0x203, &[&head(place, style), &number.to_le_bytes()]),
        Err(_) => record(0x204, &[&head(place, style), &string(value)]),
    }
}

fn plain(place: &str, value: &str) -> Vec<u8> {
    cell(place, "plain", value)
}

/// The first and the third byte of a result that is no number.
pub(crate) fn formula(place: &str, [kind, value]: [u8; 2], tokens: &[u8]) -> Vec<u8> {
    let result = [kind, 0, value, 0, 0, 0, 0xff, 0xff];
    record(
        0x006,
        &[&head(place, "plain"), &result, &words(&[0, 0, 0, tokens.len() as u16]), tokens],
    )
}

fn row(index: u16, twips: u16, flags: u16) -> Vec<u8> {
    simple(0x208, &[index, 0, 0, twips, 0, 0, flags, 0])
}

#[test]
fn hidden_sheets_rows_and_columns_are_left_out() {
    let sheet = [
        simple(0x07d, &[1, 1, 2000, 0, 1, 0]),
        row(1, 255, 0x20),
        row(2, 20, 0x40),
        plain("A1", "a"),
        plain("B1", "b"),
        plain("Z1", "1.5"),
        plain("A2", "c"),
        plain("A3", "d"),
    ];
    let read = document(workbook(&[], &[(b'O', 2, &plain("A1", "e")), (b'T', 0, &sheet.concat())]));
    assert_eq!((&*read.text, read.hidden_chars, read.kind), ("# T\n\n| a | 1.5 |\n", 4, Kind::Xls));
    let span = read.spans.iter().find(|span| &read.text[span.start..span.end] == "1.5").unwrap();
    assert_eq!((span.sheet, span.cell), (Some(2), Cell::parse("Z1")));
}

#[test]
fn a_cell_reads_as_its_style_shows_it() {
    for (style, value, shown) in [
        ("percent", "0.065", "6.50%"),
        ("date", "46082", "2026-03-01"),
        ("code", "420", "00420"),
        ("struck", "100", "~~100~~"),
        ("white on black", "é€", "é€"),
        ("white", "a", ""),
        ("black on black", "a", ""),
        ("tiny", "a", ""),
        ("blank", "5", ""),
    ] {
        let sheet = [cell("A1", style, value)];
        assert_eq!(text(&sheet), shown, "{style}");
        assert_eq!(read(&[], &sheet).hidden_chars > 0, shown.is_empty(), "{style}");
    }
    assert_eq!(text_with(&simple(0x022, &[1]), &[cell("A1", "date", "44620")]), "2026-03-01");
    let white_for_black = simple(0x092, &[1, 0xffff, 0xff]);
    assert_eq!(text_with(&white_for_black, &[plain("A1", "a")]), "");
}

#[test]
fn an_exact_colour_counts_only_while_the_styles_are_unchanged() {
    let white =
        simple(0x87d, &[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 13, 20, 2, 0, 0xffff, 0xff, 0, 0, 0, 0]);
    let right = checksum(xf_bodies().iter().flatten());
    for (sum, shown) in [(right, ""), (right + 1, "a")] {
        let globals = [record(0x87c, &[&[0; 16], &numbers(&[sum])]), white.clone()].concat();
        assert_eq!(text_with(&globals, &[plain("A1", "a")]), shown);
    }
}

#[test]
fn short_numbers_and_the_results_of_formulas_are_read() {
    let short = |bits: u32| [words(&[0]), numbers(&[bits])].concat();
    let several = [(-5_i32 << 2 | 2) as u32, 12_345 << 2 | 3, 0x3ff8_0000].map(short).concat();
    assert_eq!(
        text(&[record(0x0bd, &[&words(&[0, 0]), &several, &words(&[2])])]),
        "| -5 | 123.45 | 1.5 |"
    );
    let sheet = [
        formula("A1", [0, 0], &[]),
        record(0x207, &[&string("yes")]),
        formula("B1", [1, 1], &[]),
        formula("C1", [2, 7], &[]),
        formula("D1", [3, 0], &[0x17, 0, 0]),
        formula("E1", [3, 0], &[0x44, 0, 0, 0, 0xc0, 0x1e, 2, 0, 0x05]),
    ];
    assert_eq!(text(&sheet), "| yes | TRUE | #DIV/0! | =A1*2 |");
    assert_eq!(text(&[record(0x205, &[&head("A1", "plain"), &[0x2b, 1]])]), "#GETTING_DATA");
}

#[test]
fn a_shared_string_goes_on_in_another_width_and_has_runs() {
    let runs = words(&[0, 3, 3, 0, 6, RAISED_FONT, 8, 1, 10, 0]);
    let table = [
        record(0x0fc, &[&[0; 8], &words(&[11]), &[8], &words(&[5]), b"100 19"]),
        record(0x03c, &[&[1], &string("99no€")[3..], &runs[..6]]),
        record(0x03c, &[&runs[6..], &string("next")]),
    ];
    let label = |place, index| record(0x0fd, &[&head(place, "plain"), &numbers(&[index])]);
    assert_eq!(
        text_with(&table.concat(), &[label("A1", 0), label("B1", 1)]),
        "| ~~100~~ 19^99 € | next |"
    );
    assert_eq!(
        fault(workbook(&table.concat(), &[(b'S', 0, &label("A1", 2))])),
        Some(Fault::Damaged)
    );
}

#[test]
fn a_merge_shows_its_first_cell_and_a_closed_group_is_marked() {
    assert_eq!(text(&[plain("A1", "a"), plain("A2", "b"), simple(0x0e5, &[1, 0, 1, 0, 0])]), "a");
    let closed = [row(1, 255, 0x21), plain("A1", "a"), plain("A2", "b")].concat();
    assert_eq!(text(std::slice::from_ref(&closed)), "| a |\n| [collapsed] b |");
    assert_eq!(text(&[closed, simple(0x09b, &[])]), "a");
}

#[test]
fn a_closed_group_is_read_beside_a_filter_but_not_in_it() {
    let sheet = [row(1, 255, 0x21), plain("A1", "a"), plain("A2", "b"), simple(0x09b, &[])];
    let filter = |first, last| {
        let head = words(&[0x21, 0x100, 11, 0, 1, 0, 0]);
        record(0x018, &[&head, &[0, 0x0d, 0x3b], &words(&[0, first, last, 0, 0])])
    };
    assert_eq!(text_with(&filter(4, 9), &sheet), "| a |\n| [collapsed] b |");
    assert_eq!(text_with(&filter(0, 9), &sheet), "a");
}

#[test]
fn a_conditional_format_hides_where_it_holds() {
    let mut font = [0xff; 118];
    font[80..84].copy_from_slice(&numbers(&[WHITE.into()]));
    let rule = |kind, tokens: &[u8]| {
        let start = [kind, 5, tokens.len() as u8, 0, 0, 0];
        record(0x1b1, &[&start, &numbers(&[1 << 26]), &[0; 2], &font, tokens])
    };
    let sheet =
        [plain("A1", "4"), plain("A2", "5"), simple(0x1b0, &[1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0])]
            .concat();
    assert_eq!(text(&[sheet.clone(), rule(1, &[0x1e, 4, 0])]), "4");
    assert_eq!(text(&[sheet, rule(2, &[0x4c, 0, 0, 0, 0xc0, 0x1e, 4, 0, 0x0b])]), "5");
}

#[test]
fn a_link_gives_its_address() {
    let url = b"\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b";
    let target = &string("https://a.example/\0")[3..];
    let link =
        record(0x1b8, &[&[0; 28], &numbers(&[3]), url, &numbers(&[target.len() as u32]), target]);
    let call = [&[0x17, 18, 0], &b"https://b.example/"[..], &[0x42, 1, 0x67, 1]].concat();
    let sheet =
        [plain("A1", "7"), formula("B1", [0, 0], &call), record(0x207, &[&string("pay")]), link];
    assert_eq!(text(&sheet), "| 7 <https://a.example/> | pay <https://b.example/> |");
}

#[test]
fn an_old_sheet_without_a_compound_file_is_read_in_its_code_page() {
    let label = record(0x204, &[&words(&[0, 0, 0, 2]), b"\xe4\xe0"]);
    let note = record(0x01c, &[&words(&[0, 0, 2]), b"\xed\xf3"]);
    let records = [simple(0x042, &[1251]), label, plain("B1", "2"), note].concat();
    let read = document(substream(0, 0x10, &records));
    assert_eq!(read.text, "# Sheet1\n\n| да | 2 |\n\n[comment on A1] ну\n");
}

#[test]
fn an_old_cell_is_read_in_the_code_page_of_its_font() {
    const CYRILLIC: u16 = 204;
    let sheet = |stated, charsets: [u16; 5]| {
        let fonts = charsets.map(|charset| simple(0x031, &[200, 0, BLACK, 400, 0, 0, charset, 0]));
        let styles = [0, 5].map(|font| simple(0x0e0, &[font, 0, 0, 0, 0, 0, 0, 0]));
        let label = |column| record(0x204, &[&words(&[0, column, column, 2]), b"\xa35"]);
        let records =
            [simple(0x042, &[stated]), fonts.concat(), styles.concat(), label(0), label(1)];
        let read = document(substream(0, 0x10, &records.concat()));
        read.text.trim_start_matches("# Sheet1").trim().to_owned()
    };
    assert_eq!(sheet(1252, [0, 0, 0, 0, CYRILLIC]), "| £5 | Ј5 |");
    assert_eq!(sheet(1252, [CYRILLIC, 0, 0, 0, 0]), "| Ј5 | Ј5 |");
    assert_eq!(sheet(1250, [0, 0, 0, 0, CYRILLIC]), "| Ł5 | Ј5 |");
    assert_eq!(sheet(367, [0; 5]), "| £5 | £5 |");
}

#[test]
fn what_cannot_be_read_whole_is_refused() {
    assert_eq!(fault(workbook(&simple(0x02f, &[0, 1, 2]), &[])), Some(Fault::Encrypted));
    let whole = stream(&[], &[(b'S', 0, &plain("A1", "a"))]);
    assert_eq!(fault(&whole[..whole.len() - 5]), Some(Fault::Damaged));
    let far = record(0x203, &[&words(&[0, 0xffff, 0]), &[0; 8]]);
    assert_eq!(fault(workbook(&[], &[(b'S', 0, &far)])), Some(Fault::TooLarge));
}

#[test]
fn no_change_to_a_stream_causes_a_panic() {
    let records = [with_objects(), row(1, 255, 0x21), formula("E1", [3, 0], &[0x1e, 2, 0, 0x13])];
    let whole = stream(&record(0x0fc, &[&[0; 8], &string("a")]), &[(b'S', 0, &records.concat())]);
    let mut state = 1_u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state as usize >> 8
    };
    for round in 0..1000 {
        let mut bytes = whole.clone();
        bytes[5] = if round % 4 == 0 { 5 } else { 6 };
        for _ in 0..3 {
            bytes[next() % whole.len()] = [0, 0xff, next() as u8][next() % 3];
        }
        bytes.truncate(if round % 10 == 0 { next() % whole.len() } else { whole.len() });
        let _ = crate::read(&bytes, REQUEST);
    }
}
