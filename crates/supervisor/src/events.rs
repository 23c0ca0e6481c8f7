//! The one place where the supervisor waits.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::time::Duration;

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    Signal,
    Request,
    /// The relay asks to be connected to one.
    UnixSocket,
    /// The part that is watched through this descriptor has ended.
    PartEnded(RawFd),
    /// The same part has written to a stderr that the supervisor passes on.
    PartWrote(RawFd),
    BoxEnded(u64),
    /// The core has hung up on this box.
    BoxUnwanted(u64),
}

pub(crate) struct Events {
    epoll: OwnedFd,
    meanings: HashMap<RawFd, Event>,
}

impl Events {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { epoll: epoll::create(CreateFlags::CLOEXEC)?, meanings: HashMap::new() })
    }

    pub(crate) fn watch(&mut self, fd: impl AsFd, event: Event) -> io::Result<()> {
        let raw = fd.as_fd().as_raw_fd();
        epoll::add(&self.epoll, fd, EventData::new_u64(raw as u64), EventFlags::IN)?;
        self.meanings.insert(raw, event);
        Ok(())
    }

    /// Must precede closing: a child that was just forked may still hold the descriptor open.
    pub(crate) fn forget(&mut self, fd: impl AsFd) {
        if self.meanings.remove(&fd.as_fd().as_raw_fd()).is_some() {
            let _ = epoll::delete(&self.epoll, fd);
        }
    }

    /// One event at a time, so that none is stale when it is handled. The kernel takes turns.
    pub(crate) fn next(&self, timeout: Option<Duration>) -> io::Result<Option<Event>> {
        let timeout = timeout.and_then(|timeout| timeout.try_into().ok());
        let mut ready = [epoll::Event { flags: EventFlags::empty(), data: EventData::new_u64(0) }];
        let count =
            rustix::io::retry_on_intr(|| epoll::wait(&self.epoll, &mut ready, timeout.as_ref()))?;
        let data = ready[0].data;
        Ok(self.meanings.get(&(data.u64() as RawFd)).copied().filter(|_| count > 0))
    }
}
