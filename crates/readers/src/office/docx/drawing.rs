//! Pictures, charts, shapes and text boxes in DrawingML, and where they are anchored.

use document::Fault;

use super::run::Line;
use super::styles::Style;
use super::{Context, Word, choice};
use crate::office::drawing::{Drawing, Scale, UNITS_IN_POINT, plain_picture};
use crate::office::flow::{self, Align, Anchor, Inline, Offset, Origin, Shape, Size};
use crate::office::theme::Fill;
use crate::office::word::RunFormat;
use crate::office::xml::{Node, is_true};

/// In points. Text fits on a line that is wider.
const THICK_LINE: f32 = 6.0;

impl Word<'_, '_> {
    /// What a `w:drawing` holds.
    pub(super) fn drawings(&mut self, parent: &Node, line: &mut Line) -> Result<(), Fault> {
        for node in parent.elements() {
            if node.child("docPr").is_some_and(|properties| is_true(properties.get("hidden"))) {
                self.hide(node);
                continue;
            }
            let (mut shapes, earlier) = (Vec::new(), self.package.pictures.len());
            let mut size = node.child("extent").and_then(size);
            let scale = size.map_or(Scale::PLAIN, |size| Scale::Anchor(size.into()));
            self.shapes(node, scale, line.context, &mut shapes)?;
            let data = node.at(&["graphic", "graphicData"]);
            let is_group =
                data.is_none_or(|data| data.child("wsp").or(data.child("pic")).is_none());
            let turn =
                data.and_then(|data| data.elements().next()?.at(&["spPr", "xfrm"])?.number("rot"));
            let is_relative = |axis| {
                node.child(axis).is_some_and(|share| !matches!(share.text().trim(), "" | "0"))
            };
            let is_turned = turn.is_some_and(|turn| turn != 0);
            if is_turned || is_relative("sizeRelH") || is_relative("sizeRelV") {
                size = None;
            }
            if is_group || size.is_none() {
                for shape in &mut shapes {
                    (shape.is_rectangle, shape.clips) = (false, false);
                }
            }
            if let ([shape], Some(picture), "anchor") =
                (&mut shapes[..], data.and_then(|data| data.child("pic")), node.name)
            {
                shape.fill = self.picture_fill(picture, line.context).unwrap_or(Fill::Unknown);
                shape.is_rectangle = size.is_some() && is_rectangle(picture);
            }
            let anchor = (node.name == "anchor").then(|| anchor(node));
            let pictures = earlier..self.package.pictures.len();
            let drawing = flow::Drawing { anchor, size, shapes, pictures };
            line.inlines.push(Inline::Drawing(Box::new(drawing)));
        }
        Ok(())
    }

    fn shapes(
        &mut self,
        node: &Node,
        scale: Scale,
        context: Context,
        shapes: &mut Vec<Shape>,
    ) -> Result<(), Fault> {
        if node.child("cNvPr").is_some_and(|properties| is_true(properties.get("hidden"))) {
            self.hide(node);
            return Ok(());
        }
        match node.name {
            "wsp" => shapes.push(self.shape(node, context)?),
            "pic" | "chart" | "relIds" | "txBody" => {
                shapes.push(self.figure(node, scale, context)?)
            }
            "bg" => shapes.extend(self.theme.fill(node).map(Shape::filled)),
            "txbxContent" => {
                shapes.push(Shape {
                    blocks: self.story(node, context)?,
                    ..Shape::filled(Fill::Unknown)
                });
            }
            "AlternateContent" => {
                choice(node).map_or(Ok(()), |form| self.shapes(form, scale, context, shapes))?
            }
            _ => {
                let around = if node.name == "wpc" { Scale::PLAIN } else { scale };
                let scale = node.child("grpSpPr").map_or(around, |group| around.inside(group));
                node.elements().try_for_each(|child| self.shapes(child, scale, context, shapes))?
            }
        }
        Ok(())
    }

