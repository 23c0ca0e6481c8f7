//! The text of a formula as a tree.

use document::Cell;

use super::{Formula, Reference};

/// A longer formula is not understood, which bounds a tree's depth and the work for each cell.
const MAX_OPERANDS: usize = 32;
/// Of brackets and signs.
const MAX_DEPTH: usize = 16;
/// From the loosest to the tightest. One that starts with another comes first.
const OPERATORS: [&[&str]; 4] =
    [&["<>", "<=", ">=", "=", "<", ">"], &["&"], &["+", "-"], &["*", "/"]];

pub(super) struct Parser<'a> {
    pub(super) rest: &'a str,
    depth: usize,
    operands: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, depth: 0, operands: 0 }
    }

    pub(super) fn formula(&mut self) -> Option<Formula> {
        self.operations(0)
    }

    fn operations(&mut self, level: usize) -> Option<Formula> {
        let Some(operators) = OPERATORS.get(level) else {
            self.depth += 1;
            self.operands += 1;
            let is_within_limits = self.depth <= MAX_DEPTH && self.operands <= MAX_OPERANDS;
            let operand = is_within_limits.then(|| self.operand())?;
            self.depth -= 1;
            return operand;
        };
        let mut left = self.operations(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            left = Formula::Call((*operator).into(), vec![left, self.operations(level + 1)?]);
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Formula> {
        if self.take("(") {
            return self.operations(0).filter(|_| self.take(")"));
        } else if self.take("-") {
            let size = self.operations(OPERATORS.len())?;
            return Some(Formula::Call("-".into(), vec![Formula::Number(0.0), size]));
        } else if self.take("\"") {
            return self.text();
        }
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "$._:".contains(letter);
        let end = self.rest.find(|letter| !is_in_word(letter)).unwrap_or(self.rest.len());
        let word = self.rest[..end].to_ascii_uppercase();
        self.rest = &self.rest[end..];
        if self.take("(") {
            let mut arguments = Vec::new();
            while !self.take(")") {
                if !arguments.is_empty() && !self.take(",") {
                    return None;
                }
                arguments.push(self.operations(0)?);
            }
            Some(Formula::Call(word, arguments))
        } else if word == "TRUE" || word == "FALSE" {
            Some(Formula::Call(word, Vec::new()))
        } else if let Some((from, to)) = word.split_once(':') {
            Some(Formula::Range(reference(from)?, reference(to)?))
        } else if let Some(reference) = reference(&word) {
            Some(Formula::Reference(reference))
        } else {
            word.parse().ok().filter(|number: &f64| number.is_finite()).map(Formula::Number)
        }
    }

    /// After the opening quote. Two quotes stand for one.
    fn text(&mut self) -> Option<Formula> {
        let mut text = String::new();
        loop {
            let (piece, rest) = self.rest.split_once('"')?;
            text += piece;
            self.rest = rest.strip_prefix('"').unwrap_or(rest);
            if !rest.starts_with('"') {
                return Some(Formula::Text(text));
            }
            text.push('"');
        }
    }

    fn take(&mut self, sign: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }
}

fn reference(name: &str) -> Option<Reference> {
    Some(Reference {
        cell: Cell::parse(&name.replace('$', ""))?,
        is_row_fixed: name.trim_start_matches('$').contains('$'),
        is_column_fixed: name.starts_with('$'),
    })
}
