//! Text that cannot steer a terminal.

use serde::{Deserialize, Serialize};

/// The most characters that [`line`] prints.
const LINE_CHARS: usize = 400;

/// A stranger's text. It has no `Display`, so it cannot be printed by accident.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Untrusted(String);

impl Untrusted {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The text as one short, inert line.
    pub fn line(&self) -> String {
        line(&self.0)
    }

    /// The text as it came, to be parsed, hashed or stored, never printed.
    pub fn raw(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Debug for Untrusted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Untrusted({:?})", self.line())
    }
}

/// Removes escape sequences and controls, collapses white space and caps the length.
pub fn line(text: &str) -> String {
    let mut escapes = Escapes::default();
    let mut out = String::new();
    let mut length = 0;
    let mut gap = false;
    for c in text.chars().filter(|&c| escapes.is_text(c)) {
        if c.is_whitespace() {
            gap = length > 0;
        } else if !is_control(c) {
            length += 1 + usize::from(gap);
            if length > LINE_CHARS {
                out.push('…');
                break;
            }
            if std::mem::take(&mut gap) {
                out.push(' ');
            }
            out.push(c);
        }
    }
    out
}

/// C0, DEL, C1, the bidirectional controls and the Unicode line breaks.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Where a reader stands in the escape sequences of ECMA-48.
#[derive(Clone, Copy, Default)]
enum Escapes {
    #[default]
    Text,
    Escape,
    Csi,
    /// OSC, DCS and their kin, which run to BEL or ST.
    Command,
}

impl Escapes {
    /// Steps over `c` and says whether it lies outside every sequence.
    fn is_text(&mut self, c: char) -> bool {
        let (next, is_text) = match (*self, c) {
            // A line's end closes an open sequence, so that one stray byte cannot hide all that follows.
            (_, '\n') => (Self::Text, true),
            (_, '\x1b') => (Self::Escape, false),
            (_, '\u{9b}') | (Self::Escape, '[') => (Self::Csi, false),
            (_, '\u{90}' | '\u{98}' | '\u{9d}'..='\u{9f}')
            | (Self::Escape, ']' | 'P' | 'X' | '^' | '_') => (Self::Command, false),
            (Self::Text, _) => (Self::Text, true),
            (Self::Escape, ' '..='/') | (Self::Csi, ' '..='?') => (*self, false),
            (Self::Escape | Self::Csi, _) => (Self::Text, !c.is_ascii()),
            (Self::Command, '\x07' | '\u{9c}') => (Self::Text, false),
            (Self::Command, _) => (Self::Command, false),
        };
        *self = next;
        is_text
    }
}

/// Makes a stream of bytes safe for a terminal, keeping its lines and tabs.
#[derive(Default)]
pub struct TerminalFilter {
    escapes: Escapes,
    /// The start of a character that the last chunk cut in two.
    partial: Vec<u8>,
}

impl TerminalFilter {
    pub fn filter(&mut self, chunk: &[u8]) -> String {
        let mut bytes = std::mem::take(&mut self.partial);
        bytes.extend_from_slice(chunk);
        if let Some(last) = bytes.utf8_chunks().last()
            && std::str::from_utf8(last.invalid()).is_err_and(|e| e.error_len().is_none())
        {
            self.partial = bytes.split_off(bytes.len() - last.invalid().len());
        }
        String::from_utf8_lossy(&bytes)
            .chars()
            .filter(|&c| self.escapes.is_text(c) && (matches!(c, '\n' | '\t') || !is_control(c)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Promise H4.
    #[test]
    fn a_line_loses_its_escapes_and_keeps_its_words() {
        for (text, expected) in [
            ("a\x1b[31;1mred\x1b[0m", "ared"),
            ("\x1b]0;title\x07after", "after"),
            ("\x1b]8;;http://x.example\x1b\\link", "link"),
            ("\u{9b}2Jx\x1bcy\x1b(Bz", "xyz"),
            ("  two\r\n\tlines  ", "two lines"),
            ("abc\u{202e}fed\u{0}\u{7f}", "abcfed"),
            ("\x1b]never closed\nnext", "next"),
            ("größe 日本", "größe 日本"),
        ] {
            assert_eq!(line(text), expected, "{text:?}");
        }
    }

    #[test]
    fn a_long_line_is_cut_and_says_so() {
        assert_eq!(line(&"é".repeat(1000)), "é".repeat(LINE_CHARS) + "…");
    }

    #[test]
    fn the_stream_filter_joins_what_a_chunk_boundary_cut() {
        let mut filter = TerminalFilter::default();
        let out: String = "é\x1b[2J\tx\r\n".bytes().map(|b| filter.filter(&[b])).collect();
        assert_eq!(out, "é\tx\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_control_survives_and_cleaning_twice_changes_nothing(
            text in "[\\x00-\\xa0\\x1b\\[\\]\u{202e}\u{2066}\u{2028}é]{0,200}"
        ) {
            let clean = line(&text);
            prop_assert!(!clean.chars().any(is_control));
            prop_assert_eq!(line(&clean), clean);
        }

        #[test]
        fn the_stream_filter_does_not_depend_on_chunking(bytes: Vec<u8>, size in 1..9usize) {
            let whole = TerminalFilter::default().filter(&bytes);
            let mut filter = TerminalFilter::default();
            let pieces: String = bytes.chunks(size).map(|c| filter.filter(c)).collect();
            prop_assert!(!whole.chars().any(|c| is_control(c) && c != '\n' && c != '\t'));
            prop_assert_eq!(pieces, whole);
        }
    }
}
