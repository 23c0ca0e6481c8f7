//! The hash lock: pip's requirements format, cut down to pins and hashes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs;
use std::path::Path;

use crate::error::{At, Error, refuse};
use crate::files::{children, hash_bytes, hash_file, is_sha256};
use crate::pin::{is_exact, is_name, normal_name};
use crate::reading::{Reader, Reading};

/// pip only ever reads a lock as it is printed from here, so no option or URL can reach it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Lock(pub(crate) BTreeMap<String, Pinned>);

#[derive(Debug, PartialEq)]
pub(crate) struct Pinned {
    pub(crate) version: String,
    pub(crate) hashes: BTreeSet<String>,
}

impl Lock {
    pub(crate) fn read(path: &Path, reader: Reader<'_>) -> Result<Self, Error> {
        let pins = reader(Reading::Lock(fs::read_to_string(path).at("read", path)?));
        // Checked again, since pip will obey it.
        pins.and_then(|pins| Self::parse(&pins)).map_err(|fault| {
            Error::Refused(format!(
                "{}: {fault}; a lock holds only lines like `name==1.0 --hash=sha256:…`",
                path.display()
            ))
        })
    }

    pub(crate) fn of_wheels(folder: &Path) -> Result<Self, Error> {
        let mut lock = Self::default();
        for wheel in children(folder)? {
            let file = wheel.file_name().unwrap_or_default().to_string_lossy();
            let parts: Vec<_> = file.strip_suffix(".whl").unwrap_or("").split('-').collect();
            let [name, version, _, ..] = parts[..] else {
                refuse!("pip fetched {file}, which is not a wheel");
            };
            let hashes = [hash_file(&wheel)?].into();
            lock.0.insert(normal_name(name), Pinned { version: version.into(), hashes });
        }
        Ok(lock)
    }

    pub(crate) fn sha256(&self) -> String {
        format!("sha256:{}", hash_bytes(self.to_string().as_bytes()))
    }

    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (mut lock, mut words) = (Self::default(), Vec::new());
        for (index, line) in text.trim_start_matches('\u{feff}').lines().chain([""]).enumerate() {
            words.extend(line.split_whitespace().take_while(|word| !word.starts_with('#')));
            if words.pop_if(|word| *word == "\\").is_none() {
                lock.insert(&words).map_err(|fault| format!("line {}: {fault}", index + 1))?;
                words.clear();
            }
        }
        if lock.0.is_empty() { Err("it pins nothing".into()) } else { Ok(lock) }
    }

    fn insert(&mut self, words: &[&str]) -> Result<(), String> {
        let [pin, options @ ..] = words else { return Ok(()) };
        let (name, version) = pin
            .split_once("==")
            .filter(|(name, version)| is_name(name) && is_exact(version))
            .ok_or_else(|| format!("{pin:?} is not an exact pin"))?;
        let hashes = options.iter().map(|option| {
            let hex = option.strip_prefix("--hash=sha256:").filter(|hex| is_sha256(hex));
            hex.map(str::to_ascii_lowercase).ok_or_else(|| format!("{option:?} is not a hash"))
        });
        let hashes = hashes.collect::<Result<BTreeSet<_>, _>>()?;
        if hashes.is_empty() {
            return Err(format!("{name} has no hash"));
        }
        match self.0.insert(normal_name(name), Pinned { version: version.into(), hashes }) {
            Some(_) => Err(format!("{name} is pinned twice")),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, Pinned { version, hashes })| {
            write!(f, "{name}=={version}")?;
            hashes.iter().try_for_each(|hash| write!(f, " --hash=sha256:{hash}"))?;
            writeln!(f)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Lock, String> {
        Lock::parse(&text.replace("HASH", &format!("--hash=sha256:{}", "a".repeat(64))))
    }

    #[test]
    fn layout_does_not_change_a_locks_hash() {
        let plain = parse("a-b==1.0 HASH\nc==2 HASH\n").unwrap();
        let loose = parse("\u{feff}# mine\r\nc==2 \\\r\n  HASH # why\r\n\r\nA_b==1.0 HASH HASH");
        assert_eq!(loose.unwrap().sha256(), plain.sha256());
        assert_eq!(parse(&plain.to_string()).unwrap(), plain);
    }

    #[test]
    fn anything_but_pins_and_hashes_is_refused() {
        for (text, fault) in [
            ("# nothing", "pins nothing"),
            ("a==1", "line 1: a has no hash"),
            ("a==1 \\", "no hash"),
            ("a==1 HASH\n--index-url https://index.example", "line 2"),
            ("-r other.txt", "not an exact pin"),
            ("a>=1 HASH", "not an exact pin"),
            ("a @ https://index.example/a.whl HASH", "not an exact pin"),
            ("a==1 HASH --no-binary=a", "not a hash"),
            ("a==1 --hash=md5:00", "not a hash"),
            ("a==1 HASH0", "not a hash"),
            ("a==1 HASH\nA==2 HASH", "twice"),
        ] {
            let said = parse(text).unwrap_err();
            assert!(said.contains(fault), "{text}: {said}");
        }
    }

    #[test]
    fn wheels_are_locked_by_name_and_content() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("Py_Thing-1.2-py3-none-any.whl"), "x").unwrap();
        let expected = format!("py-thing==1.2 --hash=sha256:{}\n", hash_bytes(b"x"));
        assert_eq!(Lock::of_wheels(folder.path()).unwrap().to_string(), expected);
        fs::write(folder.path().join("other-1.0.tar.gz"), "x").unwrap();
        assert!(Lock::of_wheels(folder.path()).is_err());
    }
}
