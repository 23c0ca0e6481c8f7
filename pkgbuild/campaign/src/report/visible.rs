//! Text in which no character can hide, or move its neighbours.

use std::fmt::{self, Display, Formatter, Write};

pub const MAX_CHARS: usize = 1000;

/// Spells out what `untrusted::line` would drop: a hidden character may be the very evasion on show.
pub struct Visible<'a>(pub &'a str);

impl Display for Visible<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut chars = self.0.chars();
        for c in chars.by_ref().take(MAX_CHARS) {
            if is_hidden(c) { write!(f, "‹U+{:04X}›", u32::from(c))? } else { f.write_char(c)? }
        }
        match chars.count() {
            0 => Ok(()),
            left => write!(f, "‹{left} more characters›"),
        }
    }
}

/// Controls, spaces that a shell does not split at, and Unicode's default-ignorable characters,
/// which include the bidirectional controls.
fn is_hidden(c: char) -> bool {
    (c.is_control() || c.is_whitespace()) && !matches!(c, ' ' | '\t')
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}
