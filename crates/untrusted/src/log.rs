//! Structured logs: one line of JSON on stderr for each event.

use std::io::Write;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

static PART: OnceLock<&'static str> = OnceLock::new();

/// Turns logging on for this process, under the name of its part.
pub fn enable(part: &'static str) {
    let _ = PART.set(part);
}

/// Logs `fields`, an object, with each of its strings made inert.
pub fn event(name: &str, fields: Value) {
    let Some(part) = PART.get() else { return };
    let millis = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
    let mut entry = json!({"time": millis as f64 / 1e3, "part": part, "event": name});
    for (key, value) in fields.as_object().into_iter().flatten().filter(|(_, v)| !v.is_null()) {
        entry[key] = value.as_str().map_or_else(|| value.clone(), |text| crate::line(text).into());
    }
    // One write, so that the lines of several parts do not mix. A closed stderr stops no job.
    let _ = std::io::stderr().write_all((crate::json::line(&entry) + "\n").as_bytes());
}
