//! A DrawingML colour: a base, and changes that are made to it in turn.

use super::Theme;
use crate::colour::Colour;
use crate::office::xml::Node;

/// Angles are in 60,000ths of a degree.
const FULL_TURN: f32 = 360.0 * 60_000.0;
/// A colour with more changes is not understood.
const MAX_CHANGES: usize = 16;

pub(super) struct Formula {
    base: Base,
    changes: Vec<Change>,
}

enum Base {
    Fixed(Colour),
    Scheme(String),
    /// `phClr`: the colour that the reference to a theme's fill gives.
    Given,
}

#[derive(Clone, Copy)]
enum Change {
    Opacity(Linear),
    Hue(Linear),
    Saturation(Linear),
    Lightness(Linear),
    /// Of the light in each of red, green and blue.
    Light(Linear),
    Grey,
}

/// A value times a factor, plus an offset.
#[derive(Clone, Copy)]
struct Linear {
    factor: f32,
    offset: f32,
}

impl Linear {
    fn of(self, value: f32) -> f32 {
        value * self.factor + self.offset
    }
}

impl Formula {
    /// The colour among an element's children.
    pub(super) fn inside(holder: &Node) -> Option<Self> {
        let node = holder.children.iter().find(|child| child.name.ends_with("Clr"))?;
        let base = match node.name {
            "srgbClr" => Base::Fixed(Colour::from_hex(node.get("val")?)?),
            "schemeClr" if node.get("val")? == "phClr" => Base::Given,
            "schemeClr" => Base::Scheme(node.get("val")?.into()),
            "sysClr" => Base::Fixed(system(node)?),
            "prstClr" => Base::Fixed(preset(node.get("val")?)?),
            "scrgbClr" => {
                let channel = |name| node.share(name).map(from_light);
                Base::Fixed(Colour([channel("r")?, channel("g")?, channel("b")?, 1.0]))
            }
            "hslClr" => {
                let hsl = Hsl {
                    hue: node.number("hue")? as f32 / FULL_TURN,
                    saturation: node.share("sat")?,
                    lightness: node.share("lum")?,
                };
                Base::Fixed(hsl.colour(1.0))
            }
            _ => return None,
        };
        let changes: Vec<Change> = node.elements().map(Change::parse).collect::<Option<_>>()?;
        (changes.len() <= MAX_CHANGES).then_some(Self { base, changes })
    }

    pub(super) fn colour(&self, theme: &Theme, given: Option<Colour>) -> Option<Colour> {
        let base = match &self.base {
            Base::Fixed(colour) => *colour,
            Base::Scheme(name) => theme.by_name(name)?,
            Base::Given => given?,
        };
        Some(self.changes.iter().fold(base, |colour, change| change.apply(colour)))
    }
}

impl Change {
    fn parse(node: &Node) -> Option<Self> {
        let value = node.share("val");
        let turns = node.number("val").map(|angle| angle as f32 / FULL_TURN);
        let set = |offset| Linear { factor: 0.0, offset };
        let times = |factor| Linear { factor, offset: 0.0 };
        let plus = |offset| Linear { factor: 1.0, offset };
        Some(match node.name {
            "alpha" => Self::Opacity(set(value?)),
            "alphaMod" => Self::Opacity(times(value?)),
            "alphaOff" => Self::Opacity(plus(value?)),
            "hue" => Self::Hue(set(turns?)),
            "hueMod" => Self::Hue(times(value?)),
            "hueOff" => Self::Hue(plus(turns?)),
            "comp" => Self::Hue(plus(0.5)),
            "sat" => Self::Saturation(set(value?)),
            "satMod" => Self::Saturation(times(value?)),
            "satOff" => Self::Saturation(plus(value?)),
            "lum" => Self::Lightness(set(value?)),
            "lumMod" => Self::Lightness(times(value?)),
            "lumOff" => Self::Lightness(plus(value?)),
            "shade" => Self::Light(times(value?)),
            "tint" => Self::Light(Linear { factor: value?, offset: 1.0 - value? }),
            "inv" => Self::Light(Linear { factor: -1.0, offset: 1.0 }),
            "gray" => Self::Grey,
            _ => return None,
        })
    }

