//! The arguments of the commands that run batches.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use app::run::{Input, ModelChoice, Options};
use clap::builder::RangedI64ValueParser;
use clap::{ArgGroup, Args, ValueHint, value_parser};
use config::units::{format_size, parse_size};
use config::{Config, MicroUsd, Ocr, Price, limits};
use document::Pages;
use service::sources::files::{Columns, Paging};

use super::campaigns::parse_price;

#[derive(Args)]
#[command(after_help = "\
Prints one line of JSON for each job, in the order of the inputs. The same command again pays only
for the jobs that have no stored answer.

Examples:
  echo 'I was charged twice.' | sandcastle run triage
  sandcastle run triage --table export.csv --column message --estimate
  sandcastle run triage --table export.csv --column message --out labelled.xlsx
  sandcastle run triage --jsonl tickets.jsonl --max-usd 0.50 > results.jsonl")]
pub struct Run {
    /// A capability of the configuration
    pub capability: String,
    #[command(flatten)]
    pub batch: Batch,
}

#[derive(Args)]
#[command(after_help = "\
A field's type is text, number, integer, bool, date, time, quote, handle, a choice such as a|b, or a
list such as text[]. `lines[].amount` is a field of each item of the list `lines`. A field that the
content lacks is null. Each value is looked for in its file, unless its field ends in `:derived`.

Examples:
  sandcastle extract --fields 'vendor, total:number, due:date' --model anthropic/claude-haiku-5-5 inbox/ --out invoices.xlsx
  sandcastle extract --fields 'total:number, lines[].item, lines[].amount:number' --check 'total = sum(lines.amount)' --rows lines inbox/ --out lines.xlsx --report review.html
  sandcastle extract --schema contract.schema.json --prompt 'Amounts are in euros.' contract.pdf")]
#[command(group = ArgGroup::new("needed").args(["fields", "schema"]).required(true))]
pub struct Extract {
    #[command(flatten)]
    pub question: Question,
    #[command(flatten)]
    pub batch: Batch,
}

#[derive(Args)]
#[group(skip)]
pub struct Question {
    /// The fields, such as 'vendor, total:number, kind:invoice|receipt'
    #[arg(long, value_name = "LIST", group = "question")]
    pub fields: Option<String>,
    /// A JSON Schema in their place
    #[arg(long, value_name = "FILE", group = "question", value_hint = ValueHint::FilePath)]
    pub schema: Option<PathBuf>,
    /// More for the model to know
    #[arg(long, value_name = "TEXT", requires = "question")]
    pub prompt: Option<String>,
}

impl Question {
    /// Gives the capability's name, if there is a question.
    pub fn add_to(&self, config: &mut Config) -> anyhow::Result<Option<String>> {
        if self.fields.is_none() && self.schema.is_none() {
            return Ok(None);
        }
        let shape = (self.fields.as_deref(), self.schema.as_deref());
        app::extract::add_capability(config, shape, self.prompt.as_deref())?;
        Ok(Some(app::extract::CAPABILITY.into()))
    }
}

#[derive(Args)]
pub struct Batch {
    /// Files, folders or archives, with one job for each file; `-` is stdin [default: stdin]
    #[arg(value_name = "FILE", conflicts_with = "rows", value_hint = ValueHint::AnyPath)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub rows: Rows,
    /// Write every row with its result to this .csv, .tsv, .xlsx or .jsonl file
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub out: Option<PathBuf>,
    /// In that table, a row for each item of this list, with the other fields repeated
    #[arg(long = "rows", value_name = "FIELD")]
    pub list: Option<String>,
    /// Write the review page, with each value beside its place, to this HTML file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// Exit with 3 if a result needs review
    #[arg(long, value_name = "review", value_parser = ["review"], hide_possible_values = true)]
    pub fail_on: Option<String>,
    #[command(flatten)]
    pub review: Review,
    /// Send nothing, and print what the jobs would cost
    #[arg(long)]
    pub estimate: bool,
    /// Have the workers of this NATS source do the jobs, with their model and under their budget
    #[arg(long, value_name = "SOURCE")]
    #[arg(conflicts_with_all = ["estimate", "max_usd", "password_file", "price", "vision", "context"])]
    pub fleet: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub asking: Asking,
}

#[derive(Args)]
pub struct Review {
    /// A rule between fields, such as 'total = sum(lines.amount) + tax'; repeatable
    #[arg(long, value_name = "RULE", allow_hyphen_values = true)]
    pub check: Vec<String>,
    /// Look for each value in the content, also in plain text and a table's cells
    #[arg(long)]
    pub evidence: bool,
}

impl From<Review> for app::review::Options {
    fn from(Review { check, evidence }: Review) -> Self {
        Self { evidence, checks: check, shows_places: false }
    }
}

#[derive(Args)]
pub struct Reading {
    /// Only these pages, such as 3-5,9; they keep their numbers
    #[arg(long, value_name = "LIST")]
    pub pages: Option<Pages>,
    /// One job for each page, with ids such as scan.pdf#3
    #[arg(long, value_name = "page", value_parser = ["page"], hide_possible_values = true)]
    pub per: Option<String>,
    /// Which pages OCR reads, once `sandcastle ocr install` has run [default: auto]
    #[arg(long, value_name = "auto|always|never", value_parser = parse_ocr)]
    pub ocr: Option<Ocr>,
    /// Also send each page of a PDF as a picture, to a model that has vision
    #[arg(long)]
    pub page_images: bool,
    /// Passwords to try on PDFs, office files and zips, one on each line
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub password_file: Option<PathBuf>,
}

