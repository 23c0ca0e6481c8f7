//! What a browser would hide in a text that is no page but has HTML in it, such as Markdown. Tags
//! in data or code do not count, since such a file is only ever seen as its source.
//!
//! The HTML reader is asked twice, with a number in place of each stretch between two tags: once
//! with the tags as they are, and once with their names alone. What only the second shows is hidden
//! by an attribute or a style, and not by an element that XML or prose happens to name as HTML does.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use document::{Fault, Kind};
use ipc::reader::Request;

use crate::html;
use crate::reading::Reading;
use crate::tags::{Tag, TagKind, tags};

/// Stands on both sides of a stretch's number.
const FENCE: char = '§';

/// The hidden stretches of the text, in order.
pub(super) fn hidden(text: &str, request: &Request) -> Result<Vec<Range<usize>>, Fault> {
    let hides = |tag: &Tag| {
        let source = text[tag.range.clone()].to_ascii_lowercase();
        tag.is_html() && ["style", "hidden", "color"].iter().any(|word| source.contains(word))
    };
    if !live_tags(text).any(|tag| tag.kind == TagKind::Start && hides(&tag)) {
        return Ok(Vec::new());
    }
    // Prose may mention a tag, and never end it.
    let ends = live_tags(text).filter(|tag| tag.kind == TagKind::End);
    let last_ends: HashMap<_, _> =
        ends.map(|tag| (tag.name.to_lowercase(), tag.range.start)).collect();
    let is_ended = |tag: &Tag| last_ends.get(&tag.name.to_lowercase()) >= Some(&tag.range.start);

    let (mut styled, mut bare, mut stretches) = (String::new(), String::new(), Vec::new());
    let (mut at, mut is_in_style) = (0, false);
    for tag in live_tags(text).filter(|tag| tag.is_html() && is_ended(tag)) {
        let stretch = at..tag.range.start;
        if is_in_style {
            styled += &text[stretch].replace(FENCE, "");
        } else if !text[stretch.clone()].trim().is_empty() {
            let number = format!(" {FENCE}{}{FENCE} ", stretches.len());
            styled += &number;
            bare += &number;
            stretches.push(stretch);
        }
        styled += &text[tag.range.clone()].replace(FENCE, "");
        bare += &format!("<{}{}>", if tag.kind == TagKind::End { "/" } else { "" }, tag.name);
        (at, is_in_style) = (tag.range.end, tag.kind == TagKind::Start && tag.is("style"));
    }
    let (with_styles, without) = (shown(&styled, request)?, shown(&bare, request)?);
    let is_hidden = |number: &usize| without.contains(number) && !with_styles.contains(number);
    Ok((0..stretches.len()).filter(is_hidden).map(|number| stretches[number].clone()).collect())
}

/// The tags that a renderer would obey: not those in a fence, in backticks, in a template, or on a
/// line that starts as data or code does.
fn live_tags(text: &str) -> impl Iterator<Item = Tag<'_>> {
    let (mut at, mut is_fenced, mut is_code) = (0, false, false);
    tags(text).filter(move |tag| {
        let before = &text[at..tag.range.start];
        let fences = before.lines().filter(|line| line.trim_start().starts_with("```"));
        is_fenced ^= fences.count() % 2 == 1;
        if at == 0 || before.contains('\n') {
            let start = before.rsplit('\n').next().unwrap_or_default();
            is_code = start.trim_start().contains(['"', '{', '=', '\t', '`'])
                || start.ends_with([',', ';', '\'', '(']);
        }
        at = tag.range.end;
        let source = &text[tag.range.clone()];
        let is_template = ["={", "{{", "hidden=\"false", "hidden='false"]
            .iter()
            .any(|sign| source.contains(sign));
        !(is_fenced || is_code || is_template || before.ends_with('`'))
    })
}

/// The numbers that the page shows.
fn shown(page: &str, request: &Request) -> Result<HashSet<usize>, Fault> {
    let max_text = 4 * page.len() as u64 + 4096;
    let mut reading = Reading::new(Request { max_text, pages: None, ..*request });
    html::read(page.as_bytes(), &mut reading)?;
    let text = reading.out.finish(Kind::Html)?.text;
    Ok(text.split(FENCE).filter_map(|number| number.parse().ok()).collect())
}
