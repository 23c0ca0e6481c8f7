//! Telling a table's rows and its header in a text: between bars, in a CSV file, or in aligned columns.

use std::ops::Range;

use document::PAGE_BREAK;

/// In bytes: a quotation mark that stays open for longer opens no cell, and a longer line has no columns.
const LONGEST_QUOTED_ROW: usize = 16 << 10;
const LONGEST_ALIGNED_ROW: usize = 300;
/// So many lines from the start show whether a text is a CSV file. A few may stand above its table.
const SAMPLE: usize = 48;
const LEAST_ROWS: usize = 4;
/// A header stands among so many first rows of its table.
const LEADING_ROWS: usize = 12;

/// How a text's lines are parted into cells.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Set if the text is a CSV file.
    delimiter: Option<char>,
}

impl Layout {
    pub(super) fn of(text: &str) -> Self {
        let mut rest = text;
        let lines = std::iter::from_fn(|| {
            let line;
            (line, rest) = rest.split_at(Self { delimiter: Some(',') }.line_length(rest));
            (!line.is_empty()).then_some(line)
        });
        let sample = Vec::from_iter(lines.filter(|line| !line.trim().is_empty()).take(SAMPLE));
        let parts_most_lines = |&sign: &char| {
            // Prose has a space after each comma.
            let is_prose =
                |line: &str| sign != '|' && !line.replace(&format!("{sign} "), "").contains(sign);
            let rows = sample.iter().filter(|line| !is_prose(line) && !line.starts_with('|'));
            let columns = Vec::from_iter(rows.map(|row| delimited(row, sign).len()));
            let runs = columns.chunk_by(PartialEq::eq).filter(|run| run[0] > 1);
            runs.map(<[_]>::len).any(|run| run >= LEAST_ROWS.max(sample.len() / 2))
        };
        Self { delimiter: ['\t', '|', ';', ','].into_iter().find(parts_most_lines) }
    }

    /// With its end. In a CSV file, a line break between quotation marks is part of a cell.
    pub(super) fn line_length(self, text: &str) -> usize {
        let mut lines = lines(text);
        let first = lines.next().unwrap_or_default();
        let is_odd = |line: &str| line.matches('"').count() % 2 == 1;
        let opens_cell = |sign| first.starts_with('"') || first.contains(&format!("{sign}\""));
        let mut length = first.len();
        if is_odd(first) && self.delimiter.is_some_and(opens_cell) {
            for line in lines {
                length += line.len();
                if length > LONGEST_QUOTED_ROW {
                    break;
                } else if is_odd(line) {
                    return length;
                }
            }
        }
        first.len()
    }

    /// Empty for a line that is no row.
    pub(super) fn cells(self, line: &str) -> Vec<&str> {
        let between_bars = line.trim().strip_prefix('|').and_then(|line| line.strip_suffix('|'));
        let (cells, least): (Vec<&str>, _) = match (between_bars, self.delimiter) {
            (Some(inner), _) => (inner.split('|').collect(), 1),
            (None, Some(sign)) => (delimited(line, sign), 2),
            (None, None) if line.len() > LONGEST_ALIGNED_ROW => return Vec::new(),
            (None, None) => (line.split("  ").filter(|cell| !cell.trim().is_empty()).collect(), 3),
        };
        if cells.len() < least {
            return Vec::new();
        }
        cells.into_iter().map(|cell| cell.trim().trim_matches('"')).collect()
    }
}

/// Each with its end, which old Macs wrote as a lone carriage return.
fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.split_inclusive(['\n', '\r', PAGE_BREAK]).next()?;
        let has_feed = first.ends_with('\r') && text[first.len()..].starts_with('\n');
        let line;
        (line, text) = text.split_at(first.len() + usize::from(has_feed));
        Some(line)
    })
}

fn delimited(row: &str, delimiter: char) -> Vec<&str> {
    let mut is_quoted = false;
    let ends_cell = |sign| {
        is_quoted ^= sign == '"';
        sign == delimiter && !is_quoted
    };
    row.split(ends_cell).collect()
}

/// The table that was seen last. It may go on after a page's foot, without its header.
#[derive(Default)]
pub(super) struct Table {
    columns: usize,
    pub(super) header: Option<Range<usize>>,
    /// Since it began, or last went on after other text: how many rows, and the most cells that one fills.
    rows: usize,
    fullest: usize,
}

impl Table {
    /// Something other than a row comes.
    pub(super) fn pause(&mut self) {
        (self.rows, self.fullest) = (0, 0);
    }

    pub(super) fn is_running(&self) -> bool {
        self.rows > 0
    }

    /// Says whether the row is a header. Titles above that fill fewer cells. `next` gives the cells of the next line.
    pub(super) fn add<'t>(
        &mut self,
        bytes: Range<usize>,
        cells: &[&str],
        next: impl FnOnce() -> Vec<&'t str>,
    ) -> bool {
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let is_header = self.rows < LEADING_ROWS && filled > self.fullest && is_header(cells, next);
        if is_header || self.rows == 0 && cells.len() != self.columns {
            (self.columns, self.header) = (cells.len(), is_header.then_some(bytes));
        }
        (self.rows, self.fullest) = (self.rows + 1, self.fullest.max(filled));
        is_header
    }
}

/// What a cell is written with.
#[derive(PartialEq)]
enum Spelling {
    /// A year may head a column too.
    Words,
    WordsAndDigits,
    /// An amount or a date.
    Figure,
}

fn spelling(cell: &str) -> Spelling {
    let is_year = cell.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let is_cents =
        |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b'.' | b',', b'0'..=b'9', b'0'..=b'9']);
    if is_year || !cell.contains(char::is_numeric) {
        Spelling::Words
    } else if cell.contains(char::is_alphabetic) && !cell.as_bytes().windows(4).any(is_cents) {
        Spelling::WordsAndDigits
    } else {
        Spelling::Figure
    }
}

/// `Q1 2026` heads a column of amounts, but `1 Jan 2026` above another such date is data.
fn is_header<'t>(cells: &[&str], next: impl FnOnce() -> Vec<&'t str>) -> bool {
    let own = Vec::from_iter(cells.iter().copied().map(spelling));
    let is_like_next = || next().into_iter().map(spelling).eq(cells.iter().copied().map(spelling));
    let is_data = own.contains(&Spelling::Figure)
        || own.contains(&Spelling::WordsAndDigits) && is_like_next();
    !is_data
}
