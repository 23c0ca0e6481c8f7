//! Removes secrets from what a peer sends back: plain, JSON-escaped, percent-encoded or in base64.
//!
//! This stops a peer that echoes a key by accident, or is provoked into it. One that means to
//! leak its own key can always find another encoding.

use std::cell::LazyCell;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use ipc::keep::SECRET_MARK;
use zeroize::Zeroizing;

use crate::secret::Secret;

/// How much of a rejected key counts as quoting it.
const PART: usize = 8;
const SHORTEST_KEY: usize = 6;
const LONGEST_PLACEHOLDER: usize = 12;

type Needle = Zeroizing<Vec<u8>>;

/// Local servers ask for a word such as `EMPTY`, `anything` or `not-needed`. It guards nothing, and
/// honest replies hold it too.
fn is_placeholder(secret: &str) -> bool {
    let rest = secret.as_bytes().get(1..).unwrap_or_default();
    let is_all = |kind: fn(&u8) -> bool| rest.iter().all(|byte| kind(byte) || b"-_".contains(byte));
    let is_word = is_all(u8::is_ascii_lowercase) || is_all(u8::is_ascii_uppercase);
    secret.len() < SHORTEST_KEY
        || secret.len() <= LONGEST_PLACEHOLDER && is_word
        || "1234567890".starts_with(secret)
}

/// The ways to write a secret that honest text does not have.
fn spellings(secret: &str) -> Vec<Needle> {
    if secret == "token" {
        return Vec::new();
    } else if is_placeholder(secret) {
        return vec![["Bearer ", secret].concat().into_bytes().into()];
    }
    let mut all = vec![secret.as_bytes().to_vec().into()];
    // Base64 has three forms, by where the secret starts within a group of three bytes.
    for skip in 0..3 {
        let whole_groups = secret.as_bytes()[skip..].as_chunks::<3>().0.as_flattened();
        let forms = [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| engine.encode(whole_groups));
        all.extend(forms.map(|form| form.into_bytes().into()));
    }
    all.dedup();
    all
}

/// A model's answer without its key, or `None` if it may pass as it is. A key that the question
/// held passes: whoever wrote that has it, and a mark would only tell them so.
pub(crate) fn reply(body: &[u8], key: &Secret, question: &[u8]) -> Option<Vec<u8>> {
    let needles = spellings(key.expose());
    let needles = || needles.iter().map(|needle| &needle[..]);
    let found = find(body, needles());
    // A model easily joins a key that was written with gaps, or in other capitals.
    let bare = |text: &[u8]| {
        Needle::new(
            text.iter()
                .filter(|it| it.is_ascii_alphanumeric())
                .map(u8::to_ascii_lowercase)
                .collect(),
        )
    };
    let was_asked = || {
        let (question, key) = (bare(&unescape(question, |_| ())), bare(key.expose().as_bytes()));
        !key.is_empty() && memchr::memmem::find(&question, &key).is_some()
    };
    (!found.is_empty() && find(question, needles()).is_empty() && !was_asked())
        .then(|| mark(body, found))
}

/// An error's text, which only the operator gets to read. `refused` is a key that the peer
/// rejected, and may therefore quote in part.
pub(crate) fn error<'a>(
    body: &[u8],
    secrets: impl Iterator<Item = &'a Secret>,
    refused: Option<&Secret>,
) -> Vec<u8> {
    let secrets = Vec::from_iter(secrets.map(Secret::expose));
    let spelt = Vec::from_iter(secrets.iter().flat_map(|secret| spellings(secret)));
    let whole =
        spelt.iter().map(|needle| &needle[..]).chain(secrets.iter().map(|it| it.as_bytes()));
    let parts = refused.into_iter().flat_map(|secret| secret.expose().as_bytes().windows(PART));
    mark(body, find(body, whole.chain(parts)))
}

fn find<'a>(body: &[u8], needles: impl Iterator<Item = &'a [u8]>) -> Vec<Range<usize>> {
    let plain = unescape(body, |_| ());
    // Four bytes for each of the body's, so they are worked out only once something is found.
    let starts = LazyCell::new(|| {
        let mut starts = Vec::new();
        unescape(body, |at| starts.push(at as u32));
        starts
    });
    let mut found: Vec<Range<usize>> = Vec::new();
    for needle in needles {
        found.extend(memchr::memmem::find_iter(body, needle).map(|at| at..at + needle.len()));
        let needle = unescape(needle, |_| ());
        if plain.len() < body.len() && !needle.is_empty() {
            let matches = memchr::memmem::find_iter(&plain, &needle);
            found.extend(matches.map(|at| starts[at] as usize..starts[at + needle.len()] as usize));
        }
    }
    found
}

