//! Which of a document's words no page shows, although their file has pages.

use std::collections::HashSet;

use document::{Document, Kind, Span};

/// The attachments whose words have rectangles.
pub(crate) struct Pages<'d>(HashSet<&'d [u32]>);

impl<'d> Pages<'d> {
    pub(crate) fn of(document: &'d Document) -> Self {
        // A slide's shape may take its place from the layout, and then has none of its own.
        let is_slides = matches!(document.kind, Kind::Pptx | Kind::Ppt | Kind::Odp);
        let placed = document.spans.frames().filter(|span| span.rectangle.is_some() && !is_slides);
        Self(placed.map(|span| &span.attachment[..]).collect())
    }

    /// Whether it is in a PDF's comment, link or embedded file. Those can say what the pages do not.
    pub(crate) fn leave_out(&self, span: &Span) -> bool {
        span.rectangle.is_none()
            && (0..=span.attachment.len()).any(|depth| self.0.contains(&span.attachment[..depth]))
    }
}
