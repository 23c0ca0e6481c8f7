//! `verify`: runs the attacks, and prints what each showed.

use std::path::Path;

use anyhow::Result;
use app::Status;
use config::Config;
use verify::{Outcome, Promise, Report, Stopped};

use crate::args::Format;
use crate::output;

/// A longer observation is cut in the table, and stands whole in the reason below it.
const WIDEST: usize = 44;

pub fn verify(
    config: &Config,
    scanners: Option<&Path>,
    ids: &[String],
    format: Format,
) -> Result<Status> {
    // The bar's thread must not take the signals that the run waits for.
    sys::signal::Signals::stopping()?;
    let ocr_folder = app::reading::ocr_folder()?.map(std::path::absolute).transpose()?;
    let bar = output::progress(Some(0), "trials");
    let outcome = verify::run(config, scanners, ocr_folder, ids, |ended, all| {
        bar.set_length(all as u64);
        bar.set_position(ended as u64);
    });
    bar.finish_and_clear();
    let report = match outcome? {
        Ok(report) => report,
        Err(Stopped(signal)) => return Ok(Status::signal(signal as u8)),
    };
    let printed =
        if format.json { output::print(untrusted::json::line(&report)) } else { show(&report) };
    // A reader that stops early must not hide a broken promise.
    if report.count(Outcome::Broken) > 0 {
        Ok(Status::FAILED)
    } else {
        Ok(printed.map(|()| Status::DONE)?)
    }
}

fn show(report: &Report) -> std::io::Result<()> {
    let head =
        ["PROMISE", "OUTCOME", "ATTACK", "EXPECTED", "OBSERVED", "CONTROL"].map(String::from);
    output::table([head].into_iter().chain(report.promises.iter().flat_map(rows)))?;
    output::print("")?;
    for Promise { id, promise, outcome, reason, .. } in &report.promises {
        if let Some(reason) = reason {
            output::print(format!(
                "{id} {} ({promise}): {}",
                outcome.name(),
                untrusted::line(reason)
            ))?;
        }
    }
    let counts = [Outcome::Held, Outcome::Weaker, Outcome::Broken, Outcome::NotRun]
        .map(|outcome| format!("{} {}", report.count(outcome), outcome.name()));
    output::print(format!(
        "{}; sandcastle {}, {} boxes, Linux {}",
        counts.join(", "),
        report.version,
        report.backend,
        report.kernel
    ))
}

fn rows(promise: &Promise) -> Vec<[String; 6]> {
    let cut = |text: &str| match text.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    };
    if promise.attacks.is_empty() {
        return vec![[promise.id, promise.outcome.name(), "-", "-", "-", "-"].map(cut)];
    }
    let row = |it: &verify::Attack| {
        [promise.id, it.outcome.name(), &it.name, &it.expected, &it.observed, &it.control]
            .map(|cell| cut(if cell.is_empty() { "-" } else { cell }))
    };
    promise.attacks.iter().map(row).collect()
}
