//! `sandcastle extract`: a capability that the command line brings.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use config::{Capability, Config};
use serde_json::Value;

pub const CAPABILITY: &str = config::EXTRACT;

pub fn add_capability(
    config: &mut Config,
    (fields, file): (Option<&str>, Option<&Path>),
    own_prompt: Option<&str>,
) -> Result<()> {
    let schema = match file {
        Some(file) => config::load_schema(file).map_err(|why| anyhow!(why))?,
        None => schema::from_fields(fields.unwrap_or_default()).context("--fields")?,
    };
    config.capabilities.insert(CAPABILITY.into(), capability(config, own_prompt, schema));
    Ok(())
}

pub(crate) fn capability(config: &Config, own_prompt: Option<&str>, schema: Value) -> Capability {
    let capability = config.builtin(service::sources::calls::prompt(own_prompt), schema);
    Capability { model: config.usual_model(), ..capability }
}
