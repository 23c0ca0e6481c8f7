//! The bitmaps in a metafile, which often come in strips or tiles.

use ::image::{Rgb, RgbImage, imageops};
use document::Fault;
use kurbo::{Affine, Point, Rect, Vec2};

use super::record::Record;
use crate::little_endian::AtOffset;
use crate::{image, office, pictures};

/// In a bitmap's header.
const OLDEST_HEADER: u32 = 12;
const HEIGHT_AT: usize = 8;
const COMPRESSION_AT: usize = 16;
/// The pixels are a whole file in one of these formats.
const JPEG: u32 = 4;
const PNG: u32 = 5;

/// In pixels: a lower or narrower bitmap is a pattern or a bullet.
const MIN_SIDE: f64 = 16.0;
/// Of the pieces of one bitmap together.
const MAX_PIXELS: f64 = 40e6;
/// In the device's units, to which the places of pieces are rounded.
const SEAM: f64 = 1.5;

/// What one record draws.
pub(super) struct Piece<'a> {
    /// With the colours, and in a WMF with the pixels too.
    header: &'a [u8],
    bits: &'a [u8],
    /// In pixels. The height is that of the rows which are there.
    size: Vec2,
    is_bottom_up: bool,
    /// The pixels that are drawn, from the top left.
    source: Rect,
    pub(super) place: Rect,
    /// Where its rows and its columns run.
    axes: [Vec2; 2],
}

impl<'a> Piece<'a> {
    /// A negative extent mirrors it.
    pub(super) fn new(header: &'a [u8], bits: &'a [u8], at: Point, extent: Point) -> Option<Self> {
        let fields = Record(header);
        let stated = if fields.u32(0)? == OLDEST_HEADER {
            fields.short_point(4)?
        } else {
            fields.point(4)?
        };
        let size = Vec2::new(stated.x.abs(), stated.y.abs());
        Some(Self {
            header,
            bits,
            size,
            is_bottom_up: stated.y > 0.0,
            source: size.to_size().to_rect(),
            place: Rect::from_points(at, at + extent.to_vec2()),
            axes: [Vec2::new(extent.x, 0.0), Vec2::new(0.0, extent.y)],
        })
    }

    /// The part that starts so far from the top left.
    pub(super) fn cut(self, at: Point, extent: Point) -> Self {
        let source = Rect::from_points(at, at + extent.to_vec2()).intersect(self.source);
        let axes = [self.axes[0] * extent.x.signum(), self.axes[1] * extent.y.signum()];
        Self { source, axes, ..self }
    }

    /// The part that starts so far from the first row that is stored.
    pub(super) fn cut_as_stored(self, at: Point, extent: Point) -> Self {
        let top = if self.is_bottom_up { self.size.y - at.y - extent.y } else { at.y };
        self.cut(Point::new(at.x, top), extent)
    }

    /// Its header is that of a higher bitmap, of which it has `count` rows from `first` on.
    pub(super) fn band(self, first: f64, count: f64) -> Self {
        let Rect { x0, y0, x1, y1 } = self.place;
        let top = if self.is_bottom_up { y1 - first - count } else { y0 + first };
        let size = Vec2::new(self.size.x, count);
        let place = Rect::new(x0, top, x1, top + count);
        Self { size, source: size.to_size().to_rect(), place, ..self }
    }

    pub(super) fn placed(self, transform: Affine) -> Self {
        let linear = transform.with_translation(Vec2::ZERO);
        let axes = self.axes.map(|axis| (linear * axis.to_point()).to_vec2());
        Self { place: transform.transform_rect_bbox(self.place), axes, ..self }
    }

    fn is_turned(&self) -> bool {
        self.axes[0].y.abs() > self.axes[0].x.abs()
    }

    fn file(&self) -> Option<Vec<u8>> {
        let mut bitmap = [self.header, self.bits].concat();
        let fields = Record(self.header);
        if fields.u32(0)? != OLDEST_HEADER {
            if matches!(fields.u32(COMPRESSION_AT)?, JPEG | PNG) {
                return bitmap.get(fields.size(0)?..).map(Vec::from);
            }
            let height = if self.is_bottom_up { self.size.y } else { -self.size.y } as i32;
            bitmap[HEIGHT_AT..][..4].copy_from_slice(&height.to_le_bytes());
        }
        office::bitmap_file(&bitmap)
    }

