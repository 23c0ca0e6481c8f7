//! What a shape's attributes and its style make of it: its place, its paint, and how it holds its text.

use kurbo::{Affine, Point};

use super::{Deck, outline};
use crate::colour::Colour;
use crate::office::drawing::{
    Body, Figure, Frame, Line, Outline, Paint, Picture, Presence, Rect, Scene, Shades,
};
use crate::office::odt::styles::{Style, length, share};
use crate::office::theme::Fill;
use crate::office::xml::{Node, is_true};

/// The group of a style that holds a shape's properties.
pub(super) const GRAPHIC: &str = "graphic-properties";
/// As a share of the sides' lengths, how far from square a box's corners may be.
const MAX_SHEAR: f64 = 0.01;

pub(super) fn property<'a>(style: &Style<'a>, group: &str, name: &str) -> Option<&'a str> {
    style.levels(group).find_map(|(_, properties)| properties.get(name))
}

impl<'a> Deck<'a> {
    pub(super) fn figure(
        &'a self,
        shape: &Node,
        style: &Style<'a>,
        presence: Presence,
        scene: &Scene<'a>,
    ) -> Figure<'a> {
        let get = |name| property(style, GRAPHIC, name);
        let (frame, is_sheared) = frame(shape).unzip();
        let is_line = matches!(shape.name, "line" | "polyline" | "connector" | "measure");
        let unstated = (shape.name != "frame").then_some(Paint::Shades(Shades::UNKNOWN));
        let is_unbroken = get("stroke") == Some("solid");
        let line = |width| {
            let colour = get("stroke-color").and_then(Colour::from_hex);
            let opacity = get("stroke-opacity")
                .map_or(Some(1.0), |stated| share(stated).or(stated.parse().ok()));
            let shades = colour.zip(opacity).map_or(Shades::UNKNOWN, |(colour, opacity)| {
                Shades::from(colour).faded(opacity.clamp(0.0, 1.0))
            });
            Line { width, shades, is_unbroken }
        };
        let width = get("stroke-width").and_then(length).unwrap_or(0.0);
        let shows_background =
            get("fill") == Some("none") && is_true(get("fill-use-slide-background"));
        let fill = if shows_background {
            Some(scene.background_fill())
        } else {
            self.paint(style, GRAPHIC)
        };
        Figure {
            frame,
            outline: if is_sheared == Some(true) { Outline::Open } else { outline::of(shape) },
            has_sharp_edges: get("softedge-radius").and_then(length).is_none_or(|blur| blur == 0.0),
            fill: fill.or(unstated).filter(|_| !is_line),
            image: None,
            line: (get("stroke") != Some("none")).then(|| line(width)),
            presence,
        }
    }

    /// The fill that a style states in a group of its properties.
    pub(super) fn paint(&'a self, style: &Style<'a>, group: &str) -> Option<Paint<'a>> {
        let get = |name| property(style, group, name);
        let defined = |kind, name| self.master_styles.find(kind, get(name)?);
        let is_graded = get("opacity-name").is_some_and(|name| !name.is_empty());
        let opacity = get("opacity").and_then(share).unwrap_or(1.0).clamp(0.0, 1.0);
        let known = match get("fill") {
            Some("none") => Some(Paint::Shades(Shades::CLEAR)),
            Some("gradient") if !is_graded => {
                defined("gradient", "fill-gradient-name").map(|gradient| {
                    Paint::Shades(Shades::from(gradient_fill(gradient)).faded(opacity))
                })
            }
            Some("hatch") if !is_graded => defined("hatch", "fill-hatch-name").and_then(|hatch| {
                let lines = Shades::from(Colour::from_hex(hatch.get("color")?)?);
                let shades = if is_true(get("fill-hatch-solid")) {
                    lines.or(Colour::from_hex(get("fill-color")?)?.into())
                } else {
                    lines.in_places()
                };
                Some(Paint::Shades(shades.faded(opacity)))
            }),
            Some("bitmap") if !is_graded && get("repeat") != Some("no-repeat") => {
                let part =
                    defined("fill-image", "fill-image-name").and_then(|image| self.target(image));
                let crop = (get("repeat") == Some("stretch")).then_some(Rect::sized(1.0, 1.0));
                part.map(|part| {
                    Paint::Picture(Picture { part, crop, opacity, is_recoloured: false })
                })
            }
            _ => None,
        };
        known.or_else(|| Some(Paint::Shades(style.fill()?.into())))
    }
}

