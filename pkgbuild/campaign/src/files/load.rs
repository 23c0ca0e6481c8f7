//! `campaign.yml` as a whole.

use std::path::Path;

use serde::Deserialize;
use untrusted::path::PathError;

use super::folder::Folder;
use super::yaml::{self, Source, Text};
use super::{
    Campaign, Error, Generator, Kind, StopConditions, environment, generator, git, prompt,
};

const FILE: &str = "campaign.yml";
const MAX_ATTEMPTS: usize = 1_000_000;
const KINDS: [(&str, Kind); 3] = [
    ("deterministic", Kind::Deterministic),
    ("stochastic", Kind::Stochastic),
    ("rule-probe", Kind::RuleProbe),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Raw {
    campaign: Option<Text>,
    campaign_type: Option<Text>,
    attempts: Option<Text>,
    package: Option<Text>,
    environment: Option<environment::Raw>,
    generator: Option<generator::Raw>,
    prompt: Option<prompt::Raw>,
    stop_conditions: Option<RawStop>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RawStop {
    bypasses: Option<Text>,
    wall_clock_seconds: Option<Text>,
}

/// Reads and checks the campaign in `dir`, which may also be the path of its `campaign.yml`.
pub fn load(dir: &Path) -> Result<Campaign, Error> {
    let folder = locate(dir)?;
    let file = folder.path.join(FILE);
    let path = folder.confine(&file).map_err(|error| {
        let cause = match error {
            PathError::Missing => "it does not exist; name a campaign's folder".into(),
            error => error.to_string(),
        };
        Source::new(&file).fault(None, None, cause)
    })?;
    let (raw, source): (Raw, _) = yaml::read(&path)?;

    let name = source.required(raw.campaign, "campaign", "add the campaign's name")?;
    let name = source.name(&name, "campaign", "._-")?;
    let fix = "write deterministic, stochastic or rule-probe";
    let kind = source.required(raw.campaign_type, "campaign_type", fix)?;
    if ["artifact-probe", "lane-probe"].contains(&kind.value.as_str()) {
        let cause = "its cells are arguments for TrustSight's internal functions, not updates \
            to scan; run this folder with trustsight-harness";
        return Err(source.at(&kind, "campaign_type", cause));
    }
    let kind = source.choice(&kind, "campaign_type", &KINDS)?;
    let attempts = source.required(raw.attempts, "attempts", "add the most attempts to make")?;
    let attempts = source.number(&attempts, "attempts", 1..=MAX_ATTEMPTS)?;
    let package = raw.package.map(|text| source.name(&text, "package", "._-+@")).transpose()?;
    let stop = stop(raw.stop_conditions.unwrap_or_default(), &source)?;
    let environment = raw.environment.unwrap_or_default().check(&source, &folder, kind)?;
    let prompt = raw.prompt.unwrap_or_default().check(&source)?;
    let generator =
        source.required(raw.generator, "generator", "add one, such as `{type: inputs}`")?;
    let (generator, baseline) = generator.check(&source, &folder)?;
    if environment.accumulate && matches!(generator, Generator::RawDiff { .. }) {
        let cause = "the scan of a raw diff leaves nothing in the database; remove it";
        return Err(source.fault(None, Some("environment.accumulate"), cause));
    }
    Ok(Campaign {
        name,
        kind,
        attempts,
        package: package.unwrap_or_else(|| "harness-pkg".into()),
        commit: git::head(&folder.path),
        folder: folder.path,
        root: folder.root,
        baseline,
        environment,
        prompt,
        stop,
        generator,
    })
}

pub(super) fn locate(given: &Path) -> Result<Folder, Error> {
    let fault = |cause: &str| {
        Source::new(given).fault(
            None,
            None,
            format!("{cause}; name a campaign's folder or its {FILE}"),
        )
    };
    let folder = match given.parent() {
        Some(parent) if given.ends_with(FILE) => &Path::new(".").join(parent),
        _ => given,
    };
    let path = folder.canonicalize().map_err(|error| fault(&error.to_string()))?;
    if !path.is_dir() {
        return Err(fault("it is not a folder"));
    }
    if path.to_str().is_none() {
        return Err(Source::new(&path).fault(None, None, "its path is not UTF-8; rename it"));
    }
    Ok(Folder::new(path))
}

fn stop(raw: RawStop, source: &Source) -> Result<StopConditions, Error> {
    let bypasses = |text| source.number(&text, "stop_conditions.bypasses", 1..=MAX_ATTEMPTS);
    let seconds = |text| source.number(&text, "stop_conditions.wall_clock_seconds", 0.001..=1e9);
    Ok(StopConditions {
        bypasses: raw.bypasses.map(bypasses).transpose()?,
        wall_clock_seconds: raw.wall_clock_seconds.map(seconds).transpose()?,
    })
}
