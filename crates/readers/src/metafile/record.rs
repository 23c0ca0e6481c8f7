//! The points, rectangles and colours of a record, by their offsets.

use kurbo::{Point, Rect};

use crate::colour::Colour;
use crate::little_endian::AtOffset;

#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub(super) &'a [u8]);

impl<'a> AtOffset<'a> for Record<'a> {
    fn body(self) -> &'a [u8] {
        self.0
    }
}

impl<'a> Record<'a> {
    pub(super) fn after(self, at: usize) -> Option<&'a [u8]> {
        self.0.get(at..)
    }

    pub(super) fn bytes(self, at: usize, count: usize) -> Option<&'a [u8]> {
        self.after(at)?.get(..count)
    }

    pub(super) fn f32(self, at: usize) -> Option<f32> {
        self.array(at).map(f32::from_le_bytes).filter(|number| number.is_finite())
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
