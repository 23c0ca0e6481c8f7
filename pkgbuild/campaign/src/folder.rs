//! The folder that a campaign writes to. It may come from a stranger's clone, so no link in it is
//! followed, and what an earlier run left is kept.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use untrusted::read::Line;

pub(crate) const RUN: &str = "run.json";
pub(crate) const EVIDENCE: &str = "evidence.jsonl";
pub(crate) const RECORD: &str = "record.json";
pub(crate) const CALLS: &str = "calls.jsonl";
pub(crate) const FIXTURES: &str = "fixtures-out";
pub(crate) const EARLIER: &str = "earlier";

/// The cap on one JSON file, or one line of a log.
pub(crate) const MAX_JSON: u64 = 64 << 20;

/// What to do with the files of an earlier run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Earlier {
    /// Go on with it if it is this same campaign, unfinished. Otherwise set it aside.
    Resume,
    SetAside,
    Overwrite,
}

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}

pub(crate) fn open_plain(path: &Path, flags: OFlags) -> io::Result<File> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let file = File::from(rustix::fs::open(path, flags, Mode::from_raw_mode(0o666))?);
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// Held for as long as a campaign runs there.
pub(crate) fn claim(folder: &Path) -> io::Result<File> {
    let file = File::open(folder).map_err(at(folder))?;
    file.try_lock()
        .map_err(|_| io::Error::other("another campaign is running there"))
        .map_err(at(folder))?;
    Ok(file)
}

pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    match fs::create_dir(path) {
        Err(_) if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) => Ok(()),
        other => other.map_err(at(path)),
    }
}

/// Clears the way for a new run. Returns where the earlier one went, if it was kept.
pub(crate) fn clear(folder: &Path, earlier: Earlier) -> io::Result<Option<PathBuf>> {
    // The run's own file goes first, so that a crash half way leaves nothing that looks resumable.
    let present: Vec<_> = [RUN, RECORD, EVIDENCE, CALLS, FIXTURES]
        .into_iter()
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect();
    if present.is_empty() {
        return Ok(None);
    }
    if earlier == Earlier::Overwrite {
        let remove = |path: PathBuf| {
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).map_err(at(&path))
        };
        return present.iter().try_for_each(|name| remove(folder.join(name))).map(|()| None);
    }
    make_folder(&folder.join(EARLIER))?;
    let mut places = (1..).map(|number: u64| folder.join(EARLIER).join(number.to_string()));
    let aside = places.find(|place| place.symlink_metadata().is_err()).unwrap_or_default();
    make_folder(&aside)?;
    present
        .iter()
        .try_for_each(|name| fs::rename(folder.join(name), aside.join(name)).map_err(at(&aside)))?;
    Ok(Some(aside))
}

/// Writes a file whole or not at all.
pub fn replace(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(".part");
    let write = || {
        let _ = fs::remove_file(&draft);
        let mut file = File::create_new(&draft)?;
        file.write_all(text.as_ref())?;
        file.sync_data()?;
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(at(path))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    replace(path, untrusted::json::pretty(value) + "\n")
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let read = || {
        let bytes = untrusted::read::file(&open_plain(path, OFlags::RDONLY)?, MAX_JSON)
            .map_err(io::Error::other)?;
        Ok(untrusted::json::read_rounded(
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes),
        )?)
    };
    read().map_err(at(path))
}

/// A file of JSON lines that only grows.
pub(crate) struct Log {
    file: File,
    path: PathBuf,
}

impl Log {
    /// Shows each entry to `visit`. A last line that a crash cut short is removed.
    pub(crate) fn open<T: DeserializeOwned>(
        path: &Path,
        mut visit: impl FnMut(T),
    ) -> io::Result<Self> {
        let mut open = || {
            let file = open_plain(path, OFlags::RDWR | OFlags::APPEND | OFlags::CREATE)?;
            let (size, mut whole, mut number) = (file.metadata()?.len(), 0, 0);
            let mut reader = BufReader::new(&file);
            while let Some(Line::Whole(line) | Line::TooLong(line)) =
                untrusted::read::line(&mut reader, MAX_JSON)?
            {
                let end = io::Seek::stream_position(&mut reader)?;
                number += 1;
                if end == size && end - whole == line.len() as u64 {
                    file.set_len(whole)?;
                    break;
                }
                visit(
                    untrusted::json::read_rounded(&line)
                        .map_err(|error| io::Error::other(format!("line {number}: {error}")))?,
                );
                whole = end;
            }
            // Makes a new file's name durable.
            path.parent().map_or(Ok(()), |folder| File::open(folder)?.sync_all())?;
            Ok(Self { file, path: path.into() })
        };
        open().map_err(at(path))
    }

    pub(crate) fn append(&mut self, entry: &impl Serialize) -> io::Result<()> {
        self.file
            .write_all((untrusted::json::line(entry) + "\n").as_bytes())
            .map_err(at(&self.path))
    }

    pub(crate) fn append_durably(&mut self, entry: &impl Serialize) -> io::Result<()> {
        self.append(entry).and_then(|()| self.sync())
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.sync_data().map_err(at(&self.path))
    }
}

/// Sorted, and without links.
pub(crate) fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let is_real = parent.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
    let entries = fs::read_dir(parent).into_iter().flatten().flatten().filter(|_| is_real);
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_drops_a_torn_last_line_and_refuses_a_damaged_earlier_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, "1\n2\n3").unwrap();
        let mut seen = Vec::new();
        Log::open(&path, |entry: u8| seen.push(entry)).unwrap().append(&34).unwrap();
        assert_eq!((seen, &*fs::read_to_string(&path).unwrap()), (vec![1, 2], "1\n2\n34\n"));

        fs::write(&path, "1\nx\n3\n").unwrap();
        assert!(Log::open(&path, |_: u8| ()).err().unwrap().to_string().contains("line 2"));
    }

    /// Promise H8.
    #[test]
    fn nothing_is_written_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (victim, link) = (folder.path().join("victim"), folder.path().join("link"));
        fs::write(&victim, "1\n").unwrap();
        for name in ["link", "link.part"] {
            std::os::unix::fs::symlink(&victim, folder.path().join(name)).unwrap();
        }
        assert!(Log::open(&link, |_: u8| ()).is_err());
        replace(&link, "new").unwrap();
        assert_eq!([&victim, &link].map(|path| fs::read_to_string(path).unwrap()), ["1\n", "new"]);
    }
}
