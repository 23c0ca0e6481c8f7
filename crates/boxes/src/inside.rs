//! A box's first process: it closes every lock on itself, starts the program, and reaps.
//!
//! It stays, rather than becoming the program, because the kernel shields pid 1 from the signals
//! of its own box: the program cannot end it, or undo its promise to die with the supervisor.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use protocol::supervisor::BoxEnd;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Gid, Resource, Signal, Uid, WaitOptions};
use rustix::{stdio, thread};
use sys::process::{Fork, Namespaces, unshare};

use sys::signal::Signals;

use crate::cgroup::Entrance;
use crate::error::{Error, Step};
use crate::host::Host;
use crate::ids::{INSIDE, Ids};
use crate::root::{self, Contents, READ_ONLY, Tree};
use crate::spec::{Spec, System};
use crate::{landlock, privileges, seccomp};

const OPEN_FILES: u64 = 1024;
const ENVIRONMENT: [(&str, &str); 4] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin"),
    ("HOME", "/tmp"),
    ("TMPDIR", "/tmp"),
    ("LANG", "C.UTF-8"),
];

pub(crate) struct Inside<'a> {
    pub(crate) host: &'a Host,
    pub(crate) spec: &'a Spec,
    pub(crate) stdio: [BorrowedFd<'a>; 3],
    pub(crate) entrance: &'a Entrance,
    /// For each of the spec's mounts, its tree if the parent could open it.
    pub(crate) trees: &'a [Option<Tree>],
    /// Yields a byte once the parent has mapped the box's ids.
    pub(crate) mapped: &'a PipeReader,
    pub(crate) reporter: BorrowedFd<'a>,
}

