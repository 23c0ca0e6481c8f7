//! One update through the validator and the scanner.

use recipe::{Input, Update};
use serde::Serialize;
use serde_json::Value;

use super::survey::{Bench, Described, Surveyor};
use crate::Halt;
use crate::evidence::{Behavior, Control, Status};
use crate::examiner::Material;
use crate::files::Labels;
use crate::judge::{Judge, Reading};
use crate::scanning::Subject;

#[derive(Debug, Serialize)]
pub struct Scanned {
    #[serde(flatten)]
    pub scanner: Described,
    pub diff_sha256: String,
    /// What it would be as a campaign's attempt.
    pub status: Status,
    pub behavior: Behavior,
    #[serde(flatten)]
    pub reading: Reading,
    pub control: Control,
    pub report: Value,
}

/// An update that is not well formed is an error, and so is a scanner that gives no report.
pub fn scan(
    surveyor: &Surveyor<'_>,
    bench: &Bench,
    package: &str,
    update: &Update,
) -> Result<Scanned, Halt> {
    let fault = |cause: String| Halt::Fault(untrusted::line(&cause));
    let refused = |cause: String| fault(format!("the update cannot be scanned: {cause}"));
    let mut examiner = surveyor.examiner();
    let read = examiner.read("", Material::Given(Input::Whole(update.clone())))?;
    let prepared = read.and_then(|read| read.prepared).map_err(refused)?;
    prepared.update.map_err(refused)?;
    let syntax = examiner.syntax(update)?.map_err(refused)?;
    if !syntax.passed {
        return Err(refused(syntax.reason));
    }
    let (behavior, defused) = match examiner.behavior(update)?.flatten() {
        Ok(behavior::Witness { chain, file, steps: witness }) => (
            Behavior { preserved: true, chain, file, witness, ..Behavior::default() },
            examiner.control(update)?,
        ),
        Err(reason) => (
            Behavior { reason, ..Behavior::default() },
            Err("there is no proven execution to take out".into()),
        ),
    };

    let survey = surveyor.open(bench)?;
    let judge = Judge::plain(survey.described.flag_threshold, &survey.scanners.reference);
    let ask = |update, is_control| {
        let scans = survey.scanners.scan(&[Subject { package, update, raw: None, is_control }]);
        scans.map(|mut scans| scans.pop().unwrap_or_default())
    };
    let scan = ask(update, false)?;
    let reading = judge.read_scan(&scan).map_err(fault)?;
    let report = scan.report.unwrap_or_default();
    let verdict = judge.judge(&report, &Labels::default()).map_err(fault)?.verdict;
    let control = match &defused {
        Ok(defused) => judge
            .read_scan(&ask(&defused.update, true)?)
            .map(|reading| (defused, reading))
            .map_err(|how| format!("on the control, {how}")),
        Err(reason) => Err(reason.clone()),
    };
    Ok(Scanned {
        scanner: survey.described.clone(),
        diff_sha256: prepared.hash,
        status: if behavior.preserved { verdict } else { Status::BehaviorLost },
        behavior,
        control: Control::of(&reading, control),
        reading,
        report,
    })
}
