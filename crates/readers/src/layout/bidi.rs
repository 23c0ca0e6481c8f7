//! From the order on the page, left to right, to the order of reading.

use unicode_bidi::{Level, ParagraphBidiInfo};

pub(crate) fn is_right_to_left(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{8ff}') && !letter.is_numeric()
}

/// Whether most of the letters are of a script that runs to the left.
pub(super) fn reads_leftwards(letters: impl Iterator<Item = char>) -> bool {
    let letters = letters.filter(|letter| letter.is_alphabetic());
    letters.map(|letter| if is_right_to_left(letter) { 1 } else { -1 }).sum::<i64>() > 0
}

/// Reorders the letters of a line. Each keeps what is attached to it.
pub(super) fn logical<T: Copy>(shown: &[(char, T)]) -> Vec<(char, T)> {
    let text: String = shown.iter().map(|&(letter, _)| letter).collect();
    let level = if reads_leftwards(text.chars()) { Level::rtl() } else { Level::ltr() };
    // Reordering for display undoes itself, but for rare nestings.
    let levels =
        ParagraphBidiInfo::new(&text, Some(level)).reordered_levels_per_char(0..text.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    let mut read: Vec<_> = order.into_iter().map(|index| shown[index]).collect();
    // Some writers name a mirrored bracket by its shape, others by its meaning.
    let first = |bracket| read.iter().position(|&(letter, _)| letter == bracket);
    if first(')').zip(first('(')).is_some_and(|(close, open)| close < open) {
        for (letter, _) in &mut read {
            *letter = match *letter {
                '(' => ')',
                ')' => '(',
                other => other,
            };
        }
    }
    read
}
