//! Templates. The input is `template|value|value…`.

#![no_main]

use std::collections::BTreeMap;

use recipe::template::{fill, filled_len};
use sandcastle_fuzz::{SEPARATOR, assert_inert};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let mut fields = input.split(SEPARATOR);
    let template = fields.next().unwrap_or_default();

    let mut vars = BTreeMap::new();
    let mut expected = String::new();
    let mut rest = template;
    while let Some(c) = rest.chars().next() {
        if let Some((name, after)) = placeholder_at_start(rest) {
            let value = vars.entry(name.to_owned());
            expected.push_str(value.or_insert_with(|| fields.next().unwrap_or("").to_owned()));
            rest = after;
        } else {
            expected.push(c);
            rest = &rest[c.len_utf8()..];
        }
    }
    assert_eq!(filled_len(template, &vars), Ok(expected.len()));
    assert_eq!(fill(template, &vars), Ok(expected));

    let refused = |vars: &BTreeMap<String, String>, cause: &str| {
        let error = fill(template, vars).expect_err("the variables do not fit");
        assert!(error.contains(cause), "{error}");
        assert_inert(&error);
        assert_eq!(filled_len(template, vars), Err(error));
    };
    if let Some(unused) = fields.find(|&name| !vars.contains_key(name)) {
        let mut more = vars.clone();
        more.insert(unused.into(), String::new());
        refused(&more, "remove it");
    }
    if vars.pop_last().is_some() {
        refused(&vars, "add it");
    }
});

fn placeholder_at_start(text: &str) -> Option<(&str, &str)> {
    let (name, after) = text.strip_prefix("@@")?.split_once("@@")?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_name && !name.is_empty()).then_some((name, after))
}
