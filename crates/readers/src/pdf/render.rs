//! A page's pixels.

use std::sync::Arc;

use document::Fault;
use hayro::hayro_interpret::TransformExt;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, Rect};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;

use super::drawing::Warned;

/// With so many pixels to a point.
pub(super) fn pixels<'a>(page: &'a Page<'a>, scale: f32) -> Result<RgbImage, Fault> {
    let (width, height) = page.render_dimensions();
    let (x_scale, y_scale) = (scale.max(1.5 / width), scale.max(1.5 / height));
    let size = PixmapSettings { x_scale, y_scale, bg_color: WHITE };
    let warned = Arc::<Warned>::default();
    // A cache of its own, so that the images of earlier pages are freed.
    let pixmap = hayro::render(
        page,
        &RenderCache::new(),
        &warned.settings(),
        &RenderSettings::default(),
        &size,
    );
    finished(&pixmap, &warned)
}

/// Of a part, in points from the top left. No glyph is moved to suit the pixels, so each looks the
/// same wherever it stands.
pub(super) fn part<'a>(page: &'a Page<'a>, part: Rect, scale: f64) -> Result<RgbImage, Fault> {
    let [width, height] = [part.width(), part.height()].map(|side| ((side * scale) as u16).max(1));
    let transform = Affine::scale(scale)
        * Affine::translate(-part.origin().to_vec2())
        * page.initial_transform(true).to_kurbo();
    let exact =
        RenderSettings { hinting: false, glyph_caching: false, ..RenderSettings::default() };
    let (warned, mut context) = (Arc::<Warned>::default(), RenderContext::new(width, height));
    let (cache, settings) = (RenderCache::new(), warned.settings());
    hayro::render_into(page, &cache, &settings, &exact, &mut context, transform);
    context.flush();
    let mut pixmap = Pixmap::new(width, height);
    let on_white =
        RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..Default::default() };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);
    finished(&pixmap, &warned)
}

fn finished(pixmap: &Pixmap, warned: &Warned) -> Result<RgbImage, Fault> {
    if warned.lacks_image() {
        return Err(Fault::Damaged);
    }
    let pixels: Vec<_> = pixmap.data().iter().map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    let pixels = pixels.into_flattened();
    RgbImage::from_raw(pixmap.width().into(), pixmap.height().into(), pixels).ok_or(Fault::Damaged)
}
