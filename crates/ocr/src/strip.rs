//! The turned rectangle around one line of text.

use std::f64::consts::FRAC_PI_2;

use kurbo::{Affine, Point, Rect, Vec2};

/// The share of a strip's height that its letters fill. The rest is margin.
const FILLED: f64 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    pub(crate) centre: Point,
    /// The direction of its length, in radians clockwise from the right.
    pub(crate) angle: f64,
    pub(crate) length: f64,
    pub(crate) height: f64,
}

impl Strip {
    /// Leads from its own points, which count from its top left corner, to the picture's.
    pub(crate) fn frame(&self) -> Affine {
        let corner = Vec2::new(-self.length, -self.height) / 2.0;
        Affine::translate(self.centre.to_vec2())
            * Affine::rotate(self.angle)
            * Affine::translate(corner)
    }

    pub(crate) fn bounds(&self) -> Rect {
        self.frame().transform_rect_bbox(Rect::new(0.0, 0.0, self.length, self.height))
    }

    /// Without its margin.
    pub(crate) fn core(&self) -> Self {
        let margin = self.height * (1.0 - FILLED);
        Self { length: (self.length - margin).max(1.0), height: self.height - margin, ..*self }
    }

    /// The same rectangle, read in a direction that is so many quarter turns further.
    pub(crate) fn turned(self, turns: i32) -> Self {
        let angle = self.angle + f64::from(turns) * FRAC_PI_2;
        if turns % 2 == 0 {
            Self { angle, ..self }
        } else {
            Self { angle, length: self.height, height: self.length, ..self }
        }
    }

    /// The same rectangle, read in the direction that is nearest to this angle.
    pub(crate) fn facing(self, angle: f64) -> Self {
        self.turned(((angle - self.angle) / FRAC_PI_2).round() as i32)
    }
}
