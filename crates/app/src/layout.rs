//! The columns that a capability's results get in a table.

use anyhow::{Result, bail};
use report::Field;
use schema::Schema;

/// A column's name. The empty path is the whole result.
pub(crate) fn name(path: &[String]) -> String {
    if path.is_empty() { "result".into() } else { path.join(".") }
}

/// The paths of the schema's lists.
pub(crate) fn lists(schema: &Schema) -> Vec<Vec<String>> {
    schema.columns().into_iter().filter(|path| schema.item_columns(path).is_some()).collect()
}

/// The path of the list that `--rows` names.
pub(crate) fn find_list(schema: &Schema, wanted: &str) -> Result<Vec<String>> {
    let lists = lists(schema);
    if let Some(list) = lists.iter().find(|path| name(path) == wanted.trim_end_matches("[]")) {
        return Ok(list.clone());
    }
    let known = match Vec::from_iter(lists.iter().map(|path| name(path))).join(", ") {
        names if names.is_empty() => "write a list's fields as in lines[].amount".into(),
        names => format!("it has {names}"),
    };
    bail!("--rows: the result has no list {}; {known}", untrusted::line(wanted))
}

/// With a `list`, the fields of its items take its place.
pub(crate) fn fields(schema: &Schema, list: Option<&[String]>) -> Vec<Field> {
    let opened = |path: Vec<String>| match schema.item_columns(&path) {
        Some(inner) if Some(&path[..]) == list => {
            inner.iter().map(|inner| [&path[..], inner].concat()).collect()
        }
        _ => vec![path],
    };
    let field = |path: Vec<String>| Field { is_numeric_text: schema.is_numeric_text(&path), path };
    schema.columns().into_iter().flat_map(opened).map(field).collect()
}
