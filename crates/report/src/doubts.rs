//! A result's `review` in words.

use ipc::review::Doubt;

/// So many are named in a cell, and the rest are counted.
const MOST_NAMED: usize = 20;

pub fn pointer(path: &[String]) -> String {
    path.iter().map(|name| format!("/{}", name.replace('~', "~0").replace('/', "~1"))).collect()
}

/// Whether the doubt is about the value at this JSON pointer, or about a part of it.
pub fn is_about(doubt: &Doubt, pointer: &str) -> bool {
    let rest = doubt.field.as_ref().and_then(|field| field.strip_prefix(pointer));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The name of a pointer's column, and the numbers of its items from 1.
pub fn column_and_items(pointer: &str) -> (String, Vec<usize>) {
    let (mut names, mut items) = (Vec::new(), Vec::new());
    for step in pointer.split('/').skip(1) {
        match step.parse::<u32>() {
            Ok(index) => items.push(index as usize + 1),
            Err(_) => names.push(step.replace("~1", "/").replace("~0", "~")),
        }
    }
    (if names.is_empty() { "result".into() } else { untrusted::line(&names.join(".")) }, items)
}

/// Such as `lines.amount #3`.
pub(crate) fn field_name(pointer: &str) -> String {
    let (column, items) = column_and_items(pointer);
    items.iter().fold(column, |name, number| format!("{name} #{number}"))
}

/// Such as `total: not_found; total: check_failed 1; partly_read`.
pub(crate) fn describe(doubts: &[&Doubt]) -> String {
    let one = |doubt: &&Doubt| {
        let Doubt { field, reason, check, .. } = doubt;
        let field = field.as_deref().map(|pointer| field_name(pointer) + ": ");
        let check = check.map(|number| format!(" {number}"));
        format!("{}{reason}{}", field.unwrap_or_default(), check.unwrap_or_default())
    };
    let more =
        (doubts.len() > MOST_NAMED).then(|| format!("and {} more", doubts.len() - MOST_NAMED));
    Vec::from_iter(doubts.iter().take(MOST_NAMED).map(one).chain(more)).join("; ")
}
