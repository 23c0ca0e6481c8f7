//! How many strings a schema admits.

use std::collections::HashMap;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::Look;
use serde_json::Value;

use super::count::MOST_LISTED;

const CLOSED_BITS: f64 = 32.0;
const CHARACTERS: f64 = 1_112_064.0;
/// The years 0000 to 9999.
const DATES: f64 = 3_652_425.0;
/// What a time keeps of a second's fraction.
pub const DECIMALS: usize = 9;
/// A day's seconds and its leap second; no fraction, or one to nine digits; `Z`, `z` or an offset.
const TIMES: f64 = 86_401.0 * 1_111_111_111.0 * 2_882.0;
/// A pattern counts for nothing if it takes more steps, or those before it have taken ten times as many.
const STEPS: usize = 1000;
/// With so many letters to choose from in one place, a pattern holds words.
const ALPHABET: usize = 13;

#[derive(Default)]
pub struct Patterns {
    known: HashMap<(String, u64, Option<u64>), Option<Texts>>,
    steps: usize,
}

impl Patterns {
    fn count(&mut self, pattern: &str, least: u64, most: Option<u64>) -> Option<Texts> {
        let count =
            || (self.steps < 10 * STEPS).then(|| matches(pattern, least, most, &mut self.steps))?;
        self.known.entry((pattern.into(), least, most)).or_insert_with(count).clone()
    }
}

pub struct Strings {
    /// Infinite if there is no end to them.
    pub bits: f64,
    /// All of them, if they are few.
    pub all: Option<Vec<String>>,
    pub is_closed: bool,
    pub is_time: bool,
}

impl Strings {
    pub fn of(schemas: &[&Value], patterns: &mut Patterns, is_in_list: bool) -> Self {
        let sizes = |word| schemas.iter().filter_map(move |it| it[word].as_u64());
        let (least, most) = (sizes("minLength").max().unwrap_or(0), sizes("maxLength").min());
        let has_format = |name| schemas.iter().any(|it| it["format"] == name);
        let formats = [("date", DATES), ("time", TIMES), ("date-time", DATES * 2.0 * TIMES)];
        let format = formats.into_iter().find(|(name, _)| has_format(*name));
        let patterns =
            schemas.iter().filter_map(|it| patterns.count(it["pattern"].as_str()?, least, most));
        let pattern = patterns.min_by(|a, b| a.count.total_cmp(&b.count));
        let is_time = format.is_some_and(|(name, _)| name != "date");
        let pattern = pattern.filter(|_| !is_time);

        let by_length = most.map_or(f64::INFINITY, |most| most as f64 * (CHARACTERS + 1.0).log2());
        let by_pattern = pattern.as_ref().map_or(f64::INFINITY, |it| it.count.log2());
        let spells = is_in_list && pattern.as_ref().is_some_and(|it| it.has_letters);
        Self {
            bits: format.map_or(by_length, |(_, count)| count.log2()).min(by_pattern),
            all: pattern
                .and_then(|it| it.all?.into_iter().map(|it| String::from_utf8(it).ok()).collect()),
            is_closed: format.is_some() || by_pattern <= CLOSED_BITS && !spells,
            is_time,
        }
    }
}

#[derive(Clone)]
struct Texts {
    count: f64,
    has_letters: bool,
    all: Option<Vec<Vec<u8>>>,
}

impl Texts {
    fn none() -> Self {
        Self { count: 0.0, has_letters: false, all: Some(Vec::new()) }
    }

    fn add(&mut self, others: &Self, ending: &[u8]) {
        self.count += others.count;
        let both = self.all.take().zip(others.all.as_ref());
        self.all = both.filter(|_| self.count <= MOST_LISTED as f64).map(|(mut all, more)| {
            all.extend(more.iter().map(|text| [text, ending].concat()));
            all
        });
    }
}

/// Walks the pattern's deterministic automaton, on which each string has one path.
fn matches(pattern: &str, least: u64, most: Option<u64>, steps: &mut usize) -> Option<Texts> {
    let pattern = jsonschema_regex::to_rust_regex(pattern).ok()?;
    let tree = regex_syntax::parse(&pattern).ok()?;
    let facts = tree.properties();
    let is_anchored = facts.look_set_prefix().contains(Look::Start)
        && facts.look_set_suffix().contains(Look::End);
    if !is_anchored || facts.maximum_len().is_none() && most.is_none() {
        return None;
    }
    // The states in hand would mean nothing after the cache was cleared.
    let settings = DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0));
    let automaton = DFA::builder().configure(settings).build(&pattern).ok()?;
    let cache = &mut automaton.create_cache();
    let first = automaton.start_state(cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;

    let empty = Texts { count: 1.0, all: Some(vec![Vec::new()]), ..Texts::none() };
    let (mut reached, mut found) = (HashMap::from([((first, 0), empty)]), Texts::none());
    let last_step = *steps + STEPS;
    while !reached.is_empty() {
        let mut next = HashMap::new();
        for ((state, characters), texts) in reached {
            *steps = Some(*steps + 1).filter(|&step| step <= last_step)?;
            let mut letters = 0;
            if characters >= least && automaton.next_eoi_state(cache, state).ok()?.is_match() {
                found.add(&texts, &[]);
            }
            for byte in 0..=u8::MAX {
                let characters = characters + u64::from(byte & 0xc0 != 0x80);
                let state = automaton.next_state(cache, state, byte).ok()?;
                if state.is_quit() {
                    return None;
                } else if !state.is_dead() && most.is_none_or(|most| characters <= most) {
                    letters += usize::from(byte.is_ascii_alphabetic() || !byte.is_ascii());
                    found.has_letters |= letters >= ALPHABET;
                    next.entry((state, characters))
                        .or_insert_with(Texts::none)
                        .add(&texts, &[byte]);
                }
            }
        }
        reached = next;
    }
    Some(found)
}