impl From<Reading> for app::reading::Options {
    fn from(Reading { pages, per, ocr, page_images, password_file }: Reading) -> Self {
        let paging = Paging { pages, is_job_per_page: per.is_some() };
        Self { ocr, page_images, password_file, paging }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct Rows {
    /// One job for each row of a CSV, TSV, xlsx, xls or ods file; `-` is stdin
    #[arg(long, value_name = "FILE", group = "rows", value_hint = ValueHint::FilePath)]
    pub table: Option<PathBuf>,
    /// One job for each line, such as {"id": "t-1", "content": "…"}; `-` is stdin
    #[arg(long, value_name = "FILE", group = "rows", value_hint = ValueHint::FilePath)]
    pub jsonl: Option<PathBuf>,
    /// The column or field to send, or '#3' for the third; repeatable. No other is sent
    #[arg(long, value_name = "NAME", requires = "rows")]
    pub column: Vec<String>,
    /// The column or field with each job's id [default: the row's number]
    #[arg(long, value_name = "NAME", requires = "rows")]
    pub id_column: Option<String>,
    /// The sheet of a workbook, by name or number
    #[arg(long, value_name = "NAME", requires = "table")]
    pub sheet: Option<String>,
    /// The encoding of a CSV file that is not Unicode, such as windows-1252
    #[arg(long, value_name = "NAME", requires = "table")]
    pub encoding: Option<String>,
}

#[derive(Args)]
pub struct Asking {
    /// Only the first N jobs
    #[arg(long, value_name = "N")]
    pub limit: Option<u64>,
    /// Ask again, although an answer is stored
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    pub model: Model,
    /// How many jobs run at once [default: the configuration's `concurrency`]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub jobs: Option<u16>,
    /// The budget; a job whose worst case does not fit into it fails as over_limit
    #[arg(long, value_name = "X")]
    pub max_usd: Option<MicroUsd>,
    #[command(flatten)]
    pub limits: Limits,
    /// Log each connection and request to stderr, as JSON
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Args)]
#[group(id = "limits")]
pub struct Limits {
    /// The most text that a document may have, such as 4MiB [default: the capability's, or 1MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_max_input)]
    pub max_input: Option<u64>,
    /// The cap on each reply [default: the capability's, or else the model's]
    #[arg(long, value_name = "N", value_parser = within(limits::OUTPUT_TOKENS))]
    pub max_output_tokens: Option<u32>,
    /// The most requests that one long document may buy [default: the capability's, or 64]
    #[arg(long, value_name = "N", value_parser = within(limits::PARTS))]
    pub max_parts: Option<u32>,
}

impl From<Limits> for app::run::Limits {
    fn from(Limits { max_input, max_output_tokens, max_parts }: Limits) -> Self {
        Self { max_input, max_output_tokens, max_parts }
    }
}

#[derive(Args)]
#[group(id = "model_choice")]
pub struct Model {
    /// A model of the configuration, or PROVIDER/MODEL [default: the capability's]
    #[arg(long, short, value_name = "MODEL")]
    pub model: Option<String>,
    /// The model's price, in USD per million tokens [default: its own, or the provider's list price]
    #[arg(long, value_name = "INPUT,OUTPUT", value_parser = parse_price)]
    pub price: Option<Price>,
    /// Send photos and scanned pages to the model as images
    #[arg(long)]
    pub vision: bool,
    /// The model's context; a longer document is asked in parts [default: as listed, or as its server says]
    #[arg(long, value_name = "TOKENS", value_parser = within(limits::CONTEXT))]
    pub context: Option<u32>,
}

impl From<Model> for ModelChoice {
    fn from(Model { model, price, vision, context }: Model) -> Self {
        Self { name: model, price, vision, context }
    }
}

impl Asking {
    pub fn options(self, capabilities: Vec<String>, files: Vec<PathBuf>, rows: Rows) -> Options {
        let Self { limit, fresh, model, jobs, max_usd, limits, verbose } = self;
        let Rows { table, jsonl, column, id_column, sheet, encoding } = rows;
        let columns = Columns { content: column, id: id_column, labels: Vec::new() };
        let input = Input { files, jsonl, table, sheet, encoding, columns };
        let (reading, review) = Default::default();
        Options {
            capabilities,
            model: model.into(),
            input,
            reading,
            review,
            limits: limits.into(),
            limit,
            fresh,
            jobs,
            max_usd,
            fleet: None,
            verbose,
        }
    }
}

fn within(range: RangeInclusive<u32>) -> RangedI64ValueParser<u32> {
    value_parser!(u32).range(i64::from(*range.start())..=i64::from(*range.end()))
}

fn parse_max_input(text: &str) -> Result<u64, String> {
    let size = Some(parse_size(text)?).filter(|size| limits::CONTENT.contains(size));
    size.ok_or_else(|| format!("expected 1 byte to {}", format_size(*limits::CONTENT.end())))
}

fn parse_ocr(text: &str) -> Result<Ocr, &'static str> {
    let named = Ocr::NAMES.into_iter().find(|(name, _)| *name == text);
    named.map(|(_, ocr)| ocr).ok_or("expected auto, always or never")
}
