//! What OCR found in one picture, before it is laid out.
//!
//! Lengths are the picture's pixels. The *level* picture is the picture turned back by
//! [`Recognition::skew`], about its top left corner.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recognition {
    /// The width and the height.
    pub size: [u32; 2],
    /// In degrees clockwise, under 45 either way: how far the page lay askew.
    pub skew: f32,
    /// In the order of the rows.
    pub words: Vec<RecognisedWord>,
    /// The drawn lines on the level picture: left, top, right and bottom.
    pub rules: Vec<[f32; 4]>,
    /// Much of its writing could not be read, as with handwriting or an unknown script.
    pub is_illegible: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecognisedWord {
    pub text: String,
    /// Left, top, right and bottom on the picture.
    pub place: [f32; 4],
    /// The direction of writing on the level picture, in quarter turns clockwise from the right.
    pub turns: u8,
    /// These three are measured on the level picture, turned so that the word runs to the right.
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    /// About the size of its font.
    pub size: f32,
    /// That of its least certain character, from 0 to 1.
    pub confidence: f32,
}
