//! A PDF, page by page: as text, by OCR, or as pixels.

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
mod ocr;
#[cfg(test)]
mod ocr_tests;
mod page;
mod pictures;
mod probe;
mod recorder;
mod render;
mod samples;
mod scan;
mod scene;
mod script;
mod shadows;
mod sheet;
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

use document::Fault;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;

use self::page::Content;
pub(crate) use self::sheet::Sheet;
use self::viewer::Viewer;
use super::image::{MAX_SIDE, encode};
use super::reading::Reading;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    let pdf = file::open(bytes, &reading.passwords)?;
    let failure = match xfa::source(&pdf)? {
        Some(form) => {
            reading.out.next_page()?;
            xfa::write(&form, &mut reading.out)?;
            None
        }
        None if reading.visit.is_some() => sheet::visit_all(&pdf, reading).map(|()| None)?,
        None => read_pages(&pdf, reading)?,
    };
    let has_files = embedded::read(&pdf, reading)?;
    failure.filter(|_| !has_files).map_or(Ok(()), Err)
}

/// If no page gives anything, this gives the reason.
fn read_pages(pdf: &Pdf, reading: &mut Reading) -> Result<Option<Fault>, Fault> {
    let mut viewer = Viewer::new(pdf);
    let (mut contents, mut length, mut pictured) = (Vec::new(), 0, 0);
    let shows_all = reading.request.page_images;
    // Rendering is slow, so it waits until the whole is known to be within the limits.
    for (page, number) in pdf.pages().iter().zip(1..) {
        let is_left_out = reading.out.leaves_out(Some(number));
        let content = if is_left_out || reading.passes_over(number) {
            Content::default()
        } else {
            page::read(page, number, &mut viewer, reading)?
        };
        length += content.text.text().len() as u64;
        pictured += usize::from(content.needs_pixels || shows_all && !is_left_out);
        if length > reading.request.max_text {
            return Err(Fault::TooLong);
        }
        reading.shows_pixels(pictured)?;
        contents.push(content);
    }
    drop(viewer);
    let shows = reading.shows_pixels(pictured)?;
    let budget = reading.image_budget(pictured);
    let (mut is_empty, mut failure) = (length == 0, None);
    for (page, content) in pdf.pages().iter().zip(contents) {
        let number = reading.out.next_page()?;
        if reading.out.leaves_out(Some(number)) {
            continue;
        }
        if content.is_damaged {
            reading.out.skip(Some(number), Fault::Damaged);
            failure = failure.or(Some(Fault::Damaged));
        }
        let mut lacks = content.lacks;
        if shows && (content.needs_pixels || shows_all) {
            let image = for_model(page, budget);
            lacks = image.as_ref().err().copied();
            if let Ok(image) = image {
                is_empty = false;
                reading.push_image(&image)?;
            }
        }
        if let Some(fault) = lacks {
            reading.out.skip(Some(number), *failure.insert(fault));
        }
        reading.out.insert(&content.text);
    }
    Ok(failure.filter(|_| is_empty))
}

fn for_model<'a>(page: &'a Page<'a>, budget: usize) -> Result<Vec<u8>, Fault> {
    let (width, height) = page.render_dimensions();
    encode(&render::pixels(page, MAX_SIDE as f32 / width.max(height))?, budget)
}
