//! What the targets share.

pub mod readers;

/// Listed here again, so that a gap in the product's own list shows.
pub fn is_live(c: char) -> bool {
    let is_control = matches!(c, '\0'..='\x1f' | '\x7f'..='\u{9f}');
    let is_line_break = matches!(c, '\u{2028}' | '\u{2029}');
    let is_bidirectional = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    is_control || is_line_break || is_bidirectional
}

#[track_caller]
pub fn assert_inert(text: &str) {
    assert!(!text.chars().any(is_live), "{text:?} can steer a terminal");
}

/// Divides an input's fields. It is printable, so that the seeds are plain text.
pub const SEPARATOR: char = '|';
