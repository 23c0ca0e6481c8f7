//! Plays a metafile of 16-bit Windows (MS-WMF). Offsets count from the start of a record's body.

pub(super) mod kind;

use std::collections::BTreeSet;
use std::iter;
use std::rc::Rc;

use document::Fault;
use kurbo::{Point, Rect, Size};

use super::bitmap::Piece;
use super::device::{Brush, Clip, Device, Marks, Object, bounds};
use super::mapping::{ANISOTROPIC, Side};
use super::record::Record;
use super::text::{CLIPPED, Codes, Font, OPAQUE, STEPS_IN_PAIRS, Text};
use crate::code_page::CodePage;
use crate::little_endian::AtOffset;

/// A file may start with a header that gives its frame.
const PLACEABLE: &[u8] = b"\xd7\xcd\xc6\x9a";
const PLACEABLE_HEADER: usize = 22;
const UNITS_IN_INCH_AT: usize = 14;
const POINTS_IN_INCH: f64 = 72.0;
const HEADER: usize = 18;
/// A record starts with its size in words and its type.
const RECORD_HEADER: usize = 6;
const OPAQUE_MODE: u16 = 2;
/// Records name an object in 16 bits.
const MAX_OBJECTS: usize = 1 << 16;
const COPY_BITMAP: u32 = 0xcc << 16;

#[derive(Default)]
struct Player<'a> {
    device: Device<'a>,
    objects: Vec<Object>,
    /// A new object takes the lowest place that is free.
    freed: BTreeSet<usize>,
}

pub(super) fn is_one(bytes: &[u8]) -> bool {
    matches!(unplaced(bytes), [1 | 2, 0, 9, 0, 0, 1 | 3, ..])
}

/// In points. Only a header for placing it gives that.
pub(super) fn natural_size(bytes: &[u8]) -> Option<Size> {
    let units_in_inch = Record(bytes).u16(UNITS_IN_INCH_AT).filter(|units| *units > 0)?;
    let (from, to) = placed(bytes)?;
    Some(Rect::from_points(from, to).size() * POINTS_IN_INCH / f64::from(units_in_inch))
}

/// The corners in that header.
fn placed(bytes: &[u8]) -> Option<(Point, Point)> {
    let file = Record(bytes);
    file.short_point(6).zip(file.short_point(10)).filter(|_| bytes.starts_with(PLACEABLE))
}

fn unplaced(bytes: &[u8]) -> &[u8] {
    bytes.get(PLACEABLE_HEADER..).filter(|_| bytes.starts_with(PLACEABLE)).unwrap_or(bytes)
}

fn records(bytes: &[u8]) -> impl Iterator<Item = (u16, Record<'_>)> {
    let mut rest = unplaced(bytes).get(HEADER..).unwrap_or_default();
    iter::from_fn(move || {
        let record = Record(rest.split_off(..Record(rest).size(0)?.checked_mul(2)?)?);
        Some((record.u16(4)?, Record(record.after(RECORD_HEADER)?)))
    })
}

pub(super) fn play(bytes: &[u8]) -> Marks<'_> {
    let mut player = Player::default();
    if let Some(window) = window(bytes) {
        let mapping = &mut player.device.state.mapping;
        mapping.set_mode(ANISOTROPIC);
        mapping.view(Side::Window).origin = window.origin();
        mapping.set_extent(Side::Window, window.size().to_vec2());
        mapping.set_extent(Side::Viewport, window.abs().size().to_vec2());
        player.device.marks.stated_frame = Some(window.abs().size().to_rect());
    }
    let mut played = HEADER;
    for (kind, record) in records(bytes) {
        if kind == kind::END || !player.device.has_room(0) {
            return player.device.marks;
        } else if player.play(kind, record).is_none() {
            player.device.miss(Fault::Damaged);
        }
        played += RECORD_HEADER + record.0.len();
    }
    // Some programs leave out the last record.
    if Record(unplaced(bytes)).size(6).is_none_or(|words| words > (played + RECORD_HEADER) / 2) {
        player.device.miss(Fault::Damaged);
    }
    player.device.marks
}

/// The window that the picture starts with. Whoever plays it fits the window to the frame.
fn window(bytes: &[u8]) -> Option<Rect> {
    let extents = records(bytes).filter(|(kind, _)| *kind == kind::WINDOW_EXTENT);
    let set = extents.filter_map(|(_, record)| Some((Point::ZERO, reversed(record, 0)?)));
    let mut all = placed(bytes)
        .into_iter()
        .chain(set)
        .map(|(from, to)| Rect::new(from.x, from.y, to.x, to.y));
    all.find(|window| window.abs().size().min_side() > 1.0)
}

