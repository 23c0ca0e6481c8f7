//! Where a text stands in its cell.

use std::ops::Range;

/// In points, one step of an indent in Excel's default font.
pub(in crate::office) const INDENT_STEP: f64 = 6.75;

/// The side of a cell that a text keeps to. The start is its left or its top.
#[derive(Clone, Copy)]
pub(in crate::office) enum Side {
    Start,
    Middle,
    End,
}

impl Side {
    /// Where something of this length lies, which may be more than there is room for.
    pub(in crate::office) fn place(
        self,
        length: f64,
        indent: f64,
        room: &Range<f64>,
    ) -> Range<f64> {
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
pub(in crate::office) enum Overflow {
    /// It runs on into empty cells.
    Spills,
    Wraps,
    Shrinks,
    /// It is repeated to fill the cell, and ends there.
    Repeats,
}

pub(in crate::office) struct Alignment {
    /// `None` if that depends on the kind of value.
    pub(in crate::office) across: Option<Side>,
    pub(in crate::office) down: Side,
    /// In points.
    pub(in crate::office) indent: f64,
    pub(in crate::office) overflow: Overflow,
    pub(in crate::office) is_turned: bool,
}

impl Default for Alignment {
    fn default() -> Self {
        Self {
            across: None,
            down: Side::End,
            indent: 0.0,
            overflow: Overflow::Spills,
            is_turned: false,
        }
    }
}
