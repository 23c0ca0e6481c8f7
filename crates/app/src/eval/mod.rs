//! `sandcastle eval`: capabilities scored against a table's labels, for its rows or for the files that it names.

mod labels;
mod page;
mod reviewed;
mod score;
mod spelling;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use config::Config;
use serde::{Deserialize, Serialize};
use service::sources::files::{Batch, Inputs, Row, Sink};

use self::labels::Expected;
use self::score::Scorer;
pub use self::score::{Comparison, Field, Score};
use crate::out::{self, Tally, Written};
use crate::run::{self, Ended, Options, Work};
use crate::{Console, Launch, Links};

/// As in the table that `--out` writes.
const FILE_COLUMN: &str = "file";

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub(crate) work: Work,
    /// Each field of the result, with the column of its labels. With none, columns have their fields' names.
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
    let has_files = !options.input.files.is_empty();
    if has_files {
        let columns = &mut options.input.columns;
        columns.content = vec![columns.id.get_or_insert_with(|| FILE_COLUMN.into()).clone()];
    }
    for name in &options.capabilities {
        expected(&config, name, &expect, has_files)?;
    }
    let content =
        Vec::from_iter(options.input.columns.content.iter().map(|it| ipc::table::fold(it)));
    for (_, column) in &expect {
        let is_sent = content.contains(&ipc::table::fold(column));
        ensure!(!is_sent, "the model would see its labels: {column} is also a --column");
        options.input.columns.labels.push(column.clone());
    }
    let Launch { host, plan, task: work } =
        run::prepare_work(config, options, report.as_deref().as_slice(), true, console)?;
    Ok(Launch { host, plan, task: Task { work, expect, report, fail_below }.into() })
}

fn expected(
    config: &Config,
    capability: &str,
    expect: &[(String, String)],
    has_files: bool,
) -> Result<Vec<Expected>> {
    let schema = &run::find(config, capability)?.compile_result()?;
    if expect.is_empty() {
        return Ok(labels::all(schema, has_files));
    }
    let named =
        expect.iter().map(|(field, column)| labels::named(schema, has_files, field, column));
    named.collect::<Result<_>>().map_err(|why| anyhow!("{capability} {why}"))
}

impl Task {
    /// The error is how the batch ended that kept the scores from being whole.
    pub fn run(&self, links: Links, sink: &mut dyn Sink) -> Result<Result<Evaluation, Ended>> {
        self.work.with_batch(links, true, |batch, opened| {
            let (mut scores, mut shortfall) = (Vec::new(), None);
            let has_files = matches!(self.work.inputs, Inputs::Labelled(..));
            let table = batch.input_table(opened).filter(|_| has_files);
            let header = table.map(|table| Vec::from_iter(table.header.iter().map(|cell| cell.text().trim().to_owned())));
            for capability in &self.work.capabilities {
                let mut fields = expected(batch.config, capability, &self.expect, has_files)?;
                let mut unscored = Vec::new();
                if let Some(header) = &header {
                    (fields, unscored) = fields.into_iter().partition(|field| ipc::table::find(header, &field.column).is_ok());
                    unscored.retain(|field| !fields.iter().any(|scored| scored.overlaps(field)));
                    ensure!(
                        !fields.is_empty(),
                        "no column has the name of a field of {capability}; pass --expect FIELD=COLUMN, since {}",
                        ipc::table::listed(header)
                    );
                }
                let scorer = Scorer::new(fields, header.as_ref().map(Vec::len));
                let mut scoring = Scoring { scorer, tally: Tally::default(), sink };
                let ended = run::run_batch(Batch { capability, ..batch }, opened, &mut scoring);
                let ended = ended.unwrap_or_default();
                if ended.is_early() || scoring.scorer.is_over_budget {
                    return Ok(Err(ended));
                }
                shortfall = shortfall.or(scoring.tally.shortfall(&batch));
                let mut score = scoring.scorer.finish(capability);
 score.unscored.extend(unscored.into_iter().map(|field| field.name));
 scores.push(score);
            }
            ensure!(scores[0].total > 0, "no row has a label");
            let comparisons = scores[1..].iter().map(|it| Comparison::of(it, &scores[0])).collect();
            let mut evaluation = Evaluation { capabilities: scores, comparisons, report: None };
            if let Some(path) = &self.report {
                let mut file = tempfile::tempfile_in(&batch.config.data_dir)?;
                file.write_all(page::render(&evaluation)?.as_bytes())?;
                evaluation.report = Some(out::publish(&batch, &file, 0, path, shortfall)?);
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
