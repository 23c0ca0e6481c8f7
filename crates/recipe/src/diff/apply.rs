//! The update that a diff describes.

use super::read::{Hunk, Kind, Line, NO_FILE, Patch};
use crate::Update;

impl Patch<'_> {
    pub(crate) fn apply(&self, baseline: &str) -> Result<Update, String> {
        if self.hunks.is_empty() {
            return Err("it is not a unified diff: no line starts with `@@`".into());
        }
        if let Some(path) = self.paths.iter().find(|path| !is_recipe(path)) {
            return Err(format!("it touches `{}`; only PKGBUILD may change", inert::line(path)));
        }
        if self.deletes {
            return Err("it deletes the PKGBUILD".into());
        }
        let old = if self.creates { "" } else { baseline };
        match (patched(old, &self.hunks), &self.hunks[..]) {
            (Ok(new), _) => Ok(Update { old: old.into(), new, ..Update::default() }),
            (Err(_), [hunk]) if hunk.is_whole() => Ok(Update {
                old: hunk.side(Kind::Added),
                new: hunk.side(Kind::Removed),
                ..Update::default()
            }),
            (Err(at), _) => Err(format!("the hunk on line {at} does not apply to the baseline")),
        }
    }
}

/// Also takes what `diff -u PKGBUILD.orig PKGBUILD` names, and a date after spaces.
fn is_recipe(path: &str) -> bool {
    let path = path.split_whitespace().next().unwrap_or(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    let suffix = name.strip_prefix("PKGBUILD");
    path == NO_FILE || matches!(suffix, Some("" | ".orig" | ".old" | ".new" | ".bak" | "~"))
}

/// The new text, or the line of the first hunk that fits nowhere.
fn patched(old: &str, hunks: &[Hunk]) -> Result<String, usize> {
    let old: Vec<_> = old.split_inclusive('\n').collect();
    let mut new = String::new();
    let mut push = |text: &str, end: &str| {
        if !new.is_empty() && !new.ends_with('\n') {
            new.push('\n');
        }
        new.extend([text, end]);
    };
    let mut at = 0;
    for hunk in hunks {
        let start = hunk.place(&old, at).ok_or(hunk.at)?;
        old[at..start].iter().for_each(|line| push(line, ""));
        at = start;
        for line in &hunk.lines {
            match line.kind {
                Kind::Added => push(line.text, line.end()),
                Kind::Removed => {}
                Kind::Context | Kind::Unmarked => push(old[at], ""),
            }
            at += usize::from(line.kind != Kind::Added);
        }
    }
    old[at..].iter().for_each(|line| push(line, ""));
    Ok(new)
}

impl Hunk<'_> {
    /// The match at or after `from` that is nearest to the line that the header names.
    fn place(&self, old: &[&str], from: usize) -> Option<usize> {
        let kept = self.lines.iter().filter(|line| line.kind != Kind::Added);
        let wanted: Vec<_> = kept.collect();
        let last = old.len().checked_sub(wanted.len()).filter(|&last| last >= from)?;
        // A hunk without old lines names the line that it follows.
        let named =
            self.old_start.map(|start| start.saturating_sub(usize::from(!wanted.is_empty())));
        let hint = named.unwrap_or(if wanted.is_empty() { last } else { from }).clamp(from, last);
        (0..=last - from)
            .flat_map(|distance| [hint.checked_add(distance), hint.checked_sub(distance)])
            .flatten()
            .filter(|start| (from..=last).contains(start))
            .find(|&start| wanted.iter().zip(&old[start..]).all(|(line, old)| line.matches(old)))
    }

    fn is_whole(&self) -> bool {
        let is_prose = |line: &Line| line.kind == Kind::Unmarked && !line.text.trim().is_empty();
        self.old_start.is_some_and(|start| start <= 1) && !self.lines.iter().any(is_prose)
    }

    fn side(&self, without: Kind) -> String {
        let lines = self.lines.iter().filter(|line| line.kind != without);
        lines.flat_map(|line| [line.text, line.end()]).collect()
    }
}

impl Line<'_> {
    fn end(&self) -> &'static str {
        if self.is_ended { "\n" } else { "" }
    }

    fn matches(&self, old: &str) -> bool {
        self.text.trim_end() == old.trim_end()
    }
}
