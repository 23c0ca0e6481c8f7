//! The headers and hunks of a unified diff. Line numbers and counts are hints, since people and
//! models get them wrong.

pub(super) const NO_FILE: &str = "/dev/null";

pub(crate) struct Patch<'a> {
    pub(super) files: Vec<File<'a>>,
}

/// One group of headers, and the hunks under it.
#[derive(Default)]
pub(super) struct File<'a> {
    /// Every path that a header names.
    pub paths: Vec<&'a str>,
    /// The paths after `---` and `+++`.
    old: Option<&'a str>,
    new: Option<&'a str>,
    pub hunks: Vec<Hunk<'a>>,
}

pub(super) struct Hunk<'a> {
    /// The line of its `@@` in the diff.
    pub at: usize,
    pub old_start: Option<usize>,
    /// The lines that its header promises on each side.
    pub counts: Option<[usize; 2]>,
    pub lines: Vec<Line<'a>>,
}

pub(super) struct Line<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// False before `\ No newline at end of file`.
    pub is_ended: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Context,
    /// A context line that lost its leading space, or prose after the hunk.
    Unmarked,
    Removed,
    Added,
}

impl Kind {
    pub(super) fn count_off(self, due: &mut [usize; 2]) {
        due[0] = due[0].saturating_sub(usize::from(self != Self::Added));
        due[1] = due[1].saturating_sub(usize::from(self != Self::Removed));
    }
}

impl<'a> File<'a> {
    pub fn creates(&self) -> bool {
        self.old == Some(NO_FILE)
    }

    pub fn deletes(&self) -> bool {
        self.new == Some(NO_FILE)
    }

    /// The paths of the sides that exist, the new one first.
    pub fn sides(&self) -> impl Iterator<Item = &'a str> {
        [self.new, self.old].into_iter().flatten().filter(|&path| path != NO_FILE)
    }

    pub fn path(&self) -> Option<&'a str> {
        self.sides().chain(self.paths.iter().rev().copied()).find(|&path| path != NO_FILE)
    }

    pub fn folder(&self) -> &'a str {
        self.path().map_or("", super::path::folder)
    }

    fn is_ended_by(&self, line: &str) -> bool {
        let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        starts(&["diff -", "Index: "]) && (!self.paths.is_empty() || !self.hunks.is_empty())
            || starts(&["--- "]) && (self.old.is_some() || !self.hunks.is_empty())
    }

    fn header(&mut self, line: &'a str) {
        let path = |text: &'a str| text.split('\t').next().unwrap_or(text).trim().trim_matches('"');
        if let Some(both) = line.strip_prefix("diff --git ") {
            self.paths.extend(both.split_whitespace().map(path));
        }
        for start in
            ["--- ", "+++ ", "Index: ", "rename from ", "rename to ", "copy from ", "copy to "]
        {
            if let Some(path) = line.strip_prefix(start).map(path) {
                match start {
                    "--- " => self.old = Some(path),
                    "+++ " => self.new = Some(path),
                    _ => {}
                }
                self.paths.push(path);
            }
        }
    }
}

impl<'a> Patch<'a> {
    pub(crate) fn read(text: &'a str) -> Self {
        let lines: Vec<_> = text.split_terminator('\n').collect();
        let (mut files, mut file) = (Vec::new(), File::default());
        let mut at = 0;
        while let Some(line) = lines.get(at) {
            at += 1;
            if let Some(header) = line.strip_prefix("@@") {
                let (old, new) = (range(header, '-'), range(header, '+'));
                let due = [old, new].map(|range| range.map_or(0, |(_, count)| count));
                let (body, length) = body(&lines[at..], due);
                let (old_start, counts) = (old.map(|(start, _)| start), old.and(new).map(|_| due));
                file.hunks.push(Hunk { at, old_start, counts, lines: body });
                at += length;
            } else {
                if file.is_ended_by(line) {
                    files.push(std::mem::take(&mut file));
                }
                file.header(line);
            }
        }
        files.push(file);
        Self { files }
    }

    pub(crate) fn escaping_path(&self) -> Option<&'a str> {
        self.files.iter().flat_map(|file| &file.paths).copied().find(|&path| {
            let inner = path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path);
            let is_absolute = inner.starts_with(['/', '\\']) && path != NO_FILE;
            is_absolute || path.split(['/', '\\', ' ']).any(|part| part == "..")
        })
    }
}

/// The start and count of `-3,7` or `+3`.
fn range(header: &str, sign: char) -> Option<(usize, usize)> {
    let text = header.split("@@").next()?.split(' ').find_map(|word| word.strip_prefix(sign))?;
    let (start, count) = text.split_once(',').unwrap_or((text, "1"));
    Some((start.parse().ok()?, count.parse().ok()?))
}

/// A hunk's lines, and how many of `lines` it took. `due` is what its header promises on each side.
fn body<'a>(lines: &[&'a str], mut due: [usize; 2]) -> (Vec<Line<'a>>, usize) {
    let mut body: Vec<Line> = Vec::new();
    let mut length = 0;
    while length < lines.len() && !ends_hunk(&lines[length..], due) {
        let line = lines[length];
        length += 1;
        let (kind, text) = match line.split_at_checked(1) {
            Some((" ", text)) => (Kind::Context, text),
            Some(("-", text)) => (Kind::Removed, text),
            Some(("+", text)) => (Kind::Added, text),
            Some(("\\", _)) => {
                if let Some(last) = body.last_mut() {
                    last.is_ended = false;
                }
                continue;
            }
            _ => (Kind::Unmarked, line),
        };
        kind.count_off(&mut due);
        body.push(Line { kind, text, is_ended: true });
    }
    while body.pop_if(|line| line.kind == Kind::Unmarked).is_some() {}
    (body, length)
}

fn ends_hunk(lines: &[&str], due: [usize; 2]) -> bool {
    let starts = |at: usize, start| lines.get(at).is_some_and(|line| line.starts_with(start));
    // A removed `-- x` and an added `++ y` look like a file's header; only the counts tell.
    let is_header = starts(0, "--- ")
        && starts(1, "+++ ")
        && if starts(2, "@@") { due != [1, 1] } else { due.contains(&0) };
    let is_mail_signature = lines.first() == Some(&"-- ") && due == [0, 0];
    is_header || is_mail_signature || ["@@", "diff -", "Index: "].iter().any(|s| starts(0, s))
}
