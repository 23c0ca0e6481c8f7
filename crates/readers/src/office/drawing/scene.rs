//! A tree of shapes, taken apart into what it paints and what it says.

use std::collections::HashSet;
use std::ops::Range;

use super::fit::Body;
use super::geometry::{Frame, Mapping, Rect, length};
use super::look::halo;
use super::outline::Outline;
use super::picture::Picture;
use super::shades::Shades;
use super::stack::{Layer, Paint, Stack};
use super::table::Table;
use super::template::{Placeholder, Templates};
use super::text::{Context, Source, Text};
use super::{LARGE_PICTURE, identity};
use crate::office::xml::{Node, is_true};

const POINTS_IN_CM: f32 = 72.0 / 2.54;
/// In points. No text can be read against a thinner line.
const THICK_LINE: f32 = 4.0;

/// The ids of the shapes that a slide animates.
#[derive(Default)]
pub(in crate::office) struct Animated<'a> {
    all: HashSet<&'a str>,
    /// Those that move or change their colour, and do not just come and go.
    changing: HashSet<&'a str>,
}

impl<'a> Animated<'a> {
    pub(in crate::office) fn on(slide: &'a Node) -> Self {
        let mut animated = Self::default();
        let timing = slide.elements().filter(|child| child.name != "cSld").flat_map(Node::below);
        for step in timing {
            if let Some(id) =
                step.at(&["cBhvr", "tgtEl", "spTgt"]).and_then(|target| target.get("spid"))
            {
                animated.all.insert(id);
                if matches!(step.name, "animMotion" | "animClr" | "animScale" | "animRot") {
                    animated.changing.insert(id);
                }
            }
        }
        animated
    }
}

/// What a node takes from the part and the groups around it.
#[derive(Clone, Copy)]
pub(in crate::office) struct Surroundings<'a> {
    context: Context<'a>,
    templates: &'a Templates<'a>,
    /// Nothing for a layout or a master, whose own shapes are only a backdrop.
    animated: Option<&'a Animated<'a>>,
    mapping: Option<Mapping>,
    group_paint: Paint<'a>,
    is_fleeting: bool,
    is_changing: bool,
}

impl<'a> Surroundings<'a> {
    pub(in crate::office) fn new(
        context: Context<'a>,
        templates: &'a Templates<'a>,
        animated: Option<&'a Animated<'a>>,
    ) -> Self {
        let group_paint = Paint::Shades(Shades::CLEAR);
        Self {
            context,
            templates,
            animated,
            mapping: None,
            group_paint,
            is_fleeting: false,
            is_changing: false,
        }
    }

    fn is_backdrop(&self) -> bool {
        self.animated.is_none()
    }

    /// The paint that properties state, if they state one.
    fn paint(&self, properties: &Node) -> Option<Paint<'a>> {
        if properties.child("grpFill").is_some() {
            return Some(self.group_paint);
        }
        let picture =
            properties.child("blipFill").and_then(|fill| Picture::parse(fill, self.context.links));
        picture
            .map(Paint::Picture)
            .or_else(|| Some(Paint::Shades(self.context.theme.fill(properties)?.into())))
    }

    fn frame(&self, lineage: &[&Node]) -> Option<Frame> {
        let transform =
            lineage.iter().find_map(|shape| shape.child("spPr").unwrap_or(shape).child("xfrm"));
        let frame = Frame::parse(transform?)?;
        Some(self.mapping.map_or(frame, |mapping| mapping.carry(frame)))
    }
}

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
    background: Option<Paint<'a>>,
}

impl<'a> Scene<'a> {
    pub(in crate::office) fn on_slide(slide: Option<Rect>) -> Self {
        let mut scene = Self::default();
        scene.stack.slide = slide;
        scene
    }

