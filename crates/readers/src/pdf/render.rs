//! A page's pixels.

use std::sync::Arc;

use document::Fault;
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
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
    if warned.lacks_image() {
        return Err(Fault::Damaged);
    }
    let pixels = pixmap.data().iter().flat_map(|pixel| [pixel.r, pixel.g, pixel.b]).collect();
    RgbImage::from_raw(pixmap.width().into(), pixmap.height().into(), pixels).ok_or(Fault::Damaged)
}
