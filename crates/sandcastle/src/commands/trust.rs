//! `sandcastle trust`, and the check that every other command makes of `./sandcastle.toml`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, bail};
use config::{Approvals, Config, Search};

use crate::output;
use crate::status::Status;

fn approvals() -> Result<Approvals> {
    let folder = config::own_folder().context("set HOME or XDG_CONFIG_HOME, or pass --config")?;
    Ok(Approvals::in_folder(&folder))
}

fn listed(grants: &[String]) -> String {
    grants.iter().map(|grant| format!("\n  {grant}")).collect()
}

/// Approves all that `file` grants, and returns that.
pub fn approve(file: &Path) -> Result<Vec<String>> {
    let file = std::path::absolute(file)?;
    let grants = config::load(Some(&file), Search::SkipWorkingFolder)?.grants();
    approvals()?.approve(&file, &grants).context("cannot record the approval")?;
    Ok(grants)
}

pub fn trust(explicit: Option<&Path>) -> Result<Status> {
    let here = Path::new(config::FILE_NAME);
    let file = explicit.unwrap_or(here);
    if file.file_name() != here.file_name() {
        bail!("only a file named {} is ever found by itself, and so needs trust", here.display());
    }
    let grants = approve(file)?;
    output::print(format!("{:?} is trusted with:{}", std::path::absolute(file)?, listed(&grants)))?;
    Ok(Status::DONE)
}

/// The configuration, once the user has approved what it grants.
pub fn load(explicit: Option<&Path>, search: Search) -> Result<Config> {
    let config = config::load(explicit, search)?;
    let Some(file) = config::found_here(explicit, search) else { return Ok(config) };
    let approvals = approvals().with_context(|| format!("{file:?} is not trusted"))?;
    let grants = config.grants();
    let lacking = approvals.lacking(&file, grants.clone());
    if lacking.is_empty() {
        return Ok(config);
    }
    let what = match approvals.knows(&file) {
        true => "has changed, and is not trusted with",
        false => "is not trusted. It asks for",
    };
    let request = format!("{file:?} {what}:{}", listed(&lacking));
    match ask(&request) {
        Some(true) => approvals.approve(&file, &grants).context("cannot record the approval")?,
        Some(false) => bail!("{file:?} stays untrusted"),
        None => bail!("{request}\nIf you agree, run `sandcastle trust`."),
    }
    Ok(config)
}

/// Only the top-level keys and `[box]`: enough to find the journal while a capability's files are missing.
pub fn load_top(explicit: Option<&Path>) -> Result<Config> {
    let config = config::load_top(explicit, Search::WorkingFolder)?;
    match config::found_here(explicit, Search::WorkingFolder) {
        Some(file) if !is_approved(&file, &config) => load(explicit, Search::WorkingFolder),
        _ => Ok(config),
    }
}

/// `exec` is meant for strangers' folders, so there it goes on without their file.
pub fn load_for_exec(explicit: Option<&Path>) -> Result<Config> {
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
    output::note(format!(
        "sandcastle: {file:?} is ignored, because it is not trusted; `sandcastle trust` approves it"
    ));
    load(Search::SkipWorkingFolder)
}

fn is_approved(file: &Path, config: &Config) -> bool {
    approvals().is_ok_and(|approvals| approvals.lacking(file, config.grants()).is_empty())
}

/// `None` without a terminal. Input that is piped in is a job, never the answer.
fn ask(request: &str) -> Option<bool> {
    io::stderr().is_terminal().then_some(())?;
    let terminal = match io::stdin().is_terminal() {
        true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
        false => File::open("/dev/tty"),
    };
    let mut terminal = terminal.ok()?;
    // What was typed or pasted ahead of the question does not answer it.
    let _ = rustix::termios::tcflush(&terminal, rustix::termios::QueueSelector::IFlush);
    output::note(format!("{request}\nTrust it? [y/N]"));
    let mut answer = [0; 64];
    let length = terminal.read(&mut answer).ok()?;
    Some(matches!(&*answer[..length].trim_ascii().to_ascii_lowercase(), b"y" | b"yes"))
}
