//! The path that a shape draws in the place of its preset form.

use crate::little_endian::Fields;
use crate::office::art::Properties;
use crate::office::drawing::{Outline, Rect};
use crate::units::POINTS_IN_HIMETRIC;

const LEFT_AND_TOP: [u16; 2] = [0x140, 0x141];
const RIGHT_AND_BOTTOM: [u16; 2] = [0x142, 0x143];
const VERTICES: u16 = 0x145;
const SEGMENTS: u16 = 0x146;
const GUIDES: u16 = 0x156;
/// A move, three lines, a close and the end.
const FOUR_SIDES: [u16; 4] = [0x4000, 0x0003, 0x6001, 0x8000];
/// The upper half of a coordinate whose lower half is the number of a guide.
const IS_GUIDE: u32 = 0x8000;
/// The formula of a guide that adds two constants and takes away a third.
const SUM: u16 = 0;

pub(super) fn is_stated(properties: &Properties) -> bool {
    !properties.data(VERTICES).is_empty()
}

/// Whether it goes round a box of this size. LibreOffice writes such a path for each rectangle
/// that came from a pptx: in hundredths of a millimetre, in a space that has no size of its own.
pub(super) fn goes_round(properties: &Properties, [width, height]: [f32; 2]) -> bool {
    let mut sides = LEFT_AND_TOP.into_iter().chain(RIGHT_AND_BOTTOM);
    let segments = properties.array(SEGMENTS).map(|mut segment| segment.u16());
    let corner = |mut vertex: Fields| {
        Some([coordinate(&mut vertex, properties)?, coordinate(&mut vertex, properties)?])
    };
    let corners: Option<Vec<_>> = properties.array(VERTICES).take(4).map(corner).collect();
    sides.all(|side| properties.get(side) == Some(0))
        && segments.eq(FOUR_SIDES.map(Some))
        && Outline::through(&corners.unwrap_or_default(), Rect::sized(width, height))
            == Outline::Rectangle
}

/// In points. Nothing if it takes more than a sum to work out.
fn coordinate(vertex: &mut Fields, properties: &Properties) -> Option<f32> {
    let stated = vertex.u32()?;
    if stated >> 16 != IS_GUIDE {
        return Some(stated as i32 as f32 * POINTS_IN_HIMETRIC);
    }
    let mut guide = properties.array(GUIDES).nth(usize::from(stated as u16))?;
    guide.u16().filter(|formula| *formula == SUM)?;
    let mut term = || guide.u16().map(f32::from);
    Some((term()? + term()? - term()?) * POINTS_IN_HIMETRIC)
}
