//! Unified diffs: written as Python's `difflib` writes them, and read as people write them.

mod apply;
mod edits;
mod matcher;
mod path;
mod read;
pub(crate) mod sides;

use std::ops::Range;

use sha2::{Digest, Sha256};

use crate::Companion;
pub use edits::{Edit, Edits};
pub(crate) use read::Patch;

const CONTEXT: usize = 3;

/// Lines of the old side, and the lines of the new side that replace them.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

/// `"".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), "a/PKGBUILD",
/// "b/PKGBUILD"))`, byte for byte. As there, a last line without an end runs into the next one.
pub fn unified(old: &str, new: &str) -> String {
    labelled(old, new, "a/PKGBUILD", "b/PKGBUILD")
}

pub(crate) fn of_companion(name: &str, Companion { old, new }: &Companion) -> String {
    let label = |side: &str, prefix: &str| {
        if side.is_empty() { read::NO_FILE.into() } else { format!("{prefix}/{name}") }
    };
    labelled(old, new, &label(old, "a"), &label(new, "b"))
}

fn labelled(old: &str, new: &str, from: &str, to: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (lines(old).collect(), lines(new).collect());
    let changes = matcher::changes(&old, &new);
    let mut out = String::new();
    if !changes.is_empty() {
        out.push_str(&format!("--- {from}\n+++ {to}\n"));
    }
    for hunk in changes.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let before = first.old.start.min(CONTEXT);
        let after = (old.len() - last.old.end).min(CONTEXT);
        out.push_str(&format!(
            "@@ -{} +{} @@\n",
            span(first.old.start - before..last.old.end + after),
            span(first.new.start - before..last.new.end + after)
        ));
        let mut write =
            |mark: &str, lines: &[&str]| out.extend(lines.iter().flat_map(|&line| [mark, line]));
        let mut at = first.old.start - before;
        for change in hunk {
            write(" ", &old[at..change.old.start]);
            write("-", &old[change.old.clone()]);
            write("+", &new[change.new.clone()]);
            at = change.old.end;
        }
        write(" ", &old[at..at + after]);
    }
    out
}

/// `sha256:<hex>` of the diff, stripped, with each line right-stripped and joined by `\n`.
pub fn hash(diff: &str) -> String {
    let mut digest = Sha256::new();
    for (index, line) in lines(diff.trim_matches(is_space)).enumerate() {
        if index > 0 {
            digest.update("\n");
        }
        digest.update(line.trim_end_matches(is_space));
    }
    format!("sha256:{:x}", digest.finalize())
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// Python's `str.isspace`.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

/// Python's `str.splitlines(keepends=True)`.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    let is_break =
        |c| matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    std::iter::from_fn(move || {
        let first = text.split_inclusive(is_break).next()?;
        let is_crlf = first.ends_with('\r') && text[first.len()..].starts_with('\n');
        let (line, rest) = text.split_at(first.len() + usize::from(is_crlf));
        text = rest;
        Some(line)
    })
}
