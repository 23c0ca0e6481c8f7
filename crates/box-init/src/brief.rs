//! What a box's first process is told as it starts.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;

use rustix::fs::{MemfdFlags, memfd_create};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::identity::Stranger;

/// Comes through a door once the box's ids are mapped. Its file is followed by the files through
/// which the box joins its cgroup, and by those of [`Cgroup::Watched`]. Then comes one message for
/// each of the spec's mounts, with its tree if the parent could open it.
#[derive(Serialize, Deserialize)]
pub struct Native<S> {
    pub spec: S,
    pub cgroup: Cgroup,
    /// Whether the box's uid and gid are not the operator's.
    pub has_own_ids: bool,
    /// [`crate::spec::System::package_files`], which the parent lists while the box is busy.
    pub package_files: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cgroup {
    Missing,
    /// At the memory limit, the kernel ends the whole box.
    Unwatched,
    /// The kernel kills one process, and the first must end the rest. It gets the cgroup's count of
    /// kills, and an alarm.
    Watched,
}

/// The message to a native tight box. It carries the files through which the box joins its cgroup.
#[derive(Serialize, Deserialize)]
pub struct Tight {
    /// The limit in bytes, if there is no cgroup to hold it.
    pub memory: Option<u64>,
    /// In a user namespace: whether the box's uid and gid are not the operator's.
    pub has_own_ids: bool,
    /// Without one: the ids to take, if any can be had.
    pub stranger: Option<Stranger>,
    pub passwords: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Container<S> {
    pub spec: S,
    /// The build that the image must be from.
    pub build: String,
}

pub fn write(brief: &impl Serialize) -> io::Result<File> {
    let mut file = File::from(memfd_create("brief", MemfdFlags::CLOEXEC)?);
    file.write_all(&serde_json::to_vec(brief)?)?;
    file.rewind()?;
    Ok(file)
}

pub(crate) fn read<T: DeserializeOwned>(mut file: File) -> io::Result<T> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes)?)
}
