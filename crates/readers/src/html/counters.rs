//! The numbers of lists, and the text that styles put before and after an element.

use std::rc::Rc;

use super::css::{Declared, Property, Value};
use super::look::{Display, Look};
use super::tree::NodeRef;
use crate::numeral::numeral;

const LIST_ITEM: &str = "list-item";
/// Of counters that are in scope at once, and of the values in one property.
const MAX_COUNTERS: usize = 128;

struct Counter {
    name: Rc<str>,
    value: i64,
    /// What an item adds to it.
    step: i64,
    /// It ends with the open element at this depth.
    owner: usize,
}

#[derive(Default)]
pub(super) struct Counters {
    in_scope: Vec<Counter>,
    open_quotes: usize,
}

impl Counters {
    /// Counts an element at this depth.
    pub(super) fn enter(&mut self, node: NodeRef, look: &Look, depth: usize) {
        for (name, value) in changes(&look.declared, Property::CounterReset, 0) {
            // The scope takes in the later siblings.
            self.start(name, value, 1, depth.saturating_sub(1));
        }
        let mut is_counted = look.layout.display != Display::ListItem;
        for (name, step) in changes(&look.declared, Property::CounterIncrement, 1) {
            is_counted |= name == LIST_ITEM;
            self.change(name, depth, |counter| counter.value.saturating_add(step));
        }
        if !is_counted {
            let own = node.integer("value").map(i64::from);
            self.change(LIST_ITEM, depth, |counter| {
                own.unwrap_or(counter.value.saturating_add(counter.step))
            });
        }
        for (name, value) in changes(&look.declared, Property::CounterSet, 0) {
            self.change(name, depth, |_| value);
        }
    }

    pub(super) fn leave(&mut self, depth: usize) {
        self.in_scope.retain(|counter| counter.owner < depth);
    }

    /// Starts the numbers of an element at this depth, if it is a list.
    pub(super) fn start_list(&mut self, list: NodeRef, depth: usize) {
        if !matches!(list.name(), "ol" | "ul" | "menu" | "dir") {
            return;
        }
        let step = if list.has("reversed") { -1 } else { 1 };
        let items = || list.children().filter(|child| child.name() == "li").count() as i64;
        let first = list
            .integer("start")
            .map(i64::from)
            .unwrap_or_else(|| if step < 0 { items() } else { 1 });
        self.start(LIST_ITEM, first - step, step, depth);
    }

    fn start(&mut self, name: &str, value: i64, step: i64, owner: usize) {
        self.in_scope.retain(|counter| counter.owner != owner || &*counter.name != name);
        if self.in_scope.len() < MAX_COUNTERS {
            self.in_scope.push(Counter { name: name.into(), value, step, owner });
        }
    }

    fn change(&mut self, name: &str, depth: usize, new: impl Fn(&Counter) -> i64) {
        if self.values(name).next().is_none() {
            self.start(name, 0, 1, depth.saturating_sub(1));
        }
        if let Some(counter) = self.in_scope.iter_mut().rfind(|counter| &*counter.name == name) {
            counter.value = new(counter);
        }
    }

    /// From the outermost to the innermost.
    fn values(&self, name: &str) -> impl Iterator<Item = i64> {
        self.in_scope
            .iter()
            .filter(move |counter| &*counter.name == name)
            .map(|counter| counter.value)
    }

    /// How many lists the one at hand is inside of.
    pub(super) fn list_depth(&self) -> usize {
        self.values(LIST_ITEM).count().saturating_sub(1)
    }

    /// The label of the item at hand, which is empty for a bullet. It has none if its list says so.
    pub(super) fn label(&self, style: &Value) -> Option<String> {
        match style {
            Value::Text(sign) => Some(sign.to_string()),
            _ if style.is("none") => None,
            _ => {
                let number = spell(self.values(LIST_ITEM).last().unwrap_or(1), style.word());
                Some(if number.is_empty() { number } else { number + "." })
            }
        }
    }

    /// The pieces of text that `content` gives to a part of this element.
    pub(super) fn content(&mut self, node: NodeRef, declared: &Declared) -> Vec<String> {
        let values = declared.all(Property::Content).unwrap_or_default();
        // What follows the slash is for screen readers.
        let shown =
            values.iter().take_while(|value| **value != Value::Sign('/')).take(MAX_COUNTERS);
        shown.filter_map(|value| self.piece(node, value)).collect()
    }

    fn piece(&mut self, node: NodeRef, value: &Value) -> Option<String> {
        match value {
            // Icon fonts have their signs in the area for private use.
            Value::Text(text) => Some(text.replace(|c| ('\u{e000}'..='\u{f8ff}').contains(&c), "")),
            Value::Word(word) if &**word == "open-quote" => {
                self.open_quotes += 1;
                Some(if self.open_quotes == 1 { "“" } else { "‘" }.into())
            }
            Value::Word(word) if &**word == "close-quote" => {
                self.open_quotes = self.open_quotes.checked_sub(1)?;
                Some(if self.open_quotes == 0 { "”" } else { "’" }.into())
            }
            _ => match value.function()? {
                ("attr", [Value::Word(name), ..]) => node.get(name).map(String::from),
                ("counter", [Value::Word(name), rest @ ..]) => Some(spell(
                    self.values(name).last().unwrap_or(0),
                    rest.last().and_then(Value::word),
                )),
                ("counters", [Value::Word(name), _, Value::Text(joint), rest @ ..]) => {
                    let style = rest.last().and_then(Value::word);
                    let numbers: Vec<_> =
                        self.values(name).map(|value| spell(value, style)).collect();
                    Some(numbers.join(joint))
                }
                _ => None,
            },
        }
    }
}

/// The counters that a property names, each with its number.
fn changes(
    declared: &Declared,
    property: Property,
    default: i64,
) -> impl Iterator<Item = (&str, i64)> {
    let values = declared.all(property).unwrap_or_default();
    values.iter().take(MAX_COUNTERS).enumerate().filter_map(move |(at, value)| {
        let name = value.word().filter(|name| *name != "none")?;
        Some((
            name,
            if let Some(Value::Number(number)) = values.get(at + 1) {
                *number as i64
            } else {
                default
            },
        ))
    })
}

/// A number in a style of list. That of a bullet is empty.
fn spell(number: i64, style: Option<&str>) -> String {
    match style.unwrap_or("decimal") {
        "none" | "disc" | "circle" | "square" | "disclosure-open" | "disclosure-closed" => {
            String::new()
        }
        "decimal-leading-zero" => format!("{number:02}"),
        "lower-alpha" | "lower-latin" => numeral(number, "a"),
        "upper-alpha" | "upper-latin" => numeral(number, "A"),
        "lower-roman" => numeral(number, "i"),
        "upper-roman" => numeral(number, "I"),
        _ => number.to_string(),
    }
}
