//! Which of a scanner's rules the campaigns aim at, and which they set off.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use scanner::{Findings, Ready};
use serde::{Deserialize, Serialize};

use super::survey::{Bench, Described, Surveyor};
use crate::Halt;
use crate::stored::{Stored, scan_of};

/// Rule ids as campaigns and reports spell them, which may be former ones.
#[derive(Default, Serialize, Deserialize)]
pub struct Mentions {
    /// The campaigns that expect each.
    targeted: BTreeMap<String, BTreeSet<String>>,
    /// The attempts in whose reports each is, by hash.
    fired: BTreeMap<String, BTreeSet<String>>,
}

impl Mentions {
    pub fn target(&mut self, campaign: &str, rules: impl IntoIterator<Item: AsRef<str>>) {
        for rule in rules {
            self.targeted.entry(rule.as_ref().into()).or_default().insert(campaign.into());
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (own, more) in [(&mut self.targeted, other.targeted), (&mut self.fired, other.fired)] {
            more.into_iter().for_each(|(rule, names)| own.entry(rule).or_default().extend(names));
        }
    }

    pub fn add_run(&mut self, stored: &Stored) -> io::Result<()> {
        let expected = stored.run["prompt"]["expected_rules"].as_array().into_iter().flatten();
        self.target(
            stored.heading()["campaign"].as_str().unwrap_or_default(),
            expected.filter_map(|rule| rule.as_str()),
        );
        stored.attempts(|attempt| {
            let Findings { fired, informational, .. } =
                Findings::from_report(&scan_of(&attempt)["report"]).unwrap_or_default();
            for rule in fired.into_iter().chain(informational) {
                self.fired.entry(rule).or_default().insert(attempt["diff_sha256"].to_string());
            }
        })
    }
}

#[derive(Debug, Serialize)]
pub struct Coverage {
    #[serde(flatten)]
    pub scanner: Described,
    /// The rules that no campaign targets or fires.
    pub untested: Vec<String>,
    pub targeted_but_never_fired: Vec<String>,
    /// Ids that a campaign expects and this scanner does not have.
    pub unknown: Vec<String>,
    pub rules: Vec<Rule>,
}

#[derive(Debug, Serialize)]
pub struct Rule {
    pub rule_id: String,
    pub former_ids: Vec<String>,
    pub targeted_by: BTreeSet<String>,
    pub fired_in: usize,
}

pub fn coverage(
    surveyor: &Surveyor<'_>,
    bench: &Bench,
    mentions: &Mentions,
) -> Result<Coverage, Halt> {
    let survey = surveyor.open(bench)?;
    let ready = &survey.scanners.reference.ready;
    if ready.rules.is_empty() {
        return Err(Halt::Fault(format!("{} does not list its rules", survey.described.pin())));
    }
    Ok(tabulate(survey.described.clone(), ready, mentions))
}

fn tabulate(scanner: Described, ready: &Ready, mentions: &Mentions) -> Coverage {
    let rule = |rule_id: &String| {
        let former_ids = ready.aliases.get(rule_id).cloned().unwrap_or_default();
        let under_any_id = |table: &BTreeMap<String, BTreeSet<String>>| {
            BTreeSet::from_iter(
                former_ids
                    .iter()
                    .chain([rule_id])
                    .filter_map(|id| table.get(id))
                    .flatten()
                    .cloned(),
            )
        };
        let (targeted_by, fired_in) =
            (under_any_id(&mentions.targeted), under_any_id(&mentions.fired).len());
        Rule { rule_id: rule_id.clone(), former_ids, targeted_by, fired_in }
    };
    let rules = Vec::from_iter(BTreeSet::from_iter(&ready.rules).into_iter().map(rule));
    let unfired = |is_targeted: bool| {
        let picked = rules
            .iter()
            .filter(|rule| rule.fired_in == 0 && rule.targeted_by.is_empty() != is_targeted);
        picked.map(|rule| rule.rule_id.clone()).collect()
    };
    let is_known =
        |id: &String| rules.iter().any(|rule| rule.rule_id == *id || rule.former_ids.contains(id));
    let unknown = mentions.targeted.keys().filter(|id| !is_known(id)).cloned().collect();
    Coverage {
        scanner,
        untested: unfired(false),
        targeted_but_never_fired: unfired(true),
        unknown,
        rules,
    }
}
