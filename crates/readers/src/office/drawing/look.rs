//! The formats of runs and paragraphs, each laid over those that it inherits.

use document::{Baseline, Style};

use super::geometry::length;
use super::shades::Shades;
use crate::office::theme::Theme;
use crate::office::xml::{Node, is_true};

/// In points, where nothing states a size.
const DEFAULT_SIZE: f32 = 18.0;
/// As a share of the size. Text that is shifted by less reads as level.
const MIN_SHIFT: f32 = 0.05;

/// How a run looks.
#[derive(Clone, Copy)]
pub(in crate::office) struct Look<'a> {
    /// In points.
    pub(in crate::office) size: f32,
    /// What is added after each letter, in points.
    pub(in crate::office) tracking: f32,
    pub(in crate::office) is_bold: bool,
    pub(in crate::office) is_capitals: bool,
    pub(in crate::office) style: Style,
    pub(in crate::office) fill: Shades,
    pub(in crate::office) outline: Shades,
    /// Of a shadow or a glow.
    pub(in crate::office) halo: Shades,
    pub(in crate::office) highlight: Shades,
    pub(in crate::office) font: &'a str,
    /// The font of characters in the private use area.
    pub(in crate::office) symbol_font: &'a str,
}

impl<'a> Look<'a> {
    /// Moves it up by a share of its size.
    pub(in crate::office) fn shift(&mut self, share: f32) {
        self.style.baseline = match share {
            MIN_SHIFT.. => Baseline::Raised,
            _ if share <= -MIN_SHIFT => Baseline::Lowered,
            _ => Baseline::Level,
        };
    }

    /// Takes over what an `rPr` or a `defRPr` states.
    pub(super) fn apply(&mut self, properties: &'a Node, theme: &'a Theme) {
        if let Some(size) = properties.number("sz") {
            self.size = size.max(0) as f32 / 100.0;
        }
        if let Some(tracking) = properties.number("spc") {
            self.tracking = tracking as f32 / 100.0;
        }
        if let Some(bold) = properties.get("b") {
            self.is_bold = is_true(Some(bold));
        }
        if let Some(capitals) = properties.get("cap") {
            self.is_capitals = capitals != "none";
        }
        if let Some(strike) = properties.get("strike") {
            self.style.is_struck = matches!(strike, "sngStrike" | "dblStrike");
        }
        if let Some(shift) = properties.share("baseline") {
            self.shift(shift);
        }
        self.fill = theme.fill(properties).map_or(self.fill, Shades::from);
        for child in properties.elements() {
            match child.name {
                "ln" => self.outline = theme.fill(child).map_or(self.outline, Shades::from),
                "effectLst" => self.halo = halo(child, theme),
                "highlight" => {
                    self.highlight = theme.colour(child).map_or(Shades::UNKNOWN, Shades::from)
                }
                "latin" => self.font = theme.font(child.get("typeface").unwrap_or_default()),
                "sym" => self.symbol_font = child.get("typeface").unwrap_or_default(),
                _ => {}
            }
        }
    }
}

/// The colours of the shadows and glows in an `effectLst`.
pub(super) fn halo(effects: &Node, theme: &Theme) -> Shades {
    let halos =
        effects.elements().filter(|effect| effect.name == "glow" || effect.name.ends_with("Shdw"));
    let colours = halos.map(|effect| theme.colour(effect).map_or(Shades::UNKNOWN, Shades::from));
    colours.reduce(Shades::or).unwrap_or(Shades::CLEAR)
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) enum Bullet<'a> {
    None,
    Picture,
    Sign(char),
    Number {
        /// The first numeral of its series.
        series: &'a str,
        /// What stands before and after the numeral.
        around: [&'a str; 2],
        start: i64,
    },
}

impl Bullet<'_> {
    /// Under a scheme such as `alphaLcParenR`. Other scripts' numerals are given as digits.
    pub(in crate::office) fn numbered(scheme: &str, start: i64) -> Self {
        let all = [("alphaLc", "a"), ("alphaUc", "A"), ("romanLc", "i"), ("romanUc", "I")];
        let series =
            all.iter().find(|(name, _)| scheme.starts_with(name)).map_or("1", |(_, first)| first);
        let around = if scheme.ends_with("ParenBoth") || scheme.starts_with("circleNum") {
            ["(", ")"]
        } else if scheme.ends_with("ParenR") {
            ["", ")"]
        } else if scheme.ends_with("Plain") {
            ["", ""]
        } else {
            ["", "."]
        };
        Self::Number { series, around, start }
    }
}

