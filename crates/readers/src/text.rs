//! Plain text, in any encoding.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use document::Fault;
use encoding_rs::{Encoding, ISO_2022_JP};

use super::reading::Reading;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Fault> {
    if is_binary(bytes) {
        return Err(Fault::Unsupported);
    }
    reading.out.verbatim(&decode(bytes, None))
}

pub(super) fn is_binary(bytes: &[u8]) -> bool {
    let controls = bytes.iter().filter(|byte| matches!(byte, 0..=6 | 14..=25 | 28..=31)).count();
    controls * 50 > bytes.len()
}

/// As UTF-8 if it has a byte order mark, and else as it is.
pub(super) fn unmarked(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// Valid UTF-8 outranks a declaration, which stays behind when a file is saved anew.
pub(super) fn decode<'a>(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Cow<'a, str> {
    if let Ok(text) = str::from_utf8(bytes)
        && !(text.is_ascii() && declared == Some(ISO_2022_JP))
    {
        return text.trim_start_matches('\u{feff}').into();
    }
    let encoding = declared.unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Deny)
    });
    encoding.decode(bytes).0
}
