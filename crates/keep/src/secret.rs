use std::fs::File;
use std::os::unix::fs::FileExt;

use zeroize::Zeroizing;

use crate::table::SecretSlot;

const MAX_BYTES: usize = 8 * 1024;

/// Printable ASCII, wiped on drop. It has neither `Debug` nor `Display`.
pub(crate) struct Secret(Zeroizing<String>);

impl Secret {
    pub(crate) fn read(slot: &SecretSlot, files: &[File]) -> Result<Self, String> {
        let origin = &slot.origin;
        let file = files.get(slot.index).ok_or_else(|| format!("{origin} was not handed over"))?;
        let mut bytes = Zeroizing::new(vec![0; MAX_BYTES + 1]);
        // By position: a keep that is started again gets the same open file.
        let length = file
            .read_at(&mut bytes, 0)
            .map_err(|error| format!("cannot read {origin}: {error}"))?;
        Self::parse(&bytes[..length]).map_err(|cause| format!("{origin} {cause}"))
    }

    /// Drops a BOM and the white space around the secret, as editors and `echo` leave them.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        if bytes.len() > MAX_BYTES {
            return Err("is longer than 8 KiB");
        }
        let text =
            Zeroizing::new(untrusted::decode::text(bytes.to_vec()).map_err(|_| "is not text")?);
        match text.trim() {
            "" => Err("is empty"),
            secret if secret.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Self(secret.to_owned().into()))
            }
            _ => Err("must hold the secret alone: one word of printable ASCII"),
        }
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_reads_the_same_however_it_was_saved() {
        for saved in
            [&b"key"[..], b"key\n", b"\xef\xbb\xbfkey\r\n\r\n", b"\xff\xfek\0e\0y\0\r\0\n\0"]
        {
            assert_eq!(Secret::parse(saved).unwrap().expose(), "key");
        }
    }

    #[test]
    fn a_secret_cannot_add_a_header() {
        assert!(Secret::parse(b"key\r\nX-Other: 1").err().unwrap().contains("one word"));
        assert_eq!(Secret::parse(b"\n").err(), Some("is empty"));
    }
}
