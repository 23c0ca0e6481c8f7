//! A sheet's objects as the shapes, controls and comments that they show as.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use document::{Cell, Fault};

use super::globals::Globals;
use super::objects::{Object, Objects, kind};
use super::record::Cursor;
use super::strings::Letters;
use super::{chart, hyperlink};
use crate::colour::Colour;
use crate::office::art::{self, Drawing, property};
use crate::office::workbook::Tab;
use crate::office::workbook::area::{Area, COLUMNS};
use crate::office::workbook::axis::Axis;
use crate::office::workbook::bounds::{Bounds, length};
use crate::office::workbook::comments::Comment;
use crate::office::workbook::grid::Control;
use crate::office::workbook::palette::WINDOW;
use crate::office::workbook::shapes::Shape;
use crate::office::workbook::sheet::Draft;
use crate::office::workbook::text::{Text, tidy};

/// The forms of shapes.
const RECTANGLE: u16 = 1;
const PICTURE_FRAME: u16 = 75;
const TEXT_BOX: u16 = 202;
const HYPERLINK: u16 = 0x382;
/// The colour of a picture that is not drawn.
const CLEAR_COLOUR: u16 = 0x107;

/// An anchor's offsets are in so many parts of a column and of a row.
const PARTS: [f64; 2] = [1024.0, 256.0];
/// In bytes, a line and an offset.
const EDGE: usize = 4;
const KEEPS_ITS_SIZE: u16 = 0x02;

pub(super) fn add(objects: Objects, tab: &mut Tab<u32>, globals: &Globals) -> Result<(), Fault> {
    let Objects { drawing, mut all, notes, missing } = objects;
    tab.missing = missing;
    let of_notes = all.iter_mut().filter(|object| object.kind == kind::NOTE);
    let mut texts: HashMap<u16, Text> =
        of_notes.map(|own| (own.id, mem::take(&mut own.text))).collect();
    for note in notes {
        let own = Text::plain(Letters::Bytes(note.bytes, globals.spelling.code_page).text());
        let text = note.object.and_then(|id| texts.remove(&id)).unwrap_or(own);
        tab.comments.push(Comment { on: note.on, by: note.by, text });
    }

    let colour = |index| globals.book.styles.palette.by_index(index).unwrap_or(Colour::BLACK);
    let scheme = Vec::from_iter((0..=WINDOW).map(colour));
    let mut layer = Layer { tab, globals, drawing: &drawing, objects: all, scheme };
    let root = art::Record::at(&drawing, 0).unwrap_or_default();
    for shape in &Drawing::parse(root)?.shapes {
        let anchor = shape.client_anchor().and_then(|anchor| layer.anchor(anchor.body));
        layer.add_drawn(shape, Place { anchor, is_upright: true, is_hidden: false })?;
    }
    // What is left has a frame of its own, or else belongs to a shape that is deleted or lost.
    for mut object in mem::take(&mut layer.objects) {
        if let Some(frame) = object.frame.take() {
            let anchor = layer.anchor(frame.anchor);
            let place = Place { anchor, is_upright: false, is_hidden: frame.is_hidden };
            layer.add(object, Shape { fill: frame.fill, ..Shape::default() }, &place)?;
        } else if !object.text.whole.is_empty() {
            layer.tab.shapes.push(Shape { is_hidden: true, text: object.text, ..Shape::default() });
            layer.tab.missing = layer.tab.missing.or(root.is_cut.then_some(Fault::Damaged));
        }
    }
    Ok(())
}

#[derive(Clone)]
struct Anchor {
    area: Area,
    bounds: Bounds,
    sizes_with_cells: bool,
    /// Whether two opposite edges are the same, so that opening no row or column gives it room.
    is_flat: bool,
}

/// Where a shape stands, and what the groups around it make of it.
struct Place {
    anchor: Option<Anchor>,
    is_upright: bool,
    is_hidden: bool,
}

struct Layer<'a> {
    tab: &'a mut Tab<u32>,
    globals: &'a Globals,
    drawing: &'a [u8],
    /// In order. One that a shape has taken leaves only its offset.
    objects: Vec<Object<'a>>,
    /// The colours that shapes name by an index.
    scheme: Vec<Colour>,
}

impl<'a> Layer<'a> {
    /// Some flags, and then a column and a row for each corner, each with an offset.
    fn anchor(&self, bytes: &[u8]) -> Option<Anchor> {
        let (Draft { rows, columns, .. }, mut cursor) = (&self.tab.draft, Cursor::over(bytes));
        // A chart has no cells, and its shapes are measured otherwise.
        let flags = cursor.u16().filter(|_| rows.position(u32::MAX) > 0.0)?;
        let mut edge = |axis: &Axis, parts: f64| {
            let (line, share) = (cursor.u16()?, f64::from(cursor.u16()?) / parts);
            let own = axis.stretch(line.into(), line.into());
            Some((line, own.start + length(&own) * share.min(1.0)))
        };
        let mut corner = || {
            let ((column, across), (row, down)) = (edge(columns, PARTS[0])?, edge(rows, PARTS[1])?);
            Some((Cell { row: row.into(), column: column.min(COLUMNS - 1) }, across, down))
        };
        let ((first, left, top), (last, right, bottom)) = (corner()?, corner()?);
        let [left_edge, top_edge, right_edge, bottom_edge] =
            bytes.get(size_of_val(&flags)..)?.as_chunks::<EDGE>().0.first_chunk()?;
        Some(Anchor {
            is_flat: left_edge == right_edge || top_edge == bottom_edge,
            area: Area { first, last },
            bounds: Bounds { across: left..right, down: top..bottom },
            sizes_with_cells: flags & KEEPS_ITS_SIZE == 0,
        })
    }

