//! What one shape or picture adds to a scene.

use super::body::Body;
use super::geometry::{Frame, Rect, length};
use super::identity;
use super::look::halo;
use super::outline::Outline;
use super::picture::Picture;
use super::scene::{Content, Rank, Scene};
use super::shades::Shades;
use super::stack::Paint;
use super::surroundings::Surroundings;
use super::template::Placeholder;
use super::text::{Source, Text};
use crate::colour::Colour;
use crate::office::LARGE_PICTURE;
use crate::office::xml::{Node, is_true};

const POINTS_IN_CM: f32 = 72.0 / 2.54;
/// In points. No text can be read against a thinner line.
const THICK_LINE: f32 = 4.0;
/// A fill so opaque looks the same if it is painted twice.
const AS_GOOD_AS_OPAQUE: f32 = 0.98;

/// A shape with all that it inherits.
struct Shape<'a> {
    node: &'a Node<'a>,
    /// The node, and then those that it inherits from.
    lineage: Vec<&'a Node<'a>>,
    frame: Option<Frame>,
    outline: Outline,
    fill: Option<Paint<'a>>,
}

impl<'a> Scene<'a> {
    /// Adds an `sp`, a `cxnSp`, a `pic`, or a `txBody` that stands alone.
    pub(super) fn add_shape(&mut self, node: &'a Node<'a>, mut around: Surroundings<'a>) {
        let lineage = around.templates.lineage(node);
        let inherits = lineage.len() > 1;
        let outline = lineage.iter().find_map(|shape| Outline::parse(shape.child("spPr")?));
        let usual = if inherits || node.name == "pic" { Outline::Rectangle } else { Outline::Open };
        let (frame, fill) = (around.frame(&lineage), self.fill(&lineage, &around));
        let shape = Shape { node, lineage, frame, outline: outline.unwrap_or(usual), fill };
        // A placeholder that was never filled is drawn only while the slide is edited.
        around.is_fleeting |= inherits && node.name == "sp" && node.find("t").is_none();

        let painted = if shape.has_sharp_edges() { shape.outline } else { Outline::Open };
        self.add_layer(frame, painted, fill, &around);
        if node.name == "pic" {
            self.add_picture(node, frame, painted, &around);
        }
        self.add_thick_line(&shape, &around);
        if let Some(body) = node.child("txBody").or(Some(node).filter(|node| node.name == "txBody"))
        {
            self.add_text(body, &shape, &around);
        }
    }

    fn add_text(&mut self, body: &'a Node<'a>, shape: &Shape<'a>, around: &Surroundings<'a>) {
        let mut text = Text::parse(body, &shape.sources(around), around.context);
        let inherited = shape.lineage[1..].iter().filter_map(|shape| shape.child("txBody"));
        let bodies = [body].into_iter().chain(inherited);
        let properties = Body(bodies.filter_map(|body| body.child("bodyPr")).collect());
        properties.restyle(&mut text);
        let is_inside = (shape.frame.zip(self.stack.slide))
            .is_none_or(|(frame, slide)| properties.place(&mut text, frame, shape.outline, slide));
        let own_fill = match shape.fill {
            Some(Paint::Shades(fill)) if is_inside && shape.outline.backs_text() => fill,
            _ if shape.is_filled() => Shades::UNKNOWN,
            _ => Shades::CLEAR,
        };
        // On a slide the fill is a layer too, and a line may be painted over it.
        let is_topmost =
            own_fill.least_opacity() >= AS_GOOD_AS_OPAQUE && shape.thick_line().is_none();
        if self.stack.slide.is_none() || is_topmost {
            text.backing.push(own_fill);
        }
        let link = identity(shape.node).and_then(|identity| identity.at(&["cNvPr", "hlinkClick"]));
        let address = around.context.links.address(link.and_then(Node::link));
        self.add_piece(Content::Text { text, address }, shape.frame, around);
        if let (Some(piece), Some(placeholder)) =
            (self.pieces.last_mut(), Placeholder::of(shape.node))
        {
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
                Some(Paint::Shades(shades)) => Paint::Shades(shades.over(Colour::WHITE.into())),
                Some(Paint::Picture(_)) => Paint::Shades(Shades::OPAQUE),
                None => Paint::Shades(Colour::WHITE.into()),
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
    fn add_thick_line(&mut self, shape: &Shape, around: &Surroundings<'a>) {
        let (Some((line, width)), Some(frame)) = (shape.thick_line(), shape.frame) else { return };

        let shades = around.context.theme.fill(line).map_or(Shades::UNKNOWN, Shades::from);
        let corners = frame.inside().corners();
        let sides = [0, 1, 2, 3].map(|side| Rect::around([corners[side], corners[(side + 1) % 4]]));
        let strokes =
            if shape.outline == Outline::Rectangle { &sides[..] } else { &[frame.inside()] };
        let is_unbroken = line.value("prstDash").is_none_or(|dash| dash == "solid")
            && line.child("custDash").is_none()
            && line.get("cmpd").is_none_or(|lines| lines == "sng");
        let is_known = is_unbroken && shape.outline == Outline::Rectangle;
        let outline = if is_known { Outline::Rounded(0.5) } else { Outline::Open };
        for stroke in strokes {
            let Frame { centre, size, .. } = Frame::from(*stroke);
            let frame = Frame {
                centre: frame.to_slide(centre),
                size: size.map(|side| side + width),
                ..frame
            };
            self.add_layer(Some(frame), outline, Some(Paint::Shades(shades)), around);
        }
    }
}

impl<'a> Shape<'a> {
    fn is_filled(&self) -> bool {
        !matches!(self.fill, None | Some(Paint::Shades(Shades::CLEAR)))
    }

    /// Its `ln` and the width of that, if it is thick.
    fn thick_line(&self) -> Option<(&Node<'a>, f32)> {
        let line = self.node.at(&["spPr", "ln"])?;
        Some((line, length(line, "w").filter(|width| *width >= THICK_LINE)?))
    }

    /// Whether it is neither blurred nor tilted in space.
    fn has_sharp_edges(&self) -> bool {
        let camera = self.node.at(&["spPr", "scene3d", "camera"]);
        self.node.at(&["spPr", "effectLst", "softEdge"]).is_none()
            && camera.is_none_or(|camera| camera.get("prst") == Some("orthographicFront"))
    }

    /// What its text inherits its formats from, the weakest first.
    fn sources(&self, around: &Surroundings<'a>) -> Vec<Source<'a>> {
        let theme = around.context.theme;
        let mut sources = Vec::from_iter(around.templates.base_style(self.node).map(Source::List));
        for (generation, shape) in self.lineage.iter().enumerate().rev() {
            let colour =
                shape.at(&["style", "fontRef"]).and_then(|reference| theme.colour(reference));
            sources.extend(colour.map(|colour| Source::Colour(colour.into())));
            sources.extend(
                shape.at(&["txBody", "lstStyle"]).filter(|_| generation > 0).map(Source::List),
            );
            let effects = shape.at(&["spPr", "effectLst"]).filter(|_| !self.is_filled());
            sources.extend(effects.map(|effects| Source::Halo(halo(effects, theme))));
        }
        sources
    }
}
