//! How a box's first process tells its parent of the box's end: once, on a pipe.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use ipc::supervisor::BoxEnd;
use rustix::pipe::{PipeFlags, pipe_with};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Report {
    Ended(BoxEnd),
    /// The locks are closed, and the first process of a tight box now runs its program. Its exit
    /// status is the box's.
    HandedOver,
}

pub struct Reporter(OwnedFd);

pub struct Reports(File);

pub fn channel() -> io::Result<(Reporter, Reports)> {
    let (reader, writer) = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?;
    Ok((Reporter(writer), Reports(reader.into())))
}

impl Reporter {
    pub fn send(&self, end: BoxEnd) {
        self.write(&Report::Ended(end));
    }

    /// Closes the pipe, so that what reads a job cannot blame the machine for its own end.
    pub(crate) fn hand_over(self) {
        self.write(&Report::HandedOver);
    }

    fn write(&self, report: &Report) {
        let _ = rustix::io::write(&self.0, &serde_json::to_vec(report).unwrap_or_default());
    }
}

impl Reports {
    /// `None` if the first process was killed, or never ran.
    pub fn first(&self) -> Option<Report> {
        let mut reports = Vec::new();
        let _ = (&self.0).read_to_end(&mut reports);
        serde_json::Deserializer::from_slice(&reports).into_iter().next()?.ok()
    }
}

impl From<OwnedFd> for Reporter {
    fn from(fd: OwnedFd) -> Self {
        Self(fd)
    }
}

impl AsFd for Reporter {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
