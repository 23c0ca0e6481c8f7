//! Colours and shadings, by their numbers in Word's first palette or in full.

use super::bytes::Bytes;
use crate::colour::Colour;
use crate::office::theme::Fill;
use crate::office::word::patterned;

/// From 1.
#[rustfmt::skip]
const PALETTE: [u32; 16] = [
    0x000000, 0x0000ff, 0x00ffff, 0x00ff00, 0xff00ff, 0xff0000, 0xffff00, 0xffffff,
    0x000080, 0x008080, 0x008000, 0x800080, 0x800000, 0x808000, 0x808080, 0xc0c0c0,
];
/// What the patterns cover, in thousandths, from the patterns 1 and 35 on. Those between are stripes.
const COARSE_SHARES: [u16; 13] = [1000, 50, 100, 200, 250, 300, 400, 500, 600, 700, 750, 800, 900];
const FINE_SHARES: [u16; 28] = [
    25, 75, 125, 150, 175, 225, 275, 325, 350, 375, 425, 450, 475, 525, 550, 575, 625, 650, 675,
    725, 775, 825, 850, 875, 925, 950, 975, 970,
];
/// The bytes of a shading in full.
pub(super) const SHADING: usize = 10;

/// Nothing for the automatic colour.
pub(super) fn numbered(number: u8) -> Option<Colour> {
    let [_, red, green, blue] = PALETTE.get(usize::from(number.checked_sub(1)?))?.to_be_bytes();
    colour(&[red, green, blue, 0])
}

/// Nothing for the automatic colour.
pub(super) fn colour(bytes: &[u8]) -> Option<Colour> {
    let [red, green, blue, automatic] = bytes.array_at(0);
    let colour = Colour([red, green, blue, u8::MAX].map(|byte| f32::from(byte) / 255.0));
    (automatic != u8::MAX).then_some(colour)
}

/// From an `Shd`: two colours and a pattern.
pub(super) fn shading(bytes: &[u8]) -> Fill {
    if bytes.len() < SHADING {
        return Fill::None;
    }
    mixed(colour(bytes), colour(bytes.after(4)), bytes.u16_at(8))
}

/// From an `Shd80`, which has them in two bytes.
pub(super) fn numbered_shading(bytes: &[u8]) -> Fill {
    let bits = bytes.u16_at(0);
    let colour = |shift: u16| numbered((bits >> shift) as u8 & 0x1f);
    mixed(colour(0), colour(5), bits >> 10)
}

fn mixed(front: Option<Colour>, ground: Option<Colour>, pattern: u16) -> Fill {
    let thousandths = match usize::from(pattern) {
        0 => return ground.map_or(Fill::None, Fill::Solid),
        pattern @ 1..35 => COARSE_SHARES.get(pattern - 1),
        pattern @ 35..63 => FINE_SHARES.get(pattern - 35),
        _ => return Fill::None,
    };
    patterned(front, ground, thousandths.map(|share| f32::from(*share) / 1000.0))
}
