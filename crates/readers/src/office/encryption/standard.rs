//! Standard encryption (MS-OFFCRYPTO 2.3.4.5), which Office 2007 and LibreOffice write.

use std::ops::RangeInclusive;

use super::ciphers::{Hash, aes_ecb};
use crate::little_endian::AtOffset;

pub(super) const ROUNDS: u32 = 50_000;
const MINOR_VERSION: u16 = 2;
const HEADER_SIZE_AT: usize = 8;
const HEADER_AT: usize = 12;
/// In the header.
const ALGORITHM_AT: usize = 8;
const KEY_BITS_AT: usize = 16;
const AES: RangeInclusive<u32> = 0x660e..=0x6610;
/// What the two halves of a key are derived with.
const PADS: [u8; 2] = [0x36, 0x5c];
const SHA1_BLOCK: usize = 64;

/// The description of a key, which CryptoAPI's RC4 has too.
pub(super) struct Header<'a> {
    algorithm: u32,
    pub(super) key_bits: usize,
    pub(super) salt: &'a [u8],
    /// Random bytes and then their hash, encrypted.
    pub(super) verifier: Vec<u8>,
}

impl<'a> Header<'a> {
    pub(super) fn parse(info: &'a [u8]) -> Option<Self> {
        info.u16(2).filter(|&minor| minor == MINOR_VERSION)?;
        let size = info.size(HEADER_SIZE_AT)?;
        let (header, rest) = info.get(HEADER_AT..)?.split_at_checked(size)?;
        // The salt and the hash each follow their size.
        let (salt, rest) = rest.get(4..)?.split_at_checked(16)?;
        let (random, rest) = rest.split_at_checked(16)?;
        Some(Self {
            algorithm: header.u32(ALGORITHM_AT)?,
            key_bits: header.size(KEY_BITS_AT)?,
            salt,
            verifier: random.iter().chain(rest.iter().skip(4).take(32)).copied().collect(),
        })
    }
}

/// Whether a verifier was decrypted with the right key.
pub(super) fn is_verified(verifier: &[u8], hash: Hash) -> bool {
    let parts = verifier.split_at_checked(16);
    parts.is_some_and(|(random, stated)| stated.starts_with(&hash.of(&[random])))
}

pub(super) struct Standard<'a>(Header<'a>);

impl<'a> Standard<'a> {
    pub(super) fn parse(info: &'a [u8]) -> Option<Self> {
        Header::parse(info).filter(|header| AES.contains(&header.algorithm)).map(Self)
    }

    /// The package's key, if this is the password.
    pub(super) fn key(&self, password: &str) -> Option<Vec<u8>> {
        let spun = Hash::Sha1.spun(self.0.salt, password, ROUNDS);
        let mut block = Hash::Sha1.of(&[&spun, &0u32.to_le_bytes()]);
        block.resize(SHA1_BLOCK, 0);
        let half = |pad: u8| Hash::Sha1.of(&[&Vec::from_iter(block.iter().map(|byte| byte ^ pad))]);
        let key = PADS.map(half).concat().get(..self.0.key_bits / 8)?.to_vec();
        let mut verifier = self.0.verifier.clone();
        aes_ecb(&key, &mut verifier)?;
        is_verified(&verifier, Hash::Sha1).then_some(key)
    }
}
