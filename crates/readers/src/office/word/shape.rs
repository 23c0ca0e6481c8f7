//! Where a shape stands and what room it gives its text, by the properties that doc and RTF share.

use crate::office::art::{Properties, property};
use crate::office::drawing::UNITS_IN_POINT;
use crate::office::flow::{Align, Anchor, Insets, Offset, Origin};

/// These two are across and down.
pub(in crate::office) const ALIGNMENTS: [u16; 2] = [0x38f, 0x391];
pub(in crate::office) const ORIGINS: [u16; 2] = [0x390, 0x392];
/// What lets a colour of a picture through, or changes its contrast or its brightness.
pub(in crate::office) const EFFECTS: [u16; 3] = [0x107, 0x108, 0x109];
/// Text runs through such a shape. It goes round any other, even one that is behind it.
pub(in crate::office) const NO_WRAP: i32 = 3;
/// Across and down, in points.
const USUAL_INSETS: [f32; 2] = [7.2, 3.6];

/// What the text says of a shape at its anchor.
pub(in crate::office) struct Placement {
    /// Its left and its top.
    pub(in crate::office) corner: [f32; 2],
    /// What those count from, unless its properties say.
    pub(in crate::office) origins: [Origin; 2],
    pub(in crate::office) wrap: i32,
    pub(in crate::office) is_behind: bool,
    /// From the back.
    pub(in crate::office) rank: i64,
}

impl Placement {
    pub(in crate::office) fn anchor(&self, properties: &Properties) -> Anchor {
        let is_avoided = self.wrap != NO_WRAP;
        Anchor {
            across: self.offset(properties, 0),
            down: self.offset(properties, 1),
            order: Anchor::order(self.is_behind, self.rank),
            is_avoided,
            is_kept_on_page: is_avoided,
            is_on_any_page: false,
        }
    }

    fn offset(&self, properties: &Properties, axis: usize) -> Offset {
        let from = properties.get(ORIGINS[axis]).map_or(self.origins[axis], origin);
        let align = match properties.get(ALIGNMENTS[axis]).unwrap_or(0) {
            0 => return Offset { from, align: Align::Start, by: self.corner[axis] },
            1 => Align::Start,
            2 => Align::Centre,
            3 => Align::End,
            _ => Align::Unknown,
        };
        Offset { from, align, by: 0.0 }
    }
}

pub(in crate::office) fn origin(number: u32) -> Origin {
    match number {
        0 => Origin::Body,
        1 => Origin::Page,
        2 => Origin::Paragraph,
        3 => Origin::Letter,
        _ => Origin::Unknown,
    }
}

pub(in crate::office) fn insets(properties: &Properties) -> Insets {
    let [left, top, right, bottom] = std::array::from_fn(|side| {
        let stated = properties
            .get(property::INSETS[side])
            .map(|units| units as i32 as f32 / UNITS_IN_POINT);
        stated.unwrap_or(USUAL_INSETS[side % 2]).max(0.0)
    });
    Insets { left, top, right, bottom }
}

pub(in crate::office) fn has_effect(properties: &Properties) -> bool {
    EFFECTS.iter().any(|effect| properties.get(*effect).is_some())
}
