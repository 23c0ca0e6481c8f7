//! The characters of a document, put together from its pieces, and the changes that format each.

use std::collections::HashSet;
use std::ops::Range;

use document::Fault;

use super::bytes::{Bytes, stretches};
use super::changes::Changes;
use super::file::{File, Subdocument, Table};
use super::spend;
use crate::reading::Reading;

pub(super) const FIELD_START: u16 = 0x13;
pub(super) const FIELD_RESULT: u16 = 0x14;
pub(super) const FIELD_END: u16 = 0x15;

/// The byte before a list of changes that pieces share.
const SHARED_CHANGES: u8 = 1;
const PIECE: usize = 8;
/// In a piece's offset, which is then doubled.
const IS_NARROW: usize = 1 << 30;

const PAGE: usize = 512;
const PAGE_NUMBER: usize = 0x3f_ffff;
/// In the header of Word 6, whose lists of pages may be incomplete: the first page of runs, that of
/// paragraphs, and then how many there are of each.
const OLD_PAGES_AT: usize = 394;

pub(super) struct Text<'a> {
    /// In UTF-16, or bytes where a piece is narrow.
    units: Vec<u16>,
    pieces: Vec<Piece<'a>>,
    runs: Vec<Formatted<'a>>,
    paragraphs: Vec<Formatted<'a>>,
    /// The starts of fields that never end. They would hide all that follows.
    endless_fields: HashSet<usize>,
    is_old: bool,
}

/// Characters that lie together in the main stream.
struct Piece<'a> {
    range: Range<usize>,
    offset: usize,
    /// The bytes of a character.
    width: usize,
    /// What a fast save changed in their format.
    changes: Changes<'a>,
}

/// Bytes of the main stream that have one format.
struct Formatted<'a> {
    offsets: Range<usize>,
    format: &'a [u8],
}

/// How the characters from some position on are stored.
pub(super) struct Stored<'a> {
    pub(super) end: usize,
    pub(super) is_narrow: bool,
    /// The later ones come second.
    pub(super) changes: [Changes<'a>; 2],
}

impl<'a> Text<'a> {
    pub(super) fn new(file: File<'a>, reading: &mut Reading) -> Result<Self, Fault> {
        let length = file.range(Subdocument::HeaderBoxes).end;
        let (mut units, mut pieces) = (Vec::new(), pieces(file, length)?);
        pieces.retain(|piece| !piece.range.is_empty());
        for piece in &pieces {
            let stored =
                file.main.get(piece.offset..piece.offset + piece.range.len() * piece.width);
            let stored =
                stored.filter(|_| piece.range.start == units.len()).ok_or(Fault::Damaged)?;
            spend(piece.range.len() * size_of::<u16>(), reading)?;
            units.extend(stored.chunks_exact(piece.width).map(|unit| unit.u16_at(0)));
        }
        if units.len() < length {
            return Err(Fault::Damaged);
        }
        Ok(Self {
            endless_fields: endless_fields(&units),
            units,
            pieces,
            runs: formats(file, false, reading)?,
            paragraphs: formats(file, true, reading)?,
            is_old: file.is_old,
        })
    }

    pub(super) fn units(&self, range: Range<usize>) -> &[u16] {
        self.units.get(range).unwrap_or_default()
    }

    pub(super) fn starts_endless_field(&self, position: usize) -> bool {
        self.endless_fields.contains(&position)
    }

    pub(super) fn run(&self, position: usize) -> Result<Stored<'a>, Fault> {
        let (piece, offset) = self.locate(position)?;
        let (format, end) = format_at(&self.runs, offset);
        Ok(Stored {
            end: position.saturating_add((end - offset).div_ceil(piece.width)).min(piece.range.end),
            is_narrow: piece.width == 1,
            changes: [Changes::new(format, self.is_old), piece.changes],
        })
    }

    /// The style and the changes of the paragraph whose mark is here.
    pub(super) fn paragraph(&self, mark: usize) -> Result<(u16, [Changes<'a>; 2]), Fault> {
        let (piece, offset) = self.locate(mark)?;
        let (format, _) = format_at(&self.paragraphs, offset);
        Ok((format.u16_at(0), [Changes::new(format.after(2), self.is_old), piece.changes]))
    }

    fn locate(&self, position: usize) -> Result<(&Piece<'a>, usize), Fault> {
        let index = self.pieces.partition_point(|piece| piece.range.end <= position);
        let piece = self.pieces.get(index).ok_or(Fault::Damaged)?;
        Ok((piece, piece.offset + (position - piece.range.start) * piece.width))
    }
}

