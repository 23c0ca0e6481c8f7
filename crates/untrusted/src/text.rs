//! Text that cannot steer a terminal.

use std::ops::Range;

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

/// Removes escape sequences, controls and invisible characters, collapses white space and caps the length.
pub fn line(text: &str) -> String {
    let mut escapes = Escapes::default();
    let mut out = String::new();
    let mut length = 0;
    let mut gap = false;
    for c in text.chars().filter(|&c| escapes.is_text(c)) {
        if c.is_whitespace() {
            gap = length > 0;
        } else if !is_hidden(c, out.chars().next_back().filter(|_| !gap)) {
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

/// C0, DEL, C1, the Unicode line breaks, and the characters that Unicode says to draw as nothing:
/// bidirectional controls, tags, fillers, joiners and variation selectors.
pub fn can_hide(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{13430}'..='\u{1343f}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Emoji, Persian and Indic scripts need one joiner or style selector after a character. A run of
/// them, or one in ASCII text, can only carry a hidden message.
pub(crate) fn is_hidden(c: char, before: Option<char>) -> bool {
    let is_base = |c: char| !c.is_ascii() && !c.is_whitespace() && !can_hide(c);
    match c {
        '\u{200c}' | '\u{200d}' => !before.is_some_and(|it| is_base(it) || it == '\u{fe0f}'),
        '\u{fe0e}' | '\u{fe0f}' => {
            !before.is_some_and(|it| is_base(it) || matches!(it, '0'..='9' | '#' | '*'))
        }
        _ => can_hide(c),
    }
}

/// The characters that show nothing and can spell a message: Unicode's tags, and each zero-width
/// character that does not shape the letter or emoji before it.
pub fn smuggled(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut before = ' ';
    let suspect = if text.is_ascii() { "" } else { text };
    suspect.char_indices().filter_map(move |(at, c)| {
        let is_after_base = !before.is_ascii() && !before.is_whitespace() && !can_hide(before);
        let is_smuggled = match c {
            '\u{e0000}'..='\u{e007f}' => true,
            '\u{2028}' | '\u{2029}' => false,
            _ => !c.is_control() && is_hidden(c, Some(before)) && !is_after_base,
        };
        before = if is_smuggled { before } else { c };
        is_smuggled.then(|| at..at + c.len_utf8())
    })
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
    last: Option<char>,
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
            .filter(|&c| self.escapes.is_text(c))
            .filter(|&c| {
                let is_kept = matches!(c, '\n' | '\t') || !is_hidden(c, self.last);
                self.last = if is_kept { Some(c) } else { self.last };
                is_kept
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn is_control(c: char) -> bool {
        is_hidden(c, Some('é'))
    }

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
            ("a\u{e0041}\u{e0100}\u{200b}\u{2060}\u{ad}\u{200d}\u{fe0f}b \u{200c}", "ab"),
            ("می\u{200c}\u{200c}\u{200d}روم", "می\u{200c}روم"),
            ("❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}", "❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3}"),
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
            text in "[\\x00-\\xa0\\x1b\\[\\]\u{202e}\u{2066}\u{2028}\u{e0041}\u{200d}\u{fe0f}é]{0,200}"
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
