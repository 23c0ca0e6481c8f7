use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::output;
use crate::status::Status;

const STARTER: &str = include_str!("starter/sandcastle.toml");
const SCHEMA: &str = include_str!("starter/triage.schema.json");

/// The starter's hosted models, each with the variable that holds its key.
const HOSTED: [(&str, &str); 2] = [("claude", "ANTHROPIC_API_KEY"), ("gpt", "OPENAI_API_KEY")];

pub fn init(file: Option<&Path>) -> Result<Status> {
    let quoted = |file: &Path| format!("'{}'", file.to_string_lossy().replace('\'', r"'\''"));
    let option = file.map(|file| format!(" --config {}", quoted(file))).unwrap_or_default();
    let file = file.unwrap_or(config::FILE_NAME.as_ref());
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
        && let Err(error) = super::trust::approve(file)
    {
        output::note(format!("sandcastle: warning: it is not trusted yet: {error:#}"));
    }
    let needs =
        hosted.map_or("needs a model; see the file".into(), |(_, key)| format!("uses {key}"));
    output::note(format!(
        "Wrote {}. Try:\n  echo hello | sandcastle{option} run echo\n  echo 'I was charged twice.' | sandcastle{option} run triage    # {needs}",
        file.display()
    ));
    Ok(Status::DONE)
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
