//! `test`, `[` and `[[`, in three-valued logic.

use brush_parser::ast::{BinaryPredicate, ExtendedTestExpr as Test};

use super::{Machine, Run, Status};
use crate::files::Entry;
use crate::text::{self, UNKNOWN};

pub fn either(left: Status, right: Status) -> Status {
    if left == Some(true) || right == Some(true) { Some(true) } else { left.and(right) }
}

/// A fetch is taken to return something.
pub fn has_text(value: &str) -> Status {
    if value.contains(|c| c != UNKNOWN) { Some(true) } else { value.is_empty().then_some(false) }
}

fn not(status: Status) -> Status {
    status.map(|status| !status)
}

fn compare(left: &str, operator: &str, right: &str) -> Status {
    if !text::is_literal(left) || !text::is_literal(right) {
        return None;
    }
    let order = || Some(left.parse::<i64>().ok()?.cmp(&right.parse().ok()?));
    Some(match operator {
        "=" | "==" => left == right,
        "!=" => left != right,
        "-eq" => order()?.is_eq(),
        "-ne" => order()?.is_ne(),
        "-lt" => order()?.is_lt(),
        "-le" => order()?.is_le(),
        "-gt" => order()?.is_gt(),
        "-ge" => order()?.is_ge(),
        _ => return None,
    })
}

impl Machine<'_> {
    pub(super) fn test(&self, words: &[&str]) -> Status {
        match words {
            [] => Some(false),
            [value] => has_text(value),
            ["!", rest @ ..] if rest.len() <= 3 => not(self.test(rest)),
            [operator, value] => self.unary(operator, value),
            [left, operator, right] => compare(left, operator, right),
            _ => None,
        }
    }

    fn unary(&self, operator: &str, value: &str) -> Status {
        match (operator, self.state.files.get(&self.path(value))) {
            ("-n", _) => has_text(value),
            ("-z", _) => not(has_text(value)),
            _ if value.is_empty() => None,
            ("-e" | "-f" | "-r", Some(Entry::File { .. })) => Some(true),
            ("-s", Some(Entry::File { content, .. })) => has_text(content),
            ("-x", Some(Entry::File { executable: true, .. })) => Some(true),
            ("-d" | "-e", _) if self.state.files.is_directory(&self.path(value)) => Some(true),
            _ => None,
        }
    }

    pub(super) fn fits(&mut self, subject: &str, pattern: &str) -> Run<Status> {
        let pattern = self.pattern(pattern)?.filter(|p| p == "*" || text::is_literal(subject));
        Ok(pattern.and_then(|pattern| text::matches(&pattern, subject)))
    }

    pub(super) fn extended_test(&mut self, test: &Test) -> Run<Status> {
        self.nested(|machine| match test {
            Test::Parenthesized(inner) => machine.extended_test(inner),
            Test::Not(inner) => Ok(not(machine.extended_test(inner)?)),
            Test::And(left, right) => {
                let left = machine.extended_test(left)?;
                machine.branch(left, |m| m.extended_test(right), |_| Ok(Some(false)))
            }
            Test::Or(left, right) => {
                let left = machine.extended_test(left)?;
                machine.branch(left, |_| Ok(Some(true)), |m| m.extended_test(right))
            }
            Test::UnaryTest(operator, word) => {
                machine.move_to(word);
                let value = machine.joined(&word.value)?;
                Ok(machine.unary(&operator.to_string(), &value))
            }
            Test::BinaryTest(operator, left, right) => {
                machine.move_to(left);
                let left = machine.joined(&left.value)?;
                Ok(match operator {
                    BinaryPredicate::StringExactlyMatchesPattern => {
                        machine.fits(&left, &right.value)?
                    }
                    BinaryPredicate::StringDoesNotExactlyMatchPattern => {
                        not(machine.fits(&left, &right.value)?)
                    }
                    _ => compare(&left, &operator.to_string(), &machine.joined(&right.value)?),
                })
            }
        })
    }
}
