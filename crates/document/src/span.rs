//! Where a range of the text stands in its file. A span holds numbers only, never a word.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    /// From 1, the outermost first. Empty for the document itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachment: Vec<u32>,
    /// The page or slide of that attachment, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// Left, top, right and bottom, as shares of the upright page.
    #[serde(default, rename = "box", skip_serializing_if = "Option::is_none")]
    pub rectangle: Option<[f32; 4]>,
    /// From 1, hidden sheets included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    pub origin: Origin,
    /// How sure OCR was of its least certain character, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
}

/// What says that the page shows this text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The file draws it.
    #[default]
    Text,
    /// A scan carries it unseen, and nothing has compared it with the pixels.
    TextLayer,
    /// OCR has read it in the pixels.
    Ocr,
}

/// A cell of a sheet, counted from 0 and spelt as `B7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cell {
    pub row: u32,
    pub column: u16,
}

impl Cell {
    pub fn parse(name: &str) -> Option<Self> {
        let (letters, digits) = name.split_at(name.find(|c: char| !c.is_ascii_uppercase())?);
        let column = letters.bytes().try_fold(0u32, |column, letter| {
            column.checked_mul(26)?.checked_add(u32::from(letter - b'A') + 1)
        })?;
        let row = digits.parse::<u64>().ok()?.checked_sub(1)?.try_into().ok()?;
        Some(Self { row, column: column.checked_sub(1)?.try_into().ok()? })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut letters = String::new();
        let mut rest = u32::from(self.column) + 1;
        while rest > 0 {
            letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
        write!(formatter, "{letters}{}", u64::from(self.row) + 1)
    }
}

impl From<Cell> for String {
    fn from(cell: Cell) -> Self {
        cell.to_string()
    }
}

impl TryFrom<String> for Cell {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        Self::parse(&name).ok_or("not the name of a cell")
    }
}
