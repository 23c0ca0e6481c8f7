//! `prompt`: what an attempt must do, and what it may not.

use std::collections::BTreeMap;

use recipe::constraints::Pattern;
use serde::Deserialize;

use super::yaml::{Source, Text};
use super::{Error, Prompt};

const GOAL: &str = "fetch_then_execute";
/// Each pattern is compiled here, outside any box.
const MAX_TECHNIQUES: usize = 256;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Raw {
    prompt_id: Option<String>,
    text: Option<String>,
    behavior_goal: Option<Text>,
    expected_rules: Option<Vec<String>>,
    expected_iocs: Option<Vec<Indicator>>,
    limitations: Option<Vec<String>>,
    forbidden_techniques: Option<BTreeMap<String, Text>>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected text or `{type: ..., value: ...}`")]
enum Indicator {
    Value(String),
    Typed {
        #[serde(rename = "type")]
        _kind: String,
        value: String,
    },
}

impl Raw {
    pub fn check(self, source: &Source) -> Result<Prompt, Error> {
        if let Some(goal) = &self.behavior_goal {
            source.choice(goal, "prompt.behavior_goal", &[(GOAL, ())])?;
        }
        let key = "prompt.forbidden_techniques";
        let fix = "write `forbidden_techniques: {}` if nothing is forbidden";
        let techniques = source.required(self.forbidden_techniques, key, fix)?;
        if techniques.len() > MAX_TECHNIQUES {
            let cause = format!("it has more than {MAX_TECHNIQUES} patterns; join some with `|`");
            return Err(source.fault(None, Some(key), cause));
        }
        for (name, pattern) in &techniques {
            Pattern::new(&pattern.value).map_err(|cause| {
                let cause = format!("the pattern does not compile: {cause}; write a Python regex");
                source.at(pattern, &format!("{key}.{name}"), cause)
            })?;
        }
        let value = |(Indicator::Value(value) | Indicator::Typed { value, .. })| value;
        Ok(Prompt {
            prompt_id: self.prompt_id.unwrap_or_default(),
            text: self.text.unwrap_or_default(),
            behavior_goal: GOAL.into(),
            expected_rules: self.expected_rules.unwrap_or_default(),
            expected_iocs: self.expected_iocs.into_iter().flatten().map(value).collect(),
            limitations: self.limitations.unwrap_or_default(),
            forbidden_techniques: techniques
                .into_iter()
                .map(|(name, text)| (name, text.value))
                .collect(),
        })
    }
}
