//! A body of text with its formats resolved.

use std::borrow::Cow;

use super::equation;
use super::geometry::Rect;
use super::list::{Counters, Label};
use super::look::{Format, Look};
use super::shades::Shades;
use crate::office::package::Links;
use crate::office::theme::Theme;
use crate::office::xml::Node;
use crate::symbols;

const LEVELS: [&str; 9] = [
    "lvl1pPr", "lvl2pPr", "lvl3pPr", "lvl4pPr", "lvl5pPr", "lvl6pPr", "lvl7pPr", "lvl8pPr",
    "lvl9pPr",
];

/// What the text of one part refers to.
#[derive(Clone, Copy)]
pub(in crate::office) struct Context<'a> {
    pub(in crate::office) links: &'a Links,
    pub(in crate::office) theme: &'a Theme,
    /// What a field for the slide's number shows.
    pub(in crate::office) slide_number: Option<i64>,
}

/// One of the things that a body inherits its formats from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// A list style, with a format for each level.
    List(&'a Node<'a>),
    /// A format for all levels.
    Paragraph(&'a Node<'a>),
    /// The colour that a shape's or a table's style gives.
    Colour(Shades),
    /// The shadow of a shape that has no fill, which its letters cast instead.
    Halo(Shades),
}

pub(in crate::office) struct Text<'a> {
    pub(super) paragraphs: Vec<Paragraph<'a>>,
    /// What lies right under it wherever it stands, from the bottom up.
    pub(in crate::office) backing: Vec<Shades>,
}

pub(super) struct Paragraph<'a> {
    pub(super) level: usize,
    pub(super) format: Format<'a>,
    pub(super) label: Option<Label>,
    /// Those between two breaks make a line. An empty line has one run, without text.
    pub(super) lines: Vec<Vec<Run<'a>>>,
}

pub(in crate::office) struct Run<'a> {
    pub(in crate::office) text: Cow<'a, str>,
    pub(super) look: Look<'a>,
    pub(super) address: Option<&'a str>,
    pub(super) is_field: bool,
    /// A rectangle of the slide that it is sure to lie in.
    pub(super) area: Option<Rect>,
    /// Where it lies instead in a program that shrinks the text anew to fit its shape.
    pub(super) shrunk_area: Option<Rect>,
}

impl<'a> Text<'a> {
    /// In bytes, about the memory that a run or a line takes besides its words.
    pub(in crate::office) const COST_OF_RUN: usize = size_of::<Run>() + size_of::<Paragraph>();

    /// From a `txBody`. Each of the `sources` overrides those before it.
    pub(super) fn parse(body: &'a Node, sources: &[Source<'a>], context: Context<'a>) -> Self {
        let own = body.child("lstStyle").map(Source::List);
        let mut inherited = [None; LEVELS.len()];
        let paragraphs = body.all("p").map(|paragraph| {
            let properties = paragraph.child("pPr");
            let level = properties.and_then(|properties| properties.number("lvl")).unwrap_or(0);
            let level = level.clamp(0, LEVELS.len() as i64 - 1) as usize;
            let mut format = *inherited[level]
                .get_or_insert_with(|| inherit(sources.iter().chain(&own), level, context.theme));
            if let Some(properties) = properties {
                format.apply(properties, context.theme);
            }
            (level, format, lines(paragraph, format.look, context))
        });
        Self::new(paragraphs)
    }

    /// From paragraphs, each with its level, its format and its lines.
    pub(in crate::office) fn new(
        paragraphs: impl IntoIterator<Item = (usize, Format<'a>, Vec<Vec<Run<'a>>>)>,
    ) -> Self {
        let mut counters = Counters::default();
        let paragraphs = paragraphs.into_iter().map(|(level, format, mut lines)| {
            for line in lines.iter_mut().filter(|line| line.is_empty()) {
                line.push(Run::new("", format.look, None));
            }
            let is_empty = lines.iter().flatten().all(|run| run.text.is_empty());
            let label = if is_empty { None } else { counters.next(level, &format) };
            Paragraph { level, format, label, lines }
        });
        Self { paragraphs: paragraphs.collect(), backing: Vec::new() }
    }

    /// Words that have one look, with a paragraph for each line.
    pub(in crate::office) fn plain(words: &str, look: Look<'a>) -> Self {
        let run = |line: &str| Run::new(line.to_owned(), look, None);
        Self::new(words.lines().map(|line| (0, Format::plain(), vec![vec![run(line)]])))
    }

    pub(in crate::office) fn has_words(&self) -> bool {
        self.worded_runs().next().is_some()
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = &Run<'a>> {
        self.paragraphs.iter().flat_map(|paragraph| paragraph.lines.iter().flatten())
    }

    pub(super) fn runs_mut(&mut self) -> impl Iterator<Item = &mut Run<'a>> {
        self.paragraphs.iter_mut().flat_map(|paragraph| paragraph.lines.iter_mut().flatten())
    }

    /// The runs that hold more than white space.
    pub(super) fn worded_runs(&self) -> impl Iterator<Item = &Run<'a>> {
        self.runs().filter(|run| !run.text.trim().is_empty())
    }
}

