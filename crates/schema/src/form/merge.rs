//! One result from those of a long document's parts.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::copied::{self, Copied};
use super::release::canonical;
use super::{Form, Kind, Shape, inside};
use crate::graph::Graph;

pub struct Merged {
    /// It is yet to be checked.
    pub value: Value,
    /// The JSON pointer of each single value on which the parts disagree, with all that they say.
    pub conflicts: Vec<(String, Vec<Value>)>,
}

/// An item of a list that an earlier part has given too.
pub struct Repeat<'a> {
    /// The index of the part that gives it again, and how often that does.
    pub part: usize,
    pub times: usize,
    /// Those that are copied from the document. There is at least one.
    pub values: &'a [Copied<'a>],
    /// Whether some part has an item twice, which shows that the list has one for each occurrence.
    pub is_of_occurrences: bool,
}

/// Says how many of a repeat's `times` stand for nothing new in their part.
pub type Surplus<'a> = &'a dyn Fn(&Repeat) -> usize;

/// A part's index, and what it says.
type Given<'v> = (usize, &'v Value);

struct Merger<'a> {
    graph: &'a Graph,
    surplus: Surplus<'a>,
    conflicts: Vec<(String, Vec<Value>)>,
}

pub fn of(graph: &Graph, form: &Form, parts: &[Value], surplus: Surplus) -> Merged {
    let mut merger = Merger { graph, surplus, conflicts: Vec::new() };
    let value = merger.merge(Some(form), &Vec::from_iter(parts.iter().enumerate()), "");
    Merged { value, conflicts: merger.conflicts }
}

