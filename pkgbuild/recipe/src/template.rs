//! `@@name@@` replaced in one pass, so a value is never searched for placeholders.

use std::collections::{BTreeMap, BTreeSet};

/// A short template that repeats a long value must not exhaust memory.
const MAX_FILLED: usize = 64 * 1024 * 1024;

/// A missing or unused variable is an error.
pub fn fill(template: &str, vars: &BTreeMap<String, String>) -> Result<String, String> {
    fill_all(&[template], vars).map(|mut filled| filled.remove(0))
}

/// Like [`fill`], for templates that share their variables: one of them must use each.
pub fn fill_all(
    templates: &[&str],
    vars: &BTreeMap<String, String>,
) -> Result<Vec<String>, String> {
    let pieces = pieces(templates, vars)?;
    if length(&pieces) > MAX_FILLED {
        return Err(format!("the filled template is over {MAX_FILLED} bytes; shorten the values"));
    }
    Ok(pieces.iter().map(|pieces| pieces.concat()).collect())
}

/// The length of what [`fill`] gives, without building it.
pub fn filled_len(template: &str, vars: &BTreeMap<String, String>) -> Result<usize, String> {
    all_filled_len(&[template], vars)
}

/// The total length of what [`fill_all`] gives, without building it.
pub fn all_filled_len(
    templates: &[&str],
    vars: &BTreeMap<String, String>,
) -> Result<usize, String> {
    pieces(templates, vars).map(|pieces| length(&pieces))
}

fn length(pieces: &[Vec<&str>]) -> usize {
    pieces.iter().flatten().fold(0, |sum, piece| sum.saturating_add(piece.len()))
}

fn pieces<'a>(
    templates: &[&'a str],
    vars: &'a BTreeMap<String, String>,
) -> Result<Vec<Vec<&'a str>>, String> {
    let mut all = Vec::new();
    let mut used = BTreeSet::new();
    for mut rest in templates.iter().copied() {
        let mut pieces = Vec::new();
        while let Some((before, name, after)) = placeholder(rest) {
            let value = vars.get(name).ok_or_else(|| {
                format!(
                    "the template needs the variable `{}`; add it to `vars`",
                    untrusted::line(name)
                )
            })?;
            used.insert(name);
            pieces.extend([before, value]);
            rest = after;
        }
        pieces.push(rest);
        all.push(pieces);
    }
    match vars.keys().find(|name| !used.contains(name.as_str())) {
        Some(name) => Err(format!(
            "the template has no `@@{}@@`; remove it from `vars`",
            untrusted::line(name)
        )),
        None => Ok(all),
    }
}

fn placeholder(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices('@').find_map(|(at, _)| {
        let inside = text[at..].strip_prefix("@@")?;
        let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
        let after = inside[end..].strip_prefix("@@").filter(|_| end > 0)?;
        Some((&text[..at], &inside[..end], after))
    })
}
