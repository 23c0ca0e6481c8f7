//! Where a shape's text stands. The fonts are not at hand, so the text is set twice, in a narrow
//! font and in a wide one, and each run is given the rectangle around both of its places.

use super::geometry::Rect;
use super::look::{Bullet, Format, Look, Spacing};
use super::text::{Run, Text};

/// As shares of a line, what its letters leave empty above and below them.
const HEADROOM: f32 = 0.18;
const FOOTROOM: f32 = 0.15;
/// The least share of a fixed line spacing's surplus that lies above the letters.
const SHARE_ABOVE: f32 = 0.7;

/// Fonts that every system has or matches, and which are about as wide as each other.
const COMMON_FONTS: [&str; 6] =
    ["Aptos", "Arial", "Calibri", "Helvetica", "Liberation Sans", "Times New Roman"];

/// The proportions of a font, against those of Arial.
#[derive(Clone, Copy)]
pub(super) struct Font {
    width: f32,
    /// The width where the text is in one of the [`COMMON_FONTS`].
    common_width: f32,
    /// How much bold type widens the small letters of those. Figures and capitals hardly change.
    bold_widening: f32,
    /// The height of a line, as a share of the size.
    line: f32,
    /// The share of a line that is used before a word is moved to the next.
    usage: f32,
    /// In PowerPoint blanks hang over the end of a line, and in other programs they fill the next.
    wraps_blanks: bool,
}

pub(super) const NARROW: Font = Font {
    width: 0.8,
    common_width: 0.88,
    bold_widening: 1.0,
    line: 1.1,
    usage: 1.0,
    wraps_blanks: false,
};
pub(super) const WIDE: Font = Font {
    width: 1.15,
    common_width: 1.04,
    bold_widening: 1.1,
    line: 1.25,
    usage: 0.85,
    wraps_blanks: true,
};

/// The least that a text may be shrunk to, so that it fits its shape.
pub(super) const SHRUNK: Font = Font { width: 0.2, common_width: 0.2, line: 0.25, ..NARROW };

impl Font {
    fn advance(self, text: &str, look: &Look) -> f32 {
        let is_common = COMMON_FONTS.contains(&look.font);
        let width = |letter: char| {
            if !is_common {
                self.width
            } else if look.is_bold && letter.is_lowercase() {
                self.common_width * self.bold_widening
            } else {
                self.common_width
            }
        };
        let ems = |letter: char| match letter {
            ' ' | '.' | ',' | ':' | ';' | '\'' | '!' | '|' | 'I' => 0.28,
            'M' | 'W' | 'm' | 'w' | '@' | '%' => 0.85,
            '\u{2e80}'.. => 1.0,
            _ if letter.is_uppercase() || look.is_capitals && letter.is_alphabetic() => 0.68,
            'i' | 'j' | 'l' | 'f' | 't' | 'r' => 0.3,
            _ => 0.56,
        };
        let points = |letter| ems(letter) * look.size * width(letter) + look.tracking;
        text.chars().map(|letter| points(letter).max(0.0)).sum()
    }
}

/// A text as it is set in one font, from the top left of its room.
pub(super) struct Setting {
    font: Font,
    width: f32,
    wraps: bool,
    pub(super) height: f32,
    /// Where the leftmost line starts, with its leading blanks.
    start: f32,
    /// For each run.
    places: Vec<Rect>,
}

impl Setting {
    pub(super) fn new(text: &Text, font: Font, width: f32, wraps: bool) -> Self {
        let mut setting =
            Self { font, width, wraps, height: 0.0, start: f32::INFINITY, places: Vec::new() };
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
        let (natural, pitch) = (size * font.line, format.line.points(size * font.line));
        // How far the letters of a line may stand below its top.
        let drop = match format.line {
            Spacing::Points(_) if pitch > natural => (pitch - natural) * SHARE_ABOVE,
            _ => (pitch - natural).min(0.0),
        };
        let advance = |run: &Run| font.advance(&run.text, &run.look);
        let total: f32 = runs.iter().map(advance).sum();
        let room = (self.width - format.margin).max(size * font.width / 2.0).max(1.0);
        let is_wrapped = self.wraps && total + format.indent.max(0.0) > room;
        let has_tabs = runs.iter().any(|run| run.text.contains('\t'));
        let bullet = if format.bullet == Bullet::None { 0.0 } else { size };
        let filling = |run: &Run| {
            if font.wraps_blanks { advance(run) } else { font.advance(run.text.trim(), &run.look) }
        };
        let row_at =
            |filled: f32| if is_wrapped { (filled / (room * font.usage)).floor() } else { 0.0 };
        let (mut x, mut filled) = (format.margin + (room - total) * format.alignment, 0.0);
        if !is_wrapped {
            self.start = self.start.min(x);
        }
        for run in runs {
            let blank = advance(run) - font.advance(run.text.trim_start(), &run.look);
            let mut place = Rect {
                left: x + blank + format.indent.min(0.0),
                top: self.height + row_at(filled) * pitch + drop + natural * HEADROOM,
                right: x + advance(run) + (format.indent + bullet).max(0.0),
                bottom: self.height + (row_at(filled + filling(run)) + 1.0) * pitch
                    - natural * FOOTROOM,
            };
            place.bottom = place.bottom.max(place.top + natural / 2.0);
            if is_wrapped || has_tabs || format.is_right_to_left {
                let overhang = if self.wraps { 0.0 } else { (total - room).max(0.0) };
                place.left = format.margin + format.indent.min(0.0) - overhang;
                place.right = format.margin + room.max(size) + overhang;
                if format.is_right_to_left {
                    place.left = place.left.min(0.0);
                    place.right = place.right.max(self.width);
                }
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
        let centring = block
            .map_or(0.0, |block| (self.width - block.left.min(self.start) - block.right) / 2.0);
        let placed =
            |place: &Rect| place.union(place.moved([centring, 0.0])).moved([room.left, top]);
        self.places.iter().map(placed).collect()
    }
}

fn largest(runs: &[Run]) -> f32 {
    runs.iter().map(|run| run.look.size).fold(0.0, f32::max)
}
