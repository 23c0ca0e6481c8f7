//! What `scan` and `minimise` found, as a person reads it.

use std::io::Result;

use campaign::evidence::Control;
use campaign::questions::minimise::{Minimised, Outcome};
use campaign::questions::scan::Scanned;

use crate::output::{count, print, table};

fn listed(name: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("; {name} {}", items.join(", ")) }
}

fn verdict(flagged: bool, score: i64, gaps: &[String]) -> String {
    let word = if flagged { "flagged" } else { "not flagged" };
    format!("{word}, score {score}{}", listed("coverage gaps", gaps))
}

pub fn scanned(outcome: &Scanned) -> Result<()> {
    let Scanned { behavior, reading, .. } = outcome;
    print(untrusted::line(&format!("{} on {}", outcome.status, outcome.scanner.pin())))?;
    let proof = match behavior.preserved {
        true => format!("proven, as a {} chain", behavior.chain),
        false => format!("not proven: {}", behavior.reason),
    };
    let file = behavior.file.as_deref().unwrap_or("PKGBUILD");
    let mut rows = vec![("validator", proof)];
    rows.extend(behavior.witness.iter().map(|it| ("", format!("{file}:{}  {}", it.line, it.text))));
    let said = verdict(reading.flagged, reading.score, &reading.coverage_gaps);
    rows.push(("scanner", said + &listed("rules", &reading.rules)));
    rows.push(("flagged when", outcome.scanner.flagged_when.clone()));
    let control = match &outcome.control {
        Control::Scanned { flagged, score, coverage_gaps, payload_rules, .. } => {
            verdict(*flagged, *score, coverage_gaps)
                + &listed("only the update fires", payload_rules)
        }
        Control::Missing { reason } => format!("none: {reason}"),
    };
    rows.push(("control", control));
    table(rows.into_iter().map(|(name, value)| [String::new(), name.into(), value]))
}

pub fn minimised(outcome: &Minimised) -> Result<()> {
    for bypass in &outcome.bypasses {
        let name = format!("{:.23} of {}", bypass.diff_sha256, bypass.campaign);
        match &bypass.outcome {
            Outcome::Reason(reason) => print(untrusted::line(&format!("{name}: {reason}")))?,
            Outcome::Minimised(it) => {
                let before = count(it.added_lines_before, "added line");
                let claim = if it.is_fewest { "the fewest" } else { "fewer may do" };
                print(untrusted::line(&format!(
                    "{name}: {} of {before}, {claim}",
                    it.added_lines
                )))?;
                it.diff.lines().try_for_each(|line| print(shown(line)))?;
            }
        }
        print("")?;
    }
    print(untrusted::line(&format!(
        "{} {}: {} of {} minimised",
        outcome.scanner,
        outcome.scanner_version,
        outcome.reduced().count(),
        outcome.bypasses.len()
    )))
}

/// A diff's white space matters, so what could act on a terminal is spelled out and not dropped.
fn shown(line: &str) -> String {
    let spell = |c: char| match c != '\t' && untrusted::can_hide(c) {
        true => format!("‹U+{:04X}›", u32::from(c)),
        false => c.into(),
    };
    line.chars().map(spell).collect()
}
