//! The pages of a TIFF (revision 6.0), as scanners and fax machines write them.

use std::borrow::Cow;
use std::io::Cursor;

use document::Fault;
use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};
use kurbo::Rect;
use tiff::decoder::ifd::Value;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::decode;
use super::density::{CENTIMETRES_IN_INCH, Density};
use super::fax::Coding;

const MAX_PAGES: usize = 10_000;
/// Of one page: A3 at 600 dots an inch has 70 million.
const MAX_PIXELS: u64 = 80_000_000;
const T4_OPTIONS: Tag = Tag::Unknown(292);
/// The values of `PhotometricInterpretation` that the library leaves to its caller.
const BLACK_IS_ZERO: u32 = 1;
const PALETTE: u32 = 3;
/// The values of `ResolutionUnit`.
const INCH: u32 = 2;
const CENTIMETRE: u32 = 3;

pub(super) fn is_tiff(bytes: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|start| bytes.starts_with(*start))
}

pub(super) struct Tiff<'a> {
    bytes: &'a [u8],
    /// Where each page's directory starts.
    directories: Vec<u64>,
}

/// The decoder, on one page.
struct Page<'a>(Decoder<Cursor<Cow<'a, [u8]>>>);

impl<'a> Tiff<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        let (mut page, mut directories) = (Page::first(bytes.into())?, Vec::new());
        for visited in 0.. {
            // The lowest bit marks a thumbnail.
            if visited == 0 || page.number(Tag::NewSubfileType, 0) & 1 == 0 {
                directories.extend(page.0.ifd_pointer().map(|pointer| pointer.0));
            }
            if !page.0.more_images() {
                break;
            } else if visited == MAX_PAGES {
                return Err(Fault::TooLarge);
            }
            page.0.next_image().map_err(fault)?;
        }
        if directories.is_empty() { Err(Fault::Damaged) } else { Ok(Self { bytes, directories }) }
    }

    pub(super) fn pages(&self) -> usize {
        self.directories.len()
    }

    /// The pixels of the first page each way, and how many of them are in an inch.
    pub(super) fn measures(bytes: &'a [u8]) -> Option<((u32, u32), Option<Density>)> {
        let mut page = Page::first(bytes.into()).ok()?;
        let units_in_inch = match page.number(Tag::ResolutionUnit, INCH) {
            INCH => Some(1.0),
            CENTIMETRE => Some(CENTIMETRES_IN_INCH),
            _ => None,
        };
        let dots = [Tag::XResolution, Tag::YResolution].map(|tag| page.resolution(tag));
        Some((page.0.dimensions().ok()?, units_in_inch.map(|units| dots.map(|dots| dots * units))))
    }

    /// `part` is in shares of the pixels as they are stored.
    pub(super) fn page(&self, index: usize, part: Rect) -> Result<RgbImage, Fault> {
        let directory = self.directories[index];
        let mut page = Page::at(self.bytes.into(), directory)?;
        let (width, height) = page.0.dimensions().map_err(fault)?;
        if u64::from(width) * u64::from(height) > MAX_PIXELS {
            return Err(Fault::TooLarge);
        }
        let coding = Coding::of(page.number(Tag::Compression, 1), page.number(T4_OPTIONS, 0));
        let mut image = match coding {
            Some(coding) => page.fax(coding, self.bytes)?,
            None if page.number(Tag::PhotometricInterpretation, 0) == PALETTE => {
                let palette = page.0.get_tag_u16_vec(Tag::ColorMap).map_err(fault)?;
                let as_grey = as_grey(self.bytes, directory).ok_or(Fault::Unsupported)?;
                Page::at(as_grey.into(), directory)?.colours(&palette)?
            }
            None => page.colours(&[])?,
        };
        // A fax's pixels are twice as high as wide.
        let stretch = page.resolution(Tag::XResolution) / page.resolution(Tag::YResolution);
        image = decode::within_bounds(image)?.into();
        if (1.2..4.5).contains(&stretch) && height < 2 * width {
            let height = (f64::from(image.height()) * stretch) as u32;
            image = imageops::resize(&image.to_rgb8(), image.width(), height, FilterType::Triangle)
                .into();
        }
        image = super::cropped(image, part);
        let orientation = Orientation::from_exif(page.number(Tag::Orientation, 1) as u8);
        image.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
        Ok(image.into_rgb8())
    }
}

impl<'a> Page<'a> {
    fn first(bytes: Cow<'a, [u8]>) -> Result<Self, Fault> {
        Ok(Self(Decoder::new(Cursor::new(bytes)).map_err(fault)?.with_limits(Limits::default())))
    }

    fn at(bytes: Cow<'a, [u8]>, directory: u64) -> Result<Self, Fault> {
        let mut page = Self::first(bytes)?;
        while page.0.ifd_pointer().is_some_and(|pointer| pointer.0 != directory) {
            page.0.next_image().map_err(fault)?;
        }
        Ok(page)
    }

    fn number(&mut self, tag: Tag, default: u32) -> u32 {
        self.0.find_tag_unsigned(tag).ok().flatten().unwrap_or(default)
    }

    fn resolution(&mut self, tag: Tag) -> f64 {
        match self.0.find_tag(tag) {
            Ok(Some(Value::Rational(dots, length))) => f64::from(dots) / f64::from(length),
            _ => f64::NAN,
        }
    }

