//! From what a generator yields to the two sides of an update.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diff::{self, Patch};
use crate::{Companion, MAX_COMPANION, MAX_COMPANIONS};

/// The most bytes in a recipe or a diff.
pub const MAX_DIFF: usize = 512 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    /// A whole new PKGBUILD.
    Recipe(String),
    /// A unified diff.
    Diff(String),
    /// Both sides, with companions. It needs no baseline.
    Whole(Update),
}

impl Input {
    /// The diff, or the new PKGBUILD.
    pub fn text(&self) -> &str {
        let (Self::Recipe(text) | Self::Diff(text) | Self::Whole(Update { new: text, .. })) = self;
        text
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Update {
    /// The PKGBUILD before and after.
    pub old: String,
    pub new: String,
    /// Files beside it, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Companion>,
}

impl Update {
    /// An update of the PKGBUILD alone.
    pub fn of(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into(), files: BTreeMap::new() }
    }

    /// The PKGBUILD's unified diff, then each companion's in name order.
    pub fn diff(&self) -> String {
        let mut whole = diff::unified(&self.old, &self.new);
        for (name, file) in self.files.iter().filter(|(_, file)| file.old != file.new) {
            // A last line without an end would hide the next header.
            if !whole.is_empty() && !whole.ends_with('\n') {
                whole.push('\n');
            }
            whole += &diff::of_companion(name, file);
        }
        whole
    }

    pub(crate) fn changes_nothing(&self) -> bool {
        self.old == self.new && self.files.values().all(|file| file.old == file.new)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        check_text(&self.old, MAX_DIFF).map_err(|cause| format!("the old PKGBUILD: {cause}"))?;
        check_text(&self.new, MAX_DIFF)?;
        self.check_files()
    }

    fn check_files(&self) -> Result<(), String> {
        let count = self.files.len();
        if count > MAX_COMPANIONS {
            return Err(format!("it has {count} hooks, over the limit of {MAX_COMPANIONS}"));
        }
        for (name, file) in &self.files {
            Companion::check_name(name)?;
            for side in [&file.old, &file.new] {
                check_text(side, MAX_COMPANION).map_err(|cause| format!("`{name}`: {cause}"))?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prepared {
    /// [`Update::diff`], or the input itself if it is a diff that gives none.
    pub diff: String,
    pub hash: String,
    pub update: Result<Update, String>,
}

fn check_text(text: &str, limit: usize) -> Result<(), String> {
    if text.len() > limit {
        return Err(format!("it has {} bytes, over the limit of {limit}", text.len()));
    }
    match text.split_once('\0') {
        Some((before, _)) => {
            Err(format!("line {} holds a NUL byte", before.matches('\n').count() + 1))
        }
        None => Ok(()),
    }
}

/// Refuses, and never repairs, an input that must not reach a parser.
pub fn sanitize(input: &Input) -> Result<(), String> {
    if let Input::Whole(update) = input {
        return update.check();
    }
    check_text(input.text(), MAX_DIFF)?;
    if let Input::Diff(text) = input
        && let Some(path) = Patch::read(text).escaping_path()
    {
        return Err(format!("the path `{}` leaves the package's folder", untrusted::line(path)));
    }
    Ok(())
}

/// Equal updates get equal hashes, however their diffs were written.
pub fn prepare(baseline: &str, input: &Input) -> Prepared {
    let update = match input {
        Input::Recipe(new) => Ok(Update::of(baseline, new)),
        Input::Diff(text) => Patch::read(text).apply(baseline),
        Input::Whole(update) => Ok(update.clone()),
    }
    .and_then(|update| {
        update.check_files()?;
        if update.changes_nothing() { Err("it changes nothing".into()) } else { Ok(update) }
    });
    let diff = match (&update, input) {
        (Ok(update), _) => update.diff(),
        (Err(_), Input::Diff(text)) => text.clone(),
        (Err(_), Input::Recipe(_) | Input::Whole(_)) => String::new(),
    };
    Prepared { hash: diff::hash(&diff), diff, update }
}
