//! Where the runs of a paragraph land.

use super::drawing::LinePlace;
use super::{Frame, Layout};
use crate::colour::Colour;
use crate::office::flow::area::{Area, Basis, Estimate};
use crate::office::flow::sight::{Writing, in_places, over};
use crate::office::flow::{Align, Block, Format, Inline, Line, Look, Paragraph, Program, Run};
use crate::office::theme::Fill;

/// The mean width of a letter, in its size. Lines that end early count towards the loose one.
const LETTER_WIDTH: Estimate = Estimate { tight: 0.33, loose: 0.75 };
/// That of Chinese, Japanese and Korean, whose blocks start at this code point.
const WIDE_LETTERS: char = '\u{2e80}';
/// The height of a line, in the size of its font.
const LINE_HEIGHT: Estimate = Estimate { tight: 1.1, loose: 1.45 };
/// The share of its size that a line needs above a cut for the tops of its letters to show.
const MIN_SHOWN_SHARE: f32 = 0.2;
/// Word cuts the letters of a lower line down to slivers.
const MIN_LINE: f32 = 2.0;
/// Letters that are drawn together by this share of their size lie on top of each other.
const PILED_UP: f32 = 0.5;

/// How far a paragraph has come.
struct Pen {
    /// The top of the first line since the last break.
    top: Estimate,
    /// The width of all since that break.
    advance: Estimate,
    line_width: Estimate,
    line_height: Estimate,
    /// The height of the drawings in those lines.
    drawings: Estimate,
}

impl Pen {
    fn line_top(&self) -> Estimate {
        let lines = self.advance.with(self.line_width, |advance, width| (advance / width).floor());
        self.top + lines * self.line_height
    }

    fn line_bottom(&self) -> Estimate {
        (self.line_top() + self.line_height + Estimate::up_to(self.drawings.loose))
            .max(self.top + self.drawings)
    }

    fn restart(&mut self, top: Estimate) {
        (self.top, self.advance, self.drawings) = (top, Estimate::default(), Estimate::default());
    }
}

