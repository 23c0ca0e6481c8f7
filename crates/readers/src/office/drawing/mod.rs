//! DrawingML: the shapes, tables, charts and diagrams of slides, sheets and Word's pages.
//!
//! A tree of shapes becomes a [`Scene`]: a `stack` of what is painted, and pieces of `text` that
//! know their `look` and where they `fit`. A `pen` asks the stack which runs can be seen, and `write`
//! puts the pieces into the `order` of reading. Slides of other formats make a scene of [`Figure`]s.

mod body;
mod chart;
mod diagram;
mod equation;
mod figure;
mod fit;
mod geometry;
mod list;
mod look;
mod order;
mod outline;
mod pen;
mod picture;
mod plot;
mod scale;
mod scene;
mod series;
mod shades;
mod shape;
mod stack;
mod surroundings;
mod table;
mod table_style;
mod template;
mod text;
mod write;

use document::Fault;

pub(super) use self::body::Body;
pub(super) use self::figure::{Caption, Figure, Image, Line};
pub(super) use self::geometry::{Frame, Mapping, Rect, UNITS_IN_POINT, length};
pub(super) use self::look::{Bullet, Format, Look, Spacing};
pub(super) use self::outline::Outline;
pub(super) use self::picture::{Picture, Swatches, plain_picture};
pub(super) use self::plot::Plot;
pub(super) use self::scale::Scale;
pub(super) use self::scene::{Presence, Rank, Scene};
pub(super) use self::series::plotted;
pub(super) use self::shades::Shades;
pub(super) use self::stack::Paint;
pub(super) use self::surroundings::{Animated, Surroundings};
pub(super) use self::table::{Cell, Table};
pub(super) use self::template::{Placeholder, Templates};
pub(super) use self::text::{Context, Run, Text};

use super::package::{Links, Package};
use super::xml::Node;
use crate::colour::Colour;
use crate::reading::Reading;

const MAX_SLIDES: u32 = 50_000;

/// Reads shapes that stand on no slide, in the order in which they are written.
pub(super) struct Drawing<'a, 'p> {
    pub(super) links: &'a Links,
    pub(super) package: &'a mut Package<'p>,
    pub(super) reading: &'a mut Reading,
}

impl Drawing<'_, '_> {
    /// Reads the shapes at and below a node, on a ground that is not known.
    pub(super) fn read(&mut self, node: &Node) -> Result<(), Fault> {
        self.read_on(node, None, Scale::PLAIN)
    }

    /// `ground` is the colour of all that lies under the shapes, if it has but one.
    pub(super) fn read_on(
        &mut self,
        node: &Node,
        ground: Option<Colour>,
        scale: Scale,
    ) -> Result<(), Fault> {
        let theme = self.package.theme.clone();
        let context = Context { links: self.links, theme: &theme, slide_number: None };
        let (templates, animated) = (Templates::default(), Animated::default());
        let mut scene = Scene::default();
        scene.stack.paper = ground;
        let mut around = Surroundings::new(context, &templates, Some(&animated));
        around.scale = Some(scale);
        scene.add(node, around);
        scene.write(self.package, self.reading).map(drop)
    }
}

/// Adds the next slide as a page, or notes that it is damaged. `write` is given its number, and says
/// whether the slide itself has text.
pub(super) fn write_slide(
    package: &mut Package,
    reading: &mut Reading,
    write: impl FnOnce(u32, &mut Package, &mut Reading) -> Result<bool, Fault>,
) -> Result<(), Fault> {
    let number = reading.out.next_page()?;
    if number > MAX_SLIDES {
        return Err(Fault::TooLarge);
    } else if reading.out.leaves_out(Some(number)) {
        return Ok(());
    }
    let around = reading.out.suspend();
    let outcome = write(number, package, reading);
    let text = reading.out.resume(around);
    match outcome {
        Ok(has_text) => {
            reading.out.insert(&text);
            package.finish_page(Some(number), has_text, reading)
        }
        Err(Fault::Damaged) => {
            reading.out.skip(Some(number), Fault::Damaged);
            Ok(())
        }
        Err(fault) => Err(fault),
    }
}

/// Counts as unpacked what a file can make a reader go through again and again.
pub(super) fn charge(bytes: usize, reading: &mut Reading) -> Result<(), Fault> {
    reading.room = reading.room.checked_sub(bytes as u64).ok_or(Fault::TooLarge)?;
    Ok(())
}

/// Counts all the text below a node as hidden.
pub(super) fn hide(node: &Node, reading: &mut Reading) {
    let is_text =
        |node: &&Node| matches!(node.name, "t" | "delText") && node.elements().next().is_none();
    for text in node.below().filter(is_text) {
        reading.out.hide(&text.text());
    }
}

/// The child of a shape that holds what is not drawn: its id, and what it stands in for.
fn identity<'a>(shape: &'a Node<'a>) -> Option<&'a Node<'a>> {
    shape.children.iter().find(|child| child.name.starts_with("nv"))
}
