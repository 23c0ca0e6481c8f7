//! Connections kept open between calls, for one destination.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::Full;
use hyper::client::conn::http1::SendRequest;
use tokio::task::AbortHandle;

use crate::table::Way;

/// Even a busy connection is replaced, so that changes in DNS and a replaced gate take effect.
const MAX_AGE: Duration = Duration::from_secs(600);

/// Closed when dropped, even in the middle of an answer.
pub(crate) struct Connection {
    pub(crate) sender: SendRequest<Full<Bytes>>,
    driver: AbortHandle,
    opened: Instant,
}

impl Connection {
    pub(crate) fn new(sender: SendRequest<Full<Bytes>>, driver: AbortHandle) -> Self {
        Self { sender, driver, opened: Instant::now() }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.driver.abort();
    }
}

pub(crate) struct Pool {
    idle: Mutex<Vec<(Connection, Instant)>>,
    max_idle: Duration,
}

impl Pool {
    /// A request that crosses the server's own close may have been billed, so it cannot be sent
    /// again. The pool therefore closes first: small servers do after 5 s, hosted ones after a minute.
    pub(crate) fn new(way: Way) -> Self {
        let max_idle = Duration::from_secs(if way == Way::Public { 30 } else { 4 });
        Self { idle: Mutex::default(), max_idle }
    }

    pub(crate) fn take(&self) -> Option<Connection> {
        self.fresh().pop().map(|(connection, _)| connection)
    }

    pub(crate) fn put(&self, connection: Connection) {
        self.fresh().push((connection, Instant::now()));
    }

    fn fresh(&self) -> MutexGuard<'_, Vec<(Connection, Instant)>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.retain(|(connection, since)| {
            since.elapsed() < self.max_idle
                && connection.opened.elapsed() < MAX_AGE
                && !connection.sender.is_closed()
        });
        idle
    }
}

pub(crate) async fn close_stale<'a>(pools: impl Iterator<Item = &'a Pool> + Clone) -> ! {
    loop {
        tokio::time::sleep(Duration::from_secs(5)).await;
        pools.clone().for_each(|pool| drop(pool.fresh()));
    }
}
