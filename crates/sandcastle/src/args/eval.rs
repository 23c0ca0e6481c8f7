//! The arguments of `eval`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueHint};

use super::Format;
use super::batch::{Asking, Question, Reading, Review, Rows};

#[derive(Args)]
#[command(after_help = "\
A row without a label is left out, and a failed job counts as wrong. Stored answers are free.

Examples:
  sandcastle eval triage --table sample.csv --column message --expect category=label
  sandcastle eval triage triage-short --table sample.csv --column message --expect category=label --report eval.html
  sandcastle eval --fields 'vendor, total:number' --files inbox --table corrected.xlsx")]
#[command(group = ArgGroup::new("scored").args(["capabilities", "fields", "schema"]).required(true).multiple(true))]
#[command(group = ArgGroup::new("content").args(["column", "files"]).required(true))]
pub struct Eval {
    /// The later ones are compared with the first
    #[arg(value_name = "CAPABILITY")]
    pub capabilities: Vec<String>,
    #[command(flatten)]
    pub question: Question,
    /// Score these files, folders or archives. The table names each file in its column `file`, or in --id-column
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "table", conflicts_with = "jsonl", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub rows: Rows,
    /// A field of the result, and the column with its right values; repeatable [default with --files: each field that names a column]
    #[arg(long, value_name = "FIELD=COLUMN", required_unless_present = "files", value_parser = parse_expectation)]
    pub expect: Vec<(String, String)>,
    /// Write the confusion matrix and the wrong rows to this HTML file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// Exit with 3 if a capability's accuracy is lower, such as 0.9 or 90%
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    pub fail_below: Option<f64>,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub review: Review,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub asking: Asking,
}

/// A name alone is both.
fn parse_expectation(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=').unwrap_or((text, text)) {
        ("", _) | (_, "") => Err("expected FIELD=COLUMN"),
        (field, column) => Ok((field.into(), column.into())),
    }
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    // Dividing would round twice, and put 99.9% above 999 of 1000.
    let number = text.strip_suffix('%').map_or(text.into(), |percent| format!("{percent}e-2"));
    let share = number.parse::<f64>().ok();
    share.filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a share, such as 0.9 or 90%")
}
