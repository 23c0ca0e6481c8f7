//! `sandcastle config check`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use config::{Capability, Config, Kind, SchemaMode};
use supervisor::Egress;

/// Finds what would fail on this machine, in a configuration that reads well.
pub fn usable(config: &Config) -> Result<()> {
    Egress::check_all(config)?;
    for (name, capability) in &config.capabilities {
        let model = Egress::default().add_capability(config, capability);
        model.with_context(|| format!("capabilities.{name}"))?;
        for path in capability.directory.iter().chain(&capability.mounts) {
            ensure!(
                sandbox::is_readable_by_others(path) || !path.is_symlink(),
                "capabilities.{name}: {} is a link to something private; name what it leads to",
                path.display()
            );
        }
        if let Kind::Program(command) = &capability.kind
            && let Some(program) = command.first().map(Path::new)
            && capability.image.is_none()
            && program.is_absolute()
            && !program.starts_with("/capability")
        {
            let program_name = program.display();
            ensure!(program.exists(), "capabilities.{name}.command: there is no {program_name}");
        }
    }
    Ok(())
}

/// The file that was checked.
pub fn check(config: &Config) -> Result<&Path> {
    let file =
        config.file.as_ref().context("no configuration was found; `sandcastle init` writes one")?;
    usable(config).with_context(|| file.display().to_string())?;
    Ok(file)
}

/// Each capability that asks a model, and why its provider will not enforce the schema, if not.
pub fn enforcement(config: &Config) -> impl Iterator<Item = (&String, Option<String>)> {
    config.capabilities.iter().filter_map(|(name, capability)| {
        let (model, schema) = capability.model.as_ref().zip(capability.schema.as_ref())?;
        Some((name, providers::Format::json(&config.models[model], schema).unenforced()))
    })
}

/// Why a server that enforces schemas will not enforce this capability's, if it will not.
pub(crate) fn lost_enforcement(config: &Config, capability: &Capability) -> Option<String> {
    let model = &config.models[capability.model.as_ref()?];
    let enforces = matches!(model.schema_mode, SchemaMode::Strict | SchemaMode::Grammar);
    providers::Format::json(model, capability.schema.as_ref().filter(|_| enforces)?).unenforced()
}
