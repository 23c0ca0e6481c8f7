//! A renderer of single points. It paints each twice: with one glyph, and without it.

use std::collections::HashSet;
use std::mem;
use std::ops::Range;

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::pattern::{Pattern, ShadingPattern, TilingPattern};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Device, DrawMode, DrawProps, FillRule, Image, ImageDrawProps, MaskType,
    Paint, SoftMask,
};
use hayro::hayro_syntax::object::Dict;
use hayro::kurbo::{BezPath, ParamCurveNearest, Point, Rect, Shape};

use super::area::Area;
use super::blend::{self, CLEAR};
use super::drawing::Numbering;
use super::layers::Layers;
use super::pictures::{Need, Pictures, Placement};
use super::samples::{Sample, Samples};
use crate::colour::Colour;

/// In points. A thinner stroke hides no letter, and is the ground of none.
const HAIRLINE: f64 = 1.0;
/// Masks and patterns may hold more of them.
const MAX_NESTING: usize = 6;
/// A shading is sampled on a grid with so many cells along its longer side.
const SHADING_CELLS: f64 = 96.0;
/// What finding the nearest point of a curve costs, in steps.
const STROKE_STEPS: usize = 20;
/// What playing a mask, a pattern or a shading costs, in steps.
const NESTED_STEPS: usize = 20_000;

/// What a probe shares with those of its masks and patterns.
pub(super) struct Means<'m> {
    pub(super) pictures: &'m mut Pictures,
    pub(super) layers: &'m Layers,
    /// The steps that are left, each about one comparison of a point with a piece of a path.
    pub(super) steps: usize,
    /// Whether a picture was painted without its own pixels.
    pub(super) has_guessed: bool,
}

struct Clip {
    area: Area,
    /// The samples of the glyphs whose outlines it is.
    stencil: Range<usize>,
}

struct Group<'a> {
    opacity: f32,
    mask: Option<SoftMask<'a>>,
    blend: BlendMode,
}

pub(super) struct Probe<'p, 'm, 'a> {
    pub(super) samples: Samples,
    means: &'p mut Means<'m>,
    /// The glyphs that are painted as shapes. In a mask or a pattern, all are.
    signs: HashSet<usize>,
    nesting: usize,
    numbering: Numbering,
    /// The glyphs that were last drawn without paint, and may become a clip.
    unpainted: Range<usize>,
    clips: Vec<Clip>,
    /// `None` for a group that changes nothing.
    groups: Vec<Option<Group<'a>>>,
    /// For each open sequence of marked content, whether it is in a layer that is off.
    spans: Vec<bool>,
}

impl<'p, 'm, 'a> Probe<'p, 'm, 'a> {
    pub(super) fn new(
        samples: Vec<Sample>,
        signs: HashSet<usize>,
        means: &'p mut Means<'m>,
    ) -> Self {
        Self {
            samples: Samples::new(samples),
            means,
            signs,
            nesting: 0,
            numbering: Numbering::default(),
            unpainted: 0..0,
            clips: Vec::new(),
            groups: Vec::new(),
            spans: Vec::new(),
        }
    }

    /// Forgets the marked content that a stream has left open.
    pub(super) fn end_stream(&mut self) {
        self.spans.clear();
    }

    /// Paints a glyph that no instruction draws.
    pub(super) fn paint_stand_in(&mut self, number: usize, colour: Colour) {
        for index in self.samples.of_glyphs(number..number + 1) {
            self.samples.paint(index, colour, CLEAR, BlendMode::Normal);
        }
    }

    /// `is_own` says that the colour is that of the sample's own glyph.
    fn put(&mut self, index: usize, colour: Colour, mode: BlendMode, is_own: bool) {
        let is_own = is_own || self.clips.iter().any(|clip| clip.stencil.contains(&index));
        self.samples.paint(index, colour, if is_own { CLEAR } else { colour }, mode);
    }

    fn spend(&mut self, steps: usize) -> bool {
        self.means.steps = self.means.steps.saturating_sub(steps);
        self.means.steps > 0
    }

    /// The samples within these bounds that the clips let through.
    fn within(&mut self, bounds: Rect) -> Vec<usize> {
        let mut near = self.samples.level_with(bounds).to_vec();
        if !self.spend(near.len()) {
            return Vec::new();
        }
        near.retain(|&index| bounds.contains(self.samples.point(index)));
        self.unclipped(near)
    }

    fn unclipped(&mut self, mut indices: Vec<usize>) -> Vec<usize> {
        if indices.is_empty() || self.spans.last() == Some(&true) {
            return Vec::new();
        }
        let elements: usize = self.clips.iter().map(|clip| clip.area.edges.len()).sum();
        if !self.spend(indices.len().saturating_mul(elements)) {
            return Vec::new();
        }
        for clip in &self.clips {
            indices.retain(|&index| {
                clip.stencil.contains(&index) || clip.area.contains(self.samples.point(index))
            });
        }
        indices
    }

