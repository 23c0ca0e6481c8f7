//! What a box's first process does once its root is in place, on either back end: it closes the
//! last two locks, starts the program, and reaps.
//!
//! It stays, rather than becoming the program, because the kernel shields pid 1 from the signals
//! of its own box: the program cannot end it, or undo its promise to die with the supervisor.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use ipc::Door;
use ipc::supervisor::BoxEnd;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Resource, WaitOptions};
use sys::exec::Program;
use sys::signal::Signals;

use crate::control::{self, Order};
use crate::error::{Error, Step};
use crate::memory::{Memory, counts_a_kill};
use crate::mounts::Sockets;
use crate::spec::{OPEN_FILES, OUT, Spec, System};
use crate::{landlock, privileges, root, seccomp};

const ENVIRONMENT: [(&str, &str); 4] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("HOME", "/tmp"),
    ("TMPDIR", "/tmp"),
    ("LANG", "C.UTF-8"),
];
/// How often the count of kills is read, and a suspended program is stopped anew.
const TICK: Duration = Duration::from_millis(100);
/// Address space that runtimes reserve and never use: Node and Java take a GiB, and glibc 64 MiB
/// for each thread.
const RESERVATIONS: u64 = 4 << 30;

/// A first process whose locks are all closed.
pub(crate) struct Init {
    spec: Spec,
    memory: Memory,
    parent: Door,
}

impl Init {
    pub(crate) fn lock(
        spec: Spec,
        memory: Memory,
        sockets: Sockets,
        parent: Door,
    ) -> Result<Self, Error> {
        let init = Self { spec, memory, parent };
        if init.spec.has_out {
            control::hand_out(&init.parent).step("hand out /out")?;
        }
        if sys::host::landlock_version().is_some() {
            init.apply_landlock()?;
        }
        let has_cgroup = !matches!(init.memory, Memory::Rlimit);
        let filter = match sockets {
            Sockets::Allowed => seccomp::for_box(has_cgroup),
            Sockets::Forbidden => seccomp::without_unix_sockets(has_cgroup),
        };
        seccomp::apply(&filter)?;
        Ok(init)
    }

    pub(crate) fn run(&self) -> Result<BoxEnd, Error> {
        sys::signal::restore_all();
        let program = match self.start().step("start the program")? {
            Ok(program) => program,
            Err(end) => return Ok(end),
        };
        // What fails from here on may be the program's doing, so it must not read as the machine's
        // fault, which would hold up other jobs. The program is killed as this process ends.
        let end = self.reap(program).unwrap_or(BoxEnd::Exited(128 + libc::SIGKILL));
        if self.spec.has_out {
            sys::signal::to_all_others(libc::SIGKILL);
            control::open_out();
        }
        Ok(end)
    }

    fn limits(&self) -> impl Iterator<Item = (Resource, u64)> {
        let bytes = self.spec.settings.memory;
        let spare = if self.spec.system == System::Whole { RESERVATIONS } else { 0 };
        let memory = [(Resource::Data, bytes), (Resource::As, bytes + spare)];
        let memory = matches!(self.memory, Memory::Rlimit).then_some(memory);
        std::iter::once((Resource::Nofile, OPEN_FILES)).chain(memory.into_iter().flatten())
    }

    fn apply_landlock(&self) -> Result<(), Error> {
        let mut files =
            vec![(Path::new("/"), landlock::RUN), (Path::new("/tmp"), landlock::everything())];
        if self.spec.system == System::Libraries {
            files[1].1 &= !::landlock::AccessFs::Execute;
        }
        files.extend(root::DEVICES.map(|device| (Path::new(device), landlock::DEVICE)));
        files.extend(Some((Path::new("/dev/shm"), files[1].1)).filter(|(shm, _)| shm.exists()));
        files.extend(self.spec.has_out.then_some((Path::new(OUT), files[1].1)));
        landlock::restrict(&files, &[])
    }

