//! The properties of runs and paragraphs, as a style or a direct format states them.

use document::Baseline;

use super::{is_on, paint, twips};
use crate::office::flow::{self, Align, Line};
use crate::office::theme::{Fill, Theme};
use crate::office::word::{RunFormat, properties};
use crate::office::xml::Node;

properties! {
    /// A `pPr`.
    ParagraphFormat {
        list: &'a str,
        depth: usize,
        outline_level: usize,
        starts_page: bool,
        is_collapsed: bool,
        is_right_to_left: bool,
        left: f32,
        right: f32,
        first: f32,
        before: f32,
        after: f32,
        line: Line,
        align: Align,
        shading: Fill,
        frame: &'a Node<'a>,
    }
}

impl<'a> RunFormat<'a> {
    /// From the `rPr` among an element's children.
    pub(super) fn of(parent: &'a Node<'a>, theme: &Theme) -> Self {
        let mut format = Self::default();
        let mut text_fill = None;
        for node in parent.all("rPr").flat_map(Node::elements) {
            let half_points = || flow::length(node.get("val")?, 0.5);
            // A font of the theme is no symbol font.
            let font = |name, themed| node.get(themed).map(|_| "").or(node.get(name));
            match node.name {
                "vanish" => format.vanishes = Some(is_on(node)),
                "strike" => format.is_struck = Some(is_on(node)),
                "dstrike" => format.is_struck_twice = Some(is_on(node)),
                "caps" => format.has_capitals = Some(is_on(node)),
                "outline" => format.is_outlined = Some(is_on(node)),
                "emboss" => format.is_embossed = Some(is_on(node)),
                "imprint" => format.is_engraved = Some(is_on(node)),
                "shadow" if node.elements().next().is_none() => {
                    format.has_shadow = Some(is_on(node))
                }
                "shadow" | "glow" | "textOutline" if has_colour(node) => {
                    format.has_effect = Some(true)
                }
                "cs" | "rtl" => format.is_complex = Some(is_on(node)),
                "vertAlign" => format.baseline = Some(baseline(node)),
                "sz" => format.size = half_points().filter(|size| *size > 0.0),
                "szCs" => format.complex_size = half_points().filter(|size| *size > 0.0),
                "position" => format.rise = half_points(),
                "spacing" => format.spacing = twips(node, "val"),
                "w" => format.scale = scale(node),
                "color" => format.ink = Some(paint::ink(node, theme)),
                "textFill" => text_fill = paint::text_fill(node, theme),
                "shd" => format.shading = Some(paint::shading(node, theme)),
                "highlight" => format.highlight = Some(paint::highlight(node)),
                "rFonts" => {
                    format.ascii_font = font("ascii", "asciiTheme");
                    format.other_font = font("hAnsi", "hAnsiTheme");
                    format.complex_font = font("cs", "cstheme");
                }
                _ => {}
            }
        }
        Self { ink: text_fill.map(Some).or(format.ink), ..format }
    }
}

fn has_colour(effect: &Node) -> bool {
    effect.below().any(|node| node.name.ends_with("Clr"))
}

fn baseline(node: &Node) -> Baseline {
    match node.get("val") {
        Some("superscript") => Baseline::Raised,
        Some("subscript") => Baseline::Lowered,
        _ => Baseline::Level,
    }
}

/// Word takes no notice of a percentage outside its range.
fn scale(node: &Node) -> Option<f32> {
    let percent: u16 = node.get("val")?.trim_end_matches('%').parse().ok()?;
    (1..=600).contains(&percent).then(|| f32::from(percent) / 100.0)
}

impl<'a> ParagraphFormat<'a> {
    /// From the `pPr` among an element's children.
    pub(super) fn of(parent: &'a Node<'a>, theme: &Theme) -> Self {
        let mut format = Self::default();
        for node in parent.all("pPr").flat_map(Node::elements) {
            match node.name {
                "numPr" => {
                    format.list = node.value("numId");
                    format.depth = node.value("ilvl").and_then(|depth| depth.parse().ok());
                }
                "outlineLvl" => {
                    format.outline_level = node.get("val").and_then(|level| level.parse().ok())
                }
                "pageBreakBefore" => format.starts_page = Some(is_on(node)),
                "collapsed" => format.is_collapsed = Some(is_on(node)),
                "bidi" => format.is_right_to_left = Some(is_on(node)),
                "ind" => {
                    format.left = twips(node, "left").or(twips(node, "start"));
                    format.right = twips(node, "right").or(twips(node, "end"));
                    format.first =
                        twips(node, "hanging").map(|hanging| -hanging).or(twips(node, "firstLine"));
                }
                "spacing" => {
                    format.before = twips(node, "before");
                    format.after = twips(node, "after");
                    format.line = line(node);
                }
                "jc" => format.align = Some(align(node)),
                "shd" => format.shading = Some(paint::shading(node, theme)),
                "framePr" => format.frame = Some(node),
                _ => {}
            }
        }
        format
    }

    /// `size` is that of the paragraph's mark.
    pub(super) fn settle(&self, size: f32) -> flow::Format {
        let align =
            if self.is_right_to_left == Some(true) { Some(Align::Unknown) } else { self.align };
        flow::Format {
            left: self.left.unwrap_or(0.0),
            right: self.right.unwrap_or(0.0),
            first: self.first.unwrap_or(0.0),
            before: self.before.unwrap_or(0.0),
            after: self.after.unwrap_or(0.0),
            line: self.line.unwrap_or(Line::Times(1.0)),
            align: align.unwrap_or(Align::Start),
            fill: self.shading.unwrap_or(Fill::None),
            size,
        }
    }
}

fn line(spacing: &Node) -> Option<Line> {
    /// Single spacing is written as 240 twips.
    const SINGLE: f32 = 12.0;
    let height = twips(spacing, "line").filter(|height| *height != 0.0)?;
    Some(match spacing.get("lineRule") {
        Some("exact") => Line::Exactly(height.abs()),
        Some("atLeast") => Line::AtLeast(height),
        _ if height < 0.0 => Line::Exactly(-height),
        _ => Line::Times(height / SINGLE),
    })
}

fn align(node: &Node) -> Align {
    match node.get("val") {
        Some("left" | "start" | "both") => Align::Start,
        Some("center") => Align::Centre,
        Some("right" | "end") => Align::End,
        _ => Align::Unknown,
    }
}
