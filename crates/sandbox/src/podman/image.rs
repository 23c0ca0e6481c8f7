//! sandcastle's own image: its executables with their libraries, and nothing from a registry.

use std::fs;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use box_init::spec::TOP_LEVEL;

use super::client::{Podman, USERS, output_of};
use crate::executable::{Executable, needs_loader, own_build};

const IMAGE_LABEL: &str = "sandcastle.build";

/// Starts `sandcastle-net` with its own loader and libraries, whatever else the container holds.
pub const ENTRY: [&str; 4] =
    ["/.sandcastle/ld.so", "--library-path", "/.sandcastle", "/.sandcastle/sandcastle-net"];

/// A box's first process, if it needs no loader.
pub(super) const BOX_INIT: &str = "/.sandcastle/sandcastle-box";
/// The same for a tight box.
pub(super) const READERS: &str = "/.sandcastle/sandcastle-read";

pub fn image_name() -> io::Result<String> {
    Ok(format!("localhost/sandcastle:{}", own_build()?))
}

impl Podman {
    pub fn has_image(&self) -> io::Result<bool> {
        Ok(self.call(["image", "exists", &image_name()?]).is_ok())
    }

    pub fn ensure_image(&self) -> io::Result<()> {
        if self.has_image()? {
            return Ok(());
        }
        let folder = tempfile::tempdir()?;
        lay_out(folder.path())?;
        // Fixed owners and times make the same layer each time, so two builders do not clash.
        let mut tar = Command::new("tar");
        tar.args([
            "--create",
            "--owner=0",
            "--group=0",
            "--mode=a+rX",
            "--mtime=@0",
            "--sort=name",
            ".",
        ]);
        let mut tar = tar.current_dir(&folder).stdout(Stdio::piped()).spawn()?;
        let label = format!("--change=LABEL {IMAGE_LABEL}={}", own_build()?);
        let mut import = self.command(["import", "--quiet", &label, "-", &image_name()?]);
        let imported =
            output_of(import.stdin(tar.stdout.take().map_or(Stdio::null(), Stdio::from)));
        drop(import);
        if tar.wait()?.success() {
            imported.map(drop)
        } else {
            imported.and(Err(io::Error::other("tar failed")))
        }
    }
}

fn lay_out(root: &Path) -> io::Result<()> {
    let own = root.join(".sandcastle");
    for folder in [&own, &root.join("etc"), &root.join("tmp"), &root.join("usr")] {
        fs::create_dir(folder)?;
    }
    // The runtime gives a tmpfs the mode of the folder that it covers.
    fs::set_permissions(root.join("tmp"), fs::Permissions::from_mode(0o1777))?;
    for executable in [Executable::Box, Executable::Read, Executable::Net] {
        let path = executable.find().map_err(io::Error::other)?;
        fs::copy(&path, own.join(executable.name()))?;
        if needs_loader(&fs::File::open(&path)?)? {
            copy_libraries(&path, &own)?;
        }
    }
    for path in TOP_LEVEL {
        fs::read_link(path)
            .map_or(Ok(()), |points_to| symlink(points_to, root.join(&path[1..])))?;
    }
    fs::write(
        root.join("etc/passwd"),
        USERS.map(|id| format!("box:x:{id}:{id}::/tmp:/bin/sh\n")).concat(),
    )?;
    fs::write(root.join("etc/group"), USERS.map(|id| format!("box:x:{id}:\n")).concat())?;
    fs::write(root.join("etc/nsswitch.conf"), "hosts: dns\n")
}

fn copy_libraries(executable: &Path, folder: &Path) -> io::Result<()> {
    // With this variable the loader lists what it would load, as for `ldd`, and runs nothing.
    let loaded =
        output_of(Command::new(executable).env_clear().env("LD_TRACE_LOADED_OBJECTS", "1"))?;
    for line in loaded.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "=>", path, _] if !name.starts_with('/') => fs::copy(path, folder.join(name))?,
            [path, ..] if path.starts_with('/') => fs::copy(path, folder.join("ld.so"))?,
            _ => 0,
        };
    }
    Ok(())
}
