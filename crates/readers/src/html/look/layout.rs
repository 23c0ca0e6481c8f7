//! What kind of box an element is, and how it arranges its children.

use crate::html::css::{Declared, Property, Value, arguments, number};
use crate::html::tree::NodeRef;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::html) enum Display {
    None,
    /// No box: the children stand in its place.
    Contents,
    Inline,
    /// A box in a line of text.
    InlineBox,
    Block,
    ListItem,
    Table,
    RowGroup,
    Row,
    Cell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::html) enum Arrangement {
    /// Lines and blocks.
    Flow,
    /// Flex or grid items, with so many side by side.
    Items { columns: usize },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::html) enum Position {
    Static,
    Relative,
    Absolute,
    Fixed,
}

#[derive(Clone, Copy)]
pub(in crate::html) struct Layout {
    pub(in crate::html) display: Display,
    pub(in crate::html) arrangement: Arrangement,
    pub(in crate::html) position: Position,
    pub(in crate::html) is_floating: bool,
    /// Whether it is a flex or grid item.
    pub(in crate::html) is_item: bool,
}

impl Layout {
    pub(super) const PAGE: Self = Self {
        display: Display::Block,
        arrangement: Arrangement::Flow,
        position: Position::Static,
        is_floating: false,
        is_item: false,
    };

    pub(super) fn child(self, node: NodeRef, declared: &Declared) -> Self {
        let display = match display(declared) {
            Display::Contents if is_field(node) && node.name() != "button" => Display::None,
            Display::Inline if is_field(node) => Display::InlineBox,
            Display::None if is_field(node) && !declared.has(Property::Display, "none") => {
                Display::InlineBox
            }
            display => display,
        };
        if display == Display::Contents {
            return Self { display, arrangement: self.arrangement, ..Self::PAGE };
        }
        let position = match declared.word(Property::Position) {
            Some("absolute") => Position::Absolute,
            Some("fixed") => Position::Fixed,
            Some("relative" | "sticky") => Position::Relative,
            _ => Position::Static,
        };
        let mut own = Self { display, arrangement: arrangement(declared), position, ..Self::PAGE };
        if !own.is_lifted() {
            own.is_item = self.arrangement != Arrangement::Flow && node.name() != "br";
            own.is_floating =
                !own.is_item && declared.word(Property::Float).is_some_and(|side| side != "none");
        }
        let is_block = own.is_lifted() || own.is_item || own.is_floating;
        if is_block
            && !declared.has(Property::Display, "none")
            && !matches!(display, Display::ListItem | Display::Table)
        {
            own.display = Display::Block;
        }
        own
    }

    /// Whether it is out of the flow, and may lie over anything.
    pub(in crate::html) fn is_lifted(self) -> bool {
        matches!(self.position, Position::Absolute | Position::Fixed)
    }

    /// Whether it can hide what it holds.
    pub(super) fn can_clip(self) -> bool {
        self.is_box() && (!self.is_of_table() || self.display == Display::Cell)
    }

    /// Whether sizes and transforms apply to it.
    pub(in crate::html) fn is_box(self) -> bool {
        !matches!(self.display, Display::None | Display::Contents | Display::Inline)
    }

    pub(in crate::html) fn is_inline(self) -> bool {
        matches!(self.display, Display::Contents | Display::Inline | Display::InlineBox)
    }

    pub(in crate::html) fn is_of_table(self) -> bool {
        matches!(self.display, Display::Table | Display::RowGroup | Display::Row | Display::Cell)
    }
}

/// Whether it is a part of a form, which is a box even if its styles call it inline.
fn is_field(node: NodeRef) -> bool {
    matches!(node.name(), "button" | "input" | "select" | "textarea")
}

fn display(declared: &Declared) -> Display {
    let has = |word| declared.has(Property::Display, word);
    if has("list-item") {
        return Display::ListItem;
    }
    match declared.word(Property::Display).unwrap_or("inline") {
        "none" | "table-column" | "table-column-group" => Display::None,
        "contents" => Display::Contents,
        "inline" if has("flex") || has("grid") || has("flow-root") => Display::InlineBox,
        "inline" | "ruby" | "ruby-text" | "math" => Display::Inline,
        "table" | "inline-table" => Display::Table,
        "table-row-group" | "table-header-group" | "table-footer-group" => Display::RowGroup,
        "table-row" => Display::Row,
        "table-cell" => Display::Cell,
        word if word.contains("inline") => Display::InlineBox,
        _ => Display::Block,
    }
}

fn arrangement(declared: &Declared) -> Arrangement {
    let words = declared.all(Property::Display).unwrap_or_default();
    let is = |kind| words.iter().filter_map(Value::word).any(|word| word.ends_with(kind));
    if is("flex") {
        let is_column =
            declared.word(Property::FlexDirection).is_some_and(|way| way.starts_with("column"));
        Arrangement::Items { columns: if is_column { 1 } else { usize::MAX } }
    } else if is("grid") {
        Arrangement::Items {
            columns: tracks(declared.all(Property::GridColumns).unwrap_or_default()).max(1),
        }
    } else {
        Arrangement::Flow
    }
}

/// How many columns a grid's template has. Those that fill the width count as one.
fn tracks(template: &[Value]) -> usize {
    let count = |track: &Value| match track.function() {
        Some(("[", _)) => 0,
        Some(("repeat", inside)) => {
            let times = inside.first().and_then(number).unwrap_or(1.0) as usize;
            times.saturating_mul(arguments(inside).nth(1).map_or(1, tracks))
        }
        _ => 1,
    };
    template.iter().map(count).fold(0, usize::saturating_add)
}
