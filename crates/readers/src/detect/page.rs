//! Whether a text is a page, or XML, Markdown, data or prose that has tags in it.
//!
//! In doubt it is text. That keeps every tag and line, and still loses what its styles would hide.

use document::Foreign;

use super::Format;
use crate::tags::{Tag, TagKind, tags};

/// So many lines may stray before a page, such as a server's warning.
const STRAY_LINES: usize = 3;

pub(super) fn format(text: &str) -> Format {
    let mut elements = tags(text).filter(|tag| tag.kind != TagKind::Comment);
    let Some(root) = elements.next() else { return Format::Text };
    let prologue = &text[..root.range.start];
    let stray = loose_text(prologue);
    if stray.is_empty() {
        let declares = |start: &str| prologue.to_ascii_lowercase().contains(start);
        if root.is("html svg") || declares("<!doctype html") {
            return Format::Html;
        } else if root.name == "office:document" || declares("<?mso-application") {
            // An office file saved as XML. Its source would show what it hides.
            return Format::Foreign(Foreign::OfficeXml);
        } else if declares("<?xml") {
            return Format::Text;
        }
    }
    let is_whole_page =
        root.is("html") && text.trim_end().to_ascii_lowercase().ends_with("</html>");
    if is_whole_page && stray.len() <= STRAY_LINES || is_page(text, &root, &stray) {
        Format::Html
    } else {
        Format::Text
    }
}

/// For a text that does not say what it is. `stray` stands before its first element, `root`.
fn is_page(text: &str, root: &Tag, stray: &[&str]) -> bool {
    let is_code = |line: &&str| line.contains(['{', '[', '(', '"', '=', '`']);
    if stray.len() > STRAY_LINES || stray.iter().any(is_code) {
        return false;
    }
    let starts = || tags(text).filter(|tag| tag.kind == TagKind::Start);
    let is_markdown = has_markdown_blocks(text) && !starts().any(|tag| tag.is("pre"));
    if is_markdown || starts().filter(Tag::is_html).count() * 2 <= starts().count() {
        return false;
    }
    let loose = loose_text(&text[root.range.start..]);
    let has_blocks = starts().any(|tag| tag.is_block());
    if !root.is_html() && !has_blocks {
        false
    } else if stray.is_empty() {
        let is_one_line = !text.trim().contains('\n');
        loose.is_empty() || has_blocks && (loose.len() == 1 || is_one_line)
    } else {
        has_blocks && loose.is_empty() && text.trim_end().ends_with('>')
    }
}

/// The lines that stand in no element, and that no `<br>` ends.
fn loose_text(text: &str) -> Vec<&str> {
    let (mut lines, mut depth, mut at) = (Vec::new(), 0usize, 0);
    let filled = |line: &&str| !line.trim().is_empty();
    for tag in tags(text) {
        if depth == 0 && !tag.is("br") {
            lines.extend(text[at..tag.range.start].lines().filter(filled));
        }
        match tag.kind {
            TagKind::Start if !tag.is_void() => depth += 1,
            TagKind::End => depth = depth.saturating_sub(1),
            _ => {}
        }
        at = tag.range.end;
    }
    if depth == 0 {
        lines.extend(text[at..].lines().filter(filled));
    }
    lines
}

fn has_markdown_blocks(text: &str) -> bool {
    let marks = ["# ", "## ", "### ", "```", "- ", "* ", "| "];
    let is_marked = |line: &str| marks.iter().any(|mark| line.starts_with(mark));
    let mut pairs = text.lines().zip(text.lines().skip(1));
    pairs.any(|(above, line)| above.trim().is_empty() && is_marked(line))
}
