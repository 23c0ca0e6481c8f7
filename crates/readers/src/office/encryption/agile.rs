//! Agile encryption (MS-OFFCRYPTO 2.3.4.10), which Office has written since 2010.
//!
//! Its HMAC is not checked: the zip inside has a checksum for each part.

use super::ciphers::{AES_BLOCK, Hash, aes_cbc, binary};
use crate::office::xml::{self, Node};

/// Each is hashed with the password into the key of one value.
const VERIFIER_BLOCK: [u8; 8] = [0xfe, 0xa7, 0xd2, 0x76, 0x3b, 0x4b, 0x9e, 0x79];
const VERIFIER_HASH_BLOCK: [u8; 8] = [0xd7, 0xaa, 0x0f, 0x6d, 0x30, 0x61, 0x34, 0x4e];
const KEY_BLOCK: [u8; 8] = [0x14, 0x6e, 0x0b, 0xe7, 0xab, 0xac, 0xd0, 0xd6];
/// Fills up a key or a vector that is too short.
const PADDING: u8 = 0x36;
/// In bytes. Each has a vector of its own.
const SEGMENT: usize = 4096;

pub(super) struct Agile {
    pub(super) rounds: u32,
    /// How the package is encrypted.
    package: Cipher,
    /// How the values below are, with keys from the password.
    values: Cipher,
    verifier: Vec<u8>,
    verifier_hash: Vec<u8>,
    key: Vec<u8>,
}

struct Cipher {
    hash: Hash,
    salt: Vec<u8>,
    key_length: usize,
}

impl Cipher {
    fn parse(node: &Node) -> Option<Self> {
        let is_known = node.get("cipherAlgorithm") == Some("AES")
            && node.get("cipherChaining") == Some("ChainingModeCBC");
        let bits =
            node.number("keyBits").filter(|bits| is_known && matches!(bits, 128 | 192 | 256))?;
        let hash = Hash::named(node.get("hashAlgorithm")?)?;
        Some(Self { hash, salt: binary(node, "saltValue")?, key_length: bits as usize / 8 })
    }
}

impl Agile {
    pub(super) fn parse(description: &[u8]) -> Option<Self> {
        let root = xml::parse(str::from_utf8(description).ok()?).ok()?;
        // Others may hold the key for the owners of certificates.
        let is_by_password = |node: &&Node| node.get("spinCount").is_some();
        let values =
            root.below().filter(|node| node.name == "encryptedKey").find(is_by_password)?;
        Some(Self {
            rounds: values.get("spinCount")?.parse().ok()?,
            package: Cipher::parse(root.child("keyData")?)?,
            values: Cipher::parse(values)?,
            verifier: binary(values, "encryptedVerifierHashInput")?,
            verifier_hash: binary(values, "encryptedVerifierHashValue")?,
            key: binary(values, "encryptedKeyValue")?,
        })
    }

    /// The package's key, if this is the password.
    pub(super) fn key(&self, password: &str) -> Option<Vec<u8>> {
        let Cipher { hash, salt, key_length } = &self.values;
        let spun = hash.spun(salt, password, self.rounds);
        let decrypted = |value: &[u8], block: [u8; 8]| {
            let (key, mut value) = (fitted(hash.of(&[&spun, &block]), *key_length), value.to_vec());
            aes_cbc(&key, &fitted(salt.clone(), AES_BLOCK), &mut value).map(|()| value)
        };
        let verifier = fitted(decrypted(&self.verifier, VERIFIER_BLOCK)?, salt.len());
        let stated = decrypted(&self.verifier_hash, VERIFIER_HASH_BLOCK)?;
        let key = fitted(decrypted(&self.key, KEY_BLOCK)?, self.package.key_length);
        stated.starts_with(&hash.of(&[&verifier])).then_some(key)
    }

    pub(super) fn decrypt(&self, key: &[u8], package: &mut [u8]) -> Option<()> {
        (0u32..).zip(package.chunks_mut(SEGMENT)).try_for_each(|(number, segment)| {
            let vector = self.package.hash.of(&[&self.package.salt, &number.to_le_bytes()]);
            aes_cbc(key, &fitted(vector, AES_BLOCK), segment)
        })
    }
}

fn fitted(mut bytes: Vec<u8>, length: usize) -> Vec<u8> {
    bytes.resize(length, PADDING);
    bytes
}
