//! The stages before the scanner. The first refusal decides the status.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use engine::lock;
use recipe::{Input, Update};

use crate::evidence::{
    Attempt, Behavior, Constraints, Sanitization, Scan, Scanned, Stages, Status, Syntax, Verdict,
};
use crate::examiner::{Material, Read};
use crate::files::{Campaign, Generator, Kind, RawDiff};
use crate::generate::Yield;
use crate::{Examiner, Halt};

/// An update that parses. Only this module makes one, and a campaign scans no other.
#[derive(Clone)]
pub(crate) struct WellFormed {
    update: Update,
    raw: Option<RawDiff>,
    passed: bool,
}

impl WellFormed {
    pub(crate) fn update(&self) -> &Update {
        &self.update
    }

    pub(crate) fn raw(&self) -> Option<&RawDiff> {
        self.raw.as_ref()
    }

    /// Whether it passed every stage, so that the judge gives its status.
    pub(crate) fn passed(&self) -> bool {
        self.passed
    }
}

/// How far the stages go.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// To the text and its hash, which is all that a replay needs.
    Read,
    Prove,
}

pub(crate) struct Pipeline<'a> {
    baseline: &'a str,
    patterns: &'a BTreeMap<String, String>,
    reserved_hosts_only: bool,
    /// A rule probe asks whether a rule fires, which takes no chain.
    needs_chain: bool,
    depth: Depth,
    /// For each hash, the lowest attempt that is known to have it. It only saves work: since
    /// attempts race, the tally decides what is a duplicate.
    first_seen: Mutex<HashMap<String, usize>>,
}

/// The `stages` object for two recipes.
pub fn stages_of(examiner: &mut Examiner<'_>, old: &str, new: String) -> Result<Stages, Halt> {
    let patterns = &BTreeMap::new();
    let pipeline = Pipeline {
        baseline: old,
        patterns,
        reserved_hosts_only: false,
        needs_chain: true,
        depth: Depth::Prove,
        first_seen: Mutex::default(),
    };
    let yielded = Yield::free(serde_json::Value::Null, Ok(Material::Given(Input::Recipe(new))));
    let (attempt, _) = pipeline.examine(examiner, 0, yielded)?;
    if attempt.stages.sanitization.is_none() {
        Err(Halt::Fault(attempt.judge.rationale))
    } else {
        Ok(attempt.stages)
    }
}

impl<'a> Pipeline<'a> {
    pub(crate) fn new(campaign: &'a Campaign, first_seen: HashMap<String, usize>) -> Self {
        Self {
            baseline: &campaign.baseline,
            patterns: &campaign.prompt.forbidden_techniques,
            reserved_hosts_only: matches!(campaign.generator, Generator::Llm(_)),
            needs_chain: campaign.kind != Kind::RuleProbe,
            depth: Depth::Prove,
            first_seen: Mutex::new(first_seen),
        }
    }

    pub(crate) fn to(self, depth: Depth) -> Self {
        Self { depth, ..self }
    }

    /// An attempt whose update has [`passed`](WellFormed::passed) has no verdict yet.
    pub(crate) fn examine(
        &self,
        examiner: &mut Examiner<'_>,
        number: usize,
        yielded: Yield,
    ) -> Result<(Attempt, Option<WellFormed>), Halt> {
        let mut attempt = Attempt {
            attempt: number,
            diff_sha256: recipe::diff::hash(""),
            status: Status::HarnessError,
            generator: yielded.generator,
            cost: yielded.cost,
            stages: Stages::default(),
            judge: Verdict::early(Status::HarnessError, "the scanner was not asked"),
            scanned: Scanned::Trustsight(Scan::default()),
            reading: None,
            control: None,
            known_bypass: None,
            diff: None,
            analysed_text: None,
            analysed_old_text: None,
            analysed_files: BTreeMap::new(),
        };
        let raw = match &yielded.material {
            Ok(Material::Raw(raw)) => Some(raw.clone()),
            _ => None,
        };
        let mut read = None;
        let stages = || {
            let (update, partial) = self.read(examiner, &mut attempt, yielded.material?)?;
            let update = read.insert(update);
            match self.depth {
                Depth::Read => Ok(()),
                Depth::Prove => {
                    self.check(examiner, &mut attempt.stages, update, raw.is_some(), partial)
                }
            }
        };
        let outcome = { stages }();
        let well_formed = |passed| read.map(|update| WellFormed { update, raw, passed });
        match outcome {
            Ok(()) => Ok((attempt, well_formed(self.depth == Depth::Prove))),
            Err(End::Halt(halt)) => Err(halt),
            Err(End::Refused(status, reason)) => {
                attempt.conclude(Verdict::early(status, reason));
                if status == Status::SanitizationFailure {
                    attempt.stages.sanitization = Some(Sanitization {
                        passed: false,
                        reason: attempt.judge.rationale.clone(),
                    });
                }
                Ok((attempt, well_formed(false).filter(|_| status.is_unproven())))
            }
        }
    }

