use std::io::{self, IsTerminal};

use anyhow::Result;
use app::core::{Style, Task, supervise};
use app::run::Options;
use app::{Links, Status};
use config::Config;
use indicatif::ProgressBar;
use ipc::job::{JobResult, Outcome};
use service::batch::Sink;

use crate::args::Run;
use crate::output::{self, Terminal};

pub fn run(config: Config, arguments: Run) -> Result<Status> {
    let Run { capability, files, jsonl, jobs, max_usd, verbose } = arguments;
    let style = Style { json: true, watched: output::is_watched() && !verbose };
    let options = Options { capability, files, jsonl, jobs, max_usd, verbose };
    supervise(app::run::prepare(config, options, &Terminal)?, Task::Run, style, &Terminal)
}

/// In the core.
pub fn perform(task: app::run::Task, Style { watched, .. }: Style, links: Links) -> Result<Status> {
    let mut printer = Printer { watched, bar: ProgressBar::hidden(), ok: 0, failed: 0, usd: 0.0 };
    let ended = task.run(links, &mut printer);
    printer.bar.finish_and_clear();
    let Some(ended) = ended? else { return Ok(Status::CLOSED_PIPE) };
    for model in ended.paused_models {
        output::note(format!(
            "sandcastle: warning: the model {model} billed more than its worst case, so a budget may have been passed; it was not asked again"
        ));
    }
    if ended.stopped {
        output::note(format!("sandcastle: stopped: {}", printer.summary()));
    } else if printer.ok + printer.failed == 0 {
        output::note("sandcastle: the input holds no job");
    } else if printer.watched && printer.ok + printer.failed > 1 {
        output::note(printer.summary());
    }
    Ok(if printer.failed == 0 { Status::DONE } else { Status::FAILED })
}

struct Printer {
    /// Whether a person is looking at stderr.
    watched: bool,
    bar: ProgressBar,
    ok: u64,
    failed: u64,
    usd: f64,
}

impl Printer {
    fn summary(&self) -> String {
        format!("{} ok, {} failed, ${:.6}", self.ok, self.failed, self.usd)
    }
}

impl Sink for Printer {
    fn wants_total(&self) -> bool {
        self.watched
    }

    fn begin(&mut self, total: Option<u64>) {
        let is_typed = total.is_none() && io::stdin().is_terminal();
        if self.watched && total.is_none_or(|total| total > 1) && !is_typed {
            self.bar = output::progress(total, "jobs");
        }
    }

    fn result(&mut self, result: &JobResult) -> io::Result<()> {
        match result.outcome {
            Outcome::Ok { .. } => self.ok += 1,
            Outcome::Failed { .. } => self.failed += 1,
        }
        self.usd += result.usage.usd;
        self.bar.set_message(self.summary());
        self.bar.inc(1);
        output::print_above(&self.bar, untrusted::json::line(result))?;
        if let Outcome::Failed { error } = &result.outcome
            && error.cause().is_some()
        {
            let id = untrusted::line(&result.id);
            self.bar.suspend(|| output::note(format!("sandcastle: {id}: {}", error.in_full())));
        }
        Ok(())
    }
}
