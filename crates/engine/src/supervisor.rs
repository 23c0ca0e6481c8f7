//! The core's side of its door to the supervisor.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};

use ipc::Door;
use ipc::supervisor::Request;

pub struct Supervisor(pub Door);

impl Supervisor {
    /// Sends a request, and returns the door on which its answer will come.
    pub(crate) fn request(&self, request: &Request, fds: &[BorrowedFd<'_>]) -> io::Result<Door> {
        let (ours, theirs) = Door::pair()?;
        self.0.send(request, &[fds, &[theirs.as_fd()]].concat())?;
        Ok(ours)
    }

    pub fn announce_ready(&self) {
        let _ = self.0.send(&Request::Ready, &[]);
    }

    pub fn publish_metrics(&self, file: &File) -> io::Result<()> {
        self.publish(&Request::PublishMetrics, file)
    }

    pub fn publish_output(&self, file: &File) -> io::Result<()> {
        self.publish(&Request::PublishOutput, file)
    }

    fn publish(&self, request: &Request, file: &File) -> io::Result<()> {
        let answer = self.request(request, &[file.as_fd()])?;
        let (published, _) =
            answer.receive::<Result<(), String>>()?.ok_or(io::ErrorKind::UnexpectedEof)?;
        published.map_err(io::Error::other)
    }

    pub fn open_input(&self, index: usize) -> io::Result<File> {
        self.open(&Request::OpenInput(index))
    }

    pub fn open_path(&self, path: &str) -> io::Result<File> {
        self.open(&Request::OpenPath(path.into()))
    }

    fn open(&self, request: &Request) -> io::Result<File> {
        let answer = self.request(request, &[])?.receive::<Result<(), String>>()?;
        let (opened, mut fds) = answer.ok_or(io::ErrorKind::UnexpectedEof)?;
        opened.map_err(io::Error::other)?;
        Ok(fds.pop().ok_or(io::ErrorKind::UnexpectedEof)?.into())
    }
}
