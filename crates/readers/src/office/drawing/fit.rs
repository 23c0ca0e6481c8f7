//! Where a shape's text stands. The fonts are not at hand, so the text is set twice, in a narrow
//! font and in a wide one, and each run is given the rectangle around both of its places.

use std::f32::consts::{FRAC_PI_2, PI};

use super::geometry::{Frame, Rect, angle, length};
use super::look::{Bullet, Format, Look};
use super::outline::Outline;
use super::text::{Run, Text};
use crate::office::xml::{Node, is_true};

/// In points, left and right, and above and below.
pub(super) const USUAL_INSETS: [f32; 2] = [7.2, 3.6];
/// As a share of the size, how far below the top of its line a letter starts.
const HEADROOM: f32 = 0.15;

/// The proportions of a font, against those of Arial.
#[derive(Clone, Copy)]
pub(super) struct Font {
    width: f32,
    /// The height of a line, as a share of the size.
    line: f32,
    /// The share of a line that is used before a word is moved to the next.
    usage: f32,
}

pub(super) const NARROW: Font = Font { width: 0.8, line: 1.1, usage: 1.0 };
pub(super) const WIDE: Font = Font { width: 1.15, line: 1.25, usage: 0.85 };

impl Font {
    fn advance(self, text: &str, look: &Look) -> f32 {
        let ems = |letter: char| match letter {
            ' ' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' | 'I' => 0.28,
            'M' | 'W' | 'm' | 'w' | '@' | '%' => 0.85,
            '\u{2e80}'.. => 1.0,
            _ if letter.is_uppercase() || look.is_capitals => 0.68,
            'i' | 'j' | 'l' | 'f' | 't' | 'r' => 0.3,
            _ => 0.56,
        };
        text.chars()
            .map(|letter| (ems(letter) * look.size * self.width + look.tracking).max(0.0))
            .sum()
    }
}

/// A text as it is set in one font, from the top left of its room.
pub(super) struct Setting {
    font: Font,
    width: f32,
    wraps: bool,
    pub(super) height: f32,
    /// For each run.
    places: Vec<Rect>,
}

impl Setting {
    pub(super) fn new(text: &Text, font: Font, width: f32, wraps: bool) -> Self {
        let mut setting = Self { font, width, wraps, height: 0.0, places: Vec::new() };
        for (index, paragraph) in text.paragraphs.iter().enumerate() {
            let format = &paragraph.format;
            let line = font.line * paragraph.lines.first().map_or(0.0, |line| largest(line));
            if index > 0 {
                setting.height += format.before.points(line);
            }
            for line in &paragraph.lines {
                setting.add_line(line, format);
            }
            setting.height += format.after.points(line);
        }
        setting
    }

    fn add_line(&mut self, runs: &[Run], format: &Format) {
        let (font, size) = (self.font, largest(runs));
        let pitch = format.line.points(size * font.line);
        let advance = |run: &Run| font.advance(&run.text, &run.look);
        let total: f32 = runs.iter().map(advance).sum();
        let room = (self.width - format.margin).max(size * font.width / 2.0).max(1.0);
        let is_wrapped = self.wraps && total + format.indent.max(0.0) > room;
        let is_irregular =
            is_wrapped || format.is_right_to_left || runs.iter().any(|run| run.text.contains('\t'));
        let bullet = if format.bullet == Bullet::None { 0.0 } else { size };
        let start = format.margin + (room - total) * format.alignment;
        // Blanks hang over the end of a line, so that only words are sure to fill one.
        let filling = |run: &Run| font.advance(run.text.trim(), &run.look) + size / 4.0;
        let row_at =
            |filled: f32| if is_wrapped { (filled / (room * font.usage)).floor() } else { 0.0 };
        let (mut x, mut filled) = (start, 0.0);
        for run in runs {
            let blank = advance(run) - font.advance(run.text.trim_start(), &run.look);
            let mut place = Rect {
                left: x + blank + format.indent.min(0.0),
                top: self.height
                    + row_at(filled) * pitch
                    + (pitch - size * font.line).min(0.0)
                    + size * HEADROOM,
                right: x + advance(run) + (format.indent + bullet).max(0.0),
                bottom: self.height + (row_at(filled + filling(run)) + 1.0) * pitch,
            };
            if is_irregular {
                let overhang = if self.wraps { 0.0 } else { (total - room).max(0.0) };
                place.left = (format.margin + format.indent).min(0.0) - overhang;
                place.right = format.margin + room + overhang;
            }
            self.places.push(place);
            x += advance(run);
            filled += filling(run);
        }
        self.height += (row_at(filled) + 1.0) * pitch;
    }

    /// The places of the runs in a room. `may_be_centred` allows for a block that is centred whole.
    pub(super) fn within(&self, room: Rect, anchor: f32, may_be_centred: bool) -> Vec<Rect> {
        let top = room.top + (room.height() - self.height) * anchor;
        let block = self.places.iter().copied().reduce(Rect::union).filter(|_| may_be_centred);
        let centring = block.map_or(0.0, |block| (self.width - block.left - block.right) / 2.0);
        let placed =
            |place: &Rect| place.union(place.moved([centring, 0.0])).moved([room.left, top]);
        self.places.iter().map(placed).collect()
    }
}

