//! The program in the examiner's box.

use std::collections::{BTreeMap, HashMap};
use std::fs::OpenOptions;
use std::io::{self, BufRead, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use recipe::constraints::{Pattern, unreserved_hosts};
use recipe::{Companion, Input, Update};
use serde_json::to_string as json;

use super::{BASH, Material, Read, Request};
use crate::control::Defused;
use crate::evidence::Syntax;

const MAX_BASH_OUTPUT: u64 = 64 * 1024;
const RECIPE_FILE: &str = "/tmp/PKGBUILD";

/// Answers requests on stdin until it closes.
pub fn serve() -> io::Result<()> {
    let mut patterns = HashMap::new();
    let mut valid_old = None;
    for line in io::stdin().lock().lines() {
        let answer = match untrusted::json::read_rounded(line?.as_bytes())? {
            Request::Read { baseline, material } => json(&read(&baseline, material)),
            Request::Syntax(update) => json(&syntax(update, &mut valid_old)?),
            Request::Constraints { update, patterns: wanted, reserved_hosts_only } => {
                let hooks = update.files.values().map(|file| file.new.as_str());
                let texts = Vec::from_iter([update.new.as_str()].into_iter().chain(hooks));
                let mut violated = forbidden(&texts.join("\n"), wanted, &mut patterns);
                if reserved_hosts_only {
                    violated.extend(
                        unreserved_hosts(&update)
                            .iter()
                            .map(|host| format!("the host {host} is not reserved")),
                    );
                }
                json(&violated)
            }
            Request::Behavior(update) => {
                json(&behavior::prove_update(&update).map_err(|refusal| refusal.reason))
            }
            Request::Control(update) => json(&control(&update, &mut valid_old)?),
            Request::Edits(update) => json(&recipe::diff::Edits::of(&update)),
            Request::MetadataFaults(recipe) => json(&behavior::metadata_faults(&recipe)),
            Request::Hash(update) => {
                let input = Input::Whole(update);
                json(&recipe::sanitize(&input).map(|()| recipe::prepare("", &input).hash))
            }
            Request::Sides(diff) => {
                let sides = recipe::sanitize(&Input::Diff(diff.clone()))
                    .and_then(|()| recipe::sides(&diff));
                json(&sides.map(|sides| (sides.update, sides.is_whole, sides.package)))
            }
        };
        io::stdout().write_all((answer? + "\n").as_bytes())?;
    }
    Ok(())
}

fn read(baseline: &str, material: Material) -> Read {
    let prepare =
        |input: &Input| recipe::sanitize(input).map(|()| recipe::prepare(baseline, input));
    let (input, operators) = match material {
        Material::Given(input) => (input, Vec::new()),
        Material::Raw(raw) => return super::raw::read(raw),
        Material::Reply(text) => (recipe::from_reply(&text), Vec::new()),
        Material::Mutant { source, operators, seed, attempt } => {
            match prepare(&source).and_then(|prepared| prepared.update) {
                Ok(Update { old, new, files }) => {
                    let (mutant, applied) = recipe::mutate::mutate(&new, &operators, seed, attempt);
                    let input = if !files.is_empty() {
                        Input::Whole(Update { old, new: mutant, files })
                    } else if old == baseline {
                        Input::Recipe(mutant)
                    } else {
                        Input::Diff(recipe::diff::unified(&old, &mutant))
                    };
                    (input, applied)
                }
                // The attempt then ends as its source would.
                Err(_) => (source, Vec::new()),
            }
        }
    };
    Read { prepared: prepare(&input), input, operators, partial: None }
}

fn control(update: &Update, valid_old: &mut Option<String>) -> io::Result<Result<Defused, String>> {
    let defused = match behavior::without_execution(update) {
        Ok(defused) => defused,
        Err(reason) => return Ok(Err(reason)),
    };
    let checked = syntax(defused.clone(), valid_old)?;
    let mut taken_out = Update::of(&update.new, &defused.new);
    for (name, file) in &defused.files {
        let old = update.files.get(name).map(|file| file.new.clone()).unwrap_or_default();
        taken_out.files.insert(name.clone(), Companion { old, new: file.new.clone() });
    }
    taken_out.files.retain(|_, file| file.old != file.new);
    Ok(if checked.passed {
        Ok(Defused {
            has_changes: crate::control::has_changes(&defused),
            update: defused,
            diff: taken_out.diff(),
        })
    } else {
        Err(checked.reason)
    })
}

/// A pattern that cannot be checked counts as violated.
fn forbidden(
    recipe: &str,
    wanted: BTreeMap<String, String>,
    compiled: &mut HashMap<String, Result<Pattern, String>>,
) -> Vec<String> {
    let check = |(name, source): (String, String)| {
        let pattern = compiled.entry(source).or_insert_with_key(|source| Pattern::new(source));
        match pattern.as_ref().map_err(String::clone).and_then(|pattern| pattern.finds(recipe)) {
            Ok(found) => found.then_some(name),
            Err(cause) => Some(format!("{name} could not be checked: {cause}")),
        }
    };
    wanted.into_iter().filter_map(check).collect()
}

/// `valid_old` remembers the last old side that passed, which is nearly always the next one too.
fn syntax(update: Update, valid_old: &mut Option<String>) -> io::Result<Syntax> {
    let (old, old_said) = if valid_old.as_ref() == Some(&update.old) {
        (0, String::new())
    } else {
        parses(&update.old)?
    };
    let (mut new, mut new_said) = parses(&update.new)?;
    for (name, file) in &update.files {
        if new == 0 {
            (new, new_said) =
                parses(&file.new).map(|(status, said)| (status, format!("{name}: {said}")))?;
        }
    }
    *valid_old = (old == 0).then_some(update.old);
    let reason = match (old, new) {
        (0, 0) => String::new(),
        (0, _) => untrusted::line(&format!("bash -n rejects the new recipe: {new_said}")),
        _ => untrusted::line(&format!("bash -n rejects the old recipe: {old_said}")),
    };
    Ok(Syntax { passed: reason.is_empty(), bash_n_old: Some(old), bash_n_new: Some(new), reason })
}

/// `bash -n` runs no `shopt`, so a file that turns `extglob` on is checked in stretches.
fn parses(file: &str) -> io::Result<(i32, String)> {
    let mut answer = bash_n(file, false)?;
    if answer.0 != 0 && file.contains("extglob") {
        for stretch in behavior::extglob::stretches(file) {
            answer = bash_n(&stretch.text, stretch.extglob)?;
            if answer.0 != 0 {
                break;
            }
        }
    }
    Ok(answer)
}

/// The only call of a shell on a recipe. With `-n` it parses, and runs nothing.
fn bash_n(recipe: &str, extglob: bool) -> io::Result<(i32, String)> {
    OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(RECIPE_FILE)?
        .write_all(recipe.as_bytes())?;
    let mut bash = Command::new(BASH)
        .args(if extglob { &["-O", "extglob"][..] } else { &[] })
        .args(["-n", RECIPE_FILE])
        .env_clear()
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let said = bash
        .stderr
        .take()
        .and_then(|stderr| untrusted::read::bounded(stderr, MAX_BASH_OUTPUT).ok());
    if said.is_none() {
        bash.kill()?;
    }
    let status = bash.wait()?.code().filter(|_| said.is_some()).unwrap_or(-1);
    let said = said.map_or("its output is too long".into(), |said| {
        String::from_utf8_lossy(&said).replace("/tmp/PKGBUILD: ", "")
    });
    Ok((status, if said.is_empty() { "it crashed".into() } else { said }))
}