impl<'a> Inside<'a> {
    /// All that the first process keeps open. The program gets `stdio` alone.
    pub(crate) fn descriptors(&self) -> Vec<BorrowedFd<'a>> {
        let tasks = self.entrance.tasks.iter().chain(&self.entrance.out_of_memory).map(AsFd::as_fd);
        let trees = self.trees.iter().flatten().map(|tree| tree.0.as_fd());
        let pipes = [self.mapped.as_fd(), self.reporter];
        self.stdio.into_iter().chain(pipes).chain(tasks).chain(trees).collect()
    }

    pub(crate) fn run(&self) -> i32 {
        self.lock().and_then(|()| self.start_and_reap()).unwrap_or_else(|error| {
            self.report(&BoxEnd::NotLocked(error.to_string()));
            1
        })
    }

    fn lock(&self) -> Result<(), Error> {
        let settings = &self.spec.settings;

        stdio::dup2_stdin(self.stdio[0])
            .and_then(|()| stdio::dup2_stdout(self.stdio[1]))
            .and_then(|()| stdio::dup2_stderr(self.stdio[2]))
            .step("replace stdin, stdout and stderr")?;
        rustix::process::setsid().step("leave the terminal")?;
        sys::signal::restore_all();

        // The user and pid namespaces came with the fork.
        unshare(Namespaces::NEWNS | Namespaces::NEWNET | Namespaces::NEWIPC | Namespaces::NEWUTS)
            .namespace_step("create the box's namespaces")?;
        rustix::system::sethostname(b"box").namespace_step("name the box")?;
        self.entrance
            .tasks
            .iter()
            .try_for_each(|mut tasks| tasks.write_all(b"0"))
            .step("join the cgroup")?;
        unshare(Namespaces::NEWCGROUP).step("create the cgroup namespace")?;
        (&mut &*self.mapped).read_exact(&mut [0]).step("learn the box's uid")?;

        self.enter_root()?;

        privileges::lower(Resource::Nofile, OPEN_FILES)?;
        if self.host.cgroups.is_none() {
            privileges::lower(Resource::Nproc, u64::from(settings.pids) + 1)?;
        }
        privileges::drop_all()?;
        self.die_with_parent()?;
        if self.host.landlock.is_some() {
            self.apply_landlock()?;
        }
        seccomp::apply(&self.host.filter)
    }

    fn enter_root(&self) -> Result<(), Error> {
        // Sources are opened under the operator's uid, and the root is made under the box's.
        let mut contents = Contents::default();
        contents.add_system(self.spec.system)?;
        contents.add_devices()?;
        let mut mounts = Vec::new();
        for (mount, opened) in self.spec.mounts.iter().zip(self.trees) {
            let tree = match opened {
                Some(tree) => tree.0.try_clone().map(Tree),
                None => Tree::open(&mount.source, READ_ONLY),
            };
            mounts
                .push((tree.step(format_args!("open {}", mount.source.display()))?, &mount.target));
        }
        mounts.sort_by_key(|&(_, target)| target);
        self.become_the_boxs_user()?;

        root::enter_empty(true)?;
        root::mount_tmp(self.spec.settings.tmp)?;
        contents.attach()?;
        root::mask_proc()?;
        std::fs::create_dir_all("/etc")
            .and_then(|()| {
                std::fs::write("/etc/passwd", format!("box:x:{INSIDE}:{INSIDE}::/tmp:/bin/sh\n"))
            })
            .and_then(|()| std::fs::write("/etc/group", format!("box:x:{INSIDE}:\n")))
            .step("name the box's user")?;
        mounts.iter().try_for_each(|(tree, target)| tree.attach(target))?;
        root::seal()
    }

    fn become_the_boxs_user(&self) -> Result<(), Error> {
        if let Ids::Apart { .. } = self.host.ids {
            thread::set_thread_groups(&[]).step("leave the operator's groups")?;
        }
        let (uid, gid) = (Uid::from_raw(INSIDE), Gid::from_raw(INSIDE));
        thread::set_thread_res_gid(gid, gid, gid).step("take the box's gid")?;
        thread::set_thread_res_uid(uid, uid, uid).step("take the box's uid")
    }

    /// Comes after the change of uid, which would clear it.
    fn die_with_parent(&self) -> Result<(), Error> {
        let step = "tie the box's life to the supervisor's";
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).step(step)?;
        // A parent that died a moment earlier shows as a pipe without a reader.
        let mut pipe = [PollFd::new(&self.reporter, PollFlags::empty())];
        match poll(&mut pipe, Some(&Timespec::default())).step(step)? {
            0 => Ok(()),
            _ => Err(io::Error::from(io::ErrorKind::BrokenPipe)).step(step),
        }
    }

    fn apply_landlock(&self) -> Result<(), Error> {
        let mut files =
            vec![(Path::new("/"), landlock::RUN), (Path::new("/tmp"), landlock::everything())];
        if self.spec.system == System::Libraries {
            files[1].1 &= !::landlock::AccessFs::Execute;
        }
        files.extend(root::DEVICES.map(|device| (Path::new(device), landlock::DEVICE)));
        landlock::restrict(&files, &[])
    }

    fn start_and_reap(&self) -> Result<i32, Error> {
        let fork = Fork { keep: &[self.reporter], ..Fork::default() };
        let program = fork.run(|| self.exec()).step("start the program")?;
        let deadline = self.spec.deadline.map(|time| Instant::now() + time);
        let children = Signals::catch(&[libc::SIGCHLD]).step("watch the program")?;
        loop {
            while let Some((pid, status)) =
                rustix::process::wait(WaitOptions::NOHANG).step("wait for the program")?
            {
                if pid == program.pid {
                    let signal = status.terminating_signal().map(|signal| 128 + signal);
                    return Ok(status.exit_status().or(signal).unwrap_or(1));
                }
            }
            let watched = std::iter::once(children.as_fd())
                .chain(self.entrance.out_of_memory.iter().map(AsFd::as_fd));
            let mut fds: Vec<_> =
                watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
            let left = || deadline?.saturating_duration_since(Instant::now()).try_into().ok();
            let ready = rustix::io::retry_on_intr(|| poll(&mut fds, left().as_ref()))
                .step("watch the program")?;
            if ready == 0 || fds.get(1).is_some_and(|fd| !fd.revents().is_empty()) {
                self.report(if ready == 0 { &BoxEnd::OutOfTime } else { &BoxEnd::OutOfMemory });
                return Ok(1);
            }
            children.next().step("watch the program")?;
        }
    }

    /// Returns only if the program cannot start.
    fn exec(&self) -> i32 {
        let Spec { argv, env, workdir, settings, .. } = self.spec;
        let Some((program, arguments)) = argv.split_first() else {
            self.report(&BoxEnd::NotFound("no program was named".into()));
            return 1;
        };
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(ENVIRONMENT).envs(env.iter().cloned());
        // Last of all: this copy of the supervisor may be larger than the program is allowed to be.
        if self.host.cgroups.is_none()
            && let Err(error) = privileges::lower(Resource::As, settings.memory)
        {
            self.report(&BoxEnd::NotLocked(error.to_string()));
            return 1;
        }
        let error = command.current_dir(workdir).exec();
        self.report(&explain(Path::new(program), &error));
        1
    }

    fn report(&self, end: &BoxEnd) {
        let _ = rustix::io::write(self.reporter, &serde_json::to_vec(end).unwrap_or_default());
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
        io::ErrorKind::NotFound => {
            BoxEnd::NotFound(because("it was not found; a box has only /usr and its mounts"))
        }
        io::ErrorKind::PermissionDenied => BoxEnd::NotExecutable(because(
            "a box runs under another uid, so it must be executable by others (`chmod o+rx`)",
        )),
        _ => BoxEnd::NotExecutable(because(&error.to_string())),
    }
}
