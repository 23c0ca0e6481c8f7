//! Removes secrets from what a peer sends back: plain, JSON-escaped, percent-encoded or in base64.
//!
//! This stops a peer that echoes a key by accident, or is provoked into it. One that means to
//! leak its own key can always find another encoding.

use std::cell::LazyCell;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use zeroize::Zeroizing;

use crate::secret::Secret;

const MARK: &[u8] = b"[secret]";

/// A shorter secret, like the `EMPTY` that local servers ask for, also occurs in honest replies.
/// In a successful answer it is removed only as part of its header.
const SHORTEST: usize = 8;

type Needle = Zeroizing<Vec<u8>>;

#[derive(Default)]
pub(crate) struct Redactor {
    everywhere: Vec<Needle>,
    in_errors: Vec<Needle>,
}

impl Redactor {
    pub(crate) fn new<'a>(secrets: impl Iterator<Item = &'a Secret>) -> Self {
        let mut redactor = Self::default();
        for secret in secrets.map(Secret::expose) {
            if secret.len() < SHORTEST {
                redactor.everywhere.push(format!("Bearer {secret}").into_bytes().into());
                redactor.in_errors.push(secret.as_bytes().to_vec().into());
                continue;
            }
            redactor.everywhere.push(secret.as_bytes().to_vec().into());
            // Base64 has three forms, by where the secret starts within a group of three bytes.
            for skip in 0..3 {
                let whole_groups = secret.as_bytes()[skip..].as_chunks::<3>().0.as_flattened();
                let forms =
                    [STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| engine.encode(whole_groups));
                redactor.everywhere.extend(forms.map(|form| form.into_bytes().into()));
            }
        }
        redactor.everywhere.dedup();
        redactor
    }

    pub(crate) fn success(&self, body: &[u8]) -> Vec<u8> {
        remove(body, self.everywhere.iter().map(|needle| &needle[..]))
    }

    /// `refused` is a key that the peer rejected, and may therefore quote in part. Parts are looked
    /// for nowhere else: where a stranger's text is echoed, the marks would confirm guesses.
    pub(crate) fn error(&self, body: &[u8], refused: Option<&Secret>) -> Vec<u8> {
        let whole = self.everywhere.iter().chain(&self.in_errors).map(|needle| &needle[..]);
        let parts =
            refused.into_iter().flat_map(|secret| secret.expose().as_bytes().windows(SHORTEST));
        remove(body, whole.chain(parts))
    }
}

fn remove<'a>(body: &[u8], needles: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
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
    found.sort_unstable_by_key(|range| range.start);
    let (mut out, mut done) = (Vec::with_capacity(body.len()), 0);
    for range in found {
        if range.start >= done {
            out.extend([&body[done..range.start], MARK].into_iter().flatten());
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
        String::from_utf8(Redactor::new([&secret(key)].into_iter()).success(body.as_bytes()))
            .unwrap()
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
            assert!(cleaned(KEY, &encoded).len() <= MARK.len() + 8, "{before:?}");
        }
        let near_miss = &KEY[..KEY.len() - 1];
        assert_eq!(cleaned(KEY, near_miss), near_miss);
    }

    /// Promise S1.
    #[test]
    fn a_rejected_key_is_removed_even_in_part() {
        let key = secret(KEY);
        let redactor = Redactor::new([&key].into_iter());
        assert_eq!(redactor.error(b"bad key decoy/Key+012...", Some(&key)), b"bad key [secret]...");
    }

    #[test]
    fn a_placeholder_key_does_not_damage_a_reply() {
        assert_eq!(cleaned("x", r#"{"text": "Bearer x"}"#), r#"{"text": "[secret]"}"#);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        /// Promise S1.
        #[test]
        fn no_secret_survives_json_inside_json(key in "[!-~]{8,40}", before in "[ -~]{0,9}", after in "[ -~]{0,9}") {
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
