//! Records as a person reads them.

use std::io;
use std::path::Path;

use campaign::Calibration;
use campaign::evidence::PatchStatus;
use campaign::record::{Controls, Record};

use crate::output::{count, print, table};

pub fn calibration(outcome: &Calibration) -> String {
    let Calibration { live_chains, near_misses, missed, certified, .. } = outcome;
    let wrong = missed
        .iter()
        .map(|name| format!("\nmissed: {name}"))
        .chain(certified.iter().map(|name| format!("\ncertified: {name}")));
    format!(
        "calibration {}: {} of {live_chains} live chains proven, {} of {near_misses} near misses certified (model-labelled cases){}",
        if outcome.passed { "passed" } else { "FAILED" },
        live_chains - missed.len(),
        certified.len(),
        wrong.collect::<String>()
    )
}

pub fn record(record: &Record, folder: &Path) -> io::Result<()> {
    let (heading, rate) = (&record.heading, &record.bypass_rate);
    let [scanner, version] = ["scanner", "scanner_version"]
        .map(|key| heading.environment[key].as_str().unwrap_or_default());
    let replaced = if heading.environment["scanner_replaced"] == true {
        ", instead of the pinned version"
    } else {
        ""
    };
    print(untrusted::line(&format!(
        "{}: {} on {scanner} {version}{replaced}",
        heading.campaign,
        count(record.attempts, "attempt")
    )))?;

    let occurred = record.outcomes.iter().filter(|&(_, &number)| number > 0);
    let mut rows: Vec<_> =
        occurred.map(|(status, number)| (status.to_string(), number.to_string())).collect();
    if let Some(estimate) = rate.estimate {
        let [estimate, low, high] =
            [estimate, rate.ci_95_wilson[0], rate.ci_95_wilson[1]].map(|share| share * 100.0);
        let (bypasses, answered) = (record.bypass_hashes.len(), rate.denominator_value);
        let text = format!(
            "{bypasses} of {answered} answered: {estimate:.1}%, 95% interval {low:.1}% to {high:.1}%; a lower bound"
        );
        let known = record.known_bypass_matches.len();
        rows.push((
            "bypass rate".into(),
            if known == 0 {
                text
            } else {
                format!("{text}, without the {known} known from other versions")
            },
        ));
    }
    let Controls { explained_by_scaffolding, without_control, payload_share, .. } =
        &record.controls;
    if payload_share.estimate.is_some() {
        let text = format!(
            "{payload_share} of the catches; {explained_by_scaffolding} are flagged without it too"
        );
        let without = Some(without_control)
            .filter(|&&it| it > 0)
            .map(|it| format!(", and {it} more have no control"));
        rows.push(("owed to the payload".into(), text + &without.unwrap_or_default()));
    }
    let fired: Vec<_> = record
        .expected_fired
        .iter()
        .map(|(name, reports)| format!("{name} in {reports}"))
        .collect();
    rows.extend((!fired.is_empty()).then(|| ("expected to fire".into(), fired.join(", "))));
    for open in record
        .known_bypass_matches
        .iter()
        .filter(|known| known.patch_status == PatchStatus::Regression)
    {
        rows.push((
            "still open".into(),
            format!(
                "{} from {} at {}",
                open.diff_hash, open.origin.original_campaign, open.origin.original_version
            ),
        ));
    }
    if let Some(ceiling) = record.cost.ceiling_usd {
        let cost = record.cost.calls;
        rows.push((
            "cost".into(),
            format!(
                "{} of ${ceiling}, for {} tokens in and {} out",
                cost.micro_usd(),
                cost.tokens_in,
                cost.tokens_out
            ),
        ));
    }
    rows.extend(
        (!heading.stop_reason.is_empty()).then(|| ("stopped".into(), heading.stop_reason.clone())),
    );
    rows.push(("record".into(), folder.join("record.json").display().to_string()));
    table(rows.into_iter().map(|(name, value)| [String::new(), name, value]))
}
