//! Half of a surrogate pair, which JavaScript and Python write when a string is cut inside an emoji.

use std::borrow::Cow;

/// `json` with each lone `\uD83D` as `\uFFFD`, the replacement character. Nothing moves.
pub(super) fn mended(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut next) = (Cow::Borrowed(json), 0);
    while let Some(found) = json.get(next..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let at = next + found;
        next = at + 2;
        match unit(at) {
            Some(0xd800..0xdc00) if matches!(unit(at + 6), Some(0xdc00..0xe000)) => next = at + 12,
            Some(0xd800..0xe000) => mended.to_mut()[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_lone_half_is_replaced() {
        for (json, expected) in [
            (r#""a\ud83d""#, "a\u{fffd}"),
            (r#""\uDE00\ud83d\ud83d\ude00""#, "\u{fffd}\u{fffd}😀"),
            (r#""\\ud83d\ud83d\n""#, "\\ud83d\u{fffd}\n"),
        ] {
            assert_eq!(crate::json::parse(json.as_bytes()).unwrap(), expected);
            assert_eq!(crate::json::read::<String>(json.as_bytes()).unwrap(), expected);
        }
    }
}
