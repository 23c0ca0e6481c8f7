//! Rules on what the code may do.
//!
//! Clippy finds each use of a restricted item, under whatever name, and `rules` says where it may
//! stand. cargo-deny holds the dependency graph to `deny.toml`. `tokens` reads what neither of them
//! looks at: a call's arguments.

mod clippy;
mod rules;
mod tokens;

use std::path::Path;

use anyhow::Result;

use crate::repository::{self, Source, rust_sources, sources};

const ADAPTER: &str = "pkgbuild/scanner/adapter";

pub fn check(root: &Path) -> Result<Vec<String>> {
    let mut findings = rust(root, &["--locked"])?;
    findings.extend(bans(root, root, "--locked")?);
    findings.extend(python(root, &sources(root, ADAPTER, "py")?)?);
    Ok(findings)
}

/// `options` are for cargo.
fn rust(workspace: &Path, options: &[&str]) -> Result<Vec<String>> {
    let mut findings = rules::check_uses(workspace, &clippy::uses(workspace, options)?)?;
    for source in rust_sources(workspace)? {
        findings.extend(rules::check_words(&source)?);
    }
    findings.sort();
    findings.dedup();
    Ok(findings)
}

/// What cargo-deny says if `workspace` breaks a ban of the checkout at `root`.
fn bans(root: &Path, workspace: &Path, option: &str) -> Result<Option<String>> {
    let [tool, config] =
        ["scripts/cargo-tool", "deny.toml"].map(|it| root.join(it).display().to_string());
    let arguments = ["deny", option, "--log-level=error", "check", "--config", &config, "bans"];
    let output = repository::attempt(workspace, &tool, &arguments, &[])?;
    Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into()))
}

fn python(root: &Path, sources: &[Source]) -> Result<Vec<String>> {
    let files: Vec<_> = sources.iter().map(|source| [&source.path, &source.text]).collect();
    let arguments = ["-I", "-c", include_str!("adapter.py")];
    let printed = repository::run(root, "python3", &arguments, &serde_json::to_vec(&files)?)?;
    Ok(serde_json::from_slice(&printed)?)
}

#[cfg(test)]
mod tests;
