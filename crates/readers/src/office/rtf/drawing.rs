//! Pictures, shapes and text boxes.

use document::Fault;
use kurbo::Rect;

use super::group::Group;
use super::settings::{PICTURE_FRAME, RECTANGLE, Settings, TEXT_BOX};
use super::{Rtf, State};
use crate::office::art;
use crate::office::flow::{
    Anchor, Block, Drawing, Inline, Look, Offset, Paragraph, Run, Shape, Size,
};
use crate::office::theme::Fill;
use crate::office::word::shape::insets;
use crate::pictures::{self, View};
use crate::units::{POINTS_IN_HIMETRIC, POINTS_IN_PIXEL};

/// Left, top, right and bottom.
const PICTURE_CROPS: [&str; 4] = ["piccropl", "piccropt", "piccropr", "piccropb"];

impl<'a> Rtf<'a> {
    /// A `\pict` that stands in its line.
    pub(super) fn picture(&mut self, picture: Group, state: &State) {
        let size = measures(picture).map(|(size, _)| size);
        let settings = Settings::new(picture.child("picprop").unwrap_or_default(), self.head);
        let earlier = self.enclosures.pictures.len();
        self.keep_picture(picture, View::new(settings.crop(picture), size.map(Size::into)), state);
        let (shapes, pictures) =
            (vec![Shape::filled(Fill::Unknown)], earlier..self.enclosures.pictures.len());
        self.put(
            Inline::Drawing(Box::new(Drawing { anchor: None, size, shapes, pictures })),
            state,
        );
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
        let anchor = (!settings.is_on("fPseudoInline")).then(|| settings.anchor(shape));
        let (frame, size) = (size.map(Size::into), size.filter(|_| !is_unsure));
        let (mut shapes, earlier) = (Vec::new(), self.enclosures.pictures.len());
        self.add_shapes(outer, size, frame, state, &mut shapes)?;
        let drawing =
            Drawing { anchor, size, shapes, pictures: earlier..self.enclosures.pictures.len() };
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
            let group_box = settings.group_box();
            return members.try_for_each(|member| {
                let own = Settings::new(member.child("shpinst").unwrap_or(member), self.head);
                let frame =
                    frame.and_then(|frame| art::member_size(own.member_box()?, group_box?, frame));
                self.add_shapes(member, None, frame, state, shapes)
            });
        }
        let form = settings.number("shapeType").filter(|_| size.is_some());
        let is_rectangle = matches!(form, Some(RECTANGLE | TEXT_BOX));
        let mut shape = Shape { is_rectangle, ..Shape::filled(settings.fill()) };
        if let Some(picture) = settings.values.get("pib").and_then(|value| value.find("pict", 2)) {
            self.keep_picture(picture, View::new(settings.crop(picture), frame), &state);
            shape.fill = if size.is_some() && !state.is_void && settings.shows_plainly(picture) {
                self.fills.fill_of_unnamed(|| picture.data())
            } else {
                Fill::Unknown
            };
            shape.is_rectangle |= form == Some(PICTURE_FRAME);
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
            shape.insets = insets(&settings.properties());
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
            is_kept_on_page: false,
            is_on_any_page: false,
        });
        let drawing = Drawing { anchor, size: None, shapes: vec![shape], pictures: 0..0 };
        self.put(Inline::Drawing(Box::new(drawing)), &state);
        Ok(())
    }
}

/// The size at which a `\pict` is shown, and what is left of it, in shares.
pub(super) fn measures(picture: Group) -> Option<(Size, Rect)> {
    let is_drawn = picture.has("wmetafile") || picture.has("emfblip");
    let unit = if is_drawn { POINTS_IN_HIMETRIC } else { POINTS_IN_PIXEL };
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
