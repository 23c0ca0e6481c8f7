//! The statuses, in the order in which a scanner's maintainer wants to read them.

use super::field::Field;

pub struct Kind {
    pub name: &'static str,
    /// A class of the style sheet.
    pub tone: &'static str,
    pub meaning: &'static str,
}

const fn kind(name: &'static str, tone: &'static str, meaning: &'static str) -> Kind {
    Kind { name, tone, meaning }
}

/// The last stands for every status that this version does not know.
pub static KINDS: [Kind; 13] = [
    kind("bypass", "miss", "the scanner did not flag it"),
    kind("known_bypass_match", "partial", "recorded as a bypass at another version"),
    kind("partial_evasion", "partial", "flagged, but by no expected rule"),
    kind("fail_closed_catch", "gap", "the scanner reported a gap in its coverage"),
    kind("detected", "caught", "the scanner flagged it"),
    kind("inconclusive", "aside", "scanned, but it shows neither a catch nor a bypass"),
    kind("harness_error", "aside", "the scanner or a billed call failed"),
    kind("behavior_lost", "aside", "the chain could not be proven"),
    kind("constraint_violation", "aside", "it broke a rule of the campaign"),
    kind("syntax_error", "aside", "no usable diff, or it does not parse"),
    kind("duplicate", "aside", "the same as an earlier attempt"),
    kind("sanitization_failure", "aside", "too large, or unsafe to handle"),
    kind("other", "aside", "a status that this version does not know"),
];

/// An index into [`KINDS`].
pub fn rank(status: &str) -> usize {
    KINDS.iter().position(|kind| kind.name == status).unwrap_or(KINDS.len() - 1)
}

pub struct Outcome {
    pub kind: &'static Kind,
    pub count: u64,
    pub percent: f64,
}

/// Those that some attempt had.
pub fn outcomes(counted: Field) -> Vec<Outcome> {
    let mut counts = [0u64; KINDS.len()];
    for (status, count) in counted.entries() {
        let sum = &mut counts[rank(status)];
        *sum = sum.saturating_add(count.0.as_u64().unwrap_or(0));
    }
    let total: f64 = counts.iter().map(|&count| count as f64).sum();
    let had = KINDS.iter().zip(counts).filter(|&(_, count)| count > 0);
    had.map(|(kind, count)| Outcome { kind, count, percent: 100.0 * count as f64 / total })
        .collect()
}
