//! Where a box may be, and which part of the page can be seen from there.
//!
//! Nothing is laid out. A box has bounds instead: the least that it is to the right and down, and
//! the most. Text is out of sight only if it is so wherever it may be within these bounds. The most
//! that it is down grows with the *flow*, a generous guess at the height of all that came before.

use super::Styles;
use super::fit::Fit;
use super::layout::{Arrangement, Display, Layout, Position};
use super::shape::MIN_SLIT;
use super::size::{LETTER_WIDTH, LINE_HEIGHT, Room, Size};
use super::transform::Transform;
use crate::html::css::Property::{self, *};
use crate::html::css::{SCREEN_HEIGHT, SCREEN_WIDTH};

/// In pixels. A box that is moved left or up by more is meant to leave the page, wherever it was.
const MAX_DOUBT: f32 = 900.0;
/// In pixels. Nobody scrolls further to the right.
const MAX_SCROLL: f32 = 4000.0;
/// In pixels. Grids and icons pull boxes back by less, into borders and gaps that are not counted.
const LEEWAY: f32 = 24.0;

/// What can be seen, in the page's pixels.
#[derive(Clone, Copy)]
struct Window {
    left: f32,
    top: f32,
    right: f32,
    bottom: f32,
}

impl Window {
    const SCREEN: Self = Self { left: 0.0, top: 0.0, right: SCREEN_WIDTH, bottom: SCREEN_HEIGHT };
    const PAGE: Self = Self { right: MAX_SCROLL, bottom: f32::MAX, ..Self::SCREEN };

    fn widened(self, margin: f32) -> Self {
        Self {
            left: self.left - margin,
            top: self.top - margin,
            right: self.right + margin,
            bottom: self.bottom + margin,
        }
    }
}

/// The bounds of a box's top left corner.
#[derive(Clone, Copy)]
struct Area {
    left: f32,
    /// How much further to the right it may be.
    slack: f32,
    top: f32,
    /// The lowest that it may be, less the flow.
    lag: f32,
    /// The flow at its start.
    flow: f32,
    room: Room,
    window: Window,
    fit: Fit,
    /// Whether it is the page or the screen, and no element's box.
    is_page: bool,
}

#[derive(Clone, Copy)]
pub(in crate::html) struct Place {
    own: Area,
    /// The boxes that absolute and fixed descendants are placed in.
    anchor: Area,
    screen: Area,
    /// The `text-indent` that is inherited, and that of the nearest box, in pixels.
    inherited_indent: f32,
    indent: f32,
    /// How far the margins of inline elements move their line, which leaves blocks where they are.
    pull: f32,
    /// The least that the box adds to the height of its parent.
    height: f32,
    /// Whether lines start at the left.
    is_flush: bool,
    /// How wide the text of the nearest box would be in one line.
    text_width: f32,
}

impl Place {
    pub(super) const PAGE: Self = {
        let room = Room { width: SCREEN_WIDTH, height: Some(SCREEN_HEIGHT) };
        let own = Area {
            left: 0.0,
            slack: 0.0,
            top: 0.0,
            lag: 0.0,
            flow: 0.0,
            room,
            window: Window::PAGE,
            fit: Fit::Loose,
            is_page: true,
        };
        let screen = Area { window: Window::SCREEN, ..own };
        Self {
            own,
            anchor: own,
            screen,
            inherited_indent: 0.0,
            indent: 0.0,
            pull: 0.0,
            height: 0.0,
            is_flush: true,
            text_width: 0.0,
        }
    };

    fn container_of(&self, layout: Layout) -> Area {
        match layout.position {
            Position::Absolute => self.anchor,
            Position::Fixed => self.screen,
            _ => self.own,
        }
    }

    pub(super) fn room_for(&self, layout: Layout) -> Room {
        self.container_of(layout).room
    }

