//! Amounts that a model has given to the wrong item.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use schema::Copied;

use crate::find::{Certainty, Match};
use crate::lines::Lines;

/// In lines: how far below an item's words its amounts may stand.
const BELOW: usize = 2;

/// An amount belongs to another item if it is on a line with that item's words and none of its own, or
/// right below such a line that comes after its own. `amounts` says which values are amounts.
pub(crate) fn mark_strays(
    lines: &Lines,
    values: &[Copied],
    amounts: &[bool],
    chosen: &mut [Option<Match>],
) {
    let line = |place: &Match| lines.number(place.range.start);
    let (mut own_lines, mut owners, mut users) = (BTreeSet::new(), BTreeMap::new(), HashMap::new());
    for ((value, place), is_amount) in values.iter().zip(&*chosen).zip(amounts) {
        let Some((item, place)) = value.item.as_deref().zip(place.as_ref()) else { continue };
        if *is_amount {
            *users.entry(place.range.start).or_insert(0) += 1;
        } else {
            own_lines.insert((item, line(place)));
            owners.insert(line(place), item);
        }
    }
    for ((value, place), _) in
        values.iter().zip(chosen).zip(amounts).filter(|(_, is_amount)| **is_amount)
    {
        let Some((item, place)) = value.item.as_deref().zip(place.as_mut()) else { continue };
        let at = line(place);
        let Some((&above, owner)) = owners.range(at.saturating_sub(BELOW)..=at).next_back() else {
            continue;
        };
        let last_own = own_lines.range((item, 0)..=(item, usize::MAX)).next_back();
        // A rate that all items share may stand once, below the last.
        let is_below =
            last_own.is_some_and(|(_, own)| *own < above) && users[&place.range.start] == 1;
        if list_of(owner) == list_of(item)
            && !own_lines.contains(&(item, above))
            && (above == at || is_below)
        {
            place.certainty = Certainty::Strayed;
        }
    }
}

/// The JSON pointer of an item's list.
pub(crate) fn list_of(item: &str) -> &str {
    item.rsplit_once('/').map_or(item, |(list, _)| list)
}
