//! JSON that means the same to a program and nothing to a terminal.

use std::fmt::Write;

use serde::Serialize;

use crate::text::is_control;

/// One line of JSON, with every control character written as `\uXXXX`.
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
    let is_live = |c: char| c >= '\x7f' && is_control(c);
    if !json.chars().any(is_live) {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut out, c| {
        if is_live(c) {
            let _ = write!(out, "\\u{:04x}", u32::from(c));
        } else {
            out.push(c);
        }
        out
    })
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
}
