//! An update as a list of edits, any of which can be left out.

use serde::{Deserialize, Serialize};

use super::{lines, matcher};
use crate::{Companion, Update};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// One added line.
    Add,
    /// A run of lines that go, with none in their place.
    Remove,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Piece {
    Same(String),
    Changed { old: String, new: Vec<String> },
}

/// The pieces of the PKGBUILD, and of each hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edits {
    recipe: Vec<Piece>,
    files: Vec<(String, Vec<Piece>)>,
}

impl Edits {
    /// This can be slow on hostile text.
    pub fn of(update: &Update) -> Self {
        let files = update.files.iter().map(|(name, it)| (name.clone(), pieces(&it.old, &it.new)));
        Self { recipe: pieces(&update.old, &update.new), files: files.collect() }
    }

    pub fn list(&self) -> Vec<Edit> {
        let all = self.recipe.iter().chain(self.files.iter().flat_map(|file| &file.1));
        let edits = all.flat_map(|piece| match piece {
            Piece::Same(_) => Vec::new(),
            Piece::Changed { new, .. } if new.is_empty() => vec![Edit::Remove],
            Piece::Changed { new, .. } => vec![Edit::Add; new.len()],
        });
        edits.collect()
    }

    /// The update with only the edits at these ascending places of [`Self::list`]. Lines that were
    /// replaced come back once nothing is left of what replaced them.
    pub fn only(&self, kept: &[usize]) -> Update {
        let mut next = 0;
        let mut is_kept = || {
            next += 1;
            kept.binary_search(&(next - 1)).is_ok()
        };
        let mut sides = |pieces: &[Piece]| {
            let mut file = Companion::default();
            for piece in pieces {
                let (old, new) = match piece {
                    Piece::Same(text) => (text, None),
                    Piece::Changed { old, new } if new.is_empty() => {
                        (old, is_kept().then(String::new))
                    }
                    Piece::Changed { old, new } => {
                        let left = new.iter().filter(|_| is_kept()).map(String::as_str);
                        (old, Some(String::from_iter(left)).filter(|left| !left.is_empty()))
                    }
                };
                file.old += old;
                file.new += new.as_ref().unwrap_or(old);
            }
            file
        };
        let Companion { old, new } = sides(&self.recipe);
        let files = self.files.iter().map(|(name, pieces)| (name.clone(), sides(pieces)));
        Update { old, new, files: files.filter(|file| file.1 != Companion::default()).collect() }
    }
}

fn pieces(old: &str, new: &str) -> Vec<Piece> {
    let (old, new): (Vec<_>, Vec<_>) = (lines(old).collect(), lines(new).collect());
    let (mut pieces, mut at) = (Vec::new(), 0);
    for change in matcher::changes(&old, &new) {
        pieces.push(Piece::Same(old[at..change.old.start].concat()));
        at = change.old.end;
        let new = new[change.new].iter().map(|&line| line.into()).collect();
        pieces.push(Piece::Changed { old: old[change.old].concat(), new });
    }
    pieces.push(Piece::Same(old[at..].concat()));
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_that_is_left_out_gives_back_the_old_lines() {
        let mut update = Update::of("a\nv=1\nb\ngone\nc\n", "a\nv=2\nw=2\nb\nc\n");
        update
            .files
            .insert("x.install".into(), Companion { old: String::new(), new: "h\n".into() });
        let edits = Edits::of(&update);
        assert_eq!(edits.list(), [Edit::Add, Edit::Add, Edit::Remove, Edit::Add]);
        assert_eq!(edits.only(&[0, 1, 2, 3]), update);
        assert_eq!(edits.only(&[]), Update::of(&update.old, &update.old));
        assert_eq!(edits.only(&[1]).new, "a\nw=2\nb\ngone\nc\n");
        assert_eq!(edits.only(&[2]).new, "a\nv=1\nb\nc\n");
    }
}