/// From the `Clx`, up to this length of text.
fn pieces(file: File<'_>, length: usize) -> Result<Vec<Piece<'_>>, Fault> {
    let usual_width = if file.is_wide() { 2 } else { 1 };
    let mut table = file.table(Table::Pieces)?;
    if table.is_empty() {
        let (offset, changes) = (file.text_offset(), Changes::new(&[], file.is_old));
        return Ok(vec![Piece { range: 0..length, offset, width: usual_width, changes }]);
    }
    let mut shared = Vec::new();
    while table.u8_at(0) == SHARED_CHANGES && shared.len() <= usize::from(u16::MAX) {
        let changes = table.counted_at(1);
        shared.push(changes);
        table = table.after(3 + changes.len());
    }
    let pieces = stretches(table.part(5, table.size_at(1)), PIECE).map(|(range, piece)| {
        let (offset, width) = match piece.size_at(2) {
            offset if file.is_old => (offset, usual_width),
            offset if offset & IS_NARROW != 0 => ((offset - IS_NARROW) / 2, 1),
            offset => (offset, 2),
        };
        let changes = Changes::of_piece(piece.after(6), &shared, file.is_old);
        Piece { range: range.start..range.end.min(length), offset, width, changes }
    });
    Ok(pieces.collect())
}

/// What the pages of formats (the FKPs) hold, in the order of the main stream.
fn formats<'a>(
    file: File<'a>,
    are_paragraphs: bool,
    reading: &mut Reading,
) -> Result<Vec<Formatted<'a>>, Fault> {
    let entry_size = match (are_paragraphs, file.is_old) {
        (false, _) => 1,
        (true, true) => 7,
        (true, false) => 13,
    };
    let mut formats = Vec::new();
    for number in page_numbers(file, are_paragraphs)? {
        let page = file.main.get(number * PAGE..(number + 1) * PAGE).ok_or(Fault::Damaged)?;
        let count = usize::from(page.u8_at(PAGE - 1));
        spend(count * size_of::<Formatted>(), reading)?;
        for (offsets, entry) in stretches(page.part(0, 4 + count * (4 + entry_size)), entry_size) {
            let start = usize::from(entry.u8_at(0)) * 2;
            let format = match usize::from(page.u8_at(start)) {
                _ if start == 0 => &[],
                bytes if !are_paragraphs => page.part(start + 1, bytes),
                words if file.is_old => page.part(start + 1, words * 2),
                0 => page.part(start + 2, usize::from(page.u8_at(start + 1)) * 2),
                words => page.part(start + 1, words * 2 - 1),
            };
            formats.push(Formatted { offsets, format });
        }
    }
    formats.retain(|formatted| !formatted.offsets.is_empty());
    formats.sort_by_key(|formatted| formatted.offsets.start);
    Ok(formats)
}

fn page_numbers(file: File, are_paragraphs: bool) -> Result<Vec<usize>, Fault> {
    let list = file.table(if are_paragraphs { Table::ParagraphPages } else { Table::RunPages })?;
    let entries = stretches(list, if file.is_old { 2 } else { 4 });
    let mut numbers = Vec::from_iter(entries.map(|(_, number)| number.size_at(0) & PAGE_NUMBER));
    if file.is_old {
        let stated =
            |offset| file.main.u16_at(OLD_PAGES_AT + offset + usize::from(are_paragraphs) * 2);
        let next = numbers.last().map_or(stated(0).into(), |last| last + 1);
        numbers.extend((next..).take(usize::from(stated(4)).saturating_sub(numbers.len())));
    }
    Ok(numbers)
}

/// The format of a byte, and the later offset at which it ends.
fn format_at<'a>(formats: &[Formatted<'a>], offset: usize) -> (&'a [u8], usize) {
    let (before, after) =
        formats.split_at(formats.partition_point(|formatted| formatted.offsets.start <= offset));
    match before.last().filter(|formatted| offset < formatted.offsets.end) {
        Some(formatted) => (formatted.format, formatted.offsets.end),
        None => (&[], after.first().map_or(usize::MAX, |next| next.offsets.start)),
    }
}

fn endless_fields(units: &[u16]) -> HashSet<usize> {
    /// Word nests fields twenty deep.
    const MAX_OPEN: usize = 1 << 16;
    let mut open = Vec::new();
    for (position, unit) in units.iter().enumerate() {
        match *unit {
            FIELD_START if open.len() < MAX_OPEN => open.push(position),
            FIELD_END => drop(open.pop()),
            _ => {}
        }
    }
    open.into_iter().collect()
}
