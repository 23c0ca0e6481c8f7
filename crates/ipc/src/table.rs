//! What the reader of a table says from its box: one [`Line`] of JSON after another.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const MAX_COLUMNS: usize = 16_384;

/// An input row's own columns, which are never sent. A name may come twice.
pub type Carried = Vec<(String, Cell)>;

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
    Header { cells: Vec<Cell>, origin: Origin },
    Row(Vec<Cell>),
    End,
    Error(String),
}

/// The kind of file that a table comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A CSV or one of its relatives, with its delimiter.
    Delimited(u8),
    /// A workbook's sheet, with its name.
    Sheet(String),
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
    /// A spreadsheet's error, such as `#N/A`.
    Error(String),
    Formatted(Box<Formatted>),
}

/// A workbook's cell with its number format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formatted {
    /// For a model and for a CSV, such as `15%`.
    pub text: String,
    /// For JSON, such as `0.15`.
    pub plain: Cell,
    /// For a workbook: the very number that was stored, also for a date or a time.
    pub number: Option<f64>,
    pub format: NumberFormat,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NumberFormat {
    #[default]
    General,
    /// By its id in ECMA-376. Some of these follow the reader's country.
    BuiltIn(u8),
    Code(String),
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
            Self::Error(text) => text,
            Self::Bool(value) => ["false", "true"][usize::from(*value)],
            Self::Formatted(cell) => &cell.text,
        }
    }

    /// The cell without its number format.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Formatted(cell) => cell.plain.plain(),
            _ => self,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text().trim().is_empty()
    }

    pub fn to_json(&self) -> Value {
        match self.plain() {
            Self::Text(text) | Self::Date(text) | Self::Error(text) => text.as_str().into(),
            plain => untrusted::json::parse(plain.text().as_bytes())
                .unwrap_or_else(|_| plain.text().into()),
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

/// A text for a CSV, which has no types: with an apostrophe in front if it would start a formula.
pub fn without_formula(text: &str) -> Cow<'_, str> {
    let is_amount = |size: &str| {
        size.contains(|c: char| c.is_ascii_digit())
            && size.chars().all(|c| c.is_ascii_digit() || ".,:% $€£¥".contains(c))
    };
    let starts_formula = text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if starts_formula && !text.strip_prefix('-').is_some_and(is_amount) {
        format!("'{text}").into()
    } else {
        text.into()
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
