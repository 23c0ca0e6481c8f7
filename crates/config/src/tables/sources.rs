//! `[sources.NAME]`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{CONCURRENCY, without_repeats};
use crate::limits::CONTENT;
use crate::reader::{Field, Table};
use crate::units::MIB;
use crate::{Config, EXTRACT, Error, Nats, Source, SourceLimits};

const KEYS: &[&str] = &["kind", "destination", "capabilities", "limits"];
const NATS_KEYS: &[&str] = &["subject", "user", "replicas", "ack_wait", "holds_global_budget"];
const LIMIT_KEYS: &[&str] = &["jobs_per_hour", "usd_per_day", "max_content", "jobs_at_once"];
const DEFAULT_LIMITS: SourceLimits = SourceLimits {
    jobs_per_hour: None,
    usd_per_day: None,
    max_content: MIB,
    max_file: 64 * MIB,
    jobs_at_once: None,
};

pub fn read(name: &str, field: &Field, config: &Config) -> Result<Source, Error> {
    let table = field.table(&[KEYS, NATS_KEYS].concat())?;
    let is_nats = table.optional("kind", |kind| kind.choice(&[("http", false), ("nats", true)]))?
        == Some(true);
    let (destination, target) = table
        .required("destination", "name one of [destinations]")?
        .reference("destinations", &config.destinations)?;
    if is_nats != target.is_nats {
        let fix = if is_nats {
            "a NATS source needs one whose url is tls://HOST[:PORT]"
        } else {
            "it is a NATS server; add kind = \"nats\""
        };
        return Err(table.error("destination", fix));
    }
    if !is_nats {
        NATS_KEYS
            .iter()
            .try_for_each(|key| table.forbid(key, "applies only to kind = \"nats\"; remove it"))?;
    }
    let fix = "list the capabilities that this source may ask for";
    let allowed = table.required("capabilities", fix)?;
    let names = allowed.list(|item| match item.text()? {
        EXTRACT if is_nats => Ok(EXTRACT.into()),
        _ => Ok(item.reference("capabilities", &config.capabilities)?.0),
    })?;
    if names.is_empty() {
        return Err(allowed.error(format!("is empty; {fix}")));
    }
    Ok(Source {
        destination,
        capabilities: without_repeats(names),
        limits: table.optional("limits", limits)?.unwrap_or(DEFAULT_LIMITS),
        nats: is_nats.then(|| nats(name, &table, 1 + target.spares.len())).transpose()?,
    })
}

fn limits(field: &Field) -> Result<SourceLimits, Error> {
    let table = field.table(LIMIT_KEYS)?;
    let max_content = table.optional("max_content", |field| field.size(CONTENT))?;
    Ok(SourceLimits {
        jobs_per_hour: table.optional("jobs_per_hour", |field| field.integer(1..=u32::MAX))?,
        usd_per_day: table.optional("usd_per_day", Field::usd)?,
        max_content: max_content.unwrap_or(DEFAULT_LIMITS.max_content),
        max_file: max_content.unwrap_or(DEFAULT_LIMITS.max_file),
        jobs_at_once: table.optional("jobs_at_once", |field| field.integer(CONCURRENCY))?,
    })
}

fn nats(name: &str, table: &Table, servers: usize) -> Result<Nats, Error> {
    let text = |key| table.optional(key, |field| field.text().map(String::from));
    let subject = text("subject")?.unwrap_or_else(|| format!("sandcastle.{name}"));
    let is_token = |token: &str| {
        !token.is_empty()
            && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    if subject.len() > 128 || !subject.split('.').all(is_token) {
        let form = "expected at most 128 letters, digits, _ and -, with single dots between them";
        return Err(table.error("subject", form));
    }
    let ack_wait = table.optional("ack_wait", |field| {
        field.duration(Duration::from_secs(1)..=Duration::from_secs(3600))
    })?;
    // A stream with one replica is gone with its server, whichever other answers.
    let replicas = if servers >= 3 { 3 } else { 1 };
    Ok(Nats {
        subject,
        user: text("user")?,
        replicas: table.optional("replicas", |field| field.integer(1..=5))?.unwrap_or(replicas),
        ack_wait: ack_wait.unwrap_or(Duration::from_secs(30)),
        holds_global_budget: table.optional("holds_global_budget", Field::boolean)? == Some(true),
    })
}

/// What must hold between the NATS sources.
pub fn check_fleet(field: &Field, config: &Config) -> Result<(), Error> {
    let all = Vec::from_iter(config.sources.values().filter_map(|source| source.nats.as_ref()));
    let holders = all.iter().filter(|nats| nats.holds_global_budget).count();
    if holders > 1 || holders == 0 && all.len() > 1 && config.usd_per_day.is_some() {
        let fix = "all workers must keep the global usd_per_day in one place; set holds_global_budget = true on exactly one NATS source";
        return Err(field.error(fix));
    }
    // Streams are named after subjects, with _ for a dot.
    let names = BTreeSet::from_iter(all.iter().map(|nats| nats.subject.replace('.', "_")));
    if names.len() < all.len() {
        Err(field.error("two NATS sources have the same subject; give each its own"))
    } else {
        Ok(())
    }
}
