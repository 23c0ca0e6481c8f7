//! The device that writes down what a page draws, as a [`Scene`].

use std::ops::Range;

use document::Fault;
use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::hayro_cmap::WritingMode;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, Image, ImageDrawProps, Paint, SoftMask,
};
use hayro::hayro_syntax::object::{self, Dict};
use hayro::kurbo::{Affine, BezPath, PathEl, Point, Rect, Shape as _, Vec2};

use super::drawing::Numbering;
use super::fonts::{Fonts, Look};
use super::layers::Layers;
use super::pictures::{self, Placement};
use super::scene::{Clip, Figure, Form, Glyph, Ink, Scene, Shape, THIN};
use super::{area, claims, metrics, script, ticks};

/// Glyphs, or shapes, on one page.
const MAX_MARKS: usize = 1_000_000;

/// Paint that is fainter leaves no trace.
const MIN_OPACITY: f32 = 0.02;

/// What the enclosing clips and groups do to a mark.
#[derive(Clone, Copy)]
struct Frame {
    clip: Clip,
    opacity: f32,
    is_mixed: bool,
}

/// A sequence of marked content.
#[derive(Default)]
struct Span {
    first_glyph: usize,
    actual_text: Option<String>,
    mcid: Option<i32>,
    is_off: bool,
}

pub(super) struct Recorder<'r, 'a> {
    pub(super) scene: Scene,
    fonts: &'r mut Fonts<'a>,
    layers: &'r Layers,
    numbering: Numbering,
    frame: Frame,
    outer_frames: Vec<Frame>,
    spans: Vec<Span>,
    /// How many glyphs at the end of the scene were drawn without paint since the last clip.
    unpainted: usize,
    stand_ins: Vec<u128>,
}

impl<'r, 'a> Recorder<'r, 'a> {
    pub(super) fn new(page: Rect, fonts: &'r mut Fonts<'a>, layers: &'r Layers) -> Self {
        let clip = Clip { bounds: page, is_rectangle: true };
        Self {
            scene: Scene { page, ..Scene::default() },
            fonts,
            layers,
            numbering: Numbering::default(),
            frame: Frame { clip, opacity: 1.0, is_mixed: false },
            outer_frames: Vec::new(),
            spans: Vec::new(),
            unpainted: 0,
            stand_ins: Vec::new(),
        }
    }

    /// Forgets the marked content that a stream has left open.
    pub(super) fn end_stream(&mut self) {
        self.spans.clear();
    }

    pub(super) fn finish(self) -> Result<Scene, Fault> {
        let marks = self.scene.glyphs.len().max(self.scene.shapes.len());
        if marks >= MAX_MARKS { Err(Fault::TooLarge) } else { Ok(self.scene) }
    }

    fn is_off(&self) -> bool {
        self.spans.last().is_some_and(|span| span.is_off)
    }

    fn clip(&mut self, bounds: Rect, is_rectangle: bool) {
        self.outer_frames.push(self.frame);
        self.frame.clip.bounds = self.frame.clip.bounds.intersect(bounds);
        self.frame.clip.is_rectangle &= is_rectangle;
        self.unpainted = 0;
    }

    fn pop_frame(&mut self) {
        if let Some(outer) = self.outer_frames.pop() {
            self.frame = outer;
        }
    }

    /// The last glyphs, if a clip with these bounds is their outlines.
    fn stencil(&self, bounds: Rect) -> Option<Range<usize>> {
        let glyphs = &self.scene.glyphs;
        let range = glyphs.len() - self.unpainted..glyphs.len();
        let inked = glyphs[range.clone()].iter().filter(|glyph| !self.scene.is_blank(glyph));
        let text = inked.map(Glyph::body).reduce(|all, body| all.union(body))?;
        let slack = glyphs.last()?.size * 0.6;
        let is_same = text.inflate(slack, slack).contains_rect(bounds)
            && bounds.inflate(slack, slack).contains_rect(text);
        is_same.then_some(range)
    }

    fn ink(&self, props: &DrawProps) -> Ink {
        let Paint::Color(colour) = &props.paint else { return self.faded(Ink::Mixed) };
        match self.faded(Ink::Plain(colour.to_rgba().components())) {
            Ink::Plain(_) if is_mixed(props.soft_mask.as_ref(), props.blend_mode) => Ink::Mixed,
            ink => ink,
        }
    }

    /// The ink as the enclosing groups and layers leave it.
    fn faded(&self, ink: Ink) -> Ink {
        let opacity = self.frame.opacity * ink.colour().map_or(1.0, |colour| colour.0[3]);
        match ink {
            _ if opacity < MIN_OPACITY || self.is_off() => Ink::None,
            Ink::Plain(_) if self.frame.is_mixed => Ink::Mixed,
            Ink::Plain([red, green, blue, _]) => Ink::Plain([red, green, blue, opacity]),
            _ => ink,
        }
    }

