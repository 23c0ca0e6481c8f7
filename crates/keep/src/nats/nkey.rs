//! A user's NKey: an Ed25519 key, from a bare seed or from a `.creds` file with its JWT.

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use rustls::SignatureScheme;
use rustls::crypto::ring::sign::any_eddsa_type;
use rustls::sign::SigningKey;
use zeroize::Zeroizing;

const BASE32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const SEED_LENGTH: usize = 58;
/// The first byte of a user's public key, which base32 spells `U`.
const USER: u8 = 20 << 3;
/// What PKCS #8 puts before an Ed25519 seed (RFC 8410).
const PKCS8: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

#[derive(Clone)]
pub(crate) struct Nkey {
    key: Arc<dyn SigningKey>,
    /// The field of `CONNECT` that says who signs, and its value.
    pub(super) identity: (&'static str, Zeroizing<String>),
}

impl Nkey {
    /// The seed in `text` and its key, or `None` for a password or a token.
    pub(crate) fn find(text: &str) -> Result<Option<(&str, Self)>, &'static str> {
        let after = |title: &str| {
            let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            lines.find(|line| line.starts_with("---") && line.contains(title))?;
            lines.next()
        };
        let jwt = after("BEGIN NATS USER JWT");
        let seed = match after("NKEY SEED") {
            Some(seed) => seed,
            None if jwt.is_some() => return Err("has a JWT but no NKey seed"),
            None if looks_like_seed(text) => text,
            None => return Ok(None),
        };
        let bytes = decode(seed).filter(|_| looks_like_seed(seed));
        let bytes = bytes
            .filter(|bytes| bytes.len() == 36 && bytes[34..] == checksum(&bytes[..34]))
            .ok_or("has a damaged NKey seed")?;
        if !seed.starts_with("SU") {
            return Err("has the NKey seed of an account or an operator; use a user's");
        }
        let der = Zeroizing::new([PKCS8, &bytes[2..34]].concat());
        let key = any_eddsa_type(&der[..].into()).map_err(|_| "has an unusable NKey seed")?;
        let identity = match jwt {
            Some(jwt) => ("jwt", jwt.to_owned().into()),
            None => ("nkey", public(&*key).ok_or("has an unusable NKey seed")?.into()),
        };
        Ok(Some((seed, Self { key, identity })))
    }

    /// The answer to a server's challenge.
    pub(super) fn sign(&self, nonce: Option<&str>) -> io::Result<String> {
        let nonce = nonce
            .ok_or_else(|| io::Error::other("the secret is an NKey, and the server takes none"))?;
        let signer = self.key.choose_scheme(&[SignatureScheme::ED25519]);
        // A server must not get a document signed.
        let signature = signer.filter(|_| !nonce.starts_with('{'));
        let signature = signature.and_then(|signer| signer.sign(nonce.as_bytes()).ok());
        signature
            .map(|signature| BASE64_URL_SAFE_NO_PAD.encode(signature))
            .ok_or_else(|| io::Error::other("the server's nonce cannot be signed"))
    }
}

/// Wide enough for a seed with a slip in it, which must not leave as a token.
fn looks_like_seed(word: &str) -> bool {
    word.len().abs_diff(SEED_LENGTH) <= 2
        && ["SU", "SA", "SO"].iter().any(|start| word.starts_with(start))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn public(key: &dyn SigningKey) -> Option<String> {
    let mut bytes = [&[USER][..], key.public_key()?.last_chunk::<32>()?].concat();
    bytes.extend(checksum(&bytes));
    let digits = regroup(bytes.into_iter(), 8, 5);
    Some(digits.iter().map(|&digit| char::from(BASE32[usize::from(digit)])).collect())
}

fn decode(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    let digit = |letter| BASE32.iter().position(|&it| it == letter).map(|at| at as u8);
    let is_base32 = text.bytes().all(|letter| digit(letter).is_some());
    is_base32.then(|| regroup(text.bytes().filter_map(digit), 5, 8))
}

/// From groups of `from` bits to groups of `to`. Bits that are left over are dropped.
fn regroup(groups: impl Iterator<Item = u8>, from: u32, to: u32) -> Zeroizing<Vec<u8>> {
    let (mut out, mut bits, mut count) = (Zeroizing::new(Vec::with_capacity(64)), 0_u32, 0);
    for group in groups {
        (bits, count) = (bits << from | u32::from(group), count + from);
        while count >= to {
            count -= to;
            out.push((bits >> count & ((1 << to) - 1)) as u8);
        }
    }
    out
}

/// CRC-16/XMODEM, low byte first.
fn checksum(bytes: &[u8]) -> [u8; 2] {
    let step = |sum: u16, _| if sum & 0x8000 == 0 { sum << 1 } else { sum << 1 ^ 0x1021 };
    bytes.iter().fold(0, |sum, &byte| (0..8).fold(sum ^ u16::from(byte) << 8, step)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `kind` is the second letter's place in the alphabet.
    fn seed(kind: u8) -> String {
        let mut bytes = [&[18 << 3 | kind >> 2, kind << 6][..], &[7; 32]].concat();
        bytes.extend(checksum(&bytes));
        let digits = regroup(bytes.into_iter().chain([0]), 8, 5);
        digits[..SEED_LENGTH].iter().map(|&it| char::from(BASE32[usize::from(it)])).collect()
    }

    #[test]
    fn a_seed_is_used_whole_or_refused_and_never_taken_for_a_token() {
        let find = |text: &str| Nkey::find(text).map(|it| it.map(|(_, key)| key.identity.0));
        let (user, jwt) = (seed(20), "-----BEGIN NATS USER JWT-----\r\na.b.c\r\n");
        let creds = format!("{jwt}\r\n-----BEGIN USER NKEY SEED-----\r\n{user}\r\n");
        assert_eq!(
            [find(&user), find(&creds), find("SUPER-token")],
            [Ok(Some("nkey")), Ok(Some("jwt")), Ok(None)]
        );
        for (text, cause) in [
            (&*user.replacen('A', "B", 1), "damaged"),
            (&user.replacen('A', "0", 1), "damaged"),
            (&user[..57], "damaged"),
            (&seed(0), "an account"),
            (jwt, "no NKey seed"),
        ] {
            assert!(find(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn only_a_nonce_is_signed() {
        let (_, key) = Nkey::find(&seed(20)).unwrap().unwrap();
        let signed = [Some("abc"), Some("{}"), None].map(|nonce| key.sign(nonce).is_ok());
        assert_eq!(signed, [true, false, false]);
    }
}
