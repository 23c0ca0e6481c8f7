//! A guess at a text's tokens that holds for small tokenizers too, and so is high for most.

/// Each digit and sign is a token, and a word has one for every three small letters or two capitals.
pub(crate) fn count(text: &str) -> u64 {
    // In sixths of a token.
    let (mut tokens, mut word, mut last) = (0, 0u64, '\n');
    for letter in text.chars() {
        let starts_anew =
            !letter.is_ascii_alphabetic() || letter.is_ascii_uppercase() && last.is_lowercase();
        if starts_anew {
            tokens += std::mem::take(&mut word).div_ceil(6);
        }
        match letter {
            'a'..='z' => word += 2,
            'A'..='Z' => word += 3,
            // One space is part of the next word, but not of a number.
            ' ' => tokens += u64::from(last == ' '),
            '0'..='9' => tokens += 1 + u64::from(last == ' '),
            _ => tokens += (letter.len_utf8() as u64 - 1).max(1),
        }
        last = letter;
    }
    tokens + word.div_ceil(6)
}
