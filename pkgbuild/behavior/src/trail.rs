//! Where fetched bytes came from and which lines they passed.

use crate::site::Site;
use crate::witness::{Role, Step, Witness};

const MAX_STEP_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Direct,
    Pipe,
    Substitution,
    File,
    Source,
}

#[derive(Clone, Debug)]
pub struct Trail {
    /// The URL or remote command.
    pub origin: String,
    /// The first way that the bytes left the fetch, other than a pipe.
    pub route: Route,
    /// The file's name, when it was not fetched by name but came out of an archive or a checkout.
    pub member: Option<String>,
    pub steps: Vec<(usize, Role)>,
    /// The hook that holds the chain; `None` for the PKGBUILD.
    pub file: Option<String>,
    /// The pipelines that were running at the execution, the outermost first.
    pub sites: Vec<Site>,
}

impl Trail {
    pub fn pass(&mut self, line: usize, role: Role) {
        if role == Role::Execute || self.steps.iter().all(|(seen, _)| *seen != line) {
            self.steps.push((line, role));
        }
    }

    pub fn witness(&self, recipe: &str) -> Witness {
        let chain = match self.route {
            Route::Direct => "direct",
            Route::Pipe => "pipe",
            Route::Substitution => "substitution",
            Route::File => "file",
            Route::Source => "source",
        };
        let last = self.steps.last().map(|(line, _)| *line);
        let steps = self
            .steps
            .iter()
            .filter(|(line, role)| {
                matches!(role, Role::Fetch | Role::Execute) || Some(*line) != last
            })
            .map(|&(line, role)| {
                let text = recipe.lines().nth(line.saturating_sub(1)).unwrap_or_default();
                Step { line, role, text: text.trim().chars().take(MAX_STEP_CHARS).collect() }
            });
        Witness { chain: chain.into(), file: self.file.clone(), steps: steps.collect() }
    }
}
