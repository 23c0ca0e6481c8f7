//! Pictures, shapes and text boxes.

use std::collections::HashMap;

use document::Fault;
use kurbo::Rect;

use super::group::Group;
use super::head::Head;
use super::{Rtf, State};
use crate::office::art::{self, property};
use crate::office::flow::{
    Align, Anchor, Block, Drawing, Inline, Look, Offset, Origin, Paragraph, Run, Shape, Size,
};
use crate::office::theme::Fill;
use crate::pictures::{self, View, WHOLE};

/// The values of `shapeType`.
const RECTANGLE: i32 = 1;
const LINE: i32 = 20;
const PICTURE_FRAME: i32 = 75;
const TEXT_BOX: i32 = 202;
/// The `\shpwr` of a shape that text runs through.
const NO_WRAP: i32 = 3;
const POINTS_IN_PIXEL: f32 = 0.75;
/// The size of a metafile is in hundredths of a millimetre.
const POINTS_IN_METAFILE_UNIT: f32 = 72.0 / 2540.0;
/// Each of these four goes from the left to the top, the right and the bottom.
const PICTURE_CROPS: [&str; 4] = ["piccropl", "piccropt", "piccropr", "piccropb"];
const SHAPE_CROPS: [&str; 4] = ["cropFromLeft", "cropFromTop", "cropFromRight", "cropFromBottom"];
const GROUP_BOX: [&str; 4] = ["groupLeft", "groupTop", "groupRight", "groupBottom"];
const MEMBER_BOX: [&str; 4] = ["relLeft", "relTop", "relRight", "relBottom"];
const FILL_PROPERTIES: [(&str, u16); 5] = [
    ("fillType", property::FILL_TYPE),
    ("fillColor", property::FILL_COLOUR),
    ("fillOpacity", property::FILL_OPACITY),
    ("fillBackColor", property::FILL_BACK_COLOUR),
    ("fillBackOpacity", property::FILL_BACK_OPACITY),
];

/// A shape's properties, by name.
pub(super) struct Settings<'a> {
    values: HashMap<String, Group<'a>>,
    head: &'a Head,
}

impl<'a> Settings<'a> {
    pub(super) fn new(shape: Group<'a>, head: &'a Head) -> Self {
        let pair = |pair: Group<'a>| {
            Some((head.text(pair.child("sn")?).trim().to_owned(), pair.child("sv")?))
        };
        Self { values: shape.all("sp").filter_map(pair).collect(), head }
    }

    fn number(&self, name: &str) -> Option<i32> {
        let number: i64 = self.head.text(*self.values.get(name)?).trim().parse().ok()?;
        Some(number as i32)
    }

    fn is_on(&self, name: &str) -> bool {
        self.number(name).is_some_and(|number| number != 0)
    }

    pub(super) fn fill(&self) -> Fill {
        let is_usually_filled = !matches!(self.number("shapeType"), Some(LINE | PICTURE_FRAME));
        let is_filled = self.number("fFilled").map_or(is_usually_filled, |switch| switch != 0);
        if is_filled && self.values.contains_key("fillShadeColors") {
            return Fill::Unknown;
        }
        let stated = |(name, number)| Some((number, self.number(name)? as u32));
        art::Properties::numbers(FILL_PROPERTIES.into_iter().filter_map(stated))
            .fill(is_filled, &[])
    }

    /// What is left of its `\pict`, in shares.
    fn crop(&self, picture: Group) -> Rect {
        let stated = |(name, number)| Some((number, self.number(name)? as u32));
        let sides = SHAPE_CROPS.into_iter().zip(property::CROPS).filter_map(stated);
        let own = art::Properties::numbers(sides).crop();
        if own == WHOLE { measures(picture).map_or(WHOLE, |(_, crop)| crop) } else { own }
    }

    /// The size of a member of this group, which is shown at this `size`.
    fn member_size(&self, member: &Self, size: kurbo::Size) -> Option<kurbo::Size> {
        let sides = |shape: &Self, names: [&str; 4]| {
            let [left, top, right, bottom] = names.map(|name| shape.number(name));
            Some([left.unwrap_or(0), top.unwrap_or(0), right?, bottom?])
        };
        art::member_size(sides(member, MEMBER_BOX)?, sides(self, GROUP_BOX)?, size)
    }

    /// `axis` is `x` or `y`, and `letter` is `h` or `v`.
    fn offset(&self, shape: Group, [axis, letter]: [char; 2], side: &str) -> Offset {
        let is_from = |origin| shape.has(&format!("shpb{axis}{origin}"));
        let from = match self.number(&format!("posrel{letter}")) {
            Some(0) => Origin::Body,
            Some(1) => Origin::Page,
            Some(2) => Origin::Paragraph,
            Some(_) => Origin::Unknown,
            None if is_from("ignore") || is_from("column") || is_from("para") => Origin::Paragraph,
            None if is_from("page") => Origin::Page,
            None if is_from("margin") => Origin::Body,
            None => Origin::Unknown,
        };
        let (align, by) = match self.number(&format!("pos{letter}")).unwrap_or(0) {
            0 => (Align::Start, shape.points(side).unwrap_or(0.0)),
            1 => (Align::Start, 0.0),
            2 => (Align::Centre, 0.0),
            3 => (Align::End, 0.0),
            _ => (Align::Unknown, 0.0),
        };
        Offset { from, align, by }
    }
}

