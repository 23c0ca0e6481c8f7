//! Assignments and declarations.

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item,
};

use super::{Machine, Run, Status};
use crate::text::{self, UNKNOWN, unknown};
use crate::trail::Route;

pub fn name(assignment: &Assignment) -> &str {
    match &assignment.name {
        AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _) => name,
    }
}

impl Machine<'_> {
    pub(super) fn assign(&mut self, assignment: &Assignment) -> Run<()> {
        let items = self.assigned_items(assignment)?;
        self.store(name(assignment), items);
        Ok(())
    }

    pub(super) fn store(&mut self, name: &str, items: Vec<String>) {
        let variable = self.state.variables.entry(name.into()).or_default();
        self.lost |= variable.read_only;
        variable.items = items;
    }

    fn assigned_items(&mut self, assignment: &Assignment) -> Run<Vec<String>> {
        let name = name(assignment);
        let mut items = self.state.items(name);
        self.spend(items.iter().map(|item| 24 + item.len()).sum())?;
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let value = self.joined(&word.value)?;
                let value = self.carry(&value, Route::Pipe)?;
                let index = match &assignment.name {
                    AssignmentName::VariableName(_) => Some(0),
                    AssignmentName::ArrayElementName(_, index) => index.parse().ok(),
                };
                let Some(index) = index.filter(|index| *index <= items.len()) else {
                    self.escape(&value);
                    return Ok(vec![unknown()]);
                };
                self.note_source(name, &value);
                match items.get_mut(index) {
                    Some(item) if assignment.append => item.push_str(&value),
                    Some(item) => *item = value,
                    None => items.push(value),
                }
            }
            AssignmentValue::Array(elements) => {
                if !assignment.append {
                    items.clear();
                }
                for (_, word) in elements {
                    let line = self.element_line(&word.value)?;
                    self.line = line;
                    for field in self.fields(&word.value)? {
                        self.note_source(name, &field);
                        items.push(self.carry(&field, Route::Pipe)?);
                    }
                }
                if elements.iter().any(|(key, _)| key.is_some()) {
                    return Ok(vec![unknown()]);
                }
            }
        }
        Ok(items)
    }

    /// The parser gives the elements of an array no position.
    fn element_line(&mut self, element: &str) -> Run<usize> {
        let lines = self.locate(element)?;
        Ok(lines.and_then(|script| script.lines.first().copied()).unwrap_or(self.line))
    }

    fn note_source(&mut self, name: &str, entry: &str) {
        if name.starts_with("source") {
            self.source_lines.entry(entry.into()).or_insert(self.line);
        }
    }

    pub(super) fn declare(&mut self, keyword: &str, items: &[Item]) -> Run<Status> {
        let mut flags = String::new();
        for item in items {
            let (name, values) = match item {
                Item::AssignmentWord(assignment, word) => {
                    self.move_to(word);
                    (name(assignment).to_owned(), Some(self.assigned_items(assignment)?))
                }
                Item::Word(word) => {
                    let word = self.joined(&word.value)?;
                    if word.starts_with(['-', '+']) {
                        flags.push_str(&word);
                        continue;
                    }
                    match word.split_once('=') {
                        Some((name, value)) => (name.into(), Some(vec![value.into()])),
                        None => (word, None),
                    }
                }
                _ => continue,
            };
            self.lost |= flags.contains(['n', '+']) || name.contains(UNKNOWN);
            if flags.contains(['f', 'F', 'p']) {
                // A child shell may inherit the function in place of a program.
                if keyword == "export" || flags.contains('x') {
                    self.lost = true;
                }
                continue;
            }
            if !text::listed("export readonly", keyword) && !flags.contains('g') {
                self.state.make_local(&name);
            }
            if let Some(values) = values {
                let converted = flags.contains(['i', 'l', 'u', 'A']);
                self.store(&name, if converted { vec![unknown()] } else { values });
            }
            let items = self.state.items(&name);
            let variable = self.state.variables.entry(name).or_default();
            variable.items = items;
            variable.exported |= keyword == "export" || flags.contains('x');
            variable.read_only |= keyword == "readonly" || flags.contains(['r', 'i', 'l', 'u']);
        }
        Ok((!flags.contains(['f', 'F', 'p'])).then_some(true))
    }
}
