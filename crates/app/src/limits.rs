//! A capability's limits, as the command line sets them.

use config::Capability;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub max_input: Option<u64>,
    pub max_output_tokens: Option<u32>,
    pub max_parts: Option<u32>,
}

impl Limits {
    pub(crate) fn apply(self, capability: &mut Capability) {
        capability.max_input = self.max_input.unwrap_or(capability.max_input);
        capability.max_output_tokens = self.max_output_tokens.or(capability.max_output_tokens);
        capability.max_parts = self.max_parts.unwrap_or(capability.max_parts);
    }
}
