//! What the letters of a phrase say about its part on the page.

use super::Word;
use super::lines::{Line, Phrase};

/// In font sizes: the least width of a line of prose.
const PROSE_WIDTH: f64 = 10.0;
/// The least number of words in a line of prose, in a script that has spaces.
const PROSE_WORDS: usize = 4;
/// In bytes: the longest value.
const MAX_VALUE: usize = 64;
/// So many letters beside a number are its unit or currency.
const UNIT: usize = 3;

/// The empty one comes first.
pub(super) const TICK_BOXES: [char; 3] = ['☐', '☑', '☒'];
/// So many fields under each other are no header, and no single row.
pub(super) const FIELDS: usize = 3;

impl Line<'_> {
    /// Whether it may be a name with its value, such as `Date` and `1 May`.
    pub(super) fn is_field(&self) -> bool {
        let [.., name, value] = &self.phrases[..] else { return false };
        name.is_label() || !name.is_value() && value.letters().any(char::is_numeric)
    }
}

impl Phrase<'_> {
    /// Whether it is an amount, a date or the like.
    pub(super) fn is_number(&self) -> bool {
        self.is_short()
            && self.letters().filter(|letter| letter.is_alphabetic()).nth(UNIT).is_none()
            && self.letters().any(char::is_numeric)
    }

    /// Whether it is a number, or a sign that stands for one, such as a dash.
    pub(super) fn is_value(&self) -> bool {
        self.is_number() || self.is_short() && !self.letters().any(char::is_alphanumeric)
    }

    fn is_short(&self) -> bool {
        self.words.len() <= MAX_VALUE
            && self.words.iter().map(|word| word.text.len()).sum::<usize>() <= MAX_VALUE
    }

    /// Whether it is a number with two decimals.
    pub(super) fn is_price(&self) -> bool {
        let has_cents = |word: &&Word| {
            let digits = word.text.trim_end_matches(|letter: char| !letter.is_ascii_digit());
            matches!(digits.as_bytes(), [.., b'0'..=b'9', b'.' | b',', b'0'..=b'9', _])
        };
        self.is_number() && self.words.iter().any(has_cents)
    }

    pub(super) fn is_label(&self) -> bool {
        matches!(self.letters().next_back(), Some(':' | '：'))
    }

    /// Whether it reads as a line from the middle of a paragraph.
    pub(super) fn is_prose(&self) -> bool {
        if self.width() < PROSE_WIDTH * self.size {
            return false;
        }
        let is_plain = |word: &&&Word| {
            word.text.starts_with(|letter: char| letter.is_alphabetic() && !letter.is_uppercase())
        };
        let plain = self.words.iter().filter(is_plain).count();
        let is_unspaced = || self.letters().filter(|&letter| is_unspaced(letter)).count() >= 8;
        self.words.len() >= PROSE_WORDS && plain * 3 >= self.words.len() || is_unspaced()
    }

    /// Whether it starts as no cell would, and so goes on with the line above.
    pub(super) fn starts_midway(&self) -> bool {
        self.letters().next().is_some_and(|first| first.is_lowercase() || "(&".contains(first))
    }

    /// Whether it ends as no cell would, and so goes on in the line below.
    pub(super) fn ends_midway(&self) -> bool {
        let last = self.words[self.words.len() - 1];
        let is_link = ["and", "or", "of", "for", "the", "to", "in", "und", "et", "de"];
        !self.is_value() && last.text.ends_with([',', '-', '/', '&'])
            || is_link.contains(&&*last.text)
    }

    /// Whether it is a tick box with its label.
    pub(super) fn is_choice(&self) -> bool {
        let mut letters = self.letters();
        letters.next().is_some_and(|first| TICK_BOXES.contains(&first)) && letters.next().is_some()
    }

    /// Whether it starts as the caption of a table or a figure does.
    pub(super) fn is_caption(&self) -> bool {
        let names = ["Table", "Tabelle", "Tableau", "Tabla", "Figure", "Abbildung", "Exhibit"];
        let [name, number, ..] = self.words[..] else { return false };
        names.iter().any(|known| name.text.eq_ignore_ascii_case(known))
            && number.text.contains(char::is_numeric)
    }

    /// Whether it is the sign before an item of a list.
    pub(super) fn is_bullet(&self) -> bool {
        let mut letters = self.letters();
        let is_sign = |letter| {
            "•·▪■◦●○♦◆►➢➤‣⁃\u{fffd}".contains(letter) || ('\u{e000}'..='\u{f8ff}').contains(&letter)
        };
        letters.next().is_some_and(is_sign) && letters.next().is_none()
    }

    /// Whether it may number a heading, an item or a note: `2.1`, `(a)`, `iv.`, `*`.
    pub(super) fn is_marker(&self) -> bool {
        let is_counter = |part: &str| {
            part.len() <= 2 && part.bytes().all(|byte| byte.is_ascii_digit())
                || part.chars().count() == 1
                || part.len() <= 4 && part.chars().all(|letter| "ivxIVX*†‡".contains(letter))
        };
        self.width() < 5.0 * self.size
            && self.letters().collect::<String>().split(['.', '(', ')', '[', ']']).all(is_counter)
    }
}

/// Whether a letter is Thai, Chinese or Japanese, which have no spaces between words.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}')
}
