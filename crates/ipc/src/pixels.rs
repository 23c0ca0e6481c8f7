//! What the readers' box is asked about a page's pixels, once a result's values have their places.

use document::Span;
use serde::{Deserialize, Serialize};

/// A rectangle on a page, as a document's spans give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub attachment: Vec<u32>,
    pub page: Option<u32>,
    /// Left, top, right and bottom, as shares of the upright page.
    pub rectangle: [f32; 4],
}

impl Area {
    /// `None` for a span without a rectangle.
    pub fn of(span: &Span) -> Option<Self> {
        let rectangle = span.rectangle?;
        Some(Self { attachment: span.attachment.clone(), page: span.page, rectangle })
    }

    fn shares_page(&self, other: &Self) -> bool {
        (&self.attachment, self.page) == (&other.attachment, other.page)
    }

    /// Whether the other's middle lies between this one's top and bottom.
    pub fn is_level_with(&self, other: &Self) -> bool {
        let middle = (other.rectangle[1] + other.rectangle[3]) / 2.0;
        self.shares_page(other) && (self.rectangle[1]..=self.rectangle[3]).contains(&middle)
    }

    /// Grows around the other, if that is on the same page.
    pub fn join(&mut self, other: &Self) {
        if self.shares_page(other) {
            let ([left, top, right, bottom], more) = (self.rectangle, other.rectangle);
            self.rectangle =
                [left.min(more[0]), top.min(more[1]), right.max(more[2]), bottom.max(more[3])];
        }
    }
}

/// Whole words of one line that hold digits, and where the file says that it draws them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub area: Area,
    pub text: String,
}

/// What the pixels say to a [`Claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Same,
    Different,
    /// The page could not be drawn, or OCR cannot tell.
    Unclear,
    /// The readers draw no pages of this format.
    NoPixels,
}

/// A picture of an [`Area`] with its surroundings, for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crop {
    /// PNG or JPEG.
    pub base64: String,
    /// The width and the height, in pixels.
    pub size: [u32; 2],
    /// The part of the page that it shows, in the form of [`Area::rectangle`].
    pub covers: [f32; 4],
}

impl Crop {
    /// By its first bytes. `None` if it is neither kind.
    pub fn media_type(&self) -> Option<&'static str> {
        let kinds = [("iVBORw0KGg", "image/png"), ("/9j/", "image/jpeg")];
        kinds.into_iter().find(|(start, _)| self.base64.starts_with(start)).map(|(_, name)| name)
    }
}
