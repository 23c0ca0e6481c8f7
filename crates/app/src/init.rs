//! `sandcastle init`.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::{Console, trust};

const STARTER: &str = include_str!("starter/sandcastle.toml");
const SCHEMA: &str = include_str!("starter/triage.schema.json");

/// The starter's hosted models, each with the variable that holds its key.
const HOSTED: [(&str, &str); 2] = [("claude", "ANTHROPIC_API_KEY"), ("gpt", "OPENAI_API_KEY")];

/// Writes the starter, and returns the variable with its model's key, if one is set.
pub fn init(file: &Path, console: &dyn Console) -> Result<Option<&'static str>> {
    let hosted = HOSTED.into_iter().find(|(_, key)| sys::env::has_value(key));
    let model = hosted.map_or("local", |(model, _)| model);
    match create(file, &starter(model)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} already exists, and init never overwrites", file.display())
        }
        other => other.with_context(|| format!("cannot write {}", file.display()))?,
    }
    let schema = file.with_file_name("triage.schema.json");
    match create(&schema, SCHEMA) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        other => other.with_context(|| format!("cannot write {}", schema.display()))?,
    }
    let secrets = file.with_file_name("secrets");
    if DirBuilder::new().mode(0o700).create(&secrets).is_ok() {
        untrusted::folder::hide_from_git(&secrets);
    }
    if file.ends_with(config::FILE_NAME)
        && let Err(error) = trust::approve(file)
    {
        console.warn(&format!("it is not trusted yet: {error:#}"));
    }
    Ok(hosted.map(|(_, key)| key))
}

/// Turns on the lines that are marked `#MODEL#` for this model, and leaves the others as comments.
fn starter(model: &str) -> String {
    let line = |line: &str| match line.strip_prefix('#').and_then(|rest| rest.split_once("# ")) {
        Some((mark, text)) if mark == model => format!("{text}\n"),
        Some(("local" | "claude" | "gpt", text)) => format!("# {text}\n"),
        _ => format!("{line}\n"),
    };
    STARTER.lines().map(line).collect()
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent()
        .map_or(Ok(()), |folder| DirBuilder::new().recursive(true).mode(0o700).create(folder))?;
    OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?
        .write_all(text.as_bytes())
}
