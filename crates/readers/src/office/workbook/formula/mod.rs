//! The simple formulas of conditional formats and links, evaluated on a sheet's stored values.
//!
//! Whatever is not understood has no result, and the caller then takes the side of showing.

mod parse;

use std::borrow::Cow;
use std::cmp::Ordering;

use document::Cell;

use self::parse::Parser;
use super::cells::{Cells, Value};
use crate::number_format::decimal;

/// In bytes. A longer text has no result, which bounds the work for each cell.
const MAX_TEXT: usize = 4096;
/// So much text takes about as long to compare as a cell takes to find.
const BYTES_IN_STEP: usize = 16;
/// The functions that take ranges, and how many values each may be given.
const SUMMARIES: [&str; 5] = ["SUM", "MIN", "MAX", "COUNT", "COUNTA"];
const MAX_VALUES: usize = 64;

pub(in crate::office) enum Formula {
    Number(f64),
    Text(String),
    Reference(Reference),
    /// From one corner to the other.
    Range(Reference, Reference),
    /// A function or an operator.
    Call(String, Vec<Formula>),
}

pub(in crate::office) struct Reference {
    pub(in crate::office) cell: Cell,
    pub(in crate::office) is_row_fixed: bool,
    pub(in crate::office) is_column_fixed: bool,
}

impl Reference {
    fn resolve(&self, Scope { origin, place, .. }: &Scope) -> Option<Cell> {
        let mut cell = self.cell;
        if !self.is_row_fixed {
            cell.row = cell.row.checked_add(place.row)?.checked_sub(origin.row)?;
        }
        if !self.is_column_fixed {
            cell.column = cell.column.checked_add(place.column)?.checked_sub(origin.column)?;
        }
        Some(cell)
    }
}

/// Where a formula is evaluated.
pub(super) struct Scope<'a> {
    cells: &'a Cells,
    /// The cell for which the formula was written.
    origin: Cell,
    place: Cell,
    /// The work so far, in steps over cells.
    spent: std::cell::Cell<usize>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(cells: &'a Cells, origin: Cell, place: Cell) -> Self {
        Self { cells, origin, place, spent: 0.into() }
    }

    pub(super) fn spent(&self) -> usize {
        self.spent.get()
    }

    /// The value of the cell for which the formula is evaluated.
    pub(super) fn own(&self) -> Option<Outcome<'a>> {
        self.value(self.place)
    }

    fn value(&self, cell: Cell) -> Option<Outcome<'a>> {
        self.count(Outcome::of(self.cells.get(cell).map_or(&Value::Empty, |cell| &cell.value))?)
    }

    /// Counts the work that a value makes. `None` if it is too long.
    fn count(&self, outcome: Outcome<'a>) -> Option<Outcome<'a>> {
        let bytes = if let Outcome::Text(text) = &outcome { text.len() } else { 0 };
        self.spent.set(self.spent() + 1 + bytes.min(MAX_TEXT) / BYTES_IN_STEP);
        (bytes <= MAX_TEXT).then_some(outcome)
    }
}

#[derive(Clone)]
pub(super) enum Outcome<'a> {
    Blank,
    Number(f64),
    Text(Cow<'a, str>),
    Truth(bool),
    Error,
}

impl Formula {
    pub(in crate::office) fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser::new(text);
        parser.formula().filter(|_| parser.rest.is_empty())
    }

    /// The first argument of the call that a formula starts with.
    pub(in crate::office) fn first_argument(text: &str) -> Option<Self> {
        let mut parser = Parser::new(text.split_once('(')?.1);
        parser.formula().filter(|_| parser.rest.starts_with([',', ')']))
    }

    pub(super) fn evaluate<'a>(&'a self, scope: &Scope<'a>) -> Option<Outcome<'a>> {
        let outcome = match self {
            Self::Number(number) => Outcome::Number(*number),
            Self::Text(text) => Outcome::Text(text.into()),
            Self::Reference(reference) => scope.value(reference.resolve(scope)?)?,
            Self::Range(..) => return None,
            Self::Call(name, arguments) if SUMMARIES.contains(&&**name) => {
                let mut values = Vec::new();
                for argument in arguments {
                    argument.collect(scope, &mut values)?;
                }
                Outcome::Number(summary(name, &values)?)
            }
            Self::Call(name, arguments) => {
                let arguments = arguments.iter().map(|argument| argument.evaluate(scope));
                call(name, &arguments.collect::<Option<Vec<_>>>()?, scope.place)?
            }
        };
        scope.count(outcome)
    }

    /// Adds each value of a range, or else the formula's own.
    fn collect<'a>(&'a self, scope: &Scope<'a>, values: &mut Vec<Outcome<'a>>) -> Option<()> {
        let Self::Range(from, to) = self else {
            values.push(self.evaluate(scope)?);
            return Some(());
        };
        let (from, to) = (from.resolve(scope)?, to.resolve(scope)?);
        for row in from.row.min(to.row)..=from.row.max(to.row) {
            for column in from.column.min(to.column)..=from.column.max(to.column) {
                if values.len() >= MAX_VALUES {
                    return None;
                }
                values.push(scope.value(Cell { row, column })?);
            }
        }
        Some(())
    }
}

