//! Ordinary updates, from a folder of diffs or from a git history.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::survey::{Sample, Surveyor};
use crate::Halt;
use crate::history::{Next, Wanted};
use crate::warm::Warm;

/// How many updates are in memory at once.
const BATCH: usize = 256;
/// Git may pass many commits before it finds the next update.
const GIT_TIME: Duration = Duration::from_secs(600);

#[derive(Clone, Serialize, Deserialize)]
pub enum Corpus {
    /// Each file's name, and its text or why it has none.
    Diffs(Vec<(String, Result<String, String>)>),
    /// `name` is the package of a PKGBUILD at the top.
    Git { name: String, limit: usize, per_commit: usize },
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    pub id: String,
    pub reason: String,
}

/// What was left out of a corpus, or is only partly known.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Caveats {
    /// Updates of which a diff may show only the changed places.
    pub partial: usize,
    pub skipped: Vec<Skipped>,
}

impl Corpus {
    pub(crate) fn in_batches(
        &self,
        surveyor: &Surveyor<'_>,
        mut take: impl FnMut(&[Sample]) -> Result<(), Halt>,
    ) -> Result<Caveats, Halt> {
        let (mut batch, mut caveats) = (Vec::new(), Caveats::default());
        let mut add = |id: String, found: Result<(String, recipe::Update), String>| {
            match found {
                Ok((package, update)) => batch.push(Sample { id, package, update, raw: None }),
                Err(reason) => {
                    caveats.skipped.push(Skipped { id, reason: untrusted::line(&reason) })
                }
            }
            if batch.len() == BATCH { take(&std::mem::take(&mut batch)) } else { Ok(()) }
        };
        match self {
            Self::Diffs(files) => {
                let mut examiner = surveyor.examiner();
                for (name, text) in files {
                    let sides = match text {
                        Ok(text) => examiner.sides(text)?,
                        Err(reason) => Err(reason.clone()),
                    };
                    // As in a history. A scanner would fault the PKGBUILD that is not there.
                    let sides = sides.and_then(|sides| match sides.0.old.is_empty() {
                        true => Err("it is a new package, or does not change the PKGBUILD".into()),
                        false => Ok(sides),
                    });
                    caveats.partial += usize::from(matches!(sides, Ok((_, false, _))));
                    let stem = name
                        .rsplit('/')
                        .next()
                        .and_then(|name| name.split('.').next())
                        .unwrap_or(name);
                    add(
                        name.clone(),
                        sides.map(|(update, _, package)| (package.unwrap_or(stem.into()), update)),
                    )?;
                }
            }
            Self::Git { name, limit, per_commit } => {
                let mut git = Warm::start(surveyor.supervisor, crate::history::ARGUMENT)?;
                for _ in 0..*limit {
                    let next =
                        git.ask(&Wanted { per_commit: *per_commit }, GIT_TIME, surveyor.stop)?;
                    match next.unwrap_or_else(|how| Next::Failed(format!("its reader {how}"))) {
                        Next::End => break,
                        Next::Failed(cause) => {
                            return Err(Halt::Fault(untrusted::line(&format!(
                                "cannot read the history: {cause}"
                            ))));
                        }
                        Next::Update { commit, folder, update } => {
                            // Arch's former layout had each recipe in `NAME/trunk`.
                            let package = folder
                                .rsplit('/')
                                .find(|part| !["", "trunk"].contains(part))
                                .unwrap_or(name);
                            add(
                                format!("{commit:.12} {package}"),
                                update.map(|update| (package.into(), update)),
                            )?;
                        }
                    }
                }
            }
        }
        take(&batch)?;
        Ok(caveats)
    }
}
