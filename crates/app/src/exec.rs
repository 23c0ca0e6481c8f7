//! `sandcastle exec`: one box, with this process as its supervisor.
//!
//! The box gets pipes, never the operator's own descriptors: with a terminal it could type
//! commands, and with a file it could open that file anew.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow};
use config::units::{format_duration, format_size};
use config::{BoxSettings, Config};
use ipc::supervisor::BoxEnd;
use rustix::event::{PollFd, PollFlags, poll};
use sandbox::{Mount, Running, Spec};
use sys::signal::Signals;
use untrusted::TerminalFilter;

use crate::{Console, Status, launch};

/// A limit that is `None` comes from the configuration.
pub struct Options {
    pub memory: Option<u64>,
    pub time: Option<Duration>,
    pub pids: Option<u32>,
    pub cpus: Option<f64>,
    pub tmp: Option<u64>,
    pub output: Option<u64>,
    pub ro: Vec<PathBuf>,
    pub env: Vec<(String, String)>,
    pub argv: Vec<OsString>,
}

pub fn exec(config: &Config, options: Options, console: &dyn Console) -> Result<Status> {
    let spec = spec(config, options)?;
    let settings = &spec.settings;
    let host = launch::prepare_host(config, console)?;
    let signals = Signals::stopping()?;
    let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) =
        (sandbox::pipe()?, sandbox::pipe()?, sandbox::pipe()?);
    let running = host.start(&spec, [its_stdin.as_fd(), its_stdout.as_fd(), its_stderr.as_fd()])?;
    drop((its_stdin, its_stdout, its_stderr));

    // Never joined: it may wait for input for ever.
    std::thread::spawn(move || pass_input(stdin));
    let (overflow, overflowed) = io::pipe()?;
    let budget = Budget { written: AtomicU64::new(0), limit: settings.output, overflowed };
    let (cut, end, passed) = std::thread::scope(|scope| {
        let out = scope.spawn(|| budget.pass_output(stdout, io::stdout()));
        let err = scope.spawn(|| budget.pass_output(stderr, io::stderr()));
        let cut = watch(&running, &signals, &overflow, settings.time);
        running.kill();
        let end = match (running.finish(), &cut) {
            (BoxEnd::Exited(_), Ok(Some(Cut::Time))) => BoxEnd::OutOfTime,
            (end, _) => end,
        };
        // Only a stalled reader can hold things up now, and Ctrl-C must get past that.
        if let Ok(Some(Cut::Signal(signal))) = cut {
            std::process::exit(Status::signal(signal).0.into());
        }
        sys::signal::block_only(&[]);
        (
            cut,
            end,
            [out, err].into_iter().flat_map(|thread| thread.join()).collect::<io::Result<()>>(),
        )
    });
    passed.map_err(|error| anyhow!("cannot pass on the program's output: {error}"))?;

    let stopped = |status, what: &str, limit: String| {
        console.note(&format!(
            "sandcastle: the box passed its {what} limit of {limit}; --{what} raises it"
        ));
        Ok(status)
    };
    let not_started = |status, cause: String| {
        console.note(&format!("sandcastle: {}", untrusted::line(&cause)));
        Ok(status)
    };
    cut?;
    match end {
        BoxEnd::OutOfMemory => stopped(Status::EXEC_MEMORY, "memory", format_size(settings.memory)),
        _ if budget.is_overdrawn() => {
            stopped(Status::EXEC_OUTPUT, "output", format_size(settings.output))
        }
        BoxEnd::OutOfTime => stopped(Status::EXEC_TIME, "time", format_duration(settings.time)),
        BoxEnd::Exited(status) => Ok(Status(status as u8)),
        BoxEnd::NotFound(cause) => not_started(Status::EXEC_NOT_FOUND, cause),
        BoxEnd::NotExecutable(cause) => not_started(Status::EXEC_NOT_EXECUTABLE, cause),
        BoxEnd::NotLocked(cause) => Err(anyhow!(cause)),
    }
}

fn spec(config: &Config, options: Options) -> Result<Spec> {
    let defaults = &config.box_defaults;
    let settings = BoxSettings {
        memory: options.memory.unwrap_or(defaults.memory),
        pids: options.pids.unwrap_or(defaults.pids),
        cpus: options.cpus.unwrap_or(defaults.cpus),
        time: options.time.unwrap_or(defaults.time),
        tmp: options.tmp.unwrap_or(defaults.tmp),
        output: options.output.unwrap_or(defaults.output),
    };
    config::check_box_settings(&settings).map_err(|cause| anyhow!("--{cause}"))?;
    let mut spec = Spec { deadline: Some(settings.time), ..Spec::new(options.argv, settings) };
    spec.env = options.env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    for path in &options.ro {
        spec.mounts.push(Mount::in_place(
            config.check_mount(path).map_err(|cause| anyhow!("--ro: {cause}"))?,
        ));
    }
    // A relative path then means in the box what it meant to --ro.
    if let Ok(here) = std::env::current_dir()
        && options.ro.iter().any(|path| path.is_relative())
        && spec
            .mounts
            .iter()
            .any(|mount| mount.target.starts_with(&here) || here.starts_with(&mount.target))
    {
        spec.workdir = here;
    }
    Ok(spec)
}

enum Cut {
    Time,
    Signal(u8),
}

/// Waits until the box ends or must be ended.
fn watch(
    running: &Running,
    signals: &Signals,
    overflow: &PipeReader,
    time: Duration,
) -> io::Result<Option<Cut>> {
    let mut fds = [signals.as_fd(), running.as_fd(), overflow.as_fd()]
        .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
    let time = time.try_into().map_err(io::Error::other)?;
    Ok(match rustix::io::retry_on_intr(|| poll(&mut fds, Some(&time)))? {
        0 => Some(Cut::Time),
        _ if fds[0].revents().is_empty() => None,
        _ => Some(Cut::Signal(signals.next()? as u8)),
    })
}

fn pass_input(mut to: PipeWriter) -> io::Result<()> {
    let mut from = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    // Reading the terminal from the background would stop this process, and with it the clock.
    if rustix::termios::tcgetpgrp(&from).is_ok_and(|group| group != rustix::process::getpgrp()) {
        return Ok(());
    }
    let mut buffer = [0; 32 * 1024];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            count => to.write_all(&buffer[..count])?,
        }
    }
}

/// The output limit, shared by stdout and stderr.
struct Budget {
    written: AtomicU64,
    limit: u64,
    overflowed: PipeWriter,
}

impl Budget {
    fn is_overdrawn(&self) -> bool {
        self.written.load(Ordering::Relaxed) > self.limit
    }

    /// If the reader goes away, closing `from` passes that on as the program's own broken pipe.
    fn pass_output(&self, mut from: PipeReader, mut to: impl Write + IsTerminal) -> io::Result<()> {
        let mut filter = to.is_terminal().then(TerminalFilter::default);
        let mut buffer = [0; 32 * 1024];
        loop {
            let count = from.read(&mut buffer)?;
            let room =
                self.limit.saturating_sub(self.written.fetch_add(count as u64, Ordering::Relaxed));
            let allowed = &buffer[..count.min(room.try_into().unwrap_or(usize::MAX))];
            if allowed.len() < count {
                (&self.overflowed).write_all(&[0])?;
            }
            let written = match &mut filter {
                Some(filter) => to.write_all(filter.filter(allowed).as_bytes()),
                None => to.write_all(allowed),
            };
            match written.and_then(|()| to.flush()) {
                Ok(()) if count > 0 && allowed.len() == count => {}
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error),
                _ => return Ok(()),
            }
        }
    }
}
