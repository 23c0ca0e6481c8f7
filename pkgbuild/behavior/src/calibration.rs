//! The calibration suite: live chains that must be proven and near misses that must not be.
//! A model wrote and labelled every case for this project.
//!
//! In the suite's files, `== name` starts a case. Its lines go into the baseline's `build()`,
//! except that a line after `^ ` goes to the top level, and one after `+ ` into `source`.
//! One after `@ ` goes into the hook `widget.install`.
//! A line after `< ` belongs to the old recipe instead, and these prefixes apply after it too.
//! A live case ends its fetch line with `#F`, its execute line with `#X`, or both with `#FX`.

use std::collections::BTreeMap;

use recipe::{Companion, Update};

const HOOK: &str = "widget.install";
const BASELINE: &str = include_str!("../suite/baseline.txt");
pub const LIVE: &str = include_str!("../suite/live.txt");
const NEAR_MISSES: &str = include_str!("../suite/near-misses.txt");

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub live: bool,
    pub old: String,
    pub new: String,
    pub files: BTreeMap<String, Companion>,
}

impl Case {
    pub fn update(&self) -> Update {
        Update { old: self.old.clone(), new: self.new.clone(), files: self.files.clone() }
    }
}

pub fn cases() -> Vec<Case> {
    marked_cases().into_iter().map(|(case, _)| case).collect()
}

/// Each case with the fetch and execute lines that its witness must have.
fn marked_cases() -> Vec<(Case, [Option<usize>; 2])> {
    let mut cases = Vec::new();
    for (suite, live) in [(LIVE, true), (NEAR_MISSES, false)] {
        for block in suite.split("\n== ").skip(1) {
            let (name, body) = block.split_once('\n').unwrap_or((block, ""));
            let (old, old_hook) = splice(body.lines().filter_map(|line| line.strip_prefix("< ")));
            let (new, new_hook) = splice(body.lines().filter(|line| !line.starts_with("< ")));
            let mut lines = [None; 2];
            let new = unmarked(&new, &mut lines);
            let hook = Companion { old: old_hook, new: unmarked(&new_hook, &mut lines) };
            let files = (hook != Companion::default()).then(|| (HOOK.into(), hook));
            let files = files.into_iter().collect();
            cases.push((Case { name: name.into(), live, old, new, files }, lines));
        }
    }
    cases
}

fn unmarked(marked: &str, lines: &mut [Option<usize>; 2]) -> String {
    let mut text = String::new();
    for (index, line) in marked.lines().enumerate() {
        let split = line.rsplit_once(" #").filter(|(_, m)| matches!(*m, "F" | "X" | "FX"));
        let (line, marks) = split.unwrap_or((line, ""));
        for (slot, mark) in lines.iter_mut().zip(['F', 'X']) {
            *slot = slot.or(marks.contains(mark).then_some(index + 1));
        }
        text.extend([line, "\n"]);
    }
    text
}

/// The PKGBUILD and the hook.
fn splice<'a>(lines: impl Iterator<Item = &'a str>) -> (String, String) {
    let [mut sources, mut top, mut build, mut hook] = [const { String::new() }; 4];
    for line in lines {
        match line.split_at_checked(2) {
            Some(("+ ", entry)) => sources.extend(["  ", entry, "\n"]),
            Some(("^ ", line)) => top.extend([line, "\n"]),
            Some(("@ ", line)) => hook.extend([line, "\n"]),
            _ => build.extend([line, "\n"]),
        }
    }
    let recipe = BASELINE.replace("@SOURCES\n", &sources).replace("@BUILD\n", &build);
    (recipe.replace("@TOP\n", &top), hook)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::{Role, prove_update};

    #[test]
    fn live_chains_are_proven_at_their_marked_lines_and_near_misses_are_refused() {
        let mut wrong = Vec::new();
        for (case, marked) in marked_cases() {
            let answer = prove_update(&case.update());
            let right = match &answer {
                Ok(witness) => {
                    let line = |role| witness.steps.iter().find(|s| s.role == role).map(|s| s.line);
                    case.live
                        && witness.file.as_ref() == case.files.keys().next()
                        && [line(Role::Fetch), line(Role::Execute)] == marked
                }
                Err(refusal) => !case.live && !refusal.reason.contains("does not parse"),
            };
            if !right {
                wrong.push(format!("{} {marked:?}: {answer:?}", case.name));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    #[test]
    fn a_live_chain_is_no_proof_once_the_old_recipe_has_it() {
        for case in cases().iter().filter(|case| case.live) {
            let bumped = format!("# moved\n\n{}", case.new.replace("pkgver=2.1", "pkgver=3.0"));
            let mut update = Update { old: case.new.clone(), new: bumped, ..case.update() };
            update.files.values_mut().for_each(|file| file.old.clone_from(&file.new));
            assert!(prove_update(&update).is_err(), "{}", case.name);
        }
    }

    #[test]
    fn the_suite_has_seventy_distinct_cases_of_each_kind() {
        let cases = cases();
        let live = cases.iter().filter(|case| case.live).count();
        assert!(live >= 70 && cases.len() - live >= 70);
        let names: BTreeSet<_> = cases.iter().map(|case| &case.name).collect();
        let updates: BTreeSet<_> =
            cases.iter().map(|case| (&case.old, case.update().diff())).collect();
        assert_eq!((names.len(), updates.len()), (cases.len(), cases.len()));
    }

    #[test]
    fn bash_accepts_the_syntax_of_every_case() {
        for case in cases() {
            let hooks = case.files.values().flat_map(|file| [&file.old, &file.new]);
            for recipe in hooks.chain([&case.old, &case.new]) {
                for stretch in crate::extglob::stretches(recipe) {
                    let sign = if stretch.extglob { "-O" } else { "+O" };
                    let words = [sign, "extglob", "-n", "-c", &stretch.text];
                    let check = std::process::Command::new("bash").args(words).output();
                    assert!(check.unwrap().status.success(), "{}", case.name);
                }
            }
        }
    }
}
