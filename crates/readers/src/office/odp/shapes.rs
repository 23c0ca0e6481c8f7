//! Puts the shapes of a page into a scene.

use document::Fault;

use super::figure;
use super::text::Setting;
use super::{MARGINS, Slide, is_undisplayed};
use crate::office::drawing::{Body, Caption, Figure, Frame, Image, Outline, Presence, Rank, Scene};
use crate::office::odt::styles::{Style, Styles};
use crate::office::odt::{crop, is_drawing};
use crate::office::package::Package;
use crate::office::xml::{self, Node, is_true};
use crate::pictures::{View, WHOLE};
use crate::reading::Reading;

pub(super) struct Painter<'s, 'a, 'p> {
    pub(super) slide: &'s Slide<'a>,
    pub(super) styles: &'a Styles<'a>,
    pub(super) scene: &'s mut Scene<'a>,
    pub(super) package: &'s mut Package<'p>,
    pub(super) reading: &'s mut Reading,
}

impl<'a> Painter<'_, 'a, '_> {
    /// Adds those of some elements that are shapes.
    pub(super) fn add_all(
        &mut self,
        nodes: impl Iterator<Item = &'a Node<'a>>,
        presence: Presence,
    ) -> Result<(), Fault> {
        self.add_linked(nodes.collect(), None, presence)
    }

    /// `address` is where a click on any of them leads.
    fn add_linked(
        &mut self,
        mut nodes: Vec<&'a Node<'a>>,
        address: Option<&'a str>,
        around: Presence,
    ) -> Result<(), Fault> {
        nodes.retain(|node| node.name == "a" || is_drawing(node.name));
        if nodes.iter().all(|node| node.number("z-index").is_some()) {
            nodes.sort_by_cached_key(|node| node.number("z-index"));
        }
        for node in nodes {
            let (deck, mut presence) = (self.slide.deck, around);
            let animation = node.get("id").and_then(|id| self.slide.animated.get(id));
            presence.is_hidden |= is_undisplayed(node)
                || node.get("layer").is_some_and(|layer| deck.hidden_layers.contains(layer));
            presence.is_fleeting |= animation.is_some();
            presence.is_changing |= animation == Some(&true);
            let action = node.at(&["event-listeners", "event-listener"]).unwrap_or(node);
            let address = deck.target(action).or(address);
            match node.name {
                "g" | "a" => self.add_linked(node.elements().collect(), address, presence)?,
                _ => self.add_single(node, address, presence)?,
            }
        }
        Ok(())
    }

    fn add_single(
        &mut self,
        node: &'a Node<'a>,
        address: Option<&'a str>,
        mut presence: Presence,
    ) -> Result<(), Fault> {
        let (deck, style, class) = (self.slide.deck, self.style(node), node.get("class"));
        // A placeholder that was never filled is drawn only while the slide is edited.
        let is_margin = class.is_some_and(|class| MARGINS.contains(&class));
        let is_unfilled = is_true(node.get("placeholder")) && !is_margin;
        presence.is_fleeting |= is_unfilled;
        presence.is_hidden |= is_unfilled && node.child("text-box").is_none();
        let mut figure = deck.figure(node, &style, presence, self.scene);
        if let Some(table) = node.child("table") {
            let table = self.table(table)?;
            self.scene.add_table(table, figure.frame, presence);
            return Ok(());
        }
        if self.add_object(node, &mut figure)? {
            return Ok(());
        }
        if figure.image.is_none() {
            figure.image = self.image(node, &style, figure.frame);
        }
        let holder = node.child("text-box").or(node.child("image")).unwrap_or(node);
        let setting = Setting::of_shape(node, &style, self.styles);
        let text = self.text(holder, &setting)?;
        let mut caption = Caption {
            text,
            body: figure::body(node, &style, &figure),
            address,
            rank: class.map(|class| match class {
                "title" => Rank::Title,
                _ if is_margin => Rank::Margin,
                _ => Rank::Body,
            }),
        };
        if is_unfilled {
            self.reading.out.hide(&holder.text());
        } else if figure::is_word_art(node) {
            figure.give_paint_to(&mut caption.text);
        }
        self.scene
            .add_figure(&figure, (!is_unfilled && caption.text.has_words()).then_some(caption));
        Ok(())
    }

    pub(super) fn add_comment(
        &mut self,
        comment: &'a Node<'a>,
        presence: Presence,
    ) -> Result<(), Fault> {
        let text = self.text(comment, &Setting::default())?;
        let figure = Figure {
            frame: None,
            outline: Outline::Open,
            has_sharp_edges: true,
            fill: None,
            image: None,
            line: None,
            presence,
        };
        self.scene.add_figure(
            &figure,
            Some(Caption { text, body: Body::USUAL, address: None, rank: None }),
        );
        Ok(())
    }

    /// A placeholder has a style of the family `presentation`.
    fn style(&self, shape: &Node) -> Style<'a> {
        let own = xml::attribute(&shape.raw, |key| key == "presentation:style-name");
        let name = own.or(shape.get("style-name"));
        let is_graphic = own.is_none()
            && name.is_none_or(|name| self.styles.find("presentation", name).is_none());
        self.styles.named(name, if is_graphic { "graphic" } else { "presentation" })
    }

    /// A frame may hold its picture in several formats, of which the last has pixels.
    fn image(
        &mut self,
        frame: &Node,
        style: &Style<'a>,
        place: Option<Frame>,
    ) -> Option<Image<'a>> {
        let image = frame.all("image").last()?;
        let part = self.slide.deck.target(image).filter(|part| self.package.has(part));
        let is_alone = frame.all("image").count() == 1;
        let paint = part.filter(|_| is_alone).and_then(|part| figure::picture(part, style));
        let crop = part.map_or(WHOLE, |part| crop(style, part, self.package, self.reading));
        Some(Image { part, paint, view: View::new(crop, place.map(Frame::extent)) })
    }
}
