//! A tree of shapes, taken apart into what it paints and what it says.

use std::ops::Range;

use super::geometry::{Frame, Rect};
use super::identity;
use super::outline::Outline;
use super::plot::Plot;
use super::shades::Shades;
use super::stack::{Layer, Paint, Stack};
use super::surroundings::Surroundings;
use super::table::Table;
use super::template::Placeholder;
use super::text::{Context, Text};
use crate::colour::Colour;
use crate::office::xml::{Node, is_true};
use crate::pictures::View;

/// In points, the shortest side that a slide may have.
const MIN_SIDE: f32 = 72.0;

/// Where a piece comes in the reading of a slide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::office) enum Rank {
    Title,
    Body,
    /// Footers, and the text of the layout and the master.
    Margin,
}

/// Whether and when a shape is shown.
#[derive(Clone, Copy, Default)]
pub(in crate::office) struct Presence {
    /// It belongs to a layout or a master.
    pub(in crate::office) is_backdrop: bool,
    pub(in crate::office) is_hidden: bool,
    /// An animation brings it or takes it away.
    pub(in crate::office) is_fleeting: bool,
    /// An animation moves or recolours it, so that its place says nothing.
    pub(in crate::office) is_changing: bool,
}

pub(super) enum Content<'a> {
    Text {
        text: Text<'a>,
        address: Option<&'a str>,
    },
    Table(Table<'a>),
    Plot(Plot),
    /// Each by the name of its part.
    Chart(&'a str, Context<'a>),
    Diagram(&'a str, Context<'a>),
    Embedded(&'a str),
    /// An embedded object, with the picture that shows it in case it is no file.
    Object {
        part: &'a str,
        preview: &'a str,
        view: View,
    },
    Picture {
        part: &'a str,
        view: View,
    },
    Hidden(&'a Node<'a>),
}

/// Something that a shape says.
pub(super) struct Piece<'a> {
    pub(super) content: Content<'a>,
    pub(super) rank: Rank,
    pub(super) bounds: Option<Rect>,
    /// The layers before these lie under it, and those after them over it.
    pub(super) depth: Range<usize>,
    pub(super) presence: Presence,
}

#[derive(Default)]
pub(in crate::office) struct Scene<'a> {
    pub(super) stack: Stack<'a>,
    pub(super) pieces: Vec<Piece<'a>>,
    pub(super) background: Option<Paint<'a>>,
}

impl<'a> Scene<'a> {
    pub(in crate::office) fn on_slide(slide: Option<Rect>) -> Self {
        let mut scene = Self::default();
        scene.stack.slide = slide.filter(|slide| slide.width().min(slide.height()) >= MIN_SIDE);
        scene
    }

    /// Paints a `bg` over the whole slide. Unless it `is_certain`, white may show in its place.
    pub(in crate::office) fn add_background(
        &mut self,
        background: &Node,
        is_certain: bool,
        around: Surroundings<'a>,
    ) {
        let paint = match background.child("bgRef") {
            Some(reference) => {
                Some(Paint::Shades(around.context.theme.referred_fill(reference).into()))
            }
            None => background.child("bgPr").and_then(|properties| around.paint(properties)),
        };
        let paint = match paint {
            Some(Paint::Shades(shades)) if !is_certain => Some(Paint::Shades(shades.in_places())),
            Some(Paint::Picture(_)) if !is_certain => Some(Paint::Shades(Shades::UNKNOWN)),
            paint => paint,
        };
        self.paint_background(paint);
    }

    pub(in crate::office) fn paint_background(&mut self, paint: Option<Paint<'a>>) {
        self.background = paint;
        let slide = self.stack.slide.map(Frame::from);
        self.add_layer(slide, Outline::Rectangle, paint, Presence::default());
    }

