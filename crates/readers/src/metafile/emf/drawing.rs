//! The records that draw shapes, bitmaps and text.

use std::mem;

use document::Fault;
use kurbo::Rect;

use super::{BODY, Player, kind, units};
use crate::little_endian::AtOffset;
use crate::metafile::bitmap::Piece;
use crate::metafile::device::{Brush, Clip, bounds};
use crate::metafile::record::Record;
use crate::metafile::text::{Codes, STEPS_IN_PAIRS, Text};

/// Most of these records start with their bounds on the device.
const AFTER_BOUNDS: usize = 24;
/// Options of text.
const NO_RECTANGLE: u32 = 0x100;
const LOW_BYTES: u32 = 0x200;
/// A raster operation that mixes a bitmap with what is there.
const BLEND: u32 = 0x88 << 16;

impl<'a> Player<'a> {
    pub(super) fn draw(&mut self, kind: u32, record: Record<'a>) -> Option<()> {
        let device = &mut self.device;
        match kind {
            kind::MOVE_TO => device.state.position = record.point(BODY)?,
            kind::LINE_TO => device.line_to(&[record.point(BODY)?]),
            kind::RECTANGLE => device.rectangle(record.rectangle(BODY)?),
            kind::ELLIPSE | kind::ROUND_RECTANGLE | kind::CHORD | kind::PIE => {
                device.figure(record.rectangle(BODY)?);
            }
            kind::CURVE..=kind::POLYGONS => self.outline(kind, record, false)?,
            kind::SHORT_CURVE..=kind::SHORT_POLYGONS => {
                self.outline(kind - kind::SHORT_CURVE + kind::CURVE, record, true)?;
            }
            kind::BEGIN_PATH | kind::ABORT_PATH => {
                device.path.clear();
                device.is_in_path = kind == kind::BEGIN_PATH;
            }
            kind::END_PATH => device.is_in_path = false,
            kind::FILL_PATH | kind::STROKE_AND_FILL_PATH | kind::STROKE_PATH => self.path(kind),
            kind::FILL_REGION | kind::PAINT_REGION | kind::GRADIENT => {
                let bounds = record.rectangle(BODY)?;
                device.paint(Clip { bounds, is_rectangle: false }, Brush::Mixed);
            }
            kind::BLOCK..=kind::MASKED_BLOCK | kind::BLENDED_BLOCK | kind::TRANSPARENT_BLOCK => {
                self.block(kind, record)?;
            }
            kind::BAND | kind::STRETCHED_BITMAP => self.bitmap(kind, record)?,
            kind::BYTE_TEXT | kind::WIDE_TEXT => device.text(&text(kind, record)?),
            kind::SMALL_TEXT => device.text(&small_text(record)?),
            // Windows records none of these by itself.
            kind::SKEWED_BLOCK | kind::BYTE_TEXTS | kind::WIDE_TEXTS => {
                device.miss(Fault::Unsupported);
            }
            kind::DOT => device.note(record.colour(16).map_or(Brush::Mixed, Brush::Plain)),
            kind::FILL_MODE | kind::STRETCH_MODE => {}
            _ => device.marks.has_other_paint = true,
        }
        Some(())
    }

    fn outline(&mut self, kind: u32, record: Record, is_short: bool) -> Option<()> {
        let (device, count) = (&mut self.device, record.size(AFTER_BOUNDS)?);
        let points = if matches!(kind, kind::POLYLINES | kind::POLYGONS) {
            record.points(count.checked_mul(4)?.checked_add(32)?, record.size(28)?, is_short)?
        } else {
            record.points(28, count, is_short)?
        };
        match kind {
            kind::POLYGON => device.polygon(&points),
            kind::POLYGONS if count == 1 => device.polygon(&points),
            kind::POLYLINE => device.polyline(&points),
            kind::POLYLINE_TO => device.line_to(&points),
            kind::POLYLINES => {
                let mut rest = &points[..];
                for index in 0..count {
                    device.polyline(rest.split_off(..record.size(32 + 4 * index)?)?);
                }
            }
            _ if kind == kind::POLYGONS || device.is_in_path => {
                bounds(&points).into_iter().for_each(|bounds| device.figure(bounds));
            }
            _ => device.use_pen(),
        }
        if let (kind::CURVE_TO, Some(last)) = (kind, points.last()) {
            device.state.position = *last;
        }
        Some(())
    }