fn mark(body: &[u8], mut found: Vec<Range<usize>>) -> Vec<u8> {
    found.sort_unstable_by_key(|range| range.start);
    let (mut out, mut done) = (Vec::with_capacity(body.len()), 0);
    for range in found {
        if range.start >= done {
            out.extend([&body[done..range.start], SECRET_MARK.as_bytes()].into_iter().flatten());
        }
        done = done.max(range.end);
    }
    out.extend(&body[done..]);
    out
}

/// `bytes` without backslashes and with `\u00XX` and `%XX` decoded. `starts_at` hears where each
/// byte of that starts, and then the end. Any run of backslashes counts as one, since replies hold JSON inside JSON.
fn unescape(bytes: &[u8], mut starts_at: impl FnMut(usize)) -> Needle {
    let hex = |high: u8, low: u8| {
        let digit = |byte| char::from(byte).to_digit(16);
        Some((digit(high)? * 16 + digit(low)?) as u8)
    };
    let mut plain = Vec::with_capacity(bytes.len());
    let mut at = 0;
    loop {
        let start = at;
        let backslashes = bytes[at..].iter().take_while(|&&byte| byte == b'\\').count();
        at += backslashes;
        let decoded = match bytes[at..] {
            [] => {
                starts_at(start);
                return plain.into();
            }
            [b'u', b'0', b'0', high, low, ..] if backslashes > 0 => hex(high, low).zip(Some(5)),
            [b'%', high, low, ..] => hex(high, low).zip(Some(3)),
            _ => None,
        };
        let (byte, length) = decoded.unwrap_or((bytes[at], 1));
        if byte != b'\\' {
            starts_at(start);
            plain.push(byte);
        }
        at += length;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const KEY: &str = "decoy/Key+0123456789abcdef";

    fn secret(text: &str) -> Secret {
        Secret::parse(text.as_bytes()).unwrap()
    }

    fn cleaned(key: &str, body: &str) -> String {
        reply(body.as_bytes(), &secret(key), b"")
            .map_or(body.into(), |it| String::from_utf8(it).unwrap())
    }

    /// Promise S1.
    #[test]
    fn each_spelling_of_a_secret_is_removed_and_nothing_else() {
        for spelling in [
            KEY,
            r"decoy\/Key\u002B0123456789abcdef",
            r"\\u0064ecoy\\\/Key+0123456789abcdef",
            "decoy%2FKey%2b0123456789abcdef",
        ] {
            assert_eq!(
                cleaned(KEY, &format!(r#"{{"a\n": "<{spelling}>"}}"#)),
                r#"{"a\n": "<[secret]>"}"#
            );
        }
        for before in ["", "x", "xy"] {
            let encoded = STANDARD_NO_PAD.encode(format!("{before}{KEY}"));
            assert!(cleaned(KEY, &encoded).len() <= SECRET_MARK.len() + 8, "{before:?}");
        }
        let near_miss = &KEY[..KEY.len() - 1];
        assert_eq!(cleaned(KEY, near_miss), near_miss);
    }

    /// Promise S1.
    #[test]
    fn a_rejected_key_is_removed_even_in_part() {
        let key = secret(KEY);
        let cleaned = error(b"bad key decoy/Key+012...", [&key].into_iter(), Some(&key));
        assert_eq!(cleaned, b"bad key [secret]...");
    }

    /// Promise S6.
    #[test]
    fn a_right_guess_comes_back_as_a_wrong_one_does() {
        for guess in [
            KEY.into(),
            STANDARD_NO_PAD.encode(KEY),
            KEY.replace('/', "%2F"),
            KEY.replace('e', " E "),
        ] {
            assert_eq!(reply(KEY.as_bytes(), &secret(KEY), guess.as_bytes()), None, "{guess}");
        }
    }

    #[test]
    fn a_placeholder_key_does_not_damage_a_reply() {
        assert_eq!(cleaned("x", r#"{"text": "Bearer x"}"#), r#"{"text": "[secret]"}"#);
        let honest = "cannot buy anything online for 12345678; not-needed";
        for key in ["anything", "12345678", "not-needed", "buy"] {
            assert_eq!(cleaned(key, honest), honest);
        }
        assert_eq!(cleaned("token", "a Bearer token"), "a Bearer token");
        for key in ["hunter2x", "QzXvKpLmWrTy", "839201748392", "sk-1234"] {
            assert_eq!(cleaned(key, &format!("a {key}")), "a [secret]");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        /// Promise S1.
        #[test]
        fn no_secret_survives_json_inside_json(key in "[!-~]{13,40}", before in "[ -~]{0,9}", after in "[ -~]{0,9}") {
            let mut body = format!("{before} {key} {after}");
            let mut spelled = key.clone();
            for _ in 0..3 {
                prop_assert!(!cleaned(&key, &body).contains(&spelled));
                body = serde_json::to_string(&body).unwrap();
                spelled = spelled.replace('\\', r"\\").replace('"', "\\\"");
            }
        }
    }
}
