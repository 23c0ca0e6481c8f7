//! `sandcastle eval`: capabilities scored against a table's labels.

mod page;
mod score;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use config::Config;
use serde::{Deserialize, Serialize};
use service::sources::files::{Batch, Row, Sink};

use self::score::Scorer;
pub use self::score::{Comparison, Field, Score};
use crate::out::{self, Tally, Written};
use crate::run::{self, Ended, Options, Work};
use crate::{Console, Launch, Links};

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub(crate) work: Work,
    /// Each field of the result, with the column of its labels.
    expect: Vec<(String, String)>,
    report: Option<PathBuf>,
    pub fail_below: Option<f64>,
}

#[derive(Serialize)]
pub struct Evaluation {
    pub capabilities: Vec<Score>,
    /// Each later capability against the first.
    pub comparisons: Vec<Comparison>,
    #[serde(skip)]
    pub report: Option<Written>,
}

pub fn prepare(
    config: Config,
    mut options: Options,
    expect: Vec<(String, String)>,
    (report, fail_below): (Option<PathBuf>, Option<f64>),
    console: &dyn Console,
) -> Result<Launch<Box<Task>>> {
    let content =
        Vec::from_iter(options.input.columns.content.iter().map(|it| ipc::table::fold(it)));
    for (field, column) in &expect {
        let is_sent = content.contains(&ipc::table::fold(column));
        ensure!(!is_sent, "the model would see its labels: {column} is also a --column");
        options.capabilities.iter().try_for_each(|name| path(&config, name, field).map(drop))?;
        options.input.columns.labels.push(column.clone());
    }
    let Launch { host, plan, task: work } =
        run::prepare_work(config, options, report.as_deref(), true, console)?;
    Ok(Launch { host, plan, task: Task { work, expect, report, fail_below }.into() })
}

/// Where a capability's result has this field.
fn path(config: &Config, capability: &str, field: &str) -> Result<Vec<String>> {
    let schema = run::find(config, capability)?.result_schema.as_ref();
    let columns = schema.map(schema::Schema::compile).transpose()?.map(|it| it.columns());
    let wanted = Vec::from_iter(field.split('.').map(String::from));
    match columns.filter(|columns| !columns[0].is_empty()) {
        None => Ok(if field == "result" { Vec::new() } else { wanted }),
        Some(columns) => {
            let names = Vec::from_iter(columns.iter().map(|path| path.join(".")));
            let at = names.iter().position(|name| name == field);
            let missing =
                || format!("{capability} has no field {field}; it has {}", names.join(", "));
            Ok(columns[at.with_context(missing)?].clone())
        }
    }
}

impl Task {
    /// The error is how the batch ended that kept the scores from being whole.
    pub fn run(&self, links: Links, sink: &mut dyn Sink) -> Result<Result<Evaluation, Ended>> {
        self.work.with_batch(links, true, |batch, opened| {
            let (mut scores, mut shortfall) = (Vec::new(), None);
            for capability in &self.work.capabilities {
                let fields = self.expect.iter().map(|(field, column)| {
                    Ok((field.clone(), path(batch.config, capability, field)?, column.clone()))
                });
                let scorer = Scorer::new(fields.collect::<Result<_>>()?);
                let mut scoring = Scoring { scorer, tally: Tally::default(), sink };
                let ended = run::run_batch(Batch { capability, ..batch }, opened, &mut scoring);
                let ended = ended.unwrap_or_default();
                if ended.is_early() || scoring.scorer.is_over_budget {
                    return Ok(Err(ended));
                }
                shortfall = shortfall.or(scoring.tally.shortfall(&batch));
                scores.push(scoring.scorer.finish(capability));
            }
            ensure!(scores[0].total > 0, "no row has a label");
            let comparisons = scores[1..].iter().map(|it| Comparison::of(it, &scores[0])).collect();
            let mut evaluation = Evaluation { capabilities: scores, comparisons, report: None };
            if let Some(path) = &self.report {
                let mut file = tempfile::tempfile_in(&batch.config.data_dir)?;
                file.write_all(page::render(&evaluation)?.as_bytes())?;
                evaluation.report = Some(out::publish(&batch, &file, path, shortfall)?);
            }
            Ok(Ok(evaluation))
        })
    }
}

struct Scoring<'a> {
    scorer: Scorer,
    tally: Tally,
    sink: &'a mut dyn Sink,
}

impl Sink for Scoring<'_> {
    fn begin(&mut self, total: Option<u64>) {
        self.sink.begin(total);
    }

    fn is_table(&self) -> bool {
        false
    }

    fn row(&mut self, row: &Row) -> io::Result<()> {
        self.scorer.add(row);
        self.tally.note(row);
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
