use std::fs::File;
use std::os::unix::fs::FileExt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ipc::tunnel::MAX_PROXY_LOGIN;
use zeroize::Zeroizing;

use crate::nats::Nkey;
use crate::table::{ProxyLogin, SecretSlot};

const MAX_BYTES: usize = 8 * 1024;

/// Printable ASCII, wiped on drop. It has neither `Debug` nor `Display`.
#[derive(Clone)]
pub(crate) struct Secret(Zeroizing<String>, Option<Nkey>);

impl Secret {
    pub(crate) fn read(slot: &SecretSlot, files: &[File]) -> Result<Self, String> {
        let parse = if slot.is_for_nats { Self::parse_for_nats } else { Self::parse };
        parse(&bytes_of(slot, files)?).map_err(|cause| format!("{} {cause}", slot.origin))
    }

    /// Of an NKey, the seed is what answers are searched for.
    fn parse_for_nats(bytes: &[u8]) -> Result<Self, &'static str> {
        match Nkey::find(&trimmed(bytes)?)? {
            Some((seed, key)) => Ok(Self(seed.to_owned().into(), Some(key))),
            None => Self::parse(bytes),
        }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        let text = trimmed(bytes)?;
        let is_word = text.bytes().all(|byte| byte.is_ascii_graphic());
        is_word
            .then_some(Self(text, None))
            .ok_or("must hold the secret alone: one word of printable ASCII")
    }

    /// `user:password` in base64. People choose passwords, so this one may hold spaces and accents.
    pub(crate) fn read_login(login: &ProxyLogin, files: &[File]) -> Result<Self, String> {
        let ProxyLogin { user, password: slot } = login;
        let fault = |cause: &str| format!("{} {cause}", slot.origin);
        let password = trimmed(&bytes_of(slot, files)?).map_err(fault)?;
        let both = Zeroizing::new([user, ":", &password].concat());
        if password.contains(char::is_control) {
            return Err(fault("must hold the password alone, on one line"));
        }
        if both.len() > MAX_PROXY_LOGIN {
            return Err(fault(&format!("and `user` are longer than {MAX_PROXY_LOGIN} bytes")));
        }
        Ok(Self(STANDARD.encode(&*both).into(), None))
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn nkey(&self) -> Option<&Nkey> {
        self.1.as_ref()
    }
}

fn bytes_of(slot: &SecretSlot, files: &[File]) -> Result<Zeroizing<Vec<u8>>, String> {
    let origin = &slot.origin;
    let file = files.get(slot.index).ok_or_else(|| format!("{origin} was not handed over"))?;
    let mut bytes = Zeroizing::new(vec![0; MAX_BYTES + 1]);
    // By position: a keep that is started again gets the same open file.
    let length =
        file.read_at(&mut bytes, 0).map_err(|error| format!("cannot read {origin}: {error}"))?;
    bytes.truncate(length);
    Ok(bytes)
}

/// Drops a BOM and the white space around the secret, as editors and `echo` leave them.
fn trimmed(bytes: &[u8]) -> Result<Zeroizing<String>, &'static str> {
    if bytes.len() > MAX_BYTES {
        return Err("is longer than 8 KiB");
    }
    let text = Zeroizing::new(untrusted::decode::text(bytes.to_vec()).map_err(|_| "is not text")?);
    match text.trim() {
        "" => Err("is empty"),
        secret => Ok(secret.to_owned().into()),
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
