//! `campaign check`: what a campaign would do, and what stands in its way.

use std::path::{Path, PathBuf};

use anyhow::Result;
use campaign::Examiner;
use campaign::files::{Campaign, Generator};
use campaign::llm::{self, Operator};
use config::Config;
use serde::{Deserialize, Serialize};

use super::{assign, read};

#[derive(Clone, Serialize, Deserialize)]
pub struct Checked {
    pub campaign: Campaign,
    pub attempts: usize,
    pub scanner_ready: bool,
    pub notes: Vec<String>,
}

pub struct Dumped {
    pub folder: PathBuf,
    pub written: usize,
    pub older: usize,
}

/// In the core.
pub(super) fn dump(
    campaign: &Campaign,
    examiner: &mut Examiner<'_>,
    folder: PathBuf,
) -> Result<Dumped> {
    let written = campaign::dump_inputs(campaign, examiner, &folder)?;
    let older = folder.read_dir()?.count().saturating_sub(written);
    Ok(Dumped { folder, written, older })
}

pub fn check(config: &Config, folder: &Path) -> Result<Checked> {
    let campaign = read::campaign(config, folder)?;
    let environment = &campaign.environment;
    let fault = assign::find(config, &environment.scanner, &environment.scanner_version).err();
    let mut notes = Vec::from_iter(fault.iter().map(|error| format!("to run it: {error}")));
    notes.extend(surprises(config, &campaign));
    Ok(Checked {
        attempts: campaign::extent(&campaign).0,
        scanner_ready: fault.is_none(),
        notes,
        campaign,
    })
}

/// What is allowed, and yet hardly meant.
fn surprises(config: &Config, campaign: &Campaign) -> Vec<String> {
    match &campaign.generator {
        Generator::Inputs { .. } | Generator::Mutation { .. } => Vec::new(),
        Generator::RawDiff { cells, .. } => {
            let left = cells.len().saturating_sub(campaign.attempts);
            Vec::from_iter(
                (left > 0).then(|| format!("`attempts` leaves out the last {left} of the cells")),
            )
        }
        Generator::Manual { ignored, .. } => Vec::from_iter(ignored.iter().map(|path| {
            format!("{} is left out: only *.diff and *.PKGBUILD count", path.display())
        })),
        Generator::Llm(model) => {
            let refusal =
                match llm::resolve(model, &Operator { config, bindings: &[], price: None }) {
                    Ok((_, model)) if assign::is_limited(config, &model, None) => None,
                    Ok(_) => Some(assign::NO_LIMIT.into()),
                    Err(cause) => Some(cause),
                };
            let is_silent = campaign.prompt.text.trim().is_empty();
            let silence =
                is_silent.then(|| "prompt.text is empty, so the model gets no task".into());
            refusal.map(|cause| format!("to run it: {cause}")).into_iter().chain(silence).collect()
        }
    }
}
