//! The jobs of `sandcastle run`, read one at a time.

use std::fs::File;
use std::io::{self, BufRead, Seek};
use std::os::fd::AsFd;

use engine::{Content, Stop, Supervisor, json_limit};
use ipc::job::{Code, JobError};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use untrusted::read::{Line, ReadError};

use crate::job::{Fields, Job, find_id, too_large, within};

const MAX_ID: usize = 1024;

/// Names are those of the supervisor's inputs, in its order. `-` is stdin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Inputs {
    Files(Vec<String>),
    Lines(String),
}

/// `total` is known for files, and for lines that can be read twice.
pub(crate) struct Jobs<'a> {
    pub(crate) total: Option<u64>,
    pub(crate) jobs: Box<dyn Iterator<Item = Job> + Send + 'a>,
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) capability: &'a str,
    pub(crate) max_content: u64,
    pub(crate) supervisor: &'a Supervisor,
    pub(crate) stop: &'a Stop,
}

impl<'a> Reader<'a> {
    pub(crate) fn jobs(self, inputs: &'a Inputs) -> io::Result<Jobs<'a>> {
        match inputs {
            Inputs::Files(names) => {
                let jobs =
                    names.iter().enumerate().map(move |(index, name)| self.file_job(index, name));
                Ok(Jobs { total: Some(names.len() as u64), jobs: Box::new(jobs) })
            }
            Inputs::Lines(name) => self.line_jobs(name).map_err(|error| {
                io::Error::other(format!("cannot read {}: {error}", untrusted::line(name)))
            }),
        }
    }

    fn open(self, index: usize, name: &str) -> io::Result<File> {
        if name == "-" {
            Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
        } else {
            self.supervisor.open_input(index)
        }
    }

    fn job(self, id: String, content: Result<Content, JobError>) -> Job {
        let content = content.and_then(|content| within(content, self.max_content));
        Job { id, capability: self.capability.into(), content }
    }

    fn file_job(self, index: usize, name: &str) -> Job {
        let read = || {
            let file = self.open(index, name)?;
            untrusted::read::refuse_if_larger(&file, self.max_content)?;
            untrusted::read::bounded(self.stop.guard(file, None), self.max_content)
        };
        let content = read().map(Content::from_file).map_err(|error| match error {
            ReadError::TooLarge(limit) => too_large(limit),
            other => {
                JobError::permanent(Code::InvalidJob, format!("cannot read the file: {other}"))
            }
        });
        self.job(if name == "-" { "stdin" } else { name }.into(), content)
    }

    fn line_jobs(self, name: &str) -> io::Result<Jobs<'a>> {
        let mut file = self.open(0, name)?;
        let mut total = None;
        if file.metadata()?.is_file() {
            let start = file.stream_position()?;
            total = Some(lines(untrusted::decode::stream(&file)?, 64).count() as u64);
            file.seek(io::SeekFrom::Start(start))?;
        }
        let stream = untrusted::decode::stream(self.stop.guard(file, None))?;
        let jobs = lines(stream, json_limit(self.max_content))
            .map(move |(number, line)| self.line_job(number, line));
        Ok(Jobs { total, jobs: Box::new(jobs) })
    }

    fn line_job(self, number: usize, line: io::Result<Line>) -> Job {
        let invalid =
            |cause: &str| JobError::permanent(Code::InvalidJob, format!("line {number}: {cause}"));
        let by_number = || format!("line-{number}");
        let (json, whole) = match line {
            Ok(Line::Whole(json)) => (json, true),
            Ok(Line::TooLong(start)) => (start, false),
            Err(error) => {
                return self.job(by_number(), Err(invalid(&format!("cannot read on: {error}"))));
            }
        };
        // Joining files with `cat` leaves their BOMs in the middle.
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json);
        let id = match find_id(json) {
            None => by_number(),
            Some(Value::String(id)) if (1..=MAX_ID).contains(&id.len()) => id,
            Some(Value::Number(id)) if !id.as_str().contains(['.', 'e']) => id.to_string(),
            Some(_) => {
                return self.job(
                    by_number(),
                    Err(invalid("id must be a whole number or 1 to 1024 bytes of text")),
                );
            }
        };
        let placed = |error: JobError| JobError {
            message: format!("line {number}: {}", error.message),
            ..error
        };
        let content = || match Fields::parse(json).map_err(placed)? {
            Fields { capability: Some(other), .. } if other != self.capability => {
                Err(JobError::permanent(
                    Code::CapabilityNotAllowed,
                    format!("line {number}: this run is for {}, not for another", self.capability),
                )
                .because(other))
            }
            fields => fields.into_content().map_err(placed),
        };
        self.job(id, if whole { content() } else { Err(too_large(self.max_content)) })
    }
}

/// The lines that are not blank, with their numbers. An error is the last item.
fn lines(mut stream: impl BufRead, limit: u64) -> impl Iterator<Item = (usize, io::Result<Line>)> {
    let mut failed = false;
    let all = std::iter::from_fn(move || {
        let line =
            if failed { None } else { untrusted::read::line(&mut stream, limit).transpose() };
        failed = matches!(line, Some(Err(_)));
        line
    });
    (1..)
        .zip(all)
        .filter(|(_, line)| !matches!(line, Ok(Line::Whole(text)) if text.trim_ascii().is_empty()))
}
