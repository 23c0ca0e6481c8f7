//! The shapes, pictures and charts that float above a sheet, and what they cover.

use std::io::Cursor;

use document::{Aside, Builder, Fault, Row, Style};
use image::{DynamicImage, GenericImageView, ImageDecoder, ImageReader};
use kurbo::Rect;

use super::MAX_NEIGHBOURS;
use super::bounds::Bounds;
use super::sheet::Sheet;
use super::sight::stands_out;
use super::text::{Run, Text};
use crate::colour::Colour;
use crate::office::theme::Fill;
use crate::pictures::{View, WHOLE};
use crate::reading::Reading;
use crate::symbols;
use crate::units::MIN_TEXT_SIZE;

/// Those of a screenshot in 4K. A larger picture with a channel for opacity is not looked into.
const MAX_PIXELS: u64 = 9_000_000;

/// Gives the file of a picture.
pub(in crate::office) type Load<'a, Key> =
    &'a mut dyn FnMut(&Key, &mut Reading) -> Result<Vec<u8>, Fault>;

pub(in crate::office) struct Shape<Key> {
    /// `None` if its place is not known.
    pub(in crate::office) bounds: Option<Bounds>,
    /// What it lies over for certain, if it is an upright rectangle.
    pub(in crate::office) cover: Option<Bounds>,
    pub(in crate::office) fill: Fill,
    pub(in crate::office) is_hidden: bool,
    /// Whether it is folded away with its rows or columns.
    pub(in crate::office) is_squeezed: bool,
    pub(in crate::office) text: Text,
    pub(in crate::office) address: String,
    /// The values of a chart: rows of columns and their words.
    pub(in crate::office) table: Vec<Vec<(usize, String)>>,
    pub(in crate::office) picture: Option<Key>,
    /// What of the picture fills its bounds, in shares.
    pub(in crate::office) crop: Rect,
    pub(in crate::office) embedded: Option<Key>,
}

impl<Key> Default for Shape<Key> {
    fn default() -> Self {
        Self {
            bounds: None,
            cover: None,
            fill: Fill::Unknown,
            is_hidden: false,
            is_squeezed: false,
            text: Text::default(),
            address: String::new(),
            table: Vec::new(),
            picture: None,
            crop: WHOLE,
            embedded: None,
        }
    }
}

/// What the shapes that are in view hold.
pub(in crate::office) struct Holdings<Key> {
    pub(in crate::office) pictures: Vec<(Key, View)>,
    pub(in crate::office) embedded: Vec<Key>,
}

/// Lays the opaque shapes over the cells, and hides the shapes that lie wholly under one.
pub(super) fn cover<Key>(
    shapes: &mut [Shape<Key>],
    sheet: &mut Sheet,
    steps: &mut usize,
    reading: &mut Reading,
    load: Load<Key>,
) -> Result<(), Fault> {
    for index in 0..shapes.len() {
        let (earlier, rest) = shapes.split_at_mut(index);
        let own = &rest[0];
        let Some(cover) = own.cover.as_ref().filter(|_| !own.is_hidden) else { continue };
        let cells = sheet.cells_under(cover, steps)?;
        // Text stands out of a box that has no room.
        let is_under = |bounds: &Bounds| !bounds.is_empty() && cover.contains(bounds);
        let neighbours = earlier.iter_mut().rev().take(MAX_NEIGHBOURS);
        let under =
            Vec::from_iter(neighbours.filter(|other| other.bounds.as_ref().is_some_and(is_under)));
        let is_opaque_picture = |key| is_opaque_image(&load(key, reading).ok()?, steps);
        if !(cells.is_empty() && under.is_empty())
            && (is_opaque(own.fill)
                || own.picture.as_ref().and_then(is_opaque_picture) == Some(true))
        {
            sheet.cover(&cells, cover);
            under.into_iter().for_each(|other| other.is_hidden = true);
        }
    }
    Ok(())
}

