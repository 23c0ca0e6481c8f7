//! One place for each value, of all where the text has it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use document::Document;
use schema::Copied;

use crate::find::{Certainty, Index, Match, is_amount, may_start_with_count};
use crate::label::{Label, NO_LABEL};
use crate::lines::Lines;
use crate::pages::Pages;
use crate::place::{doubt, spans_of};
use crate::strays::{list_of, mark_strays};

/// How many places are weighed for a single value at each end of the text, for an item's line, and
/// on each side of that line.
const PLACES_AT_AN_END: usize = 64;
const ANCHORS: usize = 16;
const NEIGHBOURS: usize = 8;
/// The values of a group are compared in pairs, so a larger one is taken in parts.
const MOST_IN_A_GROUP: usize = 100;

/// The costs of a place, beside that of its label. The cheapest is chosen.
const FOR_A_DOUBT: usize = 4;
const FOR_A_SHARED_PLACE: usize = 2;
const FOR_A_PART: usize = 2 * NO_LABEL;
const FOR_A_TAKEN_PLACE: usize = 4 * NO_LABEL;
const FOR_EACH_LINE_AWAY: usize = 10 * NO_LABEL;
const MOST_LINES_AWAY: usize = 6;
/// An item is rather on a line of its own, with a value elsewhere, than on the line of another.
const FOR_A_TAKEN_ANCHOR: usize = MOST_LINES_AWAY * FOR_EACH_LINE_AWAY;
const FOR_NO_PAGE: usize = 2 * FOR_A_TAKEN_ANCHOR;

/// A value with its places, in the order of the text.
struct Wanted {
    label: Label,
    is_amount: bool,
    places: Rc<[Match]>,
}

struct Chooser<'a> {
    document: &'a Document,
    lines: &'a Lines<'a>,
    pages: Pages<'a>,
    /// Where the values of items start, each with its list.
    taken: HashMap<usize, &'a str>,
    /// The lines of those values.
    taken_lines: HashSet<usize>,
    /// For each list, the line of its last item.
    last_lines: HashMap<&'a str, usize>,
}

pub(crate) fn choose(
    document: &Document,
    lines: &Lines,
    index: &Index,
    values: &[Copied],
) -> Vec<Option<Match>> {
    let mut chooser = Chooser {
        document,
        lines,
        pages: Pages::of(document),
        taken: HashMap::new(),
        taken_lines: HashSet::new(),
        last_lines: HashMap::new(),
    };
    let mut chosen = vec![None; values.len()];
    let amounts =
        Vec::from_iter(values.iter().map(|value| value.item.is_some() && is_amount(value.value)));
    for (item, members) in groups(values) {
        let list = item.map(list_of);
        let wanted = members.iter().map(|&at| Wanted {
            label: Label::of(values[at].name),
            is_amount: amounts[at],
            places: index.places(values[at].value),
        });
        let places = chooser.group(list, wanted.collect());
        for (at, place) in members.into_iter().zip(places) {
            chosen[at] = place;
        }
    }
    for place in chosen.iter_mut().flatten().filter(|place| chooser.is_off_page(place)) {
        place.certainty = Certainty::OffPage;
    }
    mark_strays(lines, values, &amounts, &mut chosen);
    chosen
}

/// The values of each item, and last those of none, which then keep off the items' places.
fn groups<'v>(values: &'v [Copied]) -> Vec<(Option<&'v str>, Vec<usize>)> {
    let mut members: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, value) in values.iter().enumerate() {
        members.entry(value.item.as_deref()).or_default().push(at);
    }
    let mut groups = Vec::new();
    for (item, all) in members {
        groups.extend(all.chunks(MOST_IN_A_GROUP).map(|some| (item, some.to_vec())));
    }
    groups.sort_by_key(|(item, members)| (item.is_none(), members[0]));
    groups
}

impl<'a> Chooser<'a> {
    fn group(&mut self, list: Option<&'a str>, mut values: Vec<Wanted>) -> Vec<Option<Match>> {
        let mut chosen = self.best(list, &values);
        if has_lone_part(&chosen, &values) {
            for Wanted { places, .. } in &mut values {
                *places = places.iter().filter(|place| !place.is_part()).cloned().collect();
            }
            chosen = self.best(list, &values);
        }
        let Some(list) = list else { return chosen };
        let is_repeat = self.is_repeat(list, &chosen, &values);
        let has_words = values.iter().any(|value| !value.is_amount);
        for (place, value) in chosen.iter_mut().zip(&values) {
            let Some(place) = place else { continue };
            self.taken.insert(place.range.start, list);
            if is_repeat {
                place.certainty = Certainty::Repeated;
            } else if has_words
                && value.is_amount
                && may_start_with_count(self.lines.text, &place.range)
            {
                place.certainty = Certainty::Open;
            }
        }
        let mut lines = Vec::from_iter(chosen.iter().flatten().map(|place| self.line(place)));
        lines.sort_unstable();
        self.taken_lines.extend(&lines);
        self.last_lines.extend(lines.get(lines.len() / 2).map(|&line| (list, line)));
        chosen
    }

