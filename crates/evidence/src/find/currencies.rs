//! Finding a currency's code, which a document mostly writes as a sign.

use super::letters::{is_digit, joins};
use super::{Certainty, Match, locales};

/// `None` if this is no currency's code. A sign counts unless the text names another currency that has it,
/// as `AUD` and `AU $` do.
pub(super) fn find(text: &str, code: &str) -> Option<Vec<Match>> {
    let signs = Vec::from_iter(locales::currency_signs(code));
    let first = signs.first()?;
    let mut places = standing_alone(text, code);
    // `US$`, `CA$` and `A$`.
    for letters in [&code[..2], &code[..1]].into_iter().filter(|_| *first == "$") {
        places.extend(standing_alone(text, &format!("{letters}$")));
    }
    for sign in signs.iter().filter(|_| places.is_empty()).collect::<Vec<_>>() {
        let is_named = |other: &str| {
            let names = [other, &format!("{} {sign}", &other[..2])];
            other != code && names.iter().any(|name| !standing_alone(text, name).is_empty())
        };
        let is_taken = locales::currency_codes(sign).any(is_named);
        let is_by_digits = |place: &Match| {
            text[..place.range.start].trim_end_matches(' ').ends_with(is_digit)
                || text[place.range.end..].trim_start_matches([' ', '.']).starts_with(is_digit)
        };
        let is_meant = |place: &Match| {
            !is_taken && (!sign.contains(char::is_alphabetic) || is_by_digits(place))
        };
        places.extend(standing_alone(text, sign).into_iter().filter(is_meant));
    }
    Some(places)
}

/// Where no letter touches it.
fn standing_alone(text: &str, word: &str) -> Vec<Match> {
    let is_letter = |letter: char| joins(letter) && !is_digit(letter);
    let all = text.match_indices(word).map(|(start, _)| start..start + word.len());
    let alone = all.filter(|at| {
        !text[..at.start].ends_with(is_letter) && !text[at.end..].starts_with(is_letter)
    });
    alone.map(|range| Match::new(range, Certainty::Sure)).collect()
}
