//! A file that may be a mailbox or an archive, cut into its members by a box. Each is then read in a box of its own.

use std::io::{self, Read};
use std::time::Duration;

use base64::Engine as _;
use document::Fault;
use ipc::job::{Code, JobError};
use ipc::reader::{Member, Task};

use crate::boxes::{Boxes, Broken};
use crate::read::{died, error, reader_box};
use crate::{BASE64, Capability, Engine, Feed, Session, Stop};

/// For one member, which may come through a slow pipe.
const TIME: Duration = Duration::from_secs(600);

/// A message of a mailbox, or a file of an archive.
pub struct Unpacked {
    /// Its path in an archive, which is a stranger's text.
    pub name: Option<String>,
    /// `None` if it is over `max_content`.
    pub content: Result<Option<Vec<u8>>, JobError>,
}

/// Each member in turn. If the box fails, that is the last.
pub struct Members<'a> {
    capability: &'a Capability,
    /// Gone once the file has ended or failed.
    splitter: Option<Splitter>,
    /// The box's next line, since a member is whole only if the file could be read past it.
    ahead: Option<Member>,
}

struct Splitter {
    session: Session,
    feed: Option<Feed>,
    /// The most that its box gets.
    memory: u64,
    /// Never set: it is the file's reader that decides whether to go on after a stop.
    stop: Stop,
}

impl Engine {
    /// A file that is neither is its own one member.
    pub fn members<'a>(
        &self,
        capability: &'a Capability,
        file: impl Read + Send + 'static,
    ) -> io::Result<Members<'a>> {
        let name = reader_box(&capability.name);
        let mut session = Session::start(&self.supervisor, &name, TIME, 0)?;
        let task = Task::Members { max_bytes: capability.config.max_content };
        let feed = Some(Feed::start(&mut session, &task, file)?);
        // It takes no turn, for which its own messages would then wait.
        let memory = self.boxes().reader_memory(capability);
        let splitter = Splitter { session, feed, memory, stop: Stop::new()? };
        Ok(Members { capability, splitter: Some(splitter), ahead: None })
    }
}

impl Splitter {
    fn line(&mut self, config: &config::Capability) -> Result<Member, JobError> {
        self.session.time_left = TIME;
        self.session.output_left = 2 * config.max_content + (1 << 20);
        let line = self.session.line(true, &self.stop);
        let line = line.map_err(|reason| {
            died(config, self.memory, Broken { reason, stderr: self.session.stderr() }).error
        })?;
        let member = serde_json::from_slice(&line).map_err(|_| damaged())?;
        if let Member::End = member
            && let Some(feed) = self.feed.take()
        {
            self.session.kill();
            feed.finish().map_err(|error| {
                JobError::permanent(Code::InvalidJob, format!("cannot read the file: {error}"))
            })?;
        }
        Ok(member)
    }
}

impl Members<'_> {
    /// Whether the member that was given last is the file's last.
    pub fn has_ended(&self) -> bool {
        matches!(self.ahead, None | Some(Member::End))
    }

    fn advance(&mut self) -> Result<Member, JobError> {
        let (Some(splitter), config) = (&mut self.splitter, &self.capability.config) else {
            return Ok(Member::End);
        };
        let member = self.ahead.take().map_or_else(|| splitter.line(config), Ok)?;
        if !matches!(member, Member::End) {
            self.ahead = Some(splitter.line(config)?);
        }
        Ok(member)
    }
}

impl Iterator for Members<'_> {
    type Item = Unpacked;

    fn next(&mut self) -> Option<Unpacked> {
        match self.advance() {
            Ok(Member::File { name, content }) => {
                let content = match content {
                    Ok(encoded) => BASE64.decode(encoded).map(Some).map_err(|_| damaged()),
                    Err(Fault::TooLong) => Ok(None),
                    Err(fault) => Err(error(&self.capability.config, fault)),
                };
                Some(Unpacked { name, content })
            }
            Ok(Member::Hidden(count)) => {
                let message = format!(
                    "the archive's hidden files were left out ({count}); to have one read, unpack it and name that file"
                );
                Some(Unpacked {
                    name: None,
                    content: Err(JobError::permanent(Code::InvalidJob, message)),
                })
            }
            ending => {
                self.splitter = None;
                ending.err().map(|error| Unpacked { name: None, content: Err(error) })
            }
        }
    }
}

fn damaged() -> JobError {
    JobError::permanent(Code::DocumentDamaged, "the mailbox or the archive is damaged")
}
