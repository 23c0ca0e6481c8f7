use document::Fault;

use super::*;
use crate::colour::Colour;
use crate::office::theme::Fill;
use crate::pictures::tests::gradient;
use crate::reading::Reading;

pub(in crate::office) fn atom(kind: u16, instance: u16, body: &[u8]) -> Vec<u8> {
    let header = u32::from(kind) << 16 | u32::from(instance) << 4;
    [&numbers(&[header, body.len() as u32]), body].concat()
}

pub(in crate::office) fn container(kind: u16, instance: u16, children: &[Vec<u8>]) -> Vec<u8> {
    let mut record = atom(kind, instance, &children.concat());
    record[0] |= 0xf;
    record
}

pub(in crate::office) fn numbers(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// A table of properties, and the data of those that have some.
pub(in crate::office) fn table(properties: &[(u16, u32)], data: &[u8]) -> Vec<u8> {
    let entry = |(id, value): &(u16, u32)| [&id.to_le_bytes()[..], &value.to_le_bytes()].concat();
    let entries = properties.iter().flat_map(entry).chain(data.iter().copied());
    atom(0xf00b, properties.len() as u16, &Vec::from_iter(entries))
}

/// The properties that show the first picture with the margins of [`crate::pictures::tests::PART`].
pub(in crate::office) const CROPPED: [(u16, u32); 5] =
    [(0x100, 13_107), (0x101, 26_214), (0x102, 6554), (0x103, 19_661), (0x104, 1)];

pub(in crate::office) fn gradient_record() -> Vec<u8> {
    atom(0xf01e, 0x6e0, &[&[0; 17], &gradient()[..]].concat())
}

/// A drawing group that holds that picture.
pub(in crate::office) fn gradient_store() -> Vec<u8> {
    container(DRAWING_GROUP, 0, &[container(0xf001, 1, &[gradient_record()])])
}

fn shape(id: u32, flags: u32, table: Vec<u8>) -> Vec<u8> {
    container(0xf004, 0, &[atom(0xf00a, 1, &numbers(&[id, flags])), table])
}

fn parse(members: Vec<u8>, check: impl FnOnce(Result<Drawing, Fault>)) {
    let bytes = container(DRAWING, 0, &[container(0xf003, 0, &[shape(1, 5, vec![]), members])]);
    check(Drawing::parse(Record::at(&bytes, 0).unwrap()));
}

#[test]
fn shapes_come_in_their_groups_without_the_deleted() {
    let hidden = shape(4, 0, table(&[(0x3bf, 0x0002_0002)], &[]));
    let unmeant = shape(5, 0, table(&[(0x3bf, 0x0000_0002)], &[]));
    let group = container(0xf003, 0, &[shape(2, 1, vec![]), shape(3, 8, vec![]), hidden, unmeant]);
    parse(group, |drawing| {
        let group = &drawing.unwrap().shapes[0];
        let members = group.members.iter().map(|member| (member.id, member.is_hidden()));
        assert_eq!((group.id, Vec::from_iter(members)), (2, vec![(4, true), (5, false)]));
    });
}

#[test]
fn groups_nest_only_so_deep() {
    let nested = (0..99).fold(vec![], |inner, _| container(0xf003, 0, &[inner]));
    parse(nested, |drawing| assert_eq!(drawing.err(), Some(Fault::TooLarge)));
}

#[test]
fn data_is_found_behind_an_array_whose_header_is_not_counted() {
    let entries = [(0x8145, 4), (0x80c0, 4), (property::FILL_COLOUR, 0x0800_0001)];
    let bytes = shape(1, 0, table(&entries, b"\x01\0\x01\0\xf0\xffxxyyA\0\0\0"));
    let properties = Shape::parse(Record::at(&bytes, 0).unwrap()).properties;
    assert_eq!(properties.text(property::ART_TEXT), "A");
    assert_eq!(properties.fill(true, &[Colour::WHITE; 2]), Fill::Solid(Colour::WHITE));
    assert_eq!(properties.fill(true, &[]), Fill::Unknown);
    assert_eq!(properties.fill(false, &[]), Fill::None);
}

#[test]
fn pictures_become_files() {
    let png = atom(0xf01e, 0x6e1, &[&[0; 33][..], b"\x89PNG"].concat());
    let bitmap = numbers(&[40, 1, 1, 0x0001_0001, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    let entry = |picture: &[u8]| atom(0xf007, 0, &[&[0; 36], picture].concat());
    let entries = [entry(&[]), entry(&atom(0xf01f, 0x7a8, &[&[0; 17], &bitmap[..]].concat()))];
    let group = container(DRAWING_GROUP, 0, &[container(0xf001, 2, &entries)]);
    let pictures = Pictures::new(Record::at(&group, 0).unwrap(), &png);
    let reading = &mut Reading::new(crate::tests::REQUEST);
    assert_eq!(pictures.get(1).unwrap().file(reading).unwrap(), b"\x89PNG");
    let file = pictures.get(2).unwrap().file(reading).unwrap();
    assert_eq!(file, [&b"BM"[..], &numbers(&[66, 0, 62]), &bitmap].concat());
    assert!(pictures.get(0).is_none() && pictures.get(3).is_none());
    reading.room = 3;
    assert_eq!(pictures.get(1).unwrap().file(reading), Err(Fault::TooLarge));
}