    /// The fill of a shape through which the background shows.
    pub(in crate::office) fn background_fill(&self) -> Paint<'a> {
        Paint::Shades(match self.background {
            Some(Paint::Shades(shades)) => shades.over(Colour::WHITE.into()),
            Some(Paint::Picture(_)) => Shades::OPAQUE,
            None => Colour::WHITE.into(),
        })
    }

    /// Adds a shape, or all the shapes below a node.
    pub(in crate::office) fn add(&mut self, node: &'a Node<'a>, mut around: Surroundings<'a>) {
        if around.presence.is_backdrop && Placeholder::of(node).is_some() {
            return;
        }
        if let Some(own) = identity(node).and_then(|identity| identity.child("cNvPr")) {
            if is_true(own.get("hidden")) {
                self.add_piece(Content::Hidden(node), None, around.presence);
                return;
            }
            around.enter(own.get("id").unwrap_or_default());
        }
        match node.name {
            "extLst" => {}
            "AlternateContent" => {
                if let Some(choice) = node.choice() {
                    self.add(choice, around);
                }
            }
            "sp" | "cxnSp" | "pic" | "txBody" => self.add_shape(node, around),
            "graphicFrame" | "tbl" | "chart" | "relIds" => self.add_graphic(node, around),
            _ => {
                if let Some(group) = node.child("grpSpPr").filter(|_| node.name == "grpSp") {
                    around.enter_group(group);
                }
                for child in node.elements() {
                    self.add(child, around);
                }
            }
        }
    }

    /// Adds a table, a chart, a diagram or an embedded file.
    fn add_graphic(&mut self, graphic: &'a Node<'a>, around: Surroundings<'a>) {
        let (links, frame) =
            (around.context.links, around.frame(&around.templates.lineage(graphic)));
        let content = graphic.below().find_map(|node| match node.name {
            "tbl" => {
                let base = around.templates.base_style(graphic);
                Some(Content::Table(Table::parse(
                    node,
                    base,
                    around.templates.table_styles,
                    around.context,
                )))
            }
            "chart" => links.by_id(node.link()).map(|part| Content::Chart(part, around.context)),
            "relIds" => {
                links.by_id(node.get("dm")).map(|part| Content::Diagram(part, around.context))
            }
            "oleObj" if !around.presence.is_backdrop => {
                let preview = node.find("blip").and_then(|blip| links.by_id(blip.get("embed")));
                links.by_id(node.link()).map(|part| match preview {
                    Some(preview) => {
                        Content::Object { part, preview, view: around.view(graphic, frame) }
                    }
                    None => Content::Embedded(part),
                })
            }
            _ => None,
        });
        match content {
            Some(Content::Table(table)) => self.add_table(table, frame, around.presence),
            content => self.add_object(content, frame, around.presence),
        }
    }

    /// Adds something that may paint anything in its frame.
    pub(super) fn add_object(
        &mut self,
        content: Option<Content<'a>>,
        frame: Option<Frame>,
        presence: Presence,
    ) {
        if let Some(content) = content {
            self.add_piece(content, frame, presence);
        }
        self.add_layer(frame, Outline::Open, Some(Paint::Shades(Shades::UNKNOWN)), presence);
    }

    pub(in crate::office) fn add_embedded(
        &mut self,
        part: &'a str,
        frame: Option<Frame>,
        presence: Presence,
    ) {
        let content = (!presence.is_backdrop).then_some(Content::Embedded(part));
        self.add_object(content, frame, presence);
    }

    pub(in crate::office) fn add_plot(
        &mut self,
        plot: Plot,
        frame: Option<Frame>,
        presence: Presence,
    ) {
        self.add_object(Some(Content::Plot(plot)), frame, presence);
    }

    pub(in crate::office) fn add_table(
        &mut self,
        mut table: Table<'a>,
        frame: Option<Frame>,
        presence: Presence,
    ) {
        let first_layer = self.stack.len();
        if let Some(frame) = frame.filter(|_| self.stack.slide.is_some()) {
            // A table is never turned, and takes its size from its rows and columns.
            let corner = [0, 1].map(|axis| frame.centre[axis] - frame.size[axis] / 2.0);
            for (area, shades) in table.place(corner) {
                let paint = Some(Paint::Shades(shades));
                self.add_layer(Some(area.into()), Outline::Rectangle, paint, presence);
            }
        }
        self.add_piece(Content::Table(table), frame, presence).depth.start = first_layer;
    }

    pub(super) fn add_layer(
        &mut self,
        frame: Option<Frame>,
        outline: Outline,
        paint: Option<Paint<'a>>,
        presence: Presence,
    ) {
        if let (Some(frame), Some(paint), false) = (frame, paint, presence.is_hidden) {
            self.stack.push(Layer { frame, outline, paint, is_fleeting: presence.is_fleeting });
        }
    }

    pub(super) fn add_piece(
        &mut self,
        content: Content<'a>,
        frame: Option<Frame>,
        presence: Presence,
    ) -> &mut Piece<'a> {
        let index = self.pieces.len();
        self.pieces.push(Piece {
            content,
            rank: if presence.is_backdrop { Rank::Margin } else { Rank::Body },
            bounds: frame.map(Frame::bounds).filter(|bounds| bounds.is_finite()),
            depth: self.stack.len()..self.stack.len(),
            presence,
        });
        &mut self.pieces[index]
    }
}
