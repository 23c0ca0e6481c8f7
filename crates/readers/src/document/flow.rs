//! Paragraphs, lists and tables as text, marked as in Markdown.

use std::collections::BTreeSet;
use std::mem;

use ipc::document::{Fault, PAGE_BREAK};

use super::reading::Reading;

/// The cells that hold anything, each with its column, from left to right.
pub(super) type Row = Vec<(usize, String)>;

pub(super) struct Flow<'a> {
    pub(super) reading: &'a mut Reading,
    draft: Draft,
    /// The bytes of words so far. Tables move them, so the draft's length does not tell.
    written: u64,
    /// How many tables have ended.
    pub(super) tables: usize,
}

#[derive(Default)]
pub(super) struct Draft {
    text: String,
    /// A heading's or an item's mark, which waits for a word.
    mark: String,
    wants_space: bool,
}

impl<'a> Flow<'a> {
    pub(super) fn new(reading: &'a mut Reading) -> Self {
        Self { reading, draft: Draft::default(), written: 0, tables: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.draft.text.trim_start().is_empty()
    }

    /// Adds text with its spaces as they are.
    pub(super) fn exact(&mut self, text: &str) -> Result<(), Fault> {
        if text.is_empty() {
            return Ok(());
        }
        self.spend(text.trim().len())?;
        let Draft { text: all, mark, wants_space } = &mut self.draft;
        if mem::take(wants_space) && !all.is_empty() && !all.ends_with(char::is_whitespace) {
            all.push(' ');
        }
        all.push_str(&mem::take(mark));
        match text.contains(PAGE_BREAK) {
            true => all.push_str(&text.replace(PAGE_BREAK, "\n")),
            false => all.push_str(text),
        }
        Ok(())
    }

    /// Adds text in which any run of spaces is one.
    pub(super) fn words(&mut self, text: &str) -> Result<(), Fault> {
        // Mailers pad their previews with hundreds of these.
        let is_filler =
            |c| matches!(c, '\u{34f}' | '\u{ad}' | '\u{200b}' | '\u{200c}' | '\u{feff}');
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.draft.wants_space |= index > 0;
            if !word.chars().all(is_filler) {
                self.exact(word)?;
            }
        }
        Ok(())
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.written += bytes as u64;
        if self.written > self.reading.request.max_text { Err(Fault::TooLong) } else { Ok(()) }
    }

    /// Sets what stands before the next word. Empty for nothing.
    pub(super) fn mark(&mut self, mark: String) {
        self.draft.mark = mark;
    }

    /// Ends a line with 1, and a paragraph with 2.
    pub(super) fn end(&mut self, newlines: usize) {
        if newlines == 0 {
            return;
        }
        let text = &mut self.draft.text;
        text.truncate(text.trim_end_matches([' ', '\t', '\u{a0}']).len());
        if !text.is_empty() && !text.ends_with(PAGE_BREAK) {
            let there = text.bytes().rev().take(newlines).take_while(|&it| it == b'\n').count();
            text.extend(std::iter::repeat_n('\n', newlines - there));
        }
    }

    pub(super) fn break_line(&mut self) {
        self.end(1 + usize::from(self.draft.text.ends_with('\n')));
    }

    pub(super) fn break_page(&mut self) {
        if !self.draft.text.is_empty() && !self.draft.text.ends_with(PAGE_BREAK) {
            self.draft.text.push(PAGE_BREAK);
        }
    }

    /// What is added from here to [`Self::resume`] is kept apart, as for a cell or a note.
    pub(super) fn suspend(&mut self) -> Draft {
        mem::take(&mut self.draft)
    }

    pub(super) fn resume(&mut self, outer: Draft) -> String {
        mem::replace(&mut self.draft, outer).text.trim().replace(PAGE_BREAK, "\n")
    }

    /// Adds what [`Self::resume`] gave, as a paragraph.
    pub(super) fn insert(&mut self, text: &str) {
        self.end(2);
        self.draft.text += text;
        self.end(2);
    }

    /// A table of one column, or one around others, only lays out a page.
    pub(super) fn table(&mut self, rows: &[Row], has_tables: bool) -> Result<(), Fault> {
        let columns = BTreeSet::from_iter(rows.iter().flatten().map(|cell| cell.0));
        if has_tables || rows.iter().all(|row| row.len() < 2) {
            rows.iter().flatten().for_each(|cell| self.insert(&cell.1));
            return Ok(());
        }
        self.tables += 1;
        self.end(2);
        for row in rows.iter().filter(|row| !row.is_empty()) {
            self.spend(columns.len())?;
            let (text, mut cells) = (&mut self.draft.text, row.iter().peekable());
            for &column in &columns {
                text.push_str("| ");
                if let Some((_, cell)) = cells.next_if(|cell| cell.0 == column) {
                    let lines = cell.lines().map(str::trim).filter(|line| !line.is_empty());
                    *text += &Vec::from_iter(lines).join("<br>").replace('|', "\\|");
                    text.push(' ');
                }
            }
            text.push_str("|\n");
        }
        self.end(2);
        Ok(())
    }

    /// Hands the text so far to the document.
    pub(super) fn flush(&mut self) -> Result<(), Fault> {
        let text = self.suspend().text;
        for (index, page) in text.trim_end().split_terminator(PAGE_BREAK).enumerate() {
            if index > 0 {
                self.reading.break_page();
            }
            self.reading.push(page.trim_end())?;
        }
        self.reading.push(if text.trim_end().is_empty() { "" } else { "\n" })
    }
}

pub(super) fn put(row: &mut Row, column: usize, text: String) {
    if !text.is_empty() {
        row.push((column, text));
    }
}

pub(super) fn heading(level: usize) -> String {
    "#".repeat(level.clamp(1, 6)) + " "
}

pub(super) fn item(depth: usize, label: &str) -> String {
    format!("{}{label} ", "  ".repeat(depth.min(9)))
}

/// `style` is the first of its series: `1`, `a`, `A`, `i` or `I`.
pub(super) fn numeral(number: i64, style: &str) -> String {
    let lower = match (style, usize::try_from(number)) {
        ("a" | "A", Ok(number @ 1..=260)) => {
            char::from(b'a' + ((number - 1) % 26) as u8).to_string().repeat(number.div_ceil(26))
        }
        ("i" | "I", Ok(mut number @ 1..4000)) => {
            let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
            let signs = "m cm d cd c xc l xl x ix v iv i".split(' ').zip(values);
            String::from_iter(signs.map(|(sign, value)| {
                let times = number / value;
                number %= value;
                sign.repeat(times)
            }))
        }
        _ => number.to_string(),
    };
    if matches!(style, "A" | "I") { lower.to_uppercase() } else { lower }
}