    fn reap(&self, program: Pid) -> io::Result<BoxEnd> {
        let mut left = self.spec.deadline;
        let (mut parent, mut is_suspended) = (Some(&self.parent), false);
        let mut since = Instant::now();
        let children = Signals::catch(&[libc::SIGCHLD])?;
        let (mut alarm, counter) = match &self.memory {
            Memory::Counter { kills, alarm } => {
                (alarm.as_ref().map(AsFd::as_fd), Some(kills.as_fd()))
            }
            Memory::Rlimit | Memory::Kernel => (None, None),
        };
        loop {
            let mut status = None;
            while let Ok(Some((pid, ended))) = rustix::process::wait(WaitOptions::NOHANG) {
                let signal = ended.terminating_signal().map(|signal| 128 + signal);
                status = status
                    .or((pid == program).then(|| ended.exit_status().or(signal).unwrap_or(1)));
            }
            let counter = counter.filter(|_| alarm.is_none());
            if counter.is_some_and(counts_a_kill) {
                return Ok(BoxEnd::OutOfMemory);
            } else if let Some(status) = status {
                return Ok(BoxEnd::Exited(status));
            } else if left == Some(Duration::ZERO) {
                return Ok(BoxEnd::OutOfTime);
            }

            if is_suspended {
                sys::signal::to_all_others(libc::SIGSTOP);
            }
            let watched = [Some(children.as_fd()), alarm, parent.map(AsFd::as_fd)];
            let fds = watched.iter().flatten();
            let mut fds = Vec::from_iter(fds.map(|fd| PollFd::new(fd, PollFlags::IN)));
            let tick = (is_suspended || counter.is_some()).then_some(TICK);
            let wait = left.into_iter().chain(tick).min().and_then(|wait| wait.try_into().ok());
            rustix::io::retry_on_intr(|| poll(&mut fds, wait.as_ref()))?;
            let before = std::mem::replace(&mut since, Instant::now());
            if !is_suspended {
                left = left.map(|left| left.saturating_sub(since - before));
            }

            let mut ready = fds.iter().map(|fd| !fd.revents().is_empty());
            let [has_ended, has_rung, has_order] =
                watched.map(|fd| fd.is_some() && ready.next() == Some(true));
            if has_ended {
                children.next()?;
            }
            alarm = alarm.filter(|_| !has_rung);
            if has_order {
                let order = self.parent.receive().ok().flatten().map(|(order, _)| order);
                parent = parent.filter(|_| order.is_some());
                is_suspended = order == Some(Order::Suspend);
                if order == Some(Order::Resume) {
                    sys::signal::to_all_others(libc::SIGCONT);
                }
            }
        }
    }

    /// The inner error is the end of a program that cannot run.
    fn start(&self) -> io::Result<Result<Pid, BoxEnd>> {
        let Spec { argv, workdir, .. } = &self.spec;
        let Some(program) = argv.first() else {
            return Ok(Err(BoxEnd::NotFound("no program was named".into())));
        };
        if let Err(error) = std::env::set_current_dir(workdir) {
            return Ok(Err(BoxEnd::NotExecutable(format!(
                "cannot enter {}: {error}",
                workdir.display()
            ))));
        }
        let limits = self.limits();
        let limits = Vec::from_iter(limits.map(|(it, most)| (it, privileges::at_most(it, most))));
        let started = match self.strings(program) {
            Ok([paths, argv, env]) => {
                Program { paths: &paths, argv: &argv, env: &env, limits: &limits }.start()?
            }
            Err(error) => Err(error),
        };
        Ok(started.map_err(|error| explain(Path::new(program), &error)))
    }

    /// The places where the program may be, its arguments and its environment.
    fn strings(&self, program: &OsStr) -> io::Result<[Vec<CString>; 3]> {
        let own = self.spec.env.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        let usual = ENVIRONMENT.map(|(name, value)| (name.as_bytes(), value.as_bytes()));
        let env = BTreeMap::from_iter(usual.into_iter().chain(own));
        let join = |parts: &[&[u8]]| CString::new(parts.concat());
        let paths: Result<_, _> = match program.as_bytes() {
            b"" => Ok(Vec::new()),
            path if path.contains(&b'/') => join(&[path]).map(|path| vec![path]),
            name => env[&b"PATH"[..]]
                .split(|&byte| byte == b':')
                .map(|folder| join(&[if folder.is_empty() { b"." } else { folder }, b"/", name]))
                .collect(),
        };
        Ok([
            paths?,
            self.spec.argv.iter().map(|word| join(&[word.as_bytes()])).collect::<Result<_, _>>()?,
            env.iter().map(|(name, value)| join(&[name, b"=", value])).collect::<Result<_, _>>()?,
        ])
    }
}

fn explain(program: &Path, error: &io::Error) -> BoxEnd {
    let because = |cause: &str| format!("cannot start {}: {cause}", program.display());
    let is_path = program.as_os_str().as_encoded_bytes().contains(&b'/');
    match error.kind() {
        _ if is_path && program.is_dir() => BoxEnd::NotExecutable(because("it is a folder")),
        io::ErrorKind::NotFound if is_path && program.exists() => BoxEnd::NotExecutable(because(
            "the interpreter on its first line is not in the box, or that line ends in a carriage return",
        )),
        io::ErrorKind::NotFound => BoxEnd::NotFound(because(
            "it was not found; a box has only the system's programs and its mounts",
        )),
        io::ErrorKind::PermissionDenied => BoxEnd::NotExecutable(because(
            "it is not executable (`chmod +x`), or lies in a private part of a mount",
        )),
        _ => BoxEnd::NotExecutable(because(&error.to_string())),
    }
}