    pub(super) fn child(&self, own: &Styles, size: Size, transform: Transform, flow: f32) -> Self {
        let mut place = *self;
        place.inherited_indent =
            own.length(TextIndent, Some(size.width)).unwrap_or(self.inherited_indent);
        place.height = least_height(own, size);
        if let Some(alignment) = own.declared.word(TextAlign) {
            place.is_flush = matches!(alignment, "left" | "start" | "justify");
        }
        if own.declared.has(Direction, "rtl") {
            place.is_flush = false;
            // Such a page scrolls to the left.
            if matches!(own.node.name(), "html" | "body") {
                place.own.window.left = -MAX_SCROLL;
            }
        }
        if own.layout.display == Display::Contents {
            return place;
        }
        place.own.flow = flow;
        place.own.is_page = false;
        place.own.fit = self.own.fit.child(own, self.container_of(own.layout).is_page);
        place.settle(own, size, self);
        // The track of a carousel is moved to bring a later slide into sight.
        let is_track =
            own.layout.arrangement != Arrangement::Flow && own.node.children().nth(1).is_some();
        let [across, down] = transform.shift;
        place.own.slack += place.doubt_of_shift(own, size, across);
        place.own.shift(if is_track && across > -MAX_SCROLL { 0.0 } else { across }, down);
        if own.layout.is_box() {
            if own.layout.is_inline() {
                place.own.left += self.pull + self.indent.min(0.0);
            }
            place.indent = place.inherited_indent;
            place.pull = 0.0;
            place.text_width = own.node.node().letters as f32 * own.units.em * LETTER_WIDTH;
            place.own.room =
                Room { width: size.width, height: size.height.filter(|_| own.uses(Height)) };
            place.clip(own, size);
        }
        if (transform.distorts() || own.node.has("viewBox"))
            && place.is_in_window()
            && place.own.reaches(size.width, size.likely_height)
        {
            let is_drawing = own.node.is_svg();
            let margin = size.width.max(MAX_DOUBT) / transform.most().min(1.0);
            place.own.window = place.own.window.widened(if is_drawing { f32::MAX } else { margin });
        }
        let effects = [Property::Transform, Translate, Rotate, Scale];
        let is_transformed = own.uses(Filter)
            || own.layout.is_box()
                && (effects.into_iter().any(|effect| own.uses(effect)) || is_contained(own));
        if is_transformed || own.layout.position != Position::Static {
            place.anchor = place.own;
        }
        if is_transformed {
            place.screen = place.own;
        }
        place.own.left += size.indent;
        if own.layout.is_box() {
            place.own.top += size.drop;
            place.own.lag += size.drop;
        }
        place
    }

    /// How much less than `across` a box moves left, if that is a share of a width that shrinks.
    fn doubt_of_shift(&self, own: &Styles, size: Size, across: f32) -> f32 {
        let shrinks = !own.uses(Width) && (own.layout.is_lifted() || own.layout.is_inline());
        if !shrinks || across >= 0.0 {
            return 0.0;
        }
        let [least, _] = Transform::of(own, Size { width: 0.0, ..size }).shift;
        let Area { left, slack, window, .. } = self.own;
        // A drawer at the edge that is moved by all of its width is gone, whatever that is.
        let is_drawer = least - across >= size.width && left + slack <= window.left;
        if is_drawer { 0.0 } else { (least - across).max(0.0) }
    }

