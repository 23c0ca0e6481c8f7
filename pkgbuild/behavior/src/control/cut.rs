//! A file's text without one pipeline.

use std::ops::Range;

use super::extent::{self, Extent};
use crate::site::Site;

pub struct Cut {
    /// With `:` in the pipeline's place.
    pub blanked: String,
    /// Without its lines, if it has them to itself and Bash needs no command there.
    pub deleted: Option<String>,
}

/// `None` if the file does not spell the pipeline out, as when it is decoded or assembled.
pub fn at(file: &str, site: &Site) -> Option<Cut> {
    let script = site.script.as_ref().map_or(file, |script| &script.text);
    let Extent { mut command, mut documents, is_needed } = extent::of(script, site)?;
    if site.script.is_some() {
        let end = documents.last().map_or(command.end, |document| document.end);
        let context = lines_around(script, command.start..end - 1);
        let spelled = script.get(context.clone())?;
        let from = context.start + spelled.len() - spelled.trim_start().len();
        let to = nearest(file, spelled.trim(), site.line)?;
        let last = to + spelled.trim().len();
        for range in documents.iter_mut().chain([&mut command]) {
            let end = (range.end + to).checked_sub(from)?;
            // The context was trimmed of the newline that ends a here-document.
            let end = if end > last && !file[last..].starts_with('\n') { last } else { end };
            *range = (range.start + to).checked_sub(from)?..end;
        }
    }
    let replaced = |range: Range<usize>, with: &str| {
        let mut text = format!("{}{with}", file.get(..range.start)?);
        let mut at = range.end;
        for document in &documents {
            text += file.get(at..document.start)?;
            at = document.end;
        }
        Some(text + file.get(at..)?)
    };
    let lines = lines_around(file, command.clone());
    let is_alone = file.get(lines.clone())?.trim() == file.get(command.clone())?
        && !file[..lines.start].ends_with("\\\n");
    let deleted = (is_alone && !is_needed).then(|| replaced(lines, "")).flatten();
    // An empty side would say that the file does not exist.
    Some(Cut { blanked: replaced(command, ":")?, deleted: deleted.filter(|text| !text.is_empty()) })
}

/// From the start of the range's first line to just after the first newline at or after its end.
fn lines_around(text: &str, range: Range<usize>) -> Range<usize> {
    let is_newline = |at: &usize| text.as_bytes().get(*at) == Some(&b'\n');
    let start = (0..range.start).rfind(is_newline).map_or(0, |at| at + 1);
    start..(range.end..text.len()).find(is_newline).map_or(text.len(), |at| at + 1)
}

/// Where `piece` stands as words of its own, on the line nearest to `line`.
fn nearest(file: &str, piece: &str, line: usize) -> Option<usize> {
    let joins = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    let (mut counted, mut current) = (0, 1);
    let places = file.match_indices(piece).map(|(at, _)| at);
    let places = places
        .filter(|&at| !file[..at].ends_with(joins) && !file[at + piece.len()..].starts_with(joins));
    places.min_by_key(|&at| {
        current += file[counted..at].matches('\n').count();
        counted = at;
        current.abs_diff(line)
    })
}
