//! `sandcastle campaign`. Files are parsed only by a reader, and recipes only in boxes.

pub mod assign;
pub mod check;
mod diffs;
mod junit;
pub mod questions;
pub mod read;
pub mod run;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use campaign::{Calibration, Examiner, examiner};
use config::Config;
use sandbox::confine::Part;
use serde::{Deserialize, Serialize};
use supervisor::Plan;

use crate::core::Command;
use crate::{Console, Launch, Links, launch};

/// Twice the sanitizer's cap, so that the sanitizer is what refuses a file somewhat over it.
const MAX_RECIPE_FILE: u64 = 2 * recipe::MAX_DIFF as u64;

#[derive(Serialize, Deserialize)]
pub enum Task {
    Run(run::Task),
    Question(Box<questions::Task>),
    Check { checked: Box<check::Checked>, dump: Option<PathBuf> },
    Validate { old: String, new: String },
    Calibrate,
}

pub enum Outcome {
    /// Each record has gone to the watcher.
    Ran(run::Ran),
    Answered(Box<questions::Answer>),
    Checked {
        checked: Box<check::Checked>,
        refused: Vec<campaign::Refused>,
        dumped: Option<check::Dumped>,
    },
    Stages(Box<campaign::evidence::Stages>),
    Calibration(Calibration),
}

/// `plan` holds the boxes and routes that were gathered for the task.
pub fn prepare(
    config: &Config,
    task: Task,
    mut plan: Plan,
    console: &dyn Console,
) -> Result<Launch<Task>> {
    let program = supervisor::own_program(examiner::ARGUMENT, examiner::settings())?;
    plan.boxes.insert(
        examiner::ARGUMENT.into(),
        examiner::with_bash(program).map_err(|cause| anyhow!(cause))?,
    );
    Ok(Launch { host: launch::prepare_for_programs(config, console)?, plan, task })
}

fn read_recipe(path: &Path) -> Result<String> {
    untrusted::read::text_file(path, MAX_RECIPE_FILE)
        .with_context(|| format!("cannot read {}", path.display()))
}

impl Task {
    pub fn validate(old: &Path, new: &Path) -> Result<Self> {
        Ok(Self::Validate { old: read_recipe(old)?, new: read_recipe(new)? })
    }

    pub fn check(config: &Config, checked: check::Checked, dump: Option<&Path>) -> Result<Self> {
        let dump = dump.map(|folder| launch::writable_folder(config, folder)).transpose()?;
        Ok(Self::Check { checked: checked.into(), dump })
    }

    /// `watcher` follows a run, and `scanned` counts a question's scans.
    pub fn run(
        self,
        links: &Links,
        watcher: &mut dyn run::Watcher,
        scanned: &(dyn Fn(usize) + Sync),
    ) -> Result<Outcome> {
        let mut examiner = Examiner::new(&links.supervisor, &links.stop);
        Ok(match self {
            Self::Run(task) => {
                let calibrated = Calibration::run(&mut { examiner })?.proof()?;
                Outcome::Ran(task.run(links, &calibrated, watcher)?)
            }
            Self::Question(task) => {
                let calibrated = Calibration::run(&mut { examiner })?.proof()?;
                Outcome::Answered(task.run(links, &calibrated, scanned)?.into())
            }
            Self::Check { checked, dump } => {
                let refused = campaign::preview(&checked.campaign, &mut examiner)?;
                let dumped =
                    dump.map(|folder| check::dump(&checked.campaign, &mut examiner, folder));
                Outcome::Checked { dumped: dumped.transpose()?, checked, refused }
            }
            Self::Validate { old, new } => {
                Outcome::Stages(campaign::stages_of(&mut examiner, &old, new)?.into())
            }
            Self::Calibrate => Outcome::Calibration(Calibration::run(&mut examiner)?),
        })
    }
}

impl Command for Task {
    fn part(&self) -> Part {
        let folders = match self {
            Self::Run(task) => {
                let journals =
                    task.assignments.iter().flat_map(|it| &it.terms).map(|it| &it.data_dir);
                let results = task.assignments.iter().map(|it| &it.out);
                results.chain(journals).chain(&task.junit).cloned().collect()
            }
            Self::Question(task) => Vec::from_iter(task.folder.clone()),
            Self::Check { dump, .. } => Vec::from_iter(dump.clone()),
            Self::Validate { .. } | Self::Calibrate => Vec::new(),
        };
        Part::Campaign { folders }
    }
}
