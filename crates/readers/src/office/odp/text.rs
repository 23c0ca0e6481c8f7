//! The paragraphs and lists of a shape or a cell.

use std::mem;

use document::{Baseline, Fault};

use super::figure::{GRAPHIC, property};
use super::shapes::Painter;
use crate::colour::Colour;
use crate::office::drawing::{Bullet, Format, Look, Run, Shades, Spacing, Text, charge};
use crate::office::odt::look::Appearance;
use crate::office::odt::styles::{Style, Styles, length, share};
use crate::office::xml::Node;
use crate::symbols;

const LEVELS: usize = 10;
/// A `text:s` gives no more.
const MAX_SPACES: i64 = 80;
/// In bytes, of what stands before or after a list's numeral.
const MAX_AFFIX: usize = 16;
const PARAGRAPH: &str = "paragraph-properties";

/// What a shape or a cell gives its text.
#[derive(Default)]
pub(super) struct Setting<'a> {
    /// From the weakest.
    styles: Vec<Style<'a>>,
    /// Of an outline: the name of its levels' styles, less their numbers.
    outline: Option<&'a str>,
}

impl<'a> Setting<'a> {
    pub(super) fn of_shape(shape: &Node, style: &Style<'a>, styles: &'a Styles<'a>) -> Self {
        let usual = styles.named(None, "graphic");
        let of_text = styles.named(shape.get("text-style-name"), "paragraph").direct();
        let outline = style.names().find_map(|name| name.strip_suffix("outline1"));
        Self { styles: vec![usual, style.clone(), of_text], outline }
    }

    pub(super) fn of_cell(style: Style<'a>) -> Self {
        Self { styles: vec![style], outline: None }
    }

    /// The styles of a paragraph at a depth of its list, from the weakest.
    fn at(&self, depth: usize, paragraph: &Node, styles: &'a Styles<'a>) -> Vec<Style<'a>> {
        let mut all = self.styles.clone();
        if let Some(outline) = self.outline.filter(|_| depth > 0) {
            let level = format!("{outline}outline{}", depth + 1);
            all.push(styles.named(Some(&level), "presentation"));
            all.extend(self.styles.iter().map(Style::direct));
        }
        // Slides take no notice of the named styles of paragraphs and spans.
        all.push(styles.of(paragraph, "paragraph").direct());
        all
    }
}

/// The list that a paragraph is in.
#[derive(Clone, Copy, Default)]
struct List<'a> {
    /// From 1, or 0 outside of lists.
    depth: usize,
    style: Option<&'a Node<'a>>,
    /// Whether the next paragraph is the first of an item.
    awaits_bullet: bool,
    start: Option<i64>,
}

type Paragraphs<'a> = Vec<(usize, Format<'a>, Vec<Vec<Run<'a>>>)>;

/// The link that a run is in.
#[derive(Clone, Copy, Default)]
struct Link<'a> {
    address: Option<&'a str>,
    /// Whether a span around it alone states a colour. Any other link has one of the program's choosing.
    keeps_colour: bool,
}

/// The lines of a paragraph so far.
#[derive(Default)]
struct Lines<'a> {
    done: Vec<Vec<Run<'a>>>,
    last: Vec<Run<'a>>,
    /// Whether white space in the file would now be a space on the slide.
    takes_space: bool,
    /// The colour of the last run.
    ink: Option<Shades>,
}