fn gradient_fill(gradient: &Node) -> Fill {
    let end = |side: &str| {
        let Colour([red, green, blue, _]) =
            Colour::from_hex(gradient.get(&format!("{side}-color"))?)?;
        let intensity = gradient.get(&format!("{side}-intensity")).and_then(share);
        let dimmed = |channel: f32| channel * intensity.unwrap_or(1.0).clamp(0.0, 1.0);
        Some(Colour([dimmed(red), dimmed(green), dimmed(blue), 1.0]))
    };
    let stops = gradient.elements().map(|stop| Colour::from_hex(stop.get("color-value")?));
    let colours: Option<Vec<Colour>> =
        [end("start"), end("end")].into_iter().chain(stops).take(256).collect();
    colours.map_or(Fill::Unknown, Fill::spanning)
}

/// A picture as a style shows it. Nothing if its opacity is not known.
pub(super) fn picture<'a>(part: &'a str, style: &Style) -> Option<Picture<'a>> {
    let get = |name| property(style, GRAPHIC, name);
    let is_usual = |name, usual| get(name).is_none_or(|value| value == usual);
    let is_cropped =
        get("clip").is_some_and(|sides| sides.contains(|digit| matches!(digit, '1'..='9')));
    // A crop of less than nothing leaves a rim empty.
    if get("clip").is_some_and(|sides| sides.contains('-')) {
        return None;
    }
    Some(Picture {
        part,
        crop: (!is_cropped && is_usual("mirror", "none")).then_some(Rect::sized(1.0, 1.0)),
        opacity: get("image-opacity").and_then(share).unwrap_or(1.0).clamp(0.0, 1.0),
        is_recoloured: !(is_usual("color-mode", "standard")
            && is_usual("color-inversion", "false")
            && is_usual("gamma", "100%")
            && ["luminance", "contrast", "red", "green", "blue"]
                .into_iter()
                .all(|name| is_usual(name, "0%"))),
    })
}

pub(super) fn body(shape: &Node, style: &Style, figure: &Figure) -> Body {
    let get = |name| property(style, GRAPHIC, name);
    let sides = ["padding-left", "padding-top", "padding-right", "padding-bottom"];
    let (across, down) = (get("textarea-horizontal-align"), get("textarea-vertical-align"));
    let angle = shape.child("enhanced-geometry").and_then(|form| form.get("text-rotate-angle"));
    let degrees =
        angle.map_or(Some(0.0), |angle| angle.trim_end_matches("deg").parse::<f32>().ok());
    let columns =
        style.levels(GRAPHIC).find_map(|(_, group)| group.child("columns")?.number("column-count"));
    let is_text_box = shape.child("text-box").is_some();
    Body {
        insets: sides.map(|side| get(side).or(get("padding")).and_then(length).unwrap_or(0.0)),
        anchor: anchor(down),
        is_centred: across == Some("center"),
        wraps: get("wrap-option") != Some("no-wrap") || is_text_box && across != Some("center"),
        columns: columns.unwrap_or(1).clamp(1, u8::MAX.into()) as f32,
        shrinks: is_true(get("shrink-to-fit")) || get("fit-to-size") == Some("shrink-to-fit"),
        // The letters of a shape without a fill cast its shadow.
        has_relief: get("shadow") == Some("visible") && (!figure.is_filled() || is_word_art(shape)),
        may_be_anywhere: is_vertical(style)
            || degrees.is_none()
            || !outline::places_text(shape, figure.outline)
            || across == Some("right")
            || down.is_none() && !is_text_box
            || is_true(get("fit-to-size"))
            || is_word_art(shape),
        turn: -degrees.unwrap_or(0.0).to_radians(),
        ..Body::USUAL
    }
}

