//! Goes through a page in its order, and writes what is shown.

mod drawing;
mod items;
mod math;
mod slots;
mod tables;
mod text;

use std::{iter, mem};

use document::{Aside, Builder, Fault, Link, Role, Suspended};

use super::controls::{self, Controls};
use super::counters::Counters;
use super::css::{Cascade, Occasion, Part, Property, SCREEN_WIDTH, Value};
use super::gaps::{Gaps, heading_level};
use super::look::{Display, Look};
use super::parse::MAX_DEPTH;
use super::pen::{Gap, Pen};
use super::steps::{Slot, Step, Steps, steps};
use super::styler::Styler;
use super::table::Grid;
use super::tree::{Id, NodeRef, Tree};
use super::{Context, Image, Inserts, layers};

/// In pixels. A picture with no height of its own may have any.
const PICTURE_HEIGHT: f32 = 1000.0;

/// The steps that a frame counts for, since it reads the browser's sheet anew.
const FRAME_COST: usize = 1_000_000;

/// An element whose end has not been reached.
struct Open<'a> {
    node: NodeRef<'a>,
    look: Look,
    steps: Steps<'a>,
    gaps: Gaps,
    /// How many flex or grid items it has had.
    items: usize,
    /// Where the last of its grid items stands.
    slot: Slot,
    /// Whether its only child is all that a cell of a grid holds.
    wraps_cell: bool,
    /// The rows that are directly in it, and have not been written.
    grid: Option<Grid>,
    cell: Option<Suspended>,
    aside: Option<Suspended>,
    link: Option<Link>,
    has_role: bool,
    is_collapsed: bool,
    is_backwards: bool,
    /// The style of the items of lists.
    list_style: Value,
    /// Whether its colours show, once that has been asked.
    has_contrast: Option<bool>,
}

impl<'a> Open<'a> {
    fn new(node: NodeRef<'a>, look: Look) -> Self {
        let inside = drawing::space_letters(node, look.font.units, steps(node, &look));
        Self {
            node,
            steps: math::spell(node, inside),
            look,
            gaps: Gaps::NONE,
            items: 0,
            slot: Slot::default(),
            wraps_cell: false,
            grid: None,
            cell: None,
            aside: None,
            link: None,
            has_role: false,
            is_collapsed: false,
            is_backwards: false,
            list_style: Value::Word("disc".into()),
            has_contrast: None,
        }
    }
}

struct Walk<'a> {
    context: Context,
    styler: Styler<'a>,
    controls: Controls<'a>,
    counters: Counters,
    pen: Pen<'a>,
    /// The innermost open element, and those around it from the document down.
    inner: Open<'a>,
    outer: Vec<Open<'a>>,
    is_first_line: bool,
    /// How far the spans of a drawing have moved up from their line, in pixels.
    rise: f32,
    /// The element that was written as the page's title.
    title: Option<Id>,
    images: Vec<Image>,
    inserts: &'a mut Inserts,
}

pub(super) fn walk(
    tree: &Tree,
    context: Context,
    inserts: &mut Inserts,
    out: &mut Builder,
) -> Result<Vec<Image>, Fault> {
    let mut walk = Walk {
        context,
        styler: Styler::new(Cascade::new(tree, context.medium)?),
        controls: Controls::of(tree, context.medium),
        counters: Counters::default(),
        pen: Pen::new(out),
        inner: Open::new(tree.document(), Look::page()),
        outer: Vec::new(),
        is_first_line: true,
        rise: 0.0,
        title: None,
        images: Vec::new(),
        inserts,
    };
    walk.write_title(tree)?;
    loop {
        walk.styler.cascade.effort.check()?;
        match walk.inner.steps.next() {
            Some(step) => walk.take(step)?,
            None if walk.outer.is_empty() => return walk.write_grid().map(|()| walk.images),
            None => walk.close()?,
        }
    }
}

