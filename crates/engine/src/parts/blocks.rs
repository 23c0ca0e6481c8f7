//! The places at which a text may be cut, and the header that a part needs which starts there.

use std::ops::Range;

use document::PAGE_BREAK;

use super::rows::{Layout, Table};

/// In bytes. A shorter line is no sentence, and a longer one with digits is no entry of a list.
const SHORT_LINE: usize = 48;
const LONGEST_ENTRY: usize = 300;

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
    /// In bytes. A cut before a deeper line would part a record from its fields.
    pub(super) indent: usize,
    pub(super) is_row: bool,
    /// The header of the table that it is a row of.
    pub(super) header: Option<Range<usize>>,
}

/// Together they are the whole text.
pub(super) fn of(text: &str) -> Vec<Block> {
    let (layout, mut table, mut blocks) = (Layout::of(text), Table::default(), Vec::<Block>::new());
    let (mut start, mut seam) = (0, Seam::Page);
    while start < text.len() {
        let end = start + layout.line_length(&text[start..]);
        let (bytes, whole) = (start..end, &text[start..end]);
        let line = whole.trim();
        start = end;
        let is_rule = table.is_running() && line.chars().all(|sign| "|-=+: ".contains(sign));
        if line.is_empty() || is_rule {
            let Some(last) = blocks.last_mut() else { continue };
            last.bytes.end = end;
            if line.is_empty() {
                seam = if whole.ends_with(PAGE_BREAK) { Seam::Page } else { seam.max(Seam::Block) };
                table.pause();
            }
            continue;
        }

        let (cells, indent) = (layout.cells(whole), whole.len() - whole.trim_start().len());
        let continues_row = table.is_running() && cells.first() == Some(&"");
        let follows_heading =
            blocks.last().is_some_and(|last| text[last.bytes.start..].starts_with('#'));
        if seam != Seam::Page && (continues_row || follows_heading || is_closing(line)) {
            seam = Seam::Poor;
        } else if seam == Seam::Line && (!cells.is_empty() || is_item(line)) {
            seam = Seam::Block;
        }
        let is_row = !cells.is_empty();
        let next = || layout.cells(&text[end..][..layout.line_length(&text[end..])]);
        let is_header = is_row && table.add(bytes.clone(), &cells, next);
        // An indented line goes on with the row above it.
        if !is_row && indent == 0 {
            table.pause();
        }
        let header = table.header.clone().filter(|_| is_row && !is_header);
        let bytes = if blocks.is_empty() { 0..end } else { bytes };
        blocks.push(Block { bytes, seam, indent, is_row, header });
        seam = match (whole.ends_with(PAGE_BREAK), is_header) {
            (true, _) => Seam::Page,
            (_, true) => Seam::Poor,
            _ => Seam::Line,
        };
    }
    blocks
}

/// Whether it ends an object or an element of JSON or XML.
fn is_closing(line: &str) -> bool {
    line.starts_with(['}', ']']) || line.starts_with("</")
}

fn is_item(line: &str) -> bool {
    let mark = line.split(' ').next().unwrap_or_default();
    let number = mark.strip_suffix(['.', ')']).filter(|number| number.parse::<u32>().is_ok());
    ["-", "*", "•"].contains(&mark) || number.is_some()
}

/// Whether a line that is no row may well become an item of a list, as prose seldom does.
pub(super) fn is_entry(line: &str) -> bool {
    let line = line.trim();
    line.len() < SHORT_LINE
        || line.len() < LONGEST_ENTRY && (is_item(line) || line.contains(char::is_numeric))
}

impl Block {
    /// A line that no request can hold, in pieces of at most so many bytes. They end where a
    /// record of JSON does, or else a sentence, or else a word.
    pub(super) fn in_pieces(&self, text: &str, most: usize) -> Vec<Self> {
        let (mut pieces, mut start, mut seam) = (Vec::new(), self.bytes.start, self.seam);
        while start < self.bytes.end {
            let rest = &text[start..self.bytes.end];
            let head = &rest[..rest.floor_char_boundary(most.max(char::MAX.len_utf8()))];
            let after = |ends: &[&str]| {
                ends.iter().filter_map(|end| Some(head.rfind(end)? + end.len())).max()
            };
            let record = after(&["},{", "}, {"]).map(|length| (length - 1, Seam::Block));
            let sentence = || after(&[". ", "? ", "! ", "。"]).map(|length| (length, Seam::Line));
            let word = || after(&[" "]).map(|length| (length, Seam::Poor));
            let end = record.or_else(sentence).or_else(word).filter(|_| head.len() < rest.len());
            let (length, next_seam) = end.unwrap_or((head.len(), Seam::Poor));
            pieces.push(Self { bytes: start..start + length, seam, ..self.clone() });
            (start, seam) = (start + length, next_seam);
        }
        pieces
    }
}
