//! A page that is asked for its pixels, and not for its text.

use document::Fault;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Rect, Size};
use image::RgbImage;

use super::scene::Scene;
use super::viewer::Viewer;
use super::{forms, render, words};
use crate::layout::Letter;
use crate::reading::Reading;

pub(crate) struct Sheet<'s, 'a> {
    page: &'a Page<'a>,
    viewer: &'s mut Viewer<'a>,
    has_own_field_fonts: bool,
}

/// The glyphs that a page shows.
pub(crate) struct Writing {
    scene: Scene,
    has_own_field_fonts: bool,
}

/// Hands each page to the reading's visit.
pub(super) fn visit_all(pdf: &Pdf, reading: &mut Reading) -> Result<(), Fault> {
    let (mut viewer, has_own_field_fonts) = (Viewer::new(pdf), forms::brings_fonts(pdf));
    for page in pdf.pages().iter() {
        let number = reading.out.next_page()?;
        if let Some(visit) = &mut reading.visit {
            let sheet = Sheet { page, viewer: &mut viewer, has_own_field_fonts };
            visit.sheet(reading.out.attachment(), number, sheet);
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
        let scene = self.viewer.view(self.page, false)?.scene;
        Ok(Writing { scene, has_own_field_fonts: self.has_own_field_fonts })
    }
}

impl Writing {
    /// Those that the page's pixels hold.
    pub(crate) fn drawn(&self) -> Vec<Letter<'_>> {
        self.letters(false)
    }

    /// The fields' values that a viewer draws itself, if no font of the file can have a part in that.
    pub(crate) fn plain_values(&self) -> Vec<Letter<'_>> {
        if self.has_own_field_fonts { Vec::new() } else { self.letters(true) }
    }

    fn letters(&self, are_stand_ins: bool) -> Vec<Letter<'_>> {
        let glyphs = self.scene.glyphs.iter().filter(|glyph| glyph.is_stand_in == are_stand_ins);
        words::letters(&self.scene, &glyphs.collect::<Vec<_>>())
    }
}
