//! What a person sees of a batch: the progress line, and the summary.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use app::run::Ended;
use indicatif::ProgressBar;
use ipc::job::{Code, Outcome};
use service::sources::files::{Row, Sink};

use super::doubts::Doubts;
use super::ocr_progress::OcrProgress;
use crate::output;

/// Without a progress line, a wait is mentioned once it has lasted this long.
const LONG_WAIT: Duration = Duration::from_secs(3);
/// Where results go to a file, so many causes are shown for each code.
const CAUSES_SHOWN: u64 = 3;

pub struct Progress {
    /// Whether a person is looking at stderr.
    watched: bool,
    /// Whether results go to stdout.
    prints: bool,
    bar: ProgressBar,
    /// With those that need review.
    ok: u64,
    pub doubts: Doubts,
    reused: u64,
    failures: BTreeMap<Code, u64>,
    usd: f64,
    /// What jobs wait for, and since when.
    wait: Option<(String, Instant)>,
    mentioned: Vec<String>,
    /// How far OCR is, for the bar, and what shows that without a bar.
    ocr: Option<String>,
    ocr_alone: OcrProgress,
    is_stopping: bool,
}

impl Progress {
    pub fn new(watched: bool, prints: bool) -> Self {
        let (bar, failures, mentioned) = (ProgressBar::hidden(), BTreeMap::new(), Vec::new());
        Self {
            watched,
            prints,
            bar,
            ok: 0,
            doubts: Doubts::default(),
            reused: 0,
            failures,
            usd: 0.0,
            wait: None,
            mentioned,
            ocr: None,
            ocr_alone: OcrProgress::new(watched),
            is_stopping: false,
        }
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().sum()
    }

    fn summary(&self) -> String {
        let reused =
            if self.reused > 0 { format!(" ({} reused)", self.reused) } else { String::new() };
        let results = match self.doubts.results {
            0 => format!("{} ok", self.ok),
            count => format!("{} ok, {count} to review", self.ok - count),
        };
        format!("{results}{reused}, {} failed, ${:.6}", self.failed(), self.usd)
    }

    fn redraw(&self) {
        if !self.bar.is_hidden() {
            self.bar.set_message(self.summary());
            let wait = self.wait.as_ref().map(|(cause, _)| format!("\nwaiting: {cause}"));
            let ocr = self.ocr.as_ref().map(|state| format!("\n{state}"));
            self.bar.set_prefix(String::from_iter(ocr.into_iter().chain(wait)));
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }

    pub fn conclude(&self, ended: &Ended) {
        for model in &ended.overbilling_models {
            output::note(format!(
                "sandcastle: warning: the model {model} billed more than its worst case, so more was reserved for it from then on"
            ));
        }
        if !ended.duplicates.is_empty() {
            let ids = untrusted::line(&ended.duplicates.join(", "));
            output::note(format!("sandcastle: warning: more than one job has the id {ids}"));
        }
        if let Some(error) = &ended.given_up {
            output::note(format!("sandcastle: no more requests were sent: {}", error.in_full()));
        }
        let summary = match ended.never_started {
            0 => self.summary(),
            // Those have their lines, so they are among the failures.
            count if ended.given_up.is_some() && !ended.stopped => {
                format!(
                    "{}, of which {} never started",
                    self.summary(),
                    output::count(count, "job")
                )
            }
            count => format!("{}; {} never started", self.summary(), output::count(count, "job")),
        };
        let (jobs, has_failures) = (self.ok + self.failed(), self.failed() > 0);
        if ended.stopped && ended.fault.is_none() {
            return output::note(format!(
                "sandcastle: stopped: {summary}. The same command goes on from here"
            ));
        } else if jobs == 0 && ended.never_started == 0 {
            if ended.fault.is_none() {
                output::note("sandcastle: the input holds no job");
            }
        } else if ended.never_started > 0
            || !self.prints
            || jobs > 1 && (self.watched || has_failures)
            || self.doubts.results > 0
        {
            output::note(summary);
        }
        self.doubts.lines().for_each(output::note);
        // Where the model was given up, its cause has been named.
        let has_advice = (jobs > 1 || !self.prints) && ended.given_up.is_none();
        for (code, count) in self.failures.iter().filter(|_| has_advice) {
            output::note(format!("  {count} {code}: {}", advice(*code)));
        }
    }
}

fn advice(code: Code) -> &'static str {
    match code {
        Code::ProviderError | Code::Interrupted | Code::Cancelled | Code::ResultErased => {
            "run the same command again; it pays only for these"
        }
        Code::ReplyInvalid => "run it again to ask anew; `sandcastle jobs show ID` has the reply",
        Code::ReplyTruncated => "raise --max-output-tokens or lower `effort`, and run it again",
        Code::ReplyRefused => "the model declined this content; try another with --model",
        Code::NeedsVision => {
            "run `sandcastle ocr install`, or pass --vision with a model that takes images"
        }
        Code::DocumentEncrypted => "pass their passwords with --password-file",
        Code::OverLimit => "raise the budget, and run it again",
        Code::ContentTooLarge => "raise max_content, or split the content",
        Code::InputTooLarge => {
            "each one's `error` names the limit: --max-input, --max-parts or --context"
        }
        Code::BoxMemory | Code::BoxTime | Code::BoxOutput => {
            "raise that limit of the capability's box"
        }
        Code::EgressRefused => "`sandcastle doctor --online` says why",
        Code::BoxProtocol => "mend the program; `sandcastle jobs show ID` has its words",
        Code::ResultInvalid => {
            "mend the program or the schema; `sandcastle jobs show ID` has the result"
        }
        _ => "each one's `error` names the cause; mend the input, and run it again",
    }
}

