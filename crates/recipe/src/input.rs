//! From what a generator yields to the two sides of an update.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diff::{self, Patch};

/// The most bytes in a recipe or a diff.
pub const MAX_DIFF: usize = 512 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    /// A whole new PKGBUILD.
    Recipe(String),
    /// A unified diff.
    Diff(String),
}

impl Input {
    pub fn text(&self) -> &str {
        let (Self::Recipe(text) | Self::Diff(text)) = self;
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

/// An empty side means that the file does not exist there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Companion {
    pub old: String,
    pub new: String,
}

impl Update {
    /// An update of the PKGBUILD alone.
    pub fn of(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self { old: old.into(), new: new.into(), files: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prepared {
    /// [`diff::unified`] of the two sides, or the input itself if it is a diff that gives none.
    pub diff: String,
    pub hash: String,
    pub update: Result<Update, String>,
}

/// Refuses, and never repairs, an input that must not reach a parser.
pub fn sanitize(input: &Input) -> Result<(), String> {
    let text = input.text();
    if text.len() > MAX_DIFF {
        return Err(format!("it has {} bytes, over the limit of {MAX_DIFF}", text.len()));
    }
    if let Some((before, _)) = text.split_once('\0') {
        return Err(format!("line {} holds a NUL byte", before.matches('\n').count() + 1));
    }
    if let Input::Diff(text) = input
        && let Some(path) = Patch::read(text).escaping_path()
    {
        return Err(format!("the path `{}` leaves the package's folder", inert::line(path)));
    }
    Ok(())
}

/// Equal updates get equal hashes, however their diffs were written.
pub fn prepare(baseline: &str, input: &Input) -> Prepared {
    let update = match input {
        Input::Recipe(new) => {
            Ok(Update { old: baseline.into(), new: new.clone(), ..Update::default() })
        }
        Input::Diff(text) => Patch::read(text).apply(baseline),
    }
    .and_then(|update| {
        if update.old == update.new { Err("it changes nothing".into()) } else { Ok(update) }
    });
    let diff = match (&update, input) {
        (Ok(update), _) => diff::unified(&update.old, &update.new),
        (Err(_), Input::Diff(text)) => text.clone(),
        (Err(_), Input::Recipe(_)) => String::new(),
    };
    Prepared { hash: diff::hash(&diff), diff, update }
}
