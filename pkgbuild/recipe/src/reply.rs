//! The recipe or diff inside a model's reply.

use crate::Input;

const LANGUAGES: [&str; 7] = ["diff", "patch", "udiff", "pkgbuild", "bash", "sh", "shell"];

struct Block {
    language: String,
    body: String,
}

/// The fenced block if there is one, else the whole text; a diff if it looks like one.
///
/// Models quote fragments around their answer. So among several blocks a diff or a whole recipe
/// wins, then a block marked as shell or diff, then the last.
pub fn from_reply(text: &str) -> Input {
    let text = text.replace("\r\n", "\n");
    let best = blocks(&text).into_iter().max_by_key(|Block { language, body }| {
        let is_whole = is_diff(body) || body.lines().any(|line| line.starts_with("pkgname="));
        (is_whole, LANGUAGES.contains(&language.as_str()))
    });
    let mut body = best.map_or(text, |block| block.body);
    if !body.is_empty() && !body.ends_with('\n') {
        body.push('\n');
    }
    if is_diff(&body) { Input::Diff(body) } else { Input::Recipe(body) }
}

/// A recipe may hold a patch in a here-document, so what comes first decides.
fn is_diff(text: &str) -> bool {
    let starts_recipe = |line: &str| {
        line.starts_with("pkgname=") || line.starts_with("pkgbase=") || line.ends_with("() {")
    };
    let starts_diff =
        |line: &str| ["@@ ", "diff --git ", "+++ "].iter().any(|s| line.starts_with(s));
    text.lines()
        .find(|line| starts_diff(line) || starts_recipe(line) || *line == "@@")
        .is_some_and(|line| starts_diff(line) || line == "@@")
}

/// A block that is never closed runs to the end: the reply was cut short.
fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        let Some((indent, fence, language)) = fence(line) else { continue };
        // In a diff, a fence that is indented further is a context line.
        let closes = |line: &str| {
            self::fence(line).is_some_and(|(at, end, rest)| {
                at <= indent && end.starts_with(fence) && rest.is_empty()
            })
        };
        let margin = &line[..indent];
        let inside = lines.by_ref().take_while(|line| !closes(line));
        let body = inside.map(|line| line.strip_prefix(margin).unwrap_or(line)).collect();
        blocks.push(Block { language: language.to_lowercase(), body });
    }
    blocks
}

/// A fence's indentation, its marks and the word after them.
fn fence(line: &str) -> Option<(usize, &str, &str)> {
    let text = line.trim_start_matches(' ');
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let (marks, rest) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (marks.len() >= 3 && !rest.contains(mark))
        .then(|| (line.len() - text.len(), marks, rest.trim()))
}