/// The share of the spare height that lies above a text with this vertical alignment.
pub(super) fn anchor(alignment: Option<&str>) -> f32 {
    match alignment {
        Some("middle") => 0.5,
        Some("bottom") => 1.0,
        _ => 0.0,
    }
}

/// Whether its lines run down or up.
pub(super) fn is_vertical(style: &Style) -> bool {
    [GRAPHIC, "paragraph-properties", "table-cell-properties"].iter().any(|group| {
        property(style, group, "writing-mode").is_some_and(|mode| mode.starts_with(['t', 'b']))
    })
}

/// Whether its text is bent along its form, and takes its paint.
pub(super) fn is_word_art(shape: &Node) -> bool {
    shape.child("enhanced-geometry").is_some_and(|geometry| is_true(geometry.get("text-path")))
}

/// A shape's box, and whether it is sheared, so that the box only lies around it.
fn frame(shape: &Node) -> Option<(Frame, bool)> {
    let get = |name| shape.get(name).and_then(length);
    let own = if let (Some(width), Some(height)) = (get("width"), get("height")) {
        let [left, top] = ["x", "y"].map(|name| get(name).unwrap_or(0.0));
        Rect::around([[left, top], [left + width, top + height]])
    } else {
        Rect::around([[get("x1")?, get("y1")?], [get("x2")?, get("y2")?]])
    };
    let transform = transform(shape.get("transform").unwrap_or_default())?;
    let corners = own.corners().map(|[x, y]| transform * Point::new(x.into(), y.into()));
    let around =
        Frame::from(Rect::around(corners.map(|corner| [corner.x as f32, corner.y as f32])));
    let (across, down) = (corners[1] - corners[0], corners[3] - corners[0]);
    if across.dot(down).abs() > MAX_SHEAR * across.length() * down.length() {
        return Some((around, true));
    }
    let size = [across.length() as f32, down.length() as f32];
    let turn =
        if size[0] > 0.0 { across.angle() } else { down.angle() - std::f64::consts::FRAC_PI_2 };
    let geometry = shape.child("enhanced-geometry");
    let is_mirrored = |name| geometry.is_some_and(|geometry| is_true(geometry.get(name)));
    let flip = ["mirror-horizontal", "mirror-vertical"]
        .map(|name| if is_mirrored(name) { -1.0 } else { 1.0 });
    Some((Frame { size, turn: turn as f32, flip, ..around }, transform.determinant() < 0.0))
}

/// Its steps apply from the first to the last, and its angles go against the clock.
fn transform(steps: &str) -> Option<Affine> {
    let mut whole = Affine::IDENTITY;
    for (name, values) in steps.split(')').filter_map(|step| step.split_once('(')) {
        let values = values.split([' ', ',']).filter(|value| !value.is_empty());
        let number = |value: &str| value.parse::<f64>().ok().or(length(value).map(f64::from));
        let values: Vec<f64> = values.map(number).collect::<Option<_>>()?;
        let step = match (name.trim_matches([' ', ',']), &values[..]) {
            ("translate", &[x]) => Affine::translate((x, 0.0)),
            ("translate", &[x, y]) => Affine::translate((x, y)),
            ("scale", &[factor]) => Affine::scale(factor),
            ("scale", &[x, y]) => Affine::scale_non_uniform(x, y),
            ("rotate", &[angle]) => Affine::rotate(-angle),
            ("skewX", &[angle]) => Affine::skew(-angle.tan(), 0.0),
            ("skewY", &[angle]) => Affine::skew(0.0, -angle.tan()),
            ("matrix", _) => Affine::new(values.try_into().ok()?),
            _ => return None,
        };
        whole = step * whole;
    }
    whole.is_finite().then_some(whole)
}
