//! A native box's first process, as it closes one lock after another on itself.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use ipc::Door;
use ipc::supervisor::BoxEnd;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Gid, Resource, Signal, Uid};
use rustix::{stdio, thread};
use sys::process::{Namespaces, unshare};

use crate::error::{Error, Step};
use crate::host::Host;
use crate::ids::{INSIDE, Ids};
use crate::init::{self, Init, Memory};
use crate::mounts::{Shield, Sockets};
use crate::privileges;
use crate::root::{self, Contents, READ_ONLY, Tree};
use crate::spec::Spec;

/// The alarm of a v1 cgroup, and its count of kills.
type Watch = Option<(OwnedFd, OwnedFd)>;

pub(crate) struct Inside<'a> {
    pub(crate) host: &'a Host,
    pub(crate) spec: &'a Spec,
    pub(crate) stdio: [BorrowedFd<'a>; 3],
    /// For each of the spec's mounts, its tree if the parent could open it.
    pub(crate) trees: &'a [Option<Tree>],
    /// Yields a message once the parent has mapped the box's ids. On cgroup v1, it carries the
    /// cgroup's entrance.
    pub(crate) woken: &'a Door,
    pub(crate) reporter: BorrowedFd<'a>,
}

impl<'a> Inside<'a> {
    /// All that the first process keeps open. The program gets `stdio` alone.
    pub(crate) fn descriptors(&self) -> Vec<BorrowedFd<'a>> {
        let trees = self.trees.iter().flatten().map(|tree| tree.0.as_fd());
        self.stdio.into_iter().chain([self.woken.as_fd(), self.reporter]).chain(trees).collect()
    }

    pub(crate) fn run(&self) -> i32 {
        let Self { spec, reporter, host, .. } = *self;
        let end = self.lock().and_then(|(watch, sockets)| {
            let memory = match (&host.cgroups, &watch) {
                (None, _) => Memory::Rlimit,
                (_, Some((alarm, kills))) => {
                    Memory::Counter { kills: kills.as_fd(), alarm: Some(alarm.as_fd()) }
                }
                (_, None) => Memory::Kernel,
            };
            let has_landlock = host.landlock.is_some();
            Init { spec, memory, has_landlock, filter: &host.filter, sockets }.run()
        });
        init::report(reporter, &end.unwrap_or_else(|error| BoxEnd::NotLocked(error.to_string())));
        0
    }

    fn lock(&self) -> Result<(Watch, Sockets), Error> {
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
        let watch = self.join_cgroup()?;
        unshare(Namespaces::NEWCGROUP).step("create the cgroup namespace")?;

        let sockets = self.enter_root()?;

        if self.host.cgroups.is_none() {
            privileges::lower(Resource::Nproc, u64::from(settings.pids) + 1)?;
        }
        privileges::drop_all()?;
        self.die_with_parent()?;
        Ok((watch, sockets))
    }

    fn join_cgroup(&self) -> Result<Watch, Error> {
        let message = self.woken.receive::<()>();
        let message = message.and_then(|it| it.ok_or(io::ErrorKind::UnexpectedEof.into()));
        let ((), mut entrance) = message.step("learn the box's uid")?;
        let watch = entrance.pop().zip(entrance.pop());
        let join = |tasks| rustix::io::write(tasks, b"0").map(drop);
        entrance.into_iter().try_for_each(join).step("join the cgroup")?;
        Ok(watch)
    }

    fn enter_root(&self) -> Result<Sockets, Error> {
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
        let mut shield = Shield::new(self.host.landlock)?;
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
        for (tree, target) in &mounts {
            tree.attach(target)?;
            shield.cover(target)?;
        }
        root::seal()?;
        shield.finish()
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
}