impl<'a> Painter<'_, 'a, '_> {
    pub(super) fn text(
        &mut self,
        holder: &'a Node<'a>,
        setting: &Setting<'a>,
    ) -> Result<Text<'a>, Fault> {
        let groups = setting.styles.iter().rev().flat_map(|style| style.levels(GRAPHIC));
        let style = groups.filter_map(|(_, group)| group.child("list-style")).next();
        let mut paragraphs = Paragraphs::new();
        self.blocks(holder, setting, List { style, ..List::default() }, &mut paragraphs)?;
        Ok(Text::new(paragraphs))
    }

    fn blocks(
        &mut self,
        parent: &'a Node<'a>,
        setting: &Setting<'a>,
        mut list: List<'a>,
        paragraphs: &mut Paragraphs<'a>,
    ) -> Result<(), Fault> {
        for node in parent.elements() {
            match node.name {
                "p" | "h" => {
                    let depth = list.depth.saturating_sub(1).min(LEVELS - 1);
                    let styles = setting.at(depth, node, self.styles);
                    let appearance =
                        styles.iter().fold(Appearance::on_slide(), Appearance::in_shape);
                    let mut lines = Lines::default();
                    charge(Text::COST_OF_RUN, self.reading)?;
                    self.inlines(node, appearance, Link::default(), &mut lines)?;
                    lines.done.push(lines.last);
                    let mut format = format(&styles, self.look(&appearance));
                    indent(&mut format, list, depth);
                    paragraphs.push((depth, format, lines.done));
                    list.awaits_bullet = false;
                }
                "list" => {
                    let own = node
                        .get("style-name")
                        .and_then(|name| self.styles.find("list-style", name));
                    let mut start = None;
                    for item in node.elements() {
                        start = item.number("start-value").or(start);
                        let awaits_bullet = item.name == "list-item";
                        let style = own.or(list.style);
                        let inner = List { depth: list.depth + 1, style, awaits_bullet, start };
                        self.blocks(item, setting, inner, paragraphs)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn inlines(
        &mut self,
        parent: &'a Node<'a>,
        appearance: Appearance<'a>,
        link: Link<'a>,
        lines: &mut Lines<'a>,
    ) -> Result<(), Fault> {
        for node in &parent.children {
            let words = match node.name {
                "" => collapsed(&node.raw, lines.takes_space),
                "s" => " ".repeat(node.number("c").unwrap_or(1).clamp(1, MAX_SPACES) as usize),
                "tab" => "\t".into(),
                "line-break" => {
                    charge(Text::COST_OF_RUN, self.reading)?;
                    self.keep_height(&appearance, lines);
                    lines.done.push(mem::take(&mut lines.last));
                    continue;
                }
                "span" if node.children.is_empty() && parent.children.len() == 1 => {
                    let style = self.styles.of(node, "text").direct();
                    self.keep_height(&appearance.in_shape(&style), lines);
                    continue;
                }
                "span" | "a" => {
                    let style = self.styles.of(node, "text").direct();
                    let inner = appearance.in_shape(&style);
                    let link = match self.slide.deck.target(node) {
                        address @ Some(_) => Link { address, ..link },
                        None => {
                            let keeps_colour = matches!(&node.children[..], [only] if only.name == "a")
                                && style.get("color").is_some()
                                && lines.ink != Some(self.look(&inner).fill);
                            Link { keeps_colour, ..link }
                        }
                    };
                    self.inlines(node, inner, link, lines)?;
                    continue;
                }
                name if is_shown_as_stored(name) => collapsed(&node.text(), true),
                name => self.slide.field(name).unwrap_or_else(|| {
                    self.reading.out.hide(&node.text());
                    String::new()
                }),
            };
            if words.is_empty() {
                continue;
            }
            lines.takes_space = !(node.name.is_empty() && words.ends_with(' '));
            charge(Text::COST_OF_RUN + words.len(), self.reading)?;
            let mut look = self.look(&appearance);
            lines.ink = Some(look.fill);
            if link.address.is_some() && !link.keeps_colour {
                look.fill = Shades::OPAQUE;
            }
            lines.last.push(Run::new(appearance.run(&words, self.styles).text, look, link.address));
        }
        Ok(())
    }

    /// An empty line is as high as the letters of the span that it is in.
    fn keep_height(&self, appearance: &Appearance<'a>, lines: &mut Lines<'a>) {
        if lines.last.is_empty() {
            lines.last.push(Run::new("", self.look(appearance), None));
        }
    }

    fn look(&self, appearance: &Appearance<'a>) -> Look<'a> {
        let font = appearance.font(self.styles).trim_matches('\'');
        let stated = appearance.look();
        let ink = stated.ink.map_or(Shades::OPAQUE, Shades::from);
        let mut look = Look {
            size: stated.size,
            tracking: stated.spacing,
            is_bold: appearance.is_bold,
            style: stated.style,
            // The signs of a symbol font are already in Unicode.
            font: if symbols::has_signs(font) { "" } else { font },
            fill: if stated.is_outlined { ink.or(Colour::WHITE.into()) } else { ink },
            halo: if stated.has_relief { Shades::OPAQUE } else { Shades::CLEAR },
            highlight: stated.shading.into(),
            ..Format::plain().look
        };
        if look.style.baseline == Baseline::Level {
            look.shift(stated.rise / stated.size);
        }
        look
    }
}

/// Whether an element is a field, or the like, that a slide shows the stored words of.
fn is_shown_as_stored(name: &str) -> bool {
    let names = "date time author-name author-initials file-name sheet-name measure meta ruby";
    names.split(' ').any(|field| field == name) || name.starts_with("sender-")
}

/// With one space for each stretch of white space.
fn collapsed(text: &str, mut takes_space: bool) -> String {
    let shown = text.chars().filter_map(|letter| {
        let is_blank = matches!(letter, ' ' | '\t' | '\r' | '\n');
        let took_space = mem::replace(&mut takes_space, !is_blank);
        if is_blank { took_space.then_some(' ') } else { Some(letter) }
    });
    shown.collect()
}

fn format<'a>(styles: &[Style<'a>], look: Look<'a>) -> Format<'a> {
    let get = |name| styles.iter().rev().find_map(|style| property(style, PARAGRAPH, name));
    let points = |name| get(name).and_then(length).unwrap_or(0.0);
    let height = get("line-height");
    let line =
        height.and_then(share).map(Spacing::Lines).or(height.and_then(length).map(Spacing::Points));
    Format {
        alignment: match get("text-align") {
            Some("center") => 0.5,
            Some("end" | "right") => 1.0,
            _ => 0.0,
        },
        is_right_to_left: get("writing-mode").is_some_and(|mode| mode.starts_with("rl")),
        margin: points("margin-left"),
        indent: points("text-indent"),
        line: line.unwrap_or(Spacing::Lines(1.0)),
        before: Spacing::Points(points("margin-top")),
        after: Spacing::Points(points("margin-bottom")),
        look,
        ..Format::plain()
    }
}

/// Gives a paragraph the margin and the bullet of its list's level.
fn indent<'a>(format: &mut Format<'a>, list: List<'a>, depth: usize) {
    let mut levels = list.style.into_iter().flat_map(Node::elements).take(LEVELS);
    let level = levels.find(|level| level.number("level") == Some(depth as i64 + 1));
    let Some(level) = level.filter(|_| list.depth > 0) else {
        format.bullet = if list.awaits_bullet { Bullet::Picture } else { Bullet::None };
        return;
    };
    let points = |name| length(level.child("list-level-properties")?.get(name)?);
    if format.margin == 0.0 {
        let label = points("min-label-width").unwrap_or(0.0);
        (format.margin, format.indent) = (points("space-before").unwrap_or(0.0) + label, -label);
    }
    let affix = |name| level.get(name).filter(|affix| affix.len() <= MAX_AFFIX).unwrap_or_default();
    let series = level.get("num-format").and_then(|series| series.split(',').next());
    let font = level
        .child("text-properties")
        .and_then(|text| text.get("font-family").or(text.get("font-name")));
    format.bullet_font = font.unwrap_or_default();
    format.bullet = match (level.label("bullet-char").chars().next(), series) {
        _ if !list.awaits_bullet => Bullet::None,
        (Some(sign), _) if !sign.is_whitespace() => Bullet::Sign(sign),
        (Some(_), _) | (_, Some("")) => Bullet::None,
        (_, Some(series)) => Bullet::Number {
            series,
            around: ["num-prefix", "num-suffix"].map(affix),
            start: list.start.or(level.number("start-value")).unwrap_or(1),
        },
        (None, None) => Bullet::Picture,
    };
}
