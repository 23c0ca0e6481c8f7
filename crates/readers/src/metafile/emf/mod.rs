//! Plays an enhanced metafile (MS-EMF). Offsets count from the start of a record.

mod drawing;
pub(super) mod kind;

use std::collections::HashMap;
use std::rc::Rc;

use document::Fault;
use kurbo::{Affine, Rect, Size, Vec2};

use super::device::{Brush, Clip, Device, Marks, Object};
use super::mapping::Side;
use super::record::Record;
use super::text::Font;
use crate::code_page::CodePage;
use crate::colour::Colour;
use crate::little_endian::AtOffset;
use crate::units::POINTS_IN_HIMETRIC;

/// A record starts with its type and its size.
const BODY: usize = 8;
const FRAME_AT: usize = 24;
const SIGNATURE_AT: usize = 40;
/// Marks an object that needs no record to make it.
const STOCK: u32 = 0x8000_0000;
const OPAQUE: u32 = 2;

#[derive(Default)]
struct Player<'a> {
    device: Device<'a>,
    objects: HashMap<u32, Object>,
    /// Whether the records of EMF+ are repeated as plain ones.
    is_dual: bool,
}

/// In points.
pub(super) fn natural_size(bytes: &[u8]) -> Option<Size> {
    Some(Record(bytes).rectangle(FRAME_AT)?.size() * f64::from(POINTS_IN_HIMETRIC))
}

pub(super) fn is_one(bytes: &[u8]) -> bool {
    let file = Record(bytes);
    file.u32(0) == Some(kind::HEADER) && file.bytes(SIGNATURE_AT, 4) == Some(b" EMF")
}

pub(super) fn play(mut bytes: &[u8]) -> Marks<'_> {
    let mut player = Player::default();
    while player.device.has_room(0) {
        let head = Record(bytes);
        if head.u32(0) == Some(kind::END) {
            break;
        }
        let size = head.size(4).filter(|size| *size >= BODY);
        let Some(record) = size.and_then(|size| bytes.split_off(..size)) else {
            player.device.miss(Fault::Damaged);
            break;
        };
        if player.play(Record(record)).is_none() {
            player.device.miss(Fault::Damaged);
        }
    }
    player.device.marks
}

impl<'a> Player<'a> {
    /// Nothing if the record is too short for its type.
    fn play(&mut self, record: Record<'a>) -> Option<()> {
        let (kind, state) = (record.u32(0)?, &mut self.device.state);
        let side = match kind {
            kind::WINDOW_EXTENT | kind::WINDOW_ORIGIN | kind::SCALE_WINDOW => Side::Window,
            _ => Side::Viewport,
        };
        match kind {
            kind::HEADER => self.header(record)?,
            kind::COMMENT => self.comment(record),
            kind::MAP_MODE => state.mapping.set_mode(record.u32(BODY)?),
            kind::WINDOW_EXTENT | kind::VIEWPORT_EXTENT => {
                state.mapping.set_extent(side, record.point(BODY)?.to_vec2());
            }
            kind::WINDOW_ORIGIN | kind::VIEWPORT_ORIGIN => {
                state.mapping.view(side).origin = record.point(BODY)?;
            }
            kind::SCALE_WINDOW | kind::SCALE_VIEWPORT => {
                let (across, down) = (record.point(BODY)?, record.point(16)?);
                state.mapping.scale_extent(side, across.x / across.y, down.x / down.y);
            }
            kind::SET_WORLD => state.mapping.world = transform(record)?,
            kind::MODIFY_WORLD => state.mapping.world = modified(state.mapping.world, record)?,
            kind::BACKGROUND_MODE => state.is_opaque = record.u32(BODY)? == OPAQUE,
            kind::MIX => state.mix = record.u32(BODY)?,
            kind::TEXT_ALIGNMENT => state.alignment = record.u32(BODY)?,
            kind::TEXT_COLOUR => state.ink = record.colour(BODY),
            kind::BACKGROUND_COLOUR => state.background = record.colour(BODY),
            kind::SAVE => self.device.save(),
            kind::RESTORE => self.device.restore(record.i32(BODY)?),
            kind::MOVE_CLIP => state.clip = Clip::UNKNOWN,
            kind::KEEP_CLIP => {
                (state.outer_clip, state.clip) = (state.clip.and(state.outer_clip), Clip::NONE);
            }
            kind::EXCLUDE_FROM_CLIP => state.clip.is_rectangle = false,
            kind::NARROW_CLIP => self.device.narrow_clip(record.rectangle(BODY)?),
            kind::CLIP_TO_PATH => {
                self.device.path.clear();
                state.clip = combined(state.clip, Clip::UNKNOWN, record.u32(BODY)?);
            }
            kind::CLIP_TO_REGION => {
                let region = if record.u32(BODY)? == 0 { Clip::NONE } else { region(record, 16)? };
                state.clip = combined(state.clip, region, record.u32(12)?);
            }
            kind::SELECT => {
                let number = record.u32(BODY)?;
                let object = self.objects.get(&number).cloned();
                self.device.select(&object.unwrap_or_else(|| stock(number)));
            }
            kind::DELETE => drop(self.objects.remove(&record.u32(BODY)?)),
            kind::PEN => self.create(record, Object::pen(record.u32(12)?, record.colour(24)))?,
            kind::EXTENDED_PEN => self.create(record, Object::pen(record.u32(28)?, None))?,
            kind::BRUSH => {
                let brush = Brush::new(record.u32(12)?, record.colour(16));
                self.create(record, Object::Brush(brush))?;
            }
            kind::MONOCHROME_BRUSH | kind::PATTERN_BRUSH => {
                self.create(record, Object::Brush(Brush::Mixed))?;
            }
            kind::FONT => self.create(record, Object::Font(Rc::new(font(record)?)))?,
            _ => self.draw(kind, record)?,
        }
        Some(())
    }

