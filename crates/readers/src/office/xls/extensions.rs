//! The exact colours that Excel has kept beside those of the palette since 2007, and shows instead.

use super::record::{Cursor, Record, Records, Version};
use super::styles::{XF, Xf, colour, fill};
use crate::colour::Colour;
use crate::little_endian::AtOffset;
use crate::office::theme::{Fill, tinted};
use crate::office::workbook::palette::Palette;
use crate::office::workbook::styles::{MAX_STYLES, Styles};

const CHECKSUM: u16 = 0x87c;
const EXTENSION: u16 = 0x87d;
const CHECKSUM_AT: usize = 16;
const STYLE_AT: usize = 14;
const COUNT_AT: usize = 18;

/// The kinds of properties.
const PATTERN_COLOUR: u16 = 4;
const GROUND_COLOUR: u16 = 5;
const GRADIENT: u16 = 6;
const TEXT_COLOUR: u16 = 13;
const PROPERTY_HEADER: usize = 4;

/// The kinds of colours.
const INDEXED: u16 = 1;
const RGB: u16 = 2;
const THEMED: u16 = 3;

/// Excel drops them all if a program that does not know them has changed the styles.
pub(super) fn apply(records: Records, styles: &mut Styles) {
    let all = |kind| records.clone().filter(move |record| record.kind == kind).take(MAX_STYLES);
    let plain = Vec::from_iter(all(XF));
    let stated = all(CHECKSUM).next().and_then(|record| record.u32(CHECKSUM_AT));
    if stated.is_some_and(|stated| stated == checksum(plain.iter().flat_map(|xf| xf.body))) {
        for extension in all(EXTENSION) {
            apply_one(extension, &plain, styles);
        }
    }
}

fn apply_one(extension: Record, plain: &[Record], styles: &mut Styles) -> Option<()> {
    let index = usize::from(extension.u16(STYLE_AT)?);
    let xf = Xf::new(*plain.get(index)?, Version::Biff8)?;
    let (style, palette) = (styles.of_cells.get_mut(index)?, &styles.palette);
    let mut colours = xf.colours.map(|index| palette.by_index(index.into()));
    let (mut cursor, mut has_gradient) = (extension.at(COUNT_AT), false);
    for _ in 0..cursor.u16()? {
        let (kind, size) = (cursor.u16()?, usize::from(cursor.u16()?));
        let exact = exact_colour(cursor.clone(), palette);
        cursor.skip(size.checked_sub(PROPERTY_HEADER)?)?;
        match kind {
            PATTERN_COLOUR => colours[0] = exact.or(colours[0]),
            GROUND_COLOUR => colours[1] = exact.or(colours[1]),
            TEXT_COLOUR => style.font.colour = exact.or(style.font.colour),
            GRADIENT => has_gradient = true,
            _ => {}
        }
    }
    style.fill = if has_gradient { Fill::Unknown } else { fill(xf.pattern, colours) };
    Some(())
}

/// `None` for a theme's colours but white and black. The palette has one that is close.
fn exact_colour(mut cursor: Cursor, palette: &Palette) -> Option<Colour> {
    let (kind, tint, value) = (cursor.u16()?, cursor.u16()? as i16, cursor.u32()?);
    let base = match (kind, value) {
        (INDEXED, index) => palette.by_index(index as usize)?,
        (RGB, _) => colour(value.to_le_bytes()),
        (THEMED, 0) => Colour::WHITE,
        (THEMED, 1) => Colour::BLACK,
        _ => return None,
    };
    Some(tinted(base, (f32::from(tint) / f32::from(i16::MAX)).max(-1.0)))
}

/// Office's own cyclic check (MS-OSHARED, 2.4.3).
pub(super) fn checksum<'a>(bytes: impl Iterator<Item = &'a u8>) -> u32 {
    const POLYNOMIAL: u32 = 0xaf;
    let step = |sum: u32, _| (sum << 1) ^ if sum >> 31 == 0 { 0 } else { POLYNOMIAL };
    bytes.fold(0, |sum, byte| (0..u8::BITS).fold(sum ^ (u32::from(*byte) << 24), step))
}
