//! The prices and limits of a configuration, each with the way in which it may move unapproved.
//!
//! A change needs an approval if it lets more be spent or used than before, or lets less be kept.

use std::time::Duration;

use serde_json::Value;

use crate::units::{format_duration, format_size};
use crate::{
    BoxSettings, Capability, Config, Hosting, MicroUsd, Model, PRESETS, Price, Source, tables,
};

/// From the cheapest.
const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// A price, a limit or a choice of model.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// What it is a term of. An approval holds only for the very same subject.
    pub(crate) subject: String,
    pub(crate) shown: String,
    rule: Rule,
    /// It asks for no more than a default does, or only details what another grant names. So it
    /// needs an approval only if another value was approved.
    pub(crate) is_usual: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    /// A limit, which may fall. Without a limit, it is infinite.
    MayFall(f64),
    /// A price or a time for which data is kept, which may rise.
    MayRise(f64),
    /// What is shown must stay as it is.
    Fixed,
}

impl Term {
    /// The value as an approval records it.
    pub(crate) fn recorded(&self) -> String {
        match self.rule {
            Rule::MayFall(number) | Rule::MayRise(number) => number.to_string(),
            Rule::Fixed => self.shown.clone(),
        }
    }

    /// Whether an approval of the `recorded` value covers this one.
    pub(crate) fn is_within(&self, recorded: &str) -> bool {
        match self.rule {
            Rule::MayFall(number) => recorded.parse().is_ok_and(|most: f64| number <= most),
            Rule::MayRise(number) => recorded.parse().is_ok_and(|least: f64| number >= least),
            Rule::Fixed => self.shown == recorded,
        }
    }
}

/// A value that can be compared, and its spelling.
struct Amount(f64, String);

fn count(number: f64) -> Amount {
    Amount(number, number.to_string())
}

fn size(bytes: u64) -> Amount {
    Amount(bytes as f64, format_size(bytes))
}

fn time(duration: Duration) -> Amount {
    Amount(duration.as_secs_f64(), format_duration(duration))
}

fn usd(amount: MicroUsd) -> Amount {
    Amount(amount.usd(), format!("${}", amount.usd()))
}

fn or_unlimited(amount: Option<Amount>) -> Amount {
    amount.unwrap_or_else(|| Amount(f64::INFINITY, "unlimited".into()))
}

fn switch(is_on: bool) -> Amount {
    Amount(is_on.into(), is_on.to_string())
}

/// Adds the terms of one table.
struct Table<'a> {
    name: String,
    terms: &'a mut Vec<Term>,
}

