//! Starting a box and seeing it end, from the outside.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};

use ipc::Door;
use ipc::supervisor::BoxEnd;
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::Signal;
use sys::process::{Child, Fork, Namespaces};

use crate::cgroup::Cgroup;
use crate::error::{Error, Step};
use crate::host::Host;
use crate::inside::Inside;
use crate::root::{READ_ONLY, Tree};
use crate::spec::Spec;

/// A pipe for a box's stdin, stdout or stderr. Its mode lets the box, under another uid, open it
/// again as `/dev/stdout`.
pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    rustix::fs::fchmod(&reader, rustix::fs::Mode::from_raw_mode(0o666))?;
    Ok((reader, writer))
}

impl Host {
    /// Starts a box on the given stdin, stdout and stderr, without waiting for its program.
    /// Time and output are for the holder of the pipes to limit.
    pub fn start(&self, spec: &Spec, stdio: [BorrowedFd<'_>; 3]) -> Result<Running, Error> {
        let number = self.started.replace(self.started.get() + 1);
        let (report, reporter) =
            pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK).step("make a pipe")?;
        if let Some(podman) = &self.podman {
            let first = podman.start(number, spec, stdio, reporter.as_fd())?;
            return Ok(Running {
                first,
                end_with: Signal::TERM,
                report: report.into(),
                cgroup: None,
                reaped: false,
            });
        }
        let (v2, v1) = match &self.cgroups {
            Some(all) if all.is_v2() => (Some(all), None),
            other => (None, other.as_ref()),
        };
        let cgroup = v2.map(|all| all.create(number, &spec.settings)).transpose()?;
        let birthplace = cgroup.as_ref().map(Cgroup::birthplace).transpose();
        let birthplace = birthplace.step("open the box's cgroup")?;
        // Root's power to pass through other users' folders does not enter the box, so root opens
        // the mounts here. For anyone else this fails, and the box opens them itself.
        let trees: Vec<_> =
            spec.mounts.iter().map(|m| Tree::open(&m.source, READ_ONLY).ok()).collect();
        let (waker, woken) = Door::pair().step("make a socket pair")?;

        let inside = Inside {
            host: self,
            spec,
            stdio,
            trees: &trees,
            woken: &woken,
            reporter: reporter.as_fd(),
        };
        let fork = Fork {
            namespaces: Some(Namespaces::NEWUSER | Namespaces::NEWPID),
            cgroup: birthplace.as_ref().map(AsFd::as_fd),
            keep: &inside.descriptors(),
        };
        let first = fork.run(|| inside.run()).namespace_step("create the box's namespaces")?;
        let mut running =
            Running { first, end_with: Signal::KILL, report: report.into(), cgroup, reaped: false };
        self.ids.map(running.first.pid).namespace_step("map the box's uid")?;
        // Only now, while the box is busy making its namespaces.
        let mut entrance = Vec::new();
        if let Some(all) = v1 {
            let cgroup = running.cgroup.insert(all.create(number, &spec.settings)?);
            entrance = cgroup.entrance().step("open the box's cgroup")?;
        }
        waker.send(&(), &Vec::from_iter(entrance.iter().map(AsFd::as_fd))).step("wake the box")?;
        Ok(running)
    }
}

/// A box that has started. Its descriptor becomes readable once all its processes are gone.
/// Dropping it kills them.
pub struct Running {
    /// Pid 1 of a native box, with which the kernel kills the rest; or the minder of a container.
    first: Child,
    end_with: Signal,
    /// Holds a [`BoxEnd`] unless the box was killed.
    report: File,
    cgroup: Option<Cgroup>,
    reaped: bool,
}

impl Running {
    pub fn kill(&self) {
        let _ = rustix::process::pidfd_send_signal(&self.first.pidfd, self.end_with);
    }

    /// Waits for the box's end and removes its cgroup.
    pub fn finish(mut self) -> BoxEnd {
        let status = self.first.wait();
        self.reaped = true;
        if self.cgroup.as_ref().is_some_and(Cgroup::ran_out_of_memory) {
            return BoxEnd::OutOfMemory;
        }
        let mut report = Vec::new();
        let _ = self.report.read_to_end(&mut report);
        crate::init::first_report(&report).unwrap_or_else(|| match status {
            Ok(status) => BoxEnd::Exited(status),
            Err(error) => BoxEnd::NotLocked(format!("cannot wait for the box: {error}")),
        })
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
