//! `minimum`, `maximum` and their exclusive forms. The validator's own round some pairs of numbers,
//! such as a long whole limit and a fraction just below it.

use std::cmp::Ordering;

use jsonschema::{Keyword, ValidationError, ValidationOptions};
use serde_json::{Number, Value};

pub fn exact(options: ValidationOptions<'_>) -> ValidationOptions<'_> {
    let keywords = [
        ("minimum", "exclusiveMinimum", Ordering::Greater),
        ("exclusiveMinimum", "exclusiveMinimum", Ordering::Greater),
        ("maximum", "exclusiveMaximum", Ordering::Less),
        ("exclusiveMaximum", "exclusiveMaximum", Ordering::Less),
    ];
    keywords.into_iter().fold(options, |options, (keyword, exclusive, side)| {
        options.with_keyword(keyword, move |schema, limit, _| {
            // In draft 4 the exclusive form is a flag beside the limit.
            let is_flagged = schema.get(exclusive) == Some(&Value::Bool(true));
            let allows_equal = keyword != exclusive && !is_flagged;
            Ok(Box::new(Bound { limit: limit.as_number().cloned(), side, allows_equal }))
        })
    })
}

struct Bound {
    limit: Option<Number>,
    side: Ordering,
    allows_equal: bool,
}

impl<'i> Keyword<'i> for Bound {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        let Some(limit) = self.limit.as_ref().filter(|_| !self.is_valid(value)) else {
            return Ok(());
        };
        let words = [["below", "at most"], ["above", "at least"]];
        let words = words[usize::from(self.side.is_gt())][usize::from(self.allows_equal)];
        Err(ValidationError::custom(format!("must be {words} {limit}")))
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        let (Some(number), Some(limit)) = (value.as_number(), &self.limit) else { return true };
        compare(number, limit)
            .is_some_and(|order| order == self.side || (self.allows_equal && order.is_eq()))
    }
}

fn compare(a: &Number, b: &Number) -> Option<Ordering> {
    let ((sign_a, size_a), (sign_b, size_b)) = (split(a)?, split(b)?);
    Some(sign_a.cmp(&sign_b).then(if sign_a < 0 {
        size_b.cmp(&size_a)
    } else {
        size_a.cmp(&size_b)
    }))
}

/// The sign, and a size that sorts rightly: the first digit's place, then the significant digits.
pub fn split(number: &Number) -> Option<(i8, (i64, String))> {
    let text = number.as_str();
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let digits = digits.trim_start_matches('0');
    if digits.is_empty() {
        return Some((0, (0, String::new())));
    }
    let place =
        i64::from(exponent.parse::<i32>().ok()?) + digits.len() as i64 - fraction.len() as i64;
    Some((sign, (place, digits.trim_end_matches('0').into())))
}