/// Most records have y before x.
fn reversed(record: Record, at: usize) -> Option<Point> {
    record.short_point(at).map(|point| Point::new(point.y, point.x))
}

/// The rectangle with which a record ends.
fn rectangle(record: Record, at: usize) -> Option<Rect> {
    Some(Rect::from_points(reversed(record, at)?, reversed(record, at + 4)?))
}

impl<'a> Player<'a> {
    /// Nothing if the record is too short for its type.
    fn play(&mut self, kind: u16, record: Record<'a>) -> Option<()> {
        let state = &mut self.device.state;
        match kind {
            kind::MAP_MODE if self.device.marks.stated_frame.is_none() => {
                state.mapping.set_mode(record.u16(0)?.into());
            }
            kind::WINDOW_ORIGIN => state.mapping.view(Side::Window).origin = reversed(record, 0)?,
            kind::MOVE_WINDOW => {
                state.mapping.view(Side::Window).origin += reversed(record, 0)?.to_vec2();
            }
            kind::WINDOW_EXTENT => {
                state.mapping.set_extent(Side::Window, reversed(record, 0)?.to_vec2());
            }
            kind::SCALE_WINDOW => {
                let (down, across) = (reversed(record, 0)?, reversed(record, 4)?);
                state.mapping.scale_extent(Side::Window, across.x / across.y, down.x / down.y);
            }
            kind::BACKGROUND_MODE => state.is_opaque = record.u16(0)? == OPAQUE_MODE,
            kind::MIX => state.mix = record.u16(0)?.into(),
            kind::TEXT_ALIGNMENT => state.alignment = record.u16(0)?.into(),
            kind::TEXT_COLOUR => state.ink = record.colour(0),
            kind::BACKGROUND_COLOUR => state.background = record.colour(0),
            kind::SAVE => self.device.save(),
            kind::RESTORE => self.device.restore(record.i16(0)?.into()),
            kind::CLIP_TO_REGION | kind::MOVE_CLIP => state.clip = Clip::UNKNOWN,
            kind::EXCLUDE_FROM_CLIP => state.clip.is_rectangle = false,
            kind::NARROW_CLIP => self.device.narrow_clip(rectangle(record, 0)?),
            kind::SELECT => {
                let object = self.objects.get(usize::from(record.u16(0)?));
                self.device.select(object.unwrap_or(&Object::Other));
            }
            kind::DELETE => {
                let place = usize::from(record.u16(0)?);
                self.freed.extend(Some(place).filter(|place| *place < self.objects.len()));
            }
            kind::PEN => self.create(Object::pen(record.u16(0)?.into(), record.colour(6))),
            kind::BRUSH => {
                self.create(Object::Brush(Brush::new(record.u16(0)?.into(), record.colour(2))));
            }
            kind::PATTERN_BRUSH | kind::OLD_PATTERN_BRUSH => {
                self.create(Object::Brush(Brush::Mixed));
            }
            kind::FONT => self.create(Object::Font(Rc::new(font(record)?))),
            kind::REGION => self.create(Object::Region),
            kind::PALETTE => self.create(Object::Other),
            _ => self.draw(kind, record)?,
        }
        Some(())
    }

    fn create(&mut self, object: Object) {
        match self.freed.pop_first() {
            Some(place) => self.objects[place] = object,
            None if self.objects.len() < MAX_OBJECTS => self.objects.push(object),
            None => {}
        }
    }

