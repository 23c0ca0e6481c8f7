//! A floating picture as a fill, which tells whether text on or under it can be seen.

use std::collections::HashMap;
use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageReader};

use crate::colour::Colour;
use crate::office::package::Package;
use crate::office::theme::Fill;
use crate::reading::Reading;

/// A picture of one colour packs into less. Of a larger file, only the header is read.
const MAX_PLAIN_BYTES: usize = 64 << 10;
/// For all pictures of a document: a page at 300 dots an inch.
const MAX_PIXELS: u64 = 9_000_000;
/// Further pictures are not looked at, since each counts towards what a document may unpack.
const MAX_PICTURES: usize = 16;

/// The pictures that were looked at so far.
#[derive(Default)]
pub(in crate::office) struct Pictures {
    fills: HashMap<String, Fill>,
    decoded_pixels: u64,
}

impl Pictures {
    pub(in crate::office) fn fill(
        &mut self,
        part: &str,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Fill {
        self.fill_of(part, || package.bytes(part, reading).ok())
    }

    /// That of the picture with this name, whose file `load` gives.
    pub(in crate::office) fn fill_of(
        &mut self,
        name: &str,
        load: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Fill {
        if !self.fills.contains_key(name) && self.fills.len() < MAX_PICTURES {
            let fill = load().and_then(|bytes| self.measure(&bytes));
            self.fills.insert(name.into(), fill.unwrap_or(Fill::Unknown));
        }
        self.fills.get(name).copied().unwrap_or(Fill::Unknown)
    }

    /// That of a picture which only one shape can show.
    pub(in crate::office) fn fill_of_unnamed(&mut self, load: impl FnOnce() -> Vec<u8>) -> Fill {
        self.fill_of(&self.fills.len().to_string(), || Some(load()))
    }

    fn measure(&mut self, bytes: &[u8]) -> Option<Fill> {
        let decoder =
            ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?.into_decoder().ok()?;
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        if bytes.len() > MAX_PLAIN_BYTES || pixels > MAX_PIXELS - self.decoded_pixels {
            let any_colour = Fill::spanning([Colour::BLACK, Colour::WHITE]);
            return (!decoder.color_type().has_alpha()).then_some(any_colour);
        }
        self.decoded_pixels += pixels;
        let (mut least, mut most) = ([u8::MAX; 4], [0; 4]);
        for pixel in DynamicImage::from_decoder(decoder).ok()?.into_rgba8().pixels() {
            for channel in 0..4 {
                least[channel] = least[channel].min(pixel[channel]);
                most[channel] = most[channel].max(pixel[channel]);
            }
        }
        Some(Fill::spanning(
            [least, most].map(|bytes| Colour(bytes.map(|byte| f32::from(byte) / 255.0))),
        ))
    }
}