    fn shape(&mut self, bounds: Rect, ink: Ink, is_rectangle: bool) -> Option<&mut Shape> {
        let bounds = bounds.intersect(self.frame.clip.bounds);
        if !(ink != Ink::None && bounds.area() > 0.0 && self.scene.shapes.len() < MAX_MARKS) {
            return None;
        }

        let is_rectangle = is_rectangle && self.frame.clip.is_rectangle;
        let is_solid = is_rectangle && matches!(ink, Ink::Plain([.., 1.0]));
        self.scene.shapes.push(Shape { bounds, ink, is_rectangle, is_solid, placement: None });
        self.scene.shapes.last_mut()
    }

    fn figure(&mut self, bounds: Rect, form: Form, ink: Ink) {
        let clip = self.frame.clip.bounds;
        let is_in_clip = clip.area() > 0.0 && clip.inflate(0.5, 0.5).overlaps(bounds);
        if ink != Ink::None && is_in_clip && self.scene.figures.len() < MAX_MARKS {
            let (bounds, depth) =
                (bounds.intersect(clip.inflate(1.0, 1.0)), self.scene.shapes.len());
            self.scene.figures.push(Figure { bounds, form, ink, depth });
        }
    }

    fn line(&mut self, bounds: Rect, ink: Ink) {
        if is_line(bounds) {
            self.figure(bounds, Form::Line, ink);
        }
    }
}

fn is_line(bounds: Rect) -> bool {
    bounds.size().min_side() < THIN && bounds.size().max_side() > 2.0 * THIN
}

fn is_mixed(mask: Option<&SoftMask>, blend: BlendMode) -> bool {
    mask.is_some() || blend != BlendMode::Normal
}

fn keeps_rectangles(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs();
    b == 0.0 && c == 0.0 || a == 0.0 && d == 0.0
}