impl<'f> Layout<'f> {
    pub(super) fn paragraph(&mut self, paragraph: &'f mut Paragraph, around: Frame) {
        let format = paragraph.format;
        let line_height = line_height(paragraph);
        let mut frame = Frame { fill: over(format.fill, around.fill), ..around };
        let start = format.left + format.first.min(0.0);
        if start < -around.fill_reach && !around.is_exact {
            frame.fill = over(format.fill, in_places(around.fill));
        }
        frame.is_unseen |= self.program == Program::Word && frame.left + start >= self.page.width;
        // LibreOffice draws the letters of a low line above it.
        let is_over_line = self.program == Program::Writer && line_height.tight < format.size / 2.0;
        // LibreOffice sets a letter that has no room past the right edge.
        let is_past_edge = self.program == Program::Writer
            && format.left + format.first.max(0.0) + format.size / 2.0 >= around.width.tight;
        let indents = -format.left - format.right;
        if is_past_edge || is_over_line && self.y.tight - around.fill_top < format.size {
            frame.fill = in_places(frame.fill);
        } else if is_over_line || around.width.tight + indents < format.size / 2.0 {
            frame.fill = over(in_places(format.fill), around.fill);
        }
        let mut pen = Pen {
            top: self.y + Estimate::up_to(format.before.max(0.0)),
            advance: Estimate::default(),
            line_width: (frame.width + indents).max(Estimate::exactly(format.size.max(1.0))),
            line_height,
            drawings: Estimate::default(),
        };
        let is_plain = is_plain(paragraph);
        let line = lone_line(paragraph, &frame, &pen).filter(|_| is_plain);
        // In a cell or a box it is not known where a line starts, but it may be surely far left.
        let latest_start = share_before(format.align)
            .map(|share| {
                frame.right + (format.left + format.first) * (1.0 - share)
                    - format.right.min(0.0) * share
            })
            .filter(|start| is_plain && *start < 0.0);

        let earliest_start =
            earliest_start(paragraph, &frame).filter(|start| is_plain && *start > self.page.width);

        let is_flush = format.align == Align::Start && paragraph.depth.is_none();
        // Where the next thing stands is only known before the first that takes room.
        let mut left = is_flush.then_some(frame.left + format.left + format.first);

        if let Some(label) = &mut paragraph.label {
            let area = self.area(&frame, pen.top, pen.line_bottom());
            self.place(label, area, &format, &frame);
        }
        for inline in &mut paragraph.inlines {
            let here = left.take();
            match inline {
                Inline::Run(run) => {
                    let (top, start) = (pen.line_top(), pen.advance);
                    pen.advance += width(run);
                    if is_over_line {
                        run.look.shading = in_places(run.look.shading);
                    }
                    let mut area = self.area(&frame, top, pen.line_bottom());
                    area.left += (format.left + format.first.min(0.0)).min(0.0);
                    area.right -= format.right.min(0.0);
                    if is_past_edge {
                        area.right = area.right.max(self.page.width);
                    }
                    if let Some(line_start) = line {
                        area.left = line_start.tight + start.tight;
                        area.right =
                            (line_start.loose + pen.advance.loose).min(frame.right - format.right);
                    }
                    if let Some(start) = latest_start {
                        area.right = area.right.min(start + pen.advance.loose);
                    }
                    area.left = earliest_start.unwrap_or(area.left);
                    self.place(run, area, &format, &frame);
                }
                Inline::LineBreak => pen.restart(pen.line_bottom()),
                Inline::PageBreak
                    if frame.is_exact && frame.basis == Basis::Flow && frame.anchor.is_none() =>
                {
                    self.breaks += 1;
                    self.y = self.start;
                    pen.restart(self.start);
                }
                Inline::PageBreak => pen.top += Estimate::up_to(self.page.height),
                Inline::Note(blocks) => self.note(blocks, &frame),
                Inline::Comment { blocks, .. } => self.comment(blocks),
                Inline::Drawing(drawing) => {
                    let line =
                        LinePlace { left: here, top: pen.line_top(), bottom: pen.line_bottom() };
                    left = here.filter(|_| drawing.anchor.is_some_and(|anchor| !anchor.is_avoided));
                    let room = self.drawing(drawing, &line, &format, frame);
                    pen.drawings.tight = pen.drawings.tight.max(room.tight);
                    pen.drawings.loose += room.loose;
                }
                Inline::LinkStart | Inline::LinkEnd(_) => left = here,
            }
        }
        // The space between two paragraphs may be the larger of theirs, or none.
        self.y = pen.line_bottom() + Estimate::up_to(format.after.max(0.0));
    }

    fn place(&mut self, run: &'f mut Run, mut area: Area, format: &Format, frame: &Frame) {
        if run.text.trim().is_empty() {
            return;
        }
        let Run { look, is_hidden, .. } = run;
        let letter_tops = area.top + look.size * MIN_SHOWN_SHARE;
        let is_cut_off = frame.clip.is_some_and(|clip| clip.is_surely_at_most(letter_tops));
        let is_page_known =
            area.basis == Basis::Page || area.basis == Basis::Flow && area.is_on_first_page;
        let is_below_page = !frame.may_rise
            && frame.anchor.is_some()
            && is_page_known
            && letter_tops.tight > self.page.height;
        let is_off_page = area.right < 0.0 || area.left > self.page.width || is_below_page;
        (area.left, area.right) = (area.left.max(0.0), area.right.min(self.page.width));
        *is_hidden = frame.is_unseen
            || is_cut_off
            || is_off_page
            || look.is_too_small()
            || self.is_lost_in_word(look, format);
        // A line grows to hold what is moved up or down.
        area.bottom += Estimate::up_to(look.rise.abs());
        let is_fill_lowest =
            self.program == Program::Writer && frame.anchor.is_none() && frame.order == 0;
        let Frame { fill, order, may_show_paper, .. } = *frame;
        self.scene.writings.push(Writing {
            is_hidden,
            look,
            area,
            fill,
            order,
            may_show_paper,
            is_fill_lowest,
        });
    }

    /// Whether Word makes a run illegible, or moves it out of its line or off the page.
    fn is_lost_in_word(&self, look: &Look, format: &Format) -> bool {
        let is_cut_from_line = match format.line {
            Line::Exactly(height) => height < MIN_LINE || look.rise.abs() > height + look.size,
            _ => false,
        };
        self.program == Program::Word
            && (is_cut_from_line
                || -look.rise > self.page.height
                || -look.spacing > look.size * PILED_UP)
    }