    fn shape(&mut self, node: &Node, context: Context) -> Result<Shape, Fault> {
        let mut shape = Shape {
            is_rectangle: is_rectangle(node),
            ..Shape::filled(self.theme.shape_fill(node).unwrap_or(Fill::None))
        };
        // A thick line is a ground of its own.
        let line = node.at(&["spPr", "ln"]).filter(|line| line.child("noFill").is_none());
        if shape.fill == Fill::None
            && line.and_then(|line| points(line.get("w")?)).is_some_and(|width| width > THICK_LINE)
        {
            shape.fill = Fill::Unknown;
        }
        let Some(text_box) = node.child("txbx") else { return Ok(shape) };
        let ink = node.at(&["style", "fontRef"]).and_then(|font| self.theme.colour(font));
        let run = RunFormat { ink: ink.map(|ink| Some(Fill::Solid(ink))), ..RunFormat::default() };
        let style = Style { run, ..Style::default() };
        for content in text_box.all("txbxContent") {
            shape.blocks.extend(self.story(content, Context { around: Some(&style), ..context })?);
        }
        let body = node.child("bodyPr");
        let grows = body.is_some_and(|body| {
            body.child("spAutoFit").is_some()
                || body.get("vert").is_some_and(|direction| direction != "horz")
                || body
                    .child("prstTxWarp")
                    .is_some_and(|warp| warp.get("prst") != Some("textNoShape"))
        });
        // A box with an id hands what does not fit on to another.
        shape.clips = !grows && text_box.get("id").is_none();
        Ok(shape)
    }

    /// Nothing if an effect changes its pixels, or if it may not fill its box.
    fn picture_fill(&mut self, picture: &Node, context: Context) -> Option<Fill> {
        let part = plain_picture(picture.child("blipFill")?, context.links)?;
        Some(self.pictures.fill(part, self.package, self.reading))
    }

    fn figure(&mut self, node: &Node, scale: Scale, context: Context) -> Result<Shape, Fault> {
        let around = self.reading.out.suspend();
        Drawing { links: context.links, package: self.package, reading: self.reading }
            .read_on(node, None, scale)?;
        Ok(Shape { figure: self.reading.out.resume(around), ..Shape::filled(Fill::Unknown) })
    }
}

fn is_rectangle(shape: &Node) -> bool {
    shape.at(&["spPr", "prstGeom"]).is_some_and(|outline| outline.get("prst") == Some("rect"))
}

fn points(units: &str) -> Option<f32> {
    flow::length(units, 1.0 / UNITS_IN_POINT)
}

fn size(extent: &Node) -> Option<Size> {
    Some(Size { width: points(extent.get("cx")?)?, height: points(extent.get("cy")?)? })
}

fn anchor(node: &Node) -> Anchor {
    let height = node.get("relativeHeight").and_then(|height| height.parse::<u32>().ok());
    let is_behind = is_true(node.get("behindDoc"));
    let wraps = ["wrapSquare", "wrapTopAndBottom", "wrapTight", "wrapThrough"];
    let is_avoided = wraps.iter().any(|wrap| node.child(wrap).is_some());
    let offset = |name| {
        let position = node
            .children
            .iter()
            .filter(|child| child.name != "graphic")
            .find_map(|child| child.find(name));
        position.filter(|_| !is_true(node.get("simplePos"))).map_or(Offset::UNKNOWN, offset)
    };
    Anchor {
        across: offset("positionH"),
        down: offset("positionV"),
        order: Anchor::order(is_behind, height.map_or(0, i64::from)),
        is_avoided,
        is_kept_on_page: false,
        is_on_any_page: false,
    }
}

fn offset(position: &Node) -> Offset {
    let from = match position.get("relativeFrom") {
        Some("page") => Origin::Page,
        Some("margin") => Origin::Body,
        Some("column" | "paragraph") => Origin::Paragraph,
        _ => Origin::Unknown,
    };
    let by = position.child("posOffset").and_then(|offset| points(&offset.text()));
    let align = match position.child("align") {
        Some(align) => alignment(&align.text()),
        None if by.is_some() => Align::Start,
        None => Align::Unknown,
    };
    Offset { from, align, by: by.unwrap_or(0.0) }
}

/// DrawingML and VML have the same names.
pub(super) fn alignment(name: &str) -> Align {
    match name {
        "left" | "top" | "absolute" => Align::Start,
        "center" => Align::Centre,
        "right" | "bottom" => Align::End,
        _ => Align::Unknown,
    }
}
