//! The colours of pictures, as far as they tell whether text on or under one can be seen.

use std::collections::HashMap;
use std::io::Cursor;

use image::{DynamicImage, GenericImageView, ImageDecoder, ImageReader};
use kurbo::Size;

use super::geometry::Rect;
use super::shades::Shades;
use crate::colour::Colour;
use crate::metafile::Coat;
use crate::office::package::{Links, Package};
use crate::office::theme::Fill;
use crate::office::xml::Node;
use crate::pictures::View;
use crate::reading::Reading;

/// A picture is summed up in so many tiles each way.
const TILES: usize = 16;
/// The pixels of a screenshot in 4K. Of a larger picture, only the header is read.
const MAX_PIXELS: u64 = 9_000_000;
/// For all pictures of a file, about half a second's work.
const MAX_TOTAL_PIXELS: u64 = 50_000_000;

/// A picture as a shape or a background shows it.
#[derive(Clone, Copy)]
pub(in crate::office) struct Picture<'a> {
    pub(in crate::office) part: &'a str,
    /// What of it fills the shape's box, in shares. Nothing if it is tiled.
    pub(in crate::office) crop: Option<Rect>,
    pub(in crate::office) opacity: f32,
    pub(in crate::office) is_recoloured: bool,
}

/// The part that a `blipFill` shows. Nothing if an effect changes its pixels, or if it leaves a margin.
pub(in crate::office) fn plain_picture<'a>(fill: &Node, links: &'a Links) -> Option<&'a str> {
    let blip = fill.child("blip").filter(|blip| blip.elements().all(|own| own.name == "extLst"))?;
    let has_margins = fill.child("srcRect").is_some_and(|crop| crop.raw.contains('-'))
        || fill.find("fillRect").is_some_and(|inset| inset.attributes().next().is_some());
    links.by_id(blip.link()).filter(|_| !has_margins)
}

impl<'a> Picture<'a> {
    /// From a `blipFill`. Nothing if it may leave holes that its pixels do not have.
    pub(super) fn parse(fill: &Node, links: &'a Links) -> Option<Self> {
        let blip = fill.child("blip")?;
        let part = links.by_id(blip.get("embed"))?;
        let mut picture = Self { part, crop: None, opacity: 1.0, is_recoloured: false };
        for effect in blip.elements() {
            match effect.name {
                "extLst" => {}
                "alphaModFix" => {
                    picture.opacity *= effect.share("amt").unwrap_or(1.0).clamp(0.0, 1.0)
                }
                "lum" if effect.raw.trim().is_empty() => {}
                "biLevel" | "duotone" | "grayscl" | "lum" => picture.is_recoloured = true,
                _ => return None,
            }
        }
        if fill.child("tile").is_none() {
            fill.child("stretch")?;
            picture.crop = Some(crop(fill));
        }
        Some(picture)
    }

    /// Its shades in a part of the shape's box, which is given in shares.
    pub(super) fn shades(self, area: Rect, package: &mut Package, reading: &mut Reading) -> Shades {
        let key = package.key(self.part);
        if !package.swatches.by_part.contains_key(&key) {
            let bytes = package.bytes(self.part, reading).unwrap_or_default();
            let swatch = package.swatches.sample(&bytes).unwrap_or(Swatch::Even(Shades::UNKNOWN));
            package.swatches.by_part.insert(key.clone(), swatch);
        }
        let source = self.crop.map_or(Rect::sized(1.0, 1.0), |crop| {
            Rect::around(area.corners().map(|[x, y]| {
                let (x, y) = (x.clamp(0.0, 1.0), y.clamp(0.0, 1.0));
                [crop.left + x * crop.width(), crop.top + y * crop.height()]
            }))
        });
        let shades = package.swatches.by_part[&key].within(source).faded(self.opacity);
        if self.is_recoloured { shades.recoloured() } else { shades }
    }
}

/// How a `blipFill` shows its picture in a frame of this size.
pub(super) fn view(fill: &Node, frame: Option<Size>) -> View {
    View::new(crop(fill).into(), frame).within(inset(fill.child("srcRect")).into())
}