    /// Paints a `bg` over the whole slide.
    pub(in crate::office) fn add_background(
        &mut self,
        background: &Node,
        around: Surroundings<'a>,
    ) {
        let paint = match background.child("bgRef") {
            Some(reference) => {
                Some(Paint::Shades(around.context.theme.referred_fill(reference).into()))
            }
            None => background.child("bgPr").and_then(|properties| around.paint(properties)),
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
            if let (Some(animated), Some(id)) = (around.animated, own.get("id")) {
                around.is_fleeting |= animated.all.contains(id);
                around.is_changing |= animated.changing.contains(id);
            }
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
                    let mapping =
                        group.child("xfrm").and_then(|own| Mapping::parse(own, around.mapping));
                    around.mapping = mapping.or(around.mapping);
                    around.group_paint = match around.paint(group) {
                        Some(Paint::Picture(_)) => Paint::Shades(Shades::UNKNOWN),
                        paint => paint.unwrap_or(around.group_paint),
                    };
                }
                for child in node.elements() {
                    self.add(child, around);
                }
            }
        }
    }

    fn add_shape(&mut self, shape: &'a Node<'a>, mut around: Surroundings<'a>) {
        let lineage = around.templates.lineage(shape);
        let frame = around.frame(&lineage);
        let outline = lineage.iter().find_map(|shape| Outline::parse(shape.child("spPr")?));
        let is_boxed = lineage.len() > 1 || shape.name == "pic";
        let outline = outline.unwrap_or(if is_boxed { Outline::Rectangle } else { Outline::Open });
        let body = if shape.name == "txBody" { Some(shape) } else { shape.child("txBody") };
        // A placeholder that was never filled is drawn only while the slide is edited.
        around.is_fleeting |= shape.name == "sp" && lineage.len() > 1 && shape.find("t").is_none();
        let fill = self.fill(&lineage, &around);
        self.add_layer(frame, outline, fill, &around);
        if shape.name == "pic" {
            self.add_picture(shape, frame, outline, &around);
        }
        self.add_thick_line(shape, frame, &around);
        let Some(body) = body else { return };

        let is_filled = !matches!(fill, None | Some(Paint::Shades(Shades::CLEAR)));
        let mut text = Text::parse(body, &sources(&lineage, is_filled, &around), around.context);
        let inherited = lineage[1..].iter().filter_map(|shape| shape.child("txBody"));
        let properties = Body(
            [body].into_iter().chain(inherited).filter_map(|body| body.child("bodyPr")).collect(),
        );
        properties.scale(&mut text);
        let is_inside = match frame.filter(|_| self.stack.slide.is_some()) {
            Some(frame) => properties.place(&mut text, frame, outline),
            None => true,
        };
        let backing = match fill {
            Some(Paint::Shades(fill)) if is_inside && outline != Outline::Open => Some(fill),
            _ if is_filled && self.stack.slide.is_none() => Some(Shades::UNKNOWN),
            _ => None,
        };
        // On a slide the fill is a layer too, and one that is translucent must not count twice.
        text.backing.extend(
            backing.filter(|fill| fill.least_opacity() >= 1.0 || self.stack.slide.is_none()),
        );
        let link = identity(shape).and_then(|identity| identity.at(&["cNvPr", "hlinkClick"]));
        let address = around.context.links.address(link.and_then(Node::link));
        self.add_piece(Content::Text { text, address }, frame, &around);
        if let (Some(piece), Some(placeholder)) = (self.pieces.last_mut(), Placeholder::of(shape)) {
            piece.rank = match placeholder.family {
                "title" => Rank::Title,
                "body" => Rank::Body,
                _ => Rank::Margin,
            };
        }
    }

    fn fill(&self, lineage: &[&Node], around: &Surroundings<'a>) -> Option<Paint<'a>> {
        let shape = lineage.first()?;
        if is_true(shape.get("useBgFill")) {
            return Some(match self.background {
                Some(Paint::Shades(shades)) => {
                    Paint::Shades(shades.over(crate::colour::Colour::WHITE.into()))
                }
                _ => Paint::Shades(Shades::OPAQUE),
            });
        }
        // The pictures of a layout are not among the slide's links.
        let stated = || lineage.iter().find_map(|shape| around.context.theme.shape_fill(shape));
        let own = shape.child("spPr").and_then(|properties| around.paint(properties));
        own.or_else(|| Some(Paint::Shades(stated()?.into())))
    }

    fn add_picture(
        &mut self,
        shape: &Node,
        frame: Option<Frame>,
        outline: Outline,
        around: &Surroundings<'a>,
    ) {
        let links = around.context.links;
        let picture = shape.child("blipFill").and_then(|fill| Picture::parse(fill, links));
        self.add_layer(
            frame,
            outline,
            Some(picture.map_or(Paint::Shades(Shades::UNKNOWN), Paint::Picture)),
            around,
        );
        let part = links.by_id(shape.find("blip").and_then(Node::link));
        if let Some(part) = part.filter(|_| !around.is_backdrop()) {
            let area =
                frame.map_or(0.0, |frame| frame.size[0] * frame.size[1]) / POINTS_IN_CM.powi(2);
            self.add_piece(
                Content::Picture { part, is_large: f64::from(area) > LARGE_PICTURE },
                frame,
                around,
            );
        }
    }

    /// A line can be so thick that text stands on it.
    fn add_thick_line(&mut self, shape: &Node, frame: Option<Frame>, around: &Surroundings<'a>) {
        let Some(line) = shape.at(&["spPr", "ln"]) else { return };
        if let Some(width) = length(line, "w").filter(|width| *width >= THICK_LINE) {
            let frame =
                frame.map(|frame| Frame { size: frame.size.map(|side| side + width), ..frame });
            let shades = around.context.theme.fill(line).map_or(Shades::UNKNOWN, Shades::from);
            self.add_layer(frame, Outline::Open, Some(Paint::Shades(shades)), around);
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

    fn add_layer(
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

    fn add_piece(&mut self, content: Content<'a>, frame: Option<Frame>, around: &Surroundings<'a>) {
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

/// What a shape's text inherits its formats from, the weakest first.
fn sources<'a>(
    lineage: &[&'a Node<'a>],
    is_filled: bool,
    around: &Surroundings<'a>,
) -> Vec<Source<'a>> {
    let theme = around.context.theme;
    let mut sources = Vec::from_iter(around.templates.base_style(lineage[0]).map(Source::List));
    for (generation, shape) in lineage.iter().enumerate().rev() {
        let colour = shape.at(&["style", "fontRef"]).and_then(|reference| theme.colour(reference));
        sources.extend(colour.map(|colour| Source::Colour(colour.into())));
        sources
            .extend(shape.at(&["txBody", "lstStyle"]).filter(|_| generation > 0).map(Source::List));
        let effects = shape.at(&["spPr", "effectLst"]).filter(|_| !is_filled);
        sources.extend(effects.map(|effects| Source::Halo(halo(effects, theme))));
    }
    sources
}