    /// The object whose record comes right after the shape's.
    fn take_object(&mut self, shape: &art::Shape) -> Option<Object<'a>> {
        let end =
            shape.client_data()?.body.as_ptr().addr().checked_sub(self.drawing.as_ptr().addr())?;
        let index = self.objects.partition_point(|object| object.offset < end);
        let object = self.objects.get_mut(index)?;
        Some(mem::replace(object, Object { offset: object.offset, ..Object::default() }))
    }

    fn add_drawn(&mut self, drawn: &art::Shape, mut place: Place) -> Result<(), Fault> {
        let properties = &drawn.properties;
        place.is_hidden |= drawn.is_hidden();
        place.is_upright &= properties.get(property::ROTATION).unwrap_or(0) == 0;
        let mut object = self.take_object(drawn).unwrap_or_default();
        if !drawn.members.is_empty() {
            place.is_upright &= drawn.is_flipped() == [false; 2];
            return drawn.members.iter().try_for_each(|member| {
                let anchor = place.anchor.clone().map(|anchor| {
                    let bounds = inside(&anchor.bounds, drawn, member).unwrap_or(anchor.bounds);
                    Anchor { bounds, ..anchor }
                });
                let is_upright = place.is_upright && member.member_box().is_some();
                self.add_drawn(member, Place { anchor, is_upright, ..place })
            });
        }
        // A box in this format cuts off the text that does not fit in it.
        place.is_hidden |= !object.text.whole.is_empty()
            && matches!(drawn.form, RECTANGLE | TEXT_BOX)
            && place.anchor.as_ref().is_some_and(|own| own.is_flat && !own.sizes_with_cells)
            && properties.flag(property::GROWS_WITH_TEXT) != Some(true);
        if object.text.whole.is_empty() {
            object.text = Text::plain(tidy(properties.text(property::ART_TEXT)));
        }
        let is_rectangle = matches!(drawn.form, RECTANGLE | PICTURE_FRAME | TEXT_BOX)
            && place.is_upright
            && properties.get(CLEAR_COLOUR).is_none();
        let shape = Shape {
            cover: place.anchor.as_ref().filter(|_| is_rectangle).map(|own| own.bounds.clone()),
            fill: properties.fill(drawn.form != PICTURE_FRAME, &self.scheme),
            address: hyperlink::address(Cursor::over(properties.data(HYPERLINK)))
                .unwrap_or_default(),
            picture: properties.get(property::PICTURE),
            crop: properties.crop(),
            ..Shape::default()
        };
        self.add(object, shape, &place)
    }

    fn add(&mut self, object: Object, shape: Shape<u32>, place: &Place) -> Result<(), Fault> {
        let has_tick = matches!(object.kind, kind::TICK_BOX | kind::OPTION);
        let is_control =
            has_tick || matches!(object.kind, kind::BUTTON | kind::LABEL | kind::GROUP_BOX);
        let shapes = match (&place.anchor, object.chart) {
            _ if object.kind == kind::NOTE => return Ok(()),
            (_, Some(records)) => chart::read(records, self.globals)?,
            (Some(Anchor { area, bounds, .. }), _) if is_control => {
                // A control often starts a little above its row, so its middle says which that is.
                let middle = bounds.down.start.midpoint(bounds.down.end);
                let row = self.tab.draft.rows.line_at(middle, area.last.row + 1);
                let is_known = self.globals.spelling.version == super::Version::Biff8;
                self.tab.controls.push(Control {
                    area: *area,
                    place: Cell { row, column: area.first.column },
                    is_shown: !place.is_hidden,
                    is_ticked: (has_tick && is_known).then_some(object.is_ticked),
                    label: Vec::from_iter(object.text.whole.split_whitespace()).join(" "),
                });
                return Ok(());
            }
            _ => vec![Shape { text: object.text, embedded: object.folder, ..shape }],
        };
        let anchor = place.anchor.as_ref();
        self.tab.shapes.extend(shapes.into_iter().map(|shape| Shape {
            bounds: anchor.map(|own| own.bounds.clone()),
            is_hidden: shape.is_hidden || place.is_hidden,
            is_squeezed: anchor.is_some_and(|own| own.sizes_with_cells && own.bounds.is_empty()),
            ..shape
        }));
        Ok(())
    }
}

/// Where a member lies in a group that has these bounds.
fn inside(bounds: &Bounds, group: &art::Shape, member: &art::Shape) -> Option<Bounds> {
    let (whole, part) = (group.group_box()?.map(f64::from), member.member_box()?.map(f64::from));
    let side = |room: &Range<f64>, axis: usize| {
        let size = Some(whole[axis + 2] - whole[axis]).filter(|size| *size > 0.0)?;
        let position = |at: f64| room.start + (at - whole[axis]) / size * length(room);
        Some(position(part[axis])..position(part[axis + 2]))
    };
    Some(Bounds { across: side(&bounds.across, 0)?, down: side(&bounds.down, 1)? })
}
