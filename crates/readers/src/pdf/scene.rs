//! What a page draws, in the order of drawing. Lengths are points, from the top left.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use document::Fault;
use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, InterpreterWarning, Paint, RenderContent, SoftMask,
    TransformExt, interpret, interpret_page,
};
use hayro::hayro_syntax::object::{self, Dict};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape as _, Vec2};

use super::{annotations, forms, metrics, script};

/// Glyphs, or shapes, on one page.
const MAX_MARKS: usize = 1_000_000;
/// A thinner shape is a rule, not a background.
const THIN: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    /// Red, green, blue and opacity, from 0 to 1.
    Plain([f32; 4]),
    /// A pattern, a blend, or something under a mask.
    Mixed,
    Picture,
    None,
}

pub(super) struct Glyph {
    pub(super) text: Range<usize>,
    /// Where it starts, on the baseline.
    pub(super) origin: Point,
    /// Of writing, with length 1.
    pub(super) direction: Vec2,
    pub(super) advance: f64,
    pub(super) size: f64,
    pub(super) ink: Ink,
    pub(super) clip: Rect,
    /// How many shapes were drawn before it.
    pub(super) depth: usize,
    /// The innermost marked-content id of the page's own stream, by which its tags name it.
    pub(super) mcid: Option<i32>,
    /// Differs between the fonts of a page.
    pub(super) font: u32,
    /// Into [`Scene::links`].
    pub(super) link: Option<usize>,
}

impl Glyph {
    /// About where a small letter has its ink.
    pub(super) fn body(&self) -> Rect {
        let up = Vec2::new(self.direction.y, -self.direction.x) * self.size * 0.6;
        let along = self.direction * self.advance.max(self.size * 0.1);
        let rising = Rect::from_points(self.origin, self.origin + along + up);
        rising.union(Rect::from_points(self.origin + up, self.origin + along))
    }
}

pub(super) struct Shape {
    pub(super) bounds: Rect,
    pub(super) ink: Ink,
    /// Nothing shows through, anywhere in its bounds.
    pub(super) is_solid: bool,
}

/// What the enclosing clips and groups do to a mark.
#[derive(Clone, Copy)]
struct Frame {
    clip: Rect,
    is_rectangle: bool,
    opacity: f32,
    is_mixed: bool,
}

#[derive(Default)]
pub(super) struct Scene {
    pub(super) page: Rect,
    pub(super) letters: String,
    pub(super) glyphs: Vec<Glyph>,
    pub(super) shapes: Vec<Shape>,
    /// Level and upright lines, as between the cells of a table.
    pub(super) rules: Vec<Rect>,
    /// The addresses that links on the page lead to.
    pub(super) links: Vec<String>,
    /// How many segments the drawings have that are more than boxes and rules.
    pub(super) curves: usize,
    /// Replacement text that is too long for the glyphs that it stands for.
    pub(super) unshown: String,
    pub(super) lacks_font: bool,
    frames: Vec<Frame>,
    stand_ins: Vec<u128>,
    fonts: Vec<u128>,
    mcids: Vec<Option<i32>>,
    /// For each open span: its first glyph, and its `ActualText`.
    spans: Vec<Option<(usize, String)>>,
}

#[derive(Default)]
pub(super) struct Warned {
    font: AtomicBool,
    image: AtomicBool,
}

impl Warned {
    pub(super) fn lacks_image(&self) -> bool {
        self.image.load(Relaxed)
    }
}

pub(super) fn watched(settings: InterpreterSettings) -> (InterpreterSettings, Arc<Warned>) {
    let warned = Arc::new(Warned::default());
    let sink = warned.clone();
    let warning_sink = Arc::new(move |warning| match warning {
        InterpreterWarning::UnsupportedFont => sink.font.store(true, Relaxed),
        InterpreterWarning::ImageDecodeFailure => sink.image.store(true, Relaxed),
        _ => {}
    });
    (InterpreterSettings { warning_sink, ..settings }, warned)
}

impl Scene {
    pub(super) fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<Self, Fault> {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let transform = page.initial_transform(true).to_kurbo();
        let render_content = RenderContent::ANNOTATIONS;
        let (settings, warned) =
            watched(InterpreterSettings { render_content, ..InterpreterSettings::default() });
        let mut context = Context::new(transform, bounds, cache, page.xref(), settings);
        let mut scene = Self { page: bounds, ..Self::default() };
        interpret(page.typed_operations(), page.resources(), &mut context, &mut scene);
        let printed = scene.glyphs.len();
        interpret_page(page, &mut context, &mut scene);
        if scene.glyphs.len().max(scene.shapes.len()) >= MAX_MARKS {
            return Err(Fault::TooLarge);
        }
        forms::fill(page, transform, printed, &mut scene);
        annotations::mark(page, transform, &mut scene);
        scene.lacks_font = warned.font.load(Relaxed);
        Ok(scene)
    }

    pub(super) fn text(&self, glyph: &Glyph) -> &str {
        &self.letters[glyph.text.clone()]
    }

