//! The size of an element's letters, and what its styles make of their meaning.

use std::rc::Rc;

use document::{Baseline, Style};

use super::layout::{Display, Layout, Position};
use crate::html::css::{Declared, Property, Units, Value, colour};
use crate::html::tree::NodeRef;

/// In pixels. A browser draws no text smaller whose size stems from the user's default.
pub(super) const MIN_RELATIVE_SIZE: f32 = 6.0;
/// The ratio of `larger` and `smaller`.
const SIZE_STEP: f32 = 1.2;
/// In ems. Less only lines text up with its neighbours.
const MIN_SHIFT: f32 = 0.2;
/// Shifted text is small beside its neighbours if it has at most this share of their size.
const SMALL: f32 = 0.9;
/// Cents, a power or a note's number. Longer text at the top of a line is a column.
const MAX_SHIFTED_LETTERS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::html) enum Case {
    AsTyped,
    Upper,
    Lower,
}

#[derive(Clone)]
pub(in crate::html) struct Font {
    pub(in crate::html) units: Units,
    /// Whether the size is a multiple of the user's default.
    is_relative: bool,
    /// The first family that is named.
    pub(in crate::html) family: Rc<str>,
    pub(in crate::html) style: Style,
    pub(in crate::html) case: Case,
    pub(in crate::html) keeps_spaces: bool,
    pub(in crate::html) wraps: bool,
    pub(in crate::html) is_right_to_left: bool,
    /// Whether dots stand for the letters.
    pub(super) is_masked: bool,
    /// Whether lines have no height, so that letters stick out of their box.
    pub(super) has_flat_lines: bool,
}

impl Font {
    pub(super) fn page() -> Self {
        Self {
            units: Units::INITIAL,
            is_relative: true,
            family: "".into(),
            style: Style::PLAIN,
            case: Case::AsTyped,
            keeps_spaces: false,
            wraps: true,
            is_right_to_left: false,
            is_masked: false,
            has_flat_lines: false,
        }
    }

    pub(super) fn child(&self, node: NodeRef, declared: &Declared, layout: Layout) -> Self {
        let mut font = self.clone();
        if let Some(size) = declared.get(Property::FontSize) {
            font.resize(size);
        }
        if node.name() == "html" {
            font.units.rem = font.units.em;
        }
        match declared.all(Property::FontFamily) {
            Some([Value::Word(name), Value::Number(series), ..]) => {
                font.family = format!("{name} {series}").into()
            }
            Some([Value::Word(name) | Value::Text(name), ..]) => font.family = name.clone(),
            _ => {}
        }
        if let Some(mode) = declared.word(Property::WhiteSpace) {
            font.keeps_spaces = !matches!(mode, "normal" | "nowrap");
            font.wraps = !matches!(mode, "pre" | "nowrap");
        }
        font.case = match declared.word(Property::TextTransform) {
            Some("uppercase") => Case::Upper,
            Some("lowercase") => Case::Lower,
            Some(_) => Case::AsTyped,
            None => self.case,
        };
        if let Some(direction) = declared.word(Property::Direction) {
            font.is_right_to_left = direction == "rtl";
        }
        if let Some(sign) = declared.word(Property::TextSecurity) {
            font.is_masked = sign != "none";
        }
        if let Some(height) = declared.get(Property::LineHeight) {
            font.has_flat_lines = font.units.resolve(height, Some(font.units.em)) == Some(0.0);
        }
        // A line through a parent's text passes by the boxes that stand apart from it.
        let is_apart =
            layout.display == Display::InlineBox || layout.is_floating || layout.is_lifted();
        font.style.is_struck = self.style.is_struck && !is_apart || strikes(declared);
        if !layout.is_inline() {
            font.style.baseline = Baseline::Level;
        }
        font
    }

    fn resize(&mut self, size: &Value) {
        let em = self.units.em;
        self.units.em = match size.word() {
            Some("xx-small") => 9.0,
            Some("x-small") => 10.0,
            Some("small") => 13.0,
            Some("large") => 18.0,
            Some("x-large") => 24.0,
            Some("xx-large") => 32.0,
            Some("xxx-large") => 48.0,
            Some("smaller") => em / SIZE_STEP,
            Some("larger") => (em * SIZE_STEP).min(f32::from(u16::MAX)),
            Some(_) => Units::INITIAL.em,
            None => self.units.resolve(size, Some(em)).unwrap_or(em).max(0.0),
        };
        self.is_relative = match size {
            Value::Word(word) => self.is_relative || !matches!(&**word, "smaller" | "larger"),
            Value::Measure(_, unit) => {
                self.is_relative && matches!(&**unit, "em" | "%" | "ex" | "ch")
            }
            _ => false,
        };
    }

    pub(super) fn drawn_size(&self) -> f32 {
        let em = self.units.em;
        if self.is_relative && em > 0.0 { em.max(MIN_RELATIVE_SIZE) } else { em }
    }

    /// Raises or lowers the text if its styles say so. `around` is the font size beside it.
    pub(in crate::html) fn shift(
        &mut self,
        node: NodeRef,
        declared: &Declared,
        layout: Layout,
        around: f32,
    ) {
        let is_small = self.units.em <= around * SMALL;
        let is_short = node.node().letters <= MAX_SHIFTED_LETTERS;
        let length = |property| self.units.resolve(declared.get(property)?, Some(self.units.em));
        let is_in_line = matches!(layout.display, Display::Inline | Display::InlineBox);
        let variant = declared.word(Property::FontVariantPosition).filter(|&word| word != "normal");
        let aligned = match variant.or(declared.word(Property::VerticalAlign)) {
            _ if !is_in_line => 0.0,
            Some("super") => return self.style.baseline = Baseline::Raised,
            Some("sub") => return self.style.baseline = Baseline::Lowered,
            Some("top" | "text-top") if is_short => self.units.em,
            _ => length(Property::VerticalAlign).unwrap_or(0.0),
        };
        let offset = length(Property::Top).map(|top| -top).or(length(Property::Bottom));
        let is_offset = is_in_line && layout.position == Position::Relative;
        let moved = match declared.get(Property::Transform).and_then(Value::function) {
            Some(("translatey", [down])) if layout.display == Display::InlineBox => {
                self.units.resolve(down, Some(self.units.em))
            }
            _ => None,
        };
        let rise = aligned + offset.filter(|_| is_offset).unwrap_or(0.0) - moved.unwrap_or(0.0);
        let is_meant = is_small || matches!(node.name(), "sup" | "sub");
        if is_meant && rise.abs() >= self.units.em * MIN_SHIFT {
            self.style.baseline = if rise > 0.0 { Baseline::Raised } else { Baseline::Lowered };
        }
    }
}

fn strikes(declared: &Declared) -> bool {
    let ink = declared.get(Property::DecorationColour).and_then(|ink| colour(ink, None));
    declared.has(Property::DecorationLine, "line-through") && ink.is_none_or(|ink| ink.0[3] > 0.0)
}