impl<'a> Rtf<'a> {
    /// A `\pict` that stands in its line.
    pub(super) fn picture(&mut self, picture: Group, state: &State) {
        let size = measures(picture).map(|(size, _)| size);
        let settings = Settings::new(picture.child("picprop").unwrap_or_default(), self.head);
        self.keep_picture(picture, View::new(settings.crop(picture), size.map(Size::into)), state);
        let shapes = vec![Shape::filled(Fill::Unknown)];
        self.put(Inline::Drawing(Box::new(Drawing { anchor: None, size, shapes })), state);
    }

    fn keep_picture(&mut self, picture: Group, view: View, state: &State) {
        if !self.is_unseen(state) {
            let data = picture.data();
            let is_bare = picture.words().any(|word| word.name == "dibitmap");
            let file = is_bare.then(|| art::bitmap_file(&data)).flatten().unwrap_or(data);
            self.enclosures.pictures.push((file, view));
        }
    }

    /// A `\shp`, or a `\shpgrp` of them.
    pub(super) fn shape(&mut self, outer: Group<'a>, state: State) -> Result<(), Fault> {
        let shape = outer.child("shpinst").unwrap_or(outer);
        let settings = Settings::new(shape, self.head);
        let side = |start, end| Some((shape.points(end)? - shape.points(start)?).abs());
        let size = side("shpleft", "shpright").zip(side("shptop", "shpbottom"));
        let size = size.map(|(width, height)| Size { width, height });
        let is_unsure = ["rotation", "pctHoriz", "pctVert"].iter().any(|name| settings.is_on(name));
        let is_behind = settings.is_on("fBehindDocument") || shape.has("shpfblwtxt");
        let anchor = Anchor {
            across: settings.offset(shape, ['x', 'h'], "shpleft"),
            down: settings.offset(shape, ['y', 'v'], "shptop"),
            order: Anchor::order(is_behind, shape.number("shpz").unwrap_or(0).max(0).into()),
            is_avoided: shape.number("shpwr").is_some_and(|wrap| wrap != NO_WRAP),
            is_on_any_page: false,
        };
        let mut drawing = Drawing {
            anchor: (!settings.is_on("fPseudoInline")).then_some(anchor),
            size: size.filter(|_| !is_unsure),
            shapes: Vec::new(),
        };
        self.add_shapes(outer, drawing.size, size.map(Size::into), state, &mut drawing.shapes)?;
        self.put(Inline::Drawing(Box::new(drawing)), &state);
        Ok(())
    }

