//! The reader: a part that parses a stranger's files, answers once and ends. Unlike a box it has
//! the operator's uid, so it can open files that others cannot.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use config::Config;
use sandbox::Executable;
use sandbox::confine::Part;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::part::{Role, start};
use crate::spawn::{Process, Streams};

/// Room for the largest input, 256 MiB of diffs, as JSON.
const MAX_ANSWER: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Brief<T> {
    visible: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
    request: T,
}

/// Asks a new reader, which sees only the canonical paths `visible`, and nothing of the operator's
/// that is private. The answer is a stranger's word: check whatever it would grant.
pub fn ask<A: DeserializeOwned>(
    config: &Config,
    visible: &[PathBuf],
    request: &impl Serialize,
) -> Result<A> {
    let private = config.private_paths().into_iter().map(|(_, path)| path);
    let hidden = private.filter(|path| visible.iter().any(|top| path.starts_with(top))).collect();
    let mut reader = Process::spawn(Role::Reader, &Executable::open_own()?, Streams::None)?;
    let (answer, its_end) = std::io::pipe()?;
    reader.brief(&Brief { visible: visible.into(), hidden, request }, false, &[its_end.as_fd()])?;
    drop(its_end);
    reader.ready()?;
    let answer: Result<A, String> =
        serde_json::from_reader(BufReader::new(answer.take(MAX_ANSWER)))
            .context("the reader of these files died, or its answer is over 1 GiB")?;
    answer.map_err(|cause| anyhow!(cause))
}

/// In the reader. `answer` gives the JSON of a `Result<A, String>`.
pub fn run<T: DeserializeOwned>(
    fd: i32,
    answer: impl FnOnce(T) -> serde_json::Result<Vec<u8>>,
) -> Option<std::io::Result<()>> {
    let part = |brief: &Brief<T>| Part::Reader {
        visible: brief.visible.clone(),
        hidden: brief.hidden.clone(),
    };
    let ((request, mut pipe), _control) = start(Role::Reader, fd, part, |brief, fds| {
        Ok((brief.request, File::from(fds.next().context("the brief lacks a pipe")?)))
    })?;
    Some(answer(request).map_err(Into::into).and_then(|bytes| pipe.write_all(&bytes)))
}
