//! Whether a rule holds. What cannot be computed, such as a quotient by zero, does not.

use std::cell::RefCell;
use std::collections::HashMap;

use jiff::Span;
use jiff::civil::{Date, Time};
use rust_decimal::Decimal;
use serde_json::Value;

use super::{Comparison, Failure, Operand, Operator, Rule, Step, Term};

const SHOWN_DECIMALS: u32 = 6;

/// For each list on a path, the number of the item at hand.
type Position = Vec<usize>;

struct Evaluation<'a> {
    result: &'a Value,
    /// A rule about each item would else compute the same sum for each.
    totals: RefCell<HashMap<(*const Term, Position), Option<Operand>>>,
}

pub(super) fn failures(rule: &Rule, result: &Value) -> Vec<Failure> {
    let evaluation = Evaluation { result, totals: RefCell::default() };
    let fields = [&rule.left, &rule.right].map(|side| first_field(side, &rule.items));
    let named = fields[0].or(fields[1]).or(Some(&rule.items[..]).filter(|items| !items.is_empty()));
    let failure = |position: Position| {
        let sides = evaluation.of(&rule.left, &position).zip(evaluation.of(&rule.right, &position));
        if sides.as_ref().and_then(|(left, right)| compare(rule, left, right)) == Some(true) {
            return None;
        }
        let sides = sides.and_then(|(left, right)| {
            Some(format!("it has {} against {}", left.figure()?, right.figure()?))
        });
        Some(Failure { field: named.map(|path| pointer(path, &position)), sides })
    };
    positions(result, &rule.items, &[]).into_iter().filter_map(failure).collect()
}

/// Of the items that the rule is about, and not inside a sum.
fn first_field<'r>(term: &'r Term, items: &[Step]) -> Option<&'r [Step]> {
    match term {
        Term::Field { path, .. } => Some(&path[..]).filter(|path| path.starts_with(items)),
        Term::Arithmetic(left, _, right) => first_field(left, items).or(first_field(right, items)),
        Term::Abs(inner) => first_field(inner, items),
        Term::Constant(_) | Term::Sum(..) | Term::Count(..) => None,
    }
}

fn pointer(path: &[Step], position: &[usize]) -> String {
    let mut numbers = position.iter();
    let step = |step: &Step| match step {
        Step::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
        Step::Item => format!("/{}", numbers.next().unwrap_or(&0)),
    };
    path.iter().map(step).collect()
}

fn value_at<'v>(result: &'v Value, path: &[Step], position: &[usize]) -> &'v Value {
    let mut numbers = position.iter();
    path.iter().fold(result, |value, step| match step {
        Step::Field(name) => &value[name],
        Step::Item => numbers.next().map_or(&Value::Null, |&number| &value[number]),
    })
}

/// Of all the items at `path` that lie within the position `outer`.
fn positions(result: &Value, path: &[Step], outer: &[usize]) -> Vec<Position> {
    let lists = (0..path.len()).filter(|&at| path[at] == Step::Item).skip(outer.len());
    lists.fold(vec![outer.to_vec()], |known, list| {
        let items_of = |position: Position| {
            let length = value_at(result, &path[..list], &position).as_array().map_or(0, Vec::len);
            (0..length).map(move |number| [&position[..], &[number]].concat())
        };
        known.into_iter().flat_map(items_of).collect()
    })
}

impl Evaluation<'_> {
    fn of(&self, term: &Term, position: &[usize]) -> Option<Operand> {
        match term {
            Term::Constant(constant) => Some(constant.clone()),
            Term::Field { path, is_text } => {
                operand(value_at(self.result, path, position), *is_text)
            }
            Term::Arithmetic(left, operator, right) => {
                arithmetic(self.of(left, position)?, *operator, self.of(right, position)?)
            }
            Term::Abs(inner) => Some(Operand::Number(self.of(inner, position)?.number()?.abs())),
            Term::Sum(inner, items) => self.total(term, items, position, |at| {
                let value = self.of(inner, at)?;
                if value == Operand::Null { Some(Decimal::ZERO) } else { value.number() }
            }),
            Term::Count(inner, items) => self.total(term, items, position, |at| {
                Some(u8::from(self.of(inner, at)? != Operand::Null).into())
            }),
        }
    }

    /// Adds up `share` for the items of the innermost list.
    fn total(
        &self,
        term: &Term,
        items: &[Step],
        position: &[usize],
        share: impl Fn(&[usize]) -> Option<Decimal>,
    ) -> Option<Operand> {
        let lists = items.iter().filter(|step| **step == Step::Item).count();
        let key = (std::ptr::from_ref(term), position[..lists - 1].to_vec());
        if let Some(known) = self.totals.borrow().get(&key) {
            return known.clone();
        }
        let all = positions(self.result, items, &key.1);
        let total = all.iter().try_fold(Decimal::ZERO, |total, at| total.checked_add(share(at)?));
        self.totals.borrow_mut().entry(key).or_insert(total.map(Operand::Number)).clone()
    }
}

