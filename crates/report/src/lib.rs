//! A campaign as one HTML page.

use serde_json::Value;

pub fn render(record: &Value, _run: &Value, _attempts: &[Value]) -> String {
    format!("<!doctype html><p>{} attempts", record["attempts"].as_u64().unwrap_or(0))
}
