//! NKeys and the JWTs that they issue, as `nsc` would make them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use data_encoding::BASE32_NOPAD;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};

pub struct Nkey {
    pub seed: String,
    pub public: String,
    pair: Ed25519KeyPair,
}

/// In base32, with its CRC-16.
fn spell(prefix: &[u8], key: &[u8]) -> String {
    let mut bytes = [prefix, key].concat();
    let mut sum = 0_u16;
    for bit in bytes.iter().flat_map(|byte| (0..8).rev().map(move |at| byte >> at & 1)) {
        sum = (sum << 1) ^ if sum >> 15 == u16::from(bit) { 0 } else { 0x1021 };
    }
    bytes.extend(sum.to_le_bytes());
    BASE32_NOPAD.encode(&bytes)
}

impl Nkey {
    /// `kind` is `O`, `A` or `U`: an operator, an account or a user. Each `number` gives another key.
    pub fn new(kind: char, number: u8) -> Self {
        let (kind, raw) = (kind as u8 - b'A', [number; 32]);
        let pair = Ed25519KeyPair::from_seed_unchecked(&raw).unwrap();
        let seed = spell(&[(b'S' - b'A') << 3 | kind >> 2, kind << 6], &raw);
        Self { seed, public: spell(&[kind << 3], pair.public_key().as_ref()), pair }
    }

    pub fn issue(&self, to: &Self, mut claims: Value) -> String {
        claims["version"] = 2.into();
        let head = json!({"typ": "JWT", "alg": "ed25519-nkey"});
        let body = json!({"iat": 1, "iss": self.public, "sub": to.public, "nats": claims});
        let text = [head, body].map(|it| BASE64_URL_SAFE_NO_PAD.encode(it.to_string())).join(".");
        format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(self.pair.sign(text.as_bytes())))
    }

    /// The text of a `.creds` file.
    pub fn creds(&self, jwt: &str) -> String {
        format!(
            "-----BEGIN NATS USER JWT-----\n{jwt}\n------END NATS USER JWT------\n\n\
             ***** IMPORTANT *****\nNKEY Seed printed below can be used to sign and prove identity.\n\n\
             -----BEGIN USER NKEY SEED-----\n{}\n------END USER NKEY SEED------\n\n*****\n",
            self.seed
        )
    }
}
