//! Amounts that a model has given to the wrong item.

use std::collections::{HashMap, HashSet};

use schema::Copied;

use crate::find::{Certainty, Match};
use crate::lines::Lines;

/// An amount on a line that has another item's words, and none of its own item's, belongs to that item.
pub(crate) fn mark_strays(lines: &Lines, values: &[Copied], chosen: &mut [Option<Match>]) {
    let line = |place: &Match| lines.number(place.range.start);
    let (mut own_lines, mut owners) = (HashSet::new(), HashMap::new());
    for (value, place) in values.iter().zip(&*chosen).filter(|(value, _)| !is_amount(value)) {
        if let Some((item, place)) = value.item.as_deref().zip(place.as_ref()) {
            own_lines.insert((item, line(place)));
            owners.insert(line(place), item);
        }
    }
    for (value, place) in values.iter().zip(chosen) {
        let Some((item, place)) = value.item.as_deref().zip(place.as_mut()) else { continue };
        let is_sibling = |other: &&str| list_of(other) == list_of(item);
        if is_amount(value)
            && !own_lines.contains(&(item, line(place)))
            && owners.get(&line(place)).is_some_and(is_sibling)
        {
            place.certainty = Certainty::Strayed;
        }
    }
}

fn is_amount(value: &Copied) -> bool {
    value.value.is_number() || value.value.as_str().and_then(crate::decimal).is_some()
}

/// The JSON pointer of an item's list.
pub(crate) fn list_of(item: &str) -> &str {
    item.rsplit_once('/').map_or(item, |(list, _)| list)
}
