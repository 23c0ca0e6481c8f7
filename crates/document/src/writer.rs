//! How blocks and styles are spelt. The marks follow Markdown where it has one.

use std::collections::BTreeSet;
use std::fmt;
use std::mem;
use std::ops::Range;

use crate::PAGE_BREAK;
use crate::fragment::{Fragment, Spot};
use crate::span::Cell;

/// Lists are indented no further.
const MAX_INDENT: usize = 9;
/// In characters. Browsers and mail programs have long held to about this many.
const MAX_ADDRESS: usize = 2048;

/// The cells that hold anything, each with its column, from left to right.
pub type Row = Vec<(usize, Fragment)>;

/// What of a text's look changes its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub is_struck: bool,
    pub baseline: Baseline,
}

impl Style {
    pub const PLAIN: Self = Self { is_struck: false, baseline: Baseline::Level };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Baseline {
    #[default]
    Level,
    Raised,
    Lowered,
}

/// What a paragraph is.
#[derive(Clone, Copy, Debug)]
pub enum Role<'a> {
    Body,
    /// The level counts from 1. The label is its number, or empty.
    Heading {
        level: usize,
        label: &'a str,
    },
    /// The depth counts from 0. An empty label is a bullet.
    Item {
        depth: usize,
        label: &'a str,
    },
    /// The text of the footnote, endnote or comment with this number.
    Note(usize),
}

/// What a person sees only after a click.
#[derive(Clone, Copy, Debug)]
pub enum Aside<'a> {
    Comment {
        by: Option<&'a str>,
        on: Option<Cell>,
    },
    /// A speaker's notes.
    Notes,
    /// A closed group or section, or a tab that is not in front.
    Collapsed,
    /// The plain part of a mail whose HTML shows no word.
    PlainText,
    /// The words of a picture that do not stand at its place in the text.
    Picture,
}

impl Aside<'_> {
    fn name(self) -> &'static str {
        match self {
            Self::Comment { .. } => "comment",
            Self::Notes => "notes",
            Self::Collapsed => "collapsed",
            Self::PlainText => "plain text",
            Self::Picture => "picture",
        }
    }
}

impl fmt::Display for Aside<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "[{}", self.name())?;
        if let Self::Comment { by, on } = self {
            if let Some(cell) = on {
                write!(formatter, " on {cell}")?;
            }
            if let Some(author) = by.filter(|author| !author.trim().is_empty()) {
                write!(formatter, " by {}", one_line(author))?;
            }
        }
        write!(formatter, "]")
    }
}

/// A fragment that is being written.
#[derive(Default)]
pub(crate) struct Writer {
    out: Fragment,
    /// The mark of a heading or an item, which waits for a word.
    mark: String,
    /// White space that waits for a word, so that a style's marks stay close to their words.
    gap: String,
    wants_space: bool,
    /// The style whose marks are open.
    style: Style,
    /// Where the raised or lowered text starts.
    shifted_from: usize,
}

impl Writer {
    pub(crate) fn text(&self) -> &str {
        &self.out.text
    }

    pub(crate) fn space(&mut self) {
        self.wants_space = true;
    }

    /// Adds text with its white space as it is.
    pub(crate) fn put(&mut self, text: &str, style: Style, spot: Option<Spot>) {
        let (before, rest) = text.split_at(text.len() - text.trim_start().len());
        let (words, after) = rest.split_at(rest.trim_end().len());
        self.gap += before;
        if words.is_empty() {
            return;
        }
        let is_apart = self.wants_space || !self.gap.is_empty();
        let is_restyled = style != self.style;
        if is_restyled {
            self.close(style, if is_apart { None } else { words.chars().next() });
        }
        let out = &mut self.out.text;
        let is_in_line = !out.is_empty() && !out.ends_with(char::is_whitespace);
        if mem::take(&mut self.wants_space) && self.gap.is_empty() && is_in_line {
            out.push(' ');
        }
        *out += &mem::take(&mut self.mark);
        *out += &self.gap;
        if style.is_struck && !self.style.is_struck {
            *out += "~~";
        }
        let start = out.len();
        *out += words;
        if is_restyled {
            (self.style, self.shifted_from) = (style, start);
        }
        self.out.spots.extend(spot.map(|spot| (start..out.len(), spot)));
        after.clone_into(&mut self.gap);
    }

    /// Ends the marks that `style` does not keep. `next` is what follows with no space between.
    fn close(&mut self, style: Style, next: Option<char>) {
        let (before, shifted) = self.out.text.split_at(self.shifted_from);
        if let Some(sign) = shift_sign(self.style.baseline, before, shifted, next) {
            let is_unclear = next.is_some_and(char::is_alphanumeric) || shifted.contains(' ');
            if is_unclear {
                self.out.insert(self.shifted_from, "(");
                self.out.text.push(')');
            }
            self.out.insert(self.shifted_from, sign);
        }
        if self.style.is_struck && !style.is_struck {
            self.out.text += "~~";
        }
    }

    fn close_all(&mut self) {
        self.close(Style::PLAIN, None);
        (self.style, self.shifted_from) = (Style::PLAIN, 0);
    }

    pub(crate) fn begin(&mut self, role: Role) {
        self.mark = match role {
            Role::Body => String::new(),
            Role::Heading { level, label } => {
                let mark = format!("{} {}", "#".repeat(level.clamp(1, 6)), one_line(label));
                mark.trim_end().to_owned() + " "
            }
            Role::Item { depth, label } => {
                let label = if label.trim().is_empty() { "-".into() } else { one_line(label) };
                format!("{}{label} ", "  ".repeat(depth.min(MAX_INDENT)))
            }
            Role::Note(number) => format!("[^{number}]: "),
        };
    }

