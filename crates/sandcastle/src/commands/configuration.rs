//! `init`, `trust` and `config check`.

use std::path::Path;

use anyhow::Result;
use app::Status;
use config::Config;
use serde_json::json;

use crate::args::Format;
use crate::output::{self, Terminal};

pub fn init(file: Option<&Path>, provider: Option<&str>) -> Result<Status> {
    let quoted = |file: &Path| format!("'{}'", file.to_string_lossy().replace('\'', r"'\''"));
    let option = file.map(|file| format!(" --config {}", quoted(file))).unwrap_or_default();
    let file = file.unwrap_or(config::FILE_NAME.as_ref());
    let preset = app::init::init(file, provider, &Terminal)?;
    let needs = match preset.is_paid {
        true => format!("uses {}", preset.key_variable),
        false => format!("needs {} with the model {}", preset.name, preset.usual_model),
    };
    output::note(format!(
        "Wrote {}. Try:\n  echo hello | sandcastle{option} run echo\n  echo 'I was charged twice.' | sandcastle{option} run triage    # {needs}",
        file.display()
    ));
    Ok(Status::DONE)
}

pub fn trust(file: Option<&Path>) -> Result<Status> {
    let (file, grants) = app::trust::trust(file)?;
    output::print(format!("{file:?} is trusted with:{}", app::trust::listed(&grants)))?;
    Ok(Status::DONE)
}

pub fn check(config: &Config, format: Format) -> Result<Status> {
    let file = app::check::check(config)?;
    let tables: [(&str, Vec<&String>); 4] = [
        ("destinations", config.destinations.keys().collect()),
        ("models", config.models.keys().collect()),
        ("capabilities", config.capabilities.keys().collect()),
        ("sources", config.sources.keys().collect()),
    ];
    if format.json {
        let mut report = json!({"file": file.to_string_lossy(), "valid": true});
        tables.iter().for_each(|(table, names)| report[table] = json!(names));
        report["schemas"] = app::check::enforcement(config)
            .map(|(name, cause)| {
                (name.clone(), json!({"enforced": cause.is_none(), "cause": cause}))
            })
            .collect();
        output::print(untrusted::json::line(&report))?;
    } else {
        output::print(format!("{} is valid", untrusted::line(&file.to_string_lossy())))?;
        let joined = |names: &[&String]| {
            names.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", ")
        };
        let used = tables.iter().filter(|(_, names)| !names.is_empty());
        output::table(used.map(|(table, names)| [format!("{table}:"), joined(names)]))?;
        for (name, cause) in app::check::enforcement(config) {
            output::print(match cause {
                None => format!("{name}: the provider enforces the schema"),
                Some(cause) => format!(
                    "{name}: the schema is not enforced by the provider, only checked afterwards: {cause}"
                ),
            })?;
        }
    }
    Ok(Status::DONE)
}
