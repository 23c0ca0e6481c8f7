//! How much of a picture a page shows, and how large.

use kurbo::{Rect, Size};

use crate::units::MIN_TEXT_SIZE;

/// All of a picture, in shares of its sides.
pub(crate) const WHOLE: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);
/// In square centimetres, a third of a page. A picture as large may be a scan.
const LARGE: f64 = 200.0;
const POINTS_IN_CENTIMETRE: f64 = 72.0 / 2.54;

/// A picture as it is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct View {
    /// What is not cropped away. It lies within [`WHOLE`].
    part: Rect,
    /// That of the part, in points.
    size: Option<Size>,
    /// Whether it stands for an object that is read itself.
    pub(crate) is_preview: bool,
}

impl Default for View {
    fn default() -> Self {
        Self { part: WHOLE, size: None, is_preview: false }
    }
}

impl View {
    /// `crop` fills a frame of this size. Where it reaches past the picture, the frame is empty.
    pub(crate) fn new(crop: Rect, frame: Option<Size>) -> Self {
        let part = if crop.is_finite() { crop.abs() } else { WHOLE };
        let size = frame.map(|frame| Size::new(frame.width.abs(), frame.height.abs()));
        Self { part, size: size.filter(|size| size.is_finite()), is_preview: false }.within(WHOLE)
    }

    /// Less all that lies outside these shares of the picture.
    pub(crate) fn within(self, bounds: Rect) -> Self {
        let part = self.part.intersect(bounds.abs());
        let shrunk = |size| member_size(part.size(), self.part.size(), size).unwrap_or_default();
        Self { part, size: self.size.map(shrunk), ..self }
    }

    /// How a picture in this one is shown. `frame` is this one's in the units of `place`.
    pub(crate) fn of_inner(self, place: Rect, frame: Rect) -> Self {
        Self::new(shares(self.window(frame), place), self.size)
    }

    /// What is shown of a picture that has these bounds.
    pub(crate) fn window(self, whole: Rect) -> Rect {
        let (Rect { x0, y0, x1, y1 }, Size { width, height }) = (self.part, whole.size());
        Rect::new(x0 * width, y0 * height, x1 * width, y1 * height) + whole.origin().to_vec2()
    }

    pub(crate) fn is_large(self) -> bool {
        self.size.is_some_and(|size| size.area() / POINTS_IN_CENTIMETRE.powi(2) > LARGE)
    }

    /// The points in a unit, along the side that is squeezed more, if the shown part has this
    /// `extent`. The longer sides are taken to go together, since a frame or a photo may be turned.
    pub(crate) fn scale(self, extent: Size) -> Option<f64> {
        let size = self.size.filter(|_| extent.min_side() > 0.0)?;
        Some((size.min_side() / extent.min_side()).min(size.max_side() / extent.max_side()))
    }

    /// The size of the smallest text that can be read, in the units of that `extent`.
    pub(crate) fn least_text_size(self, extent: Size) -> f64 {
        self.scale(extent).map_or(0.0, |scale| f64::from(MIN_TEXT_SIZE) / scale)
    }

    pub(super) fn has_crop_of(self, other: Self) -> bool {
        self.part == other.part && self.is_preview == other.is_preview
    }

    /// Of two with one crop, the view that says all that both do.
    pub(super) fn larger(self, other: Self) -> Self {
        let side = |view: Self| view.size.map_or(f64::INFINITY, Size::min_side);
        if (other.is_large(), side(other)) > (self.is_large(), side(self)) { other } else { self }
    }
}

/// What the left, top, right and bottom margin leave of a picture of this size, in shares.
pub(crate) fn crop([left, top, right, bottom]: [f32; 4], [width, height]: [f32; 2]) -> Rect {
    let [left, top, right, bottom] =
        [left / width, top / height, right / width, bottom / height].map(f64::from);
    Some(Rect::new(left, top, 1.0 - right, 1.0 - bottom)).filter(Rect::is_finite).unwrap_or(WHOLE)
}

/// A rectangle in shares of another.
pub(crate) fn shares(part: Rect, whole: Rect) -> Rect {
    let Rect { x0, y0, x1, y1 } = part - whole.origin().to_vec2();
    let Size { width, height } = whole.size();
    Rect::new(x0 / width, y0 / height, x1 / width, y1 / height)
}

/// The size of a group's `member`, if the `whole` group in the same units is shown at this `size`.
pub(crate) fn member_size(member: Size, whole: Size, size: Size) -> Option<Size> {
    let (across, down) = (member.width / whole.width, member.height / whole.height);
    Some(Size::new(size.width * across, size.height * down)).filter(|size| size.is_finite())
}
