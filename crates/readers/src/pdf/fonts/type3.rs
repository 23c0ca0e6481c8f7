//! What the instructions of a Type 3 glyph paint.

use hayro::hayro_interpret::color::{AlphaColor, Color};
use hayro::hayro_interpret::font::{GlyphRun, Type3Glyph};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::kurbo::{Affine, BezPath};

use super::Look;

/// A colour that no glyph would choose, so that one which paints with it has taken it.
const OFFERED: [f32; 4] = [0.2, 0.4, 0.6, 0.8];

pub(super) fn look(glyph: &Type3Glyph) -> Look {
    let mut look = Look::Empty;
    let paint = Paint::Color(Color::from_rgba(AlphaColor::new(OFFERED)));
    glyph.interpret(&mut look, Affine::IDENTITY, Affine::IDENTITY, &paint);
    look
}

impl Look {
    fn add(&mut self, takes_paint: bool) {
        *self = if takes_paint && *self != Self::Coloured { Self::Painted } else { Self::Coloured };
    }
}

fn is_offered(paint: &Paint) -> bool {
    let offered = AlphaColor::new(OFFERED).to_rgba8();
    matches!(paint, Paint::Color(colour) if colour.to_rgba().to_rgba8() == offered)
}

impl<'a> Device<'a> for Look {
    fn draw_path(&mut self, _: &BezPath, props: DrawProps<'a>, _: &DrawMode) {
        self.add(is_offered(&props.paint));
    }

    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        self.add(is_offered(&props.paint));
    }

    fn draw_image(&mut self, image: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.add(matches!(image, Image::Stencil(_)));
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}

    fn pop_clip(&mut self) {}

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'a>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }

    fn pop_transparency_group(&mut self) {}
}
