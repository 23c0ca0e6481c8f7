//! The parser for strangers' JSON. A text has one meaning or is refused: parsers disagree on which
//! of two equal keys wins, so neither does.

use std::fmt;

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor,
};
use serde_json::{Map, Number, Value};

use super::surrogates::mended;

/// The most arrays and objects that may lie around a value in a reply or a result.
pub const MAX_DEPTH: usize = 128;
/// The most digits of a number, and its largest exponent. Exact arithmetic takes time by both.
pub const MAX_DIGITS: usize = 400;

/// serde_json hands over a number's digits as a map with this key, and takes any map that starts
/// with it for a number. Refused here, it can deceive no later conversion.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// A value with its numbers exact.
pub fn parse(bytes: &[u8]) -> serde_json::Result<Value> {
    parse_wrapped(bytes, 0)
}

/// Like [`parse`], for a message that puts `wrappers` levels of its own around a value.
pub fn parse_wrapped(bytes: &[u8], wrappers: usize) -> serde_json::Result<Value> {
    build(&mended(bytes), Builder { levels: MAX_DEPTH + wrappers, keep: Keep::Exact })
}

/// A message that puts one level around its values, under the rules of [`parse`].
pub fn read<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let bytes = &*mended(bytes);
    build(bytes, Builder { levels: MAX_DEPTH + 1, keep: Keep::Nothing })?;
    T::deserialize(&mut unbounded(bytes))
}

/// Like [`read`], for measurements: a number that is no 64-bit integer becomes the nearest float,
/// in its shortest spelling. Hashes of such values do not depend on who wrote them, and only this
/// way can serde read a float into a flattened or untagged type.
pub fn read_rounded<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let builder = Builder { levels: MAX_DEPTH, keep: Keep::Rounded };
    serde_json::from_value(build(&mended(bytes), builder)?)
}

/// How many arrays and objects lie around the innermost value.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn unbounded(bytes: &[u8]) -> serde_json::Deserializer<serde_json::de::SliceRead<'_>> {
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    deserializer.disable_recursion_limit();
    deserializer
}

fn build(bytes: &[u8], builder: Builder) -> serde_json::Result<Value> {
    let mut deserializer = unbounded(bytes);
    let value = builder.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Exact,
    Rounded,
    Nothing,
}

#[derive(Clone, Copy)]
struct Builder {
    levels: usize,
    keep: Keep,
}

impl Builder {
    fn inside<E: Error>(self) -> Result<Self, E> {
        match self.levels.checked_sub(1) {
            Some(levels) => Ok(Self { levels, ..self }),
            None => Err(E::custom(format!("it nests deeper than {MAX_DEPTH} levels"))),
        }
    }

    fn number(self, text: &str) -> Option<Number> {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let digits = mantissa.bytes().filter(u8::is_ascii_digit).count();
        if digits.max(exponent.parse::<isize>().ok()?.unsigned_abs()) > MAX_DIGITS {
            return None;
        }
        match self.keep {
            Keep::Rounded => Number::from_f64(text.parse().ok()?),
            Keep::Exact | Keep::Nothing => text.parse().ok(),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Builder {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(if self.keep == Keep::Nothing { Value::Null } else { value.into() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let (inner, mut items) = (self.inside()?, Vec::new());
        while let Some(item) = access.next_element_seed(inner)? {
            if self.keep != Keep::Nothing {
                items.push(item);
            }
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            if key == NUMBER_KEY {
                let number = self.number(&access.next_value_seed(Digits)?);
                return number.map(Value::Number).ok_or_else(|| {
                    A::Error::custom(format!(
                        "a number is out of range: the limit is {MAX_DIGITS} for its digits and for its exponent"
                    ))
                });
            }
            if fields.insert(key, access.next_value_seed(self.inside()?)?).is_some() {
                return Err(A::Error::custom("duplicate key"));
            }
        }
        self.inside().map(|_| if self.keep == Keep::Nothing { Value::Null } else { fields.into() })
    }
}

/// What follows [`NUMBER_KEY`]. Only a real number's digits arrive as an owned string.
struct Digits;

impl<'de> DeserializeSeed<'de> for Digits {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<String, D::Error> {
        from.deserialize_any(self)
            .map_err(|_| D::Error::custom(format!("the key {NUMBER_KEY} is reserved")))
    }
}

impl Visitor<'_> for Digits {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<String, E> {
        Err(E::custom("it is a string"))
    }

    fn visit_string<E>(self, digits: String) -> Result<String, E> {
        Ok(digits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        let error = parse(text.as_bytes()).unwrap_err().to_string();
        assert!(read::<Value>(format!("[{text}]").as_bytes()).is_err(), "{text}");
        assert!(read_rounded::<Value>(text.as_bytes()).is_err(), "{text}");
        error
    }

    #[test]
    fn numbers_keep_their_digits_up_to_the_limit() {
        let longest = "9".repeat(MAX_DIGITS);
        let text = format!("[89014103211118510721,1234567890123456.78,1.50,-0,1e-400,{longest}]");
        assert_eq!(parse(text.as_bytes()).unwrap().to_string(), text);
        assert_eq!(read::<Value>(text.as_bytes()).unwrap().to_string(), text);
        for text in ["1e401", "1E-401", "1e99999999999999999999", &format!("0.{longest}")] {
            assert!(refusal(text).contains("out of range"), "{text}");
        }
    }

    #[test]
    fn no_object_becomes_a_number_and_no_key_counts_twice() {
        for value in [r#""1""#, r#""\u0031""#, "1", "1.5", "[]"] {
            assert!(refusal(&format!(r#"{{"{NUMBER_KEY}": {value}}}"#)).contains("is reserved"));
        }
        assert!(
            refusal(r#"{"a": 1, "\u0024serde_json::private::Number": "1"}"#).contains("reserved")
        );
        assert!(refusal(r#"[{"a": 1, "\u0061": 1}]"#).contains("duplicate key"));
    }

    #[test]
    fn the_depth_limit_is_exact_whatever_lies_innermost() {
        for (core, levels) in [("1.5", 0), ("{}", 1), ("[]", 1), (r#"{"a":1.5}"#, 1)] {
            let nest = |n: usize| "[".repeat(n - levels) + core + &"]".repeat(n - levels);
            assert_eq!(depth(&parse(nest(MAX_DEPTH).as_bytes()).unwrap()), MAX_DEPTH);
            assert_eq!(depth(&read(nest(MAX_DEPTH + 1).as_bytes()).unwrap()), MAX_DEPTH + 1);
            assert!(refusal(&nest(MAX_DEPTH + 1)).contains("deeper than 128"));
        }
        assert!(refusal(&r#"{"a":"#.repeat(100_000)).contains("deeper than 128"));
    }

    #[test]
    fn measurements_get_one_spelling_and_fit_a_flattened_type() {
        #[derive(serde::Deserialize)]
        struct Outer {
            #[serde(flatten)]
            inner: std::collections::BTreeMap<String, f64>,
        }
        let value: Value = read_rounded(b"[1.50, 1E2, 1e-05, 7, 100000000000000000000]").unwrap();
        assert_eq!(value.to_string(), "[1.5,100.0,0.00001,7,1e+20]");
        assert_eq!(read_rounded::<Outer>(br#"{"a": 0.250}"#).unwrap().inner["a"], 0.25);
    }
}
