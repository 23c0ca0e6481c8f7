//! RC4 as Office 97 uses it (MS-OFFCRYPTO 2.3.6), and as later versions do with CryptoAPI (2.3.5).

use document::Fault;
use rc4::{KeyInit, Rc4, StreamCipher};

use super::ciphers::Hash;
use super::standard::{Header, is_verified};
use super::{unlock, utf16};
use crate::reading::Reading;

const OFFICE_97_VERSION: &[u8] = &[1, 0, 1, 0];
/// Some programs cut a password to so many letters in that scheme.
const OFFICE_97_LETTERS: usize = 15;
/// In bytes: the 40 bits that could once be exported.
const SHORT_KEY: usize = 5;
const FULL_KEY: usize = 16;

/// What the keys of a stream's blocks are derived from.
pub(super) struct Key {
    hash: Hash,
    secret: Vec<u8>,
    length: usize,
}

impl Key {
    /// Tries the passwords on the description of a key, which starts with its version.
    pub(super) fn find(
        info: &[u8],
        built_in: Option<&str>,
        reading: &mut Reading,
    ) -> Result<Self, Fault> {
        unlock(reading, built_in, 1, |password| {
            if let Some(fields) = info.strip_prefix(OFFICE_97_VERSION) {
                let (salt, verifier) = (fields.get(..16)?, fields.get(16..48)?);
                let cut = String::from_iter(password.chars().take(OFFICE_97_LETTERS));
                let key = |password| Self::office_97(salt, password).verified(verifier);
                return key(password).or_else(|| key(&cut));
            }
            let header = Header::parse(info)?;
            Self::crypto_api(header.salt, header.key_bits, password).verified(&header.verifier)
        })
    }

    fn verified(self, verifier: &[u8]) -> Option<Self> {
        let mut verifier = verifier.to_vec();
        self.decrypt_block(0, &mut verifier);
        is_verified(&verifier, self.hash).then_some(self)
    }

    fn office_97(salt: &[u8], password: &str) -> Self {
        let hashed = Hash::Md5.of(&[&utf16(password)]);
        let mut secret = Hash::Md5.of(&[&[&hashed[..SHORT_KEY], salt].concat().repeat(16)]);
        secret.truncate(SHORT_KEY);
        Self { hash: Hash::Md5, secret, length: FULL_KEY }
    }

    pub(super) fn crypto_api(salt: &[u8], bits: usize, password: &str) -> Self {
        let secret = Hash::Sha1.spun(salt, password, 0);
        Self { hash: Hash::Sha1, secret, length: (bits / 8).clamp(SHORT_KEY, FULL_KEY) }
    }

    /// Decrypts the start of the block with this number.
    pub(super) fn decrypt_block(&self, number: u32, bytes: &mut [u8]) {
        let mut key = self.hash.of(&[&self.secret, &number.to_le_bytes()]);
        key.truncate(self.length);
        if self.length == SHORT_KEY {
            key.resize(FULL_KEY, 0);
        }
        Rc4::new_from_slice(&key)
            .expect("RC4 takes a key of 1 to 256 bytes")
            .apply_keystream(bytes);
    }

    /// Decrypts a whole stream, whose key changes after every `block` bytes.
    pub(super) fn decrypt(&self, stream: &mut [u8], block: usize) {
        for (number, bytes) in (0..).zip(stream.chunks_mut(block)) {
            self.decrypt_block(number, bytes);
        }
    }
}
