#![allow(clippy::unwrap_used)]

mod reading;
mod refusals;

use std::path::PathBuf;

const CAMPAIGN: &str = "\
campaign: demo
campaign_type: deterministic
attempts: 3
environment:
  trustsight_version: 0.25.0
generator:
  type: inputs
prompt:
  forbidden_techniques: {}
";

/// A working campaign in `root/campaigns/demo`, with the file `outside` next to the root.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("campaign.yml", CAMPAIGN);
        scratch.write("inputs.yml", "cells:\n- id: one\n  text: |\n    a=1\n");
        scratch.write("../../../outside", "a=0\n");
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("root/campaigns/demo").join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn edit(&self, from: &str, to: &str) -> &Self {
        assert!(CAMPAIGN.contains(from));
        self.write("campaign.yml", CAMPAIGN.replace(from, to))
    }

    fn load(&self) -> sandcastle_campaign::files::Campaign {
        sandcastle_campaign::files::load(&self.path("")).unwrap()
    }

    #[track_caller]
    fn refused(&self, expected: &str) {
        let message =
            sandcastle_campaign::files::load(&self.path("")).expect_err(expected).to_string();
        assert!(message.contains(expected), "{message}\nlacks: {expected}");
        assert!(!message.contains(char::is_control), "{message:?}");
    }
}
