//! Plain text in any encoding, and what is read as its source: XML, Markdown, data and code.

mod payloads;
mod styled;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use document::Fault;
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8, WINDOWS_1252};

use crate::detect::is_binary;
use crate::reading::Reading;

pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    if is_binary(bytes) {
        return Err(Fault::Unsupported);
    }
    let text = decode(bytes, xml_encoding(bytes));
    let text = text.trim_end_matches('\0');
    let stretches = styled::hidden(text, &reading.request)?;
    if stretches.is_empty() {
        return payloads::write(text, reading);
    }
    let (mut shown, mut at) = (String::with_capacity(text.len()), 0);
    for hidden in stretches {
        shown += &text[at..hidden.start];
        at = hidden.end;
        reading.out.hide(&text[hidden]);
    }
    payloads::write(&(shown + &text[at..]), reading)
}

fn xml_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, rest) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = rest.split(['"', '\'']).nth(1)?;
    // What could be read this far is not UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
}

/// As UTF-8 if it has a byte order mark, and else as it is.
pub(crate) fn unmarked(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// Valid UTF-8 outranks a declaration, which stays behind when a file is saved anew.
pub(crate) fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Cow<'a, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !(text.is_ascii() && declared == Some(ISO_2022_JP))
    {
        return text.trim_start_matches('\u{feff}').into();
    }
    let encoding = declared.unwrap_or_else(|| guess(bytes));
    encoding.decode(bytes).0
}

/// The detector goes by words. Where only signs are not ASCII, it would turn `£12` into `Ł12`. And it
/// rules out UTF-8 for one bad byte.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let beyond_ascii = |text: &str| text.chars().filter(|c| !c.is_ascii()).count();
    let good: usize = bytes.utf8_chunks().map(|chunk| beyond_ascii(chunk.valid())).sum();
    if good > 2 * bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>() {
        return UTF_8;
    }
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let is_in_word = |pair: &[u8]| !pair.is_ascii() && pair.iter().all(is_letter);
    if !bytes.windows(2).any(is_in_word) {
        return WINDOWS_1252;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny)
}