    /// Moves the box by its margins and offsets.
    fn settle(&mut self, own: &Styles, size: Size, parent: &Self) {
        let layout = own.layout;
        let container = parent.container_of(layout);
        let Room { width, height } = container.room;
        let area = &mut self.own;
        let is_centred = layout.is_box() && own.declared.has(MarginLeft, "auto")
            || !parent.is_flush && layout.display != Display::Block;
        let is_beside = layout.is_item
            || layout.is_floating
            || layout.display == Display::Cell && own.node.previous().is_some();
        if parent.own.fit != Fit::Loose {
            // A box with no width leaves the one around it none, and its text starts at their edge.
            let is_empty = size.width < MIN_SLIT && own.uses(Width);
            if parent.own.fit == Fit::AtEdge && (is_empty || layout.is_lifted()) {
                area.left = area.left.max(SCREEN_WIDTH);
                area.window.right = area.window.right.min(SCREEN_WIDTH);
            }
        } else if is_centred || is_beside {
            area.slack = area.slack.max(parent.own.room.width.min(MAX_DOUBT));
        } else if layout.is_inline() {
            area.slack =
                area.slack.max(parent.text_width.min(parent.own.room.width).min(MAX_DOUBT));
        }
        let [left, right] = [Left, Right].map(|side| own.length(side, Some(width)));
        let [top, bottom] = [Top, Bottom].map(|side| own.length(side, height));
        if layout.is_lifted() {
            area.window = container.window;
            // A snug box whose content is lifted out of it has no width.
            let span =
                if container.fit == Fit::Snug && parent.own.fit == Fit::Snug { 0.0 } else { width };
            if let Some(left) = left.or(right.map(|right| span - right - size.width)) {
                area.left = container.left + left;
                area.slack = container.slack;
                // What is placed by its right edge starts later if it is narrower than it may be.
                if !own.uses(Left) && !own.uses(Width) {
                    area.slack += size.width;
                }
            }
            // Nothing tells a person to scroll to a box that is pinned to the edge of the page.
            if area.fit == Fit::AtEdge {
                area.window.right = area.window.right.min(SCREEN_WIDTH);
            }
            let lowest = container.lag + container.flow.min(area.flow) - area.flow;
            if let Some(top) = top {
                area.top = container.top + top;
                area.lag = lowest + top;
            } else if let Some(bottom) = bottom {
                area.top = container.top + height.unwrap_or(0.0) - bottom - size.likely_height;
                area.lag = lowest + height.unwrap_or(MAX_DOUBT) - bottom;
            }
        } else if own.declared.has(Property::Position, "relative") {
            let across = left.or(right.map(|right| -right));
            area.shift(across.unwrap_or(0.0), top.or(bottom.map(|bottom| -bottom)).unwrap_or(0.0));
        }
        if own.node.is_svg() && matches!(own.node.name(), "text" | "tspan") {
            let coordinate = |name| own.node.integer(name).unwrap_or(0) as f32;
            area.shift(
                coordinate("x") + coordinate("dx"),
                coordinate("y") + coordinate("dy") - own.units.em,
            );
        } else if !layout.is_of_table() || layout.display == Display::Table {
            let margin = |side| own.length(side, Some(width)).unwrap_or(0.0);
            // Columns are pulled back beside one another by up to their container's width.
            let is_column = is_beside && (-width..0.0).contains(&margin(MarginLeft));
            let across = if is_column { 0.0 } else { margin(MarginLeft) };
            if layout.is_box() {
                area.shift(across, if layout.is_inline() { 0.0 } else { margin(MarginTop) });
            } else {
                self.pull += across.min(0.0);
            }
        }
    }

    /// Narrows the window to the box, if that hides what sticks out of it.
    fn clip(&mut self, own: &Styles, size: Size) {
        // The overflow of these two is that of the screen.
        if matches!(own.node.name(), "html" | "body") || !own.layout.can_clip() {
            return;
        }
        let is_seen = self.is_in_window();
        let area = &mut self.own;
        let modes = [OverflowX, OverflowY].map(|axis| own.declared.word(axis).unwrap_or("visible"));
        let scrolls = modes.iter().any(|mode| !matches!(*mode, "visible" | "clip"));
        let [hides_across, hides_down] =
            modes.map(|mode| is_contained(own) || matches!(mode, "hidden" | "clip"));
        if hides_across || scrolls {
            if area.left >= area.window.left {
                area.window.left = area.left;
                area.slack = 0.0;
            }
            if hides_across || size.width < MIN_SLIT {
                area.window.right = area.window.right.min(area.left + size.width);
            } else if is_seen {
                area.window.right = area.left + MAX_SCROLL;
            }
        }
        if hides_down || scrolls {
            area.window.top = area.window.top.max(area.lag + area.flow);
            match size.height {
                Some(height) if height < MIN_SLIT => area.window.bottom = f32::MIN,
                // What does not fit goes on in the next column.
                Some(height) if hides_down && !own.uses(Columns) => {
                    area.window.bottom = area.window.bottom.min(area.top + height)
                }
                _ if is_seen && !hides_down => area.window.bottom = f32::MAX,
                _ => {}
            }
        }
    }