impl Table<'_> {
    fn add(&mut self, key: &str, shown: String, rule: Rule, is_usual: bool) {
        self.terms.push(Term { subject: format!("{}: {key}", self.name), shown, rule, is_usual });
    }

    /// A limit that the user always sees.
    fn budget(&mut self, key: &str, budget: Option<MicroUsd>) {
        let Amount(number, shown) = or_unlimited(budget.map(usd));
        self.add(key, shown, Rule::MayFall(number), false);
    }

    /// A limit that is usual up to its default.
    fn limit(&mut self, key: &str, Amount(number, shown): Amount, default: f64) {
        self.add(key, shown, Rule::MayFall(number), number <= default);
    }

    /// A limit whose default is none.
    fn optional_limit(&mut self, key: &str, limit: Option<f64>) {
        self.limit(key, or_unlimited(limit.map(count)), f64::INFINITY);
    }

    fn floor(&mut self, key: &str, Amount(number, shown): Amount) {
        self.add(key, shown, Rule::MayRise(number), false);
    }

    fn choice(&mut self, key: &str, shown: String) {
        self.add(key, shown, Rule::Fixed, false);
    }

    fn detail(&mut self, key: &str, shown: impl ToString) {
        self.add(key, shown.to_string(), Rule::Fixed, true);
    }

    fn box_limits(&mut self, settings: &BoxSettings, default: &BoxSettings) {
        self.limit("memory", size(settings.memory), default.memory as f64);
        self.limit("pids", count(settings.pids.into()), default.pids.into());
        self.limit("cpus", count(settings.cpus), default.cpus);
        self.limit("time", time(settings.time), default.time.as_secs_f64());
        self.limit("tmp", size(settings.tmp), default.tmp as f64);
        self.limit("output", size(settings.output), default.output as f64);
    }

    fn price(&mut self, key: &str, price: Price) {
        self.floor(&format!("{key}.input"), usd(price.input));
        self.floor(&format!("{key}.output"), usd(price.output));
    }

    fn model(&mut self, model: &Model) {
        self.price("price", model.price);
        // It replaces what is known of the model's price for long prompts, which may be higher.
        self.detail("price.above", if model.tier.is_some() { "set" } else { "not set" });
        if let Some(tier) = model.tier {
            self.price("price.above", tier.price);
            let is_dearer =
                tier.price.input >= model.price.input && tier.price.output >= model.price.output;
            let Amount(tokens, shown) = count(tier.above as f64);
            let rule = if is_dearer { Rule::MayFall(tokens) } else { Rule::Fixed };
            self.add("price.above.tokens", shown, rule, false);
        }
        let effort = effort(model);
        self.detail("effort's source", if effort.is_some() { "this file" } else { "the model" });
        if let Some(rank) = effort {
            self.limit("effort", Amount(rank as f64, EFFORTS[rank].into()), 0.0);
        }
        self.limit("vision", switch(model.vision), 0.0);
        // Each of these decides what a request is billed, or whether its cap holds.
        self.detail("api", format!("{:?}", model.api));
        self.detail("trust in the cost that it reports", model.reports_cost);
        self.detail("token_cap", format!("{:?}", model.token_cap));
        self.detail("caching", format!("{:?}", model.caching));
        self.limit("omit of service_tier", switch(!model.fixed.contains_key("service_tier")), 1.0);
        self.limit("omit of store", switch(!model.fixed.contains_key("store")), 1.0);
        let may_collect = model.quirks.hosting == Hosting::Routed { may_collect_data: true };
        self.limit("omit of data_collection", switch(may_collect), 0.0);
        self.limit("default of max_output_tokens", count(model.output_cap.into()), f64::INFINITY);
        let pacing = model.pacing;
        self.optional_limit("requests_per_minute", pacing.requests_per_minute.map(|n| n as f64));
        self.optional_limit("tokens_per_minute", pacing.tokens_per_minute.map(|n| n as f64));
        self.optional_limit("requests_at_once", pacing.requests_at_once.map(|n| n as f64));
    }

    fn capability(&mut self, capability: &Capability, config: &Config) {
        if let Some(model) = &capability.model {
            self.choice("model", format!("{model:?}"));
        }
        // Without a model, the command line may name any.
        let highest = PRESETS.iter().map(|preset| preset.output_cap).max().unwrap_or_default();
        let model = capability.model.as_ref().and_then(|name| config.models.get(name));
        let default = model.map_or(highest, |model| model.output_cap);
        let tokens = capability.max_output_tokens.unwrap_or(default);
        self.limit("max_output_tokens", count(tokens.into()), default.into());
        let usual = config.builtin(String::new(), Value::Null);
        self.limit("max_input", size(capability.max_input), usual.max_input as f64);
        self.limit("max_content", size(capability.max_content), usual.max_content as f64);
        self.limit("max_parts", count(capability.max_parts.into()), usual.max_parts.into());
        self.optional_limit("max_bits", capability.max_bits);
        self.box_limits(&capability.settings, &config.box_defaults);
    }

    fn source(&mut self, source: &Source) {
        let limits = &source.limits;
        self.budget("usd_per_day", limits.usd_per_day);
        self.optional_limit("jobs_per_hour", limits.jobs_per_hour.map(f64::from));
        self.optional_limit("jobs_at_once", limits.jobs_at_once.map(|n| n as f64));
        self.limit("max_content", size(limits.max_content), 0.0);
        if let Some(nats) = &source.nats {
            self.limit("max_content of a file from --fleet", size(limits.max_file), f64::INFINITY);
            self.floor("replicas", count(nats.replicas.into()));
            // The day's spending would be counted anew in another place.
            self.detail("holds_global_budget", nats.holds_global_budget);
        }
    }
}

impl Model {
    /// How many tokens it may think before a reply of a few values. `None` at an effort that the
    /// operator has raised, where only the token cap says.
    pub fn room_to_think(&self) -> Option<u32> {
        match effort(self).map(|rank| EFFORTS[rank]) {
            Some("none") => Some(0),
            None | Some("minimal" | "low") => Some(2048),
            Some(_) => None,
        }
    }
}

/// The place in [`EFFORTS`] of what the file set, under whichever name the provider has for it.
fn effort(model: &Model) -> Option<usize> {
    let fields = ["effort", "reasoning_effort", "think", "reasoning", "thinking"];
    let value = fields.iter().find_map(|field| model.fixed.get(*field))?;
    // What is no word turns thinking off.
    let word = value.as_str().or(value["effort"].as_str()).unwrap_or("none");
    Some(EFFORTS.iter().position(|known| *known == word).unwrap_or(EFFORTS.len() - 1))
}

impl Config {
    pub(crate) fn terms(&self) -> Vec<Term> {
        let mut all = Vec::new();
        let terms = &mut all;
        let usual = tables::defaults(None, Default::default(), Default::default());

        let mut top = Table { name: "all jobs".into(), terms };
        top.budget("usd_per_day", self.usd_per_day);
        top.floor("retention", time(self.retention));
        top.limit("concurrency", count(self.concurrency as f64), usual.concurrency as f64);
        top.box_limits(&self.box_defaults, &usual.box_defaults);
        if let Some(model) = &self.default_model {
            top.choice("default_model", format!("{model:?}"));
        }
        Table { name: "exec".into(), terms }.box_limits(&self.exec_defaults, &usual.exec_defaults);
        for (key, model) in &self.models {
            // A price is right only for one model at one server.
            let name = format!("model {key:?} ({:?} at {})", model.name, model.destination);
            Table { name, terms }.model(model);
        }
        for (name, capability) in &self.capabilities {
            Table { name: format!("capability {name}"), terms }.capability(capability, self);
        }
        for (name, source) in &self.sources {
            Table { name: format!("source {name}"), terms }.source(source);
        }
        all
    }
}
