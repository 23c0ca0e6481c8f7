use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::Result;
use app::core::{Style, Task, supervise};
use app::run::Options;
use app::{Links, Status};
use config::Config;
use indicatif::ProgressBar;
use ipc::job::{JobResult, Outcome};
use rustix::event::{PollFd, PollFlags, poll};
use service::sources::files::Sink;

use crate::args::Run;
use crate::output::{self, Terminal};

/// Without a progress line, a wait is mentioned once it has lasted this long.
const LONG_WAIT: Duration = Duration::from_secs(3);

pub fn run(config: Config, arguments: Run) -> Result<Status> {
    let Run { capability, model, price, files, jsonl, jobs, max_usd, verbose } = arguments;
    let style = Style { json: true, watched: output::is_watched() && !verbose };
    let options = Options { capability, model, price, files, jsonl, jobs, max_usd, verbose };
    supervise(app::run::prepare(config, options, &Terminal)?, Task::Run, style, &Terminal)
}

/// In the core.
pub fn perform(task: app::run::Task, Style { watched, .. }: Style, links: Links) -> Result<Status> {
    let mut printer = Printer {
        watched,
        bar: ProgressBar::hidden(),
        ok: 0,
        failed: 0,
        usd: 0.0,
        wait: None,
        mentioned: Vec::new(),
    };
    let ended = task.run(links, &mut printer);
    printer.bar.finish_and_clear();
    let Some(ended) = ended? else { return Ok(Status::CLOSED_PIPE) };
    for model in ended.paused_models {
        output::note(format!(
            "sandcastle: warning: the model {model} billed more than its worst case, so a budget may have been passed; it was not asked again"
        ));
    }
    if let Some(error) = &ended.given_up {
        output::note(format!("sandcastle: no more requests were sent: {}", error.in_full()));
    }
    let summary = match ended.never_started {
        0 => printer.summary(),
        count => format!("{}; {} never started", printer.summary(), output::count(count, "job")),
    };
    if ended.stopped {
        output::note(format!("sandcastle: stopped: {summary}"));
    } else if ended.never_started > 0 || printer.watched && printer.ok + printer.failed > 1 {
        output::note(summary);
    } else if printer.ok + printer.failed == 0 && ended.fault.is_none() {
        output::note("sandcastle: the input holds no job");
    }
    ended.fault.map_or(Ok(()), Err)?;
    Ok(if printer.failed == 0 { Status::DONE } else { Status::FAILED })
}

struct Printer {
    /// Whether a person is looking at stderr.
    watched: bool,
    bar: ProgressBar,
    ok: u64,
    failed: u64,
    usd: f64,
    /// What jobs wait for, and since when.
    wait: Option<(String, Instant)>,
    mentioned: Vec<String>,
}

impl Printer {
    fn summary(&self) -> String {
        format!("{} ok, {} failed, ${:.6}", self.ok, self.failed, self.usd)
    }

    fn redraw(&self) {
        self.bar.set_message(self.summary());
        let wait = self.wait.as_ref().map(|(cause, _)| format!("\nwaiting: {cause}"));
        self.bar.set_prefix(wait.unwrap_or_default());
    }
}

impl Sink for Printer {
    fn waiting(&mut self, cause: Option<&str>) {
        let since = self.wait.as_ref().map_or_else(Instant::now, |&(_, since)| since);
        self.wait = cause.map(|cause| (cause.into(), since));
        self.redraw();
        if let Some(cause) = cause
            && self.bar.is_hidden()
            && since.elapsed() >= LONG_WAIT
            && !self.mentioned.iter().any(|it| it == cause)
        {
            self.mentioned.push(cause.into());
            output::note(format!("sandcastle: waiting: {cause}"));
        }
    }

    fn is_closed(&self) -> bool {
        let stdout = io::stdout();
        let mut fds = [PollFd::new(&stdout, PollFlags::empty())];
        poll(&mut fds, Some(&Default::default())).is_ok()
            && fds[0].revents().contains(PollFlags::ERR)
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
        self.redraw();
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
