//! The tools of `sandcastle mcp`. An agent names a file, and hears only what a bound counts.

mod describe;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use config::Bound;
use engine::{Capability, Stop};
use ipc::job::{Code, JobError, Notes, Outcome};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::describe::INSTRUCTIONS;
use super::calls::{Asked, BASE, Call, Calls};
use super::files::Opener;
use crate::job::invalid;

pub const EXTRACT: &str = "extract";
/// That a file is a mailbox, that it has no such message, and that it cannot be read to its end.
const OWN_FAILURES: usize = 3;
const MAX_PATH: usize = 4096;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub calls: u64,
    pub bits: Option<f64>,
}

pub struct Tools<'a> {
    calls: &'a Calls<'a>,
    limits: Limits,
    count: AtomicU64,
    configured: BTreeMap<&'a str, (&'a Capability, Bound)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
    message: Option<usize>,
    handle: Option<String>,
    fields: Option<String>,
    schema: Option<Value>,
    prompt: Option<String>,
    checks: Option<Vec<String>>,
}

/// What an agent hears of a job that succeeded.
#[derive(Serialize)]
struct Told {
    result: Value,
    bound: Value,
    #[serde(flatten)]
    notes: Notes,
}

fn bound(capability: &Capability) -> Bound {
    capability.config.bound(&capability.result_schema, OWN_FAILURES)
}

/// Rounded up, and null if it is unbounded.
fn rounded(bits: f64) -> Value {
    ((bits * 100.0 - 1e-7).ceil().abs() / 100.0).into()
}

impl<'a> Tools<'a> {
    pub fn new(calls: &'a Calls<'a>, limits: Limits) -> Self {
        let named = calls.names().filter_map(|name| Some((&**name, calls.find(name).ok()?)));
        let configured = named.map(|(name, it)| (name, (it, bound(it)))).collect();
        Self { calls, limits, count: 0.into(), configured }
    }

    /// `None` if there is no such tool.
    pub fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
        cancel: &Stop,
    ) -> Option<Result<Value, JobError>> {
        (name == EXTRACT || self.configured.contains_key(name)).then(|| {
            let arguments = untrusted::json::read(Value::from(arguments).to_string().as_bytes());
            self.ask(name, arguments.map_err(|why| invalid(format!("arguments: {why}")))?, cancel)
        })
    }

    fn ask(&self, name: &str, arguments: Arguments, cancel: &Stop) -> Result<Value, JobError> {
        let Arguments { path, message, handle, fields, schema, prompt, checks } = arguments;
        let checks = &checks.unwrap_or_default();
        let (calls, question) = (self.calls, &mut None);
        let (name, capability, bound) = match self.configured.get(name) {
            Some((it, bound))
                if fields.is_none()
                    && schema.is_none()
                    && prompt.is_none()
                    && checks.is_empty() =>
            {
                (name, *it, bound)
            }
            Some(_) => {
                return Err(invalid("this tool has its own question; `extract` takes yours"));
            }
            None => {
                let (fields, schema, prompt) =
                    (fields.as_deref(), schema.as_ref(), prompt.as_deref());
                let own =
                    calls.question(&Asked { fields, schema, prompt, checks, evidence: None })?;
                let own = &**question.insert(own);
                (BASE, &own.capability, own.bound.get_or_init(|| bound(&own.capability)))
            }
        };
        self.limits.bits.map_or(Ok(()), |most| bound.within(most)).map_err(invalid)?;
        let id = match (&path, &handle) {
            (Some(path), None) if path.contains("://") => {
                return Err(invalid("no URL is fetched; pass the path of a file under the roots"));
            }
            (None, Some(_)) if message.is_some() => {
                return Err(invalid("a handle has no messages"));
            }
            (Some(id), None) | (None, Some(id)) if id.len() <= MAX_PATH && message != Some(0) => id,
            _ => {
                return Err(invalid(
                    "give exactly one of path and handle; a message counts from 1",
                ));
            }
        };
        if self.count.fetch_add(1, Ordering::SeqCst) >= self.limits.calls {
            let message = format!(
                "this server has had its {} calls; stop, and tell the user, who can restart it or raise --max-calls",
                self.limits.calls
            );
            return Err(JobError::permanent(Code::OverLimit, message));
        }

        let opener = Opener { engine: calls.engine, stop: cancel, capability };
        let content =
            || if path.is_some() { opener.of_path(id, message) } else { calls.reveal(id) };
        let id = message.map_or_else(|| id.clone(), |number| format!("{id}#{number}"));
        let call = Call { id, name, capability, cancel };
        let mut done = match calls.run(&call, None, content).outcome {
            Outcome::Ok(done) => done,
            Outcome::Failed { error } => return Err(error),
        };
        // It would tell whether the file has changed, which the bound does not count.
        done.notes.reused = false;
        let bound = json!({"bits": rounded(bound.bits), "result_bits": rounded(bound.result.bits), "open_text": bound.result.open_text});
        Ok(json!(Told { result: done.result, bound, notes: done.notes }))
    }
}
