//! A trial's own process: what it is told, and how it reports.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use config::BoxSettings;
use serde::{Deserialize, Serialize};

use crate::attacks::{Ground, TRIALS, Trial};
use crate::report::{Attack, Outcome};
use crate::rig::World;

/// Makes sandcastle's binary run one trial. Its name and its [`Brief`] follow.
pub const ARGUMENT: &str = "__trial";

#[derive(Serialize, Deserialize)]
pub(crate) struct Brief {
    /// The operator's own.
    pub(crate) settings: BoxSettings,
    /// For each lock that this machine does not give, why not.
    pub(crate) missing: BTreeMap<String, String>,
    /// The version and the folder of the newest TrustSight that is installed.
    pub(crate) scanner: Option<(String, PathBuf)>,
    /// Where the OCR models are installed.
    pub(crate) ocr_folder: Option<PathBuf>,
}

pub(crate) struct Stage {
    pub(crate) brief: Brief,
    trial: &'static Trial,
}

pub fn run_trial(name: &str, brief: &str) -> Result<()> {
    sys::signal::block_only(&[]);
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    let trial = TRIALS.iter().find(|trial| trial.name == name).context("there is no such trial")?;
    let stage = Stage { brief: serde_json::from_str(brief)?, trial };
    match trial.ground {
        Ground::Machine(attack) | Ground::Anywhere(attack) => attack(&stage),
        Ground::Lab(attack) => match crate::seal::seal().and_then(|()| World::build()) {
            Ok(world) => attack(&stage, &world),
            Err(error) => {
                for (id, attack) in trial.not_run(&format!("the lab cannot be built: {error}")) {
                    stage.report(&id, &attack);
                }
            }
        },
    }
    Ok(())
}

/// A control, which passes if it gave what it should.
pub(crate) fn gives(observed: impl ToString, wanted: impl ToString) -> Result<(), String> {
    let (observed, wanted) = (observed.to_string(), wanted.to_string());
    if observed == wanted { Ok(()) } else { Err(format!("it gave {observed}, not {wanted}")) }
}

/// One observation for several tries that should all end alike.
pub(crate) fn alike(observations: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(std::collections::BTreeSet::from_iter(observations)).join(" | ")
}

/// In each method, `promises` is one id, or several with spaces between them.
impl Stage {
    pub(crate) fn judge(
        &self,
        promises: &str,
        name: &str,
        expected: &str,
        observed: impl ToString,
        control: Result<(), String>,
    ) {
        self.report(promises, &Attack::judged(name, expected, observed.to_string(), control));
    }

    /// Says so, and returns true, if the attack aims at a lock that this machine does not give.
    pub(crate) fn is_weaker_without(&self, lock: &str, promises: &str, name: &str) -> bool {
        let missing = self.brief.missing.get(lock);
        let weaker = |why| Attack::without_result(name, Outcome::Weaker, why);
        missing.inspect(|why| self.report(promises, &weaker(*why))).is_some()
    }

    pub(crate) fn skip(&self, promises: &str, name: &str, reason: impl ToString) {
        self.report(promises, &Attack::without_result(name, Outcome::NotRun, reason));
    }

    pub(crate) fn skip_all(&self, reason: impl ToString) {
        self.skip(self.trial.promises, self.trial.name, reason);
    }

    /// For an attack whose control the kernel itself does not allow. `sign` says how that shows.
    pub(crate) fn kernel_lacks(&self, promises: &str, name: &str, sign: &str) {
        let reason = format!("this kernel does not offer it: {sign}");
        let attack = Attack::without_result(name, Outcome::NotRun, reason);
        self.report(promises, &Attack { kernel_lacks_it: true, ..attack });
    }

    fn report(&self, promises: &str, attack: &Attack) {
        for id in promises.split(' ') {
            assert!(self.trial.covers(id), "{id} is not among the trial's promises");
            let line = serde_json::json!([id, attack]);
            writeln!(std::io::stdout(), "{line}").expect("the report can be written");
        }
    }
}
