//! How much an outline looks like a letter, going by the standard fonts.

use std::collections::HashMap;

use hayro::hayro_interpret::font::StandardFont;
use hayro::kurbo::{self, BezPath, PathEl, Point, Shape};
use skrifa::outline::OutlinePen;
use skrifa::{DrawMemory, Font, GlyphId, ScalerFont};

/// The distance up to which an outline passes for a letter.
pub(super) const ALIKE: f64 = 0.075;
/// An outline is compared by so many points along it.
const POINTS: usize = 48;
/// In thousandths of the font's size. A narrower or flatter sign is not stretched to a square.
const MIN_EXTENT: f64 = 350.0;
/// No letter's outline has more parts.
const MAX_ELEMENTS: usize = 1000;
const MODELS: [StandardFont; 7] = [
    StandardFont::Helvetica,
    StandardFont::HelveticaBold,
    StandardFont::HelveticaOblique,
    StandardFont::TimesRoman,
    StandardFont::TimesBold,
    StandardFont::TimesItalic,
    StandardFont::Courier,
];

/// Points along an outline, as shares of its extent from its middle.
pub(super) struct Contour(Vec<Point>);

impl Contour {
    pub(super) fn of(font: &Font, glyph: GlyphId) -> Option<Self> {
        let elements = outline(font, glyph)?;
        if !matches!(elements[..], [PathEl::MoveTo(_), ..]) || elements.len() > MAX_ELEMENTS {
            return None;
        }
        let mut path = BezPath::new();
        kurbo::flatten(elements, 5.0, |element| path.push(element));
        let (bounds, step) = (path.control_box(), path.perimeter(1.0) / POINTS as f64);
        let (width, height) = (bounds.width().max(MIN_EXTENT), bounds.height().max(MIN_EXTENT));
        let (mut points, mut ahead) = (Vec::new(), 0.0);
        for segment in path.segments() {
            let line = segment.as_line()?;
            while ahead < line.length() && points.len() < POINTS {
                let offset = line.p0.lerp(line.p1, ahead / line.length()) - bounds.center();
                points.push(Point::new(offset.x / width, offset.y / height));
                ahead += step;
            }
            ahead -= line.length();
        }
        (!points.is_empty()).then_some(Self(points))
    }

    /// The root of the mean square of how far each point is from the other contour.
    fn reach(&self, other: &Self) -> f64 {
        let nearest = |point: &Point| {
            other.0.iter().map(|near| point.distance_squared(*near)).fold(f64::MAX, f64::min)
        };
        (self.0.iter().map(nearest).sum::<f64>() / self.0.len() as f64).sqrt()
    }
}

/// The letters of the standard fonts, drawn when they are first needed.
#[derive(Default)]
pub(super) struct Models {
    fonts: Vec<Font>,
    letters: HashMap<char, Vec<Contour>>,
}

impl Models {
    /// To the nearest model of `text`, if that is one letter which the standard fonts have.
    pub(super) fn distance(&mut self, contour: &Contour, text: &str) -> Option<f64> {
        let letter: char = text.parse().ok()?;
        if self.fonts.is_empty() {
            self.fonts
                .extend(MODELS.iter().filter_map(|font| Font::new(font.get_font_data().0, 0)));
        }
        let models = self.letters.entry(letter).or_insert_with(|| {
            let model = |font: &Font| Contour::of(font, font.charmap().map_unicode(letter)?);
            self.fonts.iter().filter_map(model).collect()
        });
        models
            .iter()
            .map(|model| (contour.reach(model) + model.reach(contour)) / 2.0)
            .reduce(f64::min)
    }
}

/// In thousandths of the font's size. A damaged glyph has none.
pub(super) fn outline(font: &Font, glyph: GlyphId) -> Option<Vec<PathEl>> {
    let mut pen = Pen(Vec::new());
    let scaler = ScalerFont::unhinted(font.clone(), Some(1000.0));
    scaler.outline(glyph)?.draw(DrawMemory::Scratch, &mut pen).ok()?;
    Some(pen.0)
}

struct Pen(Vec<PathEl>);

fn point(x: f32, y: f32) -> Point {
    Point::new(x.into(), y.into())
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.push(PathEl::MoveTo(point(x, y)));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.push(PathEl::LineTo(point(x, y)));
    }

    fn quad_to(&mut self, x0: f32, y0: f32, x: f32, y: f32) {
        self.0.push(PathEl::QuadTo(point(x0, y0), point(x, y)));
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.push(PathEl::CurveTo(point(x0, y0), point(x1, y1), point(x, y)));
    }

    fn close(&mut self) {
        self.0.push(PathEl::ClosePath);
    }
}
