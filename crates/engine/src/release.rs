//! The last step of a job: what its caller may hear of it.

use std::ops::Range;

use document::Document;
use ipc::job::{Code, Done, HANDLE, JobError};
use serde_json::{Map, Value, json};
use untrusted::Untrusted;

use crate::Capability;

impl Capability {
    /// Checks the result, finds its quotes in the document, hides its handles and gives it its one spelling.
    pub(crate) fn release(&self, mut done: Done, document: &Document) -> Result<Done, JobError> {
        let (schema, given) = (&self.result_schema, std::mem::take(&mut done.result));
        let invalid = |cause| {
            JobError::permanent(Code::ResultInvalid, format!("the result {cause}"))
                .rejecting(Untrusted::new(given.to_string()))
        };
        let checked =
            schema.check(&given).and_then(|()| schema.quote(given.clone(), &document.text));
        let (quoted, quotes) = checked.map_err(invalid)?;
        let hide = &mut |text| {
            let handle = new_handle();
            done.hidden.push((handle.clone(), Untrusted::new(text)));
            handle
        };
        done.result = schema.release(&quoted, self.config.hiding(), hide).map_err(invalid)?;

        // Where a quote is hidden, so is its place, which the content chooses.
        if schema.has_quotes() && !self.config.hides_text {
            let places =
                quotes.into_iter().map(|(pointer, range)| (pointer, place(document, range)));
            done.notes.insert("quotes".into(), Map::from_iter(places).into());
        }
        Ok(done)
    }

    /// Under a bound, takes out all that it does not count.
    pub fn seal(&self, outcome: Result<Done, JobError>) -> Result<Done, JobError> {
        if !self.config.is_sealed {
            return outcome;
        }
        let failure = |error| ipc::sealed::failure(error, &self.config.errors);
        outcome.map(ipc::sealed::success).map_err(failure)
    }
}

/// Where these bytes of the text stand, in characters.
fn place(document: &Document, range: Range<usize>) -> Value {
    let (attachment, page) = document.place_at(range.start);
    let start = document.text[..range.start].chars().count();
    let end = start + document.text[range].chars().count();
    let mut place = json!({"start": start, "end": end, "page": page});
    if !attachment.is_empty() {
        place["attachment"] = json!(attachment);
    }
    place
}

fn new_handle() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    format!("{HANDLE}{:032x}", u128::from_ne_bytes(bytes))
}
