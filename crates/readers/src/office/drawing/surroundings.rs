//! What a shape takes from its part, its groups and the slide's animations.

use std::collections::HashSet;

use super::geometry::{Frame, Mapping};
use super::picture::{self, Picture};
use super::scale::Scale;
use super::scene::Presence;
use super::shades::Shades;
use super::stack::Paint;
use super::template::Templates;
use super::text::Context;
use crate::office::xml::Node;
use crate::pictures::View;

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
    pub(super) context: Context<'a>,
    pub(super) templates: &'a Templates<'a>,
    /// Nothing for a layout or a master, whose own shapes are only a backdrop.
    animated: Option<&'a Animated<'a>>,
    mapping: Option<Mapping>,
    /// Nothing on a slide, where a shape is as large as its frame.
    pub(super) scale: Option<Scale>,
    group_paint: Paint<'a>,
    pub(super) presence: Presence,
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
            scale: None,
            group_paint,
            presence: Presence { is_backdrop: animated.is_none(), ..Presence::default() },
        }
    }

    /// Takes note of an animation of the shape or group with this id.
    pub(super) fn enter(&mut self, id: &str) {
        if let Some(animated) = self.animated {
            self.presence.is_fleeting |= animated.all.contains(id);
            self.presence.is_changing |= animated.changing.contains(id);
        }
    }

    /// Takes over the transform and the fill in a `grpSpPr`.
    pub(super) fn enter_group(&mut self, properties: &Node) {
        let mapping = properties.child("xfrm").and_then(|own| Mapping::parse(own, self.mapping));
        self.mapping = mapping.or(self.mapping);
        self.scale = self.scale.map(|scale| scale.inside(properties));
        self.group_paint = match self.paint(properties) {
            Some(Paint::Picture(_)) => Paint::Shades(Shades::UNKNOWN),
            paint => paint.unwrap_or(self.group_paint),
        };
    }

    /// The paint that properties state, if they state one.
    pub(super) fn paint(&self, properties: &Node) -> Option<Paint<'a>> {
        if properties.child("grpFill").is_some() {
            return Some(self.group_paint);
        }
        let picture =
            properties.child("blipFill").and_then(|fill| Picture::parse(fill, self.context.links));
        picture
            .map(Paint::Picture)
            .or_else(|| Some(Paint::Shades(self.context.theme.fill(properties)?.into())))
    }

    /// How a shape in this frame shows the picture in it.
    pub(super) fn view(&self, shape: &Node, frame: Option<Frame>) -> View {
        let size = match self.scale {
            Some(scale) => scale.size(shape.child("spPr").unwrap_or(shape)),
            None => frame.map(Frame::extent),
        };
        picture::view(shape.find("blipFill").unwrap_or(shape), size)
    }

    /// Where the first of these shapes that has a place stands on the slide.
    pub(super) fn frame(&self, lineage: &[&Node]) -> Option<Frame> {
        let transform =
            lineage.iter().find_map(|shape| shape.child("spPr").unwrap_or(shape).child("xfrm"));
        let frame = Frame::parse(transform?)?;
        Some(self.mapping.map_or(frame, |mapping| mapping.carry(frame)))
    }
}
