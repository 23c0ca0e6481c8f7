//! A PDF, page by page: as text, or as pixels where it has none.

mod annotations;
mod appearance;
mod area;
mod blend;
mod claims;
mod drawing;
mod embedded;
mod file;
mod fonts;
mod forms;
mod layers;

mod metrics;
mod pictures;
mod probe;
mod recorder;
mod samples;
mod scan;
mod scene;
mod script;
mod shadows;
mod sight;
#[cfg(test)]
mod sight_tests;
mod strikes;
#[cfg(test)]
pub(crate) mod tests;
mod ticks;
mod viewer;
mod words;
#[cfg(test)]
mod words_tests;
mod xfa;

use std::sync::Arc;

use document::{Fault, Fragment, Origin};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

use self::drawing::Warned;
use self::scene::Glyph;
use self::viewer::Viewer;
use super::image::{MAX_SIDE, encode};
use super::reading::Reading;

/// No more glyphs than this are a stamp or a caption, not what a pictured page says.
const CAPTION: usize = 200;
/// A picture on more of such a page is no logo. It may be a receipt that was pasted in.
const PASTED: f64 = 0.1;
/// So many curves may be a paragraph that was turned into outlines.
const OUTLINES: usize = 2000;

#[derive(Default)]
struct Content {
    text: Fragment,
    needs_pixels: bool,
    is_damaged: bool,
}

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let pdf = file::open(bytes, &reading.passwords)?;
    let failure = match xfa::source(&pdf)? {
        Some(form) => {
            reading.out.next_page()?;
            xfa::write(&form, &mut reading.out)?;
            None
        }
        None => read_pages(&pdf, reading)?,
    };
    let has_files = embedded::read(&pdf, reading)?;
    failure.filter(|_| !has_files).map_or(Ok(()), Err)
}

/// If no page gives anything, this gives the reason.
fn read_pages(pdf: &Pdf, reading: &mut Reading) -> Result<Option<Fault>, Fault> {
    let mut viewer = Viewer::new(pdf);
    let (mut contents, mut length, mut pictured) = (Vec::new(), 0, 0);
    // Rendering is slow, so it waits until the whole is known to be within the limits.
    for page in pdf.pages().iter() {
        let content = content(page, &mut viewer, reading)?;
        length += content.text.text().len() as u64;
        pictured += usize::from(content.needs_pixels && reading.request.vision);
        if length > reading.request.max_text {
            return Err(Fault::TooLong);
        } else if pictured > reading.request.images.count {
            return Err(Fault::TooLarge);
        }
        contents.push(content);
    }
    drop(viewer);
    let (mut is_empty, mut failure) = (length == 0, None);
    if contents.iter().any(|content| content.needs_pixels) {
        failure = Some(Fault::NeedsVision);
    } else if contents.iter().any(|content| content.is_damaged) {
        failure = Some(Fault::Damaged);
    }
    for (page, content) in pdf.pages().iter().zip(contents) {
        let number = reading.out.next_page()?;
        if content.is_damaged {
            reading.out.skip(Some(number), Fault::Damaged);
        }
        if content.needs_pixels {
            let budget = reading.request.images.bytes / pictured.max(1);
            match reading.request.vision.then(|| render(page, budget)) {
                Some(Ok(image)) => {
                    is_empty = false;
                    reading.push_image(&image)?;
                }
                Some(Err(fault)) => reading.out.skip(Some(number), *failure.insert(fault)),
                None => reading.out.skip(Some(number), Fault::NeedsVision),
            }
        }
        reading.out.insert(&content.text);
    }
    Ok(failure.filter(|_| is_empty))
}

fn content<'a>(
    page: &'a Page<'a>,
    viewer: &mut Viewer<'a>,
    reading: &mut Reading,
) -> Result<Content, Fault> {
    let view = viewer.view(page, !reading.request.vision)?;
    let (scene, takes_layer) = (&view.scene, view.is_scan && !reading.request.vision);
    reading.out.hide(&scene.unshown);

    let mut glyphs: Vec<&Glyph> = scene.glyphs.iter().collect();
    let taken = glyphs.iter().filter(|glyph| !scene.is_blank(glyph)).count();
    let unknown = glyphs.iter().filter(|glyph| scene.text(glyph) == script::UNKNOWN).count();
    let pictured = scene.pictured_share();
    let is_drawn = match view.seen {
        0 => scene.curves > 0 || pictured > 0.0,
        seen => view.is_scan || seen <= CAPTION && (pictured > PASTED || scene.curves > OUTLINES),
    };
    let is_noise = unknown * 2 > taken;
    if is_noise {
        glyphs.retain(|glyph| scene.text(glyph) != script::UNKNOWN);
    }
    let needs_pixels = is_drawn && !takes_layer || unknown * 10 > taken || view.lacks_font;
    if !needs_pixels && !view.is_scan {
        reading.out.leave_out_pictures(scene.pictures());
    }
    let origin = if takes_layer { Origin::TextLayer } else { Origin::Text };
    let around = reading.out.suspend();
    words::write(scene, &glyphs, origin, &mut reading.out)?;
    annotations::write_comments(&view.annotations, page, &mut reading.out)?;
    Ok(Content { text: reading.out.resume(around), needs_pixels, is_damaged: !view.is_whole })
}

fn render<'a>(page: &'a Page<'a>, budget: usize) -> Result<Vec<u8>, Fault> {
    let (width, height) = page.render_dimensions();
    let scale = MAX_SIDE as f32 / width.max(height);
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
    let image = image::RgbImage::from_raw(pixmap.width().into(), pixmap.height().into(), pixels);
    encode(&image.ok_or(Fault::Damaged)?, budget)
}
