//! The little-endian fields of a record, by their offsets.

use kurbo::{Point, Rect};

use crate::colour::Colour;

#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub(super) &'a [u8]);

impl<'a> Record<'a> {
    pub(super) fn after(self, at: usize) -> Option<&'a [u8]> {
        self.0.get(at..)
    }

    pub(super) fn bytes(self, at: usize, count: usize) -> Option<&'a [u8]> {
        self.after(at)?.get(..count)
    }

    fn array<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.after(at)?.first_chunk().copied()
    }

    pub(super) fn u8(self, at: usize) -> Option<u8> {
        self.0.get(at).copied()
    }

    pub(super) fn u16(self, at: usize) -> Option<u16> {
        self.array(at).map(u16::from_le_bytes)
    }

    pub(super) fn i16(self, at: usize) -> Option<i16> {
        self.array(at).map(i16::from_le_bytes)
    }

    pub(super) fn u32(self, at: usize) -> Option<u32> {
        self.array(at).map(u32::from_le_bytes)
    }

    pub(super) fn i32(self, at: usize) -> Option<i32> {
        self.array(at).map(i32::from_le_bytes)
    }

    pub(super) fn f32(self, at: usize) -> Option<f32> {
        self.array(at).map(f32::from_le_bytes).filter(|number| number.is_finite())
    }

    /// A count or an offset of 32 bits.
    pub(super) fn size(self, at: usize) -> Option<usize> {
        self.u32(at).map(|size| size as usize)
    }

    pub(super) fn point(self, at: usize) -> Option<Point> {
        Some(Point::new(self.i32(at)?.into(), self.i32(at + 4)?.into()))
    }

    pub(super) fn short_point(self, at: usize) -> Option<Point> {
        Some(Point::new(self.i16(at)?.into(), self.i16(at + 2)?.into()))
    }

    pub(super) fn rectangle(self, at: usize) -> Option<Rect> {
        Some(Rect::from_points(self.point(at)?, self.point(at + 8)?))
    }

    pub(super) fn short_rectangle(self, at: usize) -> Option<Rect> {
        Some(Rect::from_points(self.short_point(at)?, self.short_point(at + 4)?))
    }

    pub(super) fn points(self, at: usize, count: usize, is_short: bool) -> Option<Vec<Point>> {
        let step = if is_short { 4 } else { 8 };
        let read = if is_short { Self::short_point } else { Self::point };
        let all = self.bytes(at, count.checked_mul(step)?)?;
        all.chunks(step).map(|point| read(Record(point), 0)).collect()
    }

    /// Nothing for an entry of a palette.
    pub(super) fn colour(self, at: usize) -> Option<Colour> {
        const FROM_PALETTE: u8 = 1;
        let [red, green, blue, kind] = self.array(at)?;
        let channels = [red, green, blue, u8::MAX].map(|channel| f32::from(channel) / 255.0);
        (kind != FROM_PALETTE).then_some(Colour(channels))
    }
}
