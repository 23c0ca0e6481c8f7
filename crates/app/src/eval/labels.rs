//! A job's labels, each beside the value of its result that it is about.

use anyhow::{Context, Result};
use ipc::table::{Carried, Cell, find};
use report::{field, pointer};
use schema::Schema;
use serde_json::Value;

use super::spelling::is_right;
use crate::layout;

/// A field of the result, with the column of its labels.
pub(super) struct Expected {
    pub(super) name: String,
    pub(super) column: String,
    /// For a field of a list's items: the list's path. `path` then starts at an item.
    list: Option<Vec<String>>,
    path: Vec<String>,
}

impl Expected {
    /// Whether one of the two is a whole list, and the other a field of its items.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let is_list_of = |list: &Self, field: &Self| {
            list.list.is_none() && field.list.as_ref() == Some(&list.path)
        };
        is_list_of(self, other) || is_list_of(other, self)
    }
}

/// One label and one answer. A list's item may lack either.
pub(super) struct Pair<'a> {
    /// An index into the expected fields.
    pub(super) field: usize,
    pub(super) label: Option<&'a Cell>,
    /// With its JSON pointer.
    pub(super) answer: Option<(String, &'a Value)>,
}

/// Each field of the schema, with its own name for a column. With `opens_lists`, the fields of a
/// list's items too.
pub(super) fn all(schema: &Schema, opens_lists: bool) -> Vec<Expected> {
    let expected = |list: Option<&Vec<String>>, path: Vec<String>| {
        let name = layout::name(&[list.map_or(&[][..], |list| list), &path].concat());
        Expected { column: name.clone(), name, list: list.cloned(), path }
    };
    let mut all = Vec::from_iter(schema.columns().into_iter().map(|path| expected(None, path)));
    for list in layout::lists(schema).iter().filter(|_| opens_lists) {
        let inner = schema.item_columns(list).into_iter().flatten().filter(|path| !path.is_empty());
        all.extend(inner.map(|path| expected(Some(list), path)));
    }
    all
}

/// What `--expect` names.
pub(super) fn named(
    schema: &Schema,
    opens_lists: bool,
    name: &str,
    column: &str,
) -> Result<Expected> {
    let (all, column) = (all(schema, opens_lists), column.into());
    let names = Vec::from_iter(all.iter().map(|known| &*known.name)).join(", ");
    // Such a schema does not say which fields there are.
    let is_open = all[0].path.is_empty();
    let found = all.into_iter().find(|known| known.name == name.replace("[]", "")).or_else(|| {
        let path = name.split('.').map(String::from).collect();
        is_open.then(|| Expected { name: name.into(), column: String::new(), list: None, path })
    });
    Ok(Expected {
        column,
        ..found.with_context(|| format!("has no field {name}; it has {names}"))?
    })
}

/// `carried` has a row of `width` cells for each item. If those disagree about a field outside the
/// lists, each of its labels counts.
pub(super) fn pairs<'a>(
    fields: &[Expected],
    carried: &'a Carried,
    width: usize,
    result: &'a Value,
) -> Vec<Pair<'a>> {
    let rows = Vec::from_iter(carried.chunks(width.max(1)));
    let names = Vec::from_iter(carried.iter().take(width).map(|(name, _)| name));
    let columns = Vec::from_iter(fields.iter().map(|expected| find(&names, &expected.column).ok()));
    let label = |row: &'a [(String, Cell)], field: usize| {
        Some(row.get(columns[field]?)?.1.plain()).filter(|cell| !cell.is_blank())
    };
    let mut pairs = Vec::new();
    let mut lists = Vec::new();
    for (index, Expected { list, path, .. }) in fields.iter().enumerate() {
        let mut labels = Vec::from_iter(rows.iter().filter_map(|row| label(row, index)));
        if let Some(list) = list {
            lists.extend((!labels.is_empty() && !lists.contains(&list)).then_some(list));
            continue;
        }
        labels.sort_by_key(|label| label.text());
        labels.dedup();
        let answer = || Some((pointer(path), field(result, path)));
        pairs.extend(labels.into_iter().map(|label| Pair {
            field: index,
            label: Some(label),
            answer: answer(),
        }));
    }
    for list in lists {
        let is_own = |&index: &usize| fields[index].list.as_ref() == Some(list);
        let own = Vec::from_iter((0..fields.len()).filter(is_own));
        let labels =
            rows.iter().map(|row| Vec::from_iter(own.iter().map(|&index| label(row, index))));
        let labels = Vec::from_iter(labels.filter(|row| row.iter().any(Option::is_some)));
        let items = field(result, list).as_array().map_or(&[][..], Vec::as_slice);
        let value = |item: usize, at: usize| field(&items[item], &fields[own[at]].path);
        let agreement = |row: usize, item: usize| {
            let cells = labels[row].iter().enumerate();
            cells
                .filter(|(at, cell)| cell.is_some_and(|cell| is_right(cell, value(item, *at))))
                .count()
        };
        for (row, item) in match_items(labels.len(), items.len(), own.len(), agreement) {
            for (at, &index) in own.iter().enumerate() {
                let label = row.and_then(|row| labels[row][at]);
                let answer = item.map(|item| {
                    (
                        format!("{}/{item}{}", pointer(list), pointer(&fields[index].path)),
                        value(item, at),
                    )
                });
                let is_extra =
                    row.is_none() && answer.as_ref().is_some_and(|(_, value)| !value.is_null());
                pairs.extend((label.is_some() || is_extra).then_some(Pair {
                    field: index,
                    label,
                    answer,
                }));
            }
        }
    }
    pairs
}

/// Pairs rows with items: first those that agree in `most` fields, then in fewer, and each in order.
/// What is left over has no partner.
fn match_items(
    rows: usize,
    items: usize,
    most: usize,
    agreement: impl Fn(usize, usize) -> usize,
) -> Vec<(Option<usize>, Option<usize>)> {
    let (mut partners, mut free) = (vec![None; rows], Vec::from_iter(0..items));
    for least in (0..=most).rev() {
        for (row, partner) in
            partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none())
        {
            let found = free.iter().position(|&item| agreement(row, item) >= least);
            *partner = found.map(|at| free.remove(at));
        }
    }
    let labelled = partners.into_iter().enumerate().map(|(row, item)| (Some(row), item));
    labelled.chain(free.into_iter().map(|item| (None, Some(item)))).collect()
}
