//! `--fleet`: what must hold for a batch to go to a source's workers, and what they are told.

use anyhow::{Context, Result, ensure};
use config::{Config, EXTRACT, Kind};
use service::sources::files::Fleet;
use service::sources::nats::fleet::Settings;
use supervisor::Plan;

use crate::launch;
use crate::run::{Limits, Options, find};

/// The submitter needs no model. It has a box only to cut mailboxes and archives, and to count pages.
pub(crate) fn prepare(
    config: &mut Config,
    plan: &mut Plan,
    source: &str,
    options: &Options,
) -> Result<Fleet> {
    let (name, shown) = (&options.capabilities[0], untrusted::line(source));
    let taken = config.sources.get(source).filter(|source| source.nats.is_some());
    let taken = taken.with_context(|| {
        format!(
            "--fleet: there is no [sources.{shown}] of kind \"nats\" {}",
            launch::origin(config)
        )
    })?;
    let mut capability = find(config, name)?.clone();
    ensure!(
        taken.capabilities.contains(name),
        "--fleet: sources.{shown} does not take {name}; add \"{name}\" to its `capabilities`, here and on the workers"
    );
    // Only `extract` itself brings a capability of that name that has no file.
    let is_own =
        name == EXTRACT && capability.schema_files.is_empty() && capability.kind == Kind::BuiltIn;
    let Limits { max_input, max_output_tokens, max_parts } = options.limits;
    let settings = Settings {
        question: capability.prompt.clone().zip(capability.schema.clone()).filter(|_| is_own),
        outline: (!is_own).then(|| Settings::outline_of(&capability)),
        model: options.model.name.clone(),
        evidence: options.review.evidence,
        checks: options.review.checks.clone(),
        shows_places: options.review.shows_places,
        ocr: options.reading.ocr,
        page_images: options.reading.page_images,
        max_input,
        max_output_tokens,
        max_parts,
    };
    options.apply(&mut capability)?;
    if capability.kind == Kind::BuiltIn {
        plan.add_box(name, engine::read::reader_box(name), &capability)?;
    }
    plan.egress.add_fleet(config, source)?;
    config.capabilities.insert(name.clone(), capability);
    Ok(Fleet { source: source.into(), settings })
}
