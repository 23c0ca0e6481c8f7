//! The tree of shapes in a drawing.

use document::Fault;
use kurbo::Size;

use super::properties::{Properties, property};
use super::record::Record;
use crate::little_endian::AtOffset;
use crate::pictures;

const GROUP: u16 = 0xf003;
const SHAPE: u16 = 0xf004;
const GROUP_BOX: u16 = 0xf009;
const IDENTITY: u16 = 0xf00a;
const CLIENT_TEXT: u16 = 0xf00d;
const MEMBER_BOX: u16 = 0xf00f;
const CLIENT_ANCHOR: u16 = 0xf010;
const CLIENT_DATA: u16 = 0xf011;

const IS_DELETED: u32 = 0x008;
const IS_FLIPPED: [u32; 2] = [0x040, 0x080];

/// Of groups in groups.
const MAX_DEPTH: usize = 64;
const MAX_SHAPES: usize = 500_000;

#[derive(Default)]
pub(in crate::office) struct Drawing<'a> {
    /// From the bottom up, without those that are deleted.
    pub(in crate::office) shapes: Vec<Shape<'a>>,
    pub(in crate::office) background: Option<Shape<'a>>,
}

impl<'a> Drawing<'a> {
    /// From a `DRAWING` record.
    pub(in crate::office) fn parse(drawing: Record<'a>) -> Result<Self, Fault> {
        let mut room = MAX_SHAPES;
        let root = drawing.child(GROUP).map(|root| Shape::group(root, 0, &mut room)).transpose()?;
        Ok(Self {
            shapes: root.map(|root| root.members).unwrap_or_default(),
            background: drawing.all(SHAPE).map(Shape::parse).find(|shape| !shape.is_deleted()),
        })
    }
}

/// A shape or a group.
#[derive(Default)]
pub(in crate::office) struct Shape<'a> {
    pub(in crate::office) id: u32,
    /// The number of its preset form, such as 1 for a rectangle, 75 for a picture and 202 for a text box.
    pub(in crate::office) form: u16,
    pub(in crate::office) properties: Properties<'a>,
    /// From the bottom up.
    pub(in crate::office) members: Vec<Shape<'a>>,
    flags: u32,
    record: Record<'a>,
}

impl<'a> Shape<'a> {
    /// From the container of one shape.
    pub(in crate::office) fn parse(record: Record<'a>) -> Self {
        let identity = record.child(IDENTITY).unwrap_or_default();
        Self {
            id: identity.fields(0).u32().unwrap_or(0),
            form: identity.instance,
            properties: Properties::of(record),
            members: Vec::new(),
            flags: identity.fields(4).u32().unwrap_or(0),
            record,
        }
    }

    /// A group's first shape stands for the group.
    fn group(record: Record<'a>, depth: usize, room: &mut usize) -> Result<Self, Fault> {
        let mut children = record.children().filter(|child| matches!(child.kind, GROUP | SHAPE));
        let own = children.clone().next().filter(|first| first.kind == SHAPE);
        let mut group = own.and_then(|_| children.next()).map(Self::parse).unwrap_or_default();
        for child in children {
            *room = room.checked_sub(1).filter(|_| depth < MAX_DEPTH).ok_or(Fault::TooLarge)?;
            let member = match child.kind {
                GROUP => Self::group(child, depth + 1, room)?,
                _ => Self::parse(child),
            };
            if !member.is_deleted() {
                group.members.push(member);
            }
        }
        Ok(group)
    }

    fn is_deleted(&self) -> bool {
        self.flags & IS_DELETED != 0
    }

    pub(in crate::office) fn is_hidden(&self) -> bool {
        self.properties.flag(property::IS_HIDDEN) == Some(true)
    }

    /// From left to right, and from top to bottom.
    pub(in crate::office) fn is_flipped(&self) -> [bool; 2] {
        IS_FLIPPED.map(|flag| self.flags & flag != 0)
    }

    /// A group's left, top, right and bottom in the coordinates of its members.
    pub(in crate::office) fn group_box(&self) -> Option<[i32; 4]> {
        self.sides(GROUP_BOX)
    }

    /// A member's left, top, right and bottom in those coordinates.
    pub(in crate::office) fn member_box(&self) -> Option<[i32; 4]> {
        self.sides(MEMBER_BOX)
    }

    fn sides(&self, kind: u16) -> Option<[i32; 4]> {
        let mut fields = self.record.child(kind)?.fields(0);
        Some([fields.i32()?, fields.i32()?, fields.i32()?, fields.i32()?])
    }

    /// Where a shape that is in no group stands, in the host's own terms.
    pub(in crate::office) fn client_anchor(&self) -> Option<Record<'a>> {
        self.record.child(CLIENT_ANCHOR)
    }

    pub(in crate::office) fn client_text(&self) -> Option<Record<'a>> {
        self.record.child(CLIENT_TEXT)
    }

    pub(in crate::office) fn client_data(&self) -> Option<Record<'a>> {
        self.record.child(CLIENT_DATA)
    }
}

/// The size of a member, from its box and that of a group which is shown at this `size`.
pub(in crate::office) fn member_size(part: [i32; 4], whole: [i32; 4], size: Size) -> Option<Size> {
    let extent = |[left, top, right, bottom]: [i32; 4]| {
        Size::new(left.abs_diff(right).into(), top.abs_diff(bottom).into())
    };
    pictures::member_size(extent(part), extent(whole), size)
}
