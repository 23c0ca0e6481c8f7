//! `sandcastle config check`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use config::Config;
use supervisor::Egress;

/// Finds what would fail on this machine, in a configuration that reads well.
pub fn usable(config: &Config) -> Result<()> {
    Egress::check_all(config)?;
    for (name, capability) in &config.capabilities {
        for path in capability.directory.iter().chain(&capability.mounts) {
            ensure!(
                sandbox::is_readable_by_others(path),
                "capabilities.{name}: a box runs under another uid and cannot read {path}; run `chmod -R o+rX {path}`",
                path = path.display()
            );
        }
        if let Some(program) = capability.command.iter().flatten().next().map(Path::new)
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
