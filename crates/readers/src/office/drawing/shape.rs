//! A shape or a picture of DrawingML, with all that it inherits.

use super::body::Body;
use super::figure::{Caption, Figure, Image, Line};
use super::geometry::{Frame, length};
use super::identity;
use super::look::halo;
use super::outline::Outline;
use super::picture::Picture;
use super::scene::{Rank, Scene};
use super::shades::Shades;
use super::stack::Paint;
use super::surroundings::Surroundings;
use super::template::Placeholder;
use super::text::{Context, Source, Text};
use crate::office::xml::{Node, is_true};

impl<'a> Scene<'a> {
    /// Adds an `sp`, a `cxnSp`, a `pic`, or a `txBody` that stands alone.
    pub(super) fn add_shape(&mut self, node: &'a Node<'a>, mut around: Surroundings<'a>) {
        let lineage = around.templates.lineage(node);
        let inherits = lineage.len() > 1;
        let outline = lineage.iter().find_map(|shape| Outline::parse(shape.child("spPr")?));
        let usual = if inherits || node.name == "pic" { Outline::Rectangle } else { Outline::Open };
        // A placeholder that was never filled is drawn only while the slide is edited.
        around.presence.is_fleeting |= inherits && node.name == "sp" && node.find("t").is_none();
        let frame = around.frame(&lineage);
        let figure = Figure {
            frame,
            outline: outline.unwrap_or(usual),
            has_sharp_edges: has_sharp_edges(node),
            fill: self.fill(&lineage, &around),
            image: (node.name == "pic").then(|| image(node, frame, &around)),
            line: line(node, around.context),
            presence: around.presence,
        };
        let body = node.child("txBody").or(Some(node).filter(|node| node.name == "txBody"));
        self.add_figure(&figure, body.map(|body| caption(body, &lineage, &figure, &around)));
    }

    fn fill(&self, lineage: &[&Node], around: &Surroundings<'a>) -> Option<Paint<'a>> {
        let shape = lineage.first()?;
        if is_true(shape.get("useBgFill")) {
            return Some(self.background_fill());
        }
        // The pictures of a layout are not among the slide's links.
        let stated = || lineage.iter().find_map(|shape| around.context.theme.shape_fill(shape));
        let own = shape.child("spPr").and_then(|properties| around.paint(properties));
        own.or_else(|| Some(Paint::Shades(stated()?.into())))
    }
}

/// `lineage` is the shape, and then those that it inherits from.
fn caption<'a>(
    body: &'a Node<'a>,
    lineage: &[&'a Node<'a>],
    figure: &Figure,
    around: &Surroundings<'a>,
) -> Caption<'a> {
    let inherited = lineage[1..].iter().filter_map(|shape| shape.child("txBody"));
    let properties = [body].into_iter().chain(inherited).filter_map(|body| body.child("bodyPr"));
    let link = identity(lineage[0]).and_then(|identity| identity.at(&["cNvPr", "hlinkClick"]));
    Caption {
        text: Text::parse(body, &sources(lineage, figure, around), around.context),
        body: Body::parse(&Vec::from_iter(properties)),
        address: around.context.links.address(link.and_then(Node::link)),
        rank: Placeholder::of(lineage[0]).map(|placeholder| match placeholder.family {
            "title" => Rank::Title,
            "body" => Rank::Body,
            _ => Rank::Margin,
        }),
    }
}

fn image<'a>(shape: &Node, frame: Option<Frame>, around: &Surroundings<'a>) -> Image<'a> {
    let links = around.context.links;
    Image {
        part: links.by_id(shape.find("blip").and_then(Node::link)),
        paint: shape.child("blipFill").and_then(|fill| Picture::parse(fill, links)),
        view: around.view(shape, frame),
    }
}

fn line(shape: &Node, context: Context) -> Option<Line> {
    let line = shape.at(&["spPr", "ln"])?;
    Some(Line {
        width: length(line, "w")?,
        shades: context.theme.fill(line).map_or(Shades::UNKNOWN, Shades::from),
        is_unbroken: line.value("prstDash").is_none_or(|dash| dash == "solid")
            && line.child("custDash").is_none()
            && line.get("cmpd").is_none_or(|lines| lines == "sng"),
    })
}

fn has_sharp_edges(shape: &Node) -> bool {
    let camera = shape.at(&["spPr", "scene3d", "camera"]);
    shape.at(&["spPr", "effectLst", "softEdge"]).is_none()
        && camera.is_none_or(|camera| camera.get("prst") == Some("orthographicFront"))
}

/// What a shape's text inherits its formats from, the weakest first.
fn sources<'a>(
    lineage: &[&'a Node<'a>],
    figure: &Figure,
    around: &Surroundings<'a>,
) -> Vec<Source<'a>> {
    let theme = around.context.theme;
    let mut sources = Vec::from_iter(around.templates.base_style(lineage[0]).map(Source::List));
    for (generation, shape) in lineage.iter().enumerate().rev() {
        let colour = shape.at(&["style", "fontRef"]).and_then(|reference| theme.colour(reference));
        sources.extend(colour.map(|colour| Source::Colour(colour.into())));
        sources
            .extend(shape.at(&["txBody", "lstStyle"]).filter(|_| generation > 0).map(Source::List));
        let effects = shape.at(&["spPr", "effectLst"]).filter(|_| !figure.is_filled());
        sources.extend(effects.map(|effects| Source::Halo(halo(effects, theme))));
    }
    sources
}
