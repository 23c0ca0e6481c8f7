//! Floating shapes: where they are anchored, what fills them, and the text in their boxes.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::ops::Range;

use document::Fault;

use super::bytes::{Bytes, stretches};
use super::file::{File, Subdocument, Table};
use super::pictures::Source;
use super::{Word, points, spend};
use crate::colour::Colour;
use crate::office::art::{self, Record, property};
use crate::office::flow::{
    self, Anchor, Block, Drawing, Group, Inline, Look, Paragraph, Run, Shape, Size,
};
use crate::office::theme::Fill;
use crate::office::word::shape::{Placement, insets, origin};
use crate::pictures::View;

/// An anchor has its shape's id, the four sides of its box, and these flags.
const ANCHOR: usize = 26;
const FLAGS_AT: usize = 20;
const IS_BEHIND_TEXT: u16 = 0x4000;
const BOX: usize = 22;
/// Whether a box's text is left over from a deleted one.
const IS_SPARE_AT: usize = 8;

/// The number of a shape's text from 1, and in the low half its place in a chain of boxes.
const TEXT: u16 = 0x080;
const TEXT_FLOW: u16 = 0x088;
const NEXT_BOX: u16 = 0x08a;
/// The same for the picture of an object, whose text is the field that embeds it.
const OBJECT_TEXT: u16 = 0x10b;
const IS_BEHIND: u16 = 0x3ba;
/// Whether it stands in its line, where an empty picture after its anchor keeps its room.
const IS_IN_LINE: u16 = 0x53f;
/// A width, a height, and a place on both axes, as shares of something.
const SHARES: [u16; 4] = [0x7c0, 0x7c1, 0x7c2, 0x7c3];
const RECTANGLES: [u16; 2] = [1, 202];
const PICTURE_FRAME: u16 = 75;
/// A line, and the connectors.
const LINES: [Range<u16>; 2] = [20..21, 32..41];