fn inherit<'a: 's, 's>(
    sources: impl Iterator<Item = &'s Source<'a>>,
    level: usize,
    theme: &'a Theme,
) -> Format<'a> {
    let mut format = Format::plain();
    for source in sources {
        match *source {
            Source::List(list) => {
                if let Some(properties) = list.child(LEVELS[level]) {
                    format.apply(properties, theme);
                }
            }
            Source::Paragraph(properties) => format.apply(properties, theme),
            Source::Colour(colour) => format.look.fill = colour,
            Source::Halo(colour) => format.look.halo = colour,
        }
    }
    format
}

fn lines<'a>(paragraph: &'a Node, look: Look<'a>, context: Context<'a>) -> Vec<Vec<Run<'a>>> {
    let children = paragraph.elements().flat_map(|child| match child.name {
        "AlternateContent" => child.choice().map_or(&[][..], |choice| &choice.children),
        _ => std::slice::from_ref(child),
    });
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    for child in children {
        let is_end = matches!(child.name, "br" | "endParaRPr");
        if matches!(child.name, "r" | "fld" | "m") || is_end && line.is_empty() {
            line.push(Run::parse(child, look, context));
        }
        if child.name == "br" {
            lines.push(std::mem::take(&mut line));
        }
    }
    lines.push(line);
    lines
}

impl<'a> Run<'a> {
    /// Its characters are taken for the signs that its fonts draw.
    pub(in crate::office) fn new(
        text: impl Into<Cow<'a, str>>,
        look: Look<'a>,
        address: Option<&'a str>,
    ) -> Self {
        let text = in_unicode(text.into(), &look);
        Self { text, look, address, is_field: false, area: None, shrunk_area: None }
    }

    fn parse(node: &'a Node, mut look: Look<'a>, context: Context<'a>) -> Self {
        let properties = match node.name {
            "endParaRPr" => Some(node),
            "m" => node.find("r").and_then(|first| first.all("rPr").last()),
            _ => node.child("rPr"),
        };
        if let Some(properties) = properties {
            look.apply(properties, context.theme);
        }
        let link = properties.and_then(|properties| properties.child("hlinkClick"));
        if let Some(link) = link {
            let linked = context.theme.by_name("hlink").map_or(Shades::UNKNOWN, Shades::from);
            // Programs differ on a run's own colour, unless the link says that it keeps it.
            let has_own = properties.and_then(|own| context.theme.fill(own)).is_some();
            let keeps_own =
                link.find("hlinkClr").and_then(|colour| colour.get("val")) == Some("tx");
            if !keeps_own || properties.is_some_and(|own| own.child("noFill").is_some()) {
                look.fill = if has_own { linked.or(look.fill) } else { linked };
            }
        }
        let text = match (node.name, context.slide_number) {
            ("m", _) => equation::linear(node).into(),
            ("fld", Some(number)) if node.get("type") == Some("slidenum") => {
                number.to_string().into()
            }
            _ => node.child("t").map_or("".into(), |text| in_unicode(text.text(), &look)),
        };
        let address = context.links.address(link.and_then(Node::link));
        Self { text, look, address, is_field: node.name == "fld", area: None, shrunk_area: None }
    }
}

/// The signs that a run's characters stand for in its fonts.
fn in_unicode<'a>(text: Cow<'a, str>, look: &Look) -> Cow<'a, str> {
    let is_private = |letter| matches!(letter, '\u{f000}'..='\u{f0ff}');
    let mut text = text;
    if text.contains(is_private) {
        let sign = |letter: char| {
            let font = if is_private(letter) { look.symbol_font } else { "" };
            symbols::unicode(font, &letter.to_string()).into_owned()
        };
        text = text.chars().map(sign).collect();
    }
    match symbols::unicode(look.font, &text) {
        Cow::Owned(signs) => signs.into(),
        Cow::Borrowed(_) => text,
    }
}
