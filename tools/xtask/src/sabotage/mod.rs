//! Shows that `verify` can fail: takes one lock at a time out of a scratch copy of the sources,
//! builds that, and requires the matching promise to come out `broken`.

mod list;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::list::{REMOVALS, Removal};
use crate::repository::{self, fields, git};

pub const SCANNER: &str = "trustsight==0.25.0";

/// A copy of the sources with a build folder of its own, so that no build without a lock lies
/// where the real one is looked for.
struct Scratch(PathBuf);

impl Scratch {
    fn copy_of(root: &Path) -> Result<Self> {
        let scratch = Self(root.join("target/sabotage"));
        if scratch.0.is_dir() {
            remove_deleted(&scratch.0, root)?;
        }
        let files = git(root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        for file in fields(&files, 0).map(String::from_utf8_lossy) {
            // Writing only what differs keeps the next build short.
            let (copy, Ok(bytes)) = (scratch.0.join(&*file), fs::read(root.join(&*file))) else {
                continue;
            };
            if fs::read(&copy).ok().as_ref() != Some(&bytes) {
                fs::create_dir_all(copy.parent().context("a file has a folder")?)?;
                fs::write(copy, bytes)?;
            }
        }
        fs::write(scratch.0.join("sandcastle.toml"), "data_dir = 'data'\n")?;
        Ok(scratch)
    }

    fn binary(&self) -> String {
        self.0.join("target/debug/sandcastle").display().to_string()
    }

    fn build(&self) -> Result<()> {
        let arguments = ["build", "--locked", "--package=sandcastle", "--target-dir=target"];
        repository::run(&self.0, "cargo", &arguments, &[]).map(drop)
    }

    fn verify(&self, ids: &[&str]) -> Result<Vec<Value>> {
        let arguments = [&["--config=sandcastle.toml", "verify", "--json"], ids].concat();
        let output = repository::attempt(&self.0, &self.binary(), &arguments, &[])?;
        let mut report: Value = serde_json::from_slice(&output.stdout).context("no report")?;
        Ok(serde_json::from_value(report["promises"].take())?)
    }

    /// The attack that noticed the removal.
    fn without(&self, removal: &Removal) -> Result<Option<String>> {
        let file = self.0.join(removal[2]);
        let whole = repository::read(&file)?;
        fs::write(&file, removed(&whole, removal)?)?;
        let promises = self.build().and_then(|()| self.verify(&removal[..1]));
        fs::write(&file, whole)?;
        Ok(promises?.first().and_then(noticed_by))
    }
}

/// Takes out of an earlier copy what the original no longer has. Its build is kept.
fn remove_deleted(copy: &Path, original: &Path) -> Result<()> {
    for entry in fs::read_dir(copy)? {
        let entry = entry?;
        let (path, original) = (entry.path(), original.join(entry.file_name()));
        match (entry.file_type()?.is_dir(), original.exists()) {
            _ if entry.file_name() == "target" => {}
            (true, true) => remove_deleted(&path, &original)?,
            (true, false) => fs::remove_dir_all(path)?,
            (false, true) => {}
            (false, false) => fs::remove_file(path)?,
        }
    }
    Ok(())
}

fn removed(source: &str, &[_, what, file, from, to]: &Removal) -> Result<String> {
    ensure!(source.matches(from).count() == 1, "{what}: {file} must hold `{from}` exactly once");
    Ok(source.replace(from, to))
}

/// A trial that merely broke off does not count: an attack must have seen something else.
fn noticed_by(promise: &Value) -> Option<String> {
    let attacks = promise["attacks"].as_array().filter(|_| promise["outcome"] == "broken")?;
    let attack = attacks.iter().find(|attack| attack["observed"] != attack["expected"])?;
    Some(format!("{}: {:.70}", attack["name"].as_str()?, attack["observed"].as_str()?))
}

/// Tries the removals for these promises, or all.
pub fn run(root: &Path, ids: &[&str]) -> Result<Vec<String>> {
    let chosen =
        Vec::from_iter(REMOVALS.iter().filter(|it| ids.is_empty() || ids.contains(&it[0])));
    ensure!(!chosen.is_empty(), "nothing is listed for {}", ids.join(" "));
    let scratch = Scratch::copy_of(root)?;
    scratch.build()?;
    let add = ["--config=sandcastle.toml", "scanner", "add", SCANNER];
    repository::run(&scratch.0, &scratch.binary(), &add, &[])?;
    for promise in scratch.verify(&Vec::from_iter(chosen.iter().map(|it| it[0])))? {
        let (id, reason) = (&promise["id"], &promise["reason"]);
        ensure!(promise["outcome"] == "held", "{id} is not held even with every lock: {reason}");
    }

    let mut missed = Vec::new();
    for removal @ [id, what, ..] in &chosen {
        match scratch.without(removal).with_context(|| format!("without {what}"))? {
            Some(attack) => println!("{id} broken without {what} ({attack})"),
            None => missed.push(format!("{id} did not notice the removal of {what}")),
        }
    }
    println!("{} of {} removals were caught", chosen.len() - missed.len(), chosen.len());
    for name in crate::release::EXECUTABLES {
        fs::remove_file(Path::new(&scratch.binary()).with_file_name(name))?;
    }
    Ok(missed)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_removal_still_fits_its_file() {
        for removal in REMOVALS {
            let file = repository::this_checkout().join(removal[2]);
            removed(&repository::read(&file).unwrap(), removal).unwrap();
        }
        assert!(removed("", &REMOVALS[0]).is_err());
    }

    #[test]
    fn only_an_attack_that_saw_something_else_counts() {
        let promise = |outcome, expected, observed| json!({"outcome": outcome, "attacks": [{"name": "a", "expected": expected, "observed": observed}]});
        assert_eq!(noticed_by(&promise("broken", "EPERM", "ok")).unwrap(), "a: ok");
        assert_eq!(noticed_by(&promise("broken", "", "")), None);
        assert_eq!(noticed_by(&promise("held", "EPERM", "EPERM")), None);
    }
}