    fn draw(&mut self, kind: u16, record: Record<'a>) -> Option<()> {
        let device = &mut self.device;
        let points = || record.points(2, record.u16(0)?.into(), true);
        match kind {
            kind::MOVE_TO => device.state.position = reversed(record, 0)?,
            kind::LINE_TO => device.line_to(&[reversed(record, 0)?]),
            kind::POLYLINE => device.polyline(&points()?),
            kind::POLYGON => device.polygon(&points()?),
            kind::POLYGONS if record.u16(0)? == 1 => {
                device.polygon(&record.points(4, record.u16(2)?.into(), true)?);
            }
            kind::POLYGONS => {
                let at = 2 + 2 * usize::from(record.u16(0)?);
                let points = record.points(at, record.after(at)?.len() / 4, true)?;
                bounds(&points).into_iter().for_each(|bounds| device.figure(bounds));
            }
            kind::RECTANGLE => device.rectangle(rectangle(record, 0)?),
            kind::ELLIPSE => device.figure(rectangle(record, 0)?),
            kind::ROUND_RECTANGLE => device.figure(rectangle(record, 4)?),
            kind::PIE | kind::CHORD => device.figure(rectangle(record, 8)?),
            kind::FILL_REGION | kind::PAINT_REGION => device.paint(Clip::UNKNOWN, Brush::Mixed),
            kind::TEXT => device.text(&text(record)?),
            kind::SPACED_TEXT => device.text(&spaced_text(record)?),
            kind::PAINTED_BLOCK
            | kind::OLD_BLOCK
            | kind::BLOCK
            | kind::OLD_STRETCHED_BLOCK
            | kind::STRETCHED_BLOCK
            | kind::STRETCHED_BITMAP => self.block(kind, record)?,
            kind::BAND => {
                let (rows, from) = (reversed(record, 2)?, reversed(record, 6)?);
                let (at, size) = (reversed(record, 14)?, reversed(record, 10)?);
                let piece = Piece::new(record.after(18)?, &[], at, size)?;
                device.bitmap(piece.band(rows.x - from.y, rows.y), COPY_BITMAP);
            }
            kind::MAP_MODE | kind::FILL_MODE | kind::STRETCH_MODE | kind::ESCAPE => {}
            _ => device.marks.has_other_paint = true,
        }
        Some(())
    }

    fn block(&mut self, kind: u16, record: Record<'a>) -> Option<()> {
        // The high byte of the type counts the words of a record that has no bitmap.
        let (operation, bare) = (record.u32(0)?, 2 * usize::from(kind >> 8));
        let target = |end: usize| reversed(record, end - 4).zip(reversed(record, end - 8));
        if record.0.len() == bare || kind == kind::PAINTED_BLOCK {
            let (at, extent) = target(bare)?;
            self.device.block(Rect::from_points(at, at + extent.to_vec2()), operation);
            return Some(());
        }
        let (end, size_at, from_at) = match kind {
            kind::BLOCK => (16, 8, 4),
            kind::STRETCHED_BLOCK => (20, 4, 8),
            kind::STRETCHED_BITMAP => (22, 6, 10),
            // Their bitmaps have the colours of a device that is not named.
            _ => {
                self.device.miss(Fault::Unsupported);
                return Some(());
            }
        };
        let (at, extent) = target(end)?;
        let (from, size) = (reversed(record, from_at)?, reversed(record, size_at)?);
        let piece = Piece::new(record.after(end)?, &[], at, extent)?;
        self.device.bitmap(piece.cut_as_stored(from, size), operation);
        Some(())
    }
}

fn font(record: Record) -> Option<Font> {
    let name = record.after(18)?.iter().take(32).take_while(|byte| **byte != 0);
    Some(Font {
        height: record.i16(0)?.into(),
        escapement: record.i16(4)?.into(),
        is_struck: record.u8(12)? != 0,
        code_page: CodePage::of_charset(record.u8(13)?.into()).unwrap_or_default(),
        name: name.map(|&byte| char::from(byte)).collect(),
    })
}

fn text(record: Record<'_>) -> Option<Text<'_>> {
    let count = usize::from(record.u16(0)?);
    Some(Text {
        codes: Codes::Bytes(record.bytes(2, count)?),
        point: reversed(record, 2 + count.next_multiple_of(2))?,
        steps: Vec::new(),
        options: 0,
        rectangle: None,
    })
}

fn spaced_text(record: Record<'_>) -> Option<Text<'_>> {
    let (count, options) = (usize::from(record.u16(4)?), u32::from(record.u16(6)?));
    // Some programs set these options and give no rectangle.
    let has_rectangle = options & (OPAQUE | CLIPPED) != 0 && record.0.len() >= 16 + count;
    let at = if has_rectangle { 16 } else { 8 };
    let steps = record.after(at + count.next_multiple_of(2)).unwrap_or_default();
    let steps = steps.chunks(if options & STEPS_IN_PAIRS == 0 { 2 } else { 4 }).take(count);
    Some(Text {
        codes: Codes::Bytes(record.bytes(at, count)?),
        point: reversed(record, 0)?,
        steps: steps.filter_map(|step| Record(step).i16(0)).map(f64::from).collect(),
        options,
        rectangle: record.short_rectangle(8).filter(|_| has_rectangle),
    })
}
