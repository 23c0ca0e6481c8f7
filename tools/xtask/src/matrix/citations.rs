//! Which file cites which promise.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use regex::Regex;
use syn::{Expr, ExprLit, Lit, Meta};

use crate::repository::Source;

pub const GUEST: &str = "scripts/guest/";
/// Here a proof is a plain function, which `sandcastle verify` and the tests both call.
const ATTACKS: &str = "crates/verify/src/attacks/";
const WHOLE: &str = "crates/sandcastle/tests/";

static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*Promises?\s+((?:[A-Z]+\d+\b(?:,|\s|and\b)*)+)").expect("a valid pattern")
});

pub struct Citation {
    pub id: String,
    pub file: String,
    pub line: usize,
    /// Whether it sits on something that runs.
    pub is_proof: bool,
}

pub fn level(file: &str) -> &'static str {
    match [GUEST, WHOLE, ATTACKS].into_iter().find(|place| file.starts_with(place)) {
        Some(GUEST) => "V",
        Some(_) => "I",
        None => "U",
    }
}

fn cited(text: &str, file: &str, line: usize, is_proof: bool) -> Vec<Citation> {
    CITATION
        .captures_iter(text)
        .filter_map(|groups| groups.get(1))
        .flat_map(|ids| ids.as_str().split(|c: char| !c.is_ascii_alphanumeric()))
        .filter(|word| !["", "and"].contains(word))
        .map(|id| Citation { id: id.into(), file: file.into(), line, is_proof })
        .collect()
}

pub fn in_script(source: &Source) -> Vec<Citation> {
    (1..)
        .zip(source.text.lines())
        .filter_map(|(line, text)| Some((line, text.trim_start().strip_prefix('#')?)))
        .flat_map(|(line, comment)| cited(comment, &source.path, line, true))
        .collect()
}

/// Reads tokens and not items, since the functions inside `proptest!` are not Rust's.
pub fn in_rust(source: &Source) -> Result<Vec<Citation>> {
    let tokens = source.text.parse().map_err(|error| anyhow!("{}: {error}", source.path))?;
    Ok(in_tokens(tokens, &source.path))
}

fn in_tokens(tokens: TokenStream, file: &str) -> Vec<Citation> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut rest = tokens.as_slice();
    let mut found = Vec::new();
    while let Some(first) = rest.first() {
        let (mut docs, mut is_test, mut is_ignored) = (String::new(), false, false);
        while let [TokenTree::Punct(hash), TokenTree::Group(body), after @ ..] = rest
            && hash.as_char() == '#'
            && body.delimiter() == Delimiter::Bracket
        {
            rest = after;
            let Ok(meta) = syn::parse2::<Meta>(body.stream()) else { continue };
            is_test |= meta.path().segments.last().is_some_and(|last| last.ident == "test");
            // One that gives its reason belongs to the full tier, which `scripts/check` runs.
            is_ignored |= matches!(&meta, Meta::Path(path) if path.is_ident("ignore"));
            if let Meta::NameValue(pair) = meta
                && pair.path.is_ident("doc")
                && let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = pair.value
            {
                docs += &(text.value() + "\n");
            }
        }
        let is_attack = file.starts_with(ATTACKS) && is_function(rest);
        let is_proof = (is_test || is_attack) && !is_ignored;
        found.extend(cited(&docs, file, first.span().start().line, is_proof));
        if let Some(TokenTree::Group(group)) = rest.first() {
            found.extend(in_tokens(group.stream(), file));
        }
        rest = rest.get(1..).unwrap_or_default();
    }
    found
}

fn is_function(item: &[TokenTree]) -> bool {
    let mut words = item.iter().filter_map(|token| match token {
        TokenTree::Ident(word) => Some(word.to_string()),
        _ => None,
    });
    words.find(|word| !["pub", "const", "async"].contains(&word.as_str())).as_deref() == Some("fn")
}
