//! What the readers of all formats write into. It keeps track of the page, the attachment and the
//! limit on text.

use std::collections::BTreeSet;
use std::mem;
use std::ops::Range;

use crate::fragment::{Fragment, Spot};
use crate::missing::{Fault, Unread, dotted};
use crate::span::{Origin, Span};
use crate::writer::{Aside, Role, Row, Style, Writer, one_line};
use crate::{Document, Kind, PAGE_BREAK, Pages};

/// In bytes: the limit on text while a page is read that is not wanted.
const MAX_LEFT_OUT: u64 = 64 << 20;

pub struct Builder {
    document: Document,
    writer: Writer,
    /// How many writers are suspended.
    depth: usize,
    attachment: Vec<u32>,
    page: Option<u32>,
    /// The bytes of words so far, those of fragments included.
    written: u64,
    max_text: u64,
    keeps_spots: bool,
    /// `None` keeps every page.
    wanted: Option<Pages>,
    /// The page of the outermost document that is at hand, and `written` at its start.
    outer_page: u32,
    written_before_page: u64,
    /// Where the columns of the last table that was laid out lie, in shares of its page's width.
    pub last_columns: Vec<Range<f64>>,
}

/// The text around a fragment, from [`Builder::suspend`].
#[must_use]
pub struct Suspended {
    writer: Writer,
    depth: usize,
}

/// The start of a link's words, from [`Builder::open_link`].
#[must_use]
pub struct Link(usize);

/// The document as it was before an attachment, from [`Builder::open_attachment`].
#[must_use]
pub struct Attachment {
    around: Suspended,
    page: Option<u32>,
    written: u64,
    text: usize,
    spans: usize,
    images: usize,
    unread: usize,
    pictures_left_out: u64,
}

impl Builder {
    /// More than `max_text` bytes are [`Fault::TooLong`]. Without `keeps_spots`, a span is a whole
    /// page or attachment.
    pub fn new(max_text: u64, keeps_spots: bool) -> Self {
        let (document, writer, attachment) = Default::default();
        Self {
            document,
            writer,
            depth: 0,
            attachment,
            page: None,
            written: 0,
            max_text,
            keeps_spots,
            wanted: None,
            outer_page: 1,
            written_before_page: 0,
            last_columns: Vec::new(),
        }
    }

    /// Leaves the other pages empty, so that these keep their numbers.
    pub fn only(self, wanted: Option<Pages>) -> Self {
        Self { wanted, ..self }
    }

    /// Whether this page of the attachment at hand, or else the page at hand, is not wanted.
    pub fn leaves_out(&self, page: Option<u32>) -> bool {
        let page = page.filter(|_| self.attachment.is_empty()).unwrap_or(self.outer_page);
        self.wanted.as_ref().is_some_and(|wanted| !wanted.contains(page))
    }

    pub fn finish(mut self, kind: Kind) -> Result<Document, Fault> {
        self.flush()?;
        Ok(Document { kind, ..self.document })
    }

