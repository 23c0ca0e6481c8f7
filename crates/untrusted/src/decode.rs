//! From saved bytes to text. Only a byte order mark selects an encoding; nothing is guessed.

use std::io::{self, BufRead, BufReader, Cursor, Read};

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

type Unit = fn([u8; 2]) -> u16;

fn utf16_order(start: &[u8]) -> Option<Unit> {
    match start {
        // UTF-32LE starts with the same two bytes as UTF-16LE.
        [0xff, 0xfe, 0, 0, ..] => None,
        [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

/// The text in `bytes` without its BOM, or the same bytes back if they are neither UTF-8 nor
/// UTF-16 with a BOM.
pub fn text(bytes: Vec<u8>) -> Result<String, Vec<u8>> {
    if let Some(unit) = utf16_order(&bytes) {
        let (pairs, []) = bytes[2..].as_chunks() else { return Err(bytes) };
        let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
        return text.map_err(|_| bytes);
    }
    let mut text = String::from_utf8(bytes).map_err(|error| error.into_bytes())?;
    if text.as_bytes().starts_with(UTF8_BOM) {
        text.drain(..UTF8_BOM.len());
    }
    Ok(text)
}

/// `reader` as UTF-8 without a BOM. What is not valid UTF-16 becomes a byte that is not valid
/// UTF-8, so the damage stays on its line.
pub fn stream<'a>(mut reader: impl Read + Send + 'a) -> io::Result<Box<dyn BufRead + Send + 'a>> {
    let mut start = Vec::new();
    reader.by_ref().take(UTF8_BOM.len() as u64).read_to_end(&mut start)?;
    let order = utf16_order(&start);
    let mark = if order.is_some() { 2 } else { usize::from(start == UTF8_BOM) * UTF8_BOM.len() };
    let bytes = BufReader::new(Cursor::new(start.split_off(mark)).chain(reader));
    Ok(match order {
        Some(unit) => Box::new(BufReader::new(Utf16 { bytes, unit, held: None })),
        None => Box::new(bytes),
    })
}

struct Utf16<R> {
    bytes: BufReader<R>,
    unit: Unit,
    /// A unit that was read as the second half of a pair, and was not one.
    held: Option<u16>,
}

impl<R: Read> Utf16<R> {
    fn next_unit(&mut self) -> io::Result<Option<u16>> {
        if self.held.is_some() || self.bytes.fill_buf()?.is_empty() {
            return Ok(self.held.take());
        }
        let mut pair = [0; 2];
        match self.bytes.read_exact(&mut pair) {
            Ok(()) => Ok(Some((self.unit)(pair))),
            // Half a unit counts as a lone surrogate.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(Some(0xdc00)),
            Err(error) => Err(error),
        }
    }
}

impl<R: Read> Read for Utf16<R> {
    /// Yields one character a call. Its only caller is a `BufReader`, whose buffer always fits one.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Some(first) = self.next_unit()? else { return Ok(0) };
        let second = if (0xd800..0xdc00).contains(&first) { self.next_unit()? } else { None };
        if let Some(Ok(c)) = char::decode_utf16(std::iter::once(first).chain(second)).next() {
            return Ok(c.encode_utf8(out).len());
        }
        self.held = second;
        out[0] = 0xff;
        Ok(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn streamed(bytes: &[u8]) -> Vec<u8> {
        crate::read::bounded(stream(bytes).unwrap(), 99).unwrap()
    }

    #[test]
    fn every_marked_encoding_reads_the_same() {
        let plain = "é 🏰\n";
        let units = || std::iter::once(0xfeff).chain(plain.encode_utf16());
        for bytes in [
            plain.as_bytes().to_vec(),
            [UTF8_BOM, plain.as_bytes()].concat(),
            units().flat_map(u16::to_le_bytes).collect(),
            units().flat_map(u16::to_be_bytes).collect(),
        ] {
            assert_eq!(streamed(&bytes), plain.as_bytes());
            assert_eq!(text(bytes).unwrap(), plain);
        }
    }

    #[test]
    fn other_bytes_come_back_untouched() {
        for bytes in [&b"caf\xe9"[..], b"\xef\xbb\xbf\xff", b"\xff\xfea", b"\xff\xfe\0\0a\0\0\0"] {
            assert_eq!(text(bytes.to_vec()).unwrap_err(), bytes);
        }
    }

    #[test]
    fn a_lone_surrogate_spoils_only_its_line() {
        assert_eq!(streamed(b"\xff\xfe\x00\xd8\n\0a\0"), b"\xff\na");
    }
}
