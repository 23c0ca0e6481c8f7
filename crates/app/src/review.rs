//! What the command line adds to a capability's evidence and rules.

use anyhow::{Result, anyhow};
use config::{Capability, Evidence};

#[derive(Default)]
pub struct Options {
    /// Whether values are looked for in any content, also in plain text.
    pub evidence: bool,
    /// They follow the capability's own.
    pub checks: Vec<String>,
    /// Whether a review page is written.
    pub shows_places: bool,
}

impl Options {
    /// Refuses a rule with a mistake, and reasons for review that `max_bits` has no room for.
    pub(crate) fn apply(&self, capability: &mut Capability) -> Result<()> {
        capability.shows_places = self.shows_places && !capability.is_sealed;
        if self.evidence {
            capability.evidence = Evidence::Always;
        }
        if !self.evidence && self.checks.is_empty() {
            return Ok(());
        }
        capability.checks.extend_from_slice(&self.checks);
        let schema = capability.compile_result()?;
        capability.rules(&schema).map_err(|why| anyhow!("--check: {why}"))?;
        let fits = |most| capability.bound(&schema, 0).within(most);
        capability
            .max_bits
            .map_or(Ok(()), fits)
            .map_err(|why| anyhow!("with --evidence or --check, {why}"))
    }
}
