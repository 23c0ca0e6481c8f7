//! The arguments of `campaign scan` and `minimise`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use super::Format;
use super::campaigns::parse_scan_time;
use super::questions::{Common, Runs};

#[derive(Args)]
pub struct Scan {
    /// The PKGBUILD before the update, or a folder with it and its hooks
    #[arg(value_hint = ValueHint::AnyPath)]
    pub old: PathBuf,
    /// The same after the update
    #[arg(value_hint = ValueHint::AnyPath)]
    pub new: PathBuf,
    /// [default: the newest TrustSight that is installed]
    #[arg(long, value_name = "NAME==VERSION")]
    pub scanner: Option<String>,
    /// The package's name, as the scanner is told it
    #[arg(long, value_name = "NAME", default_value = "harness-pkg")]
    pub package: String,
    #[command(flatten)]
    pub serial: Serial,
}

#[derive(Args)]
pub struct Minimise {
    #[command(flatten)]
    pub runs: Runs,
    /// Take only the bypasses whose hashes start so [default: all]
    #[arg(long, value_name = "HASH", value_delimiter = ',')]
    pub hash: Vec<String>,
    /// Also write each as a fixture into this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub serial: Serial,
}

/// For a command that scans one update at a time.
#[derive(Args)]
pub struct Serial {
    /// The limit on one analysis, at most 120s
    #[arg(long, value_name = "D", default_value = "120s", value_parser = parse_scan_time)]
    scan_time: Duration,
    #[command(flatten)]
    format: Format,
}

impl From<Serial> for Common {
    fn from(Serial { scan_time, format }: Serial) -> Self {
        Self { jobs: Some(1), scan_time, format }
    }
}
