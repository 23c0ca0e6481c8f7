use std::io::Write;

use document::{Document, Fault, Kind};
use flate2::write::ZlibEncoder;

use super::kind::*;
use crate::compound::tests::{compound, dropped};
use crate::office::art::tests::{atom, container, numbers, table};
use crate::office::tests::zip;
use crate::tests::{REQUEST, document, fault};

type Bytes = Vec<u8>;

const PLAIN_USER: u32 = 0xe391_c05f;
const UNFILLED: (u16, u32) = (0x1bf, 0x0010_0000);
const FILLED: (u16, u32) = (0x1bf, 0x0010_0010);
const BOX: [u16; 4] = [72, 54, 360, 270];

fn shorts(numbers: &[u16]) -> Bytes {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn string(instance: u16, text: &str) -> Bytes {
    atom(STRING, instance, &shorts(&Vec::from_iter(text.encode_utf16())))
}

fn extension(version: u8, records: &[Bytes]) -> Bytes {
    let tag = [string(0, &format!("___PPT{version}")), atom(TAG_DATA, 0, &records.concat())];
    container(TAGS, 0, &[container(BINARY_TAG, 0, &tag)])
}

fn words(text: &str) -> Bytes {
    [atom(TEXT_HEADER, 0, &numbers(&[4])), atom(NARROW_TEXT, 0, text.as_bytes())].concat()
}

/// Runs, each with the mask and the fields of its letters.
fn runs(runs: &[(&str, u32, &[u16])]) -> Bytes {
    let text: String = runs.iter().map(|(text, ..)| *text).collect();
    let mut formats = [numbers(&[text.len() as u32 + 1]), vec![0; 6]].concat();
    for (text, mask, fields) in runs {
        formats.extend([numbers(&[text.len() as u32, *mask]), shorts(fields)].concat());
    }
    [words(&text), atom(TEXT_FORMATS, 0, &formats)].concat()
}

/// From left, top, right and bottom in points.
fn shape(sides: [u16; 4], properties: Bytes, data: &[Bytes], text: Bytes) -> Bytes {
    let [left, top, right, bottom] = sides.map(|side| side * 8);
    let (identity, anchor) = (numbers(&[9, 0]), shorts(&[top, left, right, bottom]));
    let (data, text) = (container(0xf011, 0, data), container(0xf00d, 0, &[text]));
    container(
        0xf004,
        0,
        &[atom(0xf00a, 1, &identity), properties, atom(0xf010, 0, &anchor), data, text],
    )
}

fn text_box(sides: [u16; 4], text: Bytes) -> Bytes {
    shape(sides, table(&[UNFILLED], &[]), &[], text)
}

fn placeholder(role: u32, sides: [u16; 4], text: Bytes) -> Bytes {
    shape(sides, table(&[UNFILLED], &[]), &[atom(PLACEHOLDER, 0, &numbers(&[0, role]))], text)
}

fn sheet(kind: u16, shapes: &[Bytes], more: &[Bytes]) -> Bytes {
    let group = container(0xf003, 0, &[container(0xf004, 0, &[]), shapes.concat()]);
    let drawing = container(DRAWING, 0, &[container(0xf002, 0, &[group])]);
    let settings = atom(SLIDE_SETTINGS, 0, &numbers(&[1, 0, 0, 2, 4, 7]));
    container(kind, 0, &[settings, drawing, more.concat()])
}

/// A presentation of one slide. Its records have the ids 1 to 5: the document, the master, the slide,
/// the notes and an object.
#[derive(Default)]
struct Deck {
    shapes: Vec<Bytes>,
    in_slide: Vec<Bytes>,
    in_document: Vec<Bytes>,
    master: Vec<Bytes>,
    notes: Vec<Bytes>,
    outline: Bytes,
    object: Bytes,
}

impl Deck {
    fn of(shapes: &[Bytes]) -> Self {
        Self { shapes: shapes.into(), ..Self::default() }
    }

    /// The stream, and where its edit is.
    fn stream(&self) -> (Bytes, u32) {
        let list = |instance, id, texts: &Bytes| {
            let entry = atom(SLIDE_ENTRY, 0, &numbers(&[id, 0, 0, id, 0]));
            container(SLIDE_LIST, instance, &[entry, texts.clone()])
        };
        let black = [shorts(&[1]), numbers(&[0, 1 << 18, 0xfe00_0000])].concat();
        let document = [
            atom(DOCUMENT_SETTINGS, 0, &numbers(&[5760, 4320, 0, 0, 0, 0, 0, 0, 1, 0])),
            container(ENVIRONMENT, 0, &[atom(MASTER_STYLE, 4, &black)]),
            list(1, 2, &vec![]),
            list(0, 3, &self.outline),
            list(2, 4, &vec![]),
            self.in_document.concat(),
        ];
        let mut packed = ZlibEncoder::new(numbers(&[self.object.len() as u32]), Default::default());
        packed.write_all(&self.object).unwrap();
        let records = [
            container(DOCUMENT, 0, &document),
            sheet(MAIN_MASTER, &self.master, &[]),
            sheet(SLIDE, &self.shapes, &self.in_slide),
            sheet(NOTES, &self.notes, &[]),
            atom(STORAGE, 1, &packed.finish().unwrap()),
        ];
        let mut stream = Vec::new();
        let edit = save(&mut stream, 0, 1, &records);
        (stream, edit)
    }

    fn read(&self) -> Document {
        let (stream, edit) = self.stream();
        document(file(&stream, PLAIN_USER, edit))
    }
}

/// Appends records whose ids count up from `first`. Gives the place of the new edit.
fn save(stream: &mut Bytes, previous: u32, first: u32, records: &[Bytes]) -> u32 {
    let mut directory = vec![first | (records.len() as u32) << 20];
    for record in records {
        directory.push(stream.len() as u32);
        stream.extend(record);
    }
    let at = stream.len() as u32;
    stream.extend(atom(DIRECTORY, 0, &numbers(&directory)));
    let edit = stream.len() as u32;
    stream.extend(atom(EDIT, 0, &numbers(&[0, 0, previous, at, 1, 9, 0])));
    edit
}

fn file(stream: &[u8], token: u32, edit: u32) -> Bytes {
    let user = atom(CURRENT_USER, 0, &numbers(&[20, token, edit]));
    compound(&[("/Current User", &user), ("/PowerPoint Document", stream)])
}

fn object(program: &str, file: Bytes) -> Deck {
    let embedding = [atom(OBJECT, 0, &numbers(&[1, 0, 7, 0, 5])), string(2, program)];
    Deck {
        in_document: vec![container(OBJECT_LIST, 0, &[container(EMBEDDING, 0, &embedding)])],
        object: file,
        ..Deck::of(&[shape(BOX, vec![], &[atom(OBJECT_REFERENCE, 0, &numbers(&[7]))], vec![])])
    }
}

fn full_deck() -> Deck {
    let field = |kind| [words("*"), atom(kind, 0, &numbers(&[0]))].concat();
    let footers =
        [atom(FOOTER_SETTINGS, 0, &shorts(&[0, 0x28])), string(0, "no"), string(2, "Foot")];
    let link = [atom(LINK_ID, 0, &numbers(&[1])), string(1, "https://a.example/")];
    let action = container(ACTION, 0, &[atom(ACTION_SETTINGS, 0, &numbers(&[0, 1, 4, 0]))]);
    let linked = [words("Pay here"), action, atom(ACTION_RANGE, 0, &numbers(&[4, 8]))].concat();
    Deck {
        shapes: vec![
            text_box([72, 300, 360, 340], linked),
            text_box(
                BOX,
                runs(&[("100", 0x100, &[0x100]), (" 10", 0, &[]), ("6", 1 << 19, &[30])]),
            ),
            placeholder(13, [72, 400, 360, 440], atom(OUTLINE_REFERENCE, 0, &numbers(&[1]))),
        ],
        outline: [words("in no shape"), words("Offer")].concat(),
        in_slide: vec![extension(
            10,
            &[container(COMMENT, 0, &[string(0, "Ann"), string(1, "Why?")])],
        )],
        in_document: vec![
            container(FOOTERS, 3, &footers),
            container(OBJECT_LIST, 0, &[container(LINK, 0, &link)]),
        ],
        master: vec![
            placeholder(1, BOX, words("Click to edit")),
            text_box([400, 10, 600, 40], words("Logo")),
            placeholder(7, [0, 460, 200, 480], field(DATE_FIELD)),
            placeholder(9, [0, 480, 200, 510], field(FOOTER_FIELD)),
            placeholder(8, [0, 510, 200, 540], field(NUMBER_FIELD)),
        ],
        notes: vec![placeholder(12, BOX, words("Smile")), placeholder(8, BOX, field(NUMBER_FIELD))],
        ..Deck::default()
    }
}

#[test]
fn a_slide_has_its_title_its_boxes_its_margins_and_its_remarks() {
    let read = full_deck().read();
    let text = "# Offer\n\n~~100~~ 10^6\n\nPay here <https://a.example/>\n\nLogo\n\nFoot\n\n1\n\n\
        [notes] Smile\n\n[comment by Ann] Why?\n";
    assert_eq!((&*read.text, read.kind, read.hidden_chars), (text, Kind::Ppt, 0));
    let spans = Deck::of(&[text_box(BOX, words("Total"))]).read().spans;
    assert_eq!(
        (spans.iter().next().unwrap().page, spans.iter().next().unwrap().rectangle),
        (Some(1), Some([0.1, 0.1, 0.5, 0.5]))
    );
}

#[test]
fn only_the_last_save_is_read() {
    let (mut stream, first) = Deck::of(&[text_box(BOX, words("980"))]).stream();
    let last = save(&mut stream, first, 3, &[sheet(SLIDE, &[text_box(BOX, words("120"))], &[])]);
    save(&mut stream, last, 3, &[sheet(SLIDE, &[text_box(BOX, words("unsaved"))], &[])]);
    assert_eq!(document(file(&stream, PLAIN_USER, last)).text, "120\n");
    assert_eq!(fault(file(&stream, 0xf3d1_c4df, last)), Some(Fault::Encrypted));
    assert_eq!(fault(file(&stream, PLAIN_USER, 3)), Some(Fault::Damaged));
    let next = stream.len() as u32 + 12;
    let ring = save(&mut stream, next + 48, 3, &[]);
    assert_eq!(save(&mut stream, ring, 3, &[]), next + 48);
    assert_eq!(fault(file(&stream, PLAIN_USER, ring)), Some(Fault::Damaged));
}

#[test]
fn what_cannot_be_seen_is_left_out() {
    let white = || runs(&[("no", 1 << 18, &[0xffff, 0xfeff])]);
    let filled = |colour, opacity, text| {
        shape(BOX, table(&[(0x181, colour), (0x182, opacity), FILLED], &[]), &[], text)
    };
    let hidden = [
        vec![text_box(BOX, white())],
        vec![text_box(BOX, runs(&[("no", 1 << 17, &[1])]))],
        vec![text_box([800, 0, 900, 50], words("no"))],
        vec![shape(BOX, table(&[(0x3bf, 0x0002_0002)], &[]), &[], words("no"))],
        vec![filled(0, 0x1_0000, words("no"))],
        vec![text_box(BOX, words("no")), filled(0xff, 0x1_0000, vec![])],
    ];
    for (index, shapes) in hidden.iter().enumerate() {
        let read = Deck::of(shapes).read();
        assert_eq!((&*read.text, read.hidden_chars), ("", 2), "{index}");
    }
    let shown = [
        [filled(0, 0x1_0000, vec![]), text_box(BOX, white())],
        [text_box(BOX, words("no")), filled(0xff, 0x8000, vec![])],
    ];
    for shapes in shown {
        assert_eq!(Deck::of(&shapes).read().text, "no\n");
    }
    let mut deck = full_deck();
    deck.in_slide.push(atom(SHOW_SETTINGS, 0, &shorts(&[0, 0, 0, 0, 0, 4, 0, 0])));
    let read = deck.read();
    assert_eq!((&*read.text, read.hidden_chars), ("", 27));
}

#[test]
fn a_strike_comes_from_the_copy_in_drawingml_unless_that_is_stale() {
    let xml = "<sp><txBody><p><r><rPr strike='sngStrike'/><t>___</t></r><r><t> __</t></r></p></txBody></sp>";
    let copy = zip(&[("drs/shapexml.xml", xml)]);
    let properties = || table(&[UNFILLED, (0x83a9, copy.len() as u32)], &copy);
    let text = |text| Deck::of(&[shape(BOX, properties(), &[], words(text))]).read().text;
    assert_eq!([text("100 80"), text("1000 80")], ["~~100~~ 80\n", "1000 80\n"]);
}

#[test]
fn a_table_keeps_its_rows_and_its_empty_cells() {
    let cell = |(column, row, text): (u16, u16, &str)| {
        text_box([column * 100, row * 40, column * 100 + 100, row * 40 + 40], words(text))
    };
    let cells = [(1, 1, "3.89"), (0, 0, "Item"), (1, 0, "EUR"), (0, 1, "")].map(cell).concat();
    let group = container(0xf003, 0, &[shape(BOX, table(&[(0x39f, 1)], &[]), &[], vec![]), cells]);
    assert_eq!(Deck::of(&[group]).read().text, "| Item | EUR |\n| | 3.89 |\n");
}

/// Promise D2.
#[test]
fn a_picture_is_cropped_and_shrunk() {
    use crate::office::art::tests::{CROPPED, gradient_store};
    use crate::pictures::tests::{PART, seen};

    let deck = Deck {
        in_document: vec![container(DRAWING_GROUP, 0, &[gradient_store()])],
        ..Deck::of(&[shape([10, 10, 16, 14], table(&CROPPED, &[]), &[], Vec::new())])
    };
    let (stream, edit) = deck.stream();
    assert_eq!(seen(file(&stream, PLAIN_USER, edit)), (vec![PART], 19));
}

#[test]
fn an_object_is_an_attachment_a_chart_or_a_picture() {
    let file =
        object("Package", compound(&[("/\u{1}Ole10Native", &dropped("a", b"Pay 120"))])).read();
    assert_eq!(file.text, "[attachment 1]\nPay 120");
    let formula = object("Equation.3", compound(&[("/Equation Native", b"?")])).read();
    assert_eq!((&*formula.text, formula.unread.len(), formula.pictures_left_out), ("", 0, 1));

    let record = |kind, body: &[u8]| [&shorts(&[kind, body.len() as u16]), body].concat();
    let cell = |kind, row, column, format, value: &[u8]| {
        record(kind, &[&shorts(&[row, column])[..], &[0, format, 0], value].concat())
    };
    let sheet = [
        record(0x1053, &shorts(&[0, 2])),
        record(0x100d, b"\0\0\x05\0Share"),
        cell(4, 0, 1, 0, b"\x02\0Q1"),
        cell(4, 1, 0, 0, b"\x04\0East"),
        cell(3, 1, 1, 9, &0.25_f64.to_le_bytes()),
        cell(4, 2, 0, 0, b"\x02\0no"),
    ];
    let chart = object("MSGraph.Chart.8", compound(&[("/Workbook", &sheet.concat())])).read();
    assert_eq!((&*chart.text, chart.hidden_chars), ("Share\n\n| | Q1 |\n| East | 25% |\n", 2));
}

#[test]
fn text_that_is_used_again_and_again_is_too_large() {
    let reference = text_box(BOX, atom(OUTLINE_REFERENCE, 0, &numbers(&[0])));
    let deck = Deck { outline: words(&"\r".repeat(1000)), ..Deck::of(&vec![reference; 100]) };
    let ((stream, edit), mut reading) = (deck.stream(), crate::reading::Reading::new(REQUEST));
    reading.room = 1 << 20;
    let outcome = crate::detect::read(&file(&stream, PLAIN_USER, edit), &mut reading);
    assert_eq!(outcome, Err(Fault::TooLarge));
}

#[test]
fn no_change_to_a_file_panics() {
    let (stream, edit) = full_deck().stream();
    let mut seed = 1_usize;
    for round in 0..600 {
        let mut changed = stream.clone();
        for _ in 0..3 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            changed[(seed >> 33) % stream.len()] = [0, 0xff, 0x80, (seed >> 20) as u8][round % 4];
        }
        changed.truncate(if round % 50 == 0 { round } else { usize::MAX });
        fault(file(&changed, PLAIN_USER, edit));
    }
}

#[test]
fn a_rectangle_with_a_path_covers_only_if_that_goes_round_its_box() {
    let under = |width: u16| {
        let (right, bottom) = (0x8000_0000, 0x8000_0001);
        let vertices = [shorts(&[4, 4, 8]), numbers(&[0, 0, right, 0, right, bottom, 0, bottom])];
        let segments = shorts(&[4, 4, 2, 0x4000, 0x0003, 0x6001, 0x8000]);
        let guides = shorts(&[2, 2, 8, 0, width, 0, 0, 0, 7620, 0, 0]);
        let space = [(0x140, 0), (0x141, 0), (0x142, 0), (0x143, 0)];
        let rest = [(0xc145, 32), (0x8146, 8), (0xc156, 16), (0x181, 0xff), FILLED];
        let path =
            table(&[&space[..], &rest].concat(), &[vertices.concat(), segments, guides].concat());
        let shapes = [text_box([90, 90, 300, 200], words("Total")), shape(BOX, path, &[], vec![])];
        Deck::of(&shapes).read().text
    };
    assert_eq!((&*under(10_160), &*under(100)), ("", "Total\n"));
}
