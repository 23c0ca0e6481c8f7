//! Writes each piece of text, or counts it as hidden.

use std::iter;

use document::{Fault, Style};

use super::Walk;
use crate::html::controls;
use crate::html::layers;
use crate::html::look::{Arrangement, Display, Look};
use crate::html::pen::Gap;
use crate::html::tree::{Content, NodeRef, Tree};
use crate::html::{Image, Medium};

/// In pixels. A space in a smaller font parts nothing.
const MIN_SPACE_SIZE: f32 = 1.5;

impl<'a> Walk<'a> {
    /// A browser shows the title on the page's tab. No mail program shows that of a body.
    pub(super) fn write_title(&mut self, tree: &Tree) -> Result<(), Fault> {
        let is_title = |node: &NodeRef| {
            node.name() == "title"
                && !node.lineage().any(|outer| outer.is_svg() || outer.name() == "template")
        };
        if self.context.medium == Medium::Page
            && self.context.frames == 0
            && let Some(title) = tree.document().descendants().find(is_title)
        {
            self.title = title.first_child().map(|text| text.id);
            let text = title.first_child().and_then(NodeRef::text);
            self.pen.out.words(text.unwrap_or_default(), Style::PLAIN)?;
            self.pen.out.end_paragraph();
        }
        Ok(())
    }

    /// Counts all that is in a node, but for code.
    pub(super) fn hide(&mut self, node: NodeRef) {
        for inner in iter::once(node).chain(node.descendants()) {
            let is_code =
                inner.parent().is_some_and(|parent| matches!(parent.name(), "script" | "style"));
            let text = match &inner.node().content {
                Content::Text(text) | Content::Comment(text) => Some(&**text),
                _ if inner.name() == "input" && !inner.is_tick_box() => inner.get("value"),
                _ => inner.get("alt"),
            };
            if !is_code && Some(inner.id) != self.title {
                self.pen.out.hide(text.unwrap_or_default());
            }
            if inner.name() == "img" {
                self.note_image(inner, [Some(0.0); 2]);
            }
        }
    }

    pub(super) fn note_image(&mut self, node: NodeRef, size: [Option<f32>; 2]) {
        self.images.extend(self.content_id(node).map(|id| Image { id, size }));
    }

    pub(super) fn write_insert(&mut self, picture: NodeRef) {
        if let Some(words) = self.content_id(picture).and_then(|id| self.inserts.remove(&id)) {
            self.pen.out.insert(&words);
        }
    }

    /// The part of a mail that it shows.
    fn content_id(&self, picture: NodeRef) -> Option<String> {
        let address = picture.get("src").filter(|_| self.context.medium == Medium::Mail)?;
        let (scheme, rest) = address.trim().split_once(':')?;
        scheme.eq_ignore_ascii_case("cid").then(|| rest.into())
    }

    /// Writes what takes the place of an element that is gone.
    pub(super) fn stand_in(&mut self, node: NodeRef<'a>, look: &Look) -> Result<(), Fault> {
        if node.is_tick_box() && self.is_drawn_by_label(node) {
            self.pen.tick_box(node.has("checked"))
        } else if look.layout.display == Display::None || look.layout.is_lifted() {
            Ok(())
        } else if look.layout.display == Display::Cell {
            let around = self.pen.suspend()?;
            self.close_cell(around, Some(node))
        } else {
            self.pen.part(Gap::Space)
        }
    }

    pub(super) fn tick_box(&mut self, is_ticked: bool) -> Result<(), Fault> {
        if self.inner.look.is_in_sight() || self.is_drawn_by_label(self.inner.node) {
            self.pen.tick_box(is_ticked)?;
        }
        Ok(())
    }

    /// Whether a hidden tick box has a label in sight, whose styles then draw the box.
    fn is_drawn_by_label(&mut self, tick_box: NodeRef<'a>) -> bool {
        let next =
            iter::successors(tick_box.next(), |node| node.next()).find(|node| node.is_element());
        let mut labels =
            tick_box.parent().into_iter().chain(next).filter(|node| node.name() == "label");
        self.styler.cascade.heeds_clicks()
            && labels.any(|label| controls::is_in_sight(&mut self.styler, label))
    }

    pub(super) fn text(&mut self, text: &str) -> Result<(), Fault> {
        let look = &self.inner.look;
        let takes_room = !look.is_gone && look.font.units.em >= MIN_SPACE_SIZE;
        if text.trim().is_empty() {
            let is_between_cells =
                look.layout.is_of_table() && look.layout.display != Display::Cell;
            if takes_room && !is_between_cells {
                self.pen.write(text, &look.font, self.inner.is_backwards)?;
            }
            return Ok(());
        }
        self.styler.flow += look.place.height_of(text, look.font.units.em);
        if !self.is_shown(text) {
            self.pen.out.hide(text);
            let is_in_line = self.inner.look.layout.display == Display::Inline;
            return self.pen.part(if takes_room && is_in_line { Gap::Space } else { Gap::None });
        }
        if self.is_in_row() {
            let around = self.pen.suspend()?;
            self.pen.write(text, &self.inner.look.font, false)?;
            return self.close_cell(around, None);
        }
        self.write_grid()?;
        if self.inner.look.layout.arrangement != Arrangement::Flow {
            self.inner.items += 1;
        }
        self.pen.write(text, &self.inner.look.font, self.inner.is_backwards)
    }

    fn is_shown(&mut self, text: &str) -> bool {
        let open = &mut self.inner;
        let Look { ink, place, font, .. } = &open.look;
        let has_contrast = || {
            ink.stands_out_on(&ink.ground)
                || !ink.is_opaque
                    && ink.stands_out_before(&layers::backdrop(&mut self.styler, open.node))
        };
        open.look.is_legible()
            && *open.has_contrast.get_or_insert_with(has_contrast)
            && place.shows(text, font.wraps, self.is_first_line, self.styler.flow)
    }
}
