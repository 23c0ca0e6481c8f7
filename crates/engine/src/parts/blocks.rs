//! The places at which a text may be cut, and the header that a part needs which starts there.

use std::ops::Range;

use document::PAGE_BREAK;

/// In bytes. A shorter line is no sentence, and a longer one with digits is no entry of a list.
const SHORT_LINE: usize = 48;
const LONGEST_ENTRY: usize = 300;
/// In bytes: a quotation mark that stays open for longer opens no cell.
const LONGEST_QUOTED_ROW: usize = 16 << 10;

/// How well a cut fits before a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seam {
    /// Inside a sentence, after a heading, or before a row that continues another.
    Poor,
    Line,
    /// Between paragraphs, rows or items.
    Block,
    Page,
}

/// A line or a row, with the blank lines after it.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub(super) bytes: Range<usize>,
    pub(super) seam: Seam,
    pub(super) is_row: bool,
    /// The header of the table that it is a row of.
    pub(super) header: Option<Range<usize>>,
}

/// The table that was seen last. It may go on after a page's foot, without its header.
#[derive(Default)]
struct Table {
    columns: usize,
    header: Option<Range<usize>>,
}

/// Together they are the whole text.
pub(super) fn of(text: &str) -> Vec<Block> {
    let delimiter = delimiter(text);
    let (mut blocks, mut table) = (Vec::<Block>::new(), Table::default());
    let (mut start, mut seam, mut follows_row) = (0, Seam::Page, false);
    while start < text.len() {
        let end = start + line_length(&text[start..], delimiter.is_some());
        let (bytes, line) = (start..end, text[start..end].trim());
        start = end;
        let is_rule = follows_row && line.chars().all(|sign| "|-: ".contains(sign));
        if line.is_empty() || is_rule {
            let Some(last) = blocks.last_mut() else { continue };
            last.bytes.end = end;
            if line.is_empty() {
                (seam, follows_row) = (seam.max(Seam::Block), false);
            }
            if text[bytes].ends_with(PAGE_BREAK) {
                seam = Seam::Page;
            }
            continue;
        }

        let cells = cells(line, delimiter);
        let is_first_row = !cells.is_empty() && !follows_row;
        let is_header = is_first_row && cells.iter().all(|cell| is_label(cell));
        if is_header || is_first_row && cells.len() != table.columns {
            table = Table { columns: cells.len(), header: is_header.then(|| bytes.clone()) };
        }
        if follows_row && cells.first().is_some_and(|cell| cell.trim().is_empty()) {
            seam = Seam::Poor;
        } else if seam == Seam::Line && (!cells.is_empty() || is_item(line)) {
            seam = Seam::Block;
        }
        let last_text = blocks.last().map(|last| &text[last.bytes.clone()]);
        if seam != Seam::Page && last_text.is_some_and(|last| last.starts_with('#')) {
            seam = Seam::Poor;
        }
        follows_row = !cells.is_empty();
        let header = table.header.clone().filter(|_| follows_row && !is_header);
        let ends_page = text[bytes.clone()].ends_with(PAGE_BREAK);
        let bytes = if blocks.is_empty() { 0..end } else { bytes };
        blocks.push(Block { bytes, seam, is_row: follows_row, header });
        seam = match (ends_page, is_header) {
            (true, _) => Seam::Page,
            (_, true) => Seam::Poor,
            _ => Seam::Line,
        };
    }
    blocks
}

/// With its end. In a CSV file, a line break between quotation marks is part of a cell.
fn line_length(text: &str, is_delimited: bool) -> usize {
    let mut lines = text.split_inclusive(['\n', PAGE_BREAK]);
    let first = lines.next().unwrap_or_default();
    let is_odd = |line: &str| line.matches('"').count() % 2 == 1;
    let mut length = first.len();
    if is_delimited && is_odd(first) {
        for line in lines.take_while(|line| line.len() < LONGEST_QUOTED_ROW) {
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

/// What parts the cells, if the whole text is a CSV file.
fn delimiter(text: &str) -> Option<char> {
    let mut rest = text;
    let rows: [&str; 4] = std::array::from_fn(|_| {
        let row;
        (row, rest) = rest.split_at(line_length(rest, true));
        row
    });
    ['\t', ';', ','].into_iter().find(|&sign| {
        let columns = rows.map(|row| delimited(row, sign).len());
        let is_prose = sign == ',' && rows[0].matches(", ").count() + 1 == columns[0];
        columns[0] > 1 && columns.iter().all(|&count| count == columns[0]) && !is_prose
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

/// Empty for a line that is no row.
fn cells(line: &str, delimiter: Option<char>) -> Vec<&str> {
    match line.strip_prefix('|').and_then(|line| line.strip_suffix('|')) {
        Some(inner) => inner.split('|').collect(),
        None => delimiter.map(|sign| delimited(line, sign)).unwrap_or_default(),
    }
}

/// An amount or a date makes a row data. A year may head a column.
fn is_label(cell: &str) -> bool {
    let cell = cell.trim_matches([' ', '"']);
    let is_year = cell.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let count = |is_of_kind: fn(char) -> bool| cell.matches(is_of_kind).count();
    let has_cents = cell
        .as_bytes()
        .windows(4)
        .any(|bytes| matches!(bytes, [b'0'..=b'9', b'.' | b',', b'0'..=b'9', b'0'..=b'9']));
    is_year || count(char::is_numeric) == 0 || count(char::is_alphabetic) > 0 && !has_cents
}

fn is_item(line: &str) -> bool {
    let mark = line.split(' ').next().unwrap_or_default();
    let number = mark.strip_suffix(['.', ')']).filter(|number| number.parse::<u32>().is_ok());
    ["-", "*", "•"].contains(&mark) || number.is_some()
}

/// Whether a line may well become an item of a list, as prose seldom does.
pub(super) fn is_entry(line: &str) -> bool {
    let line = line.trim();
    line.starts_with('|')
        || line.len() < SHORT_LINE
        || line.len() < LONGEST_ENTRY && (is_item(line) || line.contains(char::is_numeric))
}

impl Block {
    /// A line that no request can hold, in pieces of at most so many bytes. They end where a
    /// sentence does, or else a word.
    pub(super) fn in_pieces(&self, text: &str, most: usize) -> Vec<Self> {
        let (mut pieces, mut start, mut seam) = (Vec::new(), self.bytes.start, self.seam);
        while start < self.bytes.end {
            let rest = &text[start..self.bytes.end];
            let head = &rest[..rest.floor_char_boundary(most.max(char::MAX.len_utf8()))];
            let after = |ends: &[&str]| {
                ends.iter().filter_map(|end| Some(head.rfind(end)? + end.len())).max()
            };
            let sentence = after(&[". ", "? ", "! ", "。", "},"]);
            let length = match sentence.or(after(&[" "])) {
                Some(length) if head.len() < rest.len() => length,
                _ => head.len(),
            };
            pieces.push(Self { bytes: start..start + length, seam, ..self.clone() });
            (start, seam) = (start + length, sentence.map_or(Seam::Poor, |_| Seam::Line));
        }
        pieces
    }
}
