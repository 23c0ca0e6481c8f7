//! Where a text stands in its cell.

use std::ops::Range;

use crate::office::xml::{Node, is_true};

/// In points, one step of an indent in Excel's default font.
const INDENT_STEP: f64 = 6.75;

/// The side of a cell that a text keeps to. The start is its left or its top.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Start,
    Middle,
    End,
}

impl Side {
    /// Where something of this length lies, which may be more than there is room for.
    pub(super) fn place(self, length: f64, indent: f64, room: &Range<f64>) -> Range<f64> {
        let start = match self {
            Self::Start => room.start + indent,
            Self::Middle => (room.start + room.end - length) / 2.0,
            Self::End => room.end - indent - length,
        };
        start..start + length
    }
}

/// What becomes of a text that is wider than its cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overflow {
    /// It runs on into empty cells.
    Spills,
    Wraps,
    Shrinks,
    /// It is repeated to fill the cell, and ends there.
    Repeats,
}

pub(super) struct Alignment {
    /// `None` if that depends on the kind of value.
    pub(super) across: Option<Side>,
    pub(super) down: Side,
    /// In points.
    pub(super) indent: f64,
    pub(super) overflow: Overflow,
    pub(super) is_turned: bool,
}

impl Alignment {
    pub(super) fn new(alignment: &Node) -> Self {
        let horizontal = alignment.get("horizontal").unwrap_or_default();
        let overflow = match horizontal {
            "fill" => Overflow::Repeats,
            "justify" | "distributed" => Overflow::Wraps,
            _ if is_true(alignment.get("wrapText")) => Overflow::Wraps,
            _ if is_true(alignment.get("shrinkToFit")) => Overflow::Shrinks,
            _ => Overflow::Spills,
        };
        let steps = alignment.number("indent").filter(|_| matches!(horizontal, "left" | "right"));
        Self {
            across: match horizontal {
                "left" | "justify" | "fill" => Some(Side::Start),
                "center" | "centerContinuous" | "distributed" => Some(Side::Middle),
                "right" => Some(Side::End),
                _ => None,
            },
            down: match alignment.get("vertical") {
                Some("top" | "justify") => Side::Start,
                Some("center" | "distributed") => Side::Middle,
                _ => Side::End,
            },
            indent: steps.unwrap_or(0).max(0) as f64 * INDENT_STEP,
            overflow,
            is_turned: alignment.number("textRotation").is_some_and(|degrees| degrees != 0),
        }
    }
}
