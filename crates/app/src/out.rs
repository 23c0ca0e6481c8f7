//! `--out` and `--report`: a batch's rows become files. Only a run that is whole replaces an older one.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use anyhow::{Context, Result, anyhow, ensure};
use config::Capability;
use ipc::job::{Code, Outcome};
use ipc::supervisor::Older;
use report::{Format, Layout, Output, Page};
use serde::{Deserialize, Serialize};
use service::journal::FULL_DISK_ADVICE;
use service::sources::files::{Batch, Opened, Row, Sink};

use crate::layout;
use crate::run::{Ended, Task, run_batch};

/// The files that a run writes. Without `out`, its results are printed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outputs {
    out: Option<(PathBuf, Format)>,
    /// The list whose items get a row each.
    rows: Option<String>,
    report: Option<PathBuf>,
}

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

/// `index` counts the command's outputs. With a `shortfall`, an older file is kept.
pub(crate) fn publish(
    batch: &Batch,
    file: &File,
    index: usize,
    named: &Path,
    shortfall: Option<&'static str>,
) -> io::Result<Written> {
    let older = if shortfall.is_some() { Older::Kept } else { Older::Replaced };
    let other_name = batch.engine.supervisor.publish_output(index, file, older)?;
    let beside = other_name.map(|name| named.with_file_name(name)).zip(shortfall);
    Ok(Written { named: named.into(), beside })
}

impl Outputs {
    pub fn new(
        out: Option<PathBuf>,
        rows: Option<String>,
        report: Option<PathBuf>,
    ) -> Result<Self> {
        let format = |path: &PathBuf| {
            Format::of(path).context("--out must end in .csv, .tsv, .xlsx or .jsonl")
        };
        let format = out.as_ref().map(format).transpose()?;
        ensure!(
            rows.is_none() || format.is_some_and(|format| format != Format::Lines),
            "--rows shapes a table; pass --out with a .csv, .tsv or .xlsx file"
        );
        let is_html = |path: &PathBuf| {
            path.extension().is_some_and(|end| {
                end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm")
            })
        };
        ensure!(report.as_ref().is_none_or(is_html), "--report must end in .html");
        // With a forgotten name, the page would replace the first document.
        if let Some(path) = report.as_ref().filter(|path| path.is_file()) {
            let shown = untrusted::line(&path.to_string_lossy());
            let is_free = File::open(path)
                .and_then(Page::may_replace)
                .with_context(|| format!("cannot read {shown}"))?;
            ensure!(
                is_free,
                "--report would replace {shown}, which is no review page; name another file"
            );
        }
        Ok(Self { out: out.zip(format), rows, report })
    }

    pub fn prints(&self) -> bool {
        self.out.is_none()
    }

    pub(crate) fn has_report(&self) -> bool {
        self.report.is_some()
    }

    pub(crate) fn paths(&self) -> Vec<&Path> {
        self.out.iter().map(|(path, _)| path).chain(&self.report).map(PathBuf::as_path).collect()
    }

    /// The path of the list that `rows` names.
    pub(crate) fn list(&self, capability: &Capability) -> Result<Option<Vec<String>>> {
        self.rows
            .as_ref()
            .map(|name| layout::find_list(&capability.compile_result()?, name))
            .transpose()
    }

    fn layout(&self, batch: &Batch, has_evidence: bool) -> Result<Layout> {
        let engine::Capability { config, result_schema, .. } =
            batch.engine.capability(batch.capability).expect("the batch's is configured");
        let list = self.list(config)?;
        let fields = layout::fields(result_schema, list.as_deref());
        Ok(Layout { fields, list, is_reviewed: has_evidence || !config.checks.is_empty() })
    }

    pub(crate) fn write(
        &self,
        batch: Batch,
        opened: &Opened,
        task: &Task,
        sink: &mut dyn Sink,
    ) -> Result<Option<Ended>> {
        let (draft, layout) =
            (Draft(&batch.config.data_dir), self.layout(&batch, task.work.looks_for_evidence())?);
        let output = self
            .out
            .as_ref()
            .map(|(_, format)| Output::new(*format, draft.0, layout, batch.input_table(opened)));
        let rules = &batch.config.capabilities[batch.capability].checks;
        let page = self.report.as_ref().map(|_| Page::new(draft.0, rules.clone()));
        let (output, page, tally) = (output.transpose()?, page.transpose()?, Tally::default());
        let mut writing = Writing { output, page, draft, tally, is_broken: false, sink };
        let Some(mut ended) = run_batch(batch, opened, &mut writing) else { return Ok(None) };
        let Writing { output, page, tally, is_broken, .. } = writing;
        if tally.rows == 0 && !ended.is_early() {
            ended.fault = Some(anyhow!("the input holds no job, so nothing was written"));
        }
        if tally.rows == 0 || is_broken {
            return Ok(Some(ended));
        }

        let shortfall = (task.lacks_input.then_some("an input is missing or empty"))
            .or(tally.shortfall(&batch))
            .or(ended.is_early().then_some("this run ended early"));
        let files = output.map(Output::finish).into_iter().chain(page.map(Page::finish));
        for (index, (file, path)) in files.zip(self.paths()).enumerate() {
            let file = file.map_err(|error| draft.explain(error));
            match file.and_then(|file| publish(&batch, &file, index, path, shortfall)) {
                Ok(written) => ended.written.push(written),
                Err(error) => ended.fault = Some(error.into()),
            }
        }
        Ok(Some(ended))
    }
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

/// Writes each row to the outputs, and shows it to another sink.
struct Writing<'a> {
    output: Option<Output>,
    page: Option<Page>,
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
        self.output.as_ref().is_some_and(Output::is_table)
    }

    fn row(&mut self, row: &Row) -> io::Result<()> {
        self.tally.note(row);
        let result = row.result.as_ref();
        let added = self.output.as_mut().map_or(Ok(()), |output| output.add(result, &row.carried));
        let shown =
            self.page.as_mut().zip(result).map_or(Ok(()), |(page, result)| page.add(result));
        if let Err(error) = added.and(shown) {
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
        self.output.is_none() && self.sink.is_closed()
    }
}
