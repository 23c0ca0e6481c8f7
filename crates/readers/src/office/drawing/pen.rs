//! Writes the runs of a text that can be seen, and counts the others.

use std::ops::Range;

use document::{Builder, Fault, Fragment, Origin, Role, Spot, Style};

use super::geometry::Rect;
use super::list::Label;
use super::scene::Presence;
use super::shades::Shades;
use super::stack::{Ink, Sight, Stack};
use super::text::{Paragraph, Run, Text};
use crate::office::package::Package;
use crate::reading::Reading;
use crate::units::MIN_TEXT_SIZE;

/// Writes one piece of a scene.
pub(super) struct Pen<'a, 's, 'p> {
    pub(super) stack: &'a mut Stack<'s>,
    pub(super) package: &'a mut Package<'p>,
    pub(super) reading: &'a mut Reading,
    /// The layers before these lie under the piece, and those after them over it.
    pub(super) depth: Range<usize>,
    /// The rectangle that spans are given.
    pub(super) bounds: Option<Rect>,
    pub(super) presence: Presence,
    /// The best sight of anything so far.
    pub(super) sight: Sight,
}

pub(super) fn put(
    words: &str,
    style: Style,
    spot: Option<Spot>,
    out: &mut Builder,
) -> Result<(), Fault> {
    match spot {
        Some(spot) => out.placed(words, style, spot),
        None => out.exact(words, style),
    }
}

impl Pen<'_, '_, '_> {
    /// Whether anything at all could be seen in the piece's bounds.
    pub(super) fn is_in_view(&mut self) -> bool {
        let area = self.bounds.filter(|bounds| bounds.width() > 0.0 && bounds.height() > 0.0);
        self.shows(&[Shades::OPAQUE], &[], area)
    }

    /// What `write` adds, kept apart.
    pub(super) fn apart(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<Fragment, Fault> {
        let around = self.reading.out.suspend();
        let outcome = write(self);
        let fragment = self.reading.out.resume(around);
        outcome.map(|()| fragment)
    }

    /// Adds words that are known to be shown.
    pub(super) fn put(&mut self, words: &str, style: Style) -> Result<(), Fault> {
        put(words, style, self.spot(), &mut self.reading.out)
    }

    /// Where the piece stands on its slide.
    pub(super) fn spot(&self) -> Option<Spot> {
        let (slide, Rect { left, top, right, bottom }) = self.stack.slide.zip(self.bounds)?;
        let (width, height) = (slide.width(), slide.height());
        Some(Spot::Rectangle(
            [left / width, top / height, right / width, bottom / height],
            Origin::Text,
        ))
    }

    /// Adds a text with a line for each of its own.
    pub(super) fn text(&mut self, text: &Text) -> Result<(), Fault> {
        for paragraph in &text.paragraphs {
            self.paragraph(paragraph, &text.backing)?;
        }
        Ok(())
    }

    /// Adds a text as one line, in this role.
    pub(super) fn one_line(&mut self, text: &Text, role: Role) -> Result<(), Fault> {
        self.reading.out.begin(role);
        for line in text.paragraphs.iter().flat_map(|paragraph| &paragraph.lines) {
            self.line(line, &text.backing, None)?;
            self.reading.out.space();
        }
        self.reading.out.begin(Role::Body);
        self.reading.out.end_line();
        Ok(())
    }

    fn paragraph(&mut self, paragraph: &Paragraph, backing: &[Shades]) -> Result<(), Fault> {
        let depth = paragraph.level;
        self.reading.out.begin(match &paragraph.label {
            Some(Label::Text(label)) => Role::Item { depth, label },
            Some(_) => Role::Item { depth, label: "" },
            None => Role::Body,
        });
        let mut tick = match paragraph.label {
            Some(Label::TickBox(is_ticked)) => Some(is_ticked),
            _ => None,
        };
        for (index, line) in paragraph.lines.iter().enumerate() {
            if index > 0 {
                self.reading.out.break_line();
            }
            self.line(line, backing, tick.take())?;
        }
        self.reading.out.begin(Role::Body);
        self.reading.out.end_line();
        Ok(())
    }

    /// `tick` is the tick box that stands before the line's first word.
    fn line(
        &mut self,
        runs: &[Run],
        backing: &[Shades],
        mut tick: Option<bool>,
    ) -> Result<(), Fault> {
        for linked in runs.chunk_by(|run, next| run.address == next.address) {
            let link = self.reading.out.open_link();
            for run in linked {
                if run.text.trim().is_empty() {
                    self.reading.out.exact(&run.text, Style::PLAIN)?;
                } else if self.shows_run(run, backing) {
                    if let Some(is_ticked) = tick.take() {
                        self.reading.out.tick_box(is_ticked)?;
                    }
                    self.run(run)?;
                } else {
                    self.reading.out.hide(&run.text);
                    // What takes up room keeps its neighbours apart.
                    if run.look.size >= MIN_TEXT_SIZE {
                        self.reading.out.space();
                    }
                }
            }
            self.reading.out.close_link(link, linked[0].address.unwrap_or_default())?;
        }
        Ok(())
    }

    fn run(&mut self, run: &Run) -> Result<(), Fault> {
        let mut rest = &*run.text;
        while let Some((at, sign, is_ticked)) = rest
            .char_indices()
            .find_map(|(at, sign)| Some((at, sign, crate::symbols::tick_box(sign)?)))
        {
            self.put(&rest[..at], run.look.style)?;
            self.reading.out.tick_box(is_ticked)?;
            rest = &rest[at + sign.len_utf8()..];
        }
        self.put(rest, run.look.style)
    }

    fn shows_run(&mut self, run: &Run, backing: &[Shades]) -> bool {
        let look = &run.look;
        // Letters cast as much of a shadow as they are drawn.
        let halo = look.halo.faded(look.fill.or(look.outline).most.0[3]);
        let backing = [backing, &[look.highlight]].concat();
        let mut shows_in = |area| self.shows(&[look.fill, look.outline, halo], &backing, area);
        look.size >= MIN_TEXT_SIZE
            && (shows_in(run.area) || run.shrunk_area.is_some_and(|area| shows_in(Some(area))))
    }

    fn shows(&mut self, colours: &[Shades], backing: &[Shades], area: Option<Rect>) -> bool {
        let ink = Ink { colours, backing, area, depth: self.depth.clone() };
        let sight = if self.presence.is_hidden {
            Sight::Hidden
        } else if self.presence.is_changing {
            Sight::Seen
        } else {
            self.stack.sight(&ink, self.package, self.reading)
        };
        self.sight = self.sight.max(sight);
        sight != Sight::Hidden
    }
}
