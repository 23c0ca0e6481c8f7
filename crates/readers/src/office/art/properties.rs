//! The tables of properties that say how a shape looks.

use kurbo::Rect;

use super::record::{Record, utf16};
use crate::colour::Colour;
use crate::little_endian::{AtOffset, Fields};
use crate::office::theme::Fill;
use crate::pictures;

/// The numbers of properties. Those that are true or false count down from the last of their group.
pub(in crate::office) mod property {
    /// Clockwise, in degrees.
    pub(in crate::office) const ROTATION: u16 = 0x004;
    /// What is kept free of text at the left, top, right and bottom.
    pub(in crate::office) const INSETS: [u16; 4] = [0x081, 0x082, 0x083, 0x084];
    pub(in crate::office) const GROWS_WITH_TEXT: u16 = 0x0be;
    /// The words of WordArt.
    pub(in crate::office) const ART_TEXT: u16 = 0x0c0;
    pub(in crate::office) const IS_ART_STRUCK: u16 = 0x0ff;
    /// The shares of a picture that are cropped away at the left, top, right and bottom.
    pub(in crate::office) const CROPS: [u16; 4] = [0x102, 0x100, 0x103, 0x101];
    /// The number of the picture that a shape shows, from 1.
    pub(in crate::office) const PICTURE: u16 = 0x104;
    pub(in crate::office) const FILL_TYPE: u16 = 0x180;
    pub(in crate::office) const FILL_COLOUR: u16 = 0x181;
    pub(in crate::office) const FILL_OPACITY: u16 = 0x182;
    pub(in crate::office) const FILL_BACK_COLOUR: u16 = 0x183;
    pub(in crate::office) const FILL_BACK_OPACITY: u16 = 0x184;
    pub(in crate::office) const FILL_PICTURE: u16 = 0x186;
    pub(in crate::office) const FILL_STOPS: u16 = 0x197;
    pub(in crate::office) const IS_FILLED: u16 = 0x1bb;
    pub(in crate::office) const IS_HIDDEN: u16 = 0x3be;
}

/// The primary, the secondary and the tertiary table.
const TABLES: [u16; 3] = [0xf00b, 0xf121, 0xf122];
const ENTRY: usize = 6;
const NUMBER: u16 = 0x3fff;
const HAS_DATA: u16 = 0x8000;
/// The last number of each group holds the group's flags.
const FLAGS: u16 = 0x3f;
/// 1 as a number with 16 binary places.
const ONE: f32 = 65_536.0;
const SOLID: u32 = 0;
const PATTERN: u32 = 1;
const GRADIENTS: std::ops::RangeInclusive<u32> = 4..=8;
const MAX_STOPS: usize = 64;
const WHITE: u32 = 0x00ff_ffff;
/// In the last byte of a colour.
const IS_IN_SCHEME: u8 = 0x08;
const IS_IN_PALETTE_OR_SYSTEM: u8 = 0x11;

/// By number, each with its value and the data that follows the table.
#[derive(Clone, Default)]
pub(in crate::office) struct Properties<'a>(Vec<(u16, u32, &'a [u8])>);

impl<'a> Properties<'a> {
    /// From the tables among a container's children.
    pub(in crate::office) fn of(container: Record<'a>) -> Self {
        let mut all = Vec::new();
        for table in TABLES.iter().filter_map(|kind| container.child(*kind)) {
            let (mut entries, mut data) =
                (table.fields(0), table.fields(usize::from(table.instance) * ENTRY));
            for _ in 0..table.instance {
                let (Some(id), Some(value)) = (entries.u16(), entries.u32()) else { break };
                let own = if id & HAS_DATA == 0 { None } else { take(&mut data, id, value) };
                all.push((id & NUMBER, value, own.unwrap_or_default()));
            }
        }
        all.sort_by_key(|(number, ..)| *number);
        Self(all)
    }

    /// From the values of properties that have no data, each after its number.
    pub(in crate::office) fn numbers(values: impl Iterator<Item = (u16, u32)>) -> Self {
        let mut all = Vec::from_iter(values.map(|(number, value)| (number, value, &[][..])));
        all.sort_by_key(|(number, ..)| *number);
        Self(all)
    }

    /// These, over those of the shape that theirs inherits from.
    pub(in crate::office) fn over(&self, inherited: &Self) -> Self {
        /// More than there are.
        const MAX_INHERITED: usize = 512;
        let mut all = self.0.clone();
        all.extend(inherited.0.iter().take(MAX_INHERITED));
        all.sort_by_key(|(number, ..)| *number);
        Self(all)
    }

    /// One group of flags may be in several tables, of a shape and of its master.
    fn entries(&self, number: u16) -> impl Iterator<Item = &(u16, u32, &'a [u8])> {
        let first = self.0.partition_point(|(other, ..)| *other < number);
        self.0[first..].iter().take(2 * TABLES.len()).filter(move |(other, ..)| *other == number)
    }

    pub(in crate::office) fn get(&self, number: u16) -> Option<u32> {
        self.entries(number).next().map(|(_, value, _)| *value)
    }

