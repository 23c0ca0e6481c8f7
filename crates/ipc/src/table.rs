//! What the reader of a table says from its box: one [`Line`] of JSON after another.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The reader's first argument. The second is a [`Request`], and the file is its stdin.
pub const ARGUMENT: &str = "table";
pub const MAX_COLUMNS: usize = 16_384;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// The header is the row that has these.
    pub columns: Vec<String>,
    pub sheet: Option<String>,
    pub encoding: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// A spreadsheet has no delimiter.
    Header {
        names: Vec<String>,
        delimiter: Option<u8>,
    },
    Row(Vec<Cell>),
    End,
    Error(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cell {
    Text(String),
    Number(String),
    Bool(bool),
    /// In ISO 8601, with or without a time.
    Date(String),
    /// A list or an object.
    Json(String),
}

impl Default for Cell {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl Cell {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Number(text) | Self::Date(text) | Self::Json(text) => text,
            Self::Bool(value) => ["false", "true"][usize::from(*value)],
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Text(text) | Self::Date(text) => text.as_str().into(),
            _ => untrusted::json::parse(self.text().as_bytes())
                .unwrap_or_else(|_| self.text().into()),
        }
    }
}

impl From<&Value> for Cell {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null => Self::default(),
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::Number(number.to_string()),
            Value::String(text) => Self::Text(text.clone()),
            _ => Self::Json(value.to_string()),
        }
    }
}

/// A column's name without what people vary.
pub fn fold(name: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || matches!(c, '_' | '-') || untrusted::can_hide(c);
    name.to_lowercase().replace(is_gap, "")
}

/// The place, from 0, that a name such as `#3` gives.
pub fn position(name: &str) -> Option<usize> {
    name.strip_prefix('#')?.parse::<usize>().ok()?.checked_sub(1)
}

/// The one column that `wanted` names. The error is inert.
pub fn find<S: AsRef<str>>(names: &[S], wanted: &str) -> Result<usize, String> {
    let places = |is_it: &dyn Fn(&str) -> bool| {
        Vec::from_iter((0..names.len()).filter(|&at| is_it(names[at].as_ref())))
    };
    let mut found = places(&|name| name == wanted);
    if found.is_empty() {
        found = places(&|name| fold(name) == fold(wanted));
    }
    let shown = untrusted::line(wanted);
    match (&found[..], position(wanted).filter(|&at| at < names.len())) {
        (&[only], _) | (&[], Some(only)) => Ok(only),
        ([], None) => Err(format!("there is no column `{shown}`; {}", listed(names))),
        ([first, second, ..], _) => Err(format!(
            "two columns are called `{shown}`; name one by its place, as '#{}' or '#{}'",
            first + 1,
            second + 1
        )),
    }
}

pub fn listed<S: AsRef<str>>(names: &[S]) -> String {
    let named = names.iter().map(|name| untrusted::line(name.as_ref())).filter(|it| !it.is_empty());
    format!("the columns are {}", Vec::from_iter(named.take(100)).join(", "))
}