    /// The colours that `play` paints on nothing at these points.
    fn nested(
        &mut self,
        points: Vec<Point>,
        play: impl FnOnce(&mut Probe<'_, 'm, 'a>),
    ) -> Vec<Colour> {
        let is_affordable = self.spend(NESTED_STEPS) && self.nesting < MAX_NESTING;
        let samples = points.into_iter().map(|point| Sample::new(point, None, Need::Suspicion));
        let mut probe = Probe::new(samples.collect(), HashSet::new(), self.means);
        probe.nesting = self.nesting + 1;
        if is_affordable {
            play(&mut probe);
        }
        probe.samples.finish().iter().map(|sample| sample.without).collect()
    }

    fn points(&self, indices: &[usize]) -> Vec<Point> {
        indices.iter().map(|&index| self.samples.point(index)).collect()
    }

    /// How much the mask lets through at each of these samples.
    fn opacities(&mut self, indices: &[usize], mask: Option<&SoftMask<'a>>) -> Vec<f32> {
        let Some(mask) = mask.filter(|_| !indices.is_empty()) else {
            return vec![1.0; indices.len()];
        };
        let backdrop = Colour(mask.background_color().to_rgba().components());
        let opacity = |colour: Colour| {
            let share = match mask.mask_type() {
                MaskType::Luminosity => blend::lightness(colour.over(backdrop)),
                MaskType::Alpha => colour.0[3],
            };
            let mut byte = [(share * 255.0).round() as u8];
            if let Some(function) = mask.transfer_function() {
                function.apply_to(&mut byte);
            }
            f32::from(byte[0]) / 255.0
        };
        self.nested(self.points(indices), |probe| mask.interpret(probe))
            .into_iter()
            .map(opacity)
            .collect()
    }

    fn colours(&mut self, indices: &[usize], paint: &Paint<'a>) -> Vec<Colour> {
        match paint {
            Paint::Color(colour) => vec![Colour(colour.to_rgba().components()); indices.len()],
            Paint::Pattern(pattern) => match &**pattern {
                Pattern::Shading(shading) if self.spend(NESTED_STEPS) => {
                    shaded(&self.points(indices), shading)
                }
                Pattern::Shading(_) => Vec::new(),
                Pattern::Tiling(tiling) => {
                    let points =
                        indices.iter().map(|&index| in_tile(self.samples.point(index), tiling));
                    let colours = self.nested(points.collect(), |probe| {
                        tiling.interpret(probe, tiling.matrix);
                    });
                    colours.into_iter().map(|colour| blend::faded(colour, tiling.opacity)).collect()
                }
            },
        }
    }

    fn paint(&mut self, indices: &[usize], props: &DrawProps<'a>, is_own: bool) {
        if indices.is_empty() {
            return;
        }
        let colours = self.colours(indices, &props.paint);
        let opacities = self.opacities(indices, props.soft_mask.as_ref());
        for ((&index, colour), opacity) in indices.iter().zip(colours).zip(opacities) {
            self.put(index, blend::faded(colour, opacity), props.blend_mode, is_own);
        }
    }
}

/// The point of the pattern's first tile that looks like this one.
fn in_tile(point: Point, tiling: &TilingPattern) -> Point {
    let offset = tiling.matrix.inverse() * point - tiling.bbox.origin();
    let within =
        (offset.x.rem_euclid(tiling.x_step.into()), offset.y.rem_euclid(tiling.y_step.into()));
    tiling.matrix * (tiling.bbox.origin() + within)
}

fn shaded(points: &[Point], shading: &ShadingPattern) -> Vec<Colour> {
    let around = points.iter().map(|&point| Rect::from_center_size(point, (1.0, 1.0)));
    let bounds = around.reduce(|all, one| all.union(one)).unwrap_or_default();
    let scale = (SHADING_CELLS / bounds.size().max_side()).min(1.0);
    let mut cells = Vec::new();
    let (width, _, to_page) =
        shading.encode().sample_texture(bounds, scale as f32, |cell| cells.push(cell));
    let to_cells = to_page.inverse();
    let colour = |&point: &Point| {
        let cell = to_cells * point;
        let index =
            (cell.y as usize).saturating_mul(width as usize).saturating_add(cell.x as usize);
        let is_clipped =
            shading.shading.clip_path.as_ref().is_some_and(|clip| !clip.contains(point));
        cells.get(index).filter(|_| !is_clipped).map_or(CLEAR, |&channels| Colour(channels))
    };
    points.iter().map(colour).collect()
}

impl<'a> Device<'a> for Probe<'_, '_, 'a> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let first = self.numbering.first(run, props.transform, mode);
        if matches!(mode, DrawMode::Invisible) {
            let start = if self.unpainted.end == first { self.unpainted.start } else { first };
            self.unpainted = start..first + run.glyphs().len();
            return;
        }
        for (number, glyph) in (first..).zip(run.glyphs()) {
            if self.nesting == 0 && !self.signs.contains(&number) {
                continue;
            }
            let transform = props.transform * glyph.transform();
            match &**glyph {
                Glyph::Outline(outline) => {
                    let path = transform * outline.outline();
                    let area = Area::new(&path, FillRule::NonZero);
                    let mut hit = self.within(path.control_box());
                    hit.retain(|&index| {
                        self.samples.glyph(index) != Some(number)
                            && area.contains(self.samples.point(index))
                    });
                    self.paint(&hit, &props, false);
                }
                Glyph::Type3(_) => {
                    let mut hit = self
                        .within(transform.transform_rect_bbox(Rect::new(0.0, 0.0, 800.0, 800.0)));
                    hit.retain(|&index| self.samples.glyph(index) != Some(number));
                    self.paint(&hit, &props, false);
                }
            }
        }
        // A stroke leaves part of the fill to be seen.
        let step = if matches!(mode, DrawMode::Stroke(_)) { 2 } else { 1 };
        let own = self.samples.of_glyphs(first..first + run.glyphs().len()).step_by(step).collect();
        let own = self.unclipped(own);
        self.paint(&own, &props, true);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let reach = match mode {
            DrawMode::Stroke(stroke) => {
                f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt() / 2.0
            }
            _ => 0.0,
        };
        let mut hit = self
            .within(props.transform.transform_rect_bbox(path.control_box()).inflate(reach, reach));
        if hit.is_empty() {
            return;
        }
        let path = props.transform * path;
        match mode {
            DrawMode::Fill(rule) | DrawMode::FillAndStroke(rule, _) => {
                let area = Area::new(&path, *rule);
                if !self.spend(hit.len().saturating_mul(area.edges.len())) {
                    return;
                }
                hit.retain(|&index| area.contains(self.samples.point(index)));
            }
            DrawMode::Stroke(stroke) if reach * 2.0 >= HAIRLINE && stroke.dash_array.is_empty() => {
                if !self.spend(hit.len().saturating_mul(path.elements().len() * STROKE_STEPS)) {
                    return;
                }
                hit.retain(|&index| {
                    let point = self.samples.point(index);
                    path.segments().any(|segment| {
                        // A line that ends flat does not reach past its ends.
                        let nearest = segment.nearest(point, 0.1);
                        nearest.distance_sq <= reach * reach && nearest.t > 0.0 && nearest.t < 1.0
                    })
                });
            }
            _ => return,
        }
        self.paint(&hit, &props, false);
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let hit = self.within(props.transform.transform_rect_bbox(pixels));
        let Some(need) = hit.iter().map(|&index| self.samples.need(index)).max() else { return };
        let placement = Placement::of(&image, props.transform);
        self.means.pictures.load(&image, &placement, need);
        let is_known = self.means.pictures.knows(&placement);
        self.means.has_guessed |= !is_known;
        let mut paints = Vec::new();
        if let Image::Stencil(stencil) = &image
            && is_known
            && self.spend(pixels.area() as usize)
        {
            // The interpreter gives a stencil's paint only together with its pixels.
            stencil.with_stencil(|_, paint| paints = self.colours(&hit, paint), None);
        }
        for (position, &index) in hit.iter().enumerate() {
            let pixel = self
                .means
                .pictures
                .colour(&placement, self.samples.point(index), need)
                .unwrap_or(CLEAR);
            let colour =
                paints.get(position).map_or(pixel, |&paint| blend::faded(paint, pixel.0[3]));
            self.put(index, colour, BlendMode::Normal, false);
        }
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let stencil = self.samples.of_glyphs(mem::take(&mut self.unpainted));
        self.clips.push(Clip { area: Area::new(&clip.path, clip.fill), stencil });
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        is_isolated: bool,
        _: bool,
    ) {
        let matters = is_isolated || opacity < 1.0 || mask.is_some() || blend != BlendMode::Normal;
        if matters {
            self.samples.open_group();
        }
        self.groups.push(matters.then_some(Group { opacity, mask, blend }));
    }

    fn pop_transparency_group(&mut self) {
        let Some(Some(group)) = self.groups.pop() else { return };
        let painted = self.samples.close_group();
        let indices: Vec<usize> = painted.keys().copied().collect();
        let opacities = self.opacities(&indices, group.mask.as_ref());
        for ((index, colours), opacity) in painted.into_iter().zip(opacities) {
            let [with, without] =
                colours.map(|colour| blend::faded(colour, opacity * group.opacity));
            self.samples.paint(index, with, without, group.blend);
        }
    }

    fn begin_marked_content(&mut self, tag: &[u8], properties: Option<&Dict<'_>>) {
        self.spans.push(
            self.spans.last() == Some(&true) || self.means.layers.hides_content(tag, properties),
        );
    }

    fn end_marked_content(&mut self) {
        self.spans.pop();
    }
}
