//! Rules between the fields of a result, such as `total = sum(lines.amount) + tax`.
//!
//! `parse` turns the words into terms and, with `types`, refuses each mistake that the schema can
//! show. `evaluate` computes in exact decimals.

mod evaluate;
mod parse;
mod symbols;
#[cfg(test)]
mod tests;
mod types;

use jiff::civil::Date;
use rust_decimal::Decimal;
use schema::Type;
use serde_json::Value;

/// Half a cent: by so much a product differs from its rounded value.
const TOLERANCE: Decimal = Decimal::from_parts(5, 0, 0, false, 3);

pub struct Rule {
    left: Term,
    comparison: Comparison,
    right: Term,
    tolerance: Decimal,
    /// The rule holds for each item here. Empty for a rule about the whole result.
    items: Path,
}

/// One time that a rule does not hold.
pub struct Failure {
    /// The JSON pointer of the first field that it names outside a sum, or else of its item.
    pub field: Option<String>,
    /// What the two sides came to, if they are numbers or dates.
    pub sides: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    More,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Plus,
    Minus,
    Times,
    Over,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Field(String),
    /// Into the item at hand of a list.
    Item,
}

type Path = Vec<Step>;

enum Term {
    Constant(Operand),
    Field {
        path: Path,
        is_text: bool,
    },
    Arithmetic(Box<Term>, Operator, Box<Term>),
    Abs(Box<Term>),
    /// Over the items at this path.
    Sum(Box<Term>, Path),
    Count(Box<Term>, Path),
}

#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Number(Decimal),
    Date(Date),
    Text(String),
    /// A string that the schema lets be a number, a date or a time.
    Spelt(String),
    Bool(bool),
    /// An object or a list, which can only be counted.
    Other,
    Null,
}

impl Rule {
    /// `result` is the type of the results that it will judge. The error is inert.
    pub fn parse(text: &str, result: &Type) -> Result<Self, String> {
        parse::rule(text, result).map_err(|why| {
            untrusted::line(&format!("the rule `{}` {why}", crate::lines::front(text, 100)))
        })
    }

    pub fn failures(&self, result: &Value) -> Vec<Failure> {
        evaluate::failures(self, result)
    }
}
