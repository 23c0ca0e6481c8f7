//! What a shape's properties make of it: its form, its paint, and how it holds its text.

use document::Fault;

use super::slide::Slide;
use super::{charge, path};
use crate::office::art::{Properties, property};
use crate::office::drawing::{
    Body, Caption, Figure, Format, Frame, Image, Line, Outline, Paint, Picture, Presence, Rect,
    Scene, Shades, Text, UNITS_IN_POINT,
};
use crate::pictures::View;
use crate::reading::Reading;

const WRAPPING: u16 = 0x085;
const NO_WRAPPING: u32 = 2;
const ANCHOR: u16 = 0x087;
const FLOW: u16 = 0x088;
const FONT_TURN: u16 = 0x089;
const IS_WORD_ART: u16 = 0x0f1;
const CLEAR_COLOUR: u16 = 0x107;
const CONTRAST: u16 = 0x108;
const BRIGHTNESS: u16 = 0x109;
const IS_GREY: u16 = 0x13d;
const IS_BLACK_AND_WHITE: u16 = 0x13e;
const ADJUSTMENT: u16 = 0x147;
/// Adjustments are in these parts of a side.
const WHOLE_SIDE: f32 = 21_600.0;
const LINE_COLOUR: u16 = 0x1c0;
const LINE_OPACITY: u16 = 0x1c1;
const LINE_WIDTH: u16 = 0x1cb;
/// Each is 0 for a plain line: its paint, its strands and its dashes.
const LINE_PATTERNS: [u16; 3] = [0x1c4, 0x1cd, 0x1ce];
const HAS_LINE: u16 = 0x1fc;
const HAS_SHADOW: u16 = 0x23e;
const HAS_DEPTH: u16 = 0x2bc;

/// Types of fill.
const TEXTURE: u32 = 2;
const PICTURE: u32 = 3;
const BACKGROUND: u32 = 9;
const PICTURE_FRAME: u16 = 75;

impl<'a> Slide<'a> {
    pub(super) fn figure(
        &self,
        form: u16,
        properties: &Properties,
        frame: Option<Frame>,
        presence: Presence,
        scene: &Scene<'a>,
    ) -> Figure<'a> {
        let picture = properties.get(property::PICTURE).filter(|number| *number != 0);
        let fill = match properties.flag(property::IS_FILLED) {
            Some(false) => None,
            None if form == PICTURE_FRAME => None,
            // Programs differ on a shape that says nothing of its fill.
            None if properties.get(property::FILL_COLOUR).is_none() => {
                Some(Paint::Shades(Shades::from(properties.fill(true, &self.scheme)).in_places()))
            }
            _ if properties.get(property::FILL_TYPE) == Some(BACKGROUND) => {
                Some(scene.background_fill())
            }
            _ => Some(self.paint(properties)),
        };
        Figure {
            frame,
            outline: outline(form, properties, frame),
            has_sharp_edges: properties.flag(HAS_DEPTH) != Some(true),
            fill,
            image: picture.map(|number| self.image(number, properties, frame)),
            line: self.line(properties),
            presence,
        }
    }

    pub(super) fn paint(&self, properties: &Properties) -> Paint<'a> {
        let kind = properties.get(property::FILL_TYPE);
        let is_filled = properties.flag(property::IS_FILLED).unwrap_or(true);
        match properties.get(property::FILL_PICTURE).and_then(|at| self.deck.picture_part(at)) {
            Some(part) if is_filled && matches!(kind, Some(TEXTURE | PICTURE)) => {
                Paint::Picture(Picture {
                    part,
                    crop: (kind == Some(PICTURE)).then_some(Rect::sized(1.0, 1.0)),
                    opacity: opacity(properties, property::FILL_OPACITY),
                    is_recoloured: is_recoloured(properties),
                })
            }
            _ => Paint::Shades(properties.fill(true, &self.scheme).into()),
        }
    }

    fn image(&self, number: u32, properties: &Properties, frame: Option<Frame>) -> Image<'a> {
        let part = self.deck.picture_part(number);
        let crop = properties.crop();
        let paint = |part| Picture {
            part,
            crop: Some(crop.into()),
            opacity: 1.0,
            is_recoloured: is_recoloured(properties),
        };
        Image {
            part,
            paint: part.filter(|_| properties.get(CLEAR_COLOUR).is_none()).map(paint),
            view: View::new(crop, frame.map(Frame::extent)),
        }
    }

    fn line(&self, properties: &Properties) -> Option<Line> {
        let is_unbroken =
            LINE_PATTERNS.iter().all(|number| properties.get(*number).unwrap_or(0) == 0);
        let colour = properties.colour(LINE_COLOUR, 0, &self.scheme).filter(|_| is_unbroken);
        let shades = colour.map_or(Shades::UNKNOWN, Shades::from);
        (properties.flag(HAS_LINE) != Some(false)).then(|| Line {
            width: length(properties, LINE_WIDTH).unwrap_or(0.0),
            shades: shades.faded(opacity(properties, LINE_OPACITY)),
            is_unbroken,
        })
    }
}