    /// Ends a line with 1, and a paragraph with 2.
    pub(crate) fn end(&mut self, newlines: usize) {
        self.close_all();
        self.gap.clear();
        let text = &mut self.out.text;
        if !text.is_empty() {
            let there = text.bytes().rev().take(newlines).take_while(|&byte| byte == b'\n').count();
            text.extend(std::iter::repeat_n('\n', newlines - there));
        }
    }

    /// Adds the address of the link whose words start at this byte, unless they say the same.
    pub(crate) fn address(&mut self, from: usize, address: &str) {
        let words = self.out.text.get(from..).unwrap_or_default().trim();
        if words.is_empty() || !leads_elsewhere(address) || bare(words) == bare(address) {
            return;
        }
        let mut letters = address.trim().chars().filter(|letter| !letter.is_control());
        let shown = String::from_iter(letters.by_ref().take(MAX_ADDRESS));
        let shown = shown.replace(char::is_whitespace, "%20").replace('>', "%3E");
        let cut = if letters.next().is_some() { "…" } else { "" };
        let (gap, wants_space) = (mem::take(&mut self.gap), self.wants_space);
        let newlines = self.out.text.split_off(self.out.text.trim_end().len());
        self.space();
        self.put(&format!("<{shown}{cut}>"), Style::PLAIN, None);
        self.out.text += &newlines;
        (self.gap, self.wants_space) = (gap, wants_space);
    }

    /// Adds a fragment as a paragraph of its own.
    pub(crate) fn insert(&mut self, fragment: &Fragment) {
        if !fragment.is_empty() {
            self.end(2);
            self.out.text += &mem::take(&mut self.mark);
            self.out.append(fragment);
            self.end(2);
        }
    }

    /// One line stands after its mark. More stand between two marks.
    pub(crate) fn aside(&mut self, aside: Aside, fragment: &Fragment) {
        if fragment.is_empty() {
            return;
        }
        let is_one_line = !fragment.text.contains('\n') && !fragment.has_table;
        self.end(2);
        self.put(&aside.to_string(), Style::PLAIN, None);
        self.out.text.push(if is_one_line { ' ' } else { '\n' });
        self.out.append(fragment);
        if !is_one_line {
            self.out.text += &format!("\n[end of {}]", aside.name());
        }
        self.end(2);
    }

    /// Writes a line for each row, with a place for each of the `columns`.
    pub(crate) fn table(&mut self, rows: Vec<Row>, columns: &BTreeSet<usize>) {
        self.end(2);
        for row in rows {
            let mut cells = row.into_iter().peekable();
            for &column in columns {
                self.out.text += "| ";
                while let Some((_, mut cell)) = cells.next_if(|(at, _)| *at <= column) {
                    cell.replace(&cell_escapes(&cell.text));
                    self.out.append(&cell);
                    self.out.text.push(' ');
                }
            }
            self.out.text += "|\n";
        }
        self.out.has_table = true;
        self.end(2);
    }

    /// A form feed in a stranger's text is no page break.
    pub(crate) fn finish(mut self) -> Fragment {
        self.close_all();
        if self.out.text.contains(PAGE_BREAK) {
            self.out.text = self.out.text.replace(PAGE_BREAK, "\n");
        }
        self.out
    }
}

/// The sign that keeps shifted text from reading as part of its neighbours: 10² is not 102.
fn shift_sign(
    baseline: Baseline,
    before: &str,
    shifted: &str,
    next: Option<char>,
) -> Option<&'static str> {
    let follows_digit = before.ends_with(char::is_numeric);
    match baseline {
        Baseline::Level => None,
        Baseline::Raised => {
            let endings = ["st", "nd", "rd", "th", "e", "er", "re", "ère", "ème", "o", "a"];
            let is_ordinal = follows_digit && endings.contains(&&*shifted.to_lowercase());
            let has_letters = shifted.contains(char::is_alphanumeric);
            let is_raised_already = shifted.chars().all(|c| "⁰¹²³⁴⁵⁶⁷⁸⁹ºª".contains(c));
            (has_letters && !is_ordinal && !is_raised_already).then_some("^")
        }
        Baseline::Lowered => {
            let joins_before = follows_digit && shifted.starts_with(char::is_numeric);
            let joins_after =
                shifted.ends_with(char::is_numeric) && next.is_some_and(char::is_numeric);
            (joins_before || joins_after).then_some("_")
        }
    }
}

/// The edits that keep a cell on its line and between its bars.
fn cell_escapes(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let mut edits: Vec<(Range<usize>, _)> = Vec::new();
    for (at, sign) in text.match_indices(['|', '\n', '\r']) {
        if sign == "|" {
            edits.push((at..at + 1, "\\|"));
        } else if edits.last().is_none_or(|(last, _)| last.end <= at) {
            let (start, end) =
                (text[..at].trim_end().len(), text.len() - text[at..].trim_start().len());
            edits.push((start..end, "<br>"));
        }
    }
    edits
}

/// Whether an address is one that a person could open or write to, and not a script or a bookmark.
fn leads_elsewhere(address: &str) -> bool {
    let scheme = address.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https" | "ftp" | "mailto" | "tel"))
}

/// An address as people write it.
fn bare(address: &str) -> String {
    let address = address.trim().to_lowercase().replace(char::is_whitespace, "");
    let prefixes = ["https://", "http://", "mailto:", "tel:", "www."];
    let rest = prefixes.iter().fold(&*address, |rest, prefix| rest.trim_start_matches(prefix));
    rest.trim_end_matches('/').into()
}

pub(crate) fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
