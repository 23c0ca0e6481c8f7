//! How near a place is to words that name its field.

use crate::lines::{Lines, front, tail};

/// The cost of a place with no label in sight. Any with one costs less.
pub(crate) const NO_LABEL: usize = 100;
/// In characters: how far before a value its label may stand, and how long a row may be.
const REACH: usize = 80;
const LONGEST_ROW: usize = 2000;
const FOR_A_MISSING_WORD: usize = 15;
const FOR_THE_LINE_ABOVE: usize = 10;

/// The words of a field's name, such as `due` and `date` for `dueDate`.
pub(crate) struct Label(Vec<String>);

impl Label {
    pub(crate) fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for letter in name.chars() {
            if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(letter);
        }
        Self(words(&spaced))
    }

    /// Such a column stands to the right of a price that it may equal.
    pub(crate) fn is_a_total(&self) -> bool {
        self.0.iter().any(|word| matches!(&**word, "amount" | "total" | "sum"))
    }

    /// Of the value that starts at this byte. A label stands before it, over its column or above it.
    pub(crate) fn cost(&self, lines: &Lines, byte: usize) -> usize {
        let number = lines.number(byte);
        let before = &lines.text[lines.bytes(number).start..byte];
        let line = |number: usize| front(&lines.text[lines.bytes(number)], LONGEST_ROW);
        let column = || tail(before, LONGEST_ROW).matches('|').count();
        let over = |row: usize| match lines.head(row) {
            Some(_) => line(row).split('|').nth(column()).unwrap_or_default(),
            None => tail(line(row), REACH),
        };
        let head = lines.head(number).filter(|&head| head < number);
        let costs = [
            self.cost_in(tail(before, REACH)),
            head.map_or(NO_LABEL, |head| self.cost_in(over(head))),
            number
                .checked_sub(1)
                .map_or(NO_LABEL, |row| self.cost_in(over(row)) + FOR_THE_LINE_ABOVE),
        ];
        costs.into_iter().fold(NO_LABEL, usize::min)
    }

    /// Each word too many counts a little, so `Total` is nearer than `Sub total`.
    fn cost_in(&self, text: &str) -> usize {
        let written = words(text);
        let found = self.0.iter().filter(|word| written.contains(word)).count();
        if found == 0 {
            return NO_LABEL;
        }
        let others = written.len().saturating_sub(found);
        ((self.0.len() - found) * FOR_A_MISSING_WORD + others)
            .min(NO_LABEL - 2 * FOR_THE_LINE_ABOVE)
    }
}

fn words(text: &str) -> Vec<String> {
    let all = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
    all.map(str::to_lowercase).collect()
}