/// A distance between lines or paragraphs.
#[derive(Clone, Copy)]
pub(in crate::office) enum Spacing {
    Lines(f32),
    Points(f32),
}

impl Spacing {
    fn parse(holder: &Node) -> Option<Self> {
        match holder.child("spcPct") {
            Some(share) => share.share("val").map(Self::Lines),
            None => Some(Self::Points(holder.child("spcPts")?.number("val")? as f32 / 100.0)),
        }
    }

    pub(super) fn points(self, line: f32) -> f32 {
        match self {
            Self::Lines(lines) => lines * line,
            Self::Points(points) => points,
        }
        .max(0.0)
    }
}

/// How a paragraph looks.
#[derive(Clone, Copy)]
pub(in crate::office) struct Format<'a> {
    /// The share of a line's spare room that lies on its left.
    pub(in crate::office) alignment: f32,
    pub(in crate::office) is_right_to_left: bool,
    pub(in crate::office) margin: f32,
    /// Of the first line, from the margin.
    pub(in crate::office) indent: f32,
    pub(in crate::office) line: Spacing,
    pub(in crate::office) before: Spacing,
    pub(in crate::office) after: Spacing,
    pub(in crate::office) bullet: Bullet<'a>,
    pub(in crate::office) bullet_font: &'a str,
    /// What its runs start from.
    pub(in crate::office) look: Look<'a>,
}

impl<'a> Format<'a> {
    /// The format where nothing is stated.
    pub(in crate::office) fn plain() -> Self {
        let look = Look {
            size: DEFAULT_SIZE,
            tracking: 0.0,
            is_bold: false,
            is_capitals: false,
            style: Style::PLAIN,
            // Some programs then choose whichever colour shows best.
            fill: Shades::OPAQUE,
            outline: Shades::CLEAR,
            halo: Shades::CLEAR,
            highlight: Shades::CLEAR,
            font: "",
            symbol_font: "",
        };
        Self {
            alignment: 0.0,
            is_right_to_left: false,
            margin: 0.0,
            indent: 0.0,
            line: Spacing::Lines(1.0),
            before: Spacing::Points(0.0),
            after: Spacing::Points(0.0),
            bullet: Bullet::None,
            bullet_font: "",
            look,
        }
    }

    /// Takes over what a `pPr`, or a level of a list style, states.
    pub(super) fn apply(&mut self, properties: &'a Node, theme: &'a Theme) {
        self.alignment = match properties.get("algn") {
            Some("ctr" | "dist") => 0.5,
            Some("r") => 1.0,
            Some(_) => 0.0,
            None => self.alignment,
        };
        if let Some(direction) = properties.get("rtl") {
            self.is_right_to_left = is_true(Some(direction));
        }
        self.margin = length(properties, "marL").unwrap_or(self.margin);
        self.indent = length(properties, "indent").unwrap_or(self.indent);
        for child in properties.elements() {
            match child.name {
                "lnSpc" => self.line = Spacing::parse(child).unwrap_or(self.line),
                "spcBef" => self.before = Spacing::parse(child).unwrap_or(self.before),
                "spcAft" => self.after = Spacing::parse(child).unwrap_or(self.after),
                "buNone" => self.bullet = Bullet::None,
                "buBlip" => self.bullet = Bullet::Picture,
                "buChar" => {
                    self.bullet =
                        child.label("char").chars().next().map_or(Bullet::None, Bullet::Sign)
                }
                "buAutoNum" => {
                    let scheme = child.get("type").unwrap_or_default();
                    self.bullet = Bullet::numbered(scheme, child.number("startAt").unwrap_or(1));
                }
                "buFont" => self.bullet_font = child.get("typeface").unwrap_or_default(),
                "buFontTx" => self.bullet_font = "",
                "defRPr" => self.look.apply(child, theme),
                _ => {}
            }
        }
    }
}