    /// A note is at the foot of the page or at the end, and takes room there.
    fn note(&mut self, blocks: &'f mut [Block], around: &Frame) {
        let body = Frame::body(&self.page, Basis::Unknown);
        // LibreOffice fills a hanging indent with the note's number.
        if let (Program::Writer, Some(Block::Paragraph(Paragraph { format, .. }))) =
            (self.program, blocks.first_mut())
        {
            format.first = format.first.max(0.0);
        }
        let top = self.y;
        self.blocks(blocks, Frame { is_unseen: around.is_unseen, ..body });
        self.end -= self.y.loose - top.loose;
        self.y = top;
    }

    /// A comment is beside the page, on a tint of its own.
    fn comment(&mut self, blocks: &'f mut [Block]) {
        let body = Frame::body(&self.page, Basis::Unknown);
        let top = self.y;
        self.blocks(blocks, Frame { fill: Fill::Solid(Colour::WHITE), order: i64::MAX, ..body });
        self.y = top;
    }
}

fn width(run: &Run) -> Estimate {
    let (mut letters, mut wide) = (0.0, 0.0);
    for letter in run.text.chars() {
        letters += 1.0;
        wide += f32::from(letter >= WIDE_LETTERS) / 3.0;
    }
    let ems = LETTER_WIDTH * Estimate::exactly(letters) + Estimate::up_to(wide);
    let points = ems * Estimate::exactly(run.look.size * run.look.scale);
    (points + run.look.spacing * letters).max(Estimate::default())
}

fn line_height(paragraph: &Paragraph) -> Estimate {
    let sizes = || paragraph.runs().map(|run| run.look.size).chain([paragraph.format.size]);
    let size =
        Estimate { tight: sizes().fold(f32::MAX, f32::min), loose: sizes().fold(0.0, f32::max) };
    let natural = LINE_HEIGHT * size;
    match paragraph.format.line {
        Line::Times(factor) => natural * Estimate::exactly(factor.max(0.0)),
        Line::AtLeast(height) => natural.max(Estimate::exactly(height)),
        Line::Exactly(height) => Estimate::exactly(height.max(0.0)),
    }
}

/// Whether a paragraph's runs follow each other from left to right, with nothing between them.
fn is_plain(paragraph: &Paragraph) -> bool {
    let is_plain = |inline: &Inline| match inline {
        Inline::Run(run) => !run.text.contains(|letter| letter == '\t' || is_right_to_left(letter)),
        Inline::Drawing(drawing) => drawing.anchor.is_some_and(|anchor| !anchor.is_avoided),
        Inline::LineBreak | Inline::PageBreak => false,
        _ => true,
    };
    paragraph.depth.is_none() && paragraph.inlines.iter().all(is_plain)
}

/// The least and the most at which a plain paragraph starts across, if it is surely one line.
fn lone_line(paragraph: &Paragraph, frame: &Frame, pen: &Pen) -> Option<Estimate> {
    let format = &paragraph.format;
    let total = paragraph.runs().map(width).fold(Estimate::default(), |sum, width| sum + width);
    let room = pen.line_width.loose - format.first;
    if !frame.is_exact || total.loose > room {
        return None;
    }
    let share = share_before(format.align)?;
    let start = |width: f32| frame.left + format.left + format.first + (room - width) * share;
    Some(Estimate { tight: start(total.loose), loose: start(total.tight) })
}

/// The least at which a plain paragraph starts across, if it is drawn towards a far right indent.
fn earliest_start(paragraph: &Paragraph, frame: &Frame) -> Option<f32> {
    let format = &paragraph.format;
    let share = share_before(format.align)?;
    let total: f32 = paragraph.runs().map(|run| width(run).loose).sum();
    let indent = format.left.min(0.0) + format.first.min(0.0);
    Some(frame.left + indent * (1.0 - share) - (format.right + total) * share)
}

/// The share of a line's spare room that comes before its text.
fn share_before(align: Align) -> Option<f32> {
    match align {
        Align::Start => Some(0.0),
        Align::Centre => Some(0.5),
        Align::End => Some(1.0),
        Align::Unknown => None,
    }
}

fn is_right_to_left(letter: char) -> bool {
    use unicode_bidi::BidiClass::{AL, R};
    !letter.is_ascii() && matches!(unicode_bidi::bidi_class(letter), R | AL)
}
