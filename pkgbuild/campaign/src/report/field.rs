//! A stranger's JSON, in which whatever is missing or of the wrong type reads as empty.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;

use super::visible::Visible;

pub const MAX_ITEMS: usize = 100;

#[derive(Clone, Copy)]
pub struct Field<'a>(pub &'a Value);

impl<'a> Field<'a> {
    pub const ABSENT: Self = Self(&Value::Null);

    /// `path` is keys with dots between them.
    pub fn at(self, path: &str) -> Self {
        Self(path.split('.').fold(self.0, |value, key| &value[key]))
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_set() { self } else { other }
    }

    pub fn is_set(self) -> bool {
        match self.0 {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => !fields.is_empty(),
            Value::Bool(_) | Value::Number(_) => true,
        }
    }

    pub fn raw(self) -> &'a str {
        self.0.as_str().unwrap_or_default()
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.0.as_array().into_iter().flatten().map(Self)
    }

    pub fn capped(self) -> Capped<Self> {
        Capped::new(self.items(), MAX_ITEMS)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.0.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), Self(value)))
    }
}

impl Display for Field<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        match self.0 {
            Value::Null => Ok(()),
            Value::Array(items) => {
                Visible(&items.iter().map(plain).collect::<Vec<_>>().join(", ")).fmt(f)
            }
            other => Visible(&plain(other)).fmt(f),
        }
    }
}

/// The start of a list, and how much of it the page must own up to leaving out.
pub struct Capped<T> {
    pub shown: Vec<T>,
    pub left: usize,
}

impl<T> Capped<T> {
    pub fn new(items: impl IntoIterator<Item = T>, most: usize) -> Self {
        let mut items = items.into_iter().fuse();
        Self { shown: items.by_ref().take(most).collect(), left: items.count() }
    }
}
