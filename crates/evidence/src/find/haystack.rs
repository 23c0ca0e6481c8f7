//! A text that is searched for many values. Scanning all of it for each would take the square of its length.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use memchr::memmem::Finder;

use super::budget::Budget;

/// In bytes: the stretches by which the text is indexed.
const GRAM: usize = 4;
/// Building the index takes as long as so many scans.
const SCANS: usize = 256;
/// In the budget's unit: what it takes to judge one place, and to compare one candidate.
const WORK_FOR_A_PLACE: usize = 100;
const WORK_FOR_A_CANDIDATE: usize = 2;
/// So many bytes are passed over in the time that one is judged.
const SKIMMED: usize = 32;

pub(crate) struct Haystack<T> {
    pub(crate) text: T,
    searches: Cell<usize>,
    grams: OnceCell<Grams>,
}

/// Where each stretch starts, by a hash of its bytes.
struct Grams {
    /// In the order of their buckets, and within each in that of the text.
    starts: Vec<u32>,
    /// Where each bucket begins in `starts`, and last its end.
    buckets: Vec<u32>,
    bits: u32,
}

fn bucket(gram: &[u8], bits: u32) -> usize {
    let number = u32::from_le_bytes(gram.try_into().unwrap_or_default());
    (number.wrapping_mul(0x9e37_79b1) >> (32 - bits)) as usize
}

impl Grams {
    fn of(text: &[u8]) -> Self {
        let bits = text.len().max(2).ilog2().min(20);
        let mut buckets = vec![0u32; (1 << bits) + 1];
        for gram in text.windows(GRAM) {
            buckets[bucket(gram, bits)] += 1;
        }
        let mut total = 0;
        for end in &mut buckets {
            total += *end;
            *end = total;
        }
        let mut starts = vec![0; total as usize];
        for (start, gram) in text.windows(GRAM).enumerate().rev() {
            let next = &mut buckets[bucket(gram, bits)];
            *next -= 1;
            starts[*next as usize] = start as u32;
        }
        Self { starts, buckets, bits }
    }

    /// The offset in `wanted` of its rarest stretch, and where that may stand.
    fn rarest(&self, wanted: &[u8]) -> Option<(usize, &[u32])> {
        let candidates = |gram| {
            let at = bucket(gram, self.bits);
            &self.starts[self.buckets[at] as usize..self.buckets[at + 1] as usize]
        };
        wanted.windows(GRAM).map(candidates).enumerate().min_by_key(|(_, starts)| starts.len())
    }
}

impl<T: AsRef<str>> Haystack<T> {
    pub(crate) fn new(text: T) -> Self {
        Self { text, searches: Cell::new(0), grams: OnceCell::new() }
    }

    /// The bytes of each occurrence, also of those that overlap, while the budget lasts. Each is to be
    /// compared with `value`.
    pub(crate) fn occurrences<'a>(
        &'a self,
        wanted: &'a str,
        value: &'a str,
        budget: &'a Budget,
    ) -> impl Iterator<Item = Range<usize>> {
        let (text, wanted) = (self.text.as_ref().as_bytes(), wanted.as_bytes());
        let is_due = self.searches.replace(self.searches.get() + 1) >= SCANS;
        let rarest = is_due.then(|| self.grams.get_or_init(|| Grams::of(text)).rarest(wanted));
        let starts: Box<dyn Iterator<Item = usize>> = match rarest.flatten() {
            Some((offset, candidates)) => {
                let work = WORK_FOR_A_CANDIDATE + wanted.len() / SKIMMED;
                let candidates = candidates.iter().take_while(move |_| budget.spend(work));
                let starts = candidates.filter_map(move |&at| (at as usize).checked_sub(offset));
                Box::new(starts.filter(move |&start| text[start..].starts_with(wanted)))
            }
            None => {
                let (finder, mut from) = (Finder::new(wanted), 0);
                let text = if budget.spend(text.len() / SKIMMED) { text } else { &[] };
                Box::new(std::iter::from_fn(move || {
                    let start = from + finder.find(text.get(from..)?)?;
                    from = start + 1;
                    Some(start)
                }))
            }
        };
        let affordable = starts.take_while(|_| budget.spend(WORK_FOR_A_PLACE + value.len()));
        affordable.map(|start| start..start + wanted.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_finds_what_a_scan_does() {
        let mut random = fastrand::Rng::with_seed(26);
        let mut word = |most| {
            String::from_iter(
                (0..random.usize(1..most)).map(|_| ['a', 'b', 'é'][random.usize(..3)]),
            )
        };
        let (text, budget) = (word(3000), Budget::new());
        let haystack = Haystack::new(&text);
        for _ in 0..2 * SCANS {
            let wanted = word(8);
            let is_there = |&start: &usize| text.as_bytes()[start..].starts_with(wanted.as_bytes());
            let found = haystack.occurrences(&wanted, "", &budget).map(|bytes| bytes.start);
            assert!(found.eq((0..text.len()).filter(is_there)), "{wanted}");
        }
        assert!(haystack.grams.get().is_some());
    }
}
