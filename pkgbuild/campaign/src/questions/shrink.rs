//! The search for the fewest edits that keep a property. It starts as Zeller's delta debugging does.

use std::collections::HashSet;

use recipe::diff::Edit;

/// Up to so many edits, every smaller choice is tried.
const MOST_FOR_ALL_CHOICES: usize = 12;

pub(super) enum Trial {
    Holds,
    Fails,
    /// It could not be told.
    Unknown,
    /// No more trials may be made.
    Spent,
}

pub(super) struct Shrunk {
    pub(super) kept: Vec<usize>,
    /// Whether every choice with fewer added lines is known to fail.
    pub(super) is_fewest: bool,
}

struct Search<F> {
    test: F,
    kept: Vec<usize>,
    failed: HashSet<Vec<usize>>,
    has_doubt: bool,
    is_spent: bool,
}

/// The property must hold with all edits.
pub(super) fn shrink<E>(
    edits: &[Edit],
    test: impl FnMut(&[usize]) -> Result<Trial, E>,
) -> Result<Shrunk, E> {
    let all = Vec::from_iter(0..edits.len());
    let mut search = Search {
        test,
        kept: all.clone(),
        failed: HashSet::new(),
        has_doubt: false,
        is_spent: false,
    };
    while search.drop_runs()? || search.drop_pair()? {}

    let is_small = all.len() <= MOST_FOR_ALL_CHOICES;
    let among = if is_small { all } else { search.kept.clone() };
    if among.len() <= MOST_FOR_ALL_CHOICES {
        let cost = |kept: &[usize]| {
            (kept.iter().filter(|&&at| edits[at] == Edit::Add).count(), kept.len())
        };
        let choice = |bits: usize| {
            let chosen = among.iter().enumerate().filter(|(bit, _)| (bits >> bit) & 1 == 1);
            Vec::from_iter(chosen.map(|(_, &at)| at))
        };
        let mut choices = Vec::from_iter((0..1 << among.len()).map(choice));
        choices.sort_by_key(|choice| cost(choice));
        for choice in choices {
            if cost(&choice) >= cost(&search.kept) || search.take(choice)? {
                break;
            }
        }
    }
    Ok(Shrunk { kept: search.kept, is_fewest: is_small && !search.has_doubt && !search.is_spent })
}

impl<E, F: FnMut(&[usize]) -> Result<Trial, E>> Search<F> {
    fn take(&mut self, choice: Vec<usize>) -> Result<bool, E> {
        if self.is_spent || choice.is_empty() || self.failed.contains(&choice) {
            return Ok(false);
        }
        match (self.test)(&choice)? {
            Trial::Holds => {
                self.kept = choice;
                return Ok(true);
            }
            Trial::Fails => {}
            Trial::Unknown => self.has_doubt = true,
            Trial::Spent => self.is_spent = true,
        }
        self.failed.insert(choice);
        Ok(false)
    }

    /// Halves first, and single edits last.
    fn drop_runs(&mut self) -> Result<bool, E> {
        let (before, mut size) = (self.kept.len(), self.kept.len());
        while size > 1 {
            size = size.div_ceil(2);
            let mut at = 0;
            while at < self.kept.len() && !self.is_spent {
                let end = self.kept.len().min(at + size);
                if !self.take([&self.kept[..at], &self.kept[end..]].concat())? {
                    at = end;
                }
            }
        }
        Ok(self.kept.len() < before)
    }

    /// The two ends of a block, or a source and its checksum, can only go together.
    fn drop_pair(&mut self) -> Result<bool, E> {
        let count = self.kept.len();
        for (first, gap) in (1..count).flat_map(|gap| (0..count - gap).map(move |at| (at, gap))) {
            let mut choice = self.kept.clone();
            choice.remove(first + gap);
            choice.remove(first);
            if self.take(choice)? || self.is_spent {
                break;
            }
        }
        Ok(self.kept.len() < count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(count: usize, mut test: impl FnMut(&[usize]) -> Trial) -> (Vec<usize>, bool) {
        let found = shrink(&vec![Edit::Add; count], |kept| Ok::<_, ()>(test(kept))).unwrap();
        (found.kept, found.is_fewest)
    }

    fn of(holds: bool) -> Trial {
        if holds { Trial::Holds } else { Trial::Fails }
    }

    #[test]
    fn a_small_update_gets_its_fewest_lines_even_where_no_single_step_leads_there() {
        let test = |kept: &[usize]| of(kept.len() == 9 || kept == [1, 4, 7]);
        assert_eq!(shrunk(9, test), (vec![1, 4, 7], true));
    }

    #[test]
    fn a_large_update_loses_blocks_too_and_is_not_called_the_fewest() {
        let test = |kept: &[usize]| {
            let has = |at| kept.contains(&at);
            of((40..60).all(has) && has(3) == has(90))
        };
        assert_eq!(shrunk(100, test), (Vec::from_iter(40..60), false));
    }

    #[test]
    fn a_trial_without_an_answer_keeps_the_lines_and_the_doubt() {
        assert_eq!(shrunk(3, |_| Trial::Unknown), (vec![0, 1, 2], false));
        assert_eq!(shrunk(3, |_| Trial::Spent), (vec![0, 1, 2], false));
        assert_eq!(shrunk(3, |_| Trial::Fails), (vec![0, 1, 2], true));
    }
}
