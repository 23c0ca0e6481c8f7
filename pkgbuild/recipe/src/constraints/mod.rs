//! What an update may not contain: a forbidden technique, or a host that could be real.

mod hosts;
mod python;

pub use hosts::unreserved_hosts;

/// How often a search with look-around or back-references may step back before it gives up.
const BACKTRACK_STEPS: usize = 10_000_000;
const MAX_PATTERN: usize = 16 * 1024;

/// A Python regular expression, as `re.search` with `re.MULTILINE` reads it.
#[derive(Clone, Debug)]
pub struct Pattern(Engine);

#[derive(Clone, Debug)]
enum Engine {
    Linear(regex::Regex),
    Backtracking(fancy_regex::Regex),
}

impl Pattern {
    pub fn new(python_regex: &str) -> Result<Self, String> {
        if python_regex.len() > MAX_PATTERN {
            return Err(format!("it is longer than {MAX_PATTERN} bytes"));
        }
        let translated =
            python::translate(python_regex).map_err(|cause| untrusted::line(&cause))?;
        let source = format!("(?m){}", translated.source);
        let engine = if translated.backtracks {
            let built =
                fancy_regex::RegexBuilder::new(&source).backtrack_limit(BACKTRACK_STEPS).build();
            built.map(Engine::Backtracking).map_err(|error| error.to_string())
        } else {
            regex::Regex::new(&source).map(Engine::Linear).map_err(|error| error.to_string())
        };
        // The lines before the last draw the translation, which the author never wrote.
        engine.map(Self).map_err(|error| {
            untrusted::line(error.lines().last().unwrap_or_default().trim_start_matches("error: "))
        })
    }

    /// An error means that the search gave up, so nothing is known.
    pub fn finds(&self, text: &str) -> Result<bool, String> {
        match &self.0 {
            Engine::Linear(regex) => Ok(regex.is_match(text)),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(|error| {
                format!(
                    "the search gave up ({}); simplify the pattern",
                    untrusted::line(&error.to_string())
                )
            }),
        }
    }
}