impl<'a> Walk<'a> {
    fn take(&mut self, step: Step<'a>) -> Result<(), Fault> {
        match step {
            Step::Node(node) if node.is_element() => return self.element(node),
            Step::Node(node) => match node.text() {
                Some(text) => return self.text(text),
                None => self.hide(node),
            },
            Step::Unseen(node) => self.hide(node),
            Step::Part(part) => return self.part(part),
            Step::Text(text) => return self.text(text),
            Step::UnseenText(text) => self.pen.out.hide(text),
            Step::TickBox(is_ticked) => return self.tick_box(is_ticked),
            Step::Break => {
                self.is_first_line = false;
                let line = self.inner.look.font.units.em;
                if let Some(parent) = self.outer.last_mut() {
                    parent.look.place.advance(line);
                }
                self.styler.flow += line * 2.0;
                return self.pen.break_line();
            }
            Step::Slot(slot) => return self.go_to(slot),
            Step::Fold(summary) => return self.fold(summary),
            Step::Frame(page) if self.inner.look.is_legible() => {
                self.styler.cascade.effort.spend(FRAME_COST);
                return super::render(page, self.context.framed()?, self.inserts, self.pen.out)
                    .map(drop);
            }
            Step::Frame(page) => self.pen.out.hide(page),
        }
        Ok(())
    }

    fn element(&mut self, node: NodeRef<'a>) -> Result<(), Fault> {
        let parent = &self.inner.look;
        let mut look = self.styler.look(node, None, parent, Occasion::InTurn);
        if look.layout.is_lifted() && !look.ink.has_background {
            // Boxes that hold nothing else have no height, and so their backgrounds do not show.
            let mut around = iter::once(&self.inner).chain(self.outer.iter().rev());
            if let Some(solid) = around.find(|open| !layers::is_hollow(open.node, &open.look)) {
                look.ink.stand_on(&solid.look.ink);
            }
        }
        let mut is_opened = false;
        if !self.styler.is_in_view(&look)
            && parent.is_in_sight()
            && node.node().letters > 0
            && let Some(opened) = self.controls.open(&mut self.styler, node, &look, parent)
        {
            look = opened;
            is_opened = true;
        }
        if look.is_gone {
            self.hide(node);
            return self.stand_in(node, &look);
        }
        if node.name() == "img" {
            self.note_image(node, look.picture_size(node, &self.inner.look));
        }
        if layers::fills_drawing(node, &look) {
            self.inner.look.ink.stand_on(&look.ink);
        }
        look.is_covered |= layers::is_covered(&mut self.styler, node, &look);
        self.open(Open::new(node, look), is_opened)?;
        self.arrange_items();
        self.begin_role()?;
        if node.name() == "img" {
            self.write_insert(node);
        }
        if node.name() == "a" && node.has("href") {
            self.inner.link = Some(self.pen.out.open_link());
        }
        Ok(())
    }

    /// Writes `::before` or `::after`.
    fn part(&mut self, part: Part) -> Result<(), Fault> {
        let node = self.inner.node;
        let look = self.styler.look(node, Some(part), &self.inner.look, Occasion::OutOfTurn);
        if !has_content(&look) {
            return Ok(());
        }
        self.open(Open { steps: Box::new(None.into_iter()), ..Open::new(node, look) }, false)?;
        for piece in self.counters.content(node, &self.inner.look.declared) {
            self.styler.cascade.effort.spend(piece.len());
            self.text(&piece)?;
        }
        self.close()
    }

    /// Makes an element the innermost. `is_opened` says that it takes a click to see it.
    fn open(&mut self, mut open: Open<'a>, is_opened: bool) -> Result<(), Fault> {
        if self.outer.len() > MAX_DEPTH {
            return Err(Fault::TooLarge);
        }
        let (node, layout) = (open.node, open.look.layout);
        let parent = &mut self.inner;

        let Look { font, declared, .. } = &mut open.look;
        font.shift(
            node,
            declared,
            layout,
            parent.look.font.units.em.max(self.pen.last_size.unwrap_or(0.0)),
        );
        let overrides =
            declared.word(Property::UnicodeBidi).is_some_and(|mode| mode.ends_with("override"));
        open.is_backwards = if overrides {
            font.is_right_to_left
        } else {
            parent.is_backwards && layout.is_inline()
        };
        open.list_style = declared.get(Property::ListStyle).unwrap_or(&parent.list_style).clone();
        open.is_collapsed = parent.is_collapsed || is_opened;
        open.gaps = Gaps::around(node, &open.look, &parent.look, parent.items);
        parent.items += usize::from(layout.is_item);
        if open.gaps.before == Gap::Paragraph
            && self
                .outer
                .iter()
                .rev()
                .take(2)
                .chain([&*parent])
                .any(|outer| outer.node.name() == "li")
        {
            open.gaps = Gaps::both(Gap::Line);
        }
        let starts_aside = is_opened && !parent.is_collapsed;
        self.keep_in_row(&mut open);
        self.move_span(&mut open);
        if !self.open_in_table(&mut open, starts_aside)? {
            self.pen.part(open.gaps.before)?;
            if starts_aside {
                open.aside = Some(self.pen.suspend()?);
            }
        }
        self.is_first_line |= !layout.is_inline();
        self.styler.cascade.enter(node);
        if !open.look.declared.is_part {
            self.counters.start_list(node, self.outer.len() + 1);
        }
        self.counters.enter(node, &open.look, self.outer.len() + 1);
        self.outer.push(mem::replace(&mut self.inner, open));
        Ok(())
    }

