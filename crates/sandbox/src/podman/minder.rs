//! The process that stands for one container: it runs Podman, and removes the container when it is
//! asked to or when the supervisor dies. Killing Podman itself would leave the container running.
//!
//! The box's pipes go to its first process directly. Podman would relay them through one socket,
//! and closing that with input still unread resets it, which loses the output that is on its way.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use box_init::brief;
use box_init::error::{Error, Step};
use box_init::report::{self, Report};
use box_init::spec::{Mount, OPEN_FILES, OUT, Spec, TOP_LEVEL, out_size};
use ipc::Door;
use ipc::box_settings::BoxSettings;
use ipc::supervisor::BoxEnd;
use rustix::process::{Resource, Signal, getrlimit};
use sys::process::Fork;
use sys::signal::{SIGTERM, Signals};

use super::client::{LOCKS, OWNER_LABEL, Podman, stranger};
use super::image::{BOX_INIT, ENTRY, READERS, image_name};
use crate::backend::Backend;
use crate::copies::Sender;
use crate::executable::{Executable, needs_loader, own_build};
use crate::owner;
use crate::running::Running;

/// Where sandcastle's own image appears inside a capability's.
const GUEST: &str = "/.sandcastle";
const KILLED: i32 = 137;

const FROM_PODMAN: &str = "from Podman; each box checks it";

/// The Podman back end. It brings its own cgroups and ids, and a box refuses to run without them.
pub(crate) struct Containers {
    podman: Podman,
    /// What stands before the path of a box's first process in sandcastle's image.
    loader: &'static [&'static str],
}

