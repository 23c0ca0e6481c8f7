//! Group commit: the changes that arrive during one sync to disk share the next.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use rusqlite::Connection;

use super::Error;

const LARGEST_GROUP: usize = 256;

/// Runs inside the transaction. What it returns is called once that has reached the disk.
type Apply = Box<dyn FnOnce(&Connection) -> rusqlite::Result<Box<dyn FnOnce()>> + Send>;

struct Change {
    apply: Apply,
    fail: Box<dyn FnOnce(String) + Send>,
}

pub(super) struct Writer {
    changes: Option<Sender<Change>>,
    thread: Option<JoinHandle<()>>,
    path: PathBuf,
}

impl Writer {
    pub(super) fn start(mut connection: Connection, path: PathBuf) -> Self {
        let (changes, incoming) = mpsc::channel();
        let thread = std::thread::spawn(move || commit_groups(&mut connection, &incoming));
        Self { changes: Some(changes), thread: Some(thread), path }
    }

    /// Applies `change` wholly and durably, or not at all.
    pub(super) fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let (succeed, outcome) = mpsc::sync_channel(1);
        let fail = succeed.clone();
        let change = Change {
            apply: Box::new(move |db| {
                let value = change(db)?;
                Ok(Box::new(move || drop(succeed.send(Ok(value)))))
            }),
            fail: Box::new(move |cause| drop(fail.send(Err(cause)))),
        };
        drop(self.changes.as_ref().map(|changes| changes.send(change)));
        let outcome = outcome.recv().unwrap_or_else(|_| Err("the journal is closed".into()));
        outcome.map_err(|cause| Error::at(&self.path, cause))
    }
}

fn commit_groups(connection: &mut Connection, incoming: &Receiver<Change>) {
    while let Ok(first) = incoming.recv() {
        let group = std::iter::once(first).chain(incoming.try_iter().take(LARGEST_GROUP));
        let (applies, fails): (Vec<_>, Vec<_>) =
            group.map(|change| (change.apply, change.fail)).unzip();
        let commit = || {
            let transaction = connection.transaction()?;
            let answers = applies
                .into_iter()
                .map(|apply| apply(&transaction))
                .collect::<Result<Vec<_>, _>>()?;
            transaction.commit().map(|()| answers)
        };
        match commit() {
            Ok(answers) => answers.into_iter().for_each(|answer| answer()),
            Err(error) => fails.into_iter().for_each(|fail| fail(error.to_string())),
        }
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.changes = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}
