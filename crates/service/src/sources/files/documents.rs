//! Files as contents: one each, or one for each message of a mailbox and each file of an archive.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::fd::AsFd;

use config::Kind;
use config::units::format_size;
use engine::{Capability, Content, Engine, Part, Stop};
use ipc::job::{Code, JobError};
use ipc::reader::{MAILBOX_START, MAX_ARCHIVE, START, may_be_archive};
use serde::{Deserialize, Serialize};
use untrusted::read::ReadError;

use crate::job::{invalid, too_large};

/// Each with its id.
pub type Contents<'a> = Box<dyn Iterator<Item = (String, Result<Content, JobError>)> + Send + 'a>;

/// One of the supervisor's inputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileName {
    /// `-` is stdin.
    pub name: String,
    /// Whether the command line names it. An archive is then a folder, and else one document.
    pub is_named: bool,
}

#[derive(Clone, Copy)]
pub struct Opener<'a> {
    pub engine: &'a Engine,
    pub stop: &'a Stop,
    pub capability: &'a Capability,
}

impl<'a> Opener<'a> {
    /// `names` are in the supervisor's order.
    pub fn contents(self, names: &'a [FileName]) -> Contents<'a> {
        Box::new(names.iter().enumerate().flat_map(move |(index, FileName { name, is_named })| {
            let id = if name == "-" { "stdin" } else { name };
            (self
                .file(index, name)
                .map_err(Into::into)
                .and_then(|file| self.of_file(file, id, *is_named)))
            .unwrap_or_else(|error| Box::new([(id.into(), Err(failed(error)))].into_iter()))
        }))
    }

    pub(super) fn file(self, index: usize, name: &str) -> io::Result<File> {
        if name == "-" {
            Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
        } else {
            self.engine.supervisor.open_input(index)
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
        let file = self.engine.supervisor.open_path(path).map_err(|error| failed(error.into()))?;
        let mut contents = self.of_file(file, "", false).map_err(failed)?;
        match contents.nth(message.map_or(0, |number| number.saturating_sub(1))) {
            Some((id, _)) if message.is_none() && !id.is_empty() => Err(invalid(
                "it is a mailbox; pass `message`, counting from 1 until there is no more",
            )),
            Some((_, content)) => content,
            None => Err(invalid("there is no such message; the last one has a lower number")),
        }
    }

    fn of_file(self, file: File, id: &'a str, is_named: bool) -> Result<Contents<'a>, ReadError> {
        let config = &self.capability.config;
        let limit = config.max_content;
        let fits = untrusted::read::refuse_if_larger(&file, limit);
        let archive_fits = untrusted::read::refuse_if_larger(&file, MAX_ARCHIVE.max(limit)).is_ok();
        let (mut rest, mut start) = (self.guarded(file)?, Vec::new());
        let wanted = if is_named { START } else { MAILBOX_START.len() };
        rest.by_ref().take(wanted as u64).read_to_end(&mut start)?;
        let is_built_in = config.kind == Kind::BuiltIn;
        let is_packed = is_built_in && is_named && may_be_archive(&start);
        if is_packed && !archive_fits {
            let message = format!(
                "the archive is larger than {}; unpack it, and name its folder",
                format_size(MAX_ARCHIVE)
            );
            return Ok(Box::new(
                [(id.into(), Err(JobError::permanent(Code::ContentTooLarge, message)))].into_iter(),
            ));
        }
        let may_have_members = is_packed || is_built_in && start.starts_with(MAILBOX_START);
        let all = Cursor::new(start).chain(rest);
        if !may_have_members {
            let bytes = fits.and_then(|()| untrusted::read::bounded(all, limit))?;
            return Ok(Box::new([(id.into(), Ok(Content::from_file(bytes, config)))].into_iter()));
        }
        let mut members = self.engine.members(self.capability, all)?;
        let numbered = (1..).map_while(move |number| {
            let Part { name, content } = members.next()?;
            let content = content.and_then(|bytes| bytes.ok_or_else(|| too_large(limit)));
            let id = match name {
                Some(name) => format!("{id}/{}", untrusted::line(&name)),
                None if is_packed || number == 1 && members.has_ended() => id.into(),
                None => format!("{id}#{number}"),
            };
            Some((id, content.map(Content::Bytes)))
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
