//! A page's instructions and those of its annotations, ready to be played on any device.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    BlendMode, Context, Device, DrawMode, InterpreterCache, InterpreterSettings,
    InterpreterWarning, TransformExt, interpret,
};
use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::xref::XRef;
use hayro::kurbo::{Affine, Point, Rect};

use super::appearance::Appearance;

/// What the interpreter could not load.
#[derive(Default)]
pub(super) struct Warned {
    font: AtomicBool,
    image: AtomicBool,
}

impl Warned {
    pub(super) fn lacks_font(&self) -> bool {
        self.font.load(Relaxed)
    }

    pub(super) fn lacks_image(&self) -> bool {
        self.image.load(Relaxed)
    }

    pub(super) fn settings(self: &Arc<Self>) -> InterpreterSettings {
        let warned = self.clone();
        let warning_sink = Arc::new(move |warning| match warning {
            InterpreterWarning::UnsupportedFont => warned.font.store(true, Relaxed),
            InterpreterWarning::ImageDecodeFailure => warned.image.store(true, Relaxed),
            _ => {}
        });
        InterpreterSettings { warning_sink, ..InterpreterSettings::default() }
    }
}

pub(super) struct Drawing<'a> {
    pub(super) page: &'a Page<'a>,
    pub(super) instructions: Cow<'a, [u8]>,
    pub(super) cache: InterpreterCache<'a>,
    pub(super) warned: Arc<Warned>,
}

impl<'a> Drawing<'a> {
    pub(super) fn bounds(&self) -> Rect {
        let (width, height) = self.page.render_dimensions();
        Rect::new(0.0, 0.0, width.into(), height.into())
    }

    /// From the page's own space to points from its top left.
    pub(super) fn transform(&self) -> Affine {
        self.page.initial_transform(true).to_kurbo()
    }

    /// Plays the page without its annotations.
    pub(super) fn play(&self, device: &mut impl Device<'a>) {
        self.play_with_layers_of(self.page.xref(), device);
    }

    /// The catalog of `file` says which layers are off.
    pub(super) fn play_with_layers_of(&self, file: &'a XRef, device: &mut impl Device<'a>) {
        let mut context = self.context(self.transform(), file);
        interpret(TypedIter::new(&self.instructions), self.page.resources(), &mut context, device);
    }

    pub(super) fn play_appearance(&self, look: &Appearance<'a>, device: &mut impl Device<'a>) {
        let Some(instructions) = look.instructions() else { return };
        let mut context = self.context(self.transform() * look.transform, self.page.xref());
        let resources = look.resources.as_ref().unwrap_or(self.page.resources());
        device.push_clip_rect(&self.transform().transform_rect_bbox(look.clip));
        device.push_transparency_group(look.opacity, None, BlendMode::Normal, false, false);
        interpret(TypedIter::new(&instructions), resources, &mut context, device);
        device.pop_transparency_group();
        device.pop_clip();
    }

    fn context(&self, transform: Affine, file: &'a XRef) -> Context<'a> {
        Context::new(transform, self.bounds(), &self.cache, file, self.warned.settings())
    }
}

/// Numbers the glyphs of a drawing, in the same way on every device.
#[derive(Default)]
pub(super) struct Numbering {
    /// The numbers of the last run, and where it starts.
    last: std::ops::Range<usize>,
    origin: Option<Point>,
}

impl Numbering {
    /// The number of the run's first glyph. Text that is filled and then stroked comes twice, and
    /// has the same numbers both times.
    pub(super) fn first(&mut self, run: &GlyphRun, transform: Affine, mode: &DrawMode) -> usize {
        let origin = run.glyphs().first().map(|glyph| transform * glyph.transform() * Point::ZERO);
        let is_same = origin == self.origin && run.glyphs().len() == self.last.len();
        if !(is_same && matches!(mode, DrawMode::Stroke(_))) {
            self.last = self.last.end..self.last.end + run.glyphs().len();
            self.origin = origin;
        }
        self.last.start
    }
}