impl Merger<'_> {
    /// `form` is `None` where the schema says nothing of the value.
    fn merge(&mut self, form: Option<&Form>, given: &[Given], pointer: &str) -> Value {
        let shapes = form.map_or(&[][..], |form| &form.0);
        let found = Vec::from_iter(given.iter().copied().filter(|(_, value)| !value.is_null()));
        let list = shapes.iter().find(|shape| matches!(shape.kind, Kind::Array { .. }));
        let is_tuple = list.is_some_and(|shape| !shape.is_list());
        if found.is_empty() {
            let needs_list = list.is_some() && !admits_null(form);
            if needs_list { Value::Array(Vec::new()) } else { Value::Null }
        } else if found.iter().all(|(_, value)| value.is_object()) {
            let merged = self.fields(shapes, &found, pointer);
            // A part may answer for an object that it lacks with a null in each field.
            let fits = || form.is_none_or(|form| form.takes(self.graph, &merged));
            if pointer.is_empty() || says_something(&merged) || fits() {
                merged
            } else {
                Value::Null
            }
        } else if found.iter().all(|(_, value)| value.is_array()) && !is_tuple {
            self.items(list.map(|shape| &shape.kind), &found)
        } else {
            self.single(&found, pointer)
        }
    }

    fn fields(&mut self, shapes: &[Shape], objects: &[Given], pointer: &str) -> Value {
        let (mut names, mut given) = (Vec::new(), HashMap::<&str, Vec<Given>>::new());
        for &(part, object) in objects {
            for (name, value) in object.as_object().into_iter().flatten() {
                names.extend((!given.contains_key(name.as_str())).then_some(name.as_str()));
                given.entry(name).or_default().push((part, value));
            }
        }
        let mut kinds = shapes.iter().filter_map(|shape| match &shape.kind {
            Kind::Object { fields, .. } => Some(fields),
            _ => None,
        });
        let only_kind = kinds.next().filter(|_| kinds.next().is_none());
        let required = only_kind.into_iter().flatten().filter(|field| field.is_required);
        names.extend(required.map(|field| &*field.name).filter(|name| !given.contains_key(name)));

        let mut merged = Map::new();
        for name in names {
            let form = shapes.iter().find_map(|shape| shape.kind.of_field(name));
            let given = given.get(name).map_or(&[][..], Vec::as_slice);
            let value = self.merge(form, given, &inside(pointer, name));
            if !value.is_null() || admits_null(form) {
                merged.insert(name.into(), value);
            }
        }
        merged.into()
    }

    /// The parts do not overlap, so an item that comes again is a true repeat unless there is a sign
    /// that it is none.
    fn items(&self, list: Option<&Kind>, lists: &[Given]) -> Value {
        let form = list.and_then(|kind| kind.of_item(0));
        let is_set = matches!(list, Some(Kind::Array { is_set: true, .. }));
        let spelt = |(_, items): &Given| {
            let items = items.as_array().into_iter().flatten();
            Vec::from_iter(items.map(|item| canonical(item).to_string()))
        };
        let spellings = Vec::from_iter(lists.iter().map(spelt));
        let counts = Vec::from_iter(spellings.iter().map(|all| count(all)));
        let is_of_occurrences = counts.iter().flat_map(HashMap::values).any(|&times| times > 1);

        let (mut joined, mut earlier) = (Vec::new(), HashSet::new());
        for ((&(part, items), spellings), counts) in lists.iter().zip(&spellings).zip(&counts) {
            let mut surpluses = HashMap::new();
            for (item, spelling) in items.as_array().into_iter().flatten().zip(spellings) {
                let times = counts[spelling.as_str()];
                let surplus = surpluses.entry(spelling).or_insert_with(|| {
                    match (earlier.contains(spelling), is_set) {
                        (is_known, true) => times - usize::from(!is_known),
                        (false, _) => 0,
                        _ => self.surplus_of(form, item, (part, times), is_of_occurrences),
                    }
                });
                match surplus.checked_sub(1) {
                    Some(left) => *surplus = left,
                    None => joined.push(item.clone()),
                }
            }
            earlier.extend(spellings);
        }
        joined.into()
    }

    fn surplus_of(
        &self,
        form: Option<&Form>,
        item: &Value,
        (part, times): (usize, usize),
        is_of_occurrences: bool,
    ) -> usize {
        let (root, mut values) =
            (Copied { pointer: String::new(), value: item, name: "", item: None }, Vec::new());
        copied::collect(self.graph, form, root, &mut values);
        if values.is_empty() {
            // A word that is chosen or derived, and that no part has twice, is a topic and no row's label.
            return usize::from(item.is_string() && !is_of_occurrences);
        }
        (self.surplus)(&Repeat { part, times, values: &values, is_of_occurrences })
    }

    /// What most parts say, and of those the first.
    fn single(&mut self, found: &[Given], pointer: &str) -> Value {
        let is_blank = |value: &Value| value.as_str().is_some_and(|text| text.trim().is_empty());
        let (mut votes, mut places) = (Vec::<(&Value, usize)>::new(), HashMap::new());
        for (_, value) in found.iter().filter(|(_, value)| !is_blank(value)) {
            let place = *places.entry(meaning(value)).or_insert_with(|| {
                votes.push((value, 0));
                votes.len() - 1
            });
            votes[place].1 += 1;
        }
        votes.sort_by_key(|&(_, count)| Reverse(count));
        if votes.len() > 1 {
            let said = votes.iter().map(|&(value, _)| value.clone());
            self.conflicts.push((pointer.into(), said.collect()));
        }
        votes.first().map_or(found[0].1, |&(value, _)| value).clone()
    }
}

fn count(spellings: &[String]) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for spelling in spellings {
        *counts.entry(spelling.as_str()).or_default() += 1;
    }
    counts
}

/// Whether a part has found anything in it.
fn says_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Object(fields) => fields.values().any(says_something),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    }
}

/// Two parts agree on `ACME  Ltd` and `Acme Ltd`, and on `12.5` and `12.50`.
fn meaning(value: &Value) -> String {
    match value {
        Value::String(text) => Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase(),
        other => canonical(other).to_string(),
    }
}

fn admits_null(form: Option<&Form>) -> bool {
    let is_null = |shape: &Shape| match &shape.kind {
        Kind::Listed(values) => values.contains(&Value::Null),
        kind => matches!(kind, Kind::Unknown),
    };
    form.is_none_or(|form| form.0.iter().any(is_null))
}
