//! Brings back what a box left in `/out`: new plain files and folders, and nothing else.
//!
//! The box has gone by now, so its files no longer change. Their names, kinds and sizes are a
//! stranger's choice all the same.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use box_init::spec::most_files;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, Stat, mkdirat, openat, unlinkat};
use rustix::io::Errno;

use crate::copies::{Found, READ, at, names, walk};

/// A box's `/out`, after its end.
pub struct Out(pub(crate) OwnedFd);

/// Why something stayed behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Left {
    /// A link, a FIFO or a socket.
    NotPlain,
    /// Its name holds a control character.
    BadName,
    /// Its name is taken. A folder that exists is not entered, since a new file in `.git` is as good
    /// as a changed one.
    Exists,
}

impl Out {
    /// Whether its files are few and small enough. Holes and each name of a file count in full.
    pub fn fits(&self, limit: u64) -> io::Result<bool> {
        // A write has then failed, and half a file would pass for a whole one.
        let room = rustix::fs::fstatvfs(&self.0)?;
        if room.f_bfree == 0 || room.f_ffree == 0 {
            return Ok(false);
        }
        let (mut bytes, mut files) = (0u64, 0);
        let walked = self.walk(&mut |found| {
            let Found::Entry { stat, .. } = found else { return Ok(()) };
            files += 1;
            if FileType::from_raw_mode(stat.st_mode).is_file() {
                bytes = bytes.saturating_add(stat.st_size.unsigned_abs());
            }
            match bytes <= limit && files <= most_files(limit) {
                true => Ok(()),
                false => Err(io::ErrorKind::FileTooLarge.into()),
            }
        });
        match walked {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// Makes nothing at a path that `is_reserved`. Gives what stayed behind.
    pub fn bring_to(
        &self,
        destination: BorrowedFd<'_>,
        is_reserved: impl Fn(&Path) -> bool,
    ) -> io::Result<Vec<(PathBuf, Left)>> {
        let mut left = Vec::new();
        // `None` stands for a folder that stays behind.
        let mut open = vec![Some(destination.try_clone_to_owned()?)];
        self.walk(&mut |found| {
            let Found::Entry { folder, name, stat, path } = found else {
                open.pop();
                return Ok(());
            };
            let made = match open.last().and_then(Option::as_ref) {
                None => Ok(None),
                Some(_) if is_reserved(path) => Err(Left::Exists),
                Some(to) => bring(folder, name, stat, to.as_fd()).map_err(|it| at(path, it))?,
            };
            left.extend(made.as_ref().err().map(|&why| (path.to_owned(), why)));
            if FileType::from_raw_mode(stat.st_mode).is_dir() {
                open.push(made.ok().flatten());
            }
            Ok(())
        })?;
        Ok(left)
    }

    fn walk(&self, visit: &mut dyn FnMut(Found<'_>) -> io::Result<()>) -> io::Result<()> {
        names(self.0.as_fd())?
            .try_for_each(|name| walk(self.0.as_fd(), &name?, &mut PathBuf::new(), 1, visit))
    }
}

/// Gives a new folder's descriptor.
fn bring(
    from: BorrowedFd<'_>,
    name: &OsStr,
    stat: &Stat,
    to: BorrowedFd<'_>,
) -> io::Result<Result<Option<OwnedFd>, Left>> {
    if name.to_string_lossy().contains(char::is_control) {
        return Ok(Err(Left::BadName));
    }
    let made = match FileType::from_raw_mode(stat.st_mode) {
        FileType::Directory => mkdirat(to, name, 0o777.into())
            .and_then(|()| openat(to, name, READ | OFlags::DIRECTORY, Mode::empty()))
            .map(Some),
        FileType::RegularFile => {
            let source = File::from(openat(from, name, READ, Mode::empty())?);
            let mode = if stat.st_mode & 0o100 == 0 { 0o666 } else { 0o777 };
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            match openat(to, name, flags, mode.into()) {
                Ok(file) => {
                    let mut source = source.take(stat.st_size.unsigned_abs());
                    // Half a file would pass for a whole one.
                    io::copy(&mut source, &mut File::from(file)).inspect_err(|_| {
                        let _ = unlinkat(to, name, AtFlags::empty());
                    })?;
                    Ok(None)
                }
                Err(error) => Err(error),
            }
        }
        _ => return Ok(Err(Left::NotPlain)),
    };
    match made {
        Err(Errno::EXIST) => Ok(Err(Left::Exists)),
        other => Ok(Ok(other?)),
    }
}