    /// A model that says an item twice finds the same words twice. Its amount may find the price beside it.
    fn is_repeat(&self, list: &str, chosen: &[Option<Match>], values: &[Wanted]) -> bool {
        let is_taken = |place: &Match| self.taken.get(&place.range.start) == Some(&list);
        let mut found =
            chosen.iter().zip(values).filter_map(|(place, value)| Some((place.as_ref()?, value)));
        let has_same_words =
            found.clone().any(|(place, value)| !value.is_amount && is_taken(place));
        found.all(|(place, value)| {
            is_taken(place)
                || has_same_words && value.is_amount && self.taken_lines.contains(&self.line(place))
        })
    }

    fn best(&self, list: Option<&str>, values: &[Wanted]) -> Vec<Option<Match>> {
        let chosen = match list {
            Some(list) => self.item(list, values),
            None => self.singles(values),
        };
        chosen.into_iter().map(Option::<&Match>::cloned).collect()
    }

    fn singles<'w>(&self, values: &'w [Wanted]) -> Vec<Option<&'w Match>> {
        let mut used = HashSet::new();
        let single = |Wanted { label, places, .. }: &'w Wanted| {
            let (first, rest) = places.split_at(places.len().min(PLACES_AT_AN_END));
            let last = &rest[rest.len().saturating_sub(PLACES_AT_AN_END)..];
            let cost = |place: &&Match| {
                let start = place.range.start;
                let is_shared = used.contains(&start) || self.taken.contains_key(&start);
                self.cost(label, place) + usize::from(is_shared) * FOR_A_SHARED_PLACE
            };
            let best = match first {
                [only] => only,
                _ => first.iter().chain(last).min_by_key(cost)?,
            };
            used.insert(best.range.start);
            Some(best)
        };
        values.iter().map(single).collect()
    }

    /// Tries the lines of the item's rarest value, from the list's last item on.
    fn item<'w>(&self, list: &str, values: &'w [Wanted]) -> Vec<Option<&'w Match>> {
        let found = values.iter().map(|value| &value.places).filter(|places| !places.is_empty());
        let rarest = found.min_by_key(|places| places.len()).map_or(&[][..], |places| places);
        let last_line = self.last_lines.get(list).copied().unwrap_or(0);
        let (earlier, later) =
            rarest.split_at(rarest.partition_point(|place| self.line(place) < last_line));
        let mut best = (usize::MAX, vec![None; values.len()]);
        for anchor in later.iter().chain(earlier).take(ANCHORS) {
            let (cost, places) = self.around(self.line(anchor), values);
            let is_taken = self.taken.contains_key(&anchor.range.start);
            let cost = cost + usize::from(is_taken) * FOR_A_TAKEN_ANCHOR;
            if cost < best.0 {
                best = (cost, places);
            }
        }
        best.1
    }

    /// The best places for an item on this line, and what they cost together.
    fn around<'w>(&self, line: usize, values: &'w [Wanted]) -> (usize, Vec<Option<&'w Match>>) {
        let (mut total, mut chosen) = (0, Vec::<Option<&Match>>::new());
        for Wanted { label, places, .. } in values {
            let middle = places.partition_point(|place| self.line(place) < line);
            let near =
                &places[middle.saturating_sub(NEIGHBOURS)..places.len().min(middle + NEIGHBOURS)];
            let away = |place: &Match| self.line(place).abs_diff(line);
            let nearest = near.iter().map(away).min().unwrap_or(0);
            let weigh = |place: &'w Match| {
                let is_taken = self.taken.contains_key(&place.range.start)
                    || chosen.iter().flatten().any(|other| other.overlaps(place));
                let cost = nearest.min(MOST_LINES_AWAY) * FOR_EACH_LINE_AWAY
                    + usize::from(is_taken) * FOR_A_TAKEN_PLACE;
                (cost + self.cost(label, place), place)
            };
            let weighed = near.iter().filter(|place| away(place) == nearest).map(weigh);
            let best = if label.is_a_total() {
                weighed.rev().min_by_key(|(cost, _)| *cost)
            } else {
                weighed.min_by_key(|(cost, _)| *cost)
            };
            total += best.map_or(0, |(cost, _)| cost);
            chosen.push(best.map(|(_, place)| place));
        }
        (total, chosen)
    }

    fn is_off_page(&self, place: &Match) -> bool {
        let mut spans = spans_of(self.document, place).peekable();
        spans.peek().is_some() && spans.all(|span| self.pages.leave_out(&span))
    }

    fn line(&self, place: &Match) -> usize {
        self.lines.number(place.range.start)
    }

    fn cost(&self, label: &Label, place: &Match) -> usize {
        label.cost(self.lines, place.range.start)
            + usize::from(doubt(self.document, place).is_some()) * FOR_A_DOUBT
            + usize::from(self.is_off_page(place)) * FOR_NO_PAGE
            + usize::from(place.is_part()) * FOR_A_PART
    }
}

/// `2 100.00` is two numbers only if the result has both. The amount may also have a second place,
/// which it prefers, but the count may not: else it would split `| 1 | 1 234,50 |`.
fn has_lone_part(chosen: &[Option<Match>], values: &[Wanted]) -> bool {
    chosen.iter().flatten().filter(|place| place.is_part()).any(|part| {
        let is_rest = |other: &Match| other.certainty == part.certainty && !other.overlaps(part);
        let leads = part.certainty == Certainty::PartOf(part.range.start);
        let could_follow = |Wanted { places, .. }: &Wanted| {
            places
                .get(places.partition_point(|place| place.range.start < part.range.end))
                .is_some_and(is_rest)
        };
        !(chosen.iter().flatten().any(is_rest) || leads && values.iter().any(could_follow))
    })
}
