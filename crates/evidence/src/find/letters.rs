//! Characters, as far as they matter for what a value says.

use unicode_normalization::char::decompose_compatible;

/// The zeros of the Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
const ZEROS: [char; 6] = ['\u{660}', '\u{6f0}', '\u{966}', '\u{9e6}', '\u{e50}', '\u{ff10}'];
/// What the readers write for a line's end inside a table's cell.
pub(super) const CELL_BREAK: &str = "<br>";

/// The ASCII digit for a digit of any script.
pub(super) fn digit(letter: char) -> Option<char> {
    if letter.is_ascii() {
        return letter.is_ascii_digit().then_some(letter);
    }
    ZEROS.iter().find_map(|&zero| char::from_digit(u32::from(letter).checked_sub(zero.into())?, 10))
}

pub(super) fn is_digit(letter: char) -> bool {
    digit(letter).is_some()
}

pub(super) fn is_minus(sign: char) -> bool {
    matches!(sign, '-' | '\u{2010}'..='\u{2013}' | '\u{2212}' | '\u{ff0d}')
}

/// Unicode's general category Sc, for the scripts of invoices.
pub(super) fn is_currency(sign: char) -> bool {
    matches!(sign, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20c0}' | '＄' | '￠' | '￡' | '￥' | '￦')
}

/// Whether it belongs to a script whose words have no spaces between them, or whose particles join them.
pub(super) fn runs_on(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}')
}

/// Whether it continues a word or a number that it touches.
pub(super) fn joins(letter: char) -> bool {
    letter.is_alphanumeric() && !runs_on(letter)
}

/// Gives the letters, digits and currency signs of a character, in lower case and without accents.
pub(super) fn fold(letter: char, out: &mut String) {
    match letter {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '$' => out.push(letter.to_ascii_lowercase()),
        // The trade mark signs would unfold to letters.
        '\0'..='\x7f' | '™' | '℠' => {}
        'ß' | 'ẞ' => out.push_str("ss"),
        'ς' => out.push('σ'),
        'ı' => out.push('i'),
        _ => decompose_compatible(letter, |part| {
            let is_voicing = matches!(part, '\u{3099}' | '\u{309a}');
            if part.is_alphanumeric() || is_currency(part) || is_voicing {
                out.extend(digit(part).unwrap_or(part).to_lowercase());
            }
        }),
    }
}

pub(super) fn folded(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|letter| fold(letter, &mut out));
    out
}
