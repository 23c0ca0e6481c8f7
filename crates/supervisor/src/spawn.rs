//! Starting one part: a fresh process, with nothing of the environment and one descriptor.

use std::ffi::CString;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use anyhow::{Context, Result, anyhow, bail};
use ipc::Door;
use ipc::supervisor::{Order, Room};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;
use rustix::pipe::{SpliceFlags, splice};
use rustix::stdio;
use serde::Serialize;
use sys::process::Child;
use sys::spawn::Spawn;

use crate::part::{ARGUMENT, IGNORED, Role, Setup};

/// The supervisor does nothing else while a part starts.
const START_SECONDS: i64 = 60;

/// Between a reader's, which is the highest, and an application's usual 0.
const CORE_OOM_SCORE: i32 = 500;

/// Whether a part gets the command's stdin and stdout.
pub(crate) enum Streams {
    Inherited,
    None,
}

/// A part's process, killed when dropped.
pub(crate) struct Process {
    pub(crate) role: Role,
    /// `None` for an installed keep, whose process belongs to systemd.
    child: Option<Child>,
    control: Door,
    /// See [`sandbox::confine::Confined::stderr`].
    stderr: Option<OwnedFd>,
}

impl Process {
    /// The part loads, and then waits for [`Process::brief`].
    pub(crate) fn spawn(role: Role, executable: &File, streams: Streams) -> Result<Self> {
        let (control, theirs) = Door::pair()?;
        let (argument, name) = (CString::new(ARGUMENT)?, CString::new(role.name())?);
        let null = File::options().read(true).write(true).open("/dev/null")?;
        let (env, stdin, stdout): (&[_], _, _) = match streams {
            // Progress bars draw nothing without it.
            Streams::Inherited => (&[c"TERM=ansi"], stdio::stdin(), stdio::stdout()),
            Streams::None => (&[], null.as_fd(), null.as_fd()),
        };
        let argv = [c"sandcastle", &argument, &name, c"3"];
        let child = Spawn { env, blocked: IGNORED, ..Spawn::new(executable.as_fd(), &argv) }
            .start([stdin, stdout, stdio::stderr(), theirs.as_fd()])
            .and_then(|started| started)
            .with_context(|| format!("cannot start the {}", role.name()))?;
        Ok(Self { role, child: Some(child), control, stderr: None })
    }

    pub(crate) fn installed_keep(socket: &std::path::Path) -> Result<Self> {
        let control = Door::connect_to(socket)
            .with_context(|| format!("cannot reach the keep at {}", socket.display()))?;
        Ok(Self { role: Role::Keep, child: None, control, stderr: None })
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
    pub(crate) fn ready(&mut self) -> Result<()> {
        let mut control = [PollFd::new(&self.control, PollFlags::IN)];
        let limit = Timespec { tv_sec: START_SECONDS, tv_nsec: 0 };
        if rustix::io::retry_on_intr(|| poll(&mut control, Some(&limit)))? == 0 {
            bail!("the {} was not ready within {START_SECONDS} s", self.role.name());
        }
        match self.control.receive::<Result<(), String>>() {
            Ok(Some((outcome, mut fds))) => {
                self.stderr = fds.pop();
                outcome.map_err(|cause| anyhow!(untrusted::line(&cause)))
            }
            Ok(None) | Err(_) => bail!("the {} died as it started", self.role.name()),
        }
    }

    /// Tells a core that the other parts are ready. If it is dead, its end is noticed as any other.
    pub(crate) fn let_go(&self, room: Room) {
        let _ = self.control.send(&room, &[]);
    }

    /// In a full container, has the kernel kill this part, which holds the uploads, before the
    /// application. It works only until the part is briefed.
    pub(crate) fn offer_to_be_killed(&self) -> std::io::Result<()> {
        let Some(child) = &self.child else { return Ok(()) };
        let file = format!("/proc/{}/oom_score_adj", child.pid.as_raw_pid());
        let inherited = std::fs::read_to_string(&file)?.trim().parse().unwrap_or(0);
        std::fs::write(file, CORE_OOM_SCORE.max(inherited).to_string())
    }

    pub(crate) fn stderr(&self) -> Option<BorrowedFd<'_>> {
        self.stderr.as_ref().map(AsFd::as_fd)
    }

    /// Moves what the part has written, without reading it. Says whether more may come.
    pub(crate) fn pass_on_stderr(&self) -> bool {
        matches!(self.stderr().map(move_to_stderr), Some(Ok(1..) | Err(Errno::AGAIN | Errno::INTR)))
    }

    pub(crate) fn kill(&self) {
        self.child.iter().for_each(Child::kill);
    }

    pub(crate) fn order(&self, order: Order) {
        let _ = self.control.try_send(&order, &[]);
    }
}

fn move_to_stderr(from: BorrowedFd<'_>) -> Result<usize, Errno> {
    splice(from, None, stdio::stderr(), None, 1 << 16, SpliceFlags::empty())
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let _ = self.wait();
        if let Some(stderr) = self.stderr() {
            // What has arrived still comes, and then the end.
            let _ = rustix::net::shutdown(stderr, rustix::net::Shutdown::Read);
            while matches!(move_to_stderr(stderr), Ok(1..)) {}
        }
    }
}
