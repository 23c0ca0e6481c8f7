//! Puts the shapes of a sheet into a scene.

use document::Fault;

use super::deck::{Object, UNITS};
use super::sheet::Sheet;
use super::slide::Slide;
use super::{figure, graph, kind, strikes};
use crate::little_endian::AtOffset;
use crate::office::art::{Properties, Record, Shape, property};
use crate::office::drawing::{Caption, Frame, Image, Mapping, Presence, Rank, Rect, Scene};
use crate::office::package::Package;
use crate::reading::Reading;

/// The id of the master's shape that a placeholder inherits from.
const MASTER_SHAPE: u16 = 0x301;
/// Its lowest bit says that a group is a table.
const TABLE: u16 = 0x39f;
/// In a placeholder.
const ROLE_AT: usize = 4;

/// What a placeholder is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Title,
    Body,
    SlideImage,
    Date,
    Number,
    Footer,
    Header,
}

impl Role {
    pub(super) fn of(shape: &Shape) -> Option<Self> {
        let data = shape.client_data()?;
        let number = |kind, offset| data.child(kind)?.fields(offset).u8().filter(|role| *role != 0);
        Some(match number(kind::PLACEHOLDER, ROLE_AT).or(number(kind::MARGIN_PLACEHOLDER, 0))? {
            1 | 3 | 13 | 15 | 17 => Self::Title,
            5 | 11 => Self::SlideImage,
            7 => Self::Date,
            8 => Self::Number,
            9 => Self::Footer,
            10 => Self::Header,
            _ => Self::Body,
        })
    }

    fn rank(self) -> Rank {
        match self {
            Self::Title => Rank::Title,
            Self::Body | Self::SlideImage => Rank::Body,
            Self::Date | Self::Number | Self::Footer | Self::Header => Rank::Margin,
        }
    }
}

pub(super) struct Painter<'s, 'a, 'p> {
    pub(super) slide: &'s Slide<'a>,
    pub(super) sheet: &'s Sheet<'a>,
    pub(super) scene: &'s mut Scene<'a>,
    pub(super) package: &'s mut Package<'p>,
    pub(super) reading: &'s mut Reading,
}

impl<'a> Painter<'_, 'a, '_> {
    /// Adds the shapes whose role is wanted.
    pub(super) fn add_those(
        &mut self,
        is_wanted: impl Fn(Option<Role>) -> bool,
        presence: Presence,
    ) -> Result<(), Fault> {
        let mut shapes =
            self.sheet.drawing.shapes.iter().filter(|shape| is_wanted(Role::of(shape)));
        shapes.try_for_each(|shape| self.add(shape, None, presence))
    }

    fn add(
        &mut self,
        shape: &Shape<'a>,
        mapping: Option<Mapping>,
        mut presence: Presence,
    ) -> Result<(), Fault> {
        let data = shape.client_data().unwrap_or_default();
        let animation = self.slide.animated.get(&shape.id);
        presence.is_hidden |= shape.is_hidden();
        presence.is_fleeting |= animation.is_some() || data.child(kind::OLD_ANIMATION).is_some();
        presence.is_changing |= animation == Some(&true);
        let frame = frame(shape, mapping);
        if shape.members.is_empty() {
            return self.add_single(shape, data, frame, presence);
        }
        let members = shape.group_box().map(rectangle);
        let mapping = frame.zip(members).map(|(frame, members)| Mapping::new(frame, members));
        let is_table = shape.properties.get(TABLE).is_some_and(|flags| flags & 1 != 0);
        if is_table && let Some((table, area)) = self.table(shape, mapping)? {
            self.scene.add_table(table, Some(area.into()), presence);
            return Ok(());
        }
        shape.members.iter().try_for_each(|member| self.add(member, mapping, presence))
    }