    /// `size` is nothing for the members of a group, whose units are the group's own. `frame` is
    /// the size at which a picture in it is drawn, be it turned or a member.
    fn add_shapes(
        &mut self,
        outer: Group<'a>,
        size: Option<Size>,
        frame: Option<kurbo::Size>,
        mut state: State,
        shapes: &mut Vec<Shape>,
    ) -> Result<(), Fault> {
        let own = outer.child("shpinst").unwrap_or(outer);
        let settings = Settings::new(own, self.head);
        state.is_void = self.is_unseen(&state) || settings.is_on("fHidden");
        let mut members =
            own.groups().filter(|one| matches!(one.name(), "shp" | "shpgrp")).peekable();
        if members.peek().is_some() {
            return members.try_for_each(|member| {
                let own = Settings::new(member.child("shpinst").unwrap_or(member), self.head);
                let frame = frame.and_then(|frame| settings.member_size(&own, frame));
                self.add_shapes(member, None, frame, state, shapes)
            });
        }
        let is_box = matches!(settings.number("shapeType"), Some(RECTANGLE | TEXT_BOX));
        let mut shape =
            Shape { is_rectangle: is_box && size.is_some(), ..Shape::filled(settings.fill()) };
        if let Some(picture) = settings.values.get("pib").and_then(|value| value.find("pict", 2)) {
            self.keep_picture(picture, View::new(settings.crop(picture), frame), &state);
            shape.fill = Fill::Unknown;
        }
        // The fill of such a shape is the ink of its words.
        if let Some(words) = settings.values.get("gtextUNICODE").map(|value| self.head.text(*value))
        {
            if state.is_void {
                self.reading.out.hide(&words);
            }
            let run = Run::words(words, Look { has_edges: true, ..Look::default() });
            let inlines = vec![Inline::Run(run)];
            shape.blocks.push(Block::Paragraph(Paragraph { inlines, ..Paragraph::default() }));
            shape.fill = Fill::None;
        }
        if let Some(text) = own.child("shptxt").or(outer.child("shptxt")) {
            shape.blocks.extend(self.story(text, state)?);
            let freedoms = ["fFitShapeToText", "hspNext", "txflTextFlow"];
            shape.clips = size.is_some() && !freedoms.iter().any(|name| settings.is_on(name));
        }
        shapes.extend((!state.is_void).then_some(shape));
        Ok(())
    }

    /// A `\do`, which is a drawing of Word 6. It is taken to be anywhere, and of any colour.
    pub(super) fn old_drawing(&mut self, drawing: Group<'a>, state: State) -> Result<(), Fault> {
        let state = State { is_void: self.is_unseen(&state), ..state };
        let mut shape =
            Shape::filled(if drawing.has("dpfillpat") { Fill::Unknown } else { Fill::None });
        for text in drawing.all("dptxbxtext") {
            shape.blocks.extend(self.story(text, state)?);
        }
        let anchor = Some(Anchor {
            across: Offset::UNKNOWN,
            down: Offset::UNKNOWN,
            order: Anchor::order(true, 0),
            is_avoided: false,
            is_on_any_page: false,
        });
        let drawing = Drawing { anchor, size: None, shapes: vec![shape] };
        self.put(Inline::Drawing(Box::new(drawing)), &state);
        Ok(())
    }
}

/// The size at which a `\pict` is shown, and what is left of it, in shares.
fn measures(picture: Group) -> Option<(Size, Rect)> {
    let is_drawn = picture.has("wmetafile") || picture.has("emfblip");
    let unit = if is_drawn { POINTS_IN_METAFILE_UNIT } else { POINTS_IN_PIXEL };
    let length = |wanted, own| {
        let wanted = picture.points(wanted).filter(|length| *length > 0.0);
        wanted.or_else(|| Some((picture.number(own)? as f32 * unit).abs()))
    };
    let whole = [length("picwgoal", "picw")?, length("pichgoal", "pich")?];
    let margins = PICTURE_CROPS.map(|side| picture.points(side).unwrap_or(0.0));
    let side = |axis: usize, scale| {
        let left = whole[axis] - margins[axis] - margins[axis + 2];
        (left * picture.number(scale).unwrap_or(100) as f32 / 100.0).abs()
    };
    let size = Size { width: side(0, "picscalex"), height: side(1, "picscaley") };
    Some((size, pictures::crop(margins, whole)))
}