    /// The document so far, less the text of the page at hand.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// How many bytes of words were added so far. A reader compares two to learn if any were.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Counts towards the limit what a reader holds or repeats on its own.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.written = self.written.saturating_add(bytes as u64);
        let most =
            if self.leaves_out(None) { self.max_text.max(MAX_LEFT_OUT) } else { self.max_text };
        if self.written > most { Err(Fault::TooLong) } else { Ok(()) }
    }

    /// Adds text with its white space as it is.
    pub fn exact(&mut self, text: &str, style: Style) -> Result<(), Fault> {
        self.writer.put(text, style, None);
        self.spend(text.trim().len())
    }

    /// Adds text whose place is known, with its white space as it is.
    pub fn placed(&mut self, text: &str, style: Style, spot: Spot) -> Result<(), Fault> {
        self.writer.put(text, style, self.keeps_spots.then_some(spot));
        self.spend(text.trim().len())
    }

    /// Adds text in which any run of white space is one space.
    pub fn words(&mut self, text: &str, style: Style) -> Result<(), Fault> {
        // Mailers pad their previews with hundreds of these.
        let is_filler =
            |c| matches!(c, '\u{34f}' | '\u{ad}' | '\u{200b}' | '\u{200c}' | '\u{feff}');
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.space();
            }
            if !word.chars().all(is_filler) {
                self.exact(word, style)?;
            }
        }
        Ok(())
    }

    /// Parts the last word from the next.
    pub fn space(&mut self) {
        self.writer.space();
    }

    pub fn tick_box(&mut self, is_ticked: bool) -> Result<(), Fault> {
        self.space();
        self.exact(if is_ticked { "[x]" } else { "[ ]" }, Style::PLAIN)?;
        self.space();
        Ok(())
    }

    /// Refers to the paragraph whose role is [`Role::Note`] with this number.
    pub fn note_reference(&mut self, number: usize) -> Result<(), Fault> {
        self.exact(&format!("[^{number}]"), Style::PLAIN)
    }

    /// Says that the attachment at `position`, from 1, is shown here.
    pub fn refer_to_attachment(&mut self, position: u32) -> Result<(), Fault> {
        let path = [&self.attachment[..], &[position]].concat();
        self.exact(&format!("[see attachment {}]", dotted(&path)), Style::PLAIN)
    }

    /// Marks the rest of a line, a row or a column as one click away.
    pub fn mark(&mut self, aside: Aside) -> Result<(), Fault> {
        self.words(&format!(" {aside} "), Style::PLAIN)
    }

    pub fn open_link(&self) -> Link {
        Link(self.writer.text().len())
    }

    pub fn close_link(&mut self, Link(start): Link, address: &str) -> Result<(), Fault> {
        let before = self.writer.text().len();
        self.writer.address(start, address);
        self.spend(self.writer.text().len() - before)
    }

    /// Says what the paragraph of the next word is. [`Role::Body`] takes that back.
    pub fn begin(&mut self, role: Role) {
        self.writer.begin(role);
    }

    /// Ends the line, unless it has ended.
    pub fn end_line(&mut self) {
        self.writer.end(1);
    }

    pub fn end_paragraph(&mut self) {
        self.writer.end(2);
    }

    /// A break that the author typed. Two in a row end the paragraph.
    pub fn break_line(&mut self) {
        self.writer.end(if self.writer.text().ends_with('\n') { 2 } else { 1 });
    }

    /// What is added from here to [`Self::resume`] is kept apart, as for a cell or a note.
    pub fn suspend(&mut self) -> Suspended {
        self.depth += 1;
        Suspended { writer: mem::take(&mut self.writer), depth: self.depth - 1 }
    }

    pub fn resume(&mut self, around: Suspended) -> Fragment {
        self.depth = around.depth;
        let mut fragment = mem::replace(&mut self.writer, around.writer).finish();
        fragment.trim();
        fragment
    }

    /// Adds a fragment as a paragraph.
    pub fn insert(&mut self, fragment: &Fragment) {
        self.writer.insert(fragment);
    }

    /// Adds a fragment that is one click away, marked as such.
    pub fn aside(&mut self, aside: Aside, fragment: &Fragment) {
        self.writer.aside(aside, fragment);
    }

    /// A table of one column, or one around others, only lays out a page: its cells are paragraphs.
    pub fn table(&mut self, rows: Vec<Row>) -> Result<(), Fault> {
        self.table_with(rows, 0..0)
    }

    /// The `kept` columns are written even if they are empty.
    pub fn table_with(&mut self, mut rows: Vec<Row>, kept: Range<usize>) -> Result<(), Fault> {
        for row in &mut rows {
            row.retain(|(_, cell)| !cell.is_empty());
        }
        rows.retain(|row| !row.is_empty());
        let cells = || rows.iter().flatten();
        if cells().any(|(_, cell)| cell.has_table) || rows.iter().all(|row| row.len() < 2) {
            cells().for_each(|(_, cell)| self.insert(cell));
            return Ok(());
        }
        let columns = BTreeSet::from_iter(cells().map(|(column, _)| *column).chain(kept));
        self.spend(rows.len().saturating_mul(columns.len()))?;
        self.writer.table(rows, &columns);
        Ok(())
    }

    /// Adds plain text as it is. Its form feeds are its page breaks.
    pub fn verbatim(&mut self, text: &str) -> Result<(), Fault> {
        self.flush()?;
        if !self.attachment.is_empty() {
            return self.store_plain(text.replace(PAGE_BREAK, "\n"));
        } else if self.wanted.is_none() {
            return self.store_plain(text.into());
        }
        // Some programs end the last page as they do the others.
        let pages = text.trim_end().split(PAGE_BREAK);
        for (index, page) in pages.enumerate() {
            if index > 0 {
                self.part_pages();
            }
            if !self.leaves_out(None) {
                self.store_plain(page.into())?;
            }
        }
        Ok(())
    }

    fn store_plain(&mut self, text: String) -> Result<(), Fault> {
        self.spend(text.trim().len())?;
        self.store(Fragment { text, ..Fragment::default() })
    }

    /// Starts the first or the next page, in a format that has pages. Gives its number.
    pub fn next_page(&mut self) -> Result<u32, Fault> {
        self.flush()?;
        if self.page.is_some() {
            self.part_pages();
        }
        Ok(*self.page.insert(self.page.map_or(1, |page| page + 1)))
    }

    /// A break that the author made, in a format whose other pages only a renderer knows.
    pub fn break_page(&mut self) -> Result<(), Fault> {
        self.end_paragraph();
        if self.depth == 0 && !self.writer.text().is_empty() {
            self.flush()?;
            self.part_pages();
        }
        Ok(())
    }

    /// Adds an image in base64, and marks its place in the text.
    pub fn image(&mut self, encoded: String) -> Result<(), Fault> {
        self.document.images.push(encoded);
        self.end_line();
        self.exact(&format!("[image {}]", self.document.images.len()), Style::PLAIN)?;
        self.end_line();
        Ok(())
    }

    /// Counts text that a person would not see.
    pub fn hide(&mut self, text: &str) {
        self.document.hidden_chars += text.chars().filter(|c| !c.is_whitespace()).count() as u64;
    }

    pub fn leave_out_pictures(&mut self, count: u64) {
        self.document.pictures_left_out += count;
    }

    /// Counts a page or a picture in which OCR has found words.
    pub fn count_recognised(&mut self) {
        self.document.recognised += 1;
    }

    /// Counts a page that is read from a scan's own text layer.
    pub fn count_unchecked(&mut self) {
        self.document.unchecked_pages += 1;
    }

    /// Notes that this page, or else a part of the attachment at hand, is missing.
    pub fn skip(&mut self, page: Option<u32>, code: Fault) {
        if page.is_none() || !self.leaves_out(page) {
            self.document.unread.push(Unread { attachment: self.attachment.clone(), page, code });
        }
    }

    /// The position of the attachment at hand, the outermost first.
    pub fn attachment(&self) -> &[u32] {
        &self.attachment
    }

    /// How many attachments the one at hand is inside of, itself included.
    pub fn nesting(&self) -> usize {
        self.attachment.len()
    }

    /// Starts the attachment at `position`, from 1, with a line that names it.
    pub fn open_attachment(&mut self, position: u32, name: &str) -> Result<Attachment, Fault> {
        self.flush()?;
        self.part_blocks();
        self.attachment.push(position);
        let page = self.page.take();
        let heading = format!("[attachment {}] {}", dotted(&self.attachment), one_line(name));
        self.verbatim(&(heading.trim_end().to_owned() + "\n"))?;
        let around = Suspended { writer: Writer::default(), depth: self.depth };
        let Document { text, spans, images, unread, pictures_left_out, .. } = &self.document;
        Ok(Attachment {
            around,
            page,
            written: self.written,
            text: text.len(),
            spans: spans.count(),
            images: images.len(),
            unread: unread.len(),
            pictures_left_out: *pictures_left_out,
        })
    }

    /// Keeps the attachment whole. After a fault, takes it back and notes why it is missing.
    pub fn close_attachment(
        &mut self,
        before: Attachment,
        outcome: Result<(), Fault>,
    ) -> Result<(), Fault> {
        match outcome {
            Ok(()) => self.flush()?,
            Err(Fault::TooLong) => return outcome,
            Err(fault) => {
                self.resume(before.around);
                (self.page, self.written) = (None, before.written);
                self.document.text.truncate(before.text);
                self.document.spans.truncate(before.spans);
                self.document.images.truncate(before.images);
                self.document.unread.truncate(before.unread);
                self.document.pictures_left_out = before.pictures_left_out;
                self.skip(None, fault);
                self.verbatim("[not read]\n")?;
            }
        }
        self.attachment.pop();
        self.page = before.page;
        Ok(())
    }

    /// Ends what was written with an empty line, as between the parts of a mail.
    pub fn end_part(&mut self) -> Result<(), Fault> {
        self.flush()?;
        self.part_blocks();
        Ok(())
    }

    fn part_blocks(&mut self) {
        let text = &mut self.document.text;
        while !(text.is_empty() || text.ends_with("\n\n") || text.ends_with(PAGE_BREAK)) {
            text.push('\n');
        }
    }

    fn part_pages(&mut self) {
        if self.attachment.is_empty() {
            if self.leaves_out(None) {
                self.written = self.written_before_page;
            }
            (self.outer_page, self.written_before_page) = (self.outer_page + 1, self.written);
            self.document.text.push(PAGE_BREAK);
        } else {
            self.part_blocks();
        }
    }

    /// Hands the writer's text to the document, at the page and attachment at hand.
    fn flush(&mut self) -> Result<(), Fault> {
        let mut fragment = mem::take(&mut self.writer).finish();
        fragment.text.truncate(fragment.text.trim_end().len());
        if fragment.is_empty() {
            return Ok(());
        }
        fragment.text.push('\n');
        self.store(fragment)
    }

    fn store(&mut self, mut fragment: Fragment) -> Result<(), Fault> {
        if self.leaves_out(None) {
            return Ok(());
        }
        fragment.apply_overrides();
        let smuggled = Vec::from_iter(untrusted::smuggled(&fragment.text).map(|range| (range, "")));
        self.document.hidden_chars += smuggled.len() as u64;
        fragment.replace(&smuggled);

        let base = self.document.text.len();
        self.document.text += &fragment.text;
        let mut covered = base;
        for (range, spot) in fragment.spots {
            self.cover(covered..base + range.start);
            covered = base + range.end;
            let span = self.span(base + range.start..covered);
            self.document.spans.push(&match spot {
                Spot::Rectangle(sides, origin) => Span { rectangle: Some(sides), origin, ..span },
                Spot::Recognised { sides, confidence } => Span {
                    rectangle: sides,
                    origin: Origin::Ocr,
                    confidence: Some(confidence),
                    ..span
                },
                Spot::Cell { sheet, cell } => Span { sheet: Some(sheet), cell: Some(cell), ..span },
            });
        }
        self.cover(covered..self.document.text.len());
        if self.document.text.len() as u64 > self.max_text { Err(Fault::TooLong) } else { Ok(()) }
    }

    /// Gives a span to words of which only the page or the attachment is known.
    fn cover(&mut self, range: Range<usize>) {
        let text = &self.document.text[range.clone()];
        if text.contains(char::is_alphanumeric) {
            let start = range.end - text.trim_start().len();
            let span = self.span(start..start + text.trim().len());
            self.document.spans.push(&span);
        }
    }

    fn span(&self, Range { start, end }: Range<usize>) -> Span {
        Span { start, end, attachment: self.attachment.clone(), page: self.page, ..Span::default() }
    }
}
