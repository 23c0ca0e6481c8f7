//! This machine as a place for boxes: its back end, and the locks that it lacks.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;

use box_init::error::{Error, Step};
use box_init::spec::Spec;
use ipc::box_settings::{self, BoxSettings, Lock};
use ipc::supervisor::Room;
use rustix::io::Errno;
use rustix::process::{PidfdFlags, Resource, Rlimit, getpid, getrlimit, pidfd_open, setrlimit};

use crate::backend::Backend;
use crate::missing::Missing;
use crate::native::Native;
use crate::podman::Containers;
use crate::running::Running;

/// Starts boxes. Its process must have a single thread.
pub struct Host {
    backend: Box<dyn Backend>,
    missing: Vec<Missing>,
    started: Cell<u64>,
    room: OnceCell<Room>,
}

impl Host {
    /// Finds the locks, and makes this process fit to be the parent of boxes. That wipes its
    /// environment, which may hold secrets.
    pub fn prepare(choice: box_settings::Backend) -> Result<Self, Error> {
        // An inherited SIG_IGN would make the kernel discard every box's exit status.
        sys::signal::restore(libc::SIGCHLD);
        let files = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: files, maximum: files })
            .step("raise the limit on open files")?;

        // A kernel without them would fail later, with words about namespaces.
        if let Err(error @ Errno::NOSYS) = pidfd_open(getpid(), PidfdFlags::empty()) {
            let fix = "sandcastle needs Linux 5.14 or later; gVisor lacks this call";
            return Err(error)
                .step("get a descriptor for a process")
                .map_err(|error| error.with_fix(fix));
        }

        let mut missing = Vec::new();
        let backend: Box<dyn Backend> = match choice {
            box_settings::Backend::Native => Box::new(Native::prepare(&mut missing)?),
            box_settings::Backend::Podman => Box::new(Containers::prepare()?),
        };
        if sys::host::landlock_version().is_none() {
            missing.push(Missing {
                lock: Lock::Landlock,
                effect: "only their mounts limit the files that boxes reach (B0)",
                cause: "the kernel has Landlock turned off".into(),
                fix: "add `landlock` to the kernel's `lsm=` boot parameter".into(),
            });
        }
        sys::env::wipe_except(&[]).step("wipe the environment")?;
        Ok(Self { backend, missing, started: Cell::new(0), room: OnceCell::new() })
    }

    /// Starts a box on the given stdin, stdout and stderr, without waiting for its program.
    /// Time and output are for the holder of the pipes to limit.
    pub fn start(&self, spec: &Spec, stdio: [BorrowedFd<'_>; 3]) -> Result<Running, Error> {
        stdio.into_iter().try_for_each(open_to_others).step("open the pipes to the box")?;
        let spec = crate::copies::settle(spec, self.has_own_ids())?;
        self.backend.start(self.next_number(), &spec, stdio)
    }

    /// Starts a tight box, with no more memory than there is [`Host::room`] for. `program` locks
    /// itself, with `box_init::tight::run`.
    pub fn start_tight(
        &self,
        program: &File,
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error> {
        let memory = spec.settings.memory.min(self.room().memory);
        let tight = Spec::tight(BoxSettings { memory, ..spec.settings.clone() });
        let spec = Spec { passwords: spec.passwords.clone(), ..tight };
        self.backend.start_tight(self.next_number(), program, &spec, stdio)
    }

    /// As it was when it was first asked for.
    pub fn room(&self) -> Room {
        *self.room.get_or_init(crate::room::measure)
    }

    fn next_number(&self) -> u64 {
        self.started.replace(self.started.get() + 1)
    }

    /// Whether a box that mounts `source` can read even the files in it that are closed to others.
    pub fn opens_all_of(&self, source: &Path) -> bool {
        !self.has_own_ids() || crate::copies::is_private(source)
    }

    fn has_own_ids(&self) -> bool {
        !self.missing.iter().any(|missing| missing.lock == Lock::Subuid)
    }

    pub fn missing(&self) -> &[Missing] {
        &self.missing
    }

    /// How this machine gives a lock, for the operator to read.
    pub fn describe(&self, lock: Lock) -> Option<String> {
        match lock {
            Lock::Cgroups => self.backend.describe_cgroups(),
            Lock::Subuid => self.backend.describe_ids(),
            Lock::Landlock => sys::host::landlock_version().map(|version| format!("ABI {version}")),
        }
    }
}

/// Lets a program, under another uid, open its pipe again as `/dev/stdout`. Any other file is left alone.
fn open_to_others(stream: BorrowedFd<'_>) -> io::Result<()> {
    const PIPEFS_MAGIC: rustix::fs::FsWord = 0x5049_5045;
    if rustix::fs::fstatfs(stream)?.f_type == PIPEFS_MAGIC {
        rustix::fs::fchmod(stream, rustix::fs::Mode::from_raw_mode(0o666))?;
    }
    Ok(())
}

/// A box's stdin, stdout and stderr, and then their other ends.
pub fn stdio() -> io::Result<[[OwnedFd; 3]; 2]> {
    let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    Ok([
        [its_stdin.into(), its_stdout.into(), its_stderr.into()],
        [stdin.into(), stdout.into(), stderr.into()],
    ])
}
