//! A box's first process, and the locks that it closes.
//!
//! This is all of sandcastle that a box's executable, `sandcastle-box`, holds. `native.rs` is the
//! list of a box's locks, in the order in which they close; `container.rs` is the same where Podman
//! has made the namespaces. Both end in `init.rs`, which starts the program or runs `builtin.rs`.
//! The other parts confine themselves with the same [`root`], [`landlock`] and [`seccomp`].

#![forbid(unsafe_code)]

pub mod brief;
mod builtin;
mod container;
pub mod control;
pub mod copies;
pub mod error;
pub mod identity;
mod init;
pub mod landlock;
pub mod memory;
mod mounts;
mod native;
pub mod privileges;
pub mod report;
pub mod root;
pub mod seccomp;
pub mod spec;

use std::fs::File;
use std::os::fd::OwnedFd;

use ipc::supervisor::BoxEnd;

use crate::report::Reporter;

/// The exit status of a first process that has nobody to report to.
const MISUSED: i32 = 125;

/// Descriptor 3 takes the [`report`], and descriptor 4 brings the [`brief`]. That is also the door
/// of [`control`], which a container has as descriptor 5.
pub fn main(build: &str) -> i32 {
    let [Ok(reporter), Ok(briefing)] = [3, 4].map(sys::process::inherit) else {
        eprintln!("sandcastle-box is started by sandcastle; try `sandcastle exec`");
        return MISUSED;
    };
    let _ = rustix::thread::set_name(c"sandcastle-box");
    let (reporter, briefing) = (Reporter::from(reporter), File::from(briefing));
    // Only a container is briefed in a file: it has nothing to wait for.
    let locked = match briefing.metadata().is_ok_and(|it| it.is_file()) {
        true => container::lock(briefing, build),
        false => native::lock(OwnedFd::from(briefing).into(), &reporter),
    };
    let end = match locked {
        Ok(init) if init.spec.is_builtin() => {
            reporter.hand_over();
            return builtin::run(&init.into_spec());
        }
        Ok(init) => init.run(),
        Err(error) => Err(error),
    };
    reporter.send(end.unwrap_or_else(|error| BoxEnd::NotLocked(error.to_string())));
    0
}