    pub(super) fn is_blank(&self, glyph: &Glyph) -> bool {
        matches!(self.text(glyph), "" | " ")
    }

    pub(super) fn pictured_share(&self) -> f64 {
        let pictures = self.shapes.iter().filter(|it| it.ink == Ink::Picture);
        pictures.map(|it| it.bounds.area()).sum::<f64>() / self.page.area()
    }

    /// Strips that adjoin are one picture, and a thin one is a rule.
    pub(super) fn pictures(&self) -> u64 {
        let all = self.shapes.iter().filter(|it| it.ink == Ink::Picture);
        let mut pictures = Vec::from_iter(all.map(|it| it.bounds));
        pictures.dedup_by(|next, last| {
            let both = last.union(*next);
            let adjoins = both.area() < (last.area() + next.area()) * 1.01
                && last.inflate(0.5, 0.5).overlaps(*next)
                && last.intersect(*next).size().min_side() < 1.0;
            if adjoins {
                *last = both;
            }
            adjoins
        });
        pictures.iter().filter(|it| it.size().min_side() >= THIN).count() as u64
    }

    pub(super) fn spell(&mut self, text: &str) -> Range<usize> {
        let start = self.letters.len();
        script::spell(text, &mut self.letters);
        start..self.letters.len()
    }

    fn frame(&self) -> Frame {
        let page = Frame { clip: self.page, is_rectangle: true, opacity: 1.0, is_mixed: false };
        self.frames.last().copied().unwrap_or(page)
    }

    fn clip(&mut self, bounds: Rect, is_rectangle: bool) {
        let outer = self.frame();
        let (clip, is_rectangle) =
            (outer.clip.intersect(bounds), outer.is_rectangle && is_rectangle);
        self.frames.push(Frame { clip, is_rectangle, ..outer });
    }

    fn ink(&self, props: &DrawProps) -> Ink {
        let frame = self.frame();
        let Paint::Color(colour) = &props.paint else { return Ink::Mixed };
        let mut colour = colour.to_rgba().components();
        colour[3] *= frame.opacity;
        if colour[3] < 0.02 {
            Ink::None
        } else if frame.is_mixed || is_mixed(&props.soft_mask, props.blend_mode) {
            Ink::Mixed
        } else {
            Ink::Plain(colour)
        }
    }

    fn shape(&mut self, bounds: Rect, ink: Ink, is_solid: bool) {
        let frame = self.frame();
        let bounds = bounds.intersect(frame.clip);
        if ink != Ink::None && bounds.area() > 0.0 && self.shapes.len() < MAX_MARKS {
            self.shapes.push(Shape { bounds, ink, is_solid: is_solid && frame.is_rectangle });
        }
    }

    fn rule(&mut self, bounds: Rect) {
        let size = bounds.size();
        if size.min_side() < THIN && size.max_side() > 2.0 * THIN && self.rules.len() < MAX_MARKS {
            self.rules.push(bounds);
        }
    }

    /// Text that is filled and then stroked comes twice. Either colour can make it legible.
    fn is_repeated(&mut self, run: &GlyphRun, transform: Affine, ink: Ink) -> bool {
        let Some(start) = self.glyphs.len().checked_sub(run.glyphs().len()) else { return false };
        let origin = run.glyphs().first().map(|it| transform * it.transform() * Point::ZERO);
        let is_repeated = self.glyphs.get(start).map(|it| it.origin) == origin;
        for glyph in self.glyphs[start..].iter_mut().filter(|it| is_repeated && it.ink != ink) {
            glyph.ink = if ink == Ink::None { glyph.ink } else { Ink::Mixed };
        }
        is_repeated
    }
}

fn is_mixed(mask: &Option<SoftMask>, blend: BlendMode) -> bool {
    mask.is_some() || blend != BlendMode::Normal
}

fn keeps_rectangles(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs();
    b == 0.0 && c == 0.0 || a == 0.0 && d == 0.0
}

