//! A native box's first process, as it closes one lock after another on itself.

use std::io;
use std::os::fd::OwnedFd;

use ipc::Door;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Resource, Signal};
use sys::process::{Namespaces, unshare};

use crate::brief::{self, Cgroup};
use crate::error::{Error, Step};
use crate::identity::{INSIDE, become_the_boxs_user};
use crate::init::Init;
use crate::memory::Memory;
use crate::mounts::{Shield, Sockets, cover_hidden};
use crate::report::Reporter;
use crate::root::{self, Contents, READ_ONLY, Tree};
use crate::spec::{OUT, Spec, out_size};
use crate::{copies, privileges};

type Brief = brief::Native<Spec>;

pub(crate) fn lock(parent: Door, reporter: &Reporter) -> Result<Init, Error> {
    rustix::process::setsid().step("leave the terminal")?;

    // This process was born in its user and pid namespaces. The parent makes the cgroup meanwhile.
    unshare(Namespaces::NEWNS | Namespaces::NEWNET | Namespaces::NEWIPC | Namespaces::NEWUTS)
        .namespace_step("create the box's namespaces")?;
    rustix::system::sethostname(b"box").namespace_step("name the box")?;
    let (brief, mut entrance) = receive_brief(&parent).step("read the box's description")?;
    let memory = watch_memory(brief.cgroup, &mut entrance).step("watch the memory limit")?;
    join_cgroup(entrance).step("join the cgroup")?;
    unshare(Namespaces::NEWCGROUP).step("create the cgroup namespace")?;

    let sockets = enter_root(&brief, &parent)?;
    root::seal()?;

    if brief.cgroup == Cgroup::Missing {
        privileges::lower(Resource::Nproc, u64::from(brief.spec.settings.pids) + 1)?;
    }
    privileges::drop_all()?;
    die_with_parent(reporter)?;
    Init::lock(brief.spec, memory, sockets, parent)
}

fn receive(parent: &Door) -> io::Result<Vec<OwnedFd>> {
    Ok(parent.receive::<()>()?.ok_or(io::ErrorKind::UnexpectedEof)?.1)
}

fn receive_brief(parent: &Door) -> io::Result<(Brief, Vec<OwnedFd>)> {
    let mut fds = receive(parent)?.into_iter();
    let file = fds.next().ok_or(io::ErrorKind::InvalidData)?;
    Ok((brief::read(file.into())?, fds.collect()))
}

/// Takes the files of [`Cgroup::Watched`] off the end of `files`.
fn watch_memory(cgroup: Cgroup, files: &mut Vec<OwnedFd>) -> io::Result<Memory> {
    Ok(match cgroup {
        Cgroup::Missing => Memory::Rlimit,
        Cgroup::Unwatched => Memory::Kernel,
        Cgroup::Watched => {
            let alarm = files.pop();
            Memory::Counter { kills: files.pop().ok_or(io::ErrorKind::InvalidData)?, alarm }
        }
    })
}

pub(crate) fn join_cgroup(entrance: Vec<OwnedFd>) -> io::Result<()> {
    for tasks in entrance {
        rustix::io::write(tasks, b"0")?;
    }
    Ok(())
}

fn enter_root(brief: &Brief, parent: &Door) -> Result<Sockets, Error> {
    // Sources are opened under the operator's uid, and the root is made under the box's.
    let mut contents = Contents::default();
    contents.add_system(brief.spec.system)?;
    contents.add_devices()?;
    let mut mounts = Vec::new();
    for mount in &brief.spec.mounts {
        let tree = receive(parent).and_then(|mut opened| match opened.pop() {
            Some(tree) => Ok(Tree(tree)),
            None => Tree::open(&mount.source, READ_ONLY),
        });
        mounts.push((tree.step(format_args!("open {}", mount.source.display()))?, &mount.target));
    }
    mounts.sort_by_key(|&(_, target)| target);
    let mut shield = Shield::new(sys::host::landlock_version())?;
    become_the_boxs_user(brief.has_own_ids)?;

    root::make_empty()?;
    root::show(&brief.package_files)?;
    root::enter(true)?;
    root::mount_tmp(brief.spec.settings.tmp)?;
    if brief.spec.has_out {
        root::mount_scratch(OUT, out_size(brief.spec.settings.output))?;
    }
    contents.attach()?;
    root::mask_proc()?;
    std::fs::create_dir_all("/etc")
        .and_then(|()| {
            std::fs::write("/etc/passwd", format!("box:x:{INSIDE}:{INSIDE}::/tmp:/bin/sh\n"))
        })
        .and_then(|()| std::fs::write("/etc/group", format!("box:x:{INSIDE}:\n")))
        .and_then(|()| std::fs::write("/etc/hosts", "127.0.0.1 localhost box\n"))
        .step("name the box and its user")?;
    for (tree, target) in &mounts {
        tree.attach(target)?;
        shield.cover(target)?;
    }
    cover_hidden(&brief.spec)?;
    copies::make(&brief.spec, parent)?;
    shield.finish()
}

/// Comes after the change of uid, which would clear it.
pub(crate) fn die_with_parent(reporter: &Reporter) -> Result<(), Error> {
    let step = "tie the box's life to the supervisor's";
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).step(step)?;
    // A parent that died a moment earlier shows as a pipe without a reader.
    let mut pipe = [PollFd::new(reporter, PollFlags::empty())];
    match poll(&mut pipe, Some(&Timespec::default())).step(step)? {
        0 => Ok(()),
        _ => Err(io::Error::from(io::ErrorKind::BrokenPipe)).step(step),
    }
}
