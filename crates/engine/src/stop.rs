//! A request to stop that every wait can watch.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};

use crate::lock;

/// Once set, it stays set, and its descriptor stays readable.
#[derive(Clone)]
pub struct Stop(Arc<Inner>);

struct Inner {
    is_set: AtomicBool,
    event: OwnedFd,
    children: Mutex<Vec<Weak<Inner>>>,
}

impl Stop {
    pub fn new() -> io::Result<Self> {
        let event = eventfd(0, EventfdFlags::CLOEXEC)?;
        Ok(Self(Arc::new(Inner { is_set: false.into(), event, children: Mutex::default() })))
    }

    /// A stop that is set with this one, and can also be set alone.
    pub fn child(&self) -> io::Result<Self> {
        let (child, mut children) = (Self::new()?, lock(&self.0.children));
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&child.0));
        if self.is_set() {
            child.set();
        }
        Ok(child)
    }

    pub fn set(&self) {
        self.0.is_set.store(true, Ordering::SeqCst);
        let _ = rustix::io::write(self, &1u64.to_ne_bytes());
        lock(&self.0.children).iter().filter_map(Weak::upgrade).for_each(|child| Self(child).set());
    }

    pub fn is_set(&self) -> bool {
        self.0.is_set.load(Ordering::SeqCst)
    }

    /// Sleeps, and says whether it slept to the end.
    pub fn sleep(&self, time: Duration) -> bool {
        let _ = wait(&mut [PollFd::new(self, PollFlags::IN)], Instant::now().checked_add(time));
        !self.is_set()
    }

    pub(crate) fn until_writable(&self, fd: impl AsFd, deadline: Instant) -> io::Result<()> {
        self.until(PollFd::new(&fd, PollFlags::OUT), Some(deadline))
    }

    fn until(&self, ready: PollFd<'_>, deadline: Option<Instant>) -> io::Result<()> {
        match wait(&mut [ready, PollFd::new(self, PollFlags::IN)], deadline)? {
            _ if self.is_set() => Err(io::Error::other("sandcastle was stopped")),
            true => Ok(()),
            false => Err(io::ErrorKind::TimedOut.into()),
        }
    }

    /// `source`, with reads that give up at the stop or at the deadline.
    pub fn guard<F: AsFd>(&self, source: F, deadline: Option<Instant>) -> Guarded<F> {
        Guarded { source, stop: self.clone(), deadline }
    }
}

impl AsFd for Stop {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.event.as_fd()
    }
}

/// Waits for any of `fds`, and says whether one was ready before the deadline.
pub(crate) fn wait(fds: &mut [PollFd<'_>], deadline: Option<Instant>) -> io::Result<bool> {
    let left = || deadline?.saturating_duration_since(Instant::now()).try_into().ok();
    Ok(rustix::io::retry_on_intr(|| poll(fds, left().as_ref()))? > 0)
}

pub struct Guarded<F> {
    source: F,
    stop: Stop,
    deadline: Option<Instant>,
}

impl<F: AsFd> Read for Guarded<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stop.until(PollFd::new(&self.source, PollFlags::IN), self.deadline)?;
        Ok(rustix::io::read(&self.source, buffer)?)
    }
}
