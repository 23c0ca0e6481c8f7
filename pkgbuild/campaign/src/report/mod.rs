//! A campaign as one HTML page, which runs nothing and loads nothing.
//!
//! A stranger's text reaches the templates only as a `Field` or a `Visible`, is escaped there, and
//! is never put in an attribute.

mod attempt;
mod diff;
mod field;
mod finding;
mod listing;
mod matrix;
mod outcome;
mod page;
mod rate;
mod visible;

use askama::Template;
use serde_json::Value;

/// Any field of the three may be missing or of the wrong type.
pub fn render(record: &Value, run: &Value, attempts: &[Value]) -> String {
    let attempts: Vec<_> = attempts.iter().enumerate().map(attempt::Attempt::new).collect();
    let page = page::Page::new(field::Field(record), field::Field(run), &attempts);
    page.render().expect("writing to a string cannot fail")
}