/// The shares of the picture that lie at the edges of the shape's box.
fn crop(fill: &Node) -> Rect {
    let (source, target) = (inset(fill.child("srcRect")), inset(fill.at(&["stretch", "fillRect"])));
    let across = |x| source.left + (x - target.left) / target.width() * source.width();
    let down = |y| source.top + (y - target.top) / target.height() * source.height();
    Rect { left: across(0.0), top: down(0.0), right: across(1.0), bottom: down(1.0) }
}

/// What is left of a whole by the margins that an element such as `srcRect` states.
fn inset(margins: Option<&Node>) -> Rect {
    let margin = |side| margins.and_then(|margins| margins.share(side)).unwrap_or(0.0);
    Rect {
        left: margin("l"),
        top: margin("t"),
        right: 1.0 - margin("r"),
        bottom: 1.0 - margin("b"),
    }
}

/// The pictures of a package that were looked at so far.
#[derive(Default)]
pub(in crate::office) struct Swatches {
    by_part: HashMap<String, Swatch>,
    decoded_pixels: u64,
}

impl Swatches {
    fn sample(&mut self, bytes: &[u8]) -> Option<Swatch> {
        if let Some(Coat { colours, is_closed }) = Coat::of(bytes) {
            let shades = colours.map_or(Shades::UNKNOWN, |colours| Fill::spanning(colours).into());
            return Some(Swatch::Even(if is_closed {
                shades.opaque()
            } else {
                shades.in_places()
            }));
        }
        let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
        let decoder = reader.into_decoder().ok()?;
        let (width, height) = decoder.dimensions();
        let pixels = u64::from(width) * u64::from(height);
        if pixels > MAX_PIXELS || self.decoded_pixels + pixels > MAX_TOTAL_PIXELS {
            return (!decoder.color_type().has_alpha()).then_some(Swatch::Even(Shades::OPAQUE));
        }
        self.decoded_pixels += pixels;
        let image = DynamicImage::from_decoder(decoder).ok()?;
        let tiles = (0..TILES * TILES).map(|at| tile(&image, at % TILES, at / TILES));
        (pixels > 0).then(|| Swatch::Tiles(tiles.collect()))
    }
}

enum Swatch {
    Even(Shades),
    /// Row by row.
    Tiles(Vec<Shades>),
}

impl Swatch {
    /// The shades in a rectangle of shares, which may reach past the picture's edges.
    fn within(&self, area: Rect) -> Shades {
        let shades = match self {
            Self::Even(shades) => *shades,
            Self::Tiles(tiles) => {
                let index = |share: f32| ((share * TILES as f32) as usize).min(TILES - 1);
                let rows = index(area.top)..=index(area.bottom);
                let columns = index(area.left)..=index(area.right);
                let touched = rows
                    .flat_map(|row| columns.clone().map(move |column| tiles[row * TILES + column]));
                touched.reduce(Shades::or).unwrap_or(Shades::UNKNOWN)
            }
        };
        let is_inside =
            area.corners().as_flattened().iter().all(|share| (-0.01..=1.01).contains(share));
        if is_inside { shades } else { shades.in_places() }
    }
}

/// The shades of one tile, from a grid of its pixels.
fn tile(image: &DynamicImage, column: usize, row: usize) -> Shades {
    /// The most pixels to look at, each way.
    const SAMPLES: usize = 24;
    let samples = |index: usize, size: u32| {
        let size = size as usize;
        let (start, end) = (index * size / TILES, ((index + 1) * size).div_ceil(TILES));
        (start as u32..end as u32).step_by((end - start).div_ceil(SAMPLES).max(1))
    };
    let (mut least, mut most) = ([u8::MAX; 4], [0; 4]);
    for y in samples(row, image.height()) {
        for x in samples(column, image.width()) {
            let pixel = image.get_pixel(x, y).0;
            // A pixel that is quite clear has no colour.
            for channel in if pixel[3] == 0 { 3..4 } else { 0..4 } {
                least[channel] = least[channel].min(pixel[channel]);
                most[channel] = most[channel].max(pixel[channel]);
            }
        }
    }
    let [least, most] =
        [least, most].map(|bytes| Colour(bytes.map(|byte| f32::from(byte) / 255.0)));
    Shades { least, most }
}
