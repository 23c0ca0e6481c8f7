//! A tree of shapes, taken apart into what it paints and what it says.

use std::ops::Range;

use super::geometry::{Frame, Rect};
use super::identity;
use super::outline::Outline;
use super::shades::Shades;
use super::stack::{Layer, Paint, Stack};
use super::surroundings::Surroundings;
use super::table::Table;
use super::template::Placeholder;
use super::text::{Context, Text};
use crate::office::xml::{Node, is_true};

/// Where a piece comes in the reading of a slide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Title,
    Body,
    /// Footers, and the text of the layout and the master.
    Margin,
}

pub(super) enum Content<'a> {
    Text {
        text: Text<'a>,
        address: Option<&'a str>,
    },
    Table(Table<'a>),
    /// Each by the name of its part.
    Chart(&'a str),
    Diagram(&'a str),
    Embedded(&'a str),
    Picture {
        part: &'a str,
        is_large: bool,
    },
    Hidden(&'a Node<'a>),
}

/// Something that a shape says.
pub(super) struct Piece<'a> {
    pub(super) content: Content<'a>,
    pub(super) context: Context<'a>,
    pub(super) rank: Rank,
    pub(super) bounds: Option<Rect>,
    /// The layers before these lie under it, and those after them over it.
    pub(super) depth: Range<usize>,
    /// An animation moves or recolours it, so that its place says nothing.
    pub(super) is_changing: bool,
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
        scene.stack.slide = slide;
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
        self.background = paint;
        self.add_layer(self.stack.slide.map(Frame::from), Outline::Rectangle, paint, &around);
    }

    /// Adds a shape, or all the shapes below a node.
    pub(in crate::office) fn add(&mut self, node: &'a Node<'a>, mut around: Surroundings<'a>) {
        if around.is_backdrop() && Placeholder::of(node).is_some() {
            return;
        }
        if let Some(own) = identity(node).and_then(|identity| identity.child("cNvPr")) {
            if is_true(own.get("hidden")) {
                return self.add_piece(Content::Hidden(node), None, &around);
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
            "chart" => links.by_id(node.link()).map(Content::Chart),
            "relIds" => links.by_id(node.get("dm")).map(Content::Diagram),
            "oleObj" if !around.is_backdrop() => links.by_id(node.link()).map(Content::Embedded),
            _ => None,
        });
        let first_layer = self.stack.len();
        let Some(Content::Table(mut table)) = content else {
            if let Some(content) = content {
                self.add_piece(content, frame, &around);
            }
            return self.add_layer(
                frame,
                Outline::Open,
                Some(Paint::Shades(Shades::UNKNOWN)),
                &around,
            );
        };
        if let Some(frame) = frame.filter(|_| self.stack.slide.is_some()) {
            // A table is never turned, and takes its size from its rows and columns.
            let corner = [0, 1].map(|axis| frame.centre[axis] - frame.size[axis] / 2.0);
            for (area, shades) in table.place(corner) {
                self.add_layer(
                    Some(area.into()),
                    Outline::Rectangle,
                    Some(Paint::Shades(shades)),
                    &around,
                );
            }
        }
        self.add_piece(Content::Table(table), frame, &around);
        if let Some(piece) = self.pieces.last_mut() {
            piece.depth.start = first_layer;
        }
    }

    pub(super) fn add_layer(
        &mut self,
        frame: Option<Frame>,
        outline: Outline,
        paint: Option<Paint<'a>>,
        around: &Surroundings,
    ) {
        if let (Some(frame), Some(paint)) = (frame, paint) {
            self.stack.push(Layer { frame, outline, paint, is_fleeting: around.is_fleeting });
        }
    }

    pub(super) fn add_piece(
        &mut self,
        content: Content<'a>,
        frame: Option<Frame>,
        around: &Surroundings<'a>,
    ) {
        self.pieces.push(Piece {
            content,
            context: around.context,
            rank: if around.is_backdrop() { Rank::Margin } else { Rank::Body },
            bounds: frame.map(Frame::bounds).filter(|bounds| bounds.is_finite()),
            depth: self.stack.len()..self.stack.len(),
            is_changing: around.is_changing,
        });
    }
}
