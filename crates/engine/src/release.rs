//! The last step of a job: what its caller may hear of it.

use ipc::document::PAGE_BREAK;
use ipc::job::{Code, Done, HANDLE, JobError};
use serde_json::{Map, json};
use untrusted::Untrusted;

use crate::Capability;

impl Capability {
    /// Checks the result, finds its quotes in `text`, hides its handles and gives it its one spelling.
    pub(crate) fn release(&self, mut done: Done, text: &str) -> Result<Done, JobError> {
        let (schema, given) = (&self.result_schema, std::mem::take(&mut done.result));
        let invalid = |cause| {
            JobError::permanent(Code::ResultInvalid, format!("the result {cause}"))
                .rejecting(Untrusted::new(given.to_string()))
        };
        let checked = schema.check(&given).and_then(|()| schema.quote(given.clone(), text));
        let (quoted, quotes) = checked.map_err(invalid)?;
        let hide = &mut |text| {
            let handle = new_handle();
            done.hidden.push((handle.clone(), Untrusted::new(text)));
            handle
        };
        done.result = schema.release(&quoted, self.config.hiding(), hide).map_err(invalid)?;

        // Where a quote is hidden, so is its place, which the content chooses.
        if schema.has_quotes() && !self.config.hides_text {
            let places = quotes.into_iter().map(|(pointer, place)| {
                let before = &text[..place.start];
                let (start, page) = (before.chars().count(), before.matches(PAGE_BREAK).count() + 1);
                (pointer, json!({"start": start, "end": start + text[place].chars().count(), "page": page}))
            });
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

fn new_handle() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the kernel gives random bytes");
    format!("{HANDLE}{:032x}", u128::from_ne_bytes(bytes))
}