fn operand(value: &Value, is_text: bool) -> Option<Operand> {
    Some(match value {
        Value::Null => Operand::Null,
        Value::Bool(value) => Operand::Bool(*value),
        Value::Number(number) => Operand::Number(crate::decimal(&number.to_string())?),
        Value::String(text) if is_text => Operand::Text(text.clone()),
        Value::String(text) => Operand::Spelt(text.clone()),
        Value::Array(_) | Value::Object(_) => Operand::Other,
    })
}

impl Operand {
    /// A schema may have its decimals as strings.
    fn number(&self) -> Option<Decimal> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Spelt(text) => crate::decimal(text),
            _ => None,
        }
    }

    /// Of a date with a time, the day counts.
    fn date(&self) -> Option<Date> {
        match self {
            Self::Date(date) => Some(*date),
            Self::Spelt(text) => text
                .split(['T', ' '])
                .next()
                .filter(|day| day.matches('-').count() == 2)?
                .parse()
                .ok(),
            _ => None,
        }
    }

    fn time(&self) -> Option<Time> {
        let Self::Spelt(text) = self else { return None };
        text.parse().ok().filter(|_| text.get(2..3) == Some(":"))
    }

    /// For a person. A text may be hidden behind a handle, so it has none.
    fn figure(&self) -> Option<String> {
        let number =
            self.number().map(|number| number.round_dp(SHOWN_DECIMALS).normalize().to_string());
        number.or_else(|| Some(self.date()?.to_string()))
    }
}

fn days_between(earlier: Date, later: Date) -> Decimal {
    (later - earlier).get_days().into()
}

/// An amount that is missing adds nothing. Any other missing value leaves no result.
fn arithmetic(left: Operand, operator: Operator, right: Operand) -> Option<Operand> {
    let is_sum = matches!(operator, Operator::Plus | Operator::Minus);
    let later = |date: Date, days: Decimal| {
        let days = i64::try_from(days).ok().filter(|_| days.is_integer())?;
        date.checked_add(Span::new().try_days(days).ok()?).ok().map(Operand::Date)
    };
    match (left.date(), operator, right.date()) {
        (Some(left), Operator::Minus, Some(right)) => {
            return Some(Operand::Number(days_between(right, left)));
        }
        (Some(date), Operator::Plus, None) => return later(date, right.number()?),
        (Some(date), Operator::Minus, None) => return later(date, -right.number()?),
        (None, Operator::Plus, Some(date)) => return later(date, left.number()?),
        _ => {}
    }
    let [left, right] = match [left, right] {
        [Operand::Null, Operand::Null] if is_sum => return Some(Operand::Null),
        both => both.map(|side| {
            if is_sum && side == Operand::Null { Some(Decimal::ZERO) } else { side.number() }
        }),
    };
    let compute = match operator {
        Operator::Plus => Decimal::checked_add,
        Operator::Minus => Decimal::checked_sub,
        Operator::Times => Decimal::checked_mul,
        Operator::Over => Decimal::checked_div,
    };
    compute(left?, right?).map(Operand::Number)
}

fn compare(rule: &Rule, left: &Operand, right: &Operand) -> Option<bool> {
    let is_equality = matches!(rule.comparison, Comparison::Equal | Comparison::Unequal);
    let is_equal =
        |same: bool| is_equality.then_some(same == (rule.comparison == Comparison::Equal));
    if matches!(rule.right, Term::Constant(Operand::Null)) {
        let is_blank =
            matches!(left, Operand::Text(text) | Operand::Spelt(text) if text.trim().is_empty());
        return is_equal(left == right || is_blank);
    }
    let seconds = || Some(left.time()?.duration_since(right.time()?).as_secs().into());
    let days = left.date().zip(right.date()).map(|(left, right)| days_between(right, left));
    let amount = || left.number()?.checked_sub(right.number()?);
    let Some(difference) = days.or_else(amount).or_else(seconds) else {
        return match (left, right) {
            (
                Operand::Text(left) | Operand::Spelt(left),
                Operand::Text(right) | Operand::Spelt(right),
            ) => is_equal(left == right),
            (Operand::Bool(left), Operand::Bool(right)) => is_equal(left == right),
            _ => None,
        };
    };
    let is_near = difference.abs() <= rule.tolerance;
    Some(match rule.comparison {
        Comparison::Equal => is_near,
        Comparison::Unequal => !is_near,
        Comparison::Less => difference < Decimal::ZERO,
        Comparison::More => difference > Decimal::ZERO,
        Comparison::AtMost => difference <= rule.tolerance,
        Comparison::AtLeast => difference >= -rule.tolerance,
    })
}
