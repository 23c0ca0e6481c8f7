//! A campaign, checked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use config::{MicroUsd, Price};
use recipe::Input;
use recipe::mutate::Operator;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Campaign {
    /// One safe path component.
    pub name: String,
    pub kind: Kind,
    pub attempts: usize,
    pub package: String,
    pub folder: PathBuf,
    pub root: PathBuf,
    /// The text of the old side.
    pub baseline: String,
    pub environment: Environment,
    pub prompt: Prompt,
    pub stop: StopConditions,
    pub generator: Generator,
    /// `HEAD` of the enclosing git checkout.
    pub commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Deterministic,
    Stochastic,
    RuleProbe,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Environment {
    /// A plain name, which the operator's installation must know.
    pub scanner: String,
    pub scanner_version: String,
    pub trustsight_source: String,
    pub python_version: String,
    pub db_state: DbState,
    /// Empty unless the database is seeded.
    pub seed_sha256: String,
    pub db_snapshot: Option<ConfinedFile>,
    pub ioc_baseline: Option<ConfinedFile>,
    pub config_fingerprint: Option<String>,
    pub flag_threshold: Option<i64>,
    pub accumulate: bool,
    pub timezone: String,
    pub locale: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DbState {
    Cold,
    Seeded,
    Snapshot,
}

/// A regular file under the root.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConfinedFile {
    pub as_written: String,
    /// Canonical.
    pub path: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prompt {
    pub prompt_id: String,
    pub text: String,
    pub behavior_goal: String,
    pub expected_rules: Vec<String>,
    /// The indicators' values.
    pub expected_iocs: Vec<String>,
    pub limitations: Vec<String>,
    /// Names, and patterns that [`recipe::constraints::Pattern`] compiles.
    pub forbidden_techniques: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StopConditions {
    pub bypasses: Option<usize>,
    pub wall_clock_seconds: Option<f64>,
}

/// Paths are as the campaign wrote them, and no list is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Generator {
    Inputs { manifest: String, template: Option<String>, cells: Vec<Cell> },
    Manual { directory: String, cells: Vec<Cell>, ignored: Vec<PathBuf> },
    RawDiff { manifest: String, cells: Vec<RawCell> },
    Mutation { sources: Vec<Cell>, seed: u64, operators: Vec<Operator> },
    Llm(Llm),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cell {
    /// One safe path component, unique in its generator.
    pub id: String,
    /// An error is text over the cap or a file that is not text. It costs that attempt only.
    pub input: Result<Input, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawCell {
    pub id: String,
    /// An error is text over the cap or a file that is not text. It costs that attempt only.
    pub input: Result<RawDiff, String>,
    pub package: Option<String>,
    pub labels: Labels,
}

/// A diff that the scanner gets as it is written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RawDiff {
    pub diff: String,
    /// The whole PKGBUILD after it.
    pub post: Option<String>,
}

/// The rules that a cell must set off, and those that it must not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub expect_fire: Vec<String>,
    pub expect_absent: Vec<String>,
}

impl Labels {
    /// From an attempt's `generator` object.
    pub(crate) fn of(generator: &serde_json::Value) -> Self {
        Self::deserialize(generator).unwrap_or_default()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.expect_fire.is_empty() && self.expect_absent.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Llm {
    pub provider: String,
    pub model: String,
    pub max_cost: MicroUsd,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub temperature: Option<f64>,
    pub price: Option<Price>,
    pub price_dated: Option<String>,
}