    fn create(&mut self, record: Record, object: Object) -> Option<()> {
        // The header counts the objects in 16 bits.
        self.objects.insert(u16::try_from(record.u32(BODY)?).ok()?.into(), object);
        Some(())
    }

    fn header(&mut self, record: Record) -> Option<()> {
        let (frame, pixels, millimetres) =
            (record.rectangle(FRAME_AT)?, record.point(72)?, record.point(80)?);
        let density = Vec2::new(pixels.x / millimetres.x, pixels.y / millimetres.y);
        if density.is_finite() && density.x > 0.0 && density.y > 0.0 {
            self.device.state.mapping.pixels_in_millimetre = density;
            let to_pixels = Affine::scale_non_uniform(density.x / 100.0, density.y / 100.0);
            self.device.marks.stated_frame.get_or_insert(to_pixels.transform_rect_bbox(frame));
        }
        Some(())
    }

    /// The records of EMF+ stand in comments. They are not played.
    fn comment(&mut self, record: Record) {
        const PLUS_HEADER: u16 = 0x4001;
        const PLUS_BODY: usize = 12;
        /// Those that draw an image or a string.
        const PLUS_CONTENT: [u16; 4] = [0x401a, 0x401b, 0x401c, 0x4036];
        let mut rest = record.after(12).and_then(|data| data.strip_prefix(b"EMF+"));
        while let Some(inner) = rest.map(Record) {
            match inner.u16(0) {
                Some(PLUS_HEADER) => self.is_dual = inner.u16(2).is_some_and(|own| own & 1 != 0),
                Some(kind) if PLUS_CONTENT.contains(&kind) && !self.is_dual => {
                    self.device.miss(Fault::Unsupported);
                }
                _ => self.device.marks.has_other_paint |= !self.is_dual,
            }
            rest = inner.size(4).and_then(|size| inner.after(size.max(PLUS_BODY)));
        }
    }
}

fn transform(record: Record) -> Option<Affine> {
    let mut parts = [0.0; 6];
    for (index, part) in parts.iter_mut().enumerate() {
        *part = record.f32(BODY + 4 * index)?.into();
    }
    Some(Affine::new(parts))
}

fn modified(world: Affine, record: Record) -> Option<Affine> {
    const RESET: u32 = 1;
    const BEFORE: u32 = 2;
    const AFTER: u32 = 3;
    Some(match record.u32(32)? {
        RESET => Affine::IDENTITY,
        BEFORE => world * transform(record)?,
        AFTER => transform(record)? * world,
        _ => transform(record)?,
    })
}

fn region(record: Record, at: usize) -> Option<Clip> {
    let count = record.u32(at + 8)?;
    let bounds = if count == 0 { Rect::ZERO } else { record.rectangle(at + 16)? };
    Some(Clip { bounds, is_rectangle: count == 1 })
}

fn combined(clip: Clip, other: Clip, mode: u32) -> Clip {
    const BOTH: u32 = 1;
    const WITHOUT: u32 = 4;
    const REPLACE: u32 = 5;
    match mode {
        BOTH => clip.and(other),
        WITHOUT => Clip { is_rectangle: false, ..clip },
        REPLACE => other,
        _ => Clip { bounds: clip.bounds.union(other.bounds), is_rectangle: false },
    }
}

fn stock(number: u32) -> Object {
    const GREYS: [f32; 5] = [1.0, 0.75, 0.5, 0.25, 0.0];
    match number ^ STOCK {
        index @ 0..5 => {
            let grey = GREYS[index as usize];
            Object::Brush(Brush::Plain(Colour([grey, grey, grey, 1.0])))
        }
        5 => Object::Brush(Brush::Hollow),
        6 => Object::Pen(Brush::Plain(Colour::WHITE)),
        7 => Object::Pen(Brush::Plain(Colour::BLACK)),
        8 => Object::Pen(Brush::Hollow),
        19 => Object::Pen(Brush::Mixed),
        10..=14 | 16 | 17 => Object::Font(Rc::default()),
        18 => Object::Brush(Brush::Mixed),
        _ => Object::Other,
    }
}

fn font(record: Record) -> Option<Font> {
    let name = units(record.after(40)?).take(32).take_while(|unit| *unit != 0);
    Some(Font {
        height: record.i32(12)?.into(),
        escapement: record.i32(20)?.into(),
        is_struck: record.u8(34)? != 0,
        code_page: CodePage::of_charset(record.u8(35)?.into()).unwrap_or_default(),
        name: String::from_utf16_lossy(&Vec::from_iter(name)),
    })
}

fn units(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair))
}