    fn apply(self, colour: Colour) -> Colour {
        let Colour([red, green, blue, opacity]) = colour;
        let mut hsl = Hsl::of(colour);
        match self {
            Self::Hue(change) => hsl.hue = change.of(hsl.hue),
            Self::Saturation(change) => hsl.saturation = change.of(hsl.saturation),
            Self::Lightness(change) => hsl.lightness = change.of(hsl.lightness),
            Self::Opacity(change) => {
                return Colour([red, green, blue, change.of(opacity).clamp(0.0, 1.0)]);
            }
            Self::Light(change) => {
                let changed = |channel| from_light(change.of(to_light(channel)));
                return Colour([changed(red), changed(green), changed(blue), opacity]);
            }
            Self::Grey => {
                let grey = 0.22 * red + 0.72 * green + 0.06 * blue;
                return Colour([grey, grey, grey, opacity]);
            }
        }
        hsl.colour(opacity)
    }
}

/// A colour moved towards white by a tint up to 1, or towards black by one down to -1.
///
/// That is a spreadsheet's `tint`. Word's `themeTint` is `1 - byte / 255`, and its `themeShade` is
/// `byte / 255 - 1`.
pub(in crate::office) fn tinted(colour: Colour, tint: f32) -> Colour {
    let tint = if tint.is_nan() { 0.0 } else { tint.clamp(-1.0, 1.0) };
    Change::Lightness(Linear { factor: 1.0 - tint.abs(), offset: tint.max(0.0) }).apply(colour)
}

/// Each from 0 to 1.
struct Hsl {
    hue: f32,
    saturation: f32,
    lightness: f32,
}

impl Hsl {
    fn of(Colour([red, green, blue, _]): Colour) -> Self {
        let (least, most) = (red.min(green).min(blue), red.max(green).max(blue));
        let (chroma, lightness) = (most - least, (most + least) / 2.0);
        if chroma < f32::EPSILON {
            return Self { hue: 0.0, saturation: 0.0, lightness };
        }
        let sixths = if most == red {
            (green - blue) / chroma
        } else if most == green {
            (blue - red) / chroma + 2.0
        } else {
            (red - green) / chroma + 4.0
        };
        let saturation = chroma / (1.0 - (2.0 * lightness - 1.0).abs()).max(chroma);
        Self { hue: (sixths / 6.0).rem_euclid(1.0), saturation, lightness }
    }

    fn colour(&self, opacity: f32) -> Colour {
        let lightness = self.lightness.clamp(0.0, 1.0);
        let reach = self.saturation.clamp(0.0, 1.0) * lightness.min(1.0 - lightness);
        let channel = |phase: f32| {
            let twelfths = (phase + self.hue * 12.0).rem_euclid(12.0);
            lightness - reach * (twelfths - 3.0).min(9.0 - twelfths).clamp(-1.0, 1.0)
        };
        Colour([channel(0.0), channel(8.0), channel(4.0), opacity])
    }
}

/// The light that an sRGB channel gives.
fn to_light(channel: f32) -> f32 {
    if channel <= 0.04045 { channel / 12.92 } else { ((channel + 0.055) / 1.055).powf(2.4) }
}

fn from_light(light: f32) -> f32 {
    let light = light.clamp(0.0, 1.0);
    if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// The viewer's system decides, and `lastClr` only says what the author's did.
fn system(node: &Node) -> Option<Colour> {
    Colour::from_hex(match node.get("val")? {
        "window" => "FFFFFF",
        "windowText" => "000000",
        _ => node.get("lastClr")?,
    })
}

/// The presets are the named colours of CSS, some with a shortened first word.
fn preset(name: &str) -> Option<Colour> {
    let spelt_out =
        [("dk", "dark"), ("lt", "light"), ("med", "medium")].iter().find_map(|(short, long)| {
            let rest =
                name.strip_prefix(short).filter(|rest| rest.starts_with(char::is_uppercase))?;
            Some(format!("{long}{rest}"))
        });
    let (red, green, blue) =
        cssparser::color::parse_named_color(spelt_out.as_deref().unwrap_or(name)).ok()?;
    Some(Colour([red, green, blue, u8::MAX].map(|channel| f32::from(channel) / 255.0)))
}