    /// Whether the box starts before the window ends, and there is a window at all.
    pub(super) fn is_in_window(&self) -> bool {
        let Area { left, top, window, .. } = self.own;
        left.max(window.left) + MIN_SLIT <= window.right && top + MIN_SLIT <= window.bottom
    }

    /// Whether text may reach into the window, if it ends at this flow.
    pub(in crate::html) fn shows(
        &self,
        text: &str,
        wraps: bool,
        is_first_line: bool,
        flow: f32,
    ) -> bool {
        let mut area = Area { flow, ..self.own };
        let is_one_line = !wraps || !text.trim().contains(char::is_whitespace);
        let indent =
            if is_first_line && (self.indent < 0.0 || is_one_line) { self.indent } else { 0.0 };
        area.left += indent + self.pull;
        let line = if wraps {
            (area.room.width - indent).max(MAX_DOUBT.min(self.text_width))
        } else {
            f32::MAX
        };
        if !self.is_flush && area.fit == Fit::Loose {
            area.slack = area.slack.max(area.room.width.min(MAX_DOUBT));
        }
        Self { own: area, ..*self }.is_in_window() && area.reaches(self.text_width.min(line), 0.0)
    }

    /// Notes that what follows in the box is at least this much further down.
    pub(in crate::html) fn advance(&mut self, height: f32) {
        self.own.top += height;
        if height > 0.0 {
            self.pull = 0.0;
        }
    }

    /// Notes that a child has ended.
    pub(in crate::html) fn pass(&mut self, child: &Self) {
        self.advance(child.height);
    }

    /// How much text in this font size adds to the flow.
    pub(in crate::html) fn height_of(&self, text: &str, font_size: f32) -> f32 {
        let width = text.trim().len() as f32 * font_size * LETTER_WIDTH;
        (width / self.own.room.width.max(font_size).max(1.0)).ceil() * font_size * LINE_HEIGHT
    }
}

impl Area {
    fn shift(&mut self, across: f32, down: f32) {
        self.left += across;
        self.top += down;
        if down < -MAX_DOUBT {
            self.lag = self.lag.min(self.window.top.max(0.0) + MAX_DOUBT - self.flow);
        }
        self.lag += down;
    }

    /// Whether something of this size may end after the window starts.
    fn reaches(&self, width: f32, height: f32) -> bool {
        self.left + self.slack + width + LEEWAY > self.window.left
            && self.lag + self.flow + height + LEEWAY > self.window.top
    }
}

/// The least that a block pushes down what follows it.
fn least_height(own: &Styles, size: Size) -> f32 {
    let layout = own.layout;
    if layout.display != Display::Block
        || layout.is_item
        || layout.is_floating
        || layout.is_lifted()
        || own.node.is_svg()
    {
        return 0.0;
    }
    let has_line =
        own.node.children().any(|child| child.text().is_some() && child.node().letters > 0);
    let height = match size.height {
        Some(height) if own.uses(Height) => height,
        None if has_line => own.units.em,
        _ => 0.0,
    };
    let pulls = [MarginTop, MarginBottom]
        .map(|side| own.length(side, Some(size.width)).unwrap_or(0.0).min(0.0));
    height + pulls[0] + pulls[1]
}

fn is_contained(own: &Styles) -> bool {
    ["paint", "content", "strict"].iter().any(|kind| own.declared.has(Contain, kind))
}
