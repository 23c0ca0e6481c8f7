//! The encrypted parts of an OpenDocument package (ODF 1.4, part 2, section 3.4).

use aes::cipher::KeyIvInit;
use aes_gcm::{AeadInOut, Aes256Gcm, KeyInit};
use argon2::{Algorithm, Argon2, Params, Version};
use blowfish::Blowfish;
use document::Fault;
use flate2::bufread::DeflateDecoder;

use super::ciphers::{Hash, aes_cbc, binary};
use super::unlock;
use crate::archive::exactly;
use crate::office::xml::{self, Node};
use crate::reading::Reading;

/// In KiB, twice what LibreOffice takes.
const MAX_ARGON_MEMORY: u32 = 128 << 10;
/// In bytes, of a key whose size the manifest does not give.
const USUAL_KEY: i64 = 16;

/// How one part is encrypted.
#[derive(Clone)]
pub(in crate::office) struct Lock {
    /// In bytes, of the part when it is decrypted and unpacked.
    pub(in crate::office) size: u64,
    cipher: Cipher,
    vector: Vec<u8>,
    /// The password's hash is what the key is derived from.
    hash: Hash,
    derivation: Derivation,
    salt: Vec<u8>,
    key_length: usize,
}

#[derive(Clone, Copy)]
enum Cipher {
    Blowfish,
    AesCbc,
    AesGcm,
}

#[derive(Clone)]
enum Derivation {
    Pbkdf2 { rounds: u32 },
    Argon(Params),
}

/// The parts that a manifest says are encrypted, by their paths.
pub(in crate::office) fn locks(manifest: &str) -> Result<Vec<(String, Lock)>, Fault> {
    if !manifest.contains("encryption-data") {
        return Ok(Vec::new());
    }
    let root = xml::parse(manifest)?;
    let locked = root.below().filter(|entry| entry.child("encryption-data").is_some());
    let lock = |entry: &Node| Some((entry.label("full-path"), Lock::parse(entry)?));
    locked.map(lock).collect::<Option<_>>().ok_or(Fault::Encrypted)
}

impl Lock {
    fn parse(entry: &Node) -> Option<Self> {
        let data = entry.child("encryption-data")?;
        let (algorithm, key) = (data.child("algorithm")?, data.child("key-derivation")?);
        let cipher = match last_word(algorithm.get("algorithm-name")?) {
            "Blowfish CFB" | "blowfish" => Cipher::Blowfish,
            "aes128-cbc" | "aes192-cbc" | "aes256-cbc" => Cipher::AesCbc,
            "aes256-gcm" => Cipher::AesGcm,
            _ => return None,
        };
        let count = |name| key.get(name)?.parse::<u32>().ok();
        let derivation = match last_word(key.get("key-derivation-name")?) {
            "PBKDF2" | "pbkdf2" => Derivation::Pbkdf2 { rounds: count("iteration-count")? },
            "argon2id" => {
                let memory = count("argon2-memory").filter(|&size| size <= MAX_ARGON_MEMORY)?;
                let lanes = count("argon2-lanes").filter(|&lanes| lanes <= memory)?;
                Derivation::Argon(
                    Params::new(memory, count("argon2-iterations")?, lanes, None).ok()?,
                )
            }
            _ => return None,
        };
        let start = data.child("start-key-generation");
        let hash = start.and_then(|start| start.get("start-key-generation-name"));
        Some(Self {
            size: entry.get("size")?.parse().ok()?,
            cipher,
            vector: binary(algorithm, "initialisation-vector")?,
            hash: Hash::named(hash.map_or("SHA1", last_word))?,
            derivation,
            salt: binary(key, "salt")?,
            key_length: key.number("key-size").unwrap_or(USUAL_KEY).clamp(0, 32) as usize,
        })
    }

    /// The part as it was. With a wrong password, it does not unpack to its size.
    pub(in crate::office) fn open(
        &self,
        stored: &[u8],
        reading: &mut Reading,
    ) -> Result<Vec<u8>, Fault> {
        let rounds = match &self.derivation {
            Derivation::Pbkdf2 { rounds } => *rounds,
            Derivation::Argon(costs) => costs.m_cost().saturating_mul(costs.t_cost()),
        };
        unlock(reading, None, rounds, |password| {
            let packed = self.decrypted(&self.key(password)?, stored)?;
            exactly(DeflateDecoder::new(&packed[..]), self.size).ok()
        })
    }

    fn key(&self, password: &str) -> Option<Vec<u8>> {
        let (start, mut key) = (self.hash.of(&[password.as_bytes()]), vec![0; self.key_length]);
        match &self.derivation {
            Derivation::Pbkdf2 { rounds } => {
                pbkdf2::pbkdf2_hmac::<sha1::Sha1>(&start, &self.salt, *rounds, &mut key);
            }
            Derivation::Argon(costs) => {
                let argon = Argon2::new(Algorithm::Argon2id, Version::V0x13, costs.clone());
                argon.hash_password_into(&start, &self.salt, &mut key).ok()?;
            }
        }
        Some(key)
    }

    fn decrypted(&self, key: &[u8], stored: &[u8]) -> Option<Vec<u8>> {
        let mut bytes = stored.to_vec();
        match self.cipher {
            Cipher::Blowfish => {
                let cipher = cfb_mode::Decryptor::<Blowfish>::new_from_slices(key, &self.vector);
                cipher.ok()?.decrypt(&mut bytes);
            }
            Cipher::AesCbc => aes_cbc(key, &self.vector, &mut bytes)?,
            Cipher::AesGcm => {
                // The vector is repeated before the content, and the tag follows it.
                let (vector, rest) = bytes.split_first_chunk_mut::<12>()?;
                let (content, tag) = rest.split_last_chunk_mut::<16>()?;
                let cipher = Aes256Gcm::new_from_slice(key).ok()?;
                cipher
                    .decrypt_inout_detached(&(*vector).into(), &[], content.into(), &(*tag).into())
                    .ok()?;
                bytes.drain(..12);
            }
        }
        Some(bytes)
    }
}

/// An algorithm is named by a word, or by an address that ends in one.
fn last_word(name: &str) -> &str {
    name.rsplit(['#', ':']).next().unwrap_or(name)
}
