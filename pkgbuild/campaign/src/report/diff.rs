//! A unified diff of one or more files, with the new side's lines numbered as a witness does.

use askama::Template;

use super::field::{Capped, Field};
use super::visible::{MAX_CHARS, Visible};

pub const MAX_LINES: usize = 300;
/// Long lines reach this first. Without it, a thousand diffs could fill hundreds of megabytes.
pub const MAX_TOTAL_CHARS: usize = 20_000;

#[derive(Template)]
#[template(path = "diff.html")]
pub struct Diff<'a> {
    lines: Capped<Line<'a>>,
}

impl askama::filters::HtmlSafe for Diff<'_> {}

struct Line<'a> {
    class: &'static str,
    number: Option<u64>,
    text: Visible<'a>,
}

impl<'a> Diff<'a> {
    pub fn new(diff: Field<'a>) -> Self {
        // `lines` would swallow a carriage return.
        let lines = diff.raw().split_terminator('\n');
        let fitting = lines.clone().take(MAX_LINES).scan(0, |total, line| {
            *total += line.chars().take(MAX_CHARS).count();
            (*total <= MAX_TOTAL_CHARS).then_some(())
        });
        let mut hunk = Hunk::default();
        Self { lines: Capped::new(lines.map(|line| hunk.read(line)), fitting.count()) }
    }
}

/// Only the counts tell a file's header from an added line that starts with `++`.
#[derive(Default)]
struct Hunk {
    old_left: u64,
    new_left: u64,
    next: u64,
}

impl Hunk {
    fn open(header: &str) -> Option<Self> {
        let range = |text: &str| {
            let (start, count) = text.split_once(',').unwrap_or((text, "1"));
            start.parse().ok().zip(count.parse().ok())
        };
        let mut ranges = header.strip_prefix("@@ -")?.split(' ').map(range);
        let ((_, old_left), (next, new_left)) = (ranges.next()??, ranges.next()??);
        Some(Self { old_left, new_left, next })
    }

    fn read<'a>(&mut self, line: &'a str) -> Line<'a> {
        let is_open = self.old_left > 0 || self.new_left > 0;
        let is_header = ["--- ", "+++ ", "diff "].iter().any(|start| line.starts_with(start));
        let (class, old, new) = match line.bytes().next() {
            Some(b'@') => {
                *self = Self::open(line).unwrap_or_default();
                ("hunk", 0, 0)
            }
            _ if is_header && !is_open => ("file", 0, 0),
            Some(b'+') => ("added", 0, 1),
            Some(b'-') => ("removed", 1, 0),
            Some(b'\\') => ("hunk", 0, 0),
            _ => ("same", 1, 1),
        };
        let number = (new > 0 && self.new_left > 0).then_some(self.next);
        self.old_left = self.old_left.saturating_sub(old);
        self.new_left = self.new_left.saturating_sub(new);
        self.next = self.next.saturating_add(new);
        Line { class, number, text: Visible(line) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_in_each_file_and_cannot_pose_as_headers() {
        let text = "--- a/P\n+++ b/P\n@@ -7,2 +7,2 @@\n x\n--- y\n+++ z\n\
            --- /dev/null\n+++ b/i\n@@ -0,0 +1 @@\n+w\n"
            .into();
        let lines = Diff::new(Field(&text)).lines.shown;
        let read = lines.iter().map(|line| format!("{}{}", line.class, line.number.unwrap_or(0)));
        assert_eq!(
            read.collect::<Vec<_>>().join(" "),
            "file0 file0 hunk0 same7 removed0 added8 file0 file0 hunk0 added1"
        );
    }
}
