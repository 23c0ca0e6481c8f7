//! A file on its way into a reader that answers while it reads.

use std::io::{self, Cursor, Read};
use std::thread::JoinHandle;

use ipc::reader::Task;

use crate::Session;

pub struct Feed(JoinHandle<io::Result<u64>>);

impl Feed {
    /// Sends the task and then the file, from a thread of its own.
    pub fn start(
        session: &mut Session,
        task: &Task,
        file: impl Read + Send + 'static,
    ) -> io::Result<Self> {
        let (mut stdin, mut input) = (session.take_stdin()?, Cursor::new(task.line()).chain(file));
        Ok(Self(std::thread::spawn(move || io::copy(&mut input, &mut stdin))))
    }

    /// For a box that has ended. To the box, a file that could not be read on looks like one that
    /// has ended, so its answer counts only if this succeeds.
    pub fn finish(self) -> io::Result<()> {
        self.0.join().expect("a panic ends the process").map(drop)
    }
}
