//! The analysis of each side of an update: its PKGBUILD, and the hooks that it names.

use recipe::Update;

use crate::analysis::Analysis;
use crate::shell::Reading;
use crate::{Refusal, makepkg, pacman};

/// Everything that the old side may do.
pub fn before(update: &Update) -> Result<Analysis, Refusal> {
    let mut all = makepkg::possible(&update.old)?;
    // An `install=` that the analysis never reached may still name any hook.
    if all.hooks.is_empty() && !update.old.contains("install=") {
        return Ok(all);
    }
    for (name, file) in &update.files {
        let hook = pacman::analyse(name, &file.old, Reading::Possible).map_err(|why| {
            Refusal::new(format!("the old `{name}` {why}, so nothing is provably new"))
        })?;
        all.add(hook);
    }
    Ok(all)
}

/// What the new side certainly does.
pub fn after(update: &Update, before: &Analysis) -> Result<Analysis, Refusal> {
    let mut all = makepkg::certain(&update.new, before)?;
    let is_old_known = before.hooks.iter().all(|name| update.files.contains_key(name));
    for (name, file) in update.files.iter().filter(|(_, file)| !file.new.is_empty()) {
        if !all.hooks.contains(name) {
            all.skipped =
                Some(format!("the new recipe does not certainly name `{name}` with `install=`"));
        } else if !is_old_known {
            all.skipped = Some(format!(
                "the old recipe names a hook that the update does not show, so nothing in `{name}` is provably new"
            ));
        } else {
            let hook = pacman::analyse(name, &file.new, Reading::Certain)
                .map_err(|why| Refusal::new(format!("the new `{name}` {why}")))?;
            all.add(hook);
        }
    }
    Ok(all)
}

/// The new text of a hook, or of the PKGBUILD.
pub fn new_text<'a>(update: &'a Update, file: Option<&str>) -> &'a str {
    file.and_then(|name| update.files.get(name)).map_or(&update.new, |file| &file.new)
}
