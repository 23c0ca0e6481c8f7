//! Whether a label and an answer mean the same.

use ipc::table::{Cell, without_formula};
use serde_json::Value;

fn plain(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase()
}

/// One spelling for a label and an answer that mean the same. The answer's type decides.
fn spelling(label: &str, answer: &Value) -> String {
    // A CSV of results has an apostrophe before what would start a formula.
    let label =
        label.strip_prefix('\'').filter(|rest| without_formula(rest) == label).unwrap_or(label);
    let text = plain(label);
    match (answer, &*text) {
        (Value::Null, "null") => String::new(),
        (Value::Bool(_), "yes" | "y" | "1") => "true".into(),
        (Value::Bool(_), "no" | "n" | "0") => "false".into(),
        (Value::Number(_) | Value::String(_), _) if evidence::is_same(answer, label) => {
            plain(Cell::from(answer).text())
        }
        (Value::Array(_) | Value::Object(_), _) => match untrusted::json::parse(text.as_bytes()) {
            Ok(mut value) => {
                value.sort_all_objects();
                value.to_string()
            }
            Err(_) => text,
        },
        _ => text,
    }
}

/// The label and the answer, as they are compared and counted. What stands for a missing one is in
/// capitals, so that no label is the same.
pub(super) fn spellings(label: Option<&Cell>, answer: Option<&Value>) -> (String, String) {
    let expected = label.map(|label| spelling(label.text(), answer.unwrap_or(&Value::Null)));
    let got = answer.map(|answer| spelling(Cell::from(answer).text(), answer));
    (expected.unwrap_or("NO SUCH ITEM".into()), got.unwrap_or("MISSING ITEM".into()))
}

pub(super) fn is_right(label: &Cell, answer: &Value) -> bool {
    let (expected, got) = spellings(Some(label), Some(answer));
    expected == got
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_label_that_is_a_number_may_have_a_decimal_comma_or_groups() {
        let is_right = |label, answer: Value| {
            spelling(label, &answer) == spelling(&answer.to_string(), &answer)
        };
        for label in ["1234.50", "1234,5", "1,234.50", "1.234,50", "1\u{a0}234,5"] {
            assert!(is_right(label, json!(1234.5)) && !is_right(label, json!(12345)), "{label}");
        }
        assert!(is_right("-1,234", json!(-1234)) && !is_right("12,5", json!(125)));
    }

    #[test]
    fn a_label_may_be_guarded_against_formulas() {
        let is_right =
            |label: &str, answer: &str| is_right(&Cell::Text(label.into()), &json!(answer));
        assert!(is_right("'+49 30 123", "+49 30 123") && !is_right("'t Hooft", "t Hooft"));
    }

    #[test]
    fn a_label_that_is_json_may_be_laid_out_in_any_way() {
        let answer = json!([{"b": 1, "a": "x"}, 2]);
        let got = spelling(&answer.to_string(), &answer);
        assert_eq!(spelling(r#"[ {"a": "X", "b": 1}, 2 ]"#, &answer), got);
        assert_ne!(spelling(r#"[2, {"a": "x", "b": 1}]"#, &answer), got);
    }
}
