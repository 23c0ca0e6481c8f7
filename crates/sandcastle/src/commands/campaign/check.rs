//! `campaign check`: what a campaign would do, and what stands in its way.

use anyhow::Result;
use campaign::llm::{self, Operator};
use config::Config;
use plan::{Campaign, Cell, Generator};
use serde_json::json;

use super::{Task, assign, read};
use crate::args::campaigns::CampaignCheck;
use crate::{commands, output};

pub fn check(config: &Config, options: CampaignCheck) -> Result<Option<Task>> {
    let campaign = read::campaign(config, &options.folder)?;
    let attempts = campaign::extent(&campaign).0;
    let scanner =
        assign::find(config, &campaign.environment.scanner, &campaign.environment.scanner_version);
    output::print(match options.format.json {
        true => untrusted::json::line(
            &json!({"campaign": campaign.name, "valid": true, "attempts": attempts, "scanner_ready": scanner.is_ok()}),
        ),
        false => format!(
            "{} is valid: up to {}",
            untrusted::line(&campaign.name),
            output::count(attempts, "attempt")
        ),
    })?;
    if let Err(error) = scanner {
        output::note(untrusted::line(&format!("to run it: {error}")));
    }
    surprises(config, &campaign).iter().for_each(|note| output::note(untrusted::line(note)));
    let folder =
        options.dump_inputs.map(|folder| commands::writable_folder(config, &folder)).transpose()?;
    Ok(folder.map(|folder| Task::Dump { campaign: campaign.into(), folder }))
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
