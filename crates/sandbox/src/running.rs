//! A box that has started, and its end.

use std::os::fd::{AsFd, BorrowedFd};

use box_init::control::Order;
use box_init::report::{Report, Reports};
use ipc::Door;
use ipc::supervisor::BoxEnd;
use rustix::process::{Pid, Signal};
use sys::process::Child;

use crate::cgroup::Cgroup;
use crate::cgroup::pool::Share;
use crate::copies::Sender;
use crate::out::Out;

/// A status from here on says that a signal ended the process.
const SIGNALLED: i32 = 128;

/// Its descriptor becomes readable once all its processes are gone. Dropping it kills them.
pub struct Running {
    /// Pid 1 of a native box, with which the kernel kills the rest; or the minder of a container.
    first: Child,
    end_with: Signal,
    reports: Reports,
    pub(crate) control: Door,
    pub(crate) sender: Option<Sender>,
    pub(crate) cgroup: Option<Cgroup>,
    pub(crate) share: Option<Share>,
    reaped: bool,
}

impl Running {
    pub(crate) fn new(first: Child, end_with: Signal, reports: Reports, control: Door) -> Self {
        Self {
            first,
            end_with,
            reports,
            control,
            sender: None,
            cgroup: None,
            share: None,
            reaped: false,
        }
    }

    pub(crate) fn pid(&self) -> Pid {
        self.first.pid
    }

    /// Its cgroup, if the box has to join that by itself.
    pub(crate) fn v1_cgroup(&self) -> Option<&Cgroup> {
        self.cgroup.as_ref().filter(|cgroup| !cgroup.is_v2())
    }

    pub fn kill(&self) {
        let _ = rustix::process::pidfd_send_signal(&self.first.pidfd, self.end_with);
    }

    /// Waits for the box's end and lets go of its cgroup.
    pub fn finish(mut self) -> BoxEnd {
        self.wait()
    }

    /// The same, with the box's `/out` if it had one.
    pub fn finish_with_out(mut self) -> (BoxEnd, Option<Out>) {
        let end = self.wait();
        let receive = || self.control.try_receive::<()>().ok();
        // The first try fails if the box left an order unread.
        let out = receive().or_else(receive).flatten().and_then(|((), mut fds)| fds.pop());
        (end, out.map(Out))
    }

    fn wait(&mut self) -> BoxEnd {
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
            (Some(Report::HandedOver), Ok(status)) => box_init::tight::end(status),
            (None, Ok(status @ SIGNALLED..)) => BoxEnd::Exited(status),
            (None, Ok(status)) => {
                BoxEnd::NotLocked(format!("cannot start the box: it ended with {status}"))
            }
            (_, Err(error)) => BoxEnd::NotLocked(format!("cannot wait for the box: {error}")),
        }
    }
}

/// Answers Ctrl-Z: stops the boxes and this process, and lets them go on when it does.
pub fn suspend_with<'a>(boxes: impl Iterator<Item = &'a Running> + Clone) {
    // A tight box has closed its door. It stops when its pipe is full, with the core.
    let order = |order| boxes.clone().for_each(|it| drop(it.control.try_send(&order, &[])));
    order(Order::Suspend);
    sys::signal::suspend();
    order(Order::Resume);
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
