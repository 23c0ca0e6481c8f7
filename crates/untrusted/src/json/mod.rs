//! JSON that means the same to a program and nothing to a terminal.

mod parse;
mod surrogates;

use std::fmt::Write;

use serde::Serialize;

use crate::text::is_hidden;
pub use parse::{MAX_DEPTH, MAX_DIGITS, depth, parse, parse_wrapped, read, read_rounded};

/// One line of JSON, with every control or invisible character written as `\uXXXX`.
///
/// # Panics
/// If `value` has no JSON form, such as a map whose keys are not strings.
pub fn line(value: &impl Serialize) -> String {
    escape(serde_json::to_string(value).expect("the value has a JSON form"))
}

/// Like [`line`], indented for a person.
pub fn pretty(value: &impl Serialize) -> String {
    escape(serde_json::to_string_pretty(value).expect("the value has a JSON form"))
}

/// serde_json escapes C0 only. The other controls can stand only inside strings, so replacing
/// them in the finished text is safe.
fn escape(json: String) -> String {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json;
    }
    let mut out = String::with_capacity(json.len());
    let mut before = None;
    for c in json.chars() {
        if c >= '\x7f' && is_hidden(c, before) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04x}");
            }
            before = None;
        } else {
            out.push(c);
            before = Some(c);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    /// Promise H4.
    #[test]
    fn controls_are_escaped_and_read_back_unchanged() {
        let text = "\x1b[2J\u{7f}\u{9b}\u{202e}é";
        let json = super::line(&text);
        assert_eq!(json, r#""\u001b[2J\u007f\u009b\u202eé""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }

    #[test]
    fn invisible_characters_are_escaped_but_joiners_at_work_are_not() {
        let text = "a\u{e0041}\u{200b}\u{feff}b\u{200d}é\u{200d}\u{200d}";
        let json = super::line(&text);
        assert_eq!(json, "\"a\\udb40\\udc41\\u200b\\ufeffb\\u200dé\u{200d}\\u200d\"");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
