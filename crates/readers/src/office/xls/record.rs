//! The records of a stream. One that is too long for its header goes on in `CONTINUE` records.

use document::{Cell, Fault};

use crate::little_endian::AtOffset;
use crate::office::workbook::area::{Area, COLUMNS};

const HEADER: usize = 4;
const CONTINUE: u16 = 0x03c;
const EOF: u16 = 0x00a;
const BOF: u16 = 0x809;
const BOF_3: u16 = 0x209;
const BOF_4: u16 = 0x409;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Version {
    Biff3,
    Biff4,
    Biff5,
    Biff8,
}

impl Version {
    /// From the record that starts a stream.
    pub(super) fn of(stream: &[u8]) -> Option<Self> {
        let first = Records(stream).next().filter(|first| matches!(first.body.len(), 4..=20))?;
        match (first.kind, first.u16(0)?) {
            (BOF_3, _) => Some(Self::Biff3),
            (BOF_4, _) => Some(Self::Biff4),
            (BOF, 0x0600..=0x06ff) => Some(Self::Biff8),
            (BOF, _) => Some(Self::Biff5),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) kind: u16,
    /// Its first piece.
    pub(super) body: &'a [u8],
    /// The `CONTINUE` records after it, with their headers.
    continued: &'a [u8],
}

impl<'a> AtOffset<'a> for Record<'a> {
    fn body(self) -> &'a [u8] {
        self.body
    }
}

impl<'a> Record<'a> {
    pub(super) fn starts_substream(self) -> bool {
        matches!(self.kind, BOF | BOF_3 | BOF_4)
    }

    /// Its content from an offset on.
    pub(super) fn at(self, offset: usize) -> Cursor<'a> {
        Cursor { piece: self.body.get(offset..).unwrap_or_default(), continued: self.continued }
    }

    /// The cell that it starts with.
    pub(super) fn place(self) -> Option<Cell> {
        Some(Cell { row: self.u16(0)?.into(), column: self.u16(2)? })
    }
}

#[derive(Clone)]
pub(super) struct Records<'a>(pub(super) &'a [u8]);

impl<'a> Records<'a> {
    /// Takes the rest of the substream that is open, with those inside it and without its end.
    pub(super) fn rest_of_substream(&mut self) -> Result<Self, Fault> {
        let (whole, mut depth) = (self.0, 0_usize);
        loop {
            let taken = whole.len() - self.0.len();
            match self.next().ok_or(Fault::Damaged)? {
                Record { kind: EOF, .. } if depth == 0 => return Ok(Self(&whole[..taken])),
                Record { kind: EOF, .. } => depth -= 1,
                record => depth += usize::from(record.starts_substream()),
            }
        }
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let (kind, body, after) = split(self.0)?;
        self.0 = after;
        while let Some((CONTINUE, _, rest)) = split(self.0) {
            self.0 = rest;
        }
        Some(Record { kind, body, continued: &after[..after.len() - self.0.len()] })
    }
}

/// The kind and the body of the first record, and what follows it.
fn split(bytes: &[u8]) -> Option<(u16, &[u8], &[u8])> {
    let (header, rest) = bytes.split_first_chunk::<HEADER>()?;
    let (body, rest) = rest.split_at_checked(u16::from_le_bytes([header[2], header[3]]).into())?;
    Some((u16::from_le_bytes([header[0], header[1]]), body, rest))
}

/// A place in a record, which moves on from piece to piece.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    /// What is left of the piece at hand.
    pub(super) piece: &'a [u8],
    continued: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub(super) fn over(piece: &'a [u8]) -> Self {
        Self { piece, continued: &[] }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.piece.is_empty() && self.continued.is_empty()
    }

    pub(super) fn next_piece(&mut self) -> Option<()> {
        (_, self.piece, self.continued) = split(self.continued)?;
        Some(())
    }

    /// Hands so many bytes over, in one piece or several.
    fn take(&mut self, mut count: usize, mut keep: impl FnMut(&[u8])) -> Option<()> {
        while count > self.piece.len() {
            count -= self.piece.len();
            keep(std::mem::take(&mut self.piece));
            self.next_piece()?;
        }
        self.piece.split_off(..count).map(keep)
    }

    pub(super) fn skip(&mut self, count: usize) -> Option<()> {
        self.take(count, |_| {})
    }

    pub(super) fn bytes(&mut self, count: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(count, |piece| bytes.extend_from_slice(piece)).map(|()| bytes)
    }

    pub(super) fn append_rest(mut self, bytes: &mut Vec<u8>) {
        self.take(usize::MAX, |piece| bytes.extend_from_slice(piece));
    }

    pub(super) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        match self.piece.split_off(..N) {
            Some(bytes) => bytes.try_into().ok(),
            None => self.bytes(N)?.try_into().ok(),
        }
    }

    pub(super) fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(super) fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    /// Two rows and two columns.
    pub(super) fn area(&mut self) -> Option<Area> {
        let (rows, columns) = ([self.u16()?, self.u16()?], [self.u16()?, self.u16()?]);
        let corner = |pick: fn(u16, u16) -> u16| Cell {
            row: pick(rows[0], rows[1]).into(),
            column: pick(columns[0], columns[1]).min(COLUMNS - 1),
        };
        Some(Area { first: corner(u16::min), last: corner(u16::max) })
    }

    /// A count, and so many areas.
    pub(super) fn areas(mut self) -> impl Iterator<Item = Area> {
        (0..self.u16().unwrap_or(0)).map_while(move |_| self.area())
    }
}
