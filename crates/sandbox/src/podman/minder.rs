//! The process that stands for one container: it runs Podman, and removes the container when it is
//! asked to or when the supervisor dies. Killing Podman itself would leave the container running.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use ipc::supervisor::BoxEnd;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{Resource, Signal, getrlimit};
use sys::process::{Child, Fork};
use sys::signal::{SIGTERM, Signals};

use super::container::{ARGUMENT, Brief};
use super::{ENTRY, LOCKS, OWNER_LABEL, Podman, build_id, image_name, stranger};
use crate::error::{Error, Step};
use crate::init::{OPEN_FILES, first_report, report};
use crate::owner;
use crate::spec::{Mount, Spec, TOP_LEVEL};

/// Where sandcastle's own image appears inside a capability's.
const GUEST: &str = "/.sandcastle";
const KILLED: i32 = 137;

impl Podman {
    pub(crate) fn start(
        &self,
        number: u64,
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
        reporter: BorrowedFd<'_>,
    ) -> Result<Child, Error> {
        let owner = owner::own();
        let name = format!("sandcastle-{owner}-{number}");
        let arguments = arguments(spec, &name, &owner).step("describe the box to Podman")?;
        let supervisor = rustix::process::getpid();
        let mind = || {
            let mind = || {
                let signals = Signals::catch(&[SIGTERM, libc::SIGCHLD])?;
                rustix::process::setsid()?;
                rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
                if rustix::process::getppid() != Some(supervisor) {
                    return Ok(BoxEnd::Exited(KILLED));
                }
                self.mind(&name, &arguments, spec, stdio, &signals)
            };
            report(
                reporter,
                &mind().unwrap_or_else(|error: io::Error| {
                    BoxEnd::NotLocked(format!("cannot run the box in Podman: {error}"))
                }),
            );
            0
        };
        Fork { keep: &[stdio[0], stdio[1], stdio[2], reporter], ..Fork::default() }
            .run(mind)
            .step("start Podman")
    }

    fn mind(
        &self,
        name: &str,
        arguments: &[String],
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
        signals: &Signals,
    ) -> io::Result<BoxEnd> {
        let mut brief = File::from(memfd_create("brief", MemfdFlags::CLOEXEC)?);
        brief.write_all(&serde_json::to_vec(&Brief {
            spec: spec.clone(),
            build: build_id("/proc/self/exe")?,
        })?)?;
        let (inner_report, inner_reporter) = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?;
        let [stdin, stdout, stderr] = stdio.map(|fd| fd.try_clone_to_owned());
        let mut command = self.command(arguments);
        command.stdin(stdin?).stdout(stdout?).stderr(stderr?);
        let mut podman =
            sys::process::spawn_with(&mut command, &[inner_reporter.as_fd(), brief.as_fd()])?;

        let inner_report = File::from(inner_report);
        let reported = || {
            let mut reports = Vec::new();
            let _ = (&inner_report).read_to_end(&mut reports);
            first_report(&reports)
        };
        let status = loop {
            if signals.next()? == SIGTERM {
                // Podman may be anywhere on its way, so the container is removed on both sides of its end.
                let _ = self.remove(name);
                podman.kill().and_then(|()| podman.wait())?;
                return self.remove(name).map(|()| reported().unwrap_or(BoxEnd::Exited(KILLED)));
            } else if let Some(status) = podman.try_wait()? {
                break status;
            }
        };
        if let Some(end) = reported() {
            return Ok(end);
        }
        self.remove(name)?;
        // Nothing in the box can kill its first process, but the kernel can at the memory limit.
        match status.code() {
            Some(KILLED) => Ok(BoxEnd::OutOfMemory),
            // The reader of the box's output has gone.
            None => Ok(BoxEnd::Exited(128 + libc::SIGPIPE)),
            Some(_) => Err(io::Error::other(format!("it ended with {status}"))),
        }
    }
}

fn arguments(spec: &Spec, name: &str, owner: &str) -> io::Result<Vec<String>> {
    let config::BoxSettings { memory, pids, cpus, tmp, .. } = spec.settings;
    // Podman lowers its own limit to `pid_max`.
    let pid_max: u64 = std::fs::read_to_string("/proc/sys/kernel/pid_max")?
        .trim()
        .parse()
        .map_err(io::Error::other)?;
    let processes = getrlimit(Resource::Nproc).maximum.map_or(pid_max, |limit| limit.min(pid_max));
    let mut arguments: Vec<String> =
        ["run", "--rm", "--interactive", "--network=none", "--hostname=box", "--preserve-fds=2"]
            .into_iter()
            .chain(LOCKS)
            .map(String::from)
            .collect();
    arguments.extend([
        format!("--name={name}"),
        format!("--label={OWNER_LABEL}={owner}"),
        stranger(),
        format!("--memory={memory}"),
        format!("--memory-swap={memory}"),
        format!("--pids-limit={}", (pids + 1).min(1 << 22)),
        format!("--cpus={cpus}"),
        format!("--shm-size={tmp}"),
        format!("--tmpfs=/tmp:rw,exec,nosuid,nodev,notmpcopyup,mode=1777,size={tmp}"),
        format!("--ulimit=nofile={OPEN_FILES}:{OPEN_FILES}"),
        // Podman would otherwise try to raise it, which fails without CAP_SYS_RESOURCE.
        format!("--ulimit=nproc={processes}:{processes}"),
        "--workdir=/".into(),
    ]);
    let is_in_own_image = |path: &&str| TOP_LEVEL.contains(path) && Path::new(path).is_symlink();
    let system = spec
        .system
        .paths()
        .filter(|path| spec.image.is_none() && Path::new(path).exists() && !is_in_own_image(path));
    for mount in system.map(Mount::in_place).chain(spec.mounts.iter().cloned()) {
        arguments.push(format!(
            "--mount=type=bind,ro=true,nosuid,nodev,source={},target={}",
            plain(&mount.source)?,
            plain(&mount.target)?
        ));
    }
    let (own, mut entry) = (image_name()?, ENTRY.map(String::from));
    if spec.image.is_some() {
        arguments.push(format!("--mount=type=image,source={own},target={GUEST}"));
        entry
            .iter_mut()
            .filter(|word| word.starts_with('/'))
            .for_each(|path| path.insert_str(0, GUEST));
    }
    arguments.push(format!("--entrypoint={}", serde_json::to_string(&entry)?));
    arguments.extend([spec.image.clone().unwrap_or(own), ARGUMENT.into(), entry[3].clone()]);
    Ok(arguments)
}

/// `--mount` is a line of CSV, in which a path could otherwise add options of its own.
fn plain(path: &Path) -> io::Result<&str> {
    let text = path.to_str().filter(|text| !text.contains([',', '"', '\n', '\r']));
    text.ok_or_else(|| {
        io::Error::other(format!(
            "{path:?} holds a comma, a quote, a line break or bytes that are not UTF-8"
        ))
    })
}
