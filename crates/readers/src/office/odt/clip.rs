//! The crop of a picture, which OpenDocument states in lengths on the picture at its natural size.

use kurbo::Rect;

use super::styles::{Style, length};
use crate::office::package::Package;
use crate::pictures::{self, WHOLE};
use crate::reading::Reading;

/// What a frame's style leaves of the picture in a part.
pub(in crate::office) fn crop(
    style: &Style,
    part: &str,
    package: &mut Package,
    reading: &mut Reading,
) -> Rect {
    let clip = style.levels("graphic-properties").find_map(|(_, group)| group.get("clip"));
    let stated = clip.and_then(margins).filter(|margins| *margins != [0.0; 4]);
    let crop = stated.and_then(|margins| {
        let size = package.natural_size(part, reading)?;
        Some(pictures::crop(margins, [size.width as f32, size.height as f32]))
    });
    crop.unwrap_or(WHOLE)
}

/// Left, top, right and bottom. Older programs write no commas.
fn margins(clip: &str) -> Option<[f32; 4]> {
    let sides = clip.trim().strip_prefix("rect(")?.strip_suffix(')')?.split([',', ' ']);
    let mut sides = sides.filter(|side| !side.is_empty()).map(|side| length(side).unwrap_or(0.0));
    let [top, right, bottom, left] = [sides.next()?, sides.next()?, sides.next()?, sides.next()?];
    Some([left, top, right, bottom])
}
