//! `--out`: a batch's rows become a file. Only a run that is whole replaces an older one.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::{Result, anyhow};
use ipc::job::{Code, Outcome};
use ipc::supervisor::Older;
use report::{Field, Format, Output};
use service::journal::FULL_DISK_ADVICE;
use service::sources::files::{Batch, Opened, Row, Sink};

use crate::run::{Ended, run_batch};

/// Where a command's file went.
pub struct Written {
    named: PathBuf,
    /// If an older file was kept: the new one, and the reason.
    beside: Option<(PathBuf, &'static str)>,
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |path: &Path| untrusted::line(&path.to_string_lossy());
        let named = shown(&self.named);
        match &self.beside {
            None => write!(f, "Wrote {named}"),
            Some((path, reason)) => {
                let path = shown(path);
                write!(f, "Left {named} as it was, since {reason}. This run's rows are in {path}")
            }
        }
    }
}

/// With a `shortfall`, an older file is kept.
pub(crate) fn publish(
    batch: &Batch,
    file: &File,
    named: &Path,
    shortfall: Option<&'static str>,
) -> io::Result<Written> {
    let older = if shortfall.is_some() { Older::Kept } else { Older::Replaced };
    let other_name = batch.engine.supervisor.publish_output(file, older)?;
    let beside = other_name.map(|name| named.with_file_name(name)).zip(shortfall);
    Ok(Written { named: named.into(), beside })
}

/// `lacks_input` says that the command line names something that is missing or holds no file.
pub(crate) fn write(
    batch: Batch,
    opened: &Opened,
    (path, format): (&Path, Format),
    lacks_input: bool,
    sink: &mut dyn Sink,
) -> Result<Option<Ended>> {
    let draft = Draft(&batch.config.data_dir);
    let output = Output::new(format, draft.0, fields(&batch), batch.input_table(opened))?;
    let mut writing = Writing { output, draft, tally: Tally::default(), is_broken: false, sink };
    let Some(mut ended) = run_batch(batch, opened, &mut writing) else { return Ok(None) };
    let Writing { output, tally, is_broken, .. } = writing;
    if tally.rows == 0 && !ended.is_early() {
        ended.fault = Some(anyhow!("the input holds no job, so nothing was written"));
    }
    if tally.rows == 0 || is_broken {
        return Ok(Some(ended));
    }

    let shortfall = (lacks_input.then_some("an input is missing or empty"))
        .or(tally.shortfall(&batch))
        .or(ended.is_early().then_some("this run ended early"));
    let file = output.finish().map_err(|error| draft.explain(error));
    match file.and_then(|file| publish(&batch, &file, path, shortfall)) {
        Ok(written) => ended.written = Some(written),
        Err(error) => ended.fault = Some(error.into()),
    }
    Ok(Some(ended))
}

fn fields(batch: &Batch) -> Vec<Field> {
    let capability = batch.engine.capability(batch.capability).expect("the batch's is configured");
    let schema = &capability.result_schema;
    let field = |path: Vec<String>| Field { is_numeric_text: schema.is_numeric_text(&path), path };
    schema.columns().into_iter().map(field).collect()
}

/// The folder in which the output is put together.
#[derive(Clone, Copy)]
struct Draft<'a>(&'a Path);

impl Draft<'_> {
    fn explain(self, error: io::Error) -> io::Error {
        let folder = self.0.display();
        io::Error::other(format!(
            "the output cannot be put together in {folder}: {error}. If that disk is full, {FULL_DISK_ADVICE}"
        ))
    }
}

/// How a run's rows came out.
#[derive(Default)]
pub(crate) struct Tally {
    rows: u64,
    good: u64,
    /// Those that failed by no fault of their content.
    unanswered: u64,
    is_over_budget: bool,
}

impl Tally {
    pub(crate) fn note(&mut self, row: &Row) {
        self.rows += 1;
        match row.result.as_ref().map(|result| &result.outcome) {
            Some(Outcome::Ok(_)) => self.good += 1,
            Some(Outcome::Failed { error }) => match error.code {
                Code::OverLimit => self.is_over_budget = true,
                Code::ProviderError | Code::EgressRefused => self.unanswered += 1,
                _ => {}
            },
            None => {}
        }
    }

    /// Why these rows must not replace an older file, if they must not.
    pub(crate) fn shortfall(&self, batch: &Batch) -> Option<&'static str> {
        if self.good == 0 {
            Some("this run has no good row")
        } else if self.is_over_budget {
            Some("this run's budget ran out")
        } else if self.unanswered > self.good {
            Some("the model left most jobs unanswered")
        } else {
            (batch.limit == Some(self.rows)).then_some("this run ended at --limit")
        }
    }
}

/// Writes each row to the output, and shows it to another sink.
struct Writing<'a> {
    output: Output,
    draft: Draft<'a>,
    tally: Tally,
    /// Whether a row could not be written.
    is_broken: bool,
    sink: &'a mut dyn Sink,
}

impl Sink for Writing<'_> {
    fn begin(&mut self, total: Option<u64>) {
        self.sink.begin(total);
    }

    fn is_table(&self) -> bool {
        self.output.is_table()
    }

    fn row(&mut self, row: &Row) -> io::Result<()> {
        self.tally.note(row);
        if let Err(error) = self.output.add(row.result.as_ref(), &row.carried) {
            self.is_broken = true;
            return Err(self.draft.explain(error));
        }
        self.sink.row(row)
    }

    fn recognising(&mut self, progress: Option<String>) {
        self.sink.recognising(progress);
    }

    fn waiting(&mut self, cause: Option<&str>) {
        self.sink.waiting(cause);
    }

    fn stopping(&mut self, answers: usize) {
        self.sink.stopping(answers);
    }

    fn is_closed(&self) -> bool {
        false
    }
}
