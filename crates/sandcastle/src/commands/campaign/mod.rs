mod answers;
mod check;
mod options;
mod progress;
mod summary;
mod updates;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use app::campaign::questions::{self, Answer, Junit};
use app::campaign::{Outcome, Task, assign, read};
use app::core::{self, Style};
use app::{Links, Status};
use config::Config;
use indicatif::ProgressBar;
use serde::Serialize;
use supervisor::Plan;

use self::progress::Progress;
use crate::args::Format;
use crate::args::campaigns::CampaignCommand;
use crate::output::{self, Terminal};

pub fn dispatch(config: &Config, command: CampaignCommand) -> Result<Status> {
    let (mut plan, mut junit, mut watched) = (Plan::default(), None, output::is_watched());
    let (task, Format { json }) = match command {
        CampaignCommand::Question(question) => {
            let (options, format) = options::of_question(question);
            let task;
            (task, junit) = questions::gather(config, options, &mut plan, &Terminal)?;
            (Task::Question(task.into()), format)
        }
        CampaignCommand::Run(run) => {
            let format = run.format;
            watched &= !run.verbose;
            let task;
            (task, junit) = assign::assign(config, options::of_run(run), &mut plan, &Terminal)?;
            (Task::Run(task), format)
        }
        CampaignCommand::Calibrate(format) => (Task::Calibrate, format),
        CampaignCommand::Validate { old, new, format } => (Task::validate(&old, &new)?, format),
        CampaignCommand::Report { folder, out } => return report(config, &folder, out),
        CampaignCommand::Check(options) => return check::dispatch(config, options),
    };
    let launch = app::campaign::prepare(config, task, plan, &Terminal)?;
    let status =
        core::supervise(launch, std::convert::identity, Style { json, watched }, &Terminal)?;
    junit.map(Junit::deliver).transpose()?;
    Ok(status)
}

fn report(config: &Config, folder: &Path, out: Option<PathBuf>) -> Result<Status> {
    let page = read::Run::at(config, folder)?.page()?;
    match out.unwrap_or_else(|| folder.join("report.html")) {
        file if file == Path::new("-") => io::stdout().write_all(page.as_bytes())?,
        file => {
            campaign::replace(&file, page)?;
            output::note(untrusted::line(&format!("wrote {}", file.display())));
        }
    }
    Ok(Status::DONE)
}

/// In the core.
pub fn perform(task: Task, style: Style, links: Links) -> Result<Status> {
    let scans = match task {
        Task::Question(_) if style.watched => output::progress(None, "scans"),
        _ => ProgressBar::hidden(),
    };
    let mut progress = Progress::new(style);
    let outcome = task.run(&links, &mut progress, &|more| scans.inc(more as u64));
    [scans, progress.bar].iter().for_each(ProgressBar::finish_and_clear);
    let json = style.json;
    match outcome? {
        Outcome::Ran(ran) => return summary::conclude(&ran, json),
        Outcome::Answered(answer) => match *answer {
            Answer::Scanned(it) => print(json, &*it, updates::scanned)?,
            Answer::Minimised(it) => {
                print(json, &it, updates::minimised)?;
                if it.reduced().next().is_none() {
                    return Ok(Status::FAILED);
                }
            }
            Answer::Benign(it) => print(json, &*it, answers::benign)?,
            Answer::Coverage(it) => print(json, &it, answers::coverage)?,
            Answer::Comparison(it) => print(json, &it, answers::comparison)?,
            Answer::Regression { outcome, fails } => {
                let printed = print(json, &outcome, answers::regression);
                // A reader that stops early must not hide the failure.
                if fails {
                    return Ok(Status::FAILED);
                }
                printed?;
            }
        },
        Outcome::Checked { checked, refused, dumped } => {
            check::show(&checked, Some(&refused), json)?;
            dumped.iter().for_each(check::show_dump);
        }
        Outcome::Stages(it) => print(json, &it, |it| output::print(untrusted::json::pretty(it)))?,
        Outcome::Calibration(it) => {
            print(json, &it, |it| output::print(summary::calibration(it)))?;
            return Ok(if it.passed { Status::DONE } else { Status::FAILED });
        }
    }
    Ok(Status::DONE)
}

fn print<T: Serialize>(json: bool, data: &T, show: fn(&T) -> io::Result<()>) -> io::Result<()> {
    if json { output::print(untrusted::json::line(data)) } else { show(data) }
}
