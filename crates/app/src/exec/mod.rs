//! `sandcastle exec`: one box, with this process as its supervisor.
//!
//! The box gets pipes, never the operator's own descriptors: with a terminal it could type
//! commands, and with a file it could open that file anew.

mod files;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use config::units::{format_duration, format_size};
use config::{BoxSettings, Config};
use ipc::supervisor::BoxEnd;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::FileType;
use sandbox::{Running, Spec};
use sys::signal::{SIGTSTP, Signals};
use untrusted::TerminalFilter;

use self::files::Destination;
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
    pub copy: Vec<PathBuf>,
    pub out: Option<PathBuf>,
    pub env: Vec<(String, String)>,
    pub argv: Vec<OsString>,
}

pub fn exec(config: &Config, options: Options, console: &dyn Console) -> Result<Status> {
    let out = options.out.clone();
    let mut spec = spec(config, options)?;
    files::hide_private(&mut spec, console)?;
    let destination = out.map(|path| Destination::open(config, &path)).transpose()?;
    let settings = &spec.settings;
    let host = launch::prepare_for_programs(config, console)?;
    let signals = Signals::stopping_or_suspending()?;
    let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    let running = host.start(&spec, [its_stdin.as_fd(), its_stdout.as_fd(), its_stderr.as_fd()])?;
    drop((its_stdin, its_stdout, its_stderr));

    if is_null(io::stdin()) {
        drop(stdin);
    } else {
        // Never joined: it may wait for input for ever.
        std::thread::spawn(move || pass_input(stdin));
    }
    let (overflow, overflowed) = io::pipe()?;
    let budget = &Budget { written: AtomicU64::new(0), limit: settings.output, overflowed };
    let (cut, end, out, passed) = std::thread::scope(|scope| {
        // Writing may block, so a stream gets a thread, but only once it has something to pass.
        let mut quiet = vec![Stream::Stdout(stdout), Stream::Stderr(stderr)];
        let mut threads = Vec::new();
        let deadline = Instant::now() + settings.time;
        let cut = watch(&running, &signals, &overflow, deadline, &mut quiet, |stream| {
            threads.push(scope.spawn(|| budget.pass(stream)));
        });
        running.kill();
        let (end, out) = running.finish_with_out();
        let end = match (end, &cut) {
            (BoxEnd::Exited(_), Ok(Some(Cut::Time))) => BoxEnd::OutOfTime,
            (end, _) => end,
        };
        // Only a stalled reader can hold things up now, and Ctrl-C must get past that.
        if let Ok(Some(Cut::Signal(signal))) = cut {
            std::process::exit(Status::signal(signal).0.into());
        }
        sys::signal::block_only(&[]);
        let rest = Vec::from_iter(quiet.into_iter().map(|stream| budget.pass(stream)));
        let passed = threads.into_iter().flat_map(|thread| thread.join()).chain(rest);
        (cut, end, out, passed.collect::<io::Result<()>>())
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
        BoxEnd::Exited(status) => {
            let status = Status(status as u8);
            let Some(destination) = destination else { return Ok(status) };
            let out = out.ok_or_else(|| anyhow!("the box ended before it had {}", sandbox::OUT))?;
            if !out.fits(settings.output).map_err(files::not_brought)? {
                return stopped(Status::EXEC_OUTPUT, "output", format_size(settings.output));
            }
            let is_whole = destination.fill(&out, console)?;
            Ok(if is_whole || status.0 != 0 { status } else { Status::EXEC_FAULT })
        }
        BoxEnd::NotFound(cause) => not_started(Status::EXEC_NOT_FOUND, cause),
        BoxEnd::NotExecutable(cause) => not_started(Status::EXEC_NOT_EXECUTABLE, cause),
        BoxEnd::NotLocked(cause) => Err(anyhow!(cause)),
    }
}

fn spec(config: &Config, options: Options) -> Result<Spec> {
    let defaults = &config.exec_defaults;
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
    spec.has_out = options.out.is_some();
    files::place(config, &options.ro, &options.copy, &mut spec)?;
    Ok(spec)
}

enum Cut {
    Time,
    Signal(u8),
}

enum Stream {
    Stdout(PipeReader),
    Stderr(PipeReader),
}

/// Waits until the box ends or must be ended. Each `quiet` stream that speaks goes to `pass`.
fn watch(
    running: &Running,
    signals: &Signals,
    overflow: &PipeReader,
    mut deadline: Instant,
    quiet: &mut Vec<Stream>,
    mut pass: impl FnMut(Stream),
) -> io::Result<Option<Cut>> {
    loop {
        let pipes = quiet.iter().map(|(Stream::Stdout(pipe) | Stream::Stderr(pipe))| pipe.as_fd());
        let fds = [signals.as_fd(), running.as_fd(), overflow.as_fd()].into_iter().chain(pipes);
        let mut fds = Vec::from_iter(fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        let time = deadline.saturating_duration_since(Instant::now());
        let time = time.try_into().map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut fds, Some(&time)))?;
        let ready = fds.iter().map(PollFd::revents).enumerate().find(|(_, it)| !it.is_empty());
        match ready {
            None => return Ok(Some(Cut::Time)),
            Some((0, _)) => match signals.next()? {
                SIGTSTP => {
                    let start = Instant::now();
                    sandbox::suspend_with([running].into_iter());
                    deadline += start.elapsed();
                }
                signal => return Ok(Some(Cut::Signal(signal as u8))),
            },
            Some((1 | 2, _)) => return Ok(None),
            Some((index, events)) if events.contains(PollFlags::IN) => {
                pass(quiet.remove(index - 3))
            }
            Some((index, _)) => drop(quiet.remove(index - 3)),
        }
    }
}

fn is_null(fd: impl AsFd) -> bool {
    rustix::fs::fstat(fd).is_ok_and(|found| {
        let is_device = FileType::from_raw_mode(found.st_mode) == FileType::CharacterDevice;
        is_device && found.st_rdev == rustix::fs::makedev(1, 3)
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

    fn pass(&self, stream: Stream) -> io::Result<()> {
        match stream {
            Stream::Stdout(pipe) => self.pass_output(pipe, io::stdout()),
            Stream::Stderr(pipe) => self.pass_output(pipe, io::stderr()),
        }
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
