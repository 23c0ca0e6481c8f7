//! `sandcastle campaign`. Files are parsed only by a reader, and recipes only in boxes.

mod assign;
mod check;
mod questions;
pub mod read;
mod report;
mod run;
mod summary;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use campaign::{Calibration, Examiner, examiner};
use config::Config;
use plan::Campaign;
use serde::{Deserialize, Serialize};
use supervisor::Plan;

use crate::args::campaigns::CampaignCommand;
use crate::core::{self, Links};
use crate::output;
use crate::status::Status;

/// Twice the sanitizer's cap, so that the sanitizer is what refuses a file somewhat over it.
const MAX_RECIPE_FILE: u64 = 2 * recipe::MAX_DIFF as u64;

#[derive(Serialize, Deserialize)]
pub enum Task {
    Run(run::Task),
    Question(Box<questions::Task>),
    Dump { campaign: Box<Campaign>, folder: PathBuf },
    Validate { old: String, new: String, json: bool },
    Calibrate { json: bool },
}

pub fn dispatch(config: &Config, command: CampaignCommand) -> Result<Status> {
    let mut plan = Plan::default();
    let mut junit = None;
    let task = match command {
        CampaignCommand::Question(question) => {
            let task;
            (task, junit) = questions::gather(config, question, &mut plan)?;
            Task::Question(task.into())
        }
        CampaignCommand::Run(options) => Task::Run(assign::assign(config, options, &mut plan)?),
        CampaignCommand::Calibrate(format) => Task::Calibrate { json: format.json },
        CampaignCommand::Validate { old, new, format } => {
            let read = |path: &Path| {
                untrusted::read::text_file(path, MAX_RECIPE_FILE)
                    .with_context(|| format!("cannot read {}", path.display()))
            };
            Task::Validate { old: read(&old)?, new: read(&new)?, json: format.json }
        }
        CampaignCommand::Report { folder, out } => return report::report(config, &folder, out),
        CampaignCommand::Check(options) => match check::check(config, options)? {
            Some(dump) => dump,
            None => return Ok(Status::DONE),
        },
    };
    let program = supervisor::own_program(examiner::ARGUMENT, examiner::settings())?;
    plan.boxes.insert(
        examiner::ARGUMENT.into(),
        examiner::with_bash(program).map_err(|cause| anyhow!(cause))?,
    );
    let status = core::Task::Campaign(task).supervise(&super::prepare_host(config)?, plan)?;
    junit.map(questions::Junit::deliver).transpose()?;
    Ok(status)
}

impl Task {
    pub fn folders(&self) -> Vec<PathBuf> {
        match self {
            Self::Run(task) => {
                let journals =
                    task.assignments.iter().flat_map(|it| &it.terms).map(|it| &it.data_dir);
                task.assignments.iter().map(|it| &it.out).chain(journals).cloned().collect()
            }
            Self::Question(task) => Vec::from_iter(task.folder.clone()),
            Self::Dump { folder, .. } => vec![folder.clone()],
            Self::Validate { .. } | Self::Calibrate { .. } => Vec::new(),
        }
    }

    pub fn run(self, links: &Links) -> Result<Status> {
        let mut examiner = Examiner::new(&links.supervisor, &links.stop);
        match self {
            Self::Run(task) => {
                let calibrated = Calibration::run(&mut { examiner })?.proof()?;
                return task.run(links, &calibrated);
            }
            Self::Question(task) => {
                return task.run(links, &Calibration::run(&mut { examiner })?.proof()?);
            }
            Self::Dump { campaign, folder } => {
                let written = campaign::dump_inputs(&campaign, &mut examiner, &folder)?;
                output::note(untrusted::line(&format!(
                    "wrote {} to {}",
                    output::count(written, "file"),
                    folder.display()
                )));
                let others = folder.read_dir()?.count().saturating_sub(written);
                if others > 0 {
                    let others = output::count(others, "older file");
                    output::note(format!("sandcastle: warning: it also holds {others}"));
                }
            }
            Self::Validate { old, new, json } => {
                let stages = campaign::stages_of(&mut examiner, &old, new)?;
                output::print(if json {
                    untrusted::json::line(&stages)
                } else {
                    untrusted::json::pretty(&stages)
                })?;
            }
            Self::Calibrate { json } => {
                let outcome = Calibration::run(&mut examiner)?;
                output::print(if json {
                    untrusted::json::line(&outcome)
                } else {
                    summary::calibration(&outcome)
                })?;
                return Ok(if outcome.passed { Status::DONE } else { Status::FAILED });
            }
        }
        Ok(Status::DONE)
    }
}
