//! The hashes and ciphers that a file may name, chosen when it is read.

use aes::cipher::consts::U16;
use aes::cipher::{Array, BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::utf16;
use crate::office::xml::Node;

pub(super) const AES_BLOCK: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Hash {
    Md5,
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

impl Hash {
    pub(super) fn named(name: &str) -> Option<Self> {
        match &*name.to_ascii_uppercase().replace('-', "") {
            "MD5" => Some(Self::Md5),
            "SHA1" => Some(Self::Sha1),
            "SHA256" => Some(Self::Sha256),
            "SHA384" => Some(Self::Sha384),
            "SHA512" => Some(Self::Sha512),
            _ => None,
        }
    }

    /// The hash of these parts in a row.
    pub(super) fn of(self, parts: &[&[u8]]) -> Vec<u8> {
        let bytes = parts.concat();
        match self {
            Self::Md5 => <md5::Md5 as md5::Digest>::digest(bytes).to_vec(),
            Self::Sha1 => <sha1::Sha1 as sha1::Digest>::digest(bytes).to_vec(),
            Self::Sha256 => <sha2::Sha256 as sha2::Digest>::digest(bytes).to_vec(),
            Self::Sha384 => <sha2::Sha384 as sha2::Digest>::digest(bytes).to_vec(),
            Self::Sha512 => <sha2::Sha512 as sha2::Digest>::digest(bytes).to_vec(),
        }
    }

    /// A salted password, hashed again and again as Office does it.
    pub(super) fn spun(self, salt: &[u8], password: &str, rounds: u32) -> Vec<u8> {
        let first = self.of(&[salt, &utf16(password)]);
        (0..rounds).fold(first, |hash, round| self.of(&[&round.to_le_bytes(), &hash]))
    }
}

/// Decrypts the whole blocks. `None` if AES has no key of this length.
pub(super) fn aes_ecb(key: &[u8], bytes: &mut [u8]) -> Option<()> {
    let (blocks, _) = Array::<u8, U16>::slice_as_chunks_mut(bytes);
    match key.len() {
        16 => Aes128::new_from_slice(key).ok()?.decrypt_blocks(blocks),
        24 => Aes192::new_from_slice(key).ok()?.decrypt_blocks(blocks),
        _ => Aes256::new_from_slice(key).ok()?.decrypt_blocks(blocks),
    }
    Some(())
}

/// Decrypts the whole blocks, and leaves any padding on.
pub(super) fn aes_cbc(key: &[u8], vector: &[u8], bytes: &mut [u8]) -> Option<()> {
    let (blocks, _) = Array::<u8, U16>::slice_as_chunks_mut(bytes);
    match key.len() {
        16 => cbc::Decryptor::<Aes128>::new_from_slices(key, vector).ok()?.decrypt_blocks(blocks),
        24 => cbc::Decryptor::<Aes192>::new_from_slices(key, vector).ok()?.decrypt_blocks(blocks),
        _ => cbc::Decryptor::<Aes256>::new_from_slices(key, vector).ok()?.decrypt_blocks(blocks),
    }
    Some(())
}

/// An attribute in base64 that holds a salt, a vector or a key, all of which are short.
pub(super) fn binary(node: &Node, name: &str) -> Option<Vec<u8>> {
    const MAX_LENGTH: usize = 1024;
    BASE64_STANDARD.decode(node.get(name).filter(|value| value.len() <= MAX_LENGTH)?).ok()
}