impl<'a> Device<'a> for Recorder<'_, 'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let is_unpainted = matches!(mode, DrawMode::Invisible);
        let paint = if is_unpainted { Ink::None } else { self.ink(&props) };
        let first = self.numbering.first(run, props.transform, mode);
        if self.scene.glyphs.len() >= MAX_MARKS {
            return;
        } else if first < self.scene.glyphs.len() {
            // Either the fill or the stroke can make it legible.
            for glyph in &mut self.scene.glyphs[first..] {
                if glyph.is_painted && glyph.ink != paint && paint != Ink::None {
                    glyph.ink = Ink::Mixed;
                }
            }
            return;
        }
        self.unpainted = if is_unpainted { self.unpainted + run.glyphs().len() } else { 0 };
        let (font, em) = (self.fonts.number(run), metrics::em(run));
        let ratio = metrics::unstretched(run, &mut self.stand_ins);
        let mcid = self.spans.last().and_then(|span| span.mcid);
        let mut starts_word = true;
        for drawn in run.glyphs() {
            let width = metrics::width(drawn);
            let meaning = self.fonts.meaning(font, drawn, width, starts_word);
            starts_word = meaning.look == Look::Empty || meaning.text == " ";
            let (text, look) = (self.scene.spell(&meaning.text), meaning.look);
            self.scene.unshown += &meaning.false_claim;
            let ink = match look {
                Look::Coloured if paint != Ink::None => Ink::Mixed,
                Look::Empty => Ink::None,
                _ => paint,
            };
            let [a, b, c, d, x, y] = (props.transform * drawn.transform()).as_coeffs();
            let (along, up) = (Vec2::new(a, b), Vec2::new(c, d));
            let scale = along.length().max(f64::MIN_POSITIVE);
            // Letters that are squeezed flat are as illegible as small ones.
            let size = (along.cross(up).abs() / scale).min(scale * 8.0) * em;
            let (direction, advance) = match run.writing_mode() {
                WritingMode::Horizontal => {
                    (along / scale, width * ratio.map_or(scale, |ratio| ratio * up.length()))
                }
                WritingMode::Vertical => (-up.normalize(), size),
            };
            let glyph = Glyph {
                text,
                origin: Point::new(x, y),
                direction,
                advance,
                size,
                ink,
                clip: self.frame.clip,
                depth: self.scene.shapes.len(),
                is_painted: look == Look::Painted,
                is_stand_in: false,
                mcid,
                link: None,
            };
            // A white number may stand on a black disc that is a glyph.
            if self.scene.text(&glyph).starts_with(script::is_symbol) {
                self.shape(glyph.body(), ink, false);
            }
            self.scene.glyphs.push(glyph);
        }
    }

    fn draw_rect(&mut self, rect: &Rect, props: DrawProps<'a>, mode: &DrawMode) {
        if !matches!(mode, DrawMode::Fill(_)) || !keeps_rectangles(props.transform) {
            return self.draw_path(&rect.to_path(0.1), props, mode);
        }
        let (bounds, ink) = (props.transform.transform_rect_bbox(*rect), self.ink(&props));
        self.shape(bounds, ink, true);
        if is_line(bounds) {
            self.line(bounds, ink);
        } else if ticks::is_small(bounds) {
            self.figure(bounds, Form::Patch, ink);
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let (ink, transform) = (self.ink(&props), props.transform);
        if ink == Ink::None {
            return;
        }
        let bounds = transform.transform_rect_bbox(path.control_box());
        let is_curved = path.iter().any(|element| matches!(element, PathEl::CurveTo(..)));
        if is_curved || path.elements().len() > 6 {
            self.scene.curves += path.elements().len();
        }
        if let DrawMode::Stroke(stroke) = mode {
            let thickness = f64::from(stroke.line_width) * transform.determinant().abs().sqrt();
            if thickness >= THIN {
                self.shape(bounds.inflate(thickness / 2.0, thickness / 2.0), ink, false);
            } else if !is_curved {
                for segment in path.segments() {
                    self.line((transform * segment).bounding_box(), ink);
                }
            }
        } else if is_curved {
            self.shape(bounds, ink, false);
            self.line(bounds, ink);
        } else {
            // All the rules of a table may be one path.
            for part in area::parts(path) {
                let corners = part
                    .iter()
                    .filter_map(PathEl::end_point)
                    .map(|corner| Rect::from_points(corner, corner));
                let bounds = transform.transform_rect_bbox(
                    corners.reduce(|all, corner| all.union(corner)).unwrap_or_default(),
                );
                self.shape(bounds, ink, false);
                self.line(bounds, ink);
            }
        }
        if ticks::is_small(bounds) && !is_line(bounds) {
            self.figure(bounds, ticks::form(&(transform * path), mode), ink);
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let is_plain = self.frame.opacity == 1.0 && !self.frame.is_mixed;
        let (bounds, ink) = (props.transform.transform_rect_bbox(pixels), self.faded(Ink::Picture));
        if let Some(shape) = self.shape(bounds, ink, keeps_rectangles(props.transform))
            && is_plain
            && matches!(image, Image::Raster(_))
        {
            shape.is_solid = shape.is_rectangle && pictures::is_opaque(&image);
            shape.placement = Some(Box::new(Placement::of(&image, props.transform)));
        }
    }

    fn push_clip_rect(&mut self, rect: &Rect) {
        self.clip(*rect, true);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let bounds = clip.path.control_box();
        let is_full = || (clip.path.area().abs() / bounds.area() - 1.0).abs() < 0.001;
        let is_rectangle = clip.path.elements().len() <= 6 && is_full();
        // Such glyphs show whatever is painted through them, which only a probe can tell.
        let is_sparse = || clip.path.area().abs() < bounds.area() * 0.7;
        if let Some(stencil) = self.stencil(bounds).filter(|_| is_sparse()) {
            for glyph in &mut self.scene.glyphs[stencil] {
                glyph.ink = Ink::Mixed;
            }
        }
        self.clip(bounds, is_rectangle);
    }

    fn pop_clip(&mut self) {
        self.pop_frame();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.outer_frames.push(self.frame);
        self.frame.opacity *= opacity;
        self.frame.is_mixed |= is_mixed(mask.as_ref(), blend);
    }

    fn pop_transparency_group(&mut self) {
        self.pop_frame();
    }

    fn begin_marked_content(&mut self, tag: &[u8], properties: Option<&Dict<'_>>) {
        let actual = properties.and_then(|entries| entries.get::<object::String>("ActualText"));
        let outer_mcid = self.spans.last().and_then(|span| span.mcid);
        self.spans.push(Span {
            first_glyph: self.scene.glyphs.len(),
            actual_text: actual.map(|text| script::decode(text.as_bytes())),
            mcid: properties.and_then(|entries| entries.get("MCID")).or(outer_mcid),
            is_off: self.is_off() || self.layers.hides_content(tag, properties),
        });
    }

    fn end_marked_content(&mut self) {
        if let Some(Span { first_glyph, actual_text: Some(actual), .. }) = self.spans.pop() {
            claims::weigh_actual_text(&actual, first_glyph, &mut self.scene);
        }
    }
}
