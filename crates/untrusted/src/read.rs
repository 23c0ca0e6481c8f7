//! Reads that stop at a limit instead of after it.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("it is not UTF-8 text: line {0} holds other bytes; save it as UTF-8")]
    NotText(usize),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// All of `reader`, which is never read more than one byte past `limit`.
pub fn bounded(reader: impl Read, limit: u64) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    reader.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(ReadError::TooLarge(limit)) } else { Ok(bytes) }
}

/// All of `file`; one whose size is known to pass `limit` is not read at all.
pub fn file(file: &File, limit: u64) -> Result<Vec<u8>, ReadError> {
    refuse_if_larger(file, limit)?;
    bounded(file, limit)
}

pub fn refuse_if_larger(file: &File, limit: u64) -> Result<(), ReadError> {
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() > limit {
        Err(ReadError::TooLarge(limit))
    } else {
        Ok(())
    }
}

/// A text file as people save it: UTF-8 or UTF-16, with or without a BOM, with any line ends.
/// The result has no BOM and ends its lines with `\n`.
pub fn text_file(path: &Path, limit: u64) -> Result<String, ReadError> {
    let text = crate::decode::text(file(&File::open(path)?, limit)?).map_err(|bytes| {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        ReadError::NotText(valid.matches('\n').count() + 1)
    })?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// A line without its end.
    Whole(Vec<u8>),
    /// The start of a line that passed the limit. The rest was skipped, not kept.
    TooLong(Vec<u8>),
}

/// The next line of at most `limit` bytes, or `None` at the end.
pub fn line(reader: &mut impl BufRead, limit: u64) -> io::Result<Option<Line>> {
    let mut bytes = Vec::new();
    if reader.take(limit.saturating_add(1)).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if bytes.pop_if(|&mut last| last == b'\n').is_none() && bytes.len() as u64 > limit {
        reader.skip_until(b'\n')?;
        return Ok(Some(Line::TooLong(bytes)));
    }
    bytes.pop_if(|&mut last| last == b'\r');
    Ok(Some(Line::Whole(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_stream_is_refused_at_the_limit() {
        assert!(matches!(bounded(io::repeat(0), 10), Err(ReadError::TooLarge(10))));
        assert_eq!(bounded(&b"0123456789"[..], 10).unwrap().len(), 10);
    }

    #[test]
    fn a_long_line_costs_only_itself() {
        let mut reader = &b"abc\nabcdefgh\nab\r\nabc"[..];
        let lines: Vec<_> = std::iter::from_fn(|| line(&mut reader, 3).unwrap()).collect();
        let whole = |text: &str| Line::Whole(text.into());
        assert_eq!(lines, [whole("abc"), Line::TooLong("abcd".into()), whole("ab"), whole("abc")]);
    }

    #[test]
    fn a_text_file_loses_its_bom_and_carriage_returns_and_names_a_bad_line() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}a\r\nb\rc").unwrap();
        assert_eq!(text_file(file.path(), 99).unwrap(), "a\nb\nc");
        std::fs::write(&file, b"a\ncaf\xe9").unwrap();
        assert!(matches!(text_file(file.path(), 99), Err(ReadError::NotText(2))));
    }
}
