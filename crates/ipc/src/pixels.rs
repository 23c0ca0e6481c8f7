//! What the readers' box is asked about a page's pixels, once a result's values have their places.

use serde::{Deserialize, Serialize};

/// A rectangle on a page, as a document's spans give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub attachment: Vec<u32>,
    pub page: Option<u32>,
    /// Left, top, right and bottom, as shares of the upright page.
    pub rectangle: [f32; 4],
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
