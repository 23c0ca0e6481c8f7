//! JSON Lines as jobs.

use std::io::{self, BufRead};

use ipc::job::{Code, JobError};
use ipc::table::{Carried, Cell, find};
use serde_json::Value;
use untrusted::read::Line;

use super::row::{self, Columns};
use super::table::RowJob;
use crate::job::{Fields, Form, find_id, invalid, too_large};
use crate::journal::Journal;

const MAX_ID: usize = 1024;
const FORM: Form = Form {
    unknown: "a job has id, capability, and content, content_base64 or content_handle. To carry others along, pass --column",
    ..Form::OF_SOURCES
};

pub(super) struct Lines<'a> {
    pub(super) capability: &'a str,
    pub(super) journal: &'a Journal,
    pub(super) max_content: u64,
    pub(super) columns: &'a Columns,
    /// Whether a plain job's fields are wanted as columns.
    pub(super) carries: bool,
}

impl Lines<'_> {
    pub(super) fn job(&self, number: usize, line: io::Result<Line>) -> RowJob {
        let placed = |error: JobError| JobError {
            message: format!("line {number}: {}", error.message),
            ..error
        };
        let by_number = || format!("line-{number}");
        let failed = |cause: &str| (by_number(), Err(placed(invalid(cause))), Vec::new());
        let (json, whole) = match line {
            Ok(Line::Whole(json)) => (json, true),
            Ok(Line::TooLong(start)) => (start, false),
            Err(error) => return failed(&format!("cannot read on: {error}")),
        };
        // Joining files with `cat` leaves their BOMs in the middle.
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json);
        let id = match find_id(json).filter(|_| self.columns.id.is_none()) {
            None => by_number(),
            Some(Value::String(id)) if (1..=MAX_ID).contains(&id.len()) => id,
            Some(Value::Number(id)) if !id.as_str().contains(['.', 'e']) => id.to_string(),
            Some(_) if !self.columns.content.is_empty() => by_number(),
            Some(_) => return failed("id must be a whole number or 1 to 1024 bytes of text"),
        };
        let is_plain = self.columns.content.is_empty();
        let carried = if self.carries || !is_plain { fields(json) } else { None };
        let content = match &carried {
            _ if !whole => Err(too_large(self.max_content)),
            _ if is_plain => self.plain(json).map_err(placed),
            None => Err(placed(invalid("it is not one JSON object"))),
            Some(carried) => {
                let places = self.columns.content.iter().map(|name| place(carried, name));
                let places = places.collect::<Result<Vec<_>, _>>().map_err(placed);
                places.map(|places| row::content(carried, &places))
            }
        };
        let carried = carried.unwrap_or_default();
        let own = self.columns.id.as_ref().and_then(|name| place(&carried, name).ok());
        let own = own.map(|at| carried[at].1.text()).filter(|own| !own.is_empty());
        (own.map_or(id, Into::into), content, carried)
    }

    fn plain(&self, json: &[u8]) -> Result<engine::Content, JobError> {
        match Fields::parse(json, &FORM) {
            Ok(Fields { capability: Some(other), .. }) if other != self.capability => {
                let message = format!("this run is for {}, not for another", self.capability);
                Err(JobError::permanent(Code::CapabilityNotAllowed, message).because(other))
            }
            Ok(fields) => fields.into_content(&|it| self.journal.content_of(it, "")),
            Err(error) => Err(error),
        }
    }
}

fn fields(json: &[u8]) -> Option<Carried> {
    let object = untrusted::json::parse(json).ok()?;
    Some(
        object.as_object()?.iter().map(|(name, value)| (name.clone(), Cell::from(value))).collect(),
    )
}

/// The line's own names are a stranger's words.
fn place(carried: &Carried, name: &str) -> Result<usize, JobError> {
    find(&Vec::from_iter(carried.iter().map(|(name, _)| name)), name)
        .map_err(|cause| invalid(format!("it has no field {name}")).because(cause))
}

/// The lines that are not blank, with their numbers. An error is the last item.
pub(crate) fn lines(
    mut stream: impl BufRead,
    limit: u64,
) -> impl Iterator<Item = (usize, io::Result<Line>)> {
    let mut failed = false;
    let all = std::iter::from_fn(move || {
        let line =
            if failed { None } else { untrusted::read::line(&mut stream, limit).transpose() };
        failed = matches!(line, Some(Err(_)));
        line
    });
    (1..)
        .zip(all)
        .filter(|(_, line)| !matches!(line, Ok(Line::Whole(text)) if text.trim_ascii().is_empty()))
}
