//! Lengths, numbers and angles, with `calc()` and its kin.

use super::value::{Value, arguments};

/// The window that pages are judged in, in pixels: that of a small desktop.
pub(in crate::html) const SCREEN_WIDTH: f32 = 1280.0;
pub(in crate::html) const SCREEN_HEIGHT: f32 = 800.0;
/// Browsers keep their numbers within about this.
const MAX_MAGNITUDE: f32 = 3e7;

/// What relative lengths refer to, in pixels.
#[derive(Clone, Copy)]
pub(in crate::html) struct Units {
    pub(in crate::html) em: f32,
    pub(in crate::html) rem: f32,
}

impl Units {
    pub(in crate::html) const INITIAL: Self = Self { em: 16.0, rem: 16.0 };

    /// A length in pixels, or an angle in degrees. `whole` is what a percentage refers to.
    pub(in crate::html) fn resolve(self, value: &Value, whole: Option<f32>) -> Option<f32> {
        let amount = match value {
            Value::Number(number) => *number,
            Value::Measure(0.0, unit) if &**unit == "%" => 0.0,
            Value::Measure(share, unit) if &**unit == "%" => share / 100.0 * whole?,
            Value::Measure(number, unit) => number * self.size_of(unit)?,
            Value::Function(name, inside) => self.function(name, inside, whole)?,
            _ => return None,
        };
        Some(if amount.is_nan() { 0.0 } else { amount.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) })
    }

    fn size_of(self, unit: &str) -> Option<f32> {
        Some(match unit {
            "px" | "deg" | "dppx" | "x" => 1.0,
            "pt" => 96.0 / 72.0,
            "pc" => 16.0,
            "in" => 96.0,
            "cm" => 96.0 / 2.54,
            "mm" => 96.0 / 25.4,
            "q" => 96.0 / 101.6,
            "em" | "ic" => self.em,
            "ex" | "ch" => self.em * 0.5,
            "cap" => self.em * 0.7,
            "lh" => self.em * 1.2,
            "rem" | "ric" => self.rem,
            "rex" | "rch" => self.rem * 0.5,
            "rcap" => self.rem * 0.7,
            "rlh" => self.rem * 1.2,
            "turn" => 360.0,
            "grad" => 0.9,
            "rad" => 1f32.to_degrees(),
            "dpi" => 1.0 / 96.0,
            _ => match ["v", "sv", "lv", "dv", "cq"].iter().find_map(|of| unit.strip_prefix(of))? {
                "w" | "i" | "max" => SCREEN_WIDTH / 100.0,
                "h" | "b" | "min" => SCREEN_HEIGHT / 100.0,
                _ => return None,
            },
        })
    }

    fn function(self, name: &str, inside: &[Value], whole: Option<f32>) -> Option<f32> {
        let terms: Vec<f32> =
            arguments(inside).map(|term| self.sum(term, whole)).collect::<Option<_>>()?;
        match (name, &terms[..]) {
            ("calc" | "-webkit-calc" | "(", &[only]) => Some(only),
            ("min", _) => terms.into_iter().reduce(f32::min),
            ("max", _) => terms.into_iter().reduce(f32::max),
            ("clamp", &[least, wanted, most]) => Some(wanted.min(most).max(least)),
            ("abs", &[only]) => Some(only.abs()),
            ("round", &[only]) => Some(only.round()),
            ("round", &[number, step]) => Some((number / step).round() * step),
            ("mod", &[number, step]) => Some(number - (number / step).floor() * step),
            ("rem", &[number, step]) => Some(number % step),
            ("pow", &[base, power]) => Some(base.powf(power)),
            ("sqrt", &[only]) => Some(only.sqrt()),
            _ => None,
        }
    }

    fn sum(self, values: &[Value], whole: Option<f32>) -> Option<f32> {
        let operand = |value: &Value| match value.word() {
            Some("infinity") => Some(MAX_MAGNITUDE),
            Some("-infinity") => Some(-MAX_MAGNITUDE),
            Some("pi") => Some(std::f32::consts::PI),
            _ => self.resolve(value, whole),
        };
        let (first, rest) = values.split_first()?;
        let mut total = 0.0;
        let mut product = operand(first)?;
        for step in rest.chunks(2) {
            let [Value::Sign(operator), next] = step else { return None };
            let next = operand(next)?;
            match operator {
                '*' => product *= next,
                '/' => product /= next,
                '+' | '-' => {
                    total += product;
                    product = if *operator == '+' { next } else { -next };
                }
                _ => return None,
            }
        }
        Some(total + product)
    }
}

/// A plain number, or a percentage of one.
pub(in crate::html) fn number(value: &Value) -> Option<f32> {
    Units::INITIAL.resolve(value, Some(1.0))
}

/// Whether a browser takes this for a length. A page with quirks may leave out `px`.
pub(super) fn is_length(value: &Value, has_quirks: bool) -> bool {
    match value {
        Value::Number(number) => *number == 0.0 || has_quirks,
        _ => value.any(&|part| matches!(part, Value::Measure(..))) && number(value).is_some(),
    }
}
