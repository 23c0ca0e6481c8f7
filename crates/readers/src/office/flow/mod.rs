//! Text that flows over pages, as docx and odt both have it.
//!
//! Each format resolves its styles into a [`Flow`]. From there on the work is shared: `layout`
//! estimates where each run lands, `sight` judges whether a person sees it there, and `write` tells
//! the builder. All lengths are in points.

mod area;
mod layout;
mod look;
mod picture;
mod sight;
mod write;

use std::ops::Range;

use document::{Fault, Fragment};

pub(super) use self::look::{Look, length};
pub(super) use self::picture::Pictures;
pub(super) use self::sight::{in_places, over};
pub(super) use self::write::hide;
use super::package::Package;
use super::theme::Fill;
use crate::colour::Colour;
use crate::reading::Reading;

/// A list's label has no more characters, since one pattern is repeated for every item.
pub(super) const MAX_LABEL: usize = 64;

/// The program whose page counts. The two differ in what they do with extreme values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Program {
    /// It sets text wherever it is told to, on the page or off it, and however tight.
    Word,
    /// LibreOffice keeps frames and indented text on the page, and letters legible.
    Writer,
}

pub(super) struct Flow {
    program: Program,
    pub(super) sections: Vec<Section>,
    /// Sections share them.
    pub(super) margins: Vec<Margin>,
}

impl Flow {
    pub(super) fn new(program: Program) -> Self {
        Self { program, sections: Vec::new(), margins: Vec::new() }
    }

    /// Adds what the pages show: headers, body, footers, notes, and then embedded files.
    pub(super) fn read(self, package: &mut Package, reading: &mut Reading) -> Result<(), Fault> {
        let judged = self.judge();
        judged.write(package.read_pictures(None, judged.has_text(), reading)?, &mut reading.out)?;
        package.attach_embedded(reading)
    }

    pub(super) fn judge(mut self) -> Judged {
        layout::judge(&mut self);
        Judged(self)
    }
}

/// A flow of which it is known what a person sees.
pub(super) struct Judged(Flow);

/// Blocks that start on a new page, and whose pages are all alike.
#[derive(Default)]
pub(super) struct Section {
    pub(super) page: Page,
    pub(super) margins: Vec<MarginUse>,
    pub(super) blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
pub(super) struct Page {
    pub(super) width: f32,
    pub(super) height: f32,
    /// These four are the distances of the body from the edges.
    pub(super) left: f32,
    pub(super) right: f32,
    pub(super) top: f32,
    pub(super) bottom: f32,
    /// The distance of the header from the top edge.
    pub(super) header: f32,
    /// The distance of the footer from the bottom edge.
    pub(super) footer: f32,
    pub(super) paper: Fill,
}

impl Default for Page {
    /// A4, with margins of an inch.
    fn default() -> Self {
        Self {
            width: 595.0,
            height: 842.0,
            left: 72.0,
            right: 72.0,
            top: 72.0,
            bottom: 72.0,
            header: 36.0,
            footer: 36.0,
            paper: Fill::Solid(Colour::WHITE),
        }
    }
}

/// A header or a footer.
pub(super) struct Margin {
    is_footer: bool,
    blocks: Vec<Block>,
    is_shown: bool,
}

impl Margin {
    pub(super) fn new(is_footer: bool, blocks: Vec<Block>) -> Self {
        Self { is_footer, blocks, is_shown: false }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct MarginUse {
    /// In [`Flow::margins`].
    pub(super) index: usize,
    /// Whether it shows only if the section has a second page.
    pub(super) skips_first_page: bool,
}

pub(super) enum Block {
    Paragraph(Paragraph),
    Table(Vec<Vec<Cell>>),
    Group(Group),
}

impl Block {
    pub(super) fn has_height(&self) -> bool {
        !matches!(self, Self::Paragraph(paragraph) if paragraph.format.size == 0.0)
    }
}

pub(super) struct Cell {
    pub(super) column: usize,
    /// Nothing if the document does not say.
    pub(super) width: Option<f32>,
    /// What it keeps free above and below its text together, at the most.
    pub(super) padding: f32,
    pub(super) content: Group,
}

/// Blocks with a ground or a place in common.
pub(super) struct Group {
    pub(super) blocks: Vec<Block>,
    pub(super) fill: Fill,
    /// How far it is moved to the right.
    pub(super) indent: f32,
    /// Nothing if it is as wide as what it stands in, or if that is not known.
    pub(super) width: Option<f32>,
    /// What reaches further down is cut off.
    pub(super) height: Option<f32>,
    /// Whether it may be anywhere on its page, as text in columns is.
    pub(super) is_adrift: bool,
}

impl Group {
    pub(super) fn plain(blocks: Vec<Block>) -> Self {
        Self { blocks, fill: Fill::None, indent: 0.0, width: None, height: None, is_adrift: false }
    }

    pub(super) fn adrift(blocks: Vec<Block>) -> Self {
        Self { is_adrift: true, ..Self::plain(blocks) }
    }
}

#[derive(Default)]
pub(super) struct Paragraph {
    /// Its level as a heading, from 1.
    pub(super) heading: Option<usize>,
    /// Its depth in a list, from 0.
    pub(super) depth: Option<usize>,
    /// Its number, or the tick box that is its bullet.
    pub(super) label: Option<Box<Run>>,
    /// Whether what stands under this heading shows only after a click.
    pub(super) is_collapsed: bool,
    pub(super) format: Format,
    pub(super) inlines: Vec<Inline>,
}

impl Paragraph {
    /// A holder of drawings or breaks that stand between paragraphs.
    pub(super) fn of_no_height(inlines: Vec<Inline>) -> Self {
        Self { inlines, format: Format { size: 0.0, ..Format::default() }, ..Self::default() }
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.inlines.iter().filter_map(|inline| match inline {
            Inline::Run(run) => Some(run),
            _ => None,
        })
    }
}

/// How a paragraph is set.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub(super) left: f32,
    pub(super) right: f32,
    /// What the first line is indented by, on top of `left`.
    pub(super) first: f32,
    pub(super) before: f32,
    pub(super) after: f32,
    pub(super) line: Line,
    pub(super) align: Align,
    pub(super) fill: Fill,
    /// The size of its font, which gives an empty paragraph its height.
    pub(super) size: f32,
}

impl Default for Format {
    fn default() -> Self {
        Self {
            left: 0.0,
            right: 0.0,
            first: 0.0,
            before: 0.0,
            after: 0.0,
            line: Line::Times(1.0),
            align: Align::Start,
            fill: Fill::None,
            size: Look::default().size,
        }
    }
}

/// The height of a line.
#[derive(Clone, Copy)]
pub(super) enum Line {
    Times(f32),
    AtLeast(f32),
    Exactly(f32),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Align {
    Start,
    Centre,
    End,
    /// It depends on the direction of the text, or on the side of the page.
    Unknown,
}

pub(super) enum Inline {
    Run(Run),
    LineBreak,
    PageBreak,
    LinkStart,
    /// The end of the last link that started, with its address.
    LinkEnd(String),
    /// A footnote or an endnote.
    Note(Vec<Block>),
    Comment {
        by: String,
        blocks: Vec<Block>,
    },
    Drawing(Box<Drawing>),
}

pub(super) struct Run {
    pub(super) text: String,
    pub(super) look: Look,
    /// Whether white space counts as it is. Otherwise any stretch of it is one space.
    pub(super) is_exact: bool,
    is_hidden: bool,
}

impl Run {
    pub(super) fn exact(text: impl Into<String>, look: Look) -> Self {
        Self { text: text.into(), look, is_exact: true, is_hidden: false }
    }

