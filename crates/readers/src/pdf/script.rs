//! From the characters that glyphs stand for to those that a person would type.

use unicode_normalization::UnicodeNormalization;

/// Stands for a glyph whose font does not say what it means.
pub(super) const UNKNOWN: &str = "\u{fffd}";

/// A string outside the page's drawing instructions.
pub(super) fn decode(bytes: &[u8]) -> String {
    if let Some((encoding, mark)) = encoding_rs::Encoding::for_bom(bytes) {
        return encoding.decode_without_bom_handling(&bytes[mark..]).0.into();
    }
    // Where PDFDocEncoding is not Latin-1.
    let from_0x80 = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";
    let special = |byte: u8| from_0x80.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|&byte| special(byte).unwrap_or(byte.into())).collect()
}

pub(super) fn spell(text: &str, into: &mut String) {
    for letter in text.chars() {
        match letter {
            ' '..='~' => into.push(letter),
            // It was drawn, so it is no longer soft.
            '\u{ad}' => into.push('-'),
            // The glyphs stand in the order that they show in, whatever these would make of it.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            '\u{200b}' | '\u{feff}' => {}
            // Radicals that share a glyph with an ideograph; ligatures; Arabic letters' forms.
            '\u{2f00}'..='\u{2fd5}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' => {
                into.extend([letter].into_iter().nfkc());
            }
            _ if letter.is_whitespace() => into.push(' '),
            _ if letter.is_control() => into.push_str(UNKNOWN),
            _ => into.push(letter),
        }
    }
}

pub(super) fn is_symbol(letter: char) -> bool {
    matches!(letter, '\u{2580}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{e000}'..='\u{f8ff}')
}

/// The letter with an accent that was drawn over it as a glyph of its own, as TeX does.
pub(super) fn accented(letter: &str, accent: &str) -> Option<String> {
    let mut marks = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}\u{328}".chars();
    let mark = marks.nth("`´ˆ˜¯˘˙¨˚˝ˇ¸˛".chars().position(|it| accent.chars().eq([it]))?)?;
    let letter = if letter == "ı" { "i" } else { letter };
    letter.starts_with(char::is_alphabetic).then(|| letter.chars().chain([mark]).nfc().collect())
}
