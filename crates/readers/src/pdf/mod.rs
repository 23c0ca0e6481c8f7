//! A PDF, page by page: as text, or as pixels where it has none.

mod annotations;
mod embedded;
mod file;
mod forms;

mod metrics;
mod scene;
mod script;
mod sight;
mod strikes;
#[cfg(test)]
pub(crate) mod tests;
mod words;
#[cfg(test)]
mod words_tests;

use document::{Fault, Fragment, Origin};
use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings};
use hayro::hayro_syntax::page::Page;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};

use self::scene::{Glyph, Scene};
use self::sight::Sight;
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
    let pdf = file::open(bytes)?;
    let cache = InterpreterCache::new();
    let (mut contents, mut length, mut pictured) = (Vec::new(), 0, 0);
    // Rendering is slow, so it waits until the whole is known to be within the limits.
    for page in pdf.pages().iter() {
        let content = content(page, &cache, reading)?;
        length += content.text.text().len() as u64;
        pictured += usize::from(content.needs_pixels && reading.request.vision);
        if length > reading.request.max_text {
            return Err(Fault::TooLong);
        } else if pictured > reading.request.images.count {
            return Err(Fault::TooLarge);
        }
        contents.push(content);
    }
    let (mut is_empty, mut failure) = (length == 0, None);
    if contents.iter().any(|it| it.needs_pixels) {
        failure = Some(Fault::NeedsVision);
    } else if contents.iter().any(|it| it.is_damaged) {
        failure = Some(Fault::Damaged);
    }
    for (number, (page, content)) in (1..).zip(pdf.pages().iter().zip(contents)) {
        reading.out.next_page()?;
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
    is_empty &= !embedded::read(&pdf, reading)?;
    failure.filter(|_| is_empty).map_or(Ok(()), Err)
}

fn content<'a>(
    page: &Page<'a>,
    cache: &InterpreterCache<'a>,
    reading: &mut Reading,
) -> Result<Content, Fault> {
    let is_whole = file::is_whole(page)?;
    let scene = Scene::of(page, cache)?;
    let sights = sight::judge(&scene);
    let all = || scene.glyphs.iter().zip(&sights);
    let count = |sight| all().filter(|it| *it.1 == sight && !scene.is_blank(it.0)).count();
    let (seen, layer) = (count(Sight::Seen), count(Sight::InPicture));
    let pictured = scene.pictured_share();
    let is_scan = pictured > 0.5 && layer > seen;
    let takes_layer = is_scan && !reading.request.vision;

    let mut glyphs: Vec<&Glyph> = Vec::new();
    for (glyph, &sight) in all() {
        match sight == Sight::Seen || sight == Sight::InPicture && takes_layer {
            true => glyphs.push(glyph),
            false => reading.out.hide(scene.text(glyph)),
        }
    }
    reading.out.hide(&scene.unshown);

    let taken = seen + if takes_layer { layer } else { 0 };
    let unknown = glyphs.iter().filter(|it| scene.text(it) == script::UNKNOWN).count();
    let is_drawn = match seen {
        0 => scene.curves > 0 || pictured > 0.0,
        _ => is_scan || seen <= CAPTION && (pictured > PASTED || scene.curves > OUTLINES),
    };
    let is_noise = unknown * 2 > taken;
    if is_noise {
        glyphs.retain(|it| scene.text(it) != script::UNKNOWN);
    }
    let needs_pixels = is_drawn && !takes_layer || unknown * 10 > taken || scene.lacks_font;
    if !needs_pixels && !is_scan {
        reading.out.leave_out_pictures(scene.pictures());
    }
    let origin = if takes_layer { Origin::TextLayer } else { Origin::Text };
    let around = reading.out.suspend();
    words::write(&scene, &glyphs, origin, &mut reading.out)?;
    Ok(Content { text: reading.out.resume(around), needs_pixels, is_damaged: !is_whole })
}

fn render<'a>(page: &'a Page<'a>, budget: usize) -> Result<Vec<u8>, Fault> {
    let (width, height) = page.render_dimensions();
    let scale = MAX_SIDE as f32 / width.max(height);
    let (x_scale, y_scale) = (scale.max(1.5 / width), scale.max(1.5 / height));
    let size = PixmapSettings { x_scale, y_scale, bg_color: WHITE };
    let (settings, warned) = scene::watched(InterpreterSettings::default());
    // A cache of its own, so that the images of earlier pages are freed.
    let pixmap =
        hayro::render(page, &RenderCache::new(), &settings, &RenderSettings::default(), &size);
    if warned.lacks_image() {
        return Err(Fault::Damaged);
    }
    let pixels = pixmap.data().iter().flat_map(|it| [it.r, it.g, it.b]).collect();
    let image = image::RgbImage::from_raw(pixmap.width().into(), pixmap.height().into(), pixels);
    encode(&image.ok_or(Fault::Damaged)?, budget)
}
