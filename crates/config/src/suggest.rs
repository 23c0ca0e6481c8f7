//! What to say about a word that is not known.

/// The candidate that `word` is most likely a slip for, if any is close.
pub fn nearest<'a, S: AsRef<str> + ?Sized + 'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a S>,
) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace('-', "_");
    let word = fold(word);
    let length = word.chars().count();
    let score = |candidate: &'a str| {
        let folded = fold(candidate);
        let other_length = folded.chars().count();
        // Also keeps the quadratic comparison away from very long words.
        if length > 2 * other_length + 1 {
            return None;
        }
        let distance = strsim::osa_distance(&word, &folded);
        let shorter = length.min(other_length);
        let is_slip = distance <= (length / 3).max(1) && distance < shorter;
        let is_prefix = shorter >= 3 && (folded.starts_with(&word) || word.starts_with(&folded));
        (is_slip || is_prefix).then_some((distance, candidate))
    };
    let close = candidates.into_iter().map(AsRef::as_ref).filter_map(score);
    close.min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// The fix for an unknown `word`.
pub(crate) fn hint(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("expected one of: {}", untrusted::line(&known.join(", "))),
    }
}

/// A word that was not understood, unless it could be a secret pasted in the wrong place.
pub(crate) fn echo(word: &str) -> String {
    let is_random = word.len() >= 16 && word.contains(|c: char| c.is_ascii_digit());
    if is_random || word.len() > 32 || word.starts_with("sk-") {
        "(not shown)".into()
    } else {
        untrusted::line(word)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_word_is_suggested() {
        let known = ["memory", "time", "tmp", "max_input", "x"];
        for (word, expected) in [
            ("memroy", Some("memory")),
            ("mem", Some("memory")),
            ("timeout", Some("time")),
            ("MAX-INPUT", Some("max_input")),
            ("network", None),
            ("y", None),
            ("", None),
        ] {
            assert_eq!(nearest(word, known), expected, "{word}");
        }
        assert_eq!(nearest("fats", &["fast".to_owned()]), Some("fast"));
    }
}