impl Backend for Containers {
    fn start(
        &self,
        number: u64,
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error> {
        let (reporter, reports) = report::channel().step("make a pipe")?;
        let (door, its_door) = Door::pair().step("make a socket pair")?;
        door.send(&(), &stdio).step("send the box its pipes")?;
        let [_, _, stderr] = stdio;
        let sender = Sender::start(spec, &door).step("send the box its files")?;
        let owner = owner::own();
        let name = format!("sandcastle-{owner}-{number}");
        let entry = [self.loader, &[if spec.is_tight() { READERS } else { BOX_INIT }]].concat();
        let arguments =
            arguments(spec, &name, &owner, &entry).step("describe the box to Podman")?;
        let supervisor = rustix::process::getpid();
        let mind = || {
            let mind = || {
                let signals = Signals::catch(&[SIGTERM, libc::SIGCHLD])?;
                rustix::process::setsid()?;
                rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
                if rustix::process::getppid() != Some(supervisor) {
                    return Ok(BoxEnd::Exited(KILLED));
                }
                self.mind(&name, &arguments, spec, stderr, &its_door, &signals)
            };
            reporter.send(mind().unwrap_or_else(|error: io::Error| {
                BoxEnd::NotLocked(format!("cannot run the box in Podman: {error}"))
            }));
            0
        };
        let keep = &[stderr, reporter.as_fd(), its_door.as_fd()];
        let minder = Fork { keep, ..Fork::default() }.run(mind).step("start Podman")?;
        let mut running = Running::new(minder, Signal::TERM, reports, door);
        running.sender = sender;
        Ok(running)
    }

    fn start_tight(
        &self,
        number: u64,
        _: &File,
        spec: &Spec,
        stdio: [BorrowedFd<'_>; 3],
    ) -> Result<Running, Error> {
        self.start(number, spec, stdio)
    }

    fn describe_cgroups(&self) -> Option<String> {
        Some(FROM_PODMAN.into())
    }

    fn describe_ids(&self) -> Option<String> {
        Some(FROM_PODMAN.into())
    }
}

impl Containers {
    pub(crate) fn prepare() -> Result<Self, Error> {
        let podman = Podman::from_environment();
        podman.remove_dead_owners_boxes()?;
        podman.ensure_image().step("build sandcastle's image")?;
        let is_dynamic = needs_loader(&Executable::Box.open()?).step("read sandcastle-box")?;
        let loader = if is_dynamic { &ENTRY[..ENTRY.len() - 1] } else { &[] };
        Ok(Self { podman, loader })
    }

    fn mind(
        &self,
        name: &str,
        arguments: &[String],
        spec: &Spec,
        stderr: BorrowedFd<'_>,
        control: &Door,
        signals: &Signals,
    ) -> io::Result<BoxEnd> {
        let brief = brief::write(&brief::Container { spec, build: own_build()? })?;
        let (reporter, reports) = report::channel()?;
        let mut command = self.podman.command(arguments);
        command.stdout(Stdio::null()).stderr(stderr.try_clone_to_owned()?);
        let mut podman = sys::process::spawn_with(
            &mut command,
            &[reporter.as_fd(), brief.as_fd(), control.as_fd()],
        )?;

        let status = loop {
            if signals.next()? == SIGTERM {
                // Podman may be anywhere on its way, so the container is removed on both sides of its end.
                let _ = self.podman.remove(name);
                podman.kill().and_then(|()| podman.wait())?;
                self.podman.remove(name)?;
                return Ok(match reports.first() {
                    Some(Report::Ended(end)) => end,
                    _ => BoxEnd::Exited(KILLED),
                });
            } else if let Some(status) = podman.try_wait()? {
                break status;
            }
        };
        let report = reports.first();
        if let Some(Report::Ended(end)) = report {
            return Ok(end);
        }
        self.podman.remove(name)?;
        // Nothing in the box can kill its first process, but the kernel can at the memory limit.
        match status.code() {
            Some(KILLED) => Ok(BoxEnd::OutOfMemory),
            Some(status) if report.is_some() => Ok(box_init::tight::end(status)),
            _ => Err(io::Error::other(format!("it ended with {status}"))),
        }
    }
}

fn arguments(spec: &Spec, name: &str, owner: &str, entry: &[&str]) -> io::Result<Vec<String>> {
    let BoxSettings { memory, pids, cpus, tmp, output, .. } = spec.settings;
    // Podman lowers its own limit to `pid_max`.
    let pid_max: u64 = std::fs::read_to_string("/proc/sys/kernel/pid_max")?
        .trim()
        .parse()
        .map_err(io::Error::other)?;
    let processes = getrlimit(Resource::Nproc).maximum.map_or(pid_max, |limit| limit.min(pid_max));
    let mut arguments: Vec<String> =
        ["run", "--rm", "--network=none", "--hostname=box", "--preserve-fds=3"]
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
    if spec.has_out {
        let size = out_size(output);
        arguments.push(format!("--tmpfs={OUT}:rw,exec,nosuid,nodev,mode=1777,size={size}"));
    }
    let is_in_own_image = |path: &&str| TOP_LEVEL.contains(path) && Path::new(path).is_symlink();
    let system = spec
        .system
        .paths()
        .filter(|path| spec.image.is_none() && Path::new(path).exists() && !is_in_own_image(path));
    let packages = spec.system.package_files().into_iter();
    let packages = packages.filter(|path| spec.image.is_none() && path.exists());
    // The root is read-only, so a snapshot needs its original as the place to be mounted on.
    let is_inside =
        |it: &Mount| spec.mounts.iter().any(|outer| it.target.starts_with(&outer.target));
    let own = spec.mounts.iter().chain(spec.snapshots.iter().filter(|it| !is_inside(it)));
    let system = system.map(PathBuf::from).chain(packages);
    let system = system.filter(|path| !own.clone().any(|mount| path.starts_with(&mount.target)));
    let system = system.map(Mount::in_place);
    for mount in system.chain(own.clone().cloned()) {
        arguments.push(format!(
            "--mount=type=bind,ro=true,nosuid,nodev,source={},target={}",
            plain(&mount.source)?,
            plain(&mount.target)?
        ));
    }
    let (own, mut entry) =
        (image_name()?, Vec::from_iter(entry.iter().map(|&word| word.to_owned())));
    if spec.image.is_some() {
        arguments.push(format!("--mount=type=image,source={own},target={GUEST}"));
        entry
            .iter_mut()
            .filter(|word| word.starts_with('/'))
            .for_each(|path| path.insert_str(0, GUEST));
    }
    arguments.push(format!("--entrypoint={}", serde_json::to_string(&entry)?));
    // A word after the image takes the place of the image's own command.
    arguments.extend([spec.image.clone().unwrap_or(own), "box".into()]);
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
