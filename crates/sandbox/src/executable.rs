//! sandcastle's executables. They lie in one folder, and only those of one build work together.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use box_init::error::{Error, Step};
use sys::stamp;

/// The linker puts an executable's notes, and the name of its loader, within so many bytes.
const HEAD: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executable {
    /// What the operator starts. It runs `exec`, and hands any other command to the next.
    Front,
    /// The commands on jobs, and their core.
    App,
    /// The campaigns and `verify`, which no process of a job should have in its memory.
    Lab,
    /// The keep, the gate and the relay.
    Net,
    /// A box's first process.
    Box,
    /// The readers of tables and documents, in a tight box.
    Read,
}

impl Executable {
    pub const ALL: [Self; 6] =
        [Self::Front, Self::App, Self::Lab, Self::Net, Self::Box, Self::Read];

    pub fn name(self) -> &'static str {
        match self {
            Self::Front => "sandcastle",
            Self::App => "sandcastle-app",
            Self::Lab => "sandcastle-lab",
            Self::Net => "sandcastle-net",
            Self::Box => "sandcastle-box",
            Self::Read => "sandcastle-read",
        }
    }

    /// Beside the running one, if it is of the same build.
    pub fn find(self) -> Result<PathBuf, Error> {
        self.locate().map(|(path, _)| path)
    }

    pub fn open(self) -> Result<File, Error> {
        self.locate().map(|(_, file)| file)
    }

    /// The one that is running, even if its file has been replaced.
    pub fn open_own() -> Result<File, Error> {
        File::open("/proc/self/exe").step("open sandcastle's own executable")
    }

    fn locate(self) -> Result<(PathBuf, File), Error> {
        let own = std::env::current_exe().step("find sandcastle's own folder")?;
        let path = own.with_file_name(self.name());
        let open = || {
            let file = File::open(&path)?;
            match stamp::find(&head(&file)?) == Some(&own_build()?) {
                true => Ok(file),
                false => Err(io::Error::other("it is from another build")),
            }
        };
        let file = open().step(format_args!("use {}", path.display())).map_err(|error| {
            let names = Self::ALL.map(Self::name).join(", ");
            error.with_fix(format!("install these from one build into one folder: {names}"))
        })?;
        Ok((path, file))
    }

    /// Whether `folder` has this executable, and from the running build.
    pub fn is_in(self, folder: &Path) -> bool {
        let found = File::open(folder.join(self.name())).and_then(|file| head(&file));
        found.is_ok_and(|head| own_build().is_ok_and(|own| stamp::find(&head) == Some(&own)))
    }
}

/// The stamp that all executables of the running build bear.
pub fn own_build() -> io::Result<String> {
    let head = head(&File::open("/proc/self/exe")?)?;
    let stamp = stamp::find(&head).ok_or_else(|| io::Error::other("this program has no stamp"))?;
    Ok(stamp.into())
}

pub(crate) fn needs_loader(file: &File) -> io::Result<bool> {
    Ok(head(file)?.windows(4).any(|bytes| bytes == b"/ld-"))
}

fn head(file: &File) -> io::Result<Vec<u8>> {
    let mut head = vec![0; HEAD];
    let length = file.read_at(&mut head, 0)?;
    head.truncate(length);
    Ok(head)
}
