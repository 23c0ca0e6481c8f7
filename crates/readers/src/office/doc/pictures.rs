//! Pictures, which stand in a line or fill a shape.

use std::mem;

use document::{Fault, Fragment};

use super::bytes::Bytes;
use super::formats::Characters;
use super::forms::HEADER_SIZE_AT;
use super::{Word, points, spend};
use crate::office::art::{self, Picture, property};
use crate::office::flow::{Drawing, Inline, Shape, Size};
use crate::office::theme::Fill;
use crate::office::word::shape::has_effect;
use crate::pictures::{self, View, WHOLE};

/// In the header of a picture in a line.
const KIND_AT: usize = 6;
const SIZE_AT: usize = 28;
const SCALE_AT: usize = 32;
/// Left, top, right and bottom. Newer versions of Word leave it to the shape.
const CROP_AT: usize = 36;
/// Any other kind is a metafile or a bitmap of Word 6.
const SHAPE: u16 = 0x64;
const NAMED_SHAPE: u16 = 0x66;
/// A picture in a line follows its shape, and perhaps that shape's fill.
const MAX_RECORDS: usize = 4;

/// Where a picture is kept.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// By its number among those of all shapes.
    Shared(u32),
    /// By its place in the data stream.
    InLine(usize),
}

impl<'a> Word<'a, '_> {
    pub(super) fn inline_picture(&mut self, characters: &Characters) -> Result<Inline, Fault> {
        spend(size_of::<Drawing>() + size_of::<Shape>(), self.reading)?;
        let is_preview = self.embed(characters)? || self.is_in_object;
        let location = characters.location.filter(|_| !characters.is_object);
        let record = location.map(|location| self.file.record(location)).unwrap_or_default();
        let whole = [0, 1].map(|axis| points(record.i16_at(SIZE_AT + axis * 2)).abs());
        let margins = [0, 1, 2, 3].map(|side| points(record.i16_at(CROP_AT + side * 2)));
        let mut crop = pictures::crop(margins, whole);
        let side = |axis: usize| {
            let thousandths = f32::from(record.u16_at(SCALE_AT + axis * 2));
            (whole[axis] - margins[axis] - margins[axis + 2]).abs() * thousandths / 1000.0
        };
        let size = Size { width: side(0), height: side(1) };
        let (mut shape, mut has_picture) = (Shape::filled(Fill::Unknown), !record.is_empty());
        if let Some(records) = art_of(record) {
            let own = art::Record::at(records, 0).unwrap_or_default();
            spend(own.size(), self.reading)?;
            let own = art::Shape::parse(own);
            shape.blocks.extend(self.word_art(&own)?);
            crop = Some(own.properties.crop()).filter(|own| *own != WHOLE).unwrap_or(crop);
            has_picture = shape.blocks.is_empty() && picture_in(records).is_some();
        }
        let earlier = self.drawings.shown.len();
        if let Some(location) = location.filter(|_| has_picture) {
            self.show(Source::InLine(location), View::new(crop, Some(size.into())), is_preview);
        }
        Ok(Inline::Drawing(Box::new(Drawing {
            anchor: None,
            size: Some(size),
            shapes: vec![shape],
            pictures: earlier..self.drawings.shown.len(),
        })))
    }

    /// Notes a picture that a page shows. That of an object which is read says nothing more.
    pub(super) fn show(&mut self, source: Source, mut view: View, is_preview: bool) {
        view.is_preview = is_preview;
        self.drawings.shown.push((source, view));
    }

    /// The colours of a floating picture, unless an effect changes them.
    pub(super) fn picture_fill(&mut self, shape: &art::Shape) -> Option<Fill> {
        let number = shape.properties.get(property::PICTURE)?;
        let is_plain = shape.properties.crop() == WHOLE && !has_effect(&shape.properties);
        let picture = self.drawings.pictures.get(number);
        let picture = picture.filter(|picture| is_plain && !picture.is_drawn())?;
        Some(self.drawings.fills.fill_of(&number.to_string(), || picture.file(self.reading).ok()))
    }

    pub(super) fn read_pictures(&mut self, has_text: bool) -> Result<Vec<Fragment>, Fault> {
        let shown = mem::take(&mut self.drawings.shown);
        let picture = |source: &Source| match *source {
            Source::Shared(number) => self.drawings.pictures.get(number),
            Source::InLine(location) => art_of(self.file.record(location)).and_then(picture_in),
        };
        let may_be_drawn = |source: &Source| picture(source).is_none_or(Picture::is_drawn);
        pictures::read(
            &shown,
            None,
            has_text,
            self.reading,
            may_be_drawn,
            |source, reading| match (picture(source), *source) {
                (Some(picture), _) => picture.file(reading),
                (None, Source::InLine(location)) => {
                    let file = after_header(self.file.record(location));
                    spend(file.len(), reading).map(|()| file.into())
                }
                (None, Source::Shared(_)) => Err(Fault::Unsupported),
            },
        )
    }
}

fn after_header(record: &[u8]) -> &[u8] {
    record.after(record.u16_at(HEADER_SIZE_AT).into())
}

/// The OfficeArt records of a picture in a line.
fn art_of(record: &[u8]) -> Option<&[u8]> {
    let rest = after_header(record);
    match record.u16_at(KIND_AT) {
        SHAPE => Some(rest),
        NAMED_SHAPE => Some(rest.after(1 + usize::from(rest.u8_at(0)))),
        _ => None,
    }
}

fn picture_in(records: &[u8]) -> Option<Picture<'_>> {
    art::records(records).take(MAX_RECORDS).find_map(|record| Picture::parse(record, &[]))
}
