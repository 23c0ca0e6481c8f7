//! H5: the statement of every SQL call is fixed at compile time.

use super::syntax::{Call, Value};
use super::tree::{File, Tree, is_within};
use crate::workspace::Workspace;

const DRIVER: &str = "rusqlite";
/// Their calls are not the ones below, so they would pass unread.
const OTHER_DRIVERS: [&str; 7] =
    ["diesel", "duckdb", "libsql", "mysql", "sqlite", "sqlx", "tokio-postgres"];

/// A connection's methods that take SQL first, with their number of arguments. A prepared
/// statement's methods of the same names take one fewer.
const METHODS: [(&str, usize); 12] = [
    ("execute", 2),
    ("execute_batch", 1),
    ("prepare", 1),
    ("prepare_cached", 1),
    ("prepare_with_flags", 2),
    ("query_one", 3),
    ("query_row", 3),
    ("query_row_and_then", 3),
    ("pragma", 4),
    ("pragma_query", 3),
    ("pragma_query_value", 3),
    ("pragma_update", 3),
];

pub fn check(tree: &Tree, workspace: &Workspace) -> Vec<String> {
    let mut findings = Vec::new();
    for member in workspace.members() {
        let (name, needs) = (member.short_name(), workspace.needs(member));
        for other in needs.iter().filter(|it| OTHER_DRIVERS.contains(&it.name.as_str())) {
            findings
                .push(format!("crates/{name}/Cargo.toml: H5: use {DRIVER}, not {}", other.name));
        }
        if needs.iter().any(|needed| needed.name == DRIVER) {
            let files = tree.shipped().filter(|file| file.crate_name() == name);
            findings.extend(files.flat_map(|file| check_file(tree, file)));
        }
    }
    findings
}

fn check_file(tree: &Tree, file: &File) -> Vec<String> {
    let is_built = |call: &&Call| {
        call.is_method
            && METHODS.contains(&(&call.name[0], call.arguments.len()))
            && !matches!(call.arguments[0], Value::Fixed)
            && tree.text(file, &call.arguments[0]).is_none()
    };
    let is_indirect = |meaning: &String| {
        let is_method = METHODS.iter().any(|it| meaning.rsplit("::").next() == Some(it.0));
        ["rusqlite::Batch", "rusqlite::ffi"].iter().any(|item| is_within(meaning, item))
            || (is_within(meaning, "rusqlite::Connection") && is_method)
    };
    let built = file.calls().filter(is_built).map(|call| call.line);
    let names = file.facts.names.iter();
    let indirect = names.filter(|(name, _)| tree.meanings(file, name).iter().any(is_indirect));
    let fault = "give a connection's method a literal statement, and values as parameters";
    built.chain(indirect.map(|it| it.1)).map(|line| file.finding(line, "H5", fault)).collect()
}