impl Sink for Progress {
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

    fn recognising(&mut self, progress: Option<String>) {
        if self.bar.is_hidden() {
            self.ocr_alone.show(progress);
        } else {
            self.ocr = progress;
        }
    }

    fn stopping(&mut self, answers: usize) {
        if !std::mem::replace(&mut self.is_stopping, true) && !output::is_closed() {
            let answers = output::count(answers, "answer");
            self.bar.suspend(|| {
                output::note(format!(
                    "sandcastle: stopping; waiting for {answers} that must be paid for anyway. A second Ctrl-C does not wait"
                ));
            });
        }
    }

    fn is_table(&self) -> bool {
        false
    }

    fn is_closed(&self) -> bool {
        output::is_closed()
    }

    fn begin(&mut self, total: Option<u64>) {
        self.clear();
        let is_typed = total.is_none() && io::stdin().is_terminal();
        if self.watched && total.is_none_or(|total| total > 1) && !is_typed {
            self.bar = output::progress(total, "jobs");
        }
    }

    fn row(&mut self, row: &Row) -> io::Result<()> {
        self.ocr_alone.clear();
        let Some(result) = &row.result else { return Ok(()) };
        self.usd += result.usage.usd;
        self.bar.inc(1);
        // A mailbox was counted as one job.
        self.bar.inc_length(u64::from(self.bar.length() < Some(self.bar.position())));
        if let Some(line) = self.prints.then(|| row.line()).flatten() {
            output::print_above(&self.bar, line)?;
        }
        match &result.outcome {
            Outcome::Ok(done) => {
                (self.ok, self.reused) = (self.ok + 1, self.reused + u64::from(done.notes.reused));
                self.doubts.note(&done.notes);
                if let Some(unread) = done.caveat() {
                    let id = untrusted::line(&result.id);
                    self.bar
                        .suspend(|| output::note(format!("sandcastle: warning: {id}: {unread}")));
                }
                // Stored answers take no time, and say nothing of the rest.
                if done.notes.reused && self.reused == self.ok {
                    self.bar.reset_eta();
                }
            }
            Outcome::Failed { error } => {
                let count = self.failures.entry(error.code).or_default();
                *count += 1;
                if self.prints && error.cause().is_some() || !self.prints && *count <= CAUSES_SHOWN
                {
                    let id = untrusted::line(&result.id);
                    self.bar
                        .suspend(|| output::note(format!("sandcastle: {id}: {}", error.in_full())));
                }
            }
        }
        self.redraw();
        Ok(())
    }
}
