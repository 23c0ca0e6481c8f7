//! One job as the cells of a row, or of a row for each item of a list.

use ipc::job::{JobResult, Outcome};
use ipc::review::Doubt;
use ipc::table::Cell;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::doubts::{describe, is_about, pointer};

/// The columns after the result's. The last is left out of a table that cannot need it.
pub(crate) const OWN: [&str; 4] = ["status", "error", "usd", "review"];

/// The columns of the results.
pub struct Layout {
    pub fields: Vec<Field>,
    /// The path of the list whose items get a row each.
    pub list: Option<Vec<String>>,
    /// Whether the table has the column `review` even if no row needs it.
    pub is_reviewed: bool,
}

/// A field of the result, which gets a column.
pub struct Field {
    /// It may lead through [`Layout::list`].
    pub path: Vec<String>,
    /// Whether the schema lets it be a date or a time, but never words.
    pub is_numeric_text: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) cells: Vec<Cell>,
    /// The cells that a person should look at.
    pub(crate) marked: Vec<usize>,
}

/// The value at a column's path, or null.
pub fn field<'a>(result: &'a Value, path: &[String]) -> &'a Value {
    path.iter().fold(result, |value, name| &value[name])
}

/// Whether a spreadsheet can hold this as a date or a time of day. It has no place for a time zone.
fn is_date_or_time(text: &str) -> bool {
    match &*text.replace(|c: char| c.is_ascii_digit(), "0") {
        "0000-00-00" => text.parse::<jiff::civil::Date>().is_ok_and(|date| date.year() >= 1900),
        "00:00" | "00:00:00" => text.parse::<jiff::civil::Time>().is_ok(),
        _ => false,
    }
}

impl Layout {
    /// A job that never started has no result. One with an empty list still has a row.
    pub(crate) fn rows(&self, job: Option<&JobResult>) -> impl Iterator<Item = Row> {
        let (result, review, status, error) = match job.map(|job| &job.outcome) {
            Some(Outcome::Ok(done)) => {
                (&done.result, &done.notes.review[..], "ok", done.caveat().unwrap_or_default())
            }
            Some(Outcome::Failed { error }) => {
                (&Value::Null, &[][..], "failed", format!("{}: {}", error.code, error.message))
            }
            None => (&Value::Null, &[][..], "not_started", String::new()),
        };
        let items = self.list.as_ref().and_then(|list| field(result, list).as_array());
        let list = self.list.as_deref().map(pointer);
        (0..items.map_or(0, Vec::len).max(1)).map(move |item| {
            let own_item = list.as_ref().map(|list| (format!("{list}/{item}"), list));
            let is_here = |doubt: &&Doubt| {
                own_item
                    .as_ref()
                    .is_none_or(|(own, list)| is_about(doubt, own) || !is_about(doubt, list))
            };
            let doubts = Vec::from_iter(review.iter().filter(is_here));
            let mut row = self.fields_of(result, item, &doubts);
            // No row of a doubtful invoice may pass for one that can be paid.
            let doubts = if doubts.is_empty() { Vec::from_iter(review) } else { doubts };
            row.marked.extend((!doubts.is_empty()).then_some(row.cells.len()));
            let status = if doubts.is_empty() { status } else { "review" };
            // The column adds up to what was paid.
            let usd = job.filter(|_| item == 0).map_or(0.0, |job| job.usage.usd);
            row.cells.extend([Cell::Text(status.into()), Cell::Text(error.clone())]);
            row.cells.extend([Cell::Number(usd.to_string()), Cell::Text(describe(&doubts))]);
            row
        })
    }

    fn fields_of(&self, result: &Value, item: usize, doubts: &[&Doubt]) -> Row {
        let mut row = Row { cells: Vec::new(), marked: Vec::new() };
        for (column, Field { path, is_numeric_text }) in self.fields.iter().enumerate() {
            let in_list =
                self.list.as_deref().and_then(|list| Some((list, path.strip_prefix(list)?)));
            let (value, pointer) = match in_list {
                Some((list, inner)) => (
                    field(&field(result, list)[item], inner),
                    format!("{}/{item}{}", pointer(list), pointer(inner)),
                ),
                None => (field(result, path), pointer(path)),
            };
            row.cells.push(match value {
                Value::String(text) if *is_numeric_text && is_date_or_time(text) => {
                    Cell::Date(text.clone())
                }
                value => value.into(),
            });
            row.marked
                .extend(doubts.iter().any(|doubt| is_about(doubt, &pointer)).then_some(column));
        }
        row
    }
}
