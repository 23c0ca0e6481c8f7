//! The loop that the keep, the gate and the relay share: one task for each stream at the door.

use std::io;
use std::os::fd::AsFd;

use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::task::JoinSet;

use crate::Door;
use crate::supervisor::Order;

/// A door that a task can wait on.
pub struct AsyncDoor {
    door: Door,
    /// The same socket, used only for its readiness.
    ready: UnixStream,
}

impl AsyncDoor {
    pub fn new(door: Door) -> io::Result<Self> {
        let ready = watch(door.as_fd().try_clone_to_owned()?.into())?;
        Ok(Self { door, ready })
    }

    pub async fn connect(&self) -> io::Result<UnixStream> {
        watch(self.ready.async_io(Interest::WRITABLE, || self.door.try_connect()).await?)
    }

    async fn accept(&self) -> io::Result<UnixStream> {
        watch(self.ready.async_io(Interest::READABLE, || self.door.try_accept()).await?)
    }

    async fn order(&self) -> io::Result<Option<Order>> {
        let received = self.ready.async_io(Interest::READABLE, || self.door.try_receive()).await?;
        Ok(received.map(|(order, _)| order))
    }
}

fn watch(stream: std::os::unix::net::UnixStream) -> io::Result<UnixStream> {
    stream.set_nonblocking(true)?;
    UnixStream::from_std(stream)
}

/// Serves until `control` gives an order or closes. After [`Order::Drain`] it waits for the
/// streams that are open; a part started in its place takes the new ones.
pub async fn serve<F>(door: Door, control: Door, handle: impl Fn(UnixStream) -> F) -> io::Result<()>
where
    F: Future<Output = ()> + Send + 'static,
{
    let door = AsyncDoor::new(door)?;
    let control = AsyncDoor::new(control)?;
    let mut tasks = JoinSet::new();
    let mut draining = false;
    while !(draining && tasks.is_empty()) {
        tokio::select! {
            order = control.order() => match order? {
                Some(Order::Drain) => draining = true,
                Some(Order::Stop) | None => break,
                Some(Order::Retry) => {}
            },
            stream = door.accept(), if !draining => match stream {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
                // Out of descriptors: that caller finds its stream closed, and the others go on.
                Err(_) => {}
                Ok(stream) => drop(tasks.spawn(handle(stream))),
            },
            Some(_) = tasks.join_next() => {}
        }
    }
    Ok(())
}

/// Runs `future` on one thread, and does not wait for a lookup that is still blocking another.
pub fn block_on(future: impl Future<Output = io::Result<()>>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(future);
    runtime.shutdown_background();
    outcome
}
