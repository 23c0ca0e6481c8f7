//! The properties of runs and paragraphs. The text repeats what its styles say, so those are not applied.

use document::Baseline;

use super::group::points;
use super::head::{Font, Head};
use super::tree::Word;
use crate::colour::Colour;
use crate::office::flow::{self, Align, Line, in_places};
use crate::office::theme::Fill;
use crate::office::word::{OUTLINE_LEVELS, RunFormat, patterned};

const DEFAULT_SIZE: f32 = 12.0;
/// In half points, of `\up` and `\dn`.
const DEFAULT_RISE: i32 = 6;
/// Single spacing is written as 240 twips.
const SINGLE_LINE: f32 = 12.0;
/// Deeper tables are read as if they were so deep.
pub(super) const MAX_TABLE_DEPTH: usize = 16;

/// A pattern in one colour on a ground of another.
#[derive(Clone, Copy, Default)]
pub(super) struct Shading {
    ground: Option<Colour>,
    pattern: Option<Colour>,
    share: f32,
    is_striped: bool,
}

impl Shading {
    /// `name` lacks the start that says what is shaded, such as the `cl` of `clcbpat`.
    pub(super) fn set(&mut self, name: &str, number: Option<i32>, head: &Head) {
        match name.trim_end_matches("raw") {
            "cbpat" => self.ground = head.colour(number),
            "cfpat" => self.pattern = head.colour(number),
            "shading" | "shdng" => self.share = (number.unwrap_or(0) as f32 / 1e4).clamp(0.0, 1.0),
            name => self.is_striped |= name.starts_with("bg"),
        }
    }

    pub(super) fn fill(self) -> Fill {
        if self.is_striped || self.share > 0.0 {
            patterned(self.pattern, self.ground, (!self.is_striped).then_some(self.share))
        } else {
            self.ground.map_or(Fill::None, Fill::Solid)
        }
    }
}

/// What `\plain` resets.
#[derive(Clone, Copy, Default)]
pub(super) struct Letters {
    format: RunFormat<'static>,
    shading: Shading,
    /// A ground that some programs paint, and Word does not.
    doubtful_ground: Option<Colour>,
    font: Option<i32>,
    /// That of Chinese, Japanese and Korean text, and whether such text follows.
    wide_font: Option<i32>,
    is_wide: bool,
    pub(super) is_deleted: bool,
}

impl Letters {
    pub(super) fn set(&mut self, word: Word, head: &Head) {
        let (format, switch) = (&mut self.format, Some(word.is_on()));
        let half_points = |usual| word.number.unwrap_or(usual) as f32 / 2.0;
        let shifted = |baseline| Some(if word.is_on() { baseline } else { Baseline::Level });
        match word.name {
            "plain" => *self = Self::default(),
            "v" => format.vanishes = switch,
            "deleted" | "mvfrom" => self.is_deleted = word.is_on(),
            "strike" => format.is_struck = switch,
            "striked" => format.is_struck_twice = switch,
            "caps" => format.has_capitals = switch,
            "outl" => format.is_outlined = switch,
            "shad" => format.has_shadow = switch,
            "embo" => format.is_embossed = switch,
            "impr" => format.is_engraved = switch,
            "super" | "msup" => format.baseline = shifted(Baseline::Raised),
            "sub" | "msub" => format.baseline = shifted(Baseline::Lowered),
            "nosupersub" => format.baseline = None,
            "up" => format.rise = Some(half_points(DEFAULT_RISE)),
            "dn" => format.rise = Some(-half_points(DEFAULT_RISE)),
            "fs" => format.size = Some(half_points(0)).filter(|size| *size > 0.0),
            "expnd" => format.spacing = Some(half_points(0) / 2.0),
            "expndtw" => format.spacing = word.number.map(points),
            "charscalex" => {
                let percent = word.number.filter(|percent| (1..=600).contains(percent));
                format.scale = percent.map(|percent| percent as f32 / 100.0);
            }
            "cf" => format.ink = Some(head.colour(word.number).map(Fill::Solid)),
            "highlight" => format.highlight = Some(head.colour(word.number)),
            "cb" => self.doubtful_ground = head.colour(word.number),
            "f" => (self.font, self.is_wide) = (word.number, false),
            "af" if self.is_wide => self.wide_font = word.number,
            "dbch" => self.is_wide = true,
            "loch" | "hich" | "ltrch" | "rtlch" => self.is_wide = false,
            name => {
                if let Some(name) = name.strip_prefix("ch") {
                    self.shading.set(name, word.number, head);
                }
            }
        }
    }

