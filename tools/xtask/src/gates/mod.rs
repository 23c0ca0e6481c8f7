//! Rules on what the code may do, checked on its syntax tree and its dependency graph.

mod forge;
mod network;
mod process;
mod sql;
mod syntax;
mod tree;

use std::path::Path;

use anyhow::Result;

use self::tree::Tree;
use crate::repository::{self, Source, rust_sources, sources};
use crate::workspace::Workspace;

const ADAPTER: &str = "pkgbuild/scanner/adapter";
const UNSAFE_CRATE: &str = "sys";

pub fn check(root: &Path) -> Result<Vec<String>> {
    let mut findings = rust(&rust_sources(root)?, &Workspace::load(root)?)?;
    findings.extend(python(root, &sources(root, ADAPTER, "py")?)?);
    Ok(findings)
}

fn rust(sources: &[Source], workspace: &Workspace) -> Result<Vec<String>> {
    let tree = Tree::new(sources, workspace)?;
    let mut findings = [
        process::check(&tree),
        network::check(&tree, workspace),
        sql::check(&tree, workspace),
        forge::check(&tree, workspace),
    ]
    .concat();
    for file in tree.files.iter().filter(|file| file.crate_name() != UNSAFE_CRATE) {
        let report = |&line| file.finding(line, "unsafe", "this belongs in crates/sys");
        findings.extend(file.facts.unsafe_lines.iter().map(report));
    }
    for file in tree.shipped() {
        let report = |&line| file.finding(line, "gates", "cannot follow #[path] or include!");
        findings.extend(file.facts.inclusions.iter().map(report));
    }
    findings.sort();
    findings.dedup();
    Ok(findings)
}

fn python(root: &Path, sources: &[Source]) -> Result<Vec<String>> {
    let files: Vec<_> = sources.iter().map(|source| [&source.path, &source.text]).collect();
    let arguments = ["-I", "-c", include_str!("adapter.py")];
    let printed = repository::run(root, "python3", &arguments, &serde_json::to_vec(&files)?)?;
    Ok(serde_json::from_slice(&printed)?)
}

#[cfg(test)]
mod tests;
