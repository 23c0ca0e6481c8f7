//! Finding a quote in the text that was read.

use std::cell::OnceCell;
use std::ops::Range;

pub struct Source<'a> {
    text: &'a str,
    without_space: OnceCell<String>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, without_space: OnceCell::new() }
    }

    /// In bytes: where it first stands as it is, or else with other white space.
    pub fn find(&self, quote: &str) -> Option<Range<usize>> {
        let quote = Some(quote.trim()).filter(|quote| !quote.is_empty())?;
        if let Some(start) = self.text.find(quote) {
            return Some(start..start + quote.len());
        }
        let squeeze = |text: &str| text.replace(char::is_whitespace, "");
        let (text, quote) = (self.without_space.get_or_init(|| squeeze(self.text)), squeeze(quote));
        let before = text[..text.find(&quote)?].chars().count();
        let kept = self.text.char_indices().filter(|(_, c)| !c.is_whitespace());
        let mut found = kept.skip(before).take(quote.chars().count()).peekable();
        let start = found.peek()?.0;
        found.last().map(|(at, c)| start..at + c.len_utf8())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_may_differ() {
        let text = "Ärger: due\r\n within\u{a0}30 days. 支払い\n期限. due within 3";
        for (quote, expected) in [
            ("due within 30 days.", Some("due\r\n within\u{a0}30 days.")),
            (" due within 3\n", Some("due within 3")),
            ("支払い期限", Some("支払い\n期限")),
            ("due within 60 days", None),
            ("ärger", None),
            (" ", None),
        ] {
            assert_eq!(Source::new(text).find(quote).map(|at| &text[at]), expected, "{quote}");
        }
    }
}
