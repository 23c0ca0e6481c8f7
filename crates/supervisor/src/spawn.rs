//! Starting one part: a fresh process, with nothing of the environment and one descriptor.

use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd};

use anyhow::{Context, Result, anyhow, bail};
use ipc::Door;
use ipc::supervisor::Order;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::stdio;
use serde::Serialize;
use sys::process::Child;
use sys::spawn::Spawn;

use crate::part::{ARGUMENT, IGNORED, Role, Setup};

/// The supervisor does nothing else while a part starts.
const START_SECONDS: i64 = 60;

/// A part's process, killed when dropped.
pub(crate) struct Process {
    pub(crate) role: Role,
    /// `None` for an installed keep, whose process belongs to systemd.
    child: Option<Child>,
    control: Door,
}

impl Process {
    /// The part loads, and then waits for [`Process::brief`].
    pub(crate) fn spawn(role: Role, executable: &File) -> Result<Self> {
        let (control, theirs) = Door::pair()?;
        let (argument, name) = (CString::new(ARGUMENT)?, CString::new(role.name())?);
        let null = File::options().read(true).write(true).open("/dev/null")?;
        let (env, stdin, stdout): (&[_], _, _) = match role {
            // Progress bars draw nothing without it.
            Role::Core => (&[c"TERM=ansi"], stdio::stdin(), stdio::stdout()),
            _ => (&[], null.as_fd(), null.as_fd()),
        };
        let argv = [c"sandcastle", &argument, &name, c"3"];
        let child = Spawn { env, blocked: IGNORED, ..Spawn::new(executable.as_fd(), &argv) }
            .start([stdin, stdout, stdio::stderr(), theirs.as_fd()])
            .and_then(|started| started)
            .with_context(|| format!("cannot start the {}", role.name()))?;
        Ok(Self { role, child: Some(child), control })
    }

    pub(crate) fn installed_keep(socket: &std::path::Path) -> Result<Self> {
        let control = Door::connect_to(socket)
            .with_context(|| format!("cannot reach the keep at {}", socket.display()))?;
        Ok(Self { role: Role::Keep, child: None, control })
    }

    /// Becomes readable when the part has ended.
    pub(crate) fn end(&self) -> BorrowedFd<'_> {
        self.child.as_ref().map_or(self.control.as_fd(), |child| child.pidfd.as_fd())
    }

    pub(crate) fn wait(&self) -> std::io::Result<i32> {
        self.child.as_ref().map_or(Ok(0), Child::wait)
    }

    pub(crate) fn brief(
        &self,
        task: &impl Serialize,
        log: bool,
        fds: &[BorrowedFd<'_>],
    ) -> Result<()> {
        let mut setup = File::from(memfd_create("setup", MemfdFlags::CLOEXEC)?);
        setup.write_all(&serde_json::to_vec(&Setup { log, task })?)?;
        // If the part is already dead, waiting for it gives the better message.
        let sent = self.control.send(&(), &[&[setup.as_fd()], fds].concat());
        Ok(sent.or_else(|error| {
            if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
        })?)
    }

    /// Waits until the part is under its locks.
    pub(crate) fn ready(&self) -> Result<()> {
        let mut control = [PollFd::new(&self.control, PollFlags::IN)];
        let limit = Timespec { tv_sec: START_SECONDS, tv_nsec: 0 };
        if rustix::io::retry_on_intr(|| poll(&mut control, Some(&limit)))? == 0 {
            bail!("the {} was not ready within {START_SECONDS} s", self.role.name());
        }
        match self.control.receive::<Result<(), String>>() {
            Ok(Some((outcome, _))) => outcome.map_err(|cause| anyhow!(untrusted::line(&cause))),
            Ok(None) | Err(_) => bail!("the {} died as it started", self.role.name()),
        }
    }

    /// Tells a core that the other parts are ready. If it is dead, its end is noticed as any other.
    pub(crate) fn let_go(&self) {
        let _ = self.control.send(&(), &[]);
    }

    pub(crate) fn kill(&self) {
        self.child.iter().for_each(Child::kill);
    }

    pub(crate) fn order(&self, order: Order) {
        let _ = self.control.try_send(&order, &[]);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.wait();
    }
}
