//! Both sides of a diff that a tool wrote, when there is no baseline to apply it to.

use serde::{Deserialize, Serialize};

use super::path::{self, is_recipe};
use super::read::{File, Hunk, Kind, Patch};
use crate::companion::is_plain;
use crate::{Companion, Update};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sides {
    /// The lines that the hunks show, with nothing between one hunk and the next.
    pub update: Update,
    /// Whether those lines are evidently the whole PKGBUILD.
    pub is_whole: bool,
    /// The name of the PKGBUILD's folder, if the paths give a plain one.
    pub package: Option<String>,
}

/// Reads the output of `git diff`, `git format-patch` or `diff -u`. Files other than the PKGBUILD
/// and the hooks beside it are skipped.
pub fn sides(diff: &str) -> Result<Sides, String> {
    let text = normalised(diff)?;
    let (files, is_bare) = changed_files(&text);
    let mut recipes = files.iter().filter(|file| file.path().map_or(is_bare, is_recipe));
    let recipe = recipes.next();
    if recipes.next().is_some() {
        return Err("it holds several changes of a PKGBUILD; save one diff for each".into());
    }
    if recipe.is_some_and(File::deletes) {
        return Err("it deletes the PKGBUILD".into());
    }
    let hooks = files.iter().filter_map(|file| Some((path::original(file.path()?), file)));
    let hooks: Vec<_> = hooks.filter(|(name, _)| Companion::check_name(name).is_ok()).collect();
    let first = recipe.or(hooks.first().map(|&(_, file)| file));
    let first = first.ok_or("it changes neither a PKGBUILD nor an `.install` file")?;

    let Companion { old, new } = recipe.map(shown).unwrap_or_default();
    let mut update = Update::of(old, new);
    for (name, file) in hooks {
        if file.folder() != first.folder() {
            if recipe.is_none() {
                return Err("it changes hooks in several folders; save one diff for each".into());
            }
        } else if update.files.insert(name.into(), shown(file)).is_some() {
            return Err(format!("it holds several changes of `{name}`; save one diff for each"));
        }
    }
    update.check()?;
    if update.changes_nothing() {
        return Err("it changes nothing".into());
    }
    Ok(Sides { update, is_whole: recipe.is_some_and(is_whole), package: package(first) })
}

/// The PKGBUILD before such a diff, from the whole one after it. `None` if the hunks do not fit.
pub fn undo(diff: &str, new: &str) -> Option<String> {
    let text = normalised(diff).ok()?;
    let (files, is_bare) = changed_files(&text);
    let recipes = files.into_iter().filter(|file| file.path().map_or(is_bare, is_recipe));
    let (mut hunks, mut shift) = (Vec::from_iter(recipes.flat_map(|file| file.hunks)), 0);
    for hunk in &mut hunks {
        let [old, new] = [Kind::Added, Kind::Removed]
            .map(|without| hunk.lines.iter().filter(|line| line.kind != without).count() as isize);
        // A side without lines names the line that it follows.
        let moved = shift + isize::from(old == 0) - isize::from(new == 0);
        hunk.old_start = hunk.old_start.map(|start| start.saturating_add_signed(moved));
        shift += new - old;
        for line in &mut hunk.lines {
            line.kind = match line.kind {
                Kind::Added => Kind::Removed,
                Kind::Removed => Kind::Added,
                other => other,
            };
        }
    }
    super::apply::patched(new, &Vec::from_iter(&hunks)).ok()
}

fn normalised(diff: &str) -> Result<String, String> {
    let diff = diff.trim_start_matches('\u{feff}');
    // A recipe's own carriage returns never reach a hunk's header.
    let header = diff.split('\n').find(|line| line.starts_with("@@"));
    let header = header.ok_or("it is not a unified diff: no line starts with `@@`")?;
    if header.starts_with("@@@") {
        return Err("it is a merge's combined diff; compare with one parent".into());
    }
    Ok(if header.ends_with('\r') { diff.replace("\r\n", "\n") } else { diff.into() })
}

/// Those with hunks, and whether the diff has only one file, which then needs no name.
fn changed_files(text: &str) -> (Vec<File<'_>>, bool) {
    let mut files = Patch::read(text).files;
    let is_bare = files.len() == 1;
    files.retain(|file| !file.hunks.is_empty());
    files.iter_mut().flat_map(|file| &mut file.hunks).for_each(Hunk::keep_counted);
    (files, is_bare)
}

fn shown(file: &File) -> Companion {
    let side = |without| file.hunks.iter().map(|hunk| hunk.side(without)).collect();
    Companion { old: side(Kind::Added), new: side(Kind::Removed) }
}

/// `diff -u old/PKGBUILD new/PKGBUILD` names two folders, and neither is the package.
fn package(file: &File) -> Option<String> {
    let mut names = file.sides().map(|side| path::name(path::folder(side)));
    let name = names.next()?;
    (is_plain(name) && names.all(|other| other == name)).then(|| name.into())
}

/// A diff does not state its width of context. The file's end shows only where there is less
/// context after the last change than the rest of the hunk proves that width to be.
fn is_whole(file: &File) -> bool {
    let [hunk] = &file.hunks[..] else { return false };
    let count = |without| hunk.lines.iter().filter(|line| line.kind != without).count();
    let runs = hunk.lines.split(|line| matches!(line.kind, Kind::Added | Kind::Removed));
    let runs: Vec<_> = runs.map(<[_]>::len).collect();
    let [before, between @ .., after] = &runs[..] else { return false };
    let width = between.iter().map(|run| run.div_ceil(2)).fold(*before, usize::max);
    hunk.counts == Some([count(Kind::Added), count(Kind::Removed)])
        && hunk.old_start.is_some_and(|start| start <= usize::from(count(Kind::Added) > 0))
        && (file.creates() || *after < width || hunk.lines.iter().any(|line| !line.is_ended))
}

impl Hunk<'_> {
    /// A tool's counts are right, and what follows them is a mail's text or a remark.
    fn keep_counted(&mut self) {
        let Some(mut due) = self.counts else { return };
        self.lines.retain(|line| {
            let is_due = due != [0, 0];
            line.kind.count_off(&mut due);
            is_due
        });
    }
}