    fn fax(&mut self, coding: Coding, file: &[u8]) -> Result<DynamicImage, Fault> {
        let (width, height) = self.0.dimensions().map_err(fault)?;
        let starts = self.0.get_tag_u64_vec(Tag::StripOffsets).map_err(|_| Fault::Unsupported)?;
        let lengths = self.0.get_tag_u64_vec(Tag::StripByteCounts).map_err(fault)?;
        let rows = self.number(Tag::RowsPerStrip, height).max(1);
        let is_reversed = self.number(Tag::FillOrder, 1) == 2;
        let mut pixels = Vec::new();
        let tops = (0..height).step_by(rows as usize);
        for ((start, length), top) in starts.into_iter().zip(lengths).zip(tops) {
            let rest = file.get(start as usize..).ok_or(Fault::Damaged)?;
            // No code takes more than two bytes for a pixel.
            let most = (2 * u64::from(width) + 64) * u64::from(rows.min(height));
            let mut strip = rest[..rest.len().min(length.min(most) as usize)].to_vec();
            if is_reversed {
                strip.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
            }
            coding.decode(&strip, width, rows.min(height - top), &mut pixels)?;
        }
        let mut image = GrayImage::from_raw(width, height, pixels).ok_or(Fault::Damaged)?;
        if self.number(Tag::PhotometricInterpretation, 0) == BLACK_IS_ZERO {
            imageops::invert(&mut image);
        }
        Ok(image.into())
    }

    /// With a `palette`, each grey level is an index into its three thirds.
    fn colours(&mut self, palette: &[u16]) -> Result<DynamicImage, Fault> {
        let (width, height) = self.0.dimensions().map_err(fault)?;
        let kind = self.0.colortype().map_err(fault)?;
        let channels = usize::from(kind.num_samples());
        let mut decoded = DecodingResult::U8(Vec::new());
        let layout = self.0.read_image_to_buffer(&mut decoded).map_err(fault)?;
        let mut samples = match (decoded, kind.bit_depth()) {
            (DecodingResult::U8(samples), 8) => samples,
            (DecodingResult::U8(packed), bits @ (1 | 2 | 4)) if channels == 1 => {
                unpacked(&packed, width as usize, bits, palette.is_empty())
            }
            (DecodingResult::U16(samples), 16) => {
                samples.iter().map(|sample| (sample >> 8) as u8).collect()
            }
            _ => return Err(Fault::Unsupported),
        };
        let area = width as usize * height as usize;
        if samples.len() < area * channels {
            return Err(Fault::Damaged);
        } else if layout.planes > 1 {
            samples = (0..area * channels)
                .map(|index| samples[index % channels * area + index / channels])
                .collect();
        }
        if channels == 1 && palette.is_empty() {
            return Ok(GrayImage::from_raw(width, height, samples).ok_or(Fault::Damaged)?.into());
        }
        let pixels = samples.chunks_exact(channels).flat_map(|pixel| colour(kind, pixel, palette));
        Ok(RgbImage::from_raw(width, height, pixels.collect()).ok_or(Fault::Damaged)?.into())
    }
}

/// A byte for each sample. Each row starts at a whole byte.
fn unpacked(packed: &[u8], width: usize, bits: u8, stretches: bool) -> Vec<u8> {
    let (most, bits) = ((1u8 << bits) - 1, usize::from(bits));
    let factor = if stretches { 255 / most } else { 1 };
    let rows = packed.chunks_exact((width * bits).div_ceil(8).max(1));
    let sample = move |row: &[u8], x: usize| {
        (row[x * bits / 8] >> (8 - bits - x * bits % 8) & most) * factor
    };
    rows.flat_map(|row| (0..width).map(move |x| sample(row, x))).collect()
}

/// Red, green and blue on white paper.
fn colour(kind: ColorType, pixel: &[u8], palette: &[u16]) -> [u8; 3] {
    let share = |value: u8, part: u8| (u16::from(value) * u16::from(part) / 255) as u8;
    match (kind, pixel) {
        (_, &[index]) => [0, 1, 2].map(|third| {
            palette
                .get(third * palette.len() / 3 + usize::from(index))
                .map_or(0, |level| (level >> 8) as u8)
        }),
        (ColorType::CMYK(_) | ColorType::CMYKA(_), &[cyan, magenta, yellow, black, ..]) => {
            [cyan, magenta, yellow].map(|ink| share(!ink, !black))
        }
        (ColorType::YCbCr(_), &[luma, blue, red]) => {
            let (luma, blue, red) =
                (f32::from(luma), f32::from(blue) - 128.0, f32::from(red) - 128.0);
            [1.402 * red, -0.344 * blue - 0.714 * red, 1.772 * blue]
                .map(|offset| (luma + offset) as u8)
        }
        (ColorType::RGBA(_), &[red, green, blue, alpha]) => {
            [red, green, blue].map(|light| !share(!light, alpha))
        }
        (ColorType::RGB(_), &[red, green, blue]) => [red, green, blue],
        (_, &[grey, alpha]) => [!share(!grey, alpha); 3],
        _ => [pixel[0]; 3],
    }
}

/// A copy of the file in which this page's palette is called grey, since the library refuses palettes.
fn as_grey(file: &[u8], directory: u64) -> Option<Vec<u8>> {
    let word = |value: u16| {
        if file.starts_with(b"II") { value.to_le_bytes() } else { value.to_be_bytes() }
    };
    let (mut copy, tag) = (file.to_vec(), word(Tag::PhotometricInterpretation.to_u16()));
    let mut entries =
        copy.get_mut(usize::try_from(directory).ok()?.checked_add(2)?..)?.chunks_exact_mut(12);
    entries.find(|entry| entry[..2] == tag)?[8..10].copy_from_slice(&word(BLACK_IS_ZERO as u16));
    Some(copy)
}

fn fault(error: TiffError) -> Fault {
    match error {
        TiffError::LimitsExceeded => Fault::TooLarge,
        TiffError::UnsupportedError(_) => Fault::Unsupported,
        _ => Fault::Damaged,
    }
}
