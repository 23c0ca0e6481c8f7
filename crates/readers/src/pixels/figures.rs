//! Whether two texts show the same figures: the digits, the marks among them, and their signs.
//!
//! Other characters may differ, be missing or be added, as OCR slips on them.

use unicode_normalization::UnicodeNormalization;

/// In characters. Longer texts never agree.
const MAX_LENGTH: usize = 300;
/// What a person takes for these digits, or these digits for.
const ZEROS: &str = "OoОоΟο〇";
const ONES: &str = "lIiІاוןΙ";

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Digit(char),
    /// A full stop or a comma, which OCR confuses.
    Mark,
    Minus,
    /// Accounts put a negative amount between two.
    Bracket,
    Other(char),
}

impl Sign {
    fn of(letter: char) -> Self {
        match letter {
            '.' | ',' | '·' | '。' | '、' | '٫' | '‚' => Self::Mark,
            '-' | '\u{2010}'..='\u{2015}' | '−' | '一' | 'ー' => Self::Minus,
            '(' | ')' => Self::Bracket,
            _ if letter.is_numeric() => Self::Digit(letter),
            _ => Self::Other(letter),
        }
    }

    fn is_digit(self) -> bool {
        matches!(self, Self::Digit(_))
    }

    fn is_letter(self) -> bool {
        matches!(self, Self::Other(letter) if letter.is_alphabetic())
    }

    fn passes_for(self, other: Self) -> bool {
        match (self, other) {
            (Self::Other(_), Self::Other(_)) => true,
            (Self::Digit(digit), Self::Other(letter))
            | (Self::Other(letter), Self::Digit(digit)) => {
                digit == '0' && ZEROS.contains(letter) || digit == '1' && ONES.contains(letter)
            }
            _ => self == other,
        }
    }
}

/// Whether OCR's `seen` is no news where the file names `named` beside a claim. Which digit stands
/// there is another claim's matter.
pub(super) fn is_alike(named: &str, seen: char) -> bool {
    signs(&seen.to_string()).into_iter().all(|seen| {
        let is_like = |sign: &Sign| sign.passes_for(seen) || sign.is_digit() && seen.is_digit();
        matches!(seen, Sign::Other(_)) || signs(named).iter().any(is_like)
    })
}

pub(super) fn agree(named: &str, seen: &str) -> bool {
    let (named, seen) = (weighed(named, false), weighed(seen, true));
    if named.len().max(seen.len()) > MAX_LENGTH {
        return false;
    }
    // For each start of `seen`, whether it agrees with what was taken of `named`.
    let mut fits = vec![true; seen.len() + 1];
    for (index, &(_, matters)) in seen.iter().enumerate() {
        fits[index + 1] = fits[index] && !matters;
    }
    for (sign, is_needed) in named {
        let before = fits.clone();
        fits[0] &= !is_needed;
        for (index, &(other, matters)) in seen.iter().enumerate() {
            fits[index + 1] = before[index] && sign.passes_for(other)
                || before[index + 1] && !is_needed
                || fits[index] && !matters;
        }
    }
    fits[seen.len()]
}

/// Without spaces, the marks that group thousands from above, and those that the readers add.
fn signs(text: &str) -> Vec<Sign> {
    // OCR drops a leader of dots.
    let text = text.strip_prefix("...").map_or(text, |rest| rest.trim_start_matches('.'));
    let is_idle = |letter: &char| letter.is_whitespace() || "'’‘`\"^_\\|".contains(*letter);
    let mut signs: Vec<Sign> =
        text.nfkc().filter(|letter| !is_idle(letter)).map(Sign::of).collect();
    // OCR does not count the dots or dashes of a leader.
    signs.dedup_by(|next, last| next == last && matches!(next, Sign::Mark | Sign::Minus));
    signs
}

/// The signs, each with whether the other text must have its like.
fn weighed(text: &str, is_seen: bool) -> Vec<(Sign, bool)> {
    let signs = signs(text);
    let weigh = |(index, &sign): (usize, &Sign)| {
        let before = index.checked_sub(1).map(|index| signs[index]);
        let after = signs.get(index + 1).copied();
        let [digit_before, digit_after] = [before, after].map(|at| at.is_some_and(Sign::is_digit));
        let [letter_before, letter_after] =
            [before, after].map(|at| at.is_some_and(Sign::is_letter));
        let matters = match sign {
            Sign::Digit(_) => true,
            Sign::Mark => digit_after && !letter_before,
            Sign::Minus => !(letter_before && letter_after),
            Sign::Bracket => digit_before || digit_after,
            // It may be a digit that OCR has misread.
            Sign::Other('A'..='Z' | 'a'..='z') if is_seen => digit_before || digit_after,
            Sign::Other(_) => digit_before && digit_after,
        };
        (sign, matters)
    };
    signs.iter().enumerate().map(weigh).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_in_letters_spaces_and_look_alikes_are_no_difference() {
        for (named, seen) in [
            ("1.234,50 €", "1,234.50C"),
            ("......12", "12"),
            ("1'234.50", "1 234.5O"),
            ("Total:120.00", "Tota1120.00"),
            ("DE89 3704 0044", "DE8937040044"),
            ("−12^50", "-1250"),
            ("１２０円", "120"),
            ("Kunden-Nr.12.", "KundenNr 12"),
            ("Tax......12", "Tax..12"),
        ] {
            assert!(agree(named, seen), "{named}");
        }
    }

    #[test]
    fn a_digit_a_mark_or_a_sign_is_a_difference_either_way() {
        for (one, other) in [
            ("120.00", "980.00"),
            ("120.00", "1120.00"),
            ("120.00", "12.000"),
            ("120.00", "12000"),
            ("120.00", "-120.00"),
            ("120.00", "120.00-"),
            ("120.00", "(120.00)"),
            ("€120.00", "9120.00"),
            ("$.50", "$50"),
            ("1/2", "12"),
            ("120", ""),
            ("١٢٠", "120"),
        ] {
            assert!(!agree(one, other) && !agree(other, one), "{one} {other}");
        }
        assert!(!agree("120.00", "l120.00"));
    }
}
