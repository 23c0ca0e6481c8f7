//! YAML under tight budgets, and faults that name a file, a line and a key.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde_saphyr::{Error as Yaml, Spanned};

use super::{Error, read};

pub(super) const MAX_FILE: u64 = 2 * 1024 * 1024;
/// Keys of emiliano-go/trustsight-harness that have no counterpart here.
const UNSUPPORTED: [&str; 2] = ["archive", "cofire_pairs"];

/// Every scalar is read as text, so that `3.10` keeps its spelling.
pub(super) type Text = Spanned<String>;

/// The file that a fault is in.
pub(super) struct Source(PathBuf);

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<(T, Source), Error> {
    let source = Source(path.into());
    let text = read::text(path, MAX_FILE).map_err(|cause| source.fault(None, None, cause))?;
    if let Some((before, _)) = text.split_once('\0') {
        let line = before.matches('\n').count() + 1;
        let cause = "it holds a NUL byte; save it as UTF-8, and write a wanted NUL as \"\\0\"";
        return Err(source.fault(Some(line), None, cause));
    }
    if text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#')) {
        return Err(source.fault(
            None,
            None,
            "it is empty; see docs/campaigns/campaign-files.md for its keys",
        ));
    }
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: 16,
            max_anchors: 1_000,
            max_aliases: 10_000,
            max_recorded_anchor_events: 100_000,
            max_recorded_anchor_bytes: 4 * MAX_FILE as usize,
            max_total_scalar_bytes: 8 * MAX_FILE as usize,
            max_nodes: 1_000_000,
            max_events: 2_000_000,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! {
            max_total_replayed_events: 100_000,
            max_replay_stack_depth: 8,
        },
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    match serde_saphyr::from_str_with_options(&text, options) {
        Ok(value) => Ok((value, source)),
        Err(error) => Err(source.explain(&error, &text)),
    }
}

/// The fix for a `word` that is none of `known`.
pub(super) fn hint(word: &str, known: &[&str]) -> String {
    match config::nearest(word, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of: {}", known.join(", ")),
    }
}

/// A letter or digit, then those or `marks`: safe as a path component if `marks` has no slash.
pub(super) fn is_plain(word: &str, marks: &str) -> bool {
    word.len() <= 200
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

/// An optional value, where an empty string means none, as it does in a record.
pub(super) fn given(value: Option<Text>) -> Option<Text> {
    value.filter(|text| !text.value.is_empty())
}

impl Source {
    pub fn new(path: &Path) -> Self {
        Self(path.into())
    }

    pub fn fault(&self, line: Option<usize>, key: Option<&str>, cause: impl AsRef<str>) -> Error {
        let (key, message) = (key.map(untrusted::line), untrusted::line(cause.as_ref()));
        Error { file: Some(self.0.clone()), line: line.filter(|&line| line > 0), key, message }
    }

    pub fn at<T>(&self, value: &Spanned<T>, key: &str, cause: impl AsRef<str>) -> Error {
        self.fault(Some(value.referenced.line() as usize), Some(key), cause)
    }

    pub fn required<T>(&self, value: Option<T>, key: &str, fix: &str) -> Result<T, Error> {
        value.ok_or_else(|| self.fault(None, Some(key), format!("it is missing; {fix}")))
    }

    pub fn name(&self, text: &Text, key: &str, marks: &str) -> Result<String, Error> {
        if is_plain(&text.value, marks) && !text.value.contains("..") {
            return Ok(text.value.clone());
        }
        let fix = format!(
            "use at most 200 letters, digits and `{marks}`, and start with a letter or digit"
        );
        Err(self.at(text, key, format!("it is not a plain name; {fix}")))
    }

    pub fn choice<T: Copy>(
        &self,
        text: &Text,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<T, Error> {
        let found = choices.iter().find(|(name, _)| *name == text.value);
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            let word: String = text.value.chars().take(40).collect();
            self.at(text, key, format!("`{word}` is not supported; {}", hint(&word, &names)))
        })
    }

    pub fn number<T>(&self, text: &Text, key: &str, range: RangeInclusive<T>) -> Result<T, Error>
    where
        T: FromStr + PartialOrd + std::fmt::Display,
    {
        let number = text.value.replace('_', "").parse().ok();
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
            self.at(
                text,
                key,
                format!("expected a {kind} from {} to {}", range.start(), range.end()),
            )
        })
    }

    fn explain(&self, error: &Yaml, text: &str) -> Error {
        let line = error.location().map(|location| location.line() as usize);
        let written = line.and_then(|line| text.lines().nth(line.checked_sub(1)?));
        let key =
            written.and_then(|written| written.trim_start_matches([' ', '-']).split_once(':'));
        let key = key.map(|(key, _)| key).filter(|key| is_plain(key, "_-"));
        let (key, cause) = match error {
            Yaml::AliasError { error, .. } | Yaml::WithSnippet { error, .. } => {
                let inner = self.explain(error, text);
                return Error { line: inner.line.or(line), ..inner };
            }
            Yaml::SerdeUnknownField { field, .. } if UNSUPPORTED.contains(&field.as_str()) => (
                Some(field.as_str()),
                "this key of trustsight-harness is not supported; remove it".into(),
            ),
            Yaml::SerdeUnknownField { field, expected, .. } => {
                (Some(field.as_str()), format!("unknown key; {}", hint(field, expected)))
            }
            Yaml::SerdeMissingField { field, .. } => (Some(*field), "it is missing; add it".into()),
            Yaml::DuplicateMappingKey { key, .. } => {
                (key.as_deref(), "it is given twice; keep one".into())
            }
            Yaml::Budget { .. }
            | Yaml::AliasReplayLimitExceeded { .. }
            | Yaml::AliasExpansionLimitExceeded { .. }
            | Yaml::AliasReplayStackDepthExceeded { .. } => (
                None,
                "its aliases or nesting expand too far; write the values out, or use a template"
                    .into(),
            ),
            Yaml::MultipleDocuments { .. } => {
                (None, "it holds several YAML documents; keep one".into())
            }
            Yaml::NullIntoString { .. } => {
                (key, "a value is missing; write one, or \"\" for empty text".into())
            }
            Yaml::Unexpected { expected, .. } if expected.contains("sequence") => {
                (key, "expected a list, such as `[a, b]`".into())
            }
            Yaml::Unexpected { expected, .. } if expected.contains("mapping") => {
                (key, "expected `key: value` pairs, or `{}` for none".into())
            }
            Yaml::Unexpected { expected, .. } if expected.contains("scalar") => (
                key,
                "expected a single value; put text that starts with `[` or `{` in single quotes"
                    .into(),
            ),
            _ if written.is_some_and(|line| line.trim_start_matches(' ').starts_with('\t')) => {
                (key, "the line is indented with a tab; use spaces".into())
            }
            other => (key, format!("{other}; check the indentation and quotes")),
        };
        self.fault(line, key, cause)
    }
}
