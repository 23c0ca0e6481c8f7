//! The two recipes that a raw diff stands for, as far as it shows them.

use recipe::{Input, Prepared, Sides, Update};

use super::Read;
use crate::files::RawDiff;

/// The hash is that of the diff as it is written.
pub(super) fn read(RawDiff { diff, post }: RawDiff) -> Read {
    let input = Input::Diff(diff.clone());
    let mut partial = None;
    let clean = recipe::sanitize(&input)
        .and_then(|()| recipe::sanitize(&Input::Recipe(post.clone().unwrap_or_default())));
    let prepared = clean.map(|()| {
        let update = if diff.split('\n').any(|line| line.starts_with("@@")) {
            Ok(sides(&diff, post).unwrap_or_else(|(shown, reason)| {
                partial = Some(untrusted::line(&reason));
                shown
            }))
        } else {
            Err("it is not a unified diff: no line starts with `@@`".into())
        };
        Prepared { hash: recipe::diff::hash(&diff), diff, update }
    });
    Read { input, operators: Vec::new(), prepared, partial }
}

/// The error has what is known of the update, and why that is not all.
fn sides(diff: &str, post: Option<String>) -> Result<Update, (Update, String)> {
    let Sides { update, is_whole, .. } = recipe::sides(diff).map_err(|cause| {
        let post = post.clone().unwrap_or_default();
        (Update::of(&post, &post), format!("the validator cannot read the diff: {cause}"))
    })?;
    let Some(new) = post else {
        let reason = "the diff may not show the whole recipe; add a `post_path`";
        return if is_whole { Ok(update) } else { Err((update, reason.into())) };
    };
    match recipe::undo(diff, &new) {
        Some(old) => Ok(Update { old, new, ..update }),
        None => Err((Update { new, ..update }, "the diff does not lead to its `post_path`".into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_recipe_is_the_new_one_with_the_diff_undone() {
        let old = String::from_iter((0..40).map(|line| format!("a{line}=1\n")));
        let new = old.replace("a9=1", "a9=2").replace("a30=1\n", "");
        let diff = recipe::diff::unified(&old, &new);
        assert_eq!(sides(&diff, Some(new.clone())), Ok(Update::of(&old, new)));
        let bare = "@@ -3,0 +4 @@\n+b=1\n@@ -8 +8,0 @@\n-a7=1\n";
        let after = old.replace("\na3=1", "\nb=1\na3=1").replace("\na7=1", "");
        assert_eq!(sides(bare, Some(after.clone())), Ok(Update::of(&old, after)));
        assert!(sides(&diff, Some(old)).unwrap_err().1.contains("does not lead"));
        assert!(sides(&diff, None).unwrap_err().1.contains("add a `post_path`"));
    }
}