    /// Says that the innermost element is a heading or an item of a list, if it is.
    fn begin_role(&mut self) -> Result<(), Fault> {
        let Open { node, look, list_style, .. } = &self.inner;
        let label;
        let role = if let Some(level) = heading_level(*node).filter(|_| !look.layout.is_inline()) {
            Role::Heading { level, label: "" }
        } else if look.layout.display == Display::ListItem {
            let marker =
                look.declared.parts.contains(&Part::Marker).then(|| {
                    self.styler.look(*node, Some(Part::Marker), look, Occasion::OutOfTurn)
                });
            let own = marker.and_then(|marker| {
                self.counters
                    .content(*node, &marker.declared)
                    .into_iter()
                    .reduce(|all, piece| all + &piece)
            });
            let Some(shown) = own.or_else(|| self.counters.label(list_style)) else {
                return Ok(());
            };
            label = if look.is_legible() && look.ink.stands_out_on(&look.ink.ground) {
                shown
            } else {
                String::new()
            };
            self.styler.cascade.effort.spend(label.len());
            Role::Item { depth: self.counters.list_depth(), label: &label }
        } else {
            return Ok(());
        };
        self.pen.part(Gap::Line)?;
        self.pen.out.begin(role);
        self.inner.has_role = true;
        Ok(())
    }

    /// Starts what a closed `<details>` holds. Without a summary in sight, nobody can open it.
    fn fold(&mut self, summary: Option<NodeRef<'a>>) -> Result<(), Fault> {
        if !summary.is_none_or(|summary| controls::is_in_sight(&mut self.styler, summary)) {
            self.inner.look.is_gone = true;
        } else if !mem::replace(&mut self.inner.is_collapsed, true) {
            self.inner.aside = Some(self.pen.suspend()?);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Fault> {
        if self.inner.grid.is_some() {
            self.write_grid()?;
        }
        self.counters.leave(self.outer.len());
        let Some(parent) = self.outer.pop() else { return Ok(()) };
        let mut closed = mem::replace(&mut self.inner, parent);
        self.styler.cascade.leave(closed.node);
        self.styler.flow += added_height(closed.node, &closed.look);
        self.inner.look.place.pass(&closed.look.place);
        self.is_first_line &= closed.look.layout.is_inline();
        if closed.link.is_some() || closed.is_backwards && !self.inner.is_backwards {
            self.pen.flush()?;
        }
        if let Some(link) = closed.link.take() {
            self.pen.out.close_link(link, closed.node.get("href").unwrap_or_default())?;
        }
        if closed.has_role {
            self.pen.out.begin(Role::Body);
        }
        if let Some(around) = closed.aside.take() {
            let fragment = self.pen.resume(around)?;
            self.pen.out.aside(Aside::Collapsed, &fragment);
        }
        self.pen.part(closed.gaps.after)?;
        self.close_in_table(closed)
    }
}

/// Whether `::before` or `::after` makes a box.
fn has_content(part: &Look) -> bool {
    let is_something = |content: &Value| !content.is("none") && !content.is("normal");
    part.layout.display != Display::None
        && part.declared.get(Property::Content).is_some_and(is_something)
}

/// What an element may add to the page's height besides its text, in pixels.
fn added_height(node: NodeRef, look: &Look) -> f32 {
    use Property::*;
    let length =
        |property| look.font.units.resolve(look.declared.get(property)?, Some(SCREEN_WIDTH));
    if matches!(node.name(), "img" | "svg" | "video" | "iframe") {
        return length(Height).unwrap_or(PICTURE_HEIGHT);
    } else if !look.layout.is_box() || look.layout.is_lifted() {
        return 0.0;
    }
    let parts = [Height, MinHeight, MarginTop, MarginBottom, PaddingTop, PaddingBottom];
    look.font.units.em + parts.into_iter().filter_map(length).map(|part| part.max(0.0)).sum::<f32>()
}
