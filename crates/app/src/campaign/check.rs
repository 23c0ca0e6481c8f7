//! `campaign check`: what a campaign would do, and what stands in its way.

use std::path::Path;

use anyhow::Result;
use campaign::files::{Campaign, Cell, Generator};
use campaign::llm::{self, Operator};
use config::Config;

use super::{assign, read};

pub struct Checked {
    pub campaign: Campaign,
    pub attempts: usize,
    pub scanner_ready: bool,
    pub notes: Vec<String>,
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
    let unreadable = |cells: &[Cell]| {
        Vec::from_iter(cells.iter().filter_map(|Cell { id, input }| {
            Some(format!("{id} will be a sanitization_failure: {}", input.as_ref().err()?))
        }))
    };
    match &campaign.generator {
        Generator::Inputs { cells, .. } | Generator::Mutation { sources: cells, .. } => {
            unreadable(cells)
        }
        Generator::Manual { cells, ignored, .. } => {
            let ignored = ignored.iter().map(|path| {
                format!("{} is left out: only *.diff and *.PKGBUILD count", path.display())
            });
            ignored.chain(unreadable(cells)).collect()
        }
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
