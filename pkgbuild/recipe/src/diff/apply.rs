//! The update that a diff describes.

use super::path::{self, is_recipe};
use super::read::{File, Hunk, Kind, Line, NO_FILE, Patch};
use crate::{Companion, Update};

impl Patch<'_> {
    pub(crate) fn apply(&self, baseline: &str) -> Result<Update, String> {
        if self.files.iter().all(|file| file.hunks.is_empty()) {
            return Err("it is not a unified diff: no line starts with `@@`".into());
        }
        let (recipes, others): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|file| file.named().all(is_recipe));
        let folder = recipes.iter().find_map(|file| file.path()).map_or("", path::folder);
        let hooks: Vec<_> =
            others.iter().map(|file| file.hook(folder)).collect::<Result<_, _>>()?;
        let mut update = recipe(&recipes, baseline)?;
        for (name, hook) in hooks {
            if update.files.insert(name.into(), hook).is_some() {
                return Err(format!("it changes `{name}` twice"));
            }
        }
        Ok(update)
    }
}

fn recipe(files: &[&File], baseline: &str) -> Result<Update, String> {
    if files.iter().any(|file| file.deletes()) {
        return Err("it deletes the PKGBUILD".into());
    }
    let old = if files.iter().any(|file| file.creates()) { "" } else { baseline };
    let hunks: Vec<_> = files.iter().flat_map(|file| &file.hunks).collect();
    match (patched(old, &hunks), &hunks[..]) {
        (Ok(new), _) => Ok(Update::of(old, new)),
        (Err(_), [hunk]) if hunk.is_whole() => {
            Ok(Update::of(hunk.side(Kind::Added), hunk.side(Kind::Removed)))
        }
        (Err(at), _) => Err(format!("the hunk on line {at} does not apply to the baseline")),
    }
}

impl<'a> File<'a> {
    fn named(&self) -> impl Iterator<Item = &'a str> {
        self.paths.iter().copied().filter(|&path| path != NO_FILE)
    }

    /// The baseline has no hooks, so a hook's one hunk must bring both sides.
    fn hook(&self, folder: &str) -> Result<(&'a str, Companion), String> {
        let mut names = self.named().map(path::original);
        let name = names.find(|&name| name != "PKGBUILD").unwrap_or_default();
        Companion::check_name(name)?;
        if self.named().any(|path| path::original(path) != name) {
            return Err(format!("it renames `{name}`; delete one file and create the other"));
        }
        if self.folder() != folder {
            return Err(format!("`{name}` is not beside the PKGBUILD"));
        }
        match &self.hunks[..] {
            [hunk] if hunk.is_whole() || self.creates() && !hunk.has_prose() => {
                Ok((name, Companion { old: hunk.side(Kind::Added), new: hunk.side(Kind::Removed) }))
            }
            _ => Err(format!(
                "the baseline has no `{name}`; give the whole file in one hunk from line 1"
            )),
        }
    }
}

/// The new text, or the line of the first hunk that fits nowhere.
pub(super) fn patched(old: &str, hunks: &[&Hunk]) -> Result<String, usize> {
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

    fn has_prose(&self) -> bool {
        self.lines.iter().any(|line| line.kind == Kind::Unmarked && !line.text.trim().is_empty())
    }

    fn is_whole(&self) -> bool {
        self.old_start.is_some_and(|start| start <= 1) && !self.has_prose()
    }

    pub(super) fn side(&self, without: Kind) -> String {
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