    pub(super) fn words(text: impl Into<String>, look: Look) -> Self {
        Self { is_exact: false, ..Self::exact(text, look) }
    }

    pub(super) fn tick_box(is_ticked: bool, look: Look) -> Self {
        Self::exact(if is_ticked { "☑" } else { "☐" }, look)
    }
}

/// A picture, a chart, a shape or a text box, or a group of them.
pub(super) struct Drawing {
    /// Nothing if it stands in its line, as a letter does.
    pub(super) anchor: Option<Anchor>,
    /// Nothing if the document does not say.
    pub(super) size: Option<Size>,
    /// From back to front. Each is taken to fill the drawing's box.
    pub(super) shapes: Vec<Shape>,
    /// Those in it, among all of the document.
    pub(super) pictures: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) width: f32,
    pub(super) height: f32,
}

impl From<Size> for kurbo::Size {
    fn from(size: Size) -> Self {
        Self::new(size.width.into(), size.height.into())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Anchor {
    pub(super) across: Offset,
    pub(super) down: Offset,
    /// Higher is further in front. The body's text is at 0.
    pub(super) order: i64,
    /// Whether the text goes round it.
    pub(super) is_avoided: bool,
    /// Whether it is moved back if it is past an edge of the page.
    pub(super) is_kept_on_page: bool,
    /// Whether it belongs to a page by that page's number, and not to the text around its anchor.
    pub(super) is_on_any_page: bool,
}

impl Anchor {
    /// An order from a drawing's rank, of 32 bits, among those on its side of the text.
    pub(super) fn order(is_behind_text: bool, rank: i64) -> i64 {
        rank + if is_behind_text { -(1 << 32) } else { 1 }
    }
}

/// Where a drawing is, along one axis.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub(super) from: Origin,
    pub(super) align: Align,
    pub(super) by: f32,
}

impl Offset {
    pub(super) const UNKNOWN: Self = Self { from: Origin::Unknown, align: Align::Unknown, by: 0.0 };
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Page,
    /// The page within its margins.
    Body,
    /// The paragraph that holds the anchor.
    Paragraph,
    /// The anchor's own place in its line.
    Letter,
    Unknown,
}

/// What a shape is known to keep free of text, inside each of its sides.
#[derive(Clone, Copy, Default)]
pub(super) struct Insets {
    pub(super) left: f32,
    pub(super) top: f32,
    pub(super) right: f32,
    pub(super) bottom: f32,
}

pub(super) struct Shape {
    pub(super) fill: Fill,
    /// Whether it is known to fill the drawing's box to the corners.
    pub(super) is_rectangle: bool,
    /// Whether the bare paper may be painted behind its text, over any shapes that lie there.
    pub(super) may_show_paper: bool,
    /// Whether text that does not fit is cut off.
    pub(super) clips: bool,
    /// Whether text that does not fit may stand outside it, and so off its fill.
    pub(super) spills: bool,
    pub(super) insets: Insets,
    pub(super) blocks: Vec<Block>,
    /// What a chart or a diagram says.
    pub(super) figure: Fragment,
}

impl Shape {
    pub(super) fn filled(fill: Fill) -> Self {
        Self {
            fill,
            is_rectangle: false,
            may_show_paper: false,
            clips: false,
            spills: false,
            insets: Insets::default(),
            blocks: Vec::new(),
            figure: Fragment::default(),
        }
    }
}
