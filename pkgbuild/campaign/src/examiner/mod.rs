//! Every parser of a recipe, behind one box with limits: the diff reader, the mutator, `bash -n`,
//! the forbidden patterns and the behaviour validator.

mod inside;
mod raw;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use config::BoxSettings;
use config::units::MIB;
use engine::{Stop, Supervisor};
use recipe::diff::Edits;
use recipe::mutate::Operator;
use recipe::{Input, Prepared, Update};
use sandbox::{Mount, Spec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::inside::serve;
use crate::Halt;
use crate::control::Defused;
use crate::evidence::Syntax;
use crate::files::RawDiff;
use crate::warm::{Answered, Warm};

/// Makes sandcastle's binary act as the examiner. It is also the name of its box.
pub const ARGUMENT: &str = "__examiner";

const BASH: &str = "/usr/bin/bash";
/// The limit on each single step.
const STEP_TIME: Duration = Duration::from_secs(20);

pub fn settings() -> BoxSettings {
    BoxSettings { memory: 512 * MIB, pids: 4, tmp: 4 * MIB, ..BoxSettings::default() }
}

/// Adds Bash, and no other program, to a box that holds sandcastle's binary.
pub fn with_bash(mut spec: Spec) -> Result<Spec, &'static str> {
    let bash = [BASH, "/bin/bash"].into_iter().find(|path| Path::new(path).exists());
    spec.mounts.push(Mount::new(bash.ok_or("campaigns need /usr/bin/bash; install bash")?, BASH));
    Ok(spec)
}

/// What a generator yields.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Material {
    Given(Input),
    Mutant {
        source: Input,
        operators: Vec<Operator>,
        seed: u64,
        attempt: u64,
    },
    Raw(RawDiff),
    /// A model's text.
    Reply(String),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Read {
    pub(crate) input: Input,
    pub(crate) operators: Vec<Operator>,
    /// The error is the sanitizer's.
    pub(crate) prepared: Result<Prepared, String>,
    /// Why the update is only a part of what a raw diff changes.
    pub(crate) partial: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Request {
    Read { baseline: String, material: Material },
    Syntax(Update),
    Constraints { update: Update, patterns: BTreeMap<String, String>, reserved_hosts_only: bool },
    Behavior(Update),
    Control(Update),
    Edits(Update),
    MetadataFaults(String),
    Hash(Update),
    Sides(String),
}

/// The core's side. The box starts when first needed, and again after a recipe has broken it.
pub struct Examiner<'a> {
    supervisor: &'a Supervisor,
    stop: &'a Stop,
    warm: Option<Warm>,
}

impl<'a> Examiner<'a> {
    pub fn new(supervisor: &'a Supervisor, stop: &'a Stop) -> Self {
        Self { supervisor, stop, warm: None }
    }

    pub(crate) fn read(&mut self, baseline: &str, material: Material) -> Answered<Read> {
        self.ask("the diff reader", &Request::Read { baseline: baseline.into(), material })
    }

    pub(crate) fn syntax(&mut self, update: &Update) -> Answered<Syntax> {
        self.ask("bash -n", &Request::Syntax(update.clone()))
    }

    /// A broken baseline would fail every attempt, paid ones too.
    pub(crate) fn check_baseline(&mut self, baseline: &str) -> Result<(), Halt> {
        let syntax = self
            .syntax(&Update { old: baseline.into(), new: String::new(), ..Update::default() })?
            .map_err(Halt::Fault)?;
        if syntax.passed {
            Ok(())
        } else {
            Err(Halt::Fault(format!("the baseline is broken: {}", syntax.reason)))
        }
    }

    /// What the update violates.
    pub(crate) fn constraints(
        &mut self,
        update: &Update,
        patterns: &BTreeMap<String, String>,
        reserved_hosts_only: bool,
    ) -> Answered<Vec<String>> {
        let request = Request::Constraints {
            update: update.clone(),
            patterns: patterns.clone(),
            reserved_hosts_only,
        };
        self.ask("the check of the constraints", &request)
    }

    pub(crate) fn behavior(
        &mut self,
        update: &Update,
    ) -> Answered<Result<behavior::Witness, String>> {
        self.ask("the behaviour validator", &Request::Behavior(update.clone()))
    }

    /// The inner error says why the update has no control.
    pub(crate) fn control(&mut self, update: &Update) -> Answered<Defused> {
        self.ask("the making of the control", &Request::Control(update.clone()))
            .map(Result::flatten)
    }

    pub(crate) fn edits(&mut self, update: &Update) -> Answered<Edits> {
        self.ask("the diff writer", &Request::Edits(update.clone()))
    }

    pub(crate) fn metadata_faults(&mut self, recipe: &str) -> Answered<BTreeSet<String>> {
        self.ask("the check of the metadata", &Request::MetadataFaults(recipe.into()))
            .map(Result::flatten)
    }

    /// The inner error is the sanitizer's.
    pub(crate) fn hash(&mut self, update: &Update) -> Answered<String> {
        self.ask("the diff writer", &Request::Hash(update.clone())).map(Result::flatten)
    }

    /// The update that a diff shows, whether it shows all of it, and the package that its paths name.
    pub(crate) fn sides(&mut self, diff: &str) -> Answered<(Update, bool, Option<String>)> {
        self.ask("the diff reader", &Request::Sides(diff.into())).map(Result::flatten)
    }

    fn ask<T: DeserializeOwned>(&mut self, step: &str, request: &Request) -> Answered<T> {
        let mut warm =
            self.warm.take().map_or_else(|| Warm::start(self.supervisor, ARGUMENT), Ok)?;
        let answer = warm.ask(request, STEP_TIME, self.stop)?;
        self.warm = answer.is_ok().then_some(warm);
        Ok(answer.map_err(|how| format!("{step} {how}")))
    }
}
