//! What one shape or picture adds to a scene, whatever its format.

use super::body::Body;
use super::geometry::{Frame, Rect};
use super::look::{Format, Look};
use super::outline::Outline;
use super::picture::Picture;
use super::scene::{Content, Presence, Rank, Scene};
use super::shades::Shades;
use super::stack::Paint;
use super::text::Text;
use crate::pictures::View;

/// In points. No text can be read against a thinner line.
const THICK_LINE: f32 = 4.0;
/// A fill so opaque looks the same if it is painted twice.
const AS_GOOD_AS_OPAQUE: f32 = 0.98;

/// All of a shape but its text.
#[derive(Clone, Copy)]
pub(in crate::office) struct Figure<'a> {
    pub(in crate::office) frame: Option<Frame>,
    pub(in crate::office) outline: Outline,
    /// Whether it is neither blurred nor tilted in space.
    pub(in crate::office) has_sharp_edges: bool,
    pub(in crate::office) fill: Option<Paint<'a>>,
    pub(in crate::office) image: Option<Image<'a>>,
    pub(in crate::office) line: Option<Line>,
    pub(in crate::office) presence: Presence,
}

/// The picture that a shape is for.
#[derive(Clone, Copy, Default)]
pub(in crate::office) struct Image<'a> {
    /// Nothing if it is not in the file.
    pub(in crate::office) part: Option<&'a str>,
    /// Nothing if that is not known.
    pub(in crate::office) paint: Option<Picture<'a>>,
    pub(in crate::office) view: View,
}

/// The line around a shape.
#[derive(Clone, Copy)]
pub(in crate::office) struct Line {
    /// In points.
    pub(in crate::office) width: f32,
    pub(in crate::office) shades: Shades,
    pub(in crate::office) is_unbroken: bool,
}

/// A shape's text.
pub(in crate::office) struct Caption<'a> {
    pub(in crate::office) text: Text<'a>,
    pub(in crate::office) body: Body,
    /// Where a click on the shape leads.
    pub(in crate::office) address: Option<&'a str>,
    /// Nothing unless the shape is a placeholder.
    pub(in crate::office) rank: Option<Rank>,
}

impl Figure<'_> {
    pub(in crate::office) fn is_filled(&self) -> bool {
        !matches!(self.fill, None | Some(Paint::Shades(Shades::CLEAR)))
    }

    /// Hands its fill and its line to letters that are stretched over its box, as WordArt is.
    pub(in crate::office) fn give_paint_to(&mut self, text: &mut Text) {
        let fill = match self.fill.take() {
            Some(Paint::Shades(shades)) => shades,
            Some(Paint::Picture(_)) => Shades::OPAQUE,
            None => Shades::CLEAR,
        };
        let outline = self.line.take().map_or(Shades::CLEAR, |line| line.shades);
        let [width, height] = self.frame.map_or([f32::INFINITY; 2], |frame| frame.size);
        let size = Format::plain().look.size.min(width).min(height / text.paragraphs.len() as f32);
        for run in text.runs_mut() {
            run.look = Look { fill, outline, size, ..run.look };
        }
    }

    fn thick_line(&self) -> Option<Line> {
        self.line.filter(|line| line.width >= THICK_LINE)
    }
}

impl<'a> Scene<'a> {
    pub(in crate::office) fn add_figure(
        &mut self,
        figure: &Figure<'a>,
        caption: Option<Caption<'a>>,
    ) {
        let Figure { frame, presence, .. } = *figure;
        let painted = if figure.has_sharp_edges { figure.outline } else { Outline::Open };
        self.add_layer(frame, painted, figure.fill, presence);
        if let Some(Image { part, paint, view }) = figure.image {
            let paint = paint.map_or(Paint::Shades(Shades::UNKNOWN), Paint::Picture);
            self.add_layer(frame, painted, Some(paint), presence);
            if let Some(part) = part.filter(|_| !presence.is_backdrop) {
                self.add_piece(Content::Picture { part, view }, frame, presence);
            }
        }
        self.add_thick_line(figure);
        if let Some(caption) = caption {
            self.add_caption(caption, figure);
        }
    }

    fn add_caption(&mut self, caption: Caption<'a>, figure: &Figure<'a>) {
        let Caption { mut text, body, address, rank } = caption;
        body.restyle(&mut text);
        let is_inside = (figure.frame.zip(self.stack.slide))
            .is_none_or(|(frame, slide)| body.place(&mut text, frame, figure.outline, slide));
        let own_fill = match figure.fill {
            Some(Paint::Shades(fill)) if is_inside && figure.outline.backs_text() => fill,
            _ if figure.is_filled() => Shades::UNKNOWN,
            _ => Shades::CLEAR,
        };
        // On a slide the fill is a layer too, and a picture or a line may be painted over it.
        let is_topmost = own_fill.least_opacity() >= AS_GOOD_AS_OPAQUE
            && figure.image.is_none()
            && figure.thick_line().is_none();
        if self.stack.slide.is_none() || is_topmost {
            text.backing.push(own_fill);
        }
        let piece = self.add_piece(Content::Text { text, address }, figure.frame, figure.presence);
        piece.rank = rank.unwrap_or(piece.rank);
    }

    /// A line can be so thick that text stands on it.
    fn add_thick_line(&mut self, figure: &Figure) {
        let (Some(line), Some(frame)) = (figure.thick_line(), figure.frame) else { return };
        let corners = frame.inside().corners();
        let sides = [0, 1, 2, 3].map(|side| Rect::around([corners[side], corners[(side + 1) % 4]]));
        let is_rectangle = figure.outline == Outline::Rectangle;
        let strokes = if is_rectangle { &sides[..] } else { &[frame.inside()] };
        let outline =
            if line.is_unbroken && is_rectangle { Outline::Rounded(0.5) } else { Outline::Open };
        for stroke in strokes {
            let Frame { centre, size, .. } = Frame::from(*stroke);
            let frame = Frame {
                centre: frame.to_slide(centre),
                size: size.map(|side| side + line.width),
                ..frame
            };
            self.add_layer(Some(frame), outline, Some(Paint::Shades(line.shades)), figure.presence);
        }
    }
}