    fn add_single(
        &mut self,
        shape: &Shape<'a>,
        data: Record,
        frame: Option<Frame>,
        presence: Presence,
    ) -> Result<(), Fault> {
        let (deck, role) = (self.slide.deck, Role::of(shape));
        let properties = &self.properties(shape);
        let mut figure = self.slide.figure(shape.form, properties, frame, presence, self.scene);
        let id = data.child(kind::OBJECT_REFERENCE).and_then(|object| object.fields(0).u32());
        if let Some(id) = id {
            if let Some(object) = deck.objects.get(&id)
                && self.add_object(object, frame, presence)?
            {
                return Ok(());
            }
            let preview = properties.get(property::PICTURE).and_then(|at| deck.pictures.get(at));
            if preview.is_none() {
                figure.image = Some(Image::default());
                self.reading.out.leave_out_pictures((!presence.is_backdrop).into());
            }
        }
        let strikes = strikes::read(shape, self.reading)?.pop();
        let caption = match figure::word_art(properties, &mut figure, self.reading)? {
            Some(caption) => Some(caption),
            None => self.text(shape, strikes.unwrap_or_default())?.map(|text| Caption {
                text,
                body: figure::body(properties, &figure),
                address: None,
                rank: role.map(Role::rank),
            }),
        };
        let caption = caption.filter(|caption| caption.text.has_words());
        // A placeholder that was never filled is drawn only while the slide is edited.
        figure.presence.is_fleeting |=
            role.is_some() && caption.is_none() && figure.image.is_none();
        let address = data.all(kind::ACTION).find_map(|action| deck.address(action));
        self.scene.add_figure(&figure, caption.map(|caption| Caption { address, ..caption }));
        Ok(())
    }

    /// Says whether it was a chart or a file, and not just a drawing, a clip or a formula.
    fn add_object(
        &mut self,
        object: &'a Object,
        frame: Option<Frame>,
        presence: Presence,
    ) -> Result<bool, Fault> {
        if object.program.starts_with(graph::PROGRAM) {
            let file = self.package.bytes(&object.part, self.reading);
            match file.and_then(|file| graph::read(&file, self.reading)) {
                Ok(Some(plot)) => {
                    self.scene.add_plot(plot, frame, presence);
                    return Ok(true);
                }
                Ok(None) => {}
                Err(Fault::Damaged) => self.reading.out.skip(Some(self.slide.page), Fault::Damaged),
                Err(fault) => return Err(fault),
            }
            return Ok(false);
        }
        let is_file = !presence.is_backdrop && self.package.holds_file(&object.part, self.reading);
        if is_file {
            self.scene.add_embedded(&object.part, frame, presence);
        }
        Ok(is_file)
    }

    /// Its own, over those that it inherits.
    pub(super) fn properties(&self, shape: &Shape<'a>) -> Properties<'a> {
        let master =
            shape.properties.get(MASTER_SHAPE).and_then(|id| self.slide.master_shapes.get(&id));
        master.map_or_else(
            || shape.properties.clone(),
            |master| shape.properties.over(&master.properties),
        )
    }
}

/// Where a shape stands on the slide.
pub(super) fn frame(shape: &Shape, mapping: Option<Mapping>) -> Option<Frame> {
    let member = shape.member_box();
    let mut frame = Frame::from(rectangle(member.or_else(|| anchor(shape.client_anchor()?))?));
    frame.flip = shape.is_flipped().map(|is_flipped| if is_flipped { -1.0 } else { 1.0 });
    // Here a shape is turned before it is flipped.
    let degrees = shape.properties.fraction(property::ROTATION).unwrap_or(0.0);
    frame.turn = degrees.to_radians() * frame.flip[0] * frame.flip[1];
    // The box of a shape that lies on its side is stated as it lies.
    if (45.0..135.0).contains(&degrees.rem_euclid(180.0)) {
        frame.size.reverse();
    }
    Some(mapping.filter(|_| member.is_some()).map_or(frame, |mapping| mapping.carry(frame)))
}

/// An anchor starts with its top, and has short numbers or long ones.
fn anchor(record: Record) -> Option<[i32; 4]> {
    let (is_short, mut fields) = (record.body.len() < size_of::<[i32; 4]>(), record.fields(0));
    let mut side = || if is_short { fields.i16().map(i32::from) } else { fields.i32() };
    let [top, left, right, bottom] = [side()?, side()?, side()?, side()?];
    Some([left, top, right, bottom])
}

fn rectangle(sides: [i32; 4]) -> Rect {
    let [left, top, right, bottom] = sides.map(|side| side as f32 / UNITS);
    Rect::around([[left, top], [right, bottom]])
}