fn summary(name: &str, values: &[Outcome]) -> Option<f64> {
    let numbers = values.iter().filter(|value| matches!(value, Outcome::Number(_)));
    let numbers = numbers.filter_map(Outcome::number);
    match name {
        "COUNT" => Some(numbers.count() as f64),
        "COUNTA" => {
            Some(values.iter().filter(|value| !matches!(value, Outcome::Blank)).count() as f64)
        }
        _ if values.iter().any(|value| matches!(value, Outcome::Error)) => None,
        "MIN" => numbers.reduce(f64::min),
        "MAX" => numbers.reduce(f64::max),
        _ => Some(numbers.sum()),
    }
}

fn call<'a>(name: &str, arguments: &[Outcome<'a>], place: Cell) -> Option<Outcome<'a>> {
    use Outcome::{Blank, Error, Number, Text, Truth};
    let truths = || arguments.iter().map(Outcome::truth).collect::<Option<Vec<bool>>>();
    Some(match (name, arguments) {
        ("ISERROR", [value]) => Truth(matches!(value, Error)),
        ("ISBLANK", [value]) => Truth(matches!(value, Blank)),
        ("ISNUMBER", [value]) => Truth(matches!(value, Number(_))),
        ("ISTEXT", [value]) => Truth(matches!(value, Text(_))),
        ("TRUE" | "FALSE", []) => Truth(name == "TRUE"),
        ("AND", _) => Truth(!truths()?.contains(&false)),
        ("OR", _) => Truth(truths()?.contains(&true)),
        ("NOT", [value]) => Truth(!value.truth()?),
        ("IF", [test, yes, no]) => if test.truth()? { yes } else { no }.clone(),
        ("ROW", []) => Number(f64::from(place.row) + 1.0),
        ("COLUMN", []) => Number(f64::from(place.column) + 1.0),
        ("LEN", [value]) => Number(value.text()?.chars().count() as f64),
        ("TRIM", [value]) => {
            Text(Vec::from_iter(value.text()?.split_whitespace()).join(" ").into())
        }
        ("&" | "CONCATENATE", _) => {
            Text(arguments.iter().map(Outcome::text).collect::<Option<String>>()?.into())
        }
        ("=", [left, right]) => Truth(left.compare(right)?.is_eq()),
        ("<>", [left, right]) => Truth(left.compare(right)?.is_ne()),
        ("<", [left, right]) => Truth(left.compare(right)?.is_lt()),
        ("<=", [left, right]) => Truth(left.compare(right)?.is_le()),
        (">", [left, right]) => Truth(left.compare(right)?.is_gt()),
        (">=", [left, right]) => Truth(left.compare(right)?.is_ge()),
        (_, [left, right]) => Number(calculate(name, left.number()?, right.number()?)?),
        _ => return None,
    })
}

fn calculate(operator: &str, left: f64, right: f64) -> Option<f64> {
    let result = match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        "MOD" => left - right * (left / right).floor(),
        _ => return None,
    };
    result.is_finite().then_some(result)
}

impl<'a> Outcome<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        match value {
            Value::Empty => Some(Self::Blank),
            Value::Number(number) => Some(Self::Number(*number)),
            Value::Truth(truth) => Some(Self::Truth(*truth)),
            Value::Text(text) => Some(Self::Text((&text.whole).into())),
            Value::Error(_) => Some(Self::Error),
            Value::Formula(_) => None,
        }
    }

    pub(super) fn truth(&self) -> Option<bool> {
        self.number().map(|number| number != 0.0)
    }

    pub(super) fn text(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Blank => Some("".into()),
            Self::Number(number) => Some(decimal(*number).into()),
            Self::Text(text) => Some(text.clone()),
            Self::Truth(_) | Self::Error => None,
        }
    }

    fn number(&self) -> Option<f64> {
        match self {
            Self::Blank => Some(0.0),
            Self::Number(number) => Some(*number),
            Self::Truth(truth) => Some(u8::from(*truth).into()),
            Self::Text(_) | Self::Error => None,
        }
    }

    /// As Excel sorts: numbers, then texts in any case, then truth values.
    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        use Outcome::{Blank, Error, Number, Text, Truth};
        match (self, other) {
            (Error, _) | (_, Error) => None,
            (Text(_) | Blank, Text(_) | Blank) => {
                Some(self.text()?.to_lowercase().cmp(&other.text()?.to_lowercase()))
            }
            (Number(_), Text(_) | Truth(_)) | (Text(_), Truth(_)) => Some(Ordering::Less),
            (Text(_) | Truth(_), Number(_)) | (Truth(_), Text(_)) => Some(Ordering::Greater),
            _ => self.number()?.partial_cmp(&other.number()?),
        }
    }
}
