//! A page that is asked for its pixels, and not for its text.

use document::Fault;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Rect, Size};
use image::RgbImage;

use super::scene::Scene;
use super::viewer::Viewer;
use super::{render, words};
use crate::layout::Letter;
use crate::reading::Reading;

pub(crate) struct Sheet<'s, 'a> {
    page: &'a Page<'a>,
    viewer: &'s mut Viewer<'a>,
}

/// The glyphs that a page shows.
pub(crate) struct Writing(Scene);

/// Hands each page to the reading's visit.
pub(super) fn visit_all(pdf: &Pdf, reading: &mut Reading) -> Result<(), Fault> {
    let mut viewer = Viewer::new(pdf);
    for page in pdf.pages().iter() {
        let number = reading.out.next_page()?;
        if let Some(visit) = &mut reading.visit {
            visit.sheet(reading.out.attachment(), number, Sheet { page, viewer: &mut viewer });
        }
    }
    Ok(())
}

impl Sheet<'_, '_> {
    /// In points.
    pub(crate) fn size(&self) -> Size {
        let (width, height) = self.page.render_dimensions();
        Size::new(width.into(), height.into())
    }

    /// With so many pixels to a point.
    pub(crate) fn pixels(&self, scale: f64) -> Result<RgbImage, Fault> {
        render::pixels(self.page, scale as f32)
    }

    pub(crate) fn part(&self, part: Rect, scale: f64) -> Result<RgbImage, Fault> {
        render::part(self.page, part, scale)
    }

    pub(crate) fn writing(&mut self) -> Result<Writing, Fault> {
        Ok(Writing(self.viewer.view(self.page, false)?.scene))
    }
}

impl Writing {
    /// Without the fields' values that are left to a viewer to draw, since no pixels hold those.
    pub(crate) fn letters(&self) -> Vec<Letter<'_>> {
        let glyphs = self.0.glyphs.iter().filter(|glyph| !glyph.is_stand_in);
        words::letters(&self.0, &glyphs.collect::<Vec<_>>())
    }
}
