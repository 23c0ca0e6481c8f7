//! Which attempts the page shows in full, which in a line, and which not at all.

use super::attempt::Attempt;
use super::field::Capped;
use super::outcome::{KINDS, Kind};

pub const MAX_FULL: usize = 1000;
pub const MAX_BRIEF: usize = 10_000;

pub struct Group<'a> {
    pub kind: &'static Kind,
    pub count: usize,
    pub full: Vec<&'a Attempt<'a>>,
    pub brief: Capped<&'a Attempt<'a>>,
}

/// The statuses take turns, so that a common one leaves room for the rare ones.
pub fn groups<'a>(attempts: &'a [Attempt<'a>]) -> Vec<Group<'a>> {
    let mut members: [Vec<_>; KINDS.len()] = Default::default();
    for attempt in attempts {
        members[attempt.rank].push(attempt);
    }
    let most = |each| members.iter().map(|group| group.len().min(each)).sum::<usize>();
    let each = (1..=MAX_FULL).take_while(|&each| most(each) <= MAX_FULL).count();
    let mut lines = MAX_BRIEF;
    let had = KINDS.iter().zip(members).filter(|(_, members)| !members.is_empty());
    had.map(|(kind, mut full)| {
        let count = full.len();
        let brief = Capped::new(full.split_off(count.min(each)), lines);
        lines -= brief.shown.len();
        Group { kind, count, full, brief }
    })
    .collect()
}
