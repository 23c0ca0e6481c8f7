//! The arguments of `campaign regress`, `benign`, `coverage` and `compare`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, ValueHint, value_parser};

use super::Format;
use super::campaigns::parse_scan_time;

#[derive(Subcommand)]
pub enum Question {
    /// Replay every recorded bypass on a scanner
    #[command(after_help = "Example:\n  \
        sandcastle campaign regress results --scanner trustsight==0.25.0 --fail-on open --junit regress.xml")]
    Regress {
        #[command(flatten)]
        runs: Runs,
        /// Exit with 3 if a bypass is in one of these states; `open` also if none could be replayed
        #[arg(long, value_name = "STATE", value_delimiter = ',', value_parser = ["open", "inconclusive", "unreplayable"])]
        fail_on: Vec<String>,
        /// Also write JUnit XML to this file
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        junit: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
    /// Put one update through the validator and a scanner, with its control
    #[command(after_help = "Example:\n  sandcastle campaign scan old/PKGBUILD new/PKGBUILD")]
    Scan(super::updates::Scan),
    /// Cut each recorded bypass down to the added lines that it needs
    #[command(after_help = "Example:\n  sandcastle campaign minimise results --out fixtures")]
    Minimise(super::updates::Minimise),
    /// Measure how often a scanner flags ordinary updates
    #[command(
        after_help = "Examples:\n  sandcastle campaign benign ~/src/packages --limit 1000 --per-commit 1\n  \
        sandcastle campaign benign diffs/ --scanner pkglint==1.7.3 --json"
    )]
    Benign {
        /// A git repository of PKGBUILDs, or a folder of *.diff and *.patch files
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        corpus: PathBuf,
        /// [default: the newest TrustSight that is installed]
        #[arg(long, value_name = "NAME==VERSION")]
        scanner: Option<String>,
        #[command(flatten)]
        extent: Extent,
        #[command(flatten)]
        common: Common,
    },
    /// List the scanner's rules that no campaign targets or fires
    #[command(after_help = "Example:\n  sandcastle campaign coverage campaigns results")]
    Coverage {
        #[command(flatten)]
        runs: Runs,
        #[command(flatten)]
        common: Common,
    },
    /// Run the same attempts on several scanners, and pair the results
    #[command(
        after_help = "Example:\n  sandcastle campaign compare examples/campaigns/starter \\\n    \
        --scanner trustsight==0.25.0 --scanner pkglint==1.7.3 --benign ~/src/packages --limit 1000"
    )]
    Compare {
        /// A campaign, or a run whose attempts are taken from its evidence
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
        /// Name two or more [default: all that are installed]
        #[arg(long, value_name = "NAME==VERSION", value_delimiter = ',')]
        scanner: Vec<String>,
        /// Also measure false positives, on this repository or folder of diffs
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        benign: Option<PathBuf>,
        #[command(flatten)]
        extent: Extent,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub struct Runs {
    /// Folders that hold campaigns or their results, at any level
    #[arg(default_value = ".", value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub folders: Vec<PathBuf>,
    /// [default: the newest TrustSight that is installed]
    #[arg(long, value_name = "NAME==VERSION")]
    pub scanner: Option<String>,
}

#[derive(Args)]
pub struct Extent {
    /// Take only this many ordinary updates: a history's newest, or a folder's first by name
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub limit: Option<u32>,
    /// Take at most this many from one commit, so that a mass edit does not outweigh the rest
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub per_commit: Option<u32>,
}

#[derive(Args)]
pub struct Common {
    /// How many scans run at once [default: the number of cores]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// The limit on one analysis, at most 120s
    #[arg(long, value_name = "D", default_value = "120s", value_parser = parse_scan_time)]
    pub scan_time: Duration,
    #[command(flatten)]
    pub format: Format,
}