pub(super) fn write<Key>(
    shapes: Vec<Shape<Key>>,
    sheet: &Sheet,
    steps: &mut usize,
    out: &mut Builder,
) -> Result<Holdings<Key>, Fault> {
    let mut holdings = Holdings { pictures: Vec::new(), embedded: Vec::new() };
    let bounds = Vec::from_iter(shapes.iter().map(|shape| shape.bounds.clone()));
    for (index, shape) in shapes.into_iter().enumerate() {
        if shape.is_hidden || !sheet.is_shown {
            out.hide(&shape.text.whole);
            shape.table.iter().flatten().for_each(|(_, words)| out.hide(words));
            out.leave_out_pictures((shape.picture.is_some() || shape.embedded.is_some()).into());
            continue;
        }
        let around = out.suspend();
        shape
            .write(shape.fill == Fill::None && sheet.is_on_paper(&bounds[..=index], steps), out)?;
        let text = out.resume(around);
        if shape.is_squeezed {
            out.aside(Aside::Collapsed, &text);
        } else {
            out.insert(&text);
        }
        let view = View::new(shape.crop, shape.bounds.as_ref().map(Bounds::size));
        holdings.pictures.extend(shape.picture.map(|key| (key, view)));
        holdings.embedded.extend(shape.embedded);
    }
    Ok(holdings)
}

impl<Key> Shape<Key> {
    fn write(&self, is_on_paper: bool, out: &mut Builder) -> Result<(), Fault> {
        let is_known = self.picture.is_none() && (self.fill == Fill::None || is_opaque(self.fill));
        let ground = if is_known { self.fill } else { Fill::Unknown };
        let link = out.open_link();
        write_text(&self.text, |ink| stands_out(ink, ground, is_on_paper), Builder::end_line, out)?;
        out.close_link(link, &self.address)?;
        let mut rows = Vec::new();
        for cells in &self.table {
            let mut row = Row::new();
            for (column, words) in cells {
                let around = out.suspend();
                out.words(words, Style::PLAIN)?;
                row.push((*column, out.resume(around)));
            }
            rows.push(row);
        }
        out.table(rows)
    }
}

/// Writes the runs that are large enough and whose ink `shows`.
pub(super) fn write_text(
    text: &Text,
    shows: impl Fn(Colour) -> bool,
    end_line: fn(&mut Builder),
    out: &mut Builder,
) -> Result<(), Fault> {
    for Run { words, font, address } in text.runs() {
        if font.is_some_and(|font| {
            font.size < f64::from(MIN_TEXT_SIZE) || !font.colour.is_none_or(&shows)
        }) {
            out.hide(words);
            out.space();
            continue;
        }
        let (name, style) = font.map_or(("", Style::PLAIN), |font| (&*font.name, font.style));
        let link = out.open_link();
        for (index, line) in words.split('\n').enumerate() {
            if index > 0 {
                end_line(out);
            }
            out.words(&symbols::unicode(name, line), style)?;
        }
        out.close_link(link, address.unwrap_or_default())?;
    }
    Ok(())
}

pub(in crate::office) fn is_opaque(fill: Fill) -> bool {
    matches!(fill, Fill::Solid(least) | Fill::Varied { least, .. } if least.0[3] >= 1.0)
}

/// `None` if it is not known.
pub(in crate::office) fn is_opaque_image(bytes: &[u8], steps: &mut usize) -> Option<bool> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format().ok()?;
    let decoder = reader.into_decoder().ok()?;
    if !decoder.color_type().has_alpha() {
        return Some(true);
    }
    let (width, height) = decoder.dimensions();
    let pixels = u64::from(width) * u64::from(height);
    if pixels > MAX_PIXELS.min(*steps as u64 / 2) {
        return None;
    }
    *steps -= pixels as usize;
    let image = DynamicImage::from_decoder(decoder).ok()?;
    Some(image.pixels().all(|(_, _, pixel)| pixel.0[3] == u8::MAX))
}