    /// As they are shown.
    fn pixels(&self) -> Result<RgbImage, Fault> {
        let part = pictures::shares(self.source, self.size.to_size().to_rect());
        let mut pixels = image::first_page(&self.file().ok_or(Fault::Damaged)?, part)?;
        let [mut across, mut down] = self.axes;
        if self.is_turned() {
            (pixels, across, down) = (imageops::rotate90(&pixels), -down, across);
        }
        if across.x < 0.0 {
            imageops::flip_horizontal_in_place(&mut pixels);
        }
        if down.y < 0.0 {
            imageops::flip_vertical_in_place(&mut pixels);
        }
        Ok(pixels)
    }
}

/// Pieces that make one picture.
pub(super) struct Bitmap<'a> {
    pub(super) place: Rect,
    /// In pixels, from the corner of the first piece.
    extent: Rect,
    pieces: Vec<(Piece<'a>, Rect)>,
}

impl Bitmap<'_> {
    pub(super) fn pixels(&self) -> Result<RgbImage, Fault> {
        if let [(only, _)] = &self.pieces[..] {
            return only.pixels();
        }
        let stored = self.pieces.iter().map(|(piece, _)| piece.size.to_size().area());
        if stored.sum::<f64>() > MAX_PIXELS {
            return Err(Fault::TooLarge);
        }
        let (width, height) = (self.extent.width() as u32, self.extent.height() as u32);
        let mut whole = RgbImage::from_pixel(width, height, Rgb([u8::MAX; 3]));
        for (piece, own) in &self.pieces {
            let mut pixels = piece.pixels()?;
            let (width, height) = (own.width() as u32, own.height() as u32);
            if pixels.dimensions() != (width, height) {
                pixels = imageops::resize(&pixels, width, height, imageops::FilterType::Nearest);
            }
            let at = own.origin() - self.extent.origin();
            imageops::replace(&mut whole, &pixels, at.x as i64, at.y as i64);
        }
        Ok(whole)
    }

    /// Where the pixels of the next go, if it goes on from this one beside it or, `is_down`, in
    /// the next strip.
    fn corner_for(&self, next: &Self, is_down: bool) -> Option<Point> {
        let level =
            |own: Rect| if is_down { Rect::new(own.y0, own.x0, own.y1, own.x1) } else { own };
        let [place, other, extent, added] =
            [self.place, next.place, self.extent, next.extent].map(level);
        let meet = |one: f64, other: f64| (one - other).abs() <= SEAM;
        let (after, before) = ((other.x0 - place.x1).abs(), (other.x1 - place.x0).abs());
        let fits = extent.height() == added.height()
            && meet(place.y0, other.y0)
            && meet(place.y1, other.y1)
            && after.min(before) <= SEAM;
        let start = if after <= before { extent.x1 } else { extent.x0 - added.width() };
        fits.then_some(if is_down { (extent.y0, start) } else { (start, extent.y0) }.into())
    }
}

/// Joins tiles into strips, and strips into pictures.
pub(super) fn joined(mut pieces: Vec<Piece>) -> Vec<Bitmap> {
    // A picture with holes is drawn right after its mask, in the same place.
    pieces.reverse();
    pieces.dedup_by(|earlier, later| earlier.place == later.place && later.place.area() > 0.0);
    let alone = pieces.into_iter().rev().filter(|piece| piece.source.area() > 0.0).map(|piece| {
        let (width, height) = piece.source.size().into();
        let size = if piece.is_turned() { (height, width) } else { (width, height) };
        let extent = Rect::from_origin_size(Point::ZERO, size);
        Bitmap { place: piece.place, extent, pieces: vec![(piece, extent)] }
    });
    let mut bitmaps = Vec::from_iter(alone);
    for is_down in [false, true] {
        bitmaps.dedup_by(|next, last| {
            let Some(corner) = last.corner_for(next, is_down) else { return false };
            let shift = corner - next.extent.origin();
            last.place = last.place.union(next.place);
            last.extent = last.extent.union(next.extent + shift);
            last.pieces.extend(next.pieces.drain(..).map(|(piece, own)| (piece, own + shift)));
            true
        });
    }
    bitmaps.retain(|bitmap| bitmap.extent.size().min_side() >= MIN_SIDE);
    bitmaps
}