/// The share of the spare height that lies above a text with this `anchor`.
pub(super) fn anchoring(anchor: Option<&str>) -> f32 {
    match anchor {
        Some("ctr") => 0.5,
        Some("b") => 1.0,
        _ => 0.0,
    }
}

fn largest(runs: &[Run]) -> f32 {
    runs.iter().map(|run| run.look.size).fold(0.0, f32::max)
}

/// The `bodyPr` of a shape, and then those that it inherits.
pub(super) struct Body<'a>(pub(super) Vec<&'a Node<'a>>);

impl Body<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find_map(|properties| properties.get(name))
    }

    /// The element that says whether the text shrinks to fit, or the shape grows.
    fn fitting(&self) -> Option<&Node<'_>> {
        let mut children = self.0.iter().flat_map(|properties| properties.elements());
        children.find(|child| matches!(child.name, "noAutofit" | "normAutofit" | "spAutoFit"))
    }

    /// Whether the text is bent and stretched to fill the shape, whatever its size.
    fn is_warped(&self) -> bool {
        let warp = self.0.iter().find_map(|properties| properties.child("prstTxWarp"));
        warp.is_some_and(|warp| warp.get("prst") != Some("textNoShape"))
    }

    /// Gives the runs the size that they are shown in.
    pub(super) fn scale(&self, text: &mut Text) {
        let scale = self.fitting().and_then(|fitting| fitting.share("fontScale"));
        if let Some(scale) = scale.filter(|scale| (0.01..1.0).contains(scale)) {
            for run in text.runs_mut() {
                run.look.size *= scale;
            }
        }
    }

    /// Gives each run its area. Says whether the text is sure to stay in the shape's box.
    pub(super) fn place(&self, text: &mut Text, shape: Frame, outline: Outline) -> bool {
        let (frame, room) = self.room(shape, outline);
        let wraps = self.get("wrap") != Some("none");
        let anchor = anchoring(self.get("anchor"));
        // Programs differ on where lines that do not wrap start.
        let may_be_centred = !wraps || is_true(self.get("anchorCtr"));
        let [narrow, wide] = [NARROW, WIDE].map(|font| {
            Setting::new(text, font, room.width(), wraps).within(room, anchor, may_be_centred)
        });
        let places: Vec<Rect> =
            narrow.into_iter().zip(wide).map(|(narrow, wide)| narrow.union(wide)).collect();
        let inside = frame.inside();
        let fits = places.iter().all(|place| place.union(inside) == inside);
        let may_shrink =
            !fits && self.fitting().is_some_and(|fitting| fitting.name == "normAutofit");
        // Programs differ on what they do with insets that leave no room.
        let is_aligned = text.paragraphs.iter().any(|paragraph| paragraph.format.alignment > 0.0);
        let is_squeezed = room.height() < 0.0 || room.width() < 0.0 && (wraps || is_aligned);
        let is_rough = may_shrink
            || is_squeezed
            || self.is_warped()
            || is_true(self.get("upright"))
            || self.get("numCol").is_some_and(|columns| columns != "1")
            || self.get("vert").is_some_and(|way| !matches!(way, "horz" | "vert" | "vert270"))
            || !outline.is_plain();
        for (run, place) in text.runs_mut().zip(places) {
            let area = frame.bounds_of(place);
            run.area = Some(if is_rough { area.union(shape.bounds()) } else { area });
        }
        fits
    }

    /// The shape's box as the text is turned in it, and the part of that which the text may use.
    fn room(&self, shape: Frame, outline: Outline) -> (Frame, Rect) {
        let inset = |name, usual| {
            self.0.iter().find_map(|properties| length(properties, name)).unwrap_or(usual)
        };
        let [across, down] = USUAL_INSETS;
        let mut insets = [
            inset("lIns", across),
            inset("tIns", down),
            inset("rIns", across),
            inset("bIns", down),
        ];
        // Text is never mirrored: a shape that is flipped upside down turns it.
        let mut frame = Frame { flip: [1.0; 2], ..shape };
        frame.turn += if shape.flip[1] < 0.0 { PI } else { 0.0 };
        frame.turn += self.0.first().map_or(0.0, |properties| angle(properties, "rot"));
        let quarters = match self.get("vert") {
            Some("vert" | "eaVert") => 1,
            Some("vert270") => 3,
            _ => 0,
        };
        frame.turn += quarters as f32 * FRAC_PI_2;
        frame.size.rotate_left(quarters % 2);
        insets.rotate_left(quarters);
        let [width, height] = frame.size;
        // The text's rectangle touches a round corner halfway along its arc.
        let arc = 1.0 - std::f32::consts::FRAC_1_SQRT_2;
        let [x, y] = match outline {
            Outline::Ellipse => [width / 2.0 * arc, height / 2.0 * arc],
            Outline::Rounded(radius) => [radius * width.min(height) * arc; 2],
            _ => [0.0; 2],
        };
        let [left, top, right, bottom] = insets;
        (
            frame,
            Rect {
                left: x + left,
                top: y + top,
                right: width - x - right,
                bottom: height - y - bottom,
            },
        )
    }
}
