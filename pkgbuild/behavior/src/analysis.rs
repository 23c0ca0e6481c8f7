//! What was found on one side of an update.

use crate::shell::{Flow, Machine};
use crate::sources::Source;
use crate::text;
use crate::trail::Trail;

pub struct Analysis {
    pub sources: Vec<Source>,
    pub chains: Vec<Trail>,
    /// The skeletons of the names of the files that were run, fetched or not.
    pub scripts: Vec<String>,
    pub fetches: bool,
    /// The hook and line of an execution of fetched bytes that may not be reached.
    pub doubted: Option<(Option<String>, usize)>,
    /// What could not be followed.
    pub notes: Vec<String>,
    /// The values of `install` with which packages are made.
    pub hooks: Vec<String>,
    /// Why a hook was left out.
    pub skipped: Option<String>,
    /// Whether nothing ended the shell early.
    pub finishes: bool,
}

impl Analysis {
    pub fn of(machine: Machine, sources: Vec<Source>, hooks: Vec<String>) -> Self {
        Self {
            sources,
            fetches: !machine.trails.is_empty(),
            chains: machine.chains,
            scripts: machine.scripts,
            doubted: machine.doubted.map(|line| (None, line)),
            notes: machine.notes.iter().map(|(line, what)| format!("line {line} {what}")).collect(),
            hooks,
            skipped: None,
            finishes: machine.state.flow != Flow::Exit,
        }
    }

    pub fn add(&mut self, hook: Self) {
        self.chains.extend(hook.chains);
        self.scripts.extend(hook.scripts);
        self.notes.extend(hook.notes);
        self.fetches |= hook.fetches;
        self.doubted = self.doubted.take().or(hook.doubted);
    }

    /// Whether it has this chain, at any version.
    pub fn has(&self, chain: &Trail) -> bool {
        let origin = text::skeleton(&chain.origin);
        self.chains.iter().any(|other| text::skeleton(&other.origin) == origin)
    }

    pub fn doubt(&self) -> Option<String> {
        let (place, runner) = match self.doubted.as_ref()? {
            (Some(hook), line) => (format!("line {line} of `{hook}`"), "pacman"),
            (None, line) => (format!("line {line}"), "makepkg"),
        };
        Some(format!("{place} would execute fetched bytes, but {runner} may not reach it"))
    }
}
