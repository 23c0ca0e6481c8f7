//! Little-endian numbers at their offsets, and the lists that give an item to each stretch of text.

use std::ops::Range;

/// Past the end, a number is 0 and a slice is cut short, as Word fills up a short record.
pub(super) trait Bytes {
    fn after(&self, offset: usize) -> &Self;
    fn part(&self, offset: usize, length: usize) -> &Self;
    fn array_at<const N: usize>(&self, offset: usize) -> [u8; N];

    fn u8_at(&self, offset: usize) -> u8 {
        u8::from_le_bytes(self.array_at(offset))
    }

    fn u16_at(&self, offset: usize) -> u16 {
        u16::from_le_bytes(self.array_at(offset))
    }

    fn i16_at(&self, offset: usize) -> i16 {
        i16::from_le_bytes(self.array_at(offset))
    }

    fn i32_at(&self, offset: usize) -> i32 {
        i32::from_le_bytes(self.array_at(offset))
    }

    /// A position or a size of four bytes.
    fn size_at(&self, offset: usize) -> usize {
        u32::from_le_bytes(self.array_at(offset)) as usize
    }

    /// What follows a length of two bytes.
    fn counted_at(&self, offset: usize) -> &Self {
        self.part(offset + 2, self.u16_at(offset).into())
    }
}

impl Bytes for [u8] {
    fn after(&self, offset: usize) -> &Self {
        self.get(offset..).unwrap_or_default()
    }

    fn part(&self, offset: usize, length: usize) -> &Self {
        let rest = self.after(offset);
        rest.get(..length).unwrap_or(rest)
    }

    fn array_at<const N: usize>(&self, offset: usize) -> [u8; N] {
        let bytes = self.after(offset);
        std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0))
    }
}

/// The stretches of a `Plc`, whose positions are followed by items of this size.
pub(super) fn stretches(
    list: &[u8],
    item_size: usize,
) -> impl Iterator<Item = (Range<usize>, &[u8])> {
    let count = list.len().saturating_sub(4) / (4 + item_size);
    let items = list.after((count + 1) * 4);
    (0..count).map(move |index| {
        let range = list.size_at(index * 4)..list.size_at(index * 4 + 4);
        (range, items.part(index * item_size, item_size))
    })
}

/// Takes a string that starts with its length. Before Word 97, a letter is one byte.
pub(super) fn take_string<'a>(bytes: &mut &'a [u8], is_old: bool) -> &'a [u8] {
    let (start, length) = match is_old {
        true => (1, usize::from(bytes.u8_at(0))),
        false => (2, usize::from(bytes.u16_at(0)) * 2),
    };
    let letters = bytes.part(start, length);
    *bytes = bytes.after(start + length);
    letters
}
