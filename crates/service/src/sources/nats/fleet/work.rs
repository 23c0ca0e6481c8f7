//! A worker's side of a job that `--fleet` has submitted.

use std::sync::Arc;

use base64::Engine as _;
use config::Config;
use config::units::format_size;
use engine::{BASE64, Capability, Content, Input, lock};
use ipc::job::{Code, Done, JobError};
use serde_json::json;

use super::job::{FleetJob, Place};
use super::pieces::PULSE;
use super::settings::hides_nothing;
use super::{Enclosure, is_fleet_id};
use crate::job::{digest, invalid, too_large};
use crate::reuse::Sharing;
use crate::sources::nats::Member;

pub(crate) struct Opened<'a> {
    pub(crate) capability: Arc<Capability>,
    pub(crate) input: Input,
    pub(crate) sharing: Option<Sharing<'a>>,
}

pub(crate) enum Unopened {
    Refused(JobError),
    /// NATS gave no answer, so the job goes back to its stream.
    Postponed,
}

impl From<JobError> for Unopened {
    fn from(error: JobError) -> Self {
        Self::Refused(error)
    }
}

impl Member<'_> {
    /// `base` is the capability that the job names, which its source may use.
    pub(in crate::sources::nats) fn open_job(
        &self,
        json: &[u8],
        base: &Capability,
        config: &Config,
    ) -> Result<Opened<'_>, Unopened> {
        let FleetJob { id, capability, settings, scope, is_fresh, is_text, content } =
            untrusted::json::read(json).map_err(|error| {
                invalid("this worker does not understand the job; give it the submitter's version of sandcastle")
                    .because(error.to_string())
            })?;
        if let (Place::File { name, is_shared: false, .. }, Some(lease)) =
            (&content, self.lease(&id))
        {
            *lock(&lease.file) = Some(name.clone());
        }
        let capability = self.compiled.get(json!([capability, settings]).to_string(), || {
            let own = settings.apply(&base.config, config)?;
            base.derive(config, &own).map_err(|why| invalid(format!("schema: {why}")))
        })?;
        let bytes = self.fetch(content, base.config.max_content)?;
        let content = if is_text {
            Content::Text(String::from_utf8(bytes).map_err(|_| invalid("its text is not UTF-8"))?)
        } else {
            Content::Bytes(bytes)
        };
        let is_open = hides_nothing(&capability.config, &capability.result_schema);
        let sharing = is_open.then_some(Sharing { replies: self, is_fresh });
        Ok(Opened {
            capability,
            input: Input::new(content, None).within(scope).by_reply(),
            sharing,
        })
    }

    fn fetch(&self, place: Place, max_content: u64) -> Result<Vec<u8>, Unopened> {
        let check = |size: usize| match size as u64 {
            size if size > max_content => Err(too_large(max_content)),
            size if size > self.limits.max_file => Err(over_the_limit(self.limits.max_file)),
            _ => Ok(()),
        };
        let (name, size, sha256) = match place {
            Place::File { name, size, sha256, .. } => (name, size, sha256),
            Place::Base64(encoded) => {
                let bytes =
                    BASE64.decode(encoded).map_err(|_| invalid("its content is not base64"))?;
                return Ok(check(bytes.len()).map(|()| bytes)?);
            }
        };
        check(size)?;
        if !ipc::job::is_source_id(&name) {
            return Err(invalid("its file's name is not of the form of an id").into());
        }
        let mut bytes = Vec::with_capacity(size);
        for number in 0..size.div_ceil(super::pieces::PIECE) {
            match self.store.get_piece(&name, number).map_err(|_| Unopened::Postponed)? {
                Some(piece) if bytes.len() + piece.body.len() <= size => bytes.extend(piece.body),
                _ => break,
            }
        }
        if digest(&bytes) != sha256 {
            let message = "its file is no longer whole in the fleet's stream";
            return Err(JobError::transient(Code::Interrupted, message).into());
        }
        Ok(bytes)
    }

    /// Keeps what the review page shows until the result is delivered.
    pub(in crate::sources::nats) fn enclose(&self, id: &str, done: &Done) {
        if let Some(lease) = self.lease(id) {
            *lock(&lease.enclosure) = Enclosure::of(done);
        }
    }

    /// A worker that is busy asks for no job, so a submitter could not tell it from a dead one.
    pub(in crate::sources::nats) fn send_pulse(&self, waits_for: impl FnOnce() -> Option<String>) {
        if lock(&self.leases).keys().any(|id| is_fleet_id(id)) {
            let _ = self.store.put_piece(PULSE, 0, waits_for().unwrap_or_default().as_bytes());
        }
    }
}

pub(super) fn over_the_limit(max_file: u64) -> JobError {
    let limit = format_size(max_file);
    let message = format!("the content is larger than the source's limits.max_content ({limit})");
    JobError::permanent(Code::ContentTooLarge, message)
}
