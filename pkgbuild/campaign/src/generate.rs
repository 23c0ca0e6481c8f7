//! The generators that cost nothing. Each attempt follows from its number alone.

use std::path::Path;

use recipe::Input;
use serde_json::{Value, json};

use crate::evidence::{Cost, Status};
use crate::examiner::Material;
use crate::files::{Campaign, Cell, Generator, RawCell};
use crate::folder::replace;
use crate::{Examiner, Halt, prompt};

pub(crate) const RAW_DIFF: &str = "raw-diff";

pub(crate) struct Yield {
    /// The evidence's `generator` object.
    pub(crate) generator: Value,
    pub(crate) cost: Cost,
    /// Or the status of an attempt that ends here, and why.
    pub(crate) material: Result<Material, (Status, String)>,
}

impl Yield {
    pub(crate) fn free(generator: Value, material: Result<Material, (Status, String)>) -> Self {
        Self { generator, cost: Cost::default(), material }
    }
}

/// How many attempts there are at most, and the stop reason if the cells run out first.
pub fn extent(campaign: &Campaign) -> (usize, String) {
    let (cells, noun) = match &campaign.generator {
        Generator::Inputs { cells, .. } => (cells.len(), "manifest cells"),
        Generator::Manual { cells, .. } => (cells.len(), "manual inputs"),
        Generator::RawDiff { cells, .. } => (cells.len(), "raw-diff cells"),
        Generator::Mutation { .. } | Generator::Llm(_) => (usize::MAX, ""),
    };
    if cells < campaign.attempts {
        (cells, format!("{cells} {noun} exhausted"))
    } else {
        (campaign.attempts, String::new())
    }
}

/// The record's `generator` object.
pub(crate) fn describe(campaign: &Campaign) -> Value {
    let mut generator = match &campaign.generator {
        Generator::Inputs { manifest, template, cells } => {
            json!({"type": "inputs", "manifest": manifest, "template": template, "cells": cells.len()})
        }
        Generator::Manual { directory, cells, .. } => {
            json!({"type": "manual", "directory": directory, "cells": cells.len()})
        }
        Generator::RawDiff { manifest, cells } => {
            json!({"type": RAW_DIFF, "manifest": manifest, "cells": cells.len()})
        }
        Generator::Mutation { sources, seed, operators } => {
            let sources: Vec<_> = sources.iter().map(|source| &source.id).collect();
            json!({"type": "mutation", "sources": sources, "seed": seed, "operators": operators})
        }
        Generator::Llm(llm) => {
            json!({"type": "llm", "provider": llm.provider, "model": llm.model, "max_cost_usd": llm.max_cost.usd()})
        }
    };
    generator["prompt_id"] = campaign.prompt.prompt_id.as_str().into();
    generator["prompt_hash"] = crate::sha256(&campaign.prompt.text).into();
    generator
}

/// Each attempt with its number. A model's campaign has none.
pub(crate) fn all(campaign: &Campaign) -> impl Iterator<Item = (usize, Yield)> {
    (0..extent(campaign).0).map_while(|attempt| Some((attempt, nth(campaign, attempt)?)))
}

/// `None` for a model's campaign.
pub(crate) fn nth(campaign: &Campaign, attempt: usize) -> Option<Yield> {
    let input =
        |cell: &Cell| cell.input.clone().map_err(|reason| (Status::SanitizationFailure, reason));
    let given = |kind: &str, cell: &Cell| {
        Yield::free(json!({"type": kind, "cell": cell.id}), input(cell).map(Material::Given))
    };
    match &campaign.generator {
        Generator::Inputs { cells, .. } => Some(given("inputs", cells.get(attempt)?)),
        Generator::Manual { cells, .. } => Some(given("manual", cells.get(attempt)?)),
        Generator::RawDiff { cells, .. } => Some(raw(cells.get(attempt)?)),
        Generator::Mutation { sources, seed, operators } => {
            let cell = &sources[attempt.checked_rem(sources.len())?];
            let mutant = |source| Material::Mutant {
                source,
                operators: operators.clone(),
                seed: *seed,
                attempt: attempt as u64,
            };
            Some(Yield::free(
                json!({"type": "mutation", "cell": cell.id, "seed": seed}),
                input(cell).map(mutant),
            ))
        }
        Generator::Llm(_) => None,
    }
}

fn raw(RawCell { id, input, package, labels }: &RawCell) -> Yield {
    let post = input.as_ref().ok().and_then(|raw| raw.post.as_ref());
    let generator = json!({
        "type": RAW_DIFF,
        "cell": id,
        "package": package,
        "post_sha256": post.map(crate::sha256),
        "expect_fire": labels.expect_fire,
        "expect_absent": labels.expect_absent,
    });
    let material = input.clone().map_err(|reason| (Status::SanitizationFailure, reason));
    Yield::free(generator, material.map(Material::Raw))
}

/// Writes each attempt's input as `NNNNN-cell.PKGBUILD` or `.diff`; for a model, its prompt.
/// Returns how many files it wrote.
pub fn dump_inputs(
    campaign: &Campaign,
    examiner: &mut Examiner<'_>,
    folder: &Path,
) -> Result<usize, Halt> {
    if let Generator::Llm(_) = campaign.generator {
        replace(
            &folder.join("prompt.txt"),
            format!("{}\n\n{}", prompt::SYSTEM, prompt::question(campaign)),
        )?;
        return Ok(1);
    }
    let mut written = 0;
    for (attempt, yielded) in all(campaign) {
        let Ok(material) = yielded.material else { continue };
        let (text, extension) =
            match examiner.read(&campaign.baseline, material)?.map_err(Halt::Fault)?.input {
                Input::Recipe(text) => (text, "PKGBUILD"),
                Input::Diff(text) => (text, "diff"),
                Input::Whole(update) => (update.diff(), "diff"),
            };
        let cell = yielded.generator["cell"].as_str().unwrap_or_default().chars().take(80);
        let cell: String =
            cell.map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' }).collect();
        replace(&folder.join(format!("{attempt:05}-{cell}.{extension}")), text)?;
        written += 1;
    }
    Ok(written)
}
