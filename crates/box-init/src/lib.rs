//! A box's first process, and the locks that it closes.
//!
//! There are two kinds of box. A program's box has [`main`] as its first process: `native.rs` is the
//! list of its locks, in the order in which they close, `container.rs` is the same where Podman has
//! made the namespaces, and both end in `init.rs`, which starts the program. In the readers' box,
//! the program locks itself: see [`tight`]. The other parts confine themselves with the same
//! [`root`], [`landlock`] and [`seccomp`].

#![forbid(unsafe_code)]

pub mod brief;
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
pub mod tight;

use std::fs::File;
use std::os::fd::OwnedFd;

use ipc::Door;
use ipc::supervisor::BoxEnd;

use crate::report::Reporter;

/// The exit status of a first process that has nobody to report to.
const MISUSED: i32 = 125;

/// Where a first process finds its [`brief`].
enum Briefing {
    /// This is also the door of [`control`].
    Native(Door),
    /// A container has nothing to wait for, so it gets a file. Its door is descriptor 5.
    Container(File),
}

/// Descriptor 3 takes the [`report`], and descriptor 4 brings the [`brief`].
fn inherit() -> Option<(Reporter, Briefing)> {
    let [Ok(reporter), Ok(briefing)] = [3, 4].map(sys::process::inherit) else {
        eprintln!("this program is started by sandcastle; try `sandcastle --help`");
        return None;
    };
    let file = File::from(briefing);
    let briefing = if file.metadata().is_ok_and(|about| about.is_file()) {
        Briefing::Container(file)
    } else {
        Briefing::Native(OwnedFd::from(file).into())
    };
    Some((reporter.into(), briefing))
}

/// The `main` of `sandcastle-box`.
pub fn main(build: &str) -> i32 {
    let Some((reporter, briefing)) = inherit() else { return MISUSED };
    let _ = rustix::thread::set_name(c"sandcastle-box");
    let locked = match briefing {
        Briefing::Native(parent) => native::lock(parent, &reporter),
        Briefing::Container(brief) => container::lock(brief, build),
    };
    let end = locked.and_then(|init| init.run());
    reporter.send(end.unwrap_or_else(|error| BoxEnd::NotLocked(error.to_string())));
    0
}