pub(super) struct Drawings<'a> {
    /// By position, each with whether it is in a header.
    anchors: HashMap<usize, (&'a [u8], bool)>,
    /// By id, those that the text has not come to yet, each with its rank from the back.
    shapes: HashMap<u32, (art::Shape<'a>, i64)>,
    /// By whether they are in a header and by their number, the texts that no shape has shown yet.
    boxes: BTreeMap<(bool, u32), Range<usize>>,
    background: Option<Fill>,
    /// Whether an anchor named a shape that is not there.
    has_lost_shape: bool,
    /// The position of the picture that keeps the room of the last shape in a line.
    stand_in: Option<usize>,
    pub(super) pictures: art::Pictures<'a>,
    pub(super) fills: flow::Pictures,
    /// The pictures so far.
    pub(super) shown: Vec<(Source, View)>,
}

impl<'a> Drawings<'a> {
    pub(super) fn new(file: File<'a>) -> Result<Self, Fault> {
        let (mut anchors, mut boxes) = (HashMap::new(), BTreeMap::new());
        for (is_in_header, table, story, box_table, box_story) in [
            (false, Table::Anchors, Subdocument::Body, Table::Boxes, Subdocument::Boxes),
            (
                true,
                Table::HeaderAnchors,
                Subdocument::Headers,
                Table::HeaderBoxes,
                Subdocument::HeaderBoxes,
            ),
        ] {
            for (Range { start, .. }, anchor) in stretches(file.table(table)?, ANCHOR) {
                let position = file.within(story, start..start + 1).next();
                anchors.extend(position.map(|position| (position, (anchor, is_in_header))));
            }
            let texts = stretches(file.table(box_table)?, if file.is_old { 0 } else { BOX });
            for (number, (range, text)) in (1..).zip(texts) {
                if text.u16_at(IS_SPARE_AT) == 0 {
                    boxes.insert((is_in_header, number), file.within(box_story, range));
                }
            }
        }
        let art = file.table(Table::Art)?;
        let group = Record::at(art, 0).unwrap_or_default();
        let (mut shapes, mut background) = (HashMap::new(), None);
        // The body's drawing and that of the headers follow, each after a byte that says which it is.
        let first = Record::at(art, group.size() + 1);
        let second = first.and_then(|first| Record::at(art, group.size() + first.size() + 2));
        for record in first.into_iter().chain(second) {
            let drawing = art::Drawing::parse(record)?;
            background = background.or(drawing.background.map(|shape| fill(&shape)));
            shapes.extend((0..).zip(drawing.shapes).map(|(rank, shape)| (shape.id, (shape, rank))));
        }
        Ok(Self {
            anchors,
            shapes,
            boxes,
            background,
            has_lost_shape: false,
            stand_in: None,
            pictures: art::Pictures::new(group, file.main),
            fills: flow::Pictures::default(),
            shown: Vec::new(),
        })
    }

    /// A picture that only keeps the room of a shape paints nothing.
    pub(super) fn clear_stand_in(&self, position: usize, picture: &mut Inline) {
        if let (Inline::Drawing(drawing), true) = (picture, self.stand_in == Some(position)) {
            drawing.shapes.iter_mut().for_each(|shape| shape.fill = Fill::None);
        }
    }

    pub(super) fn paper(&self) -> Option<Fill> {
        self.background.map(|fill| flow::over(fill, Fill::Solid(Colour::WHITE)))
    }
}

impl Word<'_, '_> {
    /// The drawing that is anchored at a position.
    pub(super) fn floating(&mut self, position: usize) -> Result<Option<Inline>, Fault> {
        let Some((stated, is_in_header)) = self.drawings.anchors.remove(&position) else {
            return Ok(None);
        };
        let Some((shape, rank)) = self.drawings.shapes.remove(&(stated.i32_at(0) as u32)) else {
            self.drawings.has_lost_shape = true;
            return Ok(None);
        };
        let [left, top, right, bottom] = [4, 8, 12, 16].map(|side| points(stated.i32_at(side)));
        let stated_size = Size { width: (right - left).abs(), height: (bottom - top).abs() };
        let is_set = |number: &u16| shape.properties.get(*number).is_some_and(|value| value != 0);
        let is_exact = !(is_set(&property::ROTATION) || SHARES.iter().any(is_set));
        let (mut shapes, earlier) = (Vec::new(), self.drawings.shown.len());
        self.shapes(&shape, Some(stated_size.into()), is_in_header, &mut shapes)?;
        if !is_exact || !shape.members.is_empty() {
            shapes.iter_mut().for_each(|shape| (shape.is_rectangle, shape.clips) = (false, false));
        }
        let mut anchor = anchor(&shape, stated.u16_at(FLAGS_AT), [left, top], rank);
        if shape.properties.flag(IS_IN_LINE) == Some(true) {
            (anchor.order, anchor.is_avoided) = (0, true);
            self.drawings.stand_in = Some(position + 1);
        }
        let size = is_exact.then_some(stated_size);
        let pictures = earlier..self.drawings.shown.len();
        Ok(Some(Inline::Drawing(Box::new(Drawing {
            anchor: Some(anchor),
            size,
            shapes,
            pictures,
        }))))
    }

    fn shapes(
        &mut self,
        shape: &art::Shape,
        size: Option<kurbo::Size>,
        is_in_header: bool,
        shapes: &mut Vec<Shape>,
    ) -> Result<(), Fault> {
        if shape.is_hidden() {
            return Ok(());
        } else if !shape.members.is_empty() {
            let group_box = shape.group_box();
            return shape.members.iter().try_for_each(|member| {
                let boxes = member.member_box().zip(group_box);
                let size = boxes.map_or(size, |(part, whole)| art::member_size(part, whole, size?));
                self.shapes(member, size, is_in_header, shapes)
            });
        }
        spend(size_of::<Shape>(), self.reading)?;
        let properties = &shape.properties;
        let text = properties.get(TEXT).or(properties.get(OBJECT_TEXT)).unwrap_or(0);
        let range = self.drawings.boxes.remove(&(is_in_header, text >> 16));
        let objects_before = self.objects.count();
        let mut own = Shape {
            is_rectangle: RECTANGLES.contains(&shape.form),
            blocks: range.map_or(Ok(Vec::new()), |range| self.guarded_story(range))?,
            clips: text & 0xffff == 0
                && properties.flag(property::GROWS_WITH_TEXT) != Some(true)
                && [NEXT_BOX, TEXT_FLOW]
                    .iter()
                    .all(|number| properties.get(*number).unwrap_or(0) == 0),
            insets: insets(properties),
            ..Shape::filled(fill(shape))
        };
        if let Some(words) = self.word_art(shape)? {
            // The fill of such a shape is the ink of its words.
            (own.fill, own.clips) = (Fill::None, false);
            own.blocks.push(words);
        } else if let Some(number) = properties.get(property::PICTURE) {
            own.fill = self.picture_fill(shape).unwrap_or(Fill::Unknown);
            own.is_rectangle |= shape.form == PICTURE_FRAME;
            if self.drawings.pictures.get(number).is_some() {
                self.show(
                    Source::Shared(number),
                    View::new(properties.crop(), size),
                    self.objects.count() > objects_before,
                );
            }
        }
        shapes.push(own);
        Ok(())
    }

    pub(super) fn word_art(&mut self, shape: &art::Shape) -> Result<Option<Block>, Fault> {
        let words = shape.properties.text(property::ART_TEXT);
        if words.is_empty() {
            return Ok(None);
        }
        spend(size_of::<Block>() + words.len(), self.reading)?;
        let mut look = Look { has_edges: true, ..Look::default() };
        look.style.is_struck = shape.properties.flag(property::IS_ART_STRUCK) == Some(true);
        let inlines = vec![Inline::Run(Run::words(words, look))];
        Ok(Some(Block::Paragraph(Paragraph { inlines, ..Paragraph::default() })))
    }

    /// The text boxes of Word 6, whose places and fills are not read.
    pub(super) fn old_boxes(&mut self) -> Result<Vec<Block>, Fault> {
        let boxes =
            if self.file.is_old { mem::take(&mut self.drawings.boxes) } else { BTreeMap::new() };
        let adrift = |blocks| Block::Group(Group { fill: Fill::Unknown, ..Group::adrift(blocks) });
        boxes.into_values().map(|range| self.story(range).map(adrift)).collect()
    }

    /// Counts the text that no shown shape holds.
    pub(super) fn hide_loose_boxes(&mut self) -> Result<(), Fault> {
        let before = self.reading.out.document().hidden_chars;
        mem::take(&mut self.drawings.boxes).into_values().try_for_each(|range| self.hide(range))?;
        if self.drawings.has_lost_shape && self.reading.out.document().hidden_chars > before {
            self.reading.out.skip(None, Fault::Damaged);
        }
        Ok(())
    }
}

/// A shape is white unless it says otherwise.
fn fill(shape: &art::Shape) -> Fill {
    if LINES.iter().any(|forms| forms.contains(&shape.form)) {
        return Fill::None;
    }
    shape.properties.fill(shape.form != PICTURE_FRAME, &[])
}

fn anchor(shape: &art::Shape, flags: u16, corner: [f32; 2], rank: i64) -> Anchor {
    let placement = Placement {
        corner,
        origins: [1, 3].map(|shift| origin((flags >> shift & 3).into())),
        wrap: (flags >> 5 & 0xf).into(),
        is_behind: flags & IS_BEHIND_TEXT != 0 || shape.properties.flag(IS_BEHIND) == Some(true),
        rank,
    };
    placement.anchor(&shape.properties)
}
