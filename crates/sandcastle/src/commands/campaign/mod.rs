mod answers;
mod options;
mod progress;
mod summary;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use app::campaign::check::Checked;
use app::campaign::questions::{self, Answer, Junit};
use app::campaign::{Outcome, Task, assign, read};
use app::core::{self, Style};
use app::{Console, Links, Status};
use config::Config;
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;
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
            (Task::Run(assign::assign(config, options::of_run(run), &mut plan, &Terminal)?), format)
        }
        CampaignCommand::Calibrate(format) => (Task::Calibrate, format),
        CampaignCommand::Validate { old, new, format } => (Task::validate(&old, &new)?, format),
        CampaignCommand::Report { folder, out } => return report(config, &folder, out),
        CampaignCommand::Check(options) => {
            let checked = app::campaign::check::check(config, &options.folder)?;
            show_check(&checked, options.format)?;
            let Some(folder) = options.dump_inputs else { return Ok(Status::DONE) };
            (Task::dump(config, checked.campaign, &folder)?, options.format)
        }
    };
    let launch = app::campaign::prepare(config, task, plan, &Terminal)?;
    let status = core::supervise(launch, core::Task::Campaign, Style { json, watched }, &Terminal)?;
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

fn show_check(checked: &Checked, format: Format) -> io::Result<()> {
    let Checked { campaign, attempts, scanner_ready, notes } = checked;
    output::print(match format.json {
        true => untrusted::json::line(
            &json!({"campaign": campaign.name, "valid": true, "attempts": attempts, "scanner_ready": scanner_ready}),
        ),
        false => format!(
            "{} is valid: up to {}",
            untrusted::line(&campaign.name),
            output::count(attempts, "attempt")
        ),
    })?;
    notes.iter().for_each(|note| output::note(untrusted::line(note)));
    Ok(())
}

/// In the core.
pub fn perform(task: Task, style: Style, links: &Links) -> Result<Status> {
    let scans = match task {
        Task::Question(_) if style.watched => output::progress(None, "scans"),
        _ => ProgressBar::hidden(),
    };
    let mut progress = Progress::new(style);
    let outcome = task.run(links, &mut progress, &|more| scans.inc(more as u64));
    [scans, progress.bar].iter().for_each(ProgressBar::finish_and_clear);
    let json = style.json;
    match outcome? {
        Outcome::Ran { too_many_errors: true } => return Ok(Status::FAILED),
        Outcome::Ran { too_many_errors: false } => {}
        Outcome::Answered(answer) => match *answer {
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
        Outcome::Dumped { folder, written, older } => {
            let written = output::count(written, "file");
            output::note(untrusted::line(&format!("wrote {written} to {}", folder.display())));
            if older > 0 {
                Terminal.warn(&format!("it also holds {}", output::count(older, "older file")));
            }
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
