use super::{plain, record, row, simple, stream, string, substream, text, words, workbook};
use crate::compound::tests::{compound, dropped};
use crate::office::art::tests::{atom, container, numbers, table};
use crate::tests::document;

const LINE: u16 = 20;
const TEXT_BOX: u16 = 202;

/// Its kind, its shape's properties, more parts of its record, and the records after that.
type Object<'a> = (u16, &'a [(u16, u32)], &'a [u8], Vec<u8>);

/// Objects that each lie over the cells from A1 to `corner`.
fn drawing(shapes: &[Object], corner: [u16; 2]) -> Vec<u8> {
    anchored(shapes, TEXT_BOX, [0, 0, 0, 0, 0, corner[0], 0, corner[1], 0])
}

fn anchored(shapes: &[Object], form: u16, anchor: [u16; 9]) -> Vec<u8> {
    let parts = Vec::from_iter(shapes.iter().map(|(_, properties, ..)| {
        let anchor = atom(0xf010, 0, &words(&anchor));
        let identity = atom(0xf00a, form, &numbers(&[2, 0]));
        container(0xf004, 0, &[identity, table(properties, &[]), anchor, atom(0xf011, 0, &[])])
    }));
    let root = container(0xf004, 0, &[atom(0xf00a, 0, &numbers(&[1, 5]))]);
    let whole = container(0xf002, 0, &[container(0xf003, 0, &[root, parts.concat()])]);
    let mut records = record(0x0ec, &[&whole[..whole.len() - parts.concat().len()]]);
    for (id, (part, (kind, _, more, after))) in (1..).zip(parts.iter().zip(shapes)) {
        records.extend(record(0x0ec, &[part]));
        records.extend(record(0x05d, &[&words(&[0x15, 18, *kind, id, 0, 0, 0, 0, 0, 0, 0]), more]));
        records.extend(after);
    }
    records
}

fn object_text(text: &str, font: u16) -> Vec<u8> {
    let length = text.len() as u16;
    let runs = simple(0x03c, &[0, font, 0, 0, length, 0, 0, 0]);
    [
        simple(0x1b6, &[0, 0, 0, 0, 0, length, 16, 0, 0]),
        record(0x03c, &[&[0], text.as_bytes()]),
        runs,
    ]
    .concat()
}

#[test]
fn text_boxes_cover_cells_and_may_be_hidden_themselves() {
    let (hidden, unfilled) = (&[(0x3bf, 0x0002_0002)][..], &[(0x1bf, 0x0010_0000)][..]);
    let sheet = |properties, font| {
        let shapes = drawing(&[(6, properties, &[], object_text("box", font))], [1, 1]);
        text(&[plain("A1", "1"), plain("A2", "2"), shapes])
    };
    assert_eq!(sheet(&[], 0), "2\n\nbox");
    assert_eq!(sheet(unfilled, 0), "1\n\n2\n\nbox");
    assert_eq!(sheet(hidden, 0), "1\n\n2");
    assert_eq!(sheet(unfilled, 1), "1\n\n2");
    assert_eq!(sheet(&[], 2), "2");
    let stacked = ["under", "over"].map(|words| (6, &[][..], &[][..], object_text(words, 0)));
    assert_eq!(text(&[drawing(&stacked, [1, 1])]), "over");
}

#[test]
fn a_box_without_height_or_width_shows_no_text() {
    let sheet = |properties, anchor| {
        text(&[anchored(&[(6, properties, &[], object_text("box", 0))], TEXT_BOX, anchor)])
    };
    let (level, plumb) = ([3, 0, 0, 5, 0, 2, 0, 5, 0], [3, 1, 9, 0, 0, 1, 9, 5, 0]);
    assert_eq!(sheet(&[], level), "");
    assert_eq!(sheet(&[], plumb), "");
    assert_eq!(sheet(&[], [3, 0, 0, 5, 0, 0, 1000, 5, 250]), "box");
    let grows = &[(0x0bf, 0x0002_0002)][..];
    assert_eq!(sheet(grows, level), "box");
    assert_eq!(text(&[anchored(&[(1, &[], &[], object_text("label", 0))], LINE, level)]), "label");
}

/// Promise D2.
#[test]
fn a_picture_is_cropped_and_as_low_as_its_row() {
    use crate::office::art::tests::{CROPPED, gradient_store};
    use crate::pictures::tests::{PART, seen};

    let sheet = [row(0, 80, 0x40), drawing(&[(0x08, &CROPPED, &[], Vec::new())], [1, 1])].concat();
    let file = workbook(&record(0x0eb, &[&gradient_store()]), &[(b'S', 0, &sheet)]);
    assert_eq!(seen(file), (vec![PART], 19));
}

pub(super) fn with_objects() -> Vec<u8> {
    let tick = words(&[0x12, 8, 1, 0, 0, 0]);
    let source = words(&[0x09, 6, 0, 0xab, 0]);
    let unfilled = &[(0x1bf, 0x0010_0000)][..];
    let title = [simple(0x1025, &[]), record(0x100d, &[&[0, 0, 5, 0], b"title"])].concat();
    let shapes = [
        (0x19, &[][..], &[][..], object_text("note", 0)),
        (0x0b, unfilled, &tick, object_text("paid", 0)),
        (0x08, unfilled, &source, Vec::new()),
        (0x05, unfilled, &[], substream(0x600, 0x20, &title)),
    ];
    let note = record(0x01c, &[&words(&[0, 1, 0, 1]), &string("Bo")]);
    [plain("B1", "1"), drawing(&shapes, [1, 1]), note].concat()
}

#[test]
fn comments_tick_boxes_charts_and_embedded_files_are_read() {
    let file = compound(&[
        ("/Workbook", &stream(&[], &[(b'S', 0, &with_objects())])),
        ("/MBD000000AB/\u{1}Ole10Native", &dropped("a.txt", b"inside")),
    ]);
    assert_eq!(
        document(file).text,
        "# S\n\n| [x] paid | 1 |\n\ntitle\n\n[comment on B1 by Bo] note\n\n[attachment 1] a.txt\ninside"
    );
}
