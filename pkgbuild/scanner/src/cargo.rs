//! Building aur-scan on the machine.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, refuse};
use crate::pin::AUR_SCAN;
use crate::python::run;

const CRATE: &str = "aur-scanner-cli";

/// Builds with the crate's own `Cargo.lock` inside `work`, and gives the binary.
pub(crate) fn build(version: &str, work: &Path) -> Result<PathBuf, Error> {
    let mut command = Command::new("cargo");
    // The working folder must not choose the toolchain.
    command.current_dir(work).args(["install", "--quiet", "--locked", "--no-track", CRATE]);
    command.arg("--version").arg(format!("={version}")).args(["--bin", AUR_SCAN]);
    command.arg("--root").arg(work).arg("--target-dir").arg(work.join("target"));
    match run(&mut command, &format!("build {CRATE} {version}")) {
        Err(Error::Io { cause, .. }) => refuse!(
            "cannot start cargo: {cause}; install Rust, or give --path a built {AUR_SCAN} binary"
        ),
        other => other.map(|_| work.join("bin").join(AUR_SCAN)),
    }
}
