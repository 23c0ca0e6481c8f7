//! A line from a box.

#![no_main]

use ipc::boxed::{Ask, FromBox};
use sandcastle_fuzz::{SEPARATOR, assert_inert};
use serde_json::{Value, json};
use untrusted::Untrusted;

const MAX_DEPTH: usize = 128;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match FromBox::parse(bytes) {
        Ok(message) => accepted(bytes, message),
        Err(error) => {
            assert_inert(&error);
            assert!(error.chars().count() <= 401);
        }
    }

    let text = String::from_utf8_lossy(bytes);
    let (first, second) = text.split_once(SEPARATOR).unwrap_or(("", &text));
    survives(FromBox::Ask(Ask { system: first.into(), user: second.into(), images: Vec::new() }));
    survives(FromBox::Result(json!({ first: second })));
    survives(FromBox::Error(Untrusted::new(second)));
    if !["system", "user"].contains(&first) {
        let wider = json!({ "ask": { "user": "u", first: second } });
        assert!(FromBox::parse(wider.to_string().as_bytes()).is_err(), "an ask takes {first:?}");
    }
});

fn accepted(line: &[u8], message: FromBox) {
    let shape = Shape::of(line);
    assert!(line.trim_ascii_start().starts_with(b"{"), "it is not an object");
    assert_eq!(shape.fields[1], 1, "it has other fields");
    match &message {
        FromBox::Ask(_) => assert!(shape.depth == 2 && matches!(shape.fields[2], 1 | 2)),
        FromBox::Result(value) => assert!(depth(value) < shape.depth, "a string became structure"),
        FromBox::Error(text) => assert_inert(&text.line()),
    }
    survives(message);
}

fn survives(message: FromBox) {
    assert_eq!(FromBox::parse(untrusted::json::line(&message).as_bytes()), Ok(message));
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// What the punctuation of a line says, counted without a JSON library.
struct Shape {
    depth: usize,
    /// How many fields stand at each depth.
    fields: [usize; MAX_DEPTH + 1],
}

impl Shape {
    fn of(line: &[u8]) -> Self {
        let mut shape = Self { depth: 0, fields: [0; MAX_DEPTH + 1] };
        let (mut bytes, mut level, mut is_string) = (line.iter(), 0, false);
        while let Some(byte) = bytes.next() {
            match (is_string, byte) {
                (_, b'"') => is_string = !is_string,
                (true, b'\\') => _ = bytes.next(),
                (false, b'{' | b'[') => level += 1,
                (false, b'}' | b']') => level -= 1,
                (false, b':') => shape.fields[level] += 1,
                _ => {}
            }
            assert!(level <= MAX_DEPTH, "it nests too deeply");
            shape.depth = shape.depth.max(level);
        }
        shape
    }
}