impl<'a> Device<'a> for Scene {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let ink = if matches!(mode, DrawMode::Invisible) { Ink::None } else { self.ink(&props) };
        if self.glyphs.len() >= MAX_MARKS
            || matches!(mode, DrawMode::Stroke(_)) && self.is_repeated(run, props.transform, ink)
        {
            return;
        }
        let (clip, em) = (self.frame().clip, metrics::em(run));
        let ratio = metrics::unstretched(run, &mut self.stand_ins);
        let key = match run.glyphs().first().map(|first| &**first) {
            Some(font::Glyph::Outline(glyph)) => glyph.identifier().font_key(),
            _ => 0,
        };
        let font = self.fonts.iter().position(|&font| font == key).unwrap_or_else(|| {
            self.fonts.push(key);
            self.fonts.len() - 1
        }) as u32;
        let mcid = self.mcids.last().copied().flatten();
        for drawn in run.glyphs() {
            let text = match (drawn.as_unicode(), &**drawn) {
                (Some(BfString::Char(it)), _) => self.spell(it.encode_utf8(&mut [0; 4])),
                (Some(BfString::String(it)), _) => self.spell(&it),
                (None, font::Glyph::Outline(it))
                    if it.glyph_id().to_u32() != 0 && it.outline().is_empty() =>
                {
                    self.spell(" ")
                }
                (None, _) => self.spell(script::UNKNOWN),
            };
            let [a, b, c, d, x, y] = (props.transform * drawn.transform()).as_coeffs();
            let (along, up) = (Vec2::new(a, b), Vec2::new(c, d));
            let scale = along.length().max(f64::MIN_POSITIVE);
            // Letters that are squeezed flat are as illegible as small ones.
            let size = (along.cross(up).abs() / scale).min(scale * 8.0) * em;
            let (direction, advance) = match run.writing_mode() {
                WritingMode::Horizontal => (
                    along / scale,
                    metrics::width(drawn) * ratio.map_or(scale, |it| it * up.length()),
                ),
                WritingMode::Vertical => (-up.normalize(), size),
            };
            let (origin, depth) = (Point::new(x, y), self.shapes.len());
            let glyph = Glyph {
                text,
                origin,
                direction,
                advance,
                size,
                ink,
                clip,
                depth,
                mcid,
                font,
                link: None,
            };
            // A white number may stand on a black disc that is a glyph.
            if self.text(&glyph).starts_with(script::is_symbol) {
                self.shape(glyph.body(), ink, false);
            }
            self.glyphs.push(glyph);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        if !matches!(mode, DrawMode::Fill(_)) || !keeps_rectangles(props.transform) {
            return self.draw_path(&rect.to_path(0.1), props, mode);
        }
        let (bounds, ink) = (props.transform.transform_rect_bbox(*rect), self.ink(&props));
        self.rule(bounds);
        self.shape(bounds, ink, matches!(ink, Ink::Plain([.., 1.0])));
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let (ink, transform) = (self.ink(&props), props.transform);
        if ink == Ink::None {
            return;
        }
        let bounds = transform.transform_rect_bbox(path.control_box());
        let is_curved = path.elements().iter().any(|it| matches!(it, PathEl::CurveTo(..)));
        if is_curved || path.elements().len() > 6 {
            self.curves += path.elements().len();
        }
        let DrawMode::Stroke(stroke) = mode else {
            self.rule(bounds);
            return self.shape(bounds, ink, false);
        };
        let thickness = f64::from(stroke.line_width) * transform.determinant().abs().sqrt();
        if thickness >= THIN {
            self.shape(bounds.inflate(thickness / 2.0, thickness / 2.0), ink, false);
        } else if !is_curved {
            path.segments().for_each(|it| self.rule((transform * it).bounding_box()));
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let frame = self.frame();
        let masks = ["SMask", "Mask", "SMaskInData"];
        let is_opaque = matches!(&image, Image::Raster(it) if !masks.iter().any(|key| it.stream().dict().contains_key(key)));
        let is_plain = frame.opacity == 1.0 && !frame.is_mixed && props.soft_mask.is_none();
        let is_solid = is_opaque && is_plain && keeps_rectangles(props.transform);
        let ink = if frame.opacity < 0.02 { Ink::None } else { Ink::Picture };
        self.shape(props.transform.transform_rect_bbox(pixels), ink, is_solid);
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.clip(*rect, true);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let bounds = clip.path.control_box();
        let is_full = || clip.path.area().abs() > bounds.area() * 0.999;
        self.clip(bounds, clip.path.elements().len() <= 6 && is_full());
    }

    fn pop_clip(&mut self) {
        self.frames.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        let outer = self.frame();
        let is_mixed = outer.is_mixed || is_mixed(&mask, blend);
        self.frames.push(Frame { opacity: outer.opacity * opacity, is_mixed, ..outer });
    }

    fn pop_transparency_group(&mut self) {
        self.frames.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let outer = self.mcids.last().copied().flatten();
        self.mcids.push(properties.and_then(|properties| properties.get("MCID")).or(outer));
        let actual = properties.and_then(|it| it.get::<object::String>("ActualText"));
        self.spans.push(actual.map(|it| (self.glyphs.len(), script::decode(it.as_bytes()))));
    }

    fn end_marked_content(&mut self) {
        self.mcids.pop();
        let Some(Some((start, actual))) = self.spans.pop() else { return };
        let drawn = &self.glyphs[start..];
        // It is there for ligatures and clusters. Whole sentences are read as they are shown.
        let is_needed = drawn.len() <= 8 || drawn.iter().any(|it| self.text(it) == script::UNKNOWN);
        if actual.chars().count() > drawn.len() * 4 {
            self.unshown += &actual;
        } else if is_needed && !actual.is_empty() {
            let mut text = self.spell(&actual);
            for glyph in &mut self.glyphs[start..] {
                glyph.text = std::mem::take(&mut text);
            }
        }
    }
}