pub(super) fn body(properties: &Properties, figure: &Figure) -> Body {
    let anchor = properties.get(ANCHOR).unwrap_or(0);
    let is_turned = [FLOW, FONT_TURN].iter().any(|way| properties.get(*way).unwrap_or(0) != 0);
    let inset = |side: usize| {
        length(properties, property::INSETS[side]).unwrap_or(Body::USUAL.insets[side])
    };
    Body {
        insets: std::array::from_fn(inset),
        anchor: match anchor {
            1 | 4 => 0.5,
            2 | 5 | 7 | 9 => 1.0,
            _ => 0.0,
        },
        is_centred: matches!(anchor, 3..=5 | 8 | 9),
        wraps: properties.get(WRAPPING) != Some(NO_WRAPPING),
        // The letters of a shape without a fill cast its shadow.
        has_relief: properties.flag(HAS_SHADOW) == Some(true) && !figure.is_filled(),
        may_be_anywhere: is_turned || matches!(figure.outline, Outline::Open | Outline::Solid),
        ..Body::USUAL
    }
}

/// Words that are stretched over a shape's box. They take its fill and its line from it.
pub(super) fn word_art<'a>(
    properties: &Properties,
    figure: &mut Figure<'a>,
    reading: &mut Reading,
) -> Result<Option<Caption<'a>>, Fault> {
    if properties.flag(IS_WORD_ART) != Some(true) {
        return Ok(None);
    }
    let words = properties.text(property::ART_TEXT).replace("\r\n", "\n").replace('\r', "\n");
    let lines = words.lines().count();
    charge(words.len() + lines * Text::COST_OF_RUN, reading)?;
    let mut look = Format::plain().look;
    look.style.is_struck = properties.flag(property::IS_ART_STRUCK) == Some(true);
    let mut text = Text::plain(&words, look);
    figure.give_paint_to(&mut text);
    let has_relief =
        [HAS_SHADOW, HAS_DEPTH].iter().any(|flag| properties.flag(*flag) == Some(true));
    let body = Body { insets: [0.0; 4], has_relief, may_be_anywhere: true, ..Body::USUAL };
    Ok(Some(Caption { text, body, address: None, rank: None }))
}

fn outline(form: u16, properties: &Properties, frame: Option<Frame>) -> Outline {
    let is_box = || frame.is_some_and(|frame| path::goes_round(properties, frame.size));
    let name = match form {
        1 | 202 if is_box() => "rect",
        _ if path::is_stated(properties) => "",
        1 | PICTURE_FRAME | 109 | 202 => "rect",
        2 | 176 => "roundRect",
        3 | 120 => "ellipse",
        4 | 110 => "diamond",
        5 => "triangle",
        _ => "",
    };
    Outline::preset(name, properties.get(ADJUSTMENT).map(|value| value as i32 as f32 / WHOLE_SIDE))
}

fn is_recoloured(properties: &Properties) -> bool {
    properties.fraction(CONTRAST).is_some_and(|contrast| contrast != 1.0)
        || properties.get(BRIGHTNESS).is_some_and(|brightness| brightness != 0)
        || [IS_GREY, IS_BLACK_AND_WHITE].iter().any(|flag| properties.flag(*flag) == Some(true))
}

fn opacity(properties: &Properties, number: u16) -> f32 {
    properties.fraction(number).unwrap_or(1.0).clamp(0.0, 1.0)
}

/// In points.
fn length(properties: &Properties, number: u16) -> Option<f32> {
    properties.get(number).map(|length| length as i32 as f32 / UNITS_IN_POINT)
}
