//! Asks clippy where the items of `clippy.toml`, and `unsafe`, are used outside tests.

use std::path::Path;

use anyhow::{Result, ensure};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

use crate::repository;

const CONFIGURATION: &str = concat!("CLIPPY_CONF_DIR=", env!("CARGO_MANIFEST_DIR"), "/src/gates");
/// No `#[allow]` silences a forced warning.
const LINTS: [&str; 3] = [
    "--force-warn=clippy::disallowed_methods",
    "--force-warn=clippy::disallowed_types",
    "--force-warn=unsafe_code",
];

pub struct Use {
    /// The reason in `clippy.toml`, or `unsafe`.
    pub rule: String,
    pub message: String,
    pub file: String,
    pub line: usize,
    /// Counted from 0.
    pub column: usize,
}

pub fn uses(workspace: &Path, options: &[&str]) -> Result<Vec<Use>> {
    let cargo = [CONFIGURATION, "cargo", "clippy", "--workspace", "--message-format=json"];
    let arguments = [&cargo, options, &["--"], &LINTS].concat();
    let output = repository::attempt(workspace, "env", &arguments, &[])?;
    let mut found = Vec::new();
    for message in Message::parse_stream(&output.stdout[..]) {
        let Message::CompilerMessage(message) = message? else { continue };
        let said = message.message;
        // An entry that names nothing, as after a rename, would guard nothing.
        let is_stale = said.spans.iter().any(|span| span.file_name.ends_with("clippy.toml"));
        ensure!(!is_stale && said.level != DiagnosticLevel::Error, "{said}");
        found.extend(use_in(&said));
    }
    ensure!(output.status.success(), "clippy failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(found)
}

fn use_in(said: &Diagnostic) -> Option<Use> {
    let rule = match said.code.as_ref()?.code.as_str() {
        "unsafe_code" => "unsafe",
        "clippy::disallowed_methods" | "clippy::disallowed_types" => {
            said.children.first().map_or("", |note| &note.message)
        }
        _ => return None,
    };
    let mut span = said.spans.iter().find(|span| span.is_primary)?;
    // What a macro does counts where it is called.
    while let Some(expansion) = &span.expansion {
        span = &expansion.span;
    }
    Some(Use {
        rule: rule.into(),
        message: said.message.clone(),
        file: span.file_name.clone(),
        line: span.line_start,
        column: span.column_start - 1,
    })
}
