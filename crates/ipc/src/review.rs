//! Where a result's values stand in their document, and which of them a person should look at.

use std::collections::BTreeMap;
use std::fmt;

use document::Cell;
use serde::{Deserialize, Deserializer, Serialize};

use crate::pixels::Crop;

/// The place of each value that was found, by its JSON pointer.
pub type Evidence = BTreeMap<String, Location>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// Both count the characters of the document's text.
    pub start: usize,
    pub end: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// Left, top, right and bottom, as shares of the upright page.
    #[serde(default, rename = "box", skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "sides")]
    pub rectangle: Option<[f32; 4]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachment: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
}

/// Inside a flattened struct, serde_json's `arbitrary_precision` gives a fraction only as a `Number`.
fn sides<'de, D: Deserializer<'de>>(from: D) -> Result<Option<[f32; 4]>, D::Error> {
    let sides = <[serde_json::Number; 4]>::deserialize(from)?;
    Ok(Some(sides.map(|side| side.as_f64().unwrap_or_default() as f32)))
}

/// One entry of a result's `review`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    /// A JSON pointer. Without one, the doubt is about the whole result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub reason: Reason,
    /// The number of the rule that does not hold, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<usize>,
    /// For the review page alone: more than the reason says.
    #[serde(skip)]
    pub cause: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NotFound,
    DiffersFromPage,
    Uncertain,
    CheckFailed,
    Conflict,
    PartlyRead,
}

impl Reason {
    /// Those that the search for evidence can give.
    pub const OF_EVIDENCE: [Self; 3] = [Self::NotFound, Self::DiffersFromPage, Self::Uncertain];

    /// For a person.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::NotFound => "a value is not in the document",
            Self::DiffersFromPage => "the page does not show what its text says",
            Self::Uncertain => {
                "a value is hard to read, can be read in two ways, or stands in an odd place"
            }
            Self::CheckFailed => "a rule does not hold",
            Self::Conflict => "the parts of a long document give different values",
            Self::PartlyRead => "a page or an attachment was not read",
        }
    }

    pub fn about(self, field: &str) -> Doubt {
        Doubt { field: Some(field.into()), ..self.into() }
    }
}

impl From<Reason> for Doubt {
    fn from(reason: Reason) -> Self {
        Self { field: None, reason, check: None, cause: None }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What the review page shows of a document. No journal has it, and of the sources only a
/// fleet's submitter gets it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exhibits {
    /// By the value's JSON pointer.
    pub values: BTreeMap<String, Exhibit>,
    /// Values of one line share a picture. `None` where a box could make none.
    pub crops: Vec<Option<Crop>>,
    /// Where a value was not found: the first pages, or else the start of the text.
    pub pages: Vec<Crop>,
    pub start: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exhibit {
    /// An index into [`Exhibits::crops`].
    pub crop: Option<usize>,
    pub line: Excerpt,
}

/// A value as the document writes it, with its neighbours on the line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    pub before: String,
    pub written: String,
    pub after: String,
}
