//! The matching of Python's `SequenceMatcher`: the longest common run, then each side of it.
//! A shortest-edit algorithm picks other hunks, and so gives other hashes.

use std::collections::HashMap;
use std::ops::Range;

use super::Change;

/// From this many new lines on, one that makes up over 1% of them cannot start a match.
const AUTOJUNK_LINES: usize = 200;

struct Run {
    old: usize,
    new: usize,
    length: usize,
}

pub(super) fn changes(old: &[&str], new: &[&str]) -> Vec<Change> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, line) in new.iter().enumerate() {
        places.entry(line).or_default().push(at);
    }
    if new.len() >= AUTOJUNK_LINES {
        places.retain(|_, found| found.len() <= new.len() / 100 + 1);
    }
    let places = old.iter().map(|line| places.get(line).map_or(&[][..], Vec::as_slice)).collect();
    let matcher = Matcher { old, new, places };

    let mut changes = Vec::new();
    let mut open = vec![Change { old: 0..old.len(), new: 0..new.len() }];
    while let Some(area) = open.pop() {
        let run = matcher.longest(&area.old, &area.new);
        if run.length > 0 {
            // The left part goes on top, so that changes come out in order.
            let (old, new) = (run.old + run.length, run.new + run.length);
            open.push(Change { old: old..area.old.end, new: new..area.new.end });
            open.push(Change { old: area.old.start..run.old, new: area.new.start..run.new });
        } else if !area.old.is_empty() || !area.new.is_empty() {
            changes.push(area);
        }
    }
    changes
}

struct Matcher<'a> {
    old: &'a [&'a str],
    new: &'a [&'a str],
    /// For each old line, where it stands among the new ones.
    places: Vec<&'a [usize]>,
}

impl Matcher<'_> {
    /// Of several longest runs, the earliest on the old side and then on the new side.
    fn longest(&self, old: &Range<usize>, new: &Range<usize>) -> Run {
        let mut best = Run { old: old.start, new: new.start, length: 0 };
        // The runs that end on the previous and on this old line: (new line, length), ascending.
        let (mut previous, mut current) = (Vec::<(usize, usize)>::new(), Vec::new());
        for i in old.clone() {
            let places = self.places[i];
            let inside = places[places.partition_point(|&j| j < new.start)..].iter();
            let mut earlier = previous.iter().peekable();
            for &j in inside.take_while(|&&j| j < new.end) {
                while earlier.next_if(|&&(end, _)| end + 1 < j).is_some() {}
                let length = earlier.next_if(|&&(end, _)| end + 1 == j).map_or(1, |run| run.1 + 1);
                current.push((j, length));
                if length > best.length {
                    best = Run { old: i + 1 - length, new: j + 1 - length, length };
                }
            }
            std::mem::swap(&mut previous, &mut current);
            current.clear();
        }
        // Frequent lines start no run, but they do extend one.
        let is_same = |i: usize, j: usize| self.old[i] == self.new[j];
        while best.old > old.start && best.new > new.start && is_same(best.old - 1, best.new - 1) {
            best = Run { old: best.old - 1, new: best.new - 1, length: best.length + 1 };
        }
        let after = (best.old + best.length..old.end).zip(best.new + best.length..new.end);
        best.length += after.take_while(|&(i, j)| is_same(i, j)).count();
        best
    }
}
