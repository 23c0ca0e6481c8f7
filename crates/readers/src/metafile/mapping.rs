//! From the units of the records to those of the device.

use kurbo::{Affine, Point, Vec2};

const PIXELS: u32 = 1;
const ISOTROPIC: u32 = 7;
pub(super) const ANISOTROPIC: u32 = 8;
/// In millimetres: the units of the modes from 2 on, in which y runs upwards.
const UNITS: [f64; 5] = [0.1, 0.01, 0.254, 0.0254, 25.4 / 1440.0];

/// A window in the records' units is shown in a viewport in the device's.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) origin: Point,
    extent: Vec2,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Window,
    Viewport,
}

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub(super) world: Affine,
    pub(super) pixels_in_millimetre: Vec2,
    mode: u32,
    views: [View; 2],
}

impl Default for Mapping {
    fn default() -> Self {
        Self {
            world: Affine::IDENTITY,
            pixels_in_millimetre: Vec2::splat(96.0 / 25.4),
            mode: PIXELS,
            views: [View { origin: Point::ZERO, extent: Vec2::splat(1.0) }; 2],
        }
    }
}

impl Mapping {
    pub(super) fn view(&mut self, side: Side) -> &mut View {
        &mut self.views[side as usize]
    }

    pub(super) fn set_mode(&mut self, mode: u32) {
        let Vec2 { x, y } = self.pixels_in_millimetre;
        let scale = match mode {
            PIXELS => Some(Vec2::splat(1.0)),
            2..ISOTROPIC => Some(Vec2::new(x, -y) * UNITS[mode as usize - 2]),
            ISOTROPIC | ANISOTROPIC => None,
            _ => return,
        };
        self.mode = mode;
        if let Some(scale) = scale {
            self.view(Side::Window).extent = Vec2::splat(1.0);
            self.view(Side::Viewport).extent = scale;
        }
    }

    /// The modes with a unit of their own take no notice.
    pub(super) fn set_extent(&mut self, side: Side, extent: Vec2) {
        if self.mode >= ISOTROPIC && extent.x.is_normal() && extent.y.is_normal() {
            self.view(side).extent = extent;
        }
    }

    pub(super) fn scale_extent(&mut self, side: Side, across: f64, down: f64) {
        let Vec2 { x, y } = self.view(side).extent;
        self.set_extent(side, Vec2::new(x * across, y * down));
    }

    pub(super) fn transform(&self) -> Affine {
        let [window, viewport] = self.views;
        let mut scale = [viewport.extent.x / window.extent.x, viewport.extent.y / window.extent.y];
        if self.mode == ISOTROPIC {
            let least = scale[0].abs().min(scale[1].abs());
            scale = scale.map(|factor| least.copysign(factor));
        }
        Affine::translate(viewport.origin.to_vec2())
            * Affine::scale_non_uniform(scale[0], scale[1])
            * Affine::translate(-window.origin.to_vec2())
            * self.world
    }

    /// For directions in text, whose letters stay upright when an axis is reversed.
    pub(super) fn for_text(&self) -> Affine {
        let mut transform = self.transform().with_translation(Vec2::ZERO);
        if self.world == Affine::IDENTITY && transform.as_coeffs()[0] < 0.0 {
            transform *= Affine::FLIP_X;
        }
        if transform.determinant() < 0.0 { transform * Affine::FLIP_Y } else { transform }
    }
}
