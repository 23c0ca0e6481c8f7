//! The pixels of the pictures that text stands on or under. Decoding is slow, so it is rationed.

use std::collections::HashMap;

use hayro::hayro_interpret::{CacheKey, Image, ImageData, LumaData};
use hayro::hayro_syntax::Filter;
use hayro::kurbo::{Affine, Point};

use crate::colour::Colour;

/// The pixels that are kept of a picture, along each side.
const MAX_SIDE: u32 = 1024;
/// The bytes that are kept of all pictures.
const MAX_KEPT: usize = 32 << 20;
/// In pixels. A larger picture would not fit the box's memory, and a smaller one costs little.
const LARGEST: u64 = 20_000_000;
const SMALL: u64 = 300_000;
/// How many pixels of a document may have been decoded, for each reason to decode more.
const FOR_ROUTINE: u64 = 4_000_000;
const FOR_SUSPICION: u64 = 40_000_000;
const FOR_SMALL: u64 = 200_000_000;
/// Stands for the pixels that were not decoded. It is a colour on which any likely ink shows.
const UNDECODED: [f32; 3] = [0.37, 0.71, 0.53];

/// Why a picture's pixels are wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// For what is nearly always as it seems: dark text on a picture, or a scan's layer.
    Routine,
    Suspicion,
}

/// Which picture is drawn, and where.
pub(super) struct Placement {
    key: u128,
    pixels: u64,
    is_opaque: bool,
    /// From the page to shares of the picture's width and height.
    to_shares: Affine,
}

impl Placement {
    pub(super) fn of(image: &Image, transform: Affine) -> Self {
        let size = Affine::scale_non_uniform(image.width().into(), image.height().into());
        Self {
            key: image.cache_key(),
            pixels: u64::from(image.width()) * u64::from(image.height()),
            is_opaque: is_opaque(image),
            to_shares: (transform * size).inverse(),
        }
    }
}

pub(super) fn is_opaque(image: &Image) -> bool {
    let Image::Raster(raster) = image else { return false };
    !["SMask", "Mask", "SMaskInData"].iter().any(|key| raster.stream().dict().contains_key(key))
}

/// How many times longer than usual its pixels take to decode.
fn slowness(image: &Image) -> u64 {
    match image {
        Image::Raster(raster) if raster.stream().filters().contains(&Filter::JpxDecode) => 8,
        _ => 1,
    }
}

/// The colours or the opacities of a picture, thinned out.
struct Plane {
    width: usize,
    height: usize,
    channels: usize,
    bytes: Vec<u8>,
}

impl Plane {
    fn new(all: &[u8], width: u32, height: u32, channels: usize) -> Option<Self> {
        let kept = |length: u32| {
            let count = length.min(MAX_SIDE) as usize;
            (0..count).map(move |index| (2 * index + 1) * length as usize / (2 * count))
        };
        let mut bytes = Vec::new();
        for row in kept(height) {
            for column in kept(width) {
                let start = (row * width as usize + column) * channels;
                bytes.extend_from_slice(all.get(start..start + channels)?);
            }
        }
        Some(Self { width: kept(width).len(), height: kept(height).len(), channels, bytes })
    }

    fn grey(data: &LumaData) -> Option<Self> {
        Self::new(&data.data, data.width, data.height, 1)
    }

    fn at(&self, shares: Point, channel: usize) -> f32 {
        let column = (shares.x * self.width as f64) as usize;
        let row = (shares.y * self.height as f64) as usize;
        let index = (row * self.width + column) * self.channels + channel % self.channels;
        self.bytes.get(index).map_or(0.0, |&byte| f32::from(byte) / 255.0)
    }
}

/// Of a picture that could not be decoded, it has neither plane.
#[derive(Default)]
struct Thumbnail {
    colours: Option<Plane>,
    opacities: Option<Plane>,
}

#[derive(Default)]
pub(super) struct Pictures {
    thumbnails: HashMap<u128, Thumbnail>,
    kept_bytes: usize,
    decoded_pixels: u64,
}

impl Pictures {
    /// Decodes the picture, if that is still to do and can be afforded.
    pub(super) fn load(&mut self, image: &Image, placement: &Placement, need: Need) {
        if self.thumbnails.contains_key(&placement.key) || !self.affords(placement, need) {
            return;
        }
        let (mut thumbnail, size) = (Thumbnail::default(), Some((MAX_SIDE, MAX_SIDE)));
        match image {
            Image::Stencil(stencil) => {
                stencil.with_stencil(|mask, _| thumbnail.opacities = Plane::grey(&mask), size);
            }
            Image::Raster(raster) => raster.with_rgba(
                |colours, mask| {
                    thumbnail.opacities = mask.as_ref().and_then(Plane::grey);
                    thumbnail.colours = match colours {
                        ImageData::Rgb(rgb) => Plane::new(&rgb.data, rgb.width, rgb.height, 3),
                        ImageData::Luma(grey) => Plane::grey(&grey),
                    };
                },
                size,
            ),
        }
        if self.kept_bytes > MAX_KEPT {
            (self.thumbnails, self.kept_bytes) = Default::default();
        }
        let planes = thumbnail.colours.iter().chain(&thumbnail.opacities);
        self.kept_bytes += planes.map(|plane| plane.bytes.len()).sum::<usize>();
        self.decoded_pixels += placement.pixels * slowness(image);
        self.thumbnails.insert(placement.key, thumbnail);
    }

    /// The picture's colour at a point of the page, or `None` if it is yet to be loaded.
    pub(super) fn colour(&self, placement: &Placement, point: Point, need: Need) -> Option<Colour> {
        let thumbnail = self.thumbnails.get(&placement.key);
        if thumbnail.is_none() && self.affords(placement, need) {
            return None;
        }
        let shares = placement.to_shares * point;
        if !((0.0..1.0).contains(&shares.x) && (0.0..1.0).contains(&shares.y)) {
            return Some(Colour([0.0; 4]));
        }
        let colours = thumbnail.and_then(|thumbnail| thumbnail.colours.as_ref());
        let opacities = thumbnail.and_then(|thumbnail| thumbnail.opacities.as_ref());
        let [red, green, blue] =
            colours.map_or(UNDECODED, |plane| [0, 1, 2].map(|channel| plane.at(shares, channel)));
        let guess = if placement.is_opaque || colours.is_some() { 1.0 } else { 0.5 };
        Some(Colour([red, green, blue, opacities.map_or(guess, |plane| plane.at(shares, 0))]))
    }

    /// Whether the picture's own pixels are at hand.
    pub(super) fn knows(&self, placement: &Placement) -> bool {
        let thumbnail = self.thumbnails.get(&placement.key);
        thumbnail.is_some_and(|planes| planes.colours.is_some() || planes.opacities.is_some())
    }

    pub(super) fn may_know(&self, placement: &Placement, need: Need) -> bool {
        self.knows(placement) || self.affords(placement, need)
    }

    fn affords(&self, placement: &Placement, need: Need) -> bool {
        let allowance = match need {
            _ if placement.pixels <= SMALL => FOR_SMALL,
            Need::Routine => FOR_ROUTINE,
            Need::Suspicion => FOR_SUSPICION,
        };
        placement.pixels <= LARGEST && self.decoded_pixels < allowance
    }
}
