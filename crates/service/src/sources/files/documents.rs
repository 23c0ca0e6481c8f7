//! Files as contents: one each, or one for each message of a mailbox.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::os::fd::AsFd;

use config::Capability;
use engine::{Content, Stop, Supervisor};
use ipc::document::{Kind, sniff};
use ipc::job::JobError;
use untrusted::read::ReadError;

use crate::job::{invalid, too_large};

/// Each with its id.
pub type Contents<'a> = Box<dyn Iterator<Item = (String, Result<Content, JobError>)> + Send + 'a>;

#[derive(Clone, Copy)]
pub struct Opener<'a> {
    pub supervisor: &'a Supervisor,
    pub stop: &'a Stop,
    pub capability: &'a Capability,
}

impl<'a> Opener<'a> {
    /// `names` are those of the supervisor's inputs.
    pub fn contents(self, names: &'a [String]) -> Contents<'a> {
        Box::new(names.iter().enumerate().flat_map(move |(index, name)| {
            let id = if name == "-" { "stdin" } else { name };
            (self.file(index, name).map_err(Into::into).and_then(|file| self.of_file(file, id)))
                .unwrap_or_else(|error| Box::new([(id.into(), Err(failed(error)))].into_iter()))
        }))
    }

    pub(super) fn file(self, index: usize, name: &str) -> io::Result<File> {
        if name == "-" {
            Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
        } else {
            self.supervisor.open_input(index)
        }
    }

    /// A regular file never keeps a stop waiting, and is read on after one for the rows that are left.
    pub(super) fn guarded(self, file: File) -> io::Result<Box<dyn Read + Send>> {
        Ok(if file.metadata()?.is_file() {
            Box::new(file)
        } else {
            Box::new(self.stop.guard(file, None))
        })
    }

    /// A file under the roots. `message` counts from 1, and only a mailbox of several needs it.
    pub(crate) fn of_path(self, path: &str, message: Option<usize>) -> Result<Content, JobError> {
        let file = self.supervisor.open_path(path).map_err(|error| failed(error.into()))?;
        let mut contents = self.of_file(file, "").map_err(failed)?;
        match contents.nth(message.map_or(0, |number| number.saturating_sub(1))) {
            Some((id, _)) if message.is_none() && !id.is_empty() => Err(invalid(
                "it is a mailbox; pass `message`, counting from 1 until there is no more",
            )),
            Some((_, content)) => content,
            None => Err(invalid("there is no such message; the last one has a lower number")),
        }
    }

    fn of_file(self, file: File, id: &'a str) -> Result<Contents<'a>, ReadError> {
        let limit = self.capability.max_content;
        let fits = untrusted::read::refuse_if_larger(&file, limit);
        let (mut rest, mut head) = (self.guarded(file)?, Vec::new());
        rest.by_ref().take(16 << 10).read_to_end(&mut head)?;
        let is_builtin = self.capability.command.is_none() && self.capability.reader.is_none();
        let is_mailbox = is_builtin && starts_message(&head) && sniff(&head) == Some(Kind::Mail);
        let all = Cursor::new(head).chain(rest);
        if !is_mailbox {
            let bytes = fits.and_then(|()| untrusted::read::bounded(all, limit))?;
            return Ok(Box::new(
                [(id.into(), Ok(Content::from_file(bytes, self.capability)))].into_iter(),
            ));
        }
        let mut messages = messages(BufReader::new(all), limit).peekable();
        let numbered = (1..).map_while(move |number| {
            let message = messages.next()?.map(Content::Bytes).map_err(failed);
            let is_alone = number == 1 && messages.peek().is_none();
            Some((if is_alone { id.into() } else { format!("{id}#{number}") }, message))
        });
        Ok(Box::new(numbered))
    }
}

fn failed(error: ReadError) -> JobError {
    match error {
        ReadError::TooLarge(limit) => too_large(limit),
        other => invalid(format!("cannot read the file: {other}")),
    }
}

/// A body's line may start with "From " too, but has no time of day in it.
fn starts_message(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let is_time =
        |it: &[u8]| it[2] == b':' && [0, 1, 3, 4].iter().all(|&at| it[at].is_ascii_digit());
    let has_day = ["Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "]
        .iter()
        .any(|day| line.windows(4).any(|it| it == day.as_bytes()));
    line.starts_with(b"From ") && line.len() < 1000 && line.windows(5).any(is_time) && has_day
}

/// This only cuts at lines. Each message is parsed in its own box.
fn messages(
    mut mailbox: impl BufRead,
    limit: u64,
) -> impl Iterator<Item = Result<Vec<u8>, ReadError>> {
    let (mut line, mut is_over) = (Vec::new(), false);
    std::iter::from_fn(move || {
        let mut message = std::mem::take(&mut line);
        while !is_over {
            line.clear();
            let read = mailbox.by_ref().take(1 << 20).read_until(b'\n', &mut line);
            is_over = !matches!(read, Ok(1..));
            if let Err(error) = read {
                return Some(Err(error.into()));
            } else if !message.is_empty() && starts_message(&line) {
                break;
            } else if message.len() as u64 <= limit {
                message.extend_from_slice(&line);
            }
        }
        let fits = message.len() as u64 <= limit;
        (!message.is_empty()).then_some(if fits {
            Ok(message)
        } else {
            Err(ReadError::TooLarge(limit))
        })
    })
}
