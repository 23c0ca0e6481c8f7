//! `[sources.NAME]`.

use super::{CONCURRENCY, CONTENT, without_repeats};
use crate::reader::Field;
use crate::units::MIB;
use crate::{Config, Error, Source, SourceLimits};

const KEYS: &[&str] = &["kind", "destination", "capabilities", "limits"];
const LIMIT_KEYS: &[&str] = &["jobs_per_hour", "usd_per_day", "max_content", "jobs_at_once"];
const DEFAULT_LIMITS: SourceLimits =
    SourceLimits { jobs_per_hour: None, usd_per_day: None, max_content: MIB, jobs_at_once: None };

pub fn read(field: &Field, config: &Config) -> Result<Source, Error> {
    // Before the keys, so that a NATS source is not told about `subject` first.
    if let Some((_, kind)) = field.entries()?.iter().find(|(key, _)| *key == "kind") {
        if kind.text()? == "nats" {
            return Err(kind.error("NATS sources are not in this build; use \"http\""));
        }
        kind.choice(&[("http", ())])?;
    }
    let table = field.table(KEYS)?;
    let (destination, _) = table
        .required("destination", "name one of [destinations]")?
        .reference("destinations", &config.destinations)?;
    let fix = "list the capabilities that this source may ask for";
    let allowed = table.required("capabilities", fix)?;
    let names = allowed.list(|item| Ok(item.reference("capabilities", &config.capabilities)?.0))?;
    if names.is_empty() {
        return Err(allowed.error(format!("is empty; {fix}")));
    }
    Ok(Source {
        destination,
        capabilities: without_repeats(names),
        limits: table.optional("limits", limits)?.unwrap_or(DEFAULT_LIMITS),
    })
}

fn limits(field: &Field) -> Result<SourceLimits, Error> {
    let table = field.table(LIMIT_KEYS)?;
    let max_content = table.optional("max_content", |field| field.size(CONTENT))?;
    Ok(SourceLimits {
        jobs_per_hour: table.optional("jobs_per_hour", |field| field.integer(1..=u32::MAX))?,
        usd_per_day: table.optional("usd_per_day", Field::usd)?,
        max_content: max_content.unwrap_or(DEFAULT_LIMITS.max_content),
        jobs_at_once: table.optional("jobs_at_once", |field| field.integer(CONCURRENCY))?,
    })
}
