//! CSV and its relatives.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use ipc::table::{Cell, Request};

use super::{HEAD_ROWS, Result, Row, Say, header, is_blank, quotes, send};

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
/// For a table of one column, whose commas nothing had to quote.
const NO_DELIMITER: u8 = 0x1f;
const HEAD_BYTES: u64 = 1 << 20;

pub(super) fn read(file: impl Read + Send, request: &Request, say: Say) -> Result<()> {
    let failed = |error: io::Error| error.to_string();
    let mut text: Box<dyn Read + '_> = match &request.encoding {
        None => untrusted::decode::stream(file).map_err(failed)?,
        Some(label) => {
            let known = Encoding::for_label(label.as_bytes());
            let known = known.or(Encoding::for_label(label.replace('-', "").as_bytes()));
            let known = known.ok_or("--encoding names none that is known; try windows-1252")?;
            let mut decoder = DecodeReaderBytesBuilder::new();
            Box::new(decoder.encoding(Some(known)).bom_override(true).strip_bom(true).build(file))
        }
    };
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(failed)?;
    if head.iter().take(64).filter(|&&byte| byte == 0).count() > 1 {
        return Err("it is not text, or is UTF-16 without a BOM: try --encoding utf-16le".into());
    }

    let delimiter = DELIMITERS.into_iter().max_by_key(|&it| fit(&head, it, request));
    let delimiter = delimiter.filter(|&it| fit(&head, it, request).1).unwrap_or(NO_DELIMITER);
    // Many programs write tabs and quote nothing. The head's last record may be cut.
    let sample = Vec::from_iter(records(&head[..], delimiter, true).map(|it| it.is_whole));
    let whole_ones = sample.len().saturating_sub(usize::from(head.len() as u64 == HEAD_BYTES));
    let quoting = delimiter != b'\t' || sample[..whole_ones].iter().all(|&is_whole| is_whole);
    let title_rows = find_header(&head, delimiter, request).map_or(0, |(_, at, _)| at);

    let all = records(Cursor::new(head).chain(text), delimiter, quoting);
    let rows = all.filter(|it| !is_blank(&it.row)).skip(title_rows).map(|it| match it {
        Record { is_utf8: false, line, .. } => Err(format!(
            "line {line} is not UTF-8; name the file's encoding, as in --encoding windows-1252"
        )),
        Record { is_whole: false, line, .. } if quoting => Err(format!(
            "line {line} has a cell that starts with a quotation mark and does not end with one; quote the cell, with no space before it, and double the marks inside it"
        )),
        Record { row, .. } => Ok(row),
    });
    send(rows, Some(delimiter).filter(|&it| it != NO_DELIMITER).or(Some(b',')), request, say)
}

fn find_header(head: &[u8], delimiter: u8, request: &Request) -> Option<(Vec<Row>, usize, bool)> {
    let rows = records(head, delimiter, true).map(|it| it.row).filter(|row| !is_blank(row));
    let rows = Vec::from_iter(rows.take(HEAD_ROWS));
    header::find(&rows, &request.columns).map(|(at, has_names)| (rows, at, has_names))
}

/// The better a delimiter explains the file, the greater. The second says whether it splits anything.
fn fit(head: &[u8], delimiter: u8, request: &Request) -> (bool, bool, usize, usize) {
    find_header(head, delimiter, request).map_or_else(Default::default, |(rows, at, has_names)| {
        let alike = rows[at..].iter().filter(|row| row.len() == rows[at].len()).count();
        (has_names, rows[at].len() > 1, alike, header::width(&rows[at]))
    })
}

struct Record {
    row: Row,
    line: u64,
    is_utf8: bool,
    is_whole: bool,
}

/// Keeps what the parser has read until its record is checked.
struct Kept<R> {
    inner: R,
    bytes: VecDeque<u8>,
}

impl<R: Read> Read for Kept<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).inspect(|&count| self.bytes.extend(&buffer[..count]))
    }
}

fn records(text: impl Read, delimiter: u8, quoting: bool) -> impl Iterator<Item = Record> {
    let mut parser = csv::ReaderBuilder::new();
    parser.has_headers(false).flexible(true).delimiter(delimiter).quoting(quoting);
    let mut parser = parser.from_reader(Kept { inner: text, bytes: VecDeque::new() });
    let mut record = csv::ByteRecord::new();
    std::iter::from_fn(move || {
        let start = parser.position().clone();
        // Only a pipe's fault is an error here, and then nobody reads on.
        parser.read_byte_record(&mut record).ok().filter(|&has_more| has_more)?;
        let length = (parser.position().byte() - start.byte()) as usize;
        let raw = Vec::from_iter(parser.get_mut().bytes.drain(..length));
        let skipped = raw.iter().take_while(|byte| b"\r\n".contains(byte));
        let cell = |bytes| {
            Cell::Text(String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n"))
        };
        Some(Record {
            row: record.iter().map(cell).collect(),
            line: start.line() + skipped.filter(|&&byte| byte == b'\n').count() as u64,
            is_utf8: std::str::from_utf8(&raw).is_ok(),
            is_whole: quotes::are_whole(&raw, delimiter),
        })
    })
}