    /// A property that has 16 binary places.
    pub(in crate::office) fn fraction(&self, number: u16) -> Option<f32> {
        self.get(number).map(|value| value as i32 as f32 / ONE)
    }

    /// What is left of a shape's picture, in shares.
    pub(in crate::office) fn crop(&self) -> Rect {
        pictures::crop(property::CROPS.map(|side| self.fraction(side).unwrap_or(0.0)), [1.0; 2])
    }

    pub(in crate::office) fn flag(&self, number: u16) -> Option<bool> {
        let bit = 1_u32.checked_shl(u32::from(FLAGS - (number & FLAGS)))?;
        // The upper half says which flags of the lower are meant.
        let mut groups = self.entries(number | FLAGS).map(|(_, flags, _)| flags);
        groups.find(|flags| *flags >> 16 & bit != 0).map(|flags| flags & bit != 0)
    }

    pub(in crate::office) fn data(&self, number: u16) -> &'a [u8] {
        self.entries(number).next().map_or(&[], |(.., data)| data)
    }

    pub(in crate::office) fn text(&self, number: u16) -> String {
        utf16(self.data(number))
    }

    /// The elements of a property that is an array.
    pub(in crate::office) fn array(&self, number: u16) -> impl Iterator<Item = Fields<'a>> {
        let data = self.data(number);
        let (count, size) = array_shape(Fields(data)).unwrap_or_default();
        data.get(ARRAY_HEADER..)
            .unwrap_or_default()
            .chunks_exact(size.max(1))
            .take(count)
            .map(Fields)
    }

    /// A colour, which is `usual` unless it is stated. Nothing if only the host or the system knows it.
    pub(in crate::office) fn colour(
        &self,
        number: u16,
        usual: u32,
        scheme: &[Colour],
    ) -> Option<Colour> {
        colour(self.get(number).unwrap_or(usual), scheme)
    }

    /// What it is painted with. `is_usually_filled` holds where it does not say.
    pub(in crate::office) fn fill(&self, is_usually_filled: bool, scheme: &[Colour]) -> Fill {
        use property::*;
        if !self.flag(IS_FILLED).unwrap_or(is_usually_filled) {
            return Fill::None;
        }
        let faded = |colour: Option<Colour>, opacity| {
            let Colour([red, green, blue, _]) = colour?;
            Some(Colour([red, green, blue, self.fraction(opacity).unwrap_or(1.0).clamp(0.0, 1.0)]))
        };
        let mut colours = vec![faded(self.colour(FILL_COLOUR, WHITE, scheme), FILL_OPACITY)];
        match self.get(FILL_TYPE).unwrap_or(SOLID) {
            SOLID => {}
            _ if self.array(FILL_STOPS).nth(MAX_STOPS).is_some() => return Fill::Unknown,
            kind if kind == PATTERN || GRADIENTS.contains(&kind) => {
                let back = self.colour(FILL_BACK_COLOUR, WHITE, scheme);
                let stops = self.array(FILL_STOPS).map(|mut stop| colour(stop.u32()?, scheme));
                colours.push(faded(back, FILL_BACK_OPACITY));
                colours.extend(stops.map(|stop| faded(stop, FILL_OPACITY)));
            }
            _ => return Fill::Unknown,
        }
        colours.into_iter().collect::<Option<Vec<_>>>().map_or(Fill::Unknown, Fill::spanning)
    }
}

fn colour(value: u32, scheme: &[Colour]) -> Option<Colour> {
    match value.to_le_bytes() {
        [.., source] if source & IS_IN_PALETTE_OR_SYSTEM != 0 => None,
        [index, .., source] if source & IS_IN_SCHEME != 0 => {
            scheme.get(usize::from(index)).copied()
        }
        [red, green, blue, _] => Some(rgb([red, green, blue])),
    }
}

pub(in crate::office) fn rgb([red, green, blue]: [u8; 3]) -> Colour {
    Colour([red, green, blue, u8::MAX].map(|byte| f32::from(byte) / 255.0))
}

const ARRAY_HEADER: usize = 6;
/// Vertices, segments, connection sites and their angles, handles, guides, text boxes, the stops of
/// a fill, the dashes of a line, the polygon that text wraps around, and the rows of a table.
const ARRAYS: [u16; 11] =
    [0x145, 0x146, 0x151, 0x152, 0x155, 0x156, 0x157, 0x197, 0x1cf, 0x383, 0x3a0];

/// How many elements an array has, and the size of each.
fn array_shape(mut header: Fields) -> Option<(usize, usize)> {
    /// Points of two short numbers.
    const HALVED: u16 = 0xfff0;
    let (count, _, size) = (header.u16()?, header.u16()?, header.u16()?);
    Some((count.into(), if size == HALVED { 4 } else { size.into() }))
}

/// A property's data. Some programs do not count the header of an array in its length.
fn take<'a>(data: &mut Fields<'a>, id: u16, length: u32) -> Option<&'a [u8]> {
    let length = length as usize;
    let lacks_header = length > 0
        && ARRAYS.contains(&(id & NUMBER))
        && array_shape(*data).is_some_and(|(count, size)| count * size == length);
    data.bytes(if lacks_header { length + ARRAY_HEADER } else { length })
}
