//! What the readers' box is asked, and what it says: lines of JSON.

use document::{Document, Fault};
use serde::{Deserialize, Serialize};

/// Only a file that starts so is worth a box that looks for members in it.
pub const MAILBOX_START: &[u8] = b"From ";
/// For one request. The bytes are those of all images together, before base64.
pub const MAX_IMAGES: usize = 100;
pub const MAX_IMAGE_BYTES: usize = 20 << 20;

/// How many images a model takes in one request, and how many bytes of them before base64.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ImageLimit {
    pub count: usize,
    pub bytes: usize,
}

impl ImageLimit {
    pub const MOST: Self = Self { count: MAX_IMAGES, bytes: MAX_IMAGE_BYTES };
}

/// The first line of the box's stdin. The file follows it.
#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// The box says one [`Answer`].
    Read(Request),
    /// The box says a [`Member`] for each message of a mailbox.
    Members { max_bytes: u64 },
    /// The box says a [`crate::table::Line`] for each row.
    Table(crate::table::Request),
}

impl Task {
    pub fn line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("a task has a JSON form");
        line.push(b'\n');
        line
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Member {
    /// In base64.
    Whole(String),
    TooLarge,
    End,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Whether the model takes images.
    pub vision: bool,
    pub images: ImageLimit,
    /// The content came as a string, so it is no document, whatever it looks like.
    pub is_text: bool,
    /// Whether each word and cell gets a span, and not only each page and attachment.
    pub wants_places: bool,
    /// In bytes. More is [`Fault::TooLong`].
    pub max_text: u64,
}

pub type Answer = Result<Document, Fault>;
