//! What a document says of the place that was chosen for a value.

use std::ops::Range;

use document::{Document, Origin, Span};
use ipc::pixels::{Area, Claim};
use ipc::review::{Excerpt, Location};

use crate::find::{Certainty, Match};
use crate::lines::{Lines, front, tail};

/// Below this confidence in a word's least certain character, OCR counts as unsure. A wrong digit
/// costs more than a wrong letter, and shows less.
const LEGIBLE_WORD: f32 = 0.7;
const LEGIBLE_DIGITS: f32 = 0.9;
/// In characters: how much of its line is shown on each side of a value, and how much of the value.
const CONTEXT: usize = 80;
const LONGEST_SHOWN: usize = 400;

pub struct Place<'d> {
    document: &'d Document,
    found: Match,
    chars: Range<usize>,
}

/// The spans that hold the match's words.
pub(crate) fn spans_of(document: &Document, found: &Match) -> impl Iterator<Item = Span> {
    let within =
        document.spans.after(found.range.start).take_while(|span| span.start < found.range.end);
    within.filter(|span| {
        !found.skipped.iter().any(|other| other.start <= span.start && span.end <= other.end)
    })
}

fn has_digits(document: &Document, span: &Span) -> bool {
    document.text[span.start..span.end].contains(char::is_numeric)
}

/// Why the place leaves a doubt, for a person.
pub(crate) fn doubt(document: &Document, found: &Match) -> Option<&'static str> {
    let of_span = |span: Span| {
        let least = if has_digits(document, &span) { LEGIBLE_DIGITS } else { LEGIBLE_WORD };
        if span.origin == Origin::TextLayer {
            return Some("it comes from a scan's own text, which nothing has checked");
        }
        span.confidence.is_some_and(|share| share < least).then_some("OCR was unsure of it")
    };
    match found.certainty {
        Certainty::Sure | Certainty::PartOf(_) => spans_of(document, found).find_map(of_span),
        Certainty::Open => Some("the document can also mean something else there"),
        Certainty::Struck => Some("it is struck out"),
        Certainty::Strayed => Some("it stands on the line of another item"),
        Certainty::Repeated => Some("the result has this item more often than the document"),
        Certainty::OffPage => {
            Some("no page shows it; it is in a comment, a link or an embedded file")
        }
    }
}

impl<'d> Place<'d> {
    pub(crate) fn new(document: &'d Document, lines: &Lines, found: Match) -> Self {
        let start = lines.chars_before(found.range.start);
        let end = start + document.text[found.range.clone()].chars().count();
        Self { document, found, chars: start..end }
    }

    fn spans(&self) -> impl Iterator<Item = Span> {
        spans_of(self.document, &self.found)
    }

    /// Why it is uncertain, if it is.
    pub fn doubt(&self) -> Option<&'static str> {
        doubt(self.document, &self.found)
    }

    pub fn location(&self) -> Location {
        let first = self.spans().next().unwrap_or_default();
        let rectangle = self.area().map(|area| area.rectangle);
        Location {
            start: self.chars.start,
            end: self.chars.end,
            // A lone picture is its own first page.
            page: first.page.or(rectangle.map(|_| 1)),
            rectangle,
            attachment: first.attachment,
            sheet: first.sheet,
            cell: first.cell,
        }
    }

    /// Around its words on the page where it starts.
    pub fn area(&self) -> Option<Area> {
        let mut area = self.spans().find_map(|span| Area::of(&span))?;
        for other in self.spans().filter_map(|span| Area::of(&span)) {
            area.join(&other);
        }
        Some(area)
    }

    /// Its digits that a font draws, line by line. OCR's words come from the pixels already.
    pub fn claims(&self) -> Vec<Claim> {
        let text = &self.document.text;
        let drawn = self
            .spans()
            .filter(|span| span.origin == Origin::Text && has_digits(self.document, span));
        let mut claims: Vec<(Area, Range<usize>)> = Vec::new();
        for (area, span) in drawn.filter_map(|span| Some((Area::of(&span)?, span))) {
            match claims.last_mut() {
                Some((line, bytes))
                    if text[bytes.end..span.start].chars().count() <= 1
                        && line.is_level_with(&area) =>
                {
                    line.join(&area);
                    bytes.end = span.end;
                }
                _ => claims.push((area, span.start..span.end)),
            }
        }
        claims.into_iter().map(|(area, bytes)| Claim { area, text: text[bytes].into() }).collect()
    }

    pub fn excerpt(&self) -> Excerpt {
        let (text, Range { start, end }) = (&self.document.text, self.found.range.clone());
        let before = tail(&text[..start], CONTEXT).rsplit('\n').next().unwrap_or_default();
        let after = front(&text[end..], CONTEXT).lines().next().unwrap_or_default();
        let written = front(&text[start..end], LONGEST_SHOWN);
        Excerpt { before: before.into(), written: written.into(), after: after.into() }
    }
}
