//! A box that has started, and its end.

use std::os::fd::{AsFd, BorrowedFd};

use box_init::report::{Report, Reports};
use ipc::supervisor::BoxEnd;
use rustix::process::Signal;
use sys::process::Child;

use crate::cgroup::Cgroup;
use crate::cgroup::pool::Share;

/// A status from here on says that a signal ended the process.
const SIGNALLED: i32 = 128;

/// Its descriptor becomes readable once all its processes are gone. Dropping it kills them.
pub struct Running {
    /// Pid 1 of a native box, with which the kernel kills the rest; or the minder of a container.
    first: Child,
    end_with: Signal,
    reports: Reports,
    pub(crate) cgroup: Option<Cgroup>,
    pub(crate) share: Option<Share>,
    reaped: bool,
}

impl Running {
    pub(crate) fn new(first: Child, end_with: Signal, reports: Reports) -> Self {
        Self { first, end_with, reports, cgroup: None, share: None, reaped: false }
    }

    pub fn kill(&self) {
        let _ = rustix::process::pidfd_send_signal(&self.first.pidfd, self.end_with);
    }

    /// Waits for the box's end and lets go of its cgroup.
    pub fn finish(mut self) -> BoxEnd {
        let status = self.first.wait();
        self.reaped = true;
        if self.cgroup.as_ref().is_some_and(Cgroup::ran_out_of_memory) {
            return BoxEnd::OutOfMemory;
        }
        if let (Ok(0), Some(share)) = (&status, &self.share) {
            self.cgroup.take().into_iter().for_each(|cgroup| share.give_back(cgroup));
        }
        match (self.reports.first(), status) {
            (Some(Report::Ended(end)), _) => end,
            (Some(Report::HandedOver), Ok(status)) | (None, Ok(status @ SIGNALLED..)) => {
                BoxEnd::Exited(status)
            }
            (None, Ok(status)) => {
                BoxEnd::NotLocked(format!("cannot start sandcastle-box: it ended with {status}"))
            }
            (_, Err(error)) => BoxEnd::NotLocked(format!("cannot wait for the box: {error}")),
        }
    }
}

impl AsFd for Running {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.first.pidfd.as_fd()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.reaped {
            self.kill();
            let _ = self.first.wait();
        }
    }
}
