//! `sandcastle trust`, and the check that every other command makes of `./sandcastle.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use config::{Approvals, Config, Grant, Search};

use crate::Console;

const UNRECORDED: &str = "cannot record the approval (a file that --config names needs none)";

fn approvals() -> Result<Approvals> {
    let folder = config::own_folder().context("set HOME or XDG_CONFIG_HOME, or pass --config")?;
    Ok(Approvals::in_folder(&folder))
}

/// Each grant on an indented line of its own.
pub fn listed(grants: &[Grant]) -> String {
    grants.iter().map(|grant| format!("\n  {grant}")).collect()
}

/// Approves all that `file` grants, and returns what of that is not usual.
pub fn approve(file: &Path) -> Result<Vec<Grant>> {
    let file = std::path::absolute(file)?;
    let grants =
        config::load(Some(&file), Search::SkipWorkingFolder).inspect(hide_secrets)?.grants();
    approvals()?.approve(&file, &grants).context(UNRECORDED)?;
    Ok(grants.into_iter().filter(|grant| !grant.is_usual()).collect())
}

/// The file that is trusted now, and what it grants.
pub fn trust(explicit: Option<&Path>) -> Result<(PathBuf, Vec<Grant>)> {
    let here = Path::new(config::FILE_NAME);
    let file = explicit.unwrap_or(here);
    if file.file_name() != here.file_name() {
        bail!("only a file named {} is ever found by itself, and so needs trust", here.display());
    }
    Ok((std::path::absolute(file)?, approve(file)?))
}

/// The configuration, once the user has approved what it grants.
pub fn load(explicit: Option<&Path>, console: &dyn Console) -> Result<Config> {
    load_approved(explicit, console).inspect(hide_secrets)
}

/// A `secrets_dir` that holds the configuration is the project itself.
fn hide_secrets(config: &Config) {
    if !config.file.as_ref().is_some_and(|file| file.starts_with(&config.secrets_dir)) {
        untrusted::folder::hide_from_git(&config.secrets_dir);
        config::projects::mark_secrets(&config.secrets_dir);
    }
}

fn load_approved(explicit: Option<&Path>, console: &dyn Console) -> Result<Config> {
    let search = Search::WorkingFolder;
    let config = config::load(explicit, search)?;
    let Some(file) = config::found_here(explicit, search) else { return Ok(config) };
    let approvals = approvals().with_context(|| format!("{file:?} is not trusted"))?;
    let grants = config.grants();
    let lacking = approvals.lacking(&file, grants.clone());
    if lacking.is_empty() {
        // If this fails, the next change to the file needs an approval, whatever it is.
        let _ = approvals.add_missing_terms(&file, &grants);
        return Ok(config);
    }
    let what = match approvals.knows(&file) {
        true => "has changed, or a variable that it uses has, and is not trusted with",
        false => "is not trusted. It asks for",
    };
    let request = format!("{file:?} {what}:{}", listed(&lacking));
    match console.confirm(&format!("{request}\nTrust it?")) {
        Some(true) => approvals.approve(&file, &grants).context(UNRECORDED)?,
        Some(false) => bail!("{file:?} stays untrusted"),
        None => bail!("{request}\nIf you agree, run `sandcastle trust`."),
    }
    Ok(config)
}

/// Only the top-level keys and `[box]`: enough to find the journal while a capability's files are missing.
pub fn load_top(explicit: Option<&Path>, console: &dyn Console) -> Result<Config> {
    let config = config::load_top(explicit, Search::WorkingFolder)?;
    match config::found_here(explicit, Search::WorkingFolder) {
        Some(file) if !is_approved(&file, &config) => load_approved(explicit, console),
        _ => Ok(config),
    }
}

/// The whole configuration or, with a warning, as much as [`load_top`] reads.
pub fn load_or_top(explicit: Option<&Path>, console: &dyn Console) -> Result<Config> {
    load(explicit, console).or_else(|error| {
        console.note(&format!("sandcastle: warning: {}", error.downcast::<config::Error>()?));
        load_top(explicit, console)
    })
}

/// `exec` is meant for strangers' folders, so there it goes on without their file.
pub fn load_for_exec(explicit: Option<&Path>, console: &dyn Console) -> Result<Config> {
    let load = |search| Ok(config::load_top(explicit, search)?);
    let Some(file) = config::found_here(explicit, Search::WorkingFolder) else {
        return load(Search::WorkingFolder);
    };
    if approvals().is_ok_and(|approvals| approvals.knows(&file)) {
        let config = load(Search::WorkingFolder)?;
        if is_approved(&file, &config) {
            return Ok(config);
        }
    }
    console.note(&format!(
        "sandcastle: {file:?} is ignored, because it is not trusted; `sandcastle trust` approves it"
    ));
    load(Search::SkipWorkingFolder)
}

fn is_approved(file: &Path, config: &Config) -> bool {
    approvals().is_ok_and(|approvals| approvals.lacking(file, config.grants()).is_empty())
}