    fn path(&mut self, kind: u32) {
        let edges = mem::take(&mut self.device.path);
        let bounds = edges.iter().copied().reduce(|all, next| all.union(next));
        if let Some(bounds) = bounds.filter(|_| kind != kind::STROKE_PATH) {
            self.device.fill(Clip { bounds, is_rectangle: false });
        }
        if kind != kind::FILL_PATH {
            edges.into_iter().for_each(|edge| self.device.stroke(edge));
        }
    }

    fn block(&mut self, kind: u32, record: Record<'a>) -> Option<()> {
        let (at, extent) = (record.point(AFTER_BOUNDS)?, record.point(32)?);
        let is_plain = matches!(kind, kind::BLOCK | kind::STRETCHED_BLOCK);
        let operation = if is_plain { record.u32(40)? } else { BLEND };
        let (header, bits) = (part(record, 84)?, part(record, 92)?);
        if header.is_empty() {
            self.device.block(Rect::from_points(at, at + extent.to_vec2()), operation);
            return Some(());
        }
        let mut piece = Piece::new(header, bits, at, extent)?;
        // The source has a transform of its own, which is all but always none.
        if [52, 64].map(|at| record.f32(at)) == [Some(1.0); 2] {
            let is_stretched = !matches!(kind, kind::BLOCK | kind::MASKED_BLOCK);
            let shift = (f64::from(record.f32(68)?), f64::from(record.f32(72)?));
            let size = if is_stretched { record.point(100)? } else { extent };
            piece = piece.cut(record.point(44)? + shift, size);
        }
        self.device.bitmap(piece, operation);
        Some(())
    }

    fn bitmap(&mut self, kind: u32, record: Record<'a>) -> Option<()> {
        let (at, from, size) = (record.point(AFTER_BOUNDS)?, record.point(32)?, record.point(40)?);
        let (header, bits) = (part(record, 48)?, part(record, 56)?);
        if kind == kind::BAND {
            let rows = record.point(68)?;
            let piece = Piece::new(header, bits, at, size)?.band(rows.x - from.y, rows.y);
            self.device.bitmap(piece, BLEND);
            return Some(());
        }
        let (operation, extent) = (record.u32(68)?, record.point(72)?);
        if header.is_empty() {
            self.device.block(Rect::from_points(at, at + extent.to_vec2()), operation);
        } else {
            let piece = Piece::new(header, bits, at, extent)?.cut_as_stored(from, size);
            self.device.bitmap(piece, operation);
        }
        Some(())
    }
}

/// The bytes that an offset and a length name.
fn part(record: Record<'_>, at: usize) -> Option<&[u8]> {
    record.bytes(record.size(at)?, record.size(at + 4)?)
}

fn text(kind: u32, record: Record<'_>) -> Option<Text<'_>> {
    let (count, at, options) = (record.size(44)?, record.size(48)?, record.u32(52)?);
    let codes = match kind {
        _ if count == 0 => Codes::Bytes(&[]),
        kind::BYTE_TEXT => Codes::Bytes(record.bytes(at, count)?),
        _ => Codes::Utf16(units(record.bytes(at, count.checked_mul(2)?)?).collect()),
    };
    let has_rectangle = options & NO_RECTANGLE == 0;
    let steps_at = record.size(if has_rectangle { 72 } else { 56 }).filter(|at| *at != 0);
    let steps = steps_at.and_then(|at| record.after(at)).unwrap_or_default();
    let steps = steps.chunks(if options & STEPS_IN_PAIRS == 0 { 4 } else { 8 }).take(count);
    Some(Text {
        codes,
        point: record.point(36)?,
        steps: steps.filter_map(|step| Record(step).i32(0)).map(f64::from).collect(),
        options,
        rectangle: record.rectangle(56).filter(|_| has_rectangle),
    })
}

fn small_text(record: Record<'_>) -> Option<Text<'_>> {
    let (count, options) = (record.size(16)?, record.u32(20)?);
    let has_rectangle = options & NO_RECTANGLE == 0;
    let at = if has_rectangle { 52 } else { 36 };
    let units = if options & LOW_BYTES == 0 {
        units(record.bytes(at, count.checked_mul(2)?)?).collect()
    } else {
        record.bytes(at, count)?.iter().map(|&low| low.into()).collect()
    };
    Some(Text {
        codes: Codes::Utf16(units),
        point: record.point(BODY)?,
        steps: Vec::new(),
        options,
        rectangle: record.rectangle(36).filter(|_| has_rectangle),
    })
}
