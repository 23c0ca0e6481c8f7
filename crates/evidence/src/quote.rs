//! Finding a quote in the text that was read.

use std::cell::OnceCell;
use std::ops::Range;

use crate::find::{Budget, Haystack, is_whole};

/// A text that quotes are taken from.
pub struct QuotedText<'a> {
    whole: Haystack<&'a str>,
    /// The text without its white space, and where each of those bytes stands in it.
    squeezed: OnceCell<(Haystack<String>, Vec<usize>)>,
    budget: Budget,
}

impl<'a> QuotedText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { whole: Haystack::new(text), squeezed: OnceCell::new(), budget: Budget::new() }
    }

    /// In bytes: where it first stands as it is, or else with other white space. It neither starts
    /// nor ends inside a word or a number.
    pub fn find(&self, quote: &str) -> Option<Range<usize>> {
        let quote = Some(quote.trim()).filter(|quote| !quote.is_empty())?;
        let is_whole = |range: &Range<usize>| is_whole(self.whole.text, range);
        self.whole.occurrences(quote, quote, &self.budget).find(is_whole).or_else(|| {
            let (text, origins) = self.squeezed.get_or_init(|| squeeze(self.whole.text));
            let quote = quote.replace(char::is_whitespace, "");
            let in_text = |found: Range<usize>| origins[found.start]..origins[found.end - 1] + 1;
            text.occurrences(&quote, &quote, &self.budget).map(in_text).find(is_whole)
        })
    }
}

fn squeeze(text: &str) -> (Haystack<String>, Vec<usize>) {
    let kept = || text.char_indices().filter(|(_, letter)| !letter.is_whitespace());
    let origins = kept().flat_map(|(at, letter)| at..at + letter.len_utf8());
    (Haystack::new(kept().map(|(_, letter)| letter).collect()), origins.collect())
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
            assert_eq!(QuotedText::new(text).find(quote).map(|at| &text[at]), expected, "{quote}");
        }
    }

    #[test]
    fn a_quote_is_no_piece_of_a_word_or_a_number() {
        let text = "Total 104,00, invalid. Refund -7.50 for 1 234,50. Fee: 4,00.";
        let fee = text.rfind("4,00");
        assert_eq!(QuotedText::new(text).find("4,00").map(|bytes| bytes.start), fee);
        for piece in ["Total 104", "Total 10", "04,00", "valid", "7.50", "234,50", "Total104"] {
            assert_eq!(QuotedText::new(text).find(piece), None, "{piece}");
        }
    }
}
