use super::made::*;
use crate::office::art::tests::{atom, container, numbers, table};
use crate::office::doc::changes::character;
use crate::office::doc::file::{Subdocument, Table};

/// The flags of an anchor that counts from the page, and whose shape text runs through or round.
pub(super) const THROUGH: u16 = 0x6a;
const ROUND: u16 = 0x4a;
const HAS_TEXT: (u16, u32) = (0x80, 1 << 16);
const CLEAR: (u16, u32) = (0x182, 0);
const BLACK: (u16, u32) = (0x181, 0);
const FROM_PARAGRAPH: (u16, u32) = (0x392, 2);

pub(super) struct Anchored {
    pub(super) sides: [i32; 4],
    pub(super) flags: u16,
    pub(super) properties: Vec<(u16, u32)>,
}

/// A body whose first characters anchor the shapes, and the text of one of them.
pub(super) fn drawn(body: &str, shapes: &[Anchored], text: &str, format: &[Vec<u8>]) -> Doc {
    let mut records = vec![container(0xf004, 0, &[])];
    let mut anchors = numbers(&Vec::from_iter(0..=shapes.len() as u32));
    for (id, shape) in (7..).zip(shapes) {
        let identity = atom(0xf00a, 202, &numbers(&[id, 0]));
        records.push(container(0xf004, 0, &[identity, table(&shape.properties, &[])]));
        let sides = numbers(&shape.sides.map(|side| side as u32));
        anchors.extend([numbers(&[id]), sides, words(&[shape.flags, 0, 0])].concat());
    }
    let drawing = container(0xf002, 0, &[container(0xf003, 0, &records)]);
    (doc().text(body).inside(Subdocument::Boxes, text, format))
        .table(Table::Art, [container(0xf000, 0, &[]), vec![0], drawing].concat())
        .table(Table::Anchors, anchors)
        .table(Table::Boxes, [numbers(&[0, text.len() as u32]), vec![0; 22]].concat())
}

fn through(sides: [i32; 4], properties: &[(u16, u32)]) -> Anchored {
    Anchored { sides, flags: THROUGH, properties: properties.into() }
}

fn black() -> [Vec<u8>; 1] {
    [change(character::INK_80, &[1])]
}

#[test]
fn a_box_that_text_goes_round_is_kept_on_the_page() {
    let far = Anchored { flags: ROUND, ..through([30_000, 0, 33_000, 900], &[HAS_TEXT]) };
    drawn("\x08\r", &[far], "box\r", &[]).shows("box", 0);
}

#[test]
fn text_that_is_cut_off_is_judged_on_what_lies_under_its_box() {
    let sides = [1000, 4000, 4000, 4560];
    let shapes = [through(sides, &[BLACK]), through(sides, &[HAS_TEXT, CLEAR])];
    drawn("\x08\x08\r", &shapes, "\rbox\r\r", &black()).shows("", 3);
}

#[test]
fn a_shape_in_its_line_is_a_ground_and_its_stand_in_is_none() {
    let shapes = [
        through([1800, 0, 4400, 1600], &[HAS_TEXT, CLEAR, FROM_PARAGRAPH]),
        through([0, 0, 3000, 1600], &[BLACK, (0x390, 3), (0x392, 3), (0x53f, 0x1_0001)]),
    ];
    drawn("\x08\x08\x01\r", &shapes, "box\r", &black()).shows("", 3);
    drawn("\x08\x08\x01\r", &shapes, "box\r", &[change(character::INK_80, &[8])]).shows("box", 0);
}

#[test]
fn the_mark_that_guards_a_header_takes_no_room() {
    let cover = through([0, 0, 12_000, 1800], &[]);
    (drawn("\x08no\r", &[cover], "", &[]).inside(Subdocument::Headers, "\r\r\r", &[]))
        .table(Table::Headers, numbers(&[0, 0, 0, 0, 0, 0, 0, 0, 3]))
        .shows("", 2);
}