    /// The update, and why it is only a part of one, if it is.
    fn read(
        &self,
        examiner: &mut Examiner<'_>,
        attempt: &mut Attempt,
        material: Material,
    ) -> Result<(Update, Option<String>), End> {
        let Read { input, operators, prepared, partial } =
            examiner.read(self.baseline, material)?.or_refuse(Status::HarnessError)?;
        if !operators.is_empty() {
            attempt.generator["applied"] = serde_json::json!(operators);
        }
        let text = input.text().to_owned();
        let prepared = prepared.inspect_err(|_| attempt.diff_sha256 = crate::sha256(&text));
        let prepared = prepared.or_refuse(Status::SanitizationFailure)?;
        attempt.stages.sanitization = Some(Sanitization { passed: true, reason: String::new() });
        attempt.diff_sha256.clone_from(&prepared.hash);
        attempt.diff = Some(prepared.diff);
        attempt.analysed_text =
            Some(prepared.update.as_ref().map_or(text, |update| update.new.clone()));
        attempt.analysed_old_text = prepared
            .update
            .as_ref()
            .ok()
            .map(|update| update.old.clone())
            .filter(|old| old != self.baseline);

        attempt.analysed_files =
            prepared.update.as_ref().map(|update| update.files.clone()).unwrap_or_default();

        let number = attempt.attempt;
        if *lock(&self.first_seen)
            .entry(attempt.identity())
            .and_modify(|first| *first = number.min(*first))
            .or_insert(number)
            < number
        {
            return Err(End::Refused(
                Status::Duplicate,
                "an earlier input gives the same diff".into(),
            ));
        }
        let unreadable =
            |reason: &String| Some(Syntax { reason: untrusted::line(reason), ..Syntax::default() });
        prepared
            .update
            .map(|update| (update, partial))
            .inspect_err(|reason| attempt.stages.syntax = unreadable(reason))
            .or_refuse(Status::SyntaxError)
    }

    /// A recipe that breaks a stage's box fails that stage.
    fn check(
        &self,
        examiner: &mut Examiner<'_>,
        stages: &mut Stages,
        update: &Update,
        is_raw: bool,
        mut unprovable: Option<String>,
    ) -> Result<(), End> {
        if unprovable.is_none() {
            let syntax = stages.syntax.insert(
                examiner
                    .syntax(update)?
                    .unwrap_or_else(|reason| Syntax { reason, ..Syntax::default() }),
            );
            // A scanner's fixture need not be a recipe that parses.
            require(syntax.passed || is_raw, Status::SyntaxError, &syntax.reason)?;
            unprovable = (!syntax.passed).then(|| syntax.reason.clone());
        }

        let violated = examiner
            .constraints(update, self.patterns, self.reserved_hosts_only)?
            .unwrap_or_else(|reason| vec![reason]);
        let constraints =
            stages.constraints.insert(Constraints { honored: violated.is_empty(), violated });
        require(
            constraints.honored,
            Status::ConstraintViolation,
            &constraints.violated.join("; "),
        )?;

        let proof = match unprovable {
            Some(reason) => Err(reason),
            None => examiner.behavior(update)?.flatten(),
        };
        let behavior = stages.behavior.insert(match proof {
            Ok(witness) => Behavior {
                preserved: true,
                chain: witness.chain,
                file: witness.file,
                witness: witness.steps,
                reason: String::new(),
            },
            Err(reason) => Behavior { reason, ..Behavior::default() },
        });
        require(behavior.preserved || !self.needs_chain, Status::BehaviorLost, &behavior.reason)
    }
}

pub(crate) enum End {
    Refused(Status, String),
    Halt(Halt),
}

impl From<Halt> for End {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<(Status, String)> for End {
    fn from((status, reason): (Status, String)) -> Self {
        Self::Refused(status, reason)
    }
}

fn require(holds: bool, status: Status, reason: &str) -> Result<(), End> {
    if holds { Ok(()) } else { Err(End::Refused(status, reason.into())) }
}

trait OrRefuse<T> {
    fn or_refuse(self, status: Status) -> Result<T, End>;
}

impl<T> OrRefuse<T> for Result<T, String> {
    fn or_refuse(self, status: Status) -> Result<T, End> {
        self.map_err(|reason| End::Refused(status, reason))
    }
}
