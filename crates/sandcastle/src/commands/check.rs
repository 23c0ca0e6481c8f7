use std::path::Path;

use anyhow::{Context, Result, ensure};
use config::Config;
use serde_json::json;
use supervisor::Egress;

use crate::args::Format;
use crate::output;
use crate::status::Status;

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

pub fn check(config: &Config, format: Format) -> Result<Status> {
    let file =
        config.file.as_ref().context("no configuration was found; `sandcastle init` writes one")?;
    usable(config).with_context(|| file.display().to_string())?;
    let tables: [(&str, Vec<&String>); 4] = [
        ("destinations", config.destinations.keys().collect()),
        ("models", config.models.keys().collect()),
        ("capabilities", config.capabilities.keys().collect()),
        ("sources", config.sources.keys().collect()),
    ];
    if format.json {
        let mut report = json!({"file": file.to_string_lossy(), "valid": true});
        tables.iter().for_each(|(table, names)| report[table] = json!(names));
        output::print(untrusted::json::line(&report))?;
    } else {
        output::print(format!("{} is valid", untrusted::line(&file.to_string_lossy())))?;
        let joined = |names: &[&String]| {
            names.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", ")
        };
        let used = tables.iter().filter(|(_, names)| !names.is_empty());
        output::table(used.map(|(table, names)| [format!("{table}:"), joined(names)]))?;
    }
    Ok(Status::DONE)
}