    /// The font whose code page the text is in.
    pub(super) fn font<'h>(&self, head: &'h Head) -> Option<&'h Font> {
        let wide = self.wide_font.filter(|_| self.is_wide).and_then(|font| head.font(Some(font)));
        wide.filter(|font| font.is_wide()).or_else(|| head.font(self.font))
    }

    pub(super) fn vanishes(&self) -> bool {
        self.is_deleted || self.format.vanishes == Some(true)
    }

    pub(super) fn format<'h>(&self, head: &'h Head) -> RunFormat<'h> {
        let font = self.font(head).map(|font| font.name.trim());
        let shading = match (self.shading.fill(), self.doubtful_ground) {
            (Fill::None, Some(ground)) => in_places(Fill::Solid(ground)),
            (fill, _) => fill,
        };
        RunFormat {
            size: self.format.size.or(Some(DEFAULT_SIZE)),
            shading: Some(shading),
            ascii_font: font,
            other_font: font,
            ..self.format
        }
    }
}

/// What `\pard` resets.
#[derive(Clone, Copy, Default)]
pub(super) struct ParagraphFormat {
    format: flow::Format,
    shading: Shading,
    /// The height of a line, which is exact if it is negative.
    line: f32,
    is_line_multiple: bool,
    is_right_to_left: bool,
    style_heading: Option<usize>,
    outline_level: Option<usize>,
    pub(super) list: Option<i32>,
    pub(super) list_depth: usize,
    /// How many tables it is in.
    pub(super) table_depth: usize,
    pub(super) starts_page: bool,
    pub(super) is_initial: bool,
    pub(super) is_framed: bool,
    /// Where its frame cuts it off.
    pub(super) frame_height: Option<f32>,
}

impl ParagraphFormat {
    pub(super) fn set(&mut self, word: Word, head: &Head) {
        let length = points(word.number.unwrap_or(0));
        let count = usize::try_from(word.number.unwrap_or(0)).unwrap_or(0);
        match word.name {
            "pard" => *self = Self::default(),
            "s" => self.style_heading = word.number.and_then(|style| head.heading(style)),
            "outlinelevel" => self.outline_level = Some(count),
            "li" => self.format.left = length,
            "ri" => self.format.right = length,
            "fi" => self.format.first = length,
            "sb" => self.format.before = length,
            "sa" => self.format.after = length,
            "sl" => self.line = length,
            "slmult" => self.is_line_multiple = word.is_on(),
            "ql" | "qj" => self.format.align = Align::Start,
            "qc" => self.format.align = Align::Centre,
            "qr" => self.format.align = Align::End,
            "qd" | "qk" | "qt" => self.format.align = Align::Unknown,
            "rtlpar" => self.is_right_to_left = true,
            "ltrpar" => self.is_right_to_left = false,
            "ls" => self.list = word.number,
            "ilvl" => self.list_depth = count,
            "intbl" => self.table_depth = self.table_depth.max(word.is_on().into()),
            "itap" if count > 0 => self.table_depth = count.min(MAX_TABLE_DEPTH),
            "pagebb" => self.starts_page = word.is_on(),
            "dropcapt" => self.is_initial = count > 0,
            "absh" => self.frame_height = (length < 0.0).then_some(-length),
            "absw" | "posx" | "posy" | "posnegx" | "posnegy" => self.is_framed |= length != 0.0,
            "phpg" | "phmrg" | "pvpg" | "pvmrg" | "pvpara" | "posxc" | "posxr" | "posyc"
            | "posyb" => self.is_framed = true,
            name => self.shading.set(name, word.number, head),
        }
    }

    pub(super) fn heading(&self) -> Option<usize> {
        let outline = self.outline_level.filter(|level| *level < OUTLINE_LEVELS);
        self.style_heading.or(outline.map(|level| level + 1))
    }

    /// `size` is that of the paragraph's mark.
    pub(super) fn settle(&self, size: f32) -> flow::Format {
        let line = match self.line {
            height if height < 0.0 => Line::Exactly(-height),
            height if height > 0.0 && self.is_line_multiple => Line::Times(height / SINGLE_LINE),
            height => Line::AtLeast(height),
        };
        let align = if self.is_right_to_left { Align::Unknown } else { self.format.align };
        flow::Format { line, align, fill: self.shading.fill(), size, ..self.format }
    }
}
