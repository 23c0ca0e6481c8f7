//! Printing. Results go to stdout, all else to stderr, and a closed pipe is never a panic.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::Result;
use app::{Console, Status};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use rustix::event::{PollFd, PollFlags, poll};

pub struct Terminal;

impl Console for Terminal {
    fn note(&self, text: &str) {
        note(text);
    }

    /// Input that is piped in is a job, never the answer.
    fn confirm(&self, question: &str) -> Option<bool> {
        io::stderr().is_terminal().then_some(())?;
        let terminal = match io::stdin().is_terminal() {
            true => io::stdin().as_fd().try_clone_to_owned().map(File::from),
            false => File::open("/dev/tty"),
        };
        let mut terminal = terminal.ok()?;
        // What was typed or pasted ahead of the question does not answer it.
        let _ = rustix::termios::tcflush(&terminal, rustix::termios::QueueSelector::IFlush);
        note(format!("{question} [y/N]"));
        let mut answer = [0; 64];
        let length = terminal.read(&mut answer).ok()?;
        Some(matches!(&*answer[..length].trim_ascii().to_ascii_lowercase(), b"y" | b"yes"))
    }
}

pub fn print(text: impl Display) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(format!("{text}\n").as_bytes())?;
    stdout.flush()
}

pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Prints a command's error, if it had one, and gives its status.
pub fn conclude(outcome: Result<Status>, fault: Status) -> Status {
    outcome.unwrap_or_else(|error| {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return Status::DONE;
        }
        note(
            untrusted::TerminalFilter::default()
                .filter(format!("sandcastle: {error:#}").as_bytes()),
        );
        fault
    })
}

/// Prints rows in aligned columns. Every cell is made inert.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> io::Result<()> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| untrusted::line(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|i| rows.iter().map(|row| row[i].chars().count()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let line: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        print(line.trim_end())
    })
}

/// A count with its noun: `1 job`, `2 jobs`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Whether stderr is a terminal that can redraw a line. Must be asked before the environment is wiped.
pub fn is_watched() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
}

/// A progress bar on stderr, whose prefix may add a line. It draws nothing where that is not a terminal.
pub fn progress(total: Option<u64>, noun: &str) -> ProgressBar {
    let template = match total {
        Some(_) => {
            format!("{{bar:24}} {{pos}}/{{len}} {noun}, {{rate}}, {{eta}} left  {{msg}}{{prefix}}")
        }
        None => format!("{{spinner}} {{pos}} {noun}, {{rate}}, {{elapsed}}  {{msg}}{{prefix}}"),
    };
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    let style = ProgressStyle::with_template(&template).expect("the template is valid");
    bar.set_style(style.with_key("rate", |state: &ProgressState, out: &mut dyn fmt::Write| {
        let _ = write!(out, "{:.1}/s", state.per_sec());
    }));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

pub fn print_above(bar: &ProgressBar, text: impl Display) -> io::Result<()> {
    if bar.is_hidden() || !io::stdout().is_terminal() {
        print(text)
    } else {
        bar.suspend(|| print(text))
    }
}

/// The status of what sandcastle started for itself.
pub fn internal(outcome: Result<(), impl Into<anyhow::Error>>) -> Status {
    conclude(outcome.map(|()| Status::DONE).map_err(Into::into), Status::INTERNAL)
}

/// A panic in any thread ends the process at once: nothing carries on from a broken assumption.
pub fn exit_on_panic(status: Status) {
    std::panic::set_hook(Box::new(move |panic| {
        let cause = untrusted::line(&panic.to_string()).to_string();
        if cause.contains("failed to spawn thread") {
            note(
                "sandcastle: cannot start a thread: raise the limit on processes (`ulimit -u`, a container's `--pids-limit`), or lower --jobs",
            );
        } else {
            note(format!("sandcastle: internal fault: {cause}"));
        }
        std::process::exit(status.0.into());
    }));
}

/// Whether whoever reads stdout has gone. Node gives its children sockets for pipes.
pub fn is_closed() -> bool {
    let stdout = io::stdout();
    let mut fds = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut fds, Some(&Default::default())).is_ok()
        && fds[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}
