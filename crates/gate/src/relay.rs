//! Leads the keep to `local` destinations: each name to its one socket, and nothing is resolved.
//!
//! The relay sees no file. The supervisor connects to a Unix socket for it, and reads nothing.

use std::io;
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ipc::{Door, accept};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;

use crate::request::Target;
use crate::tunnel::{self, Denial};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sockets {
    /// The keep asks for one as `local:INDEX`.
    pub list: Vec<Socket>,
    pub idle: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Socket {
    Loopback(SocketAddr),
    Unix(PathBuf),
}

impl Sockets {
    pub fn ports(&self) -> Vec<u16> {
        let port = |socket: &Socket| match socket {
            Socket::Loopback(address) => Some(address.port()),
            Socket::Unix(_) => None,
        };
        self.list.iter().filter_map(port).collect()
    }
}

/// The supervisor's answer to an index: a connected socket beside it, or an `errno`.
pub type Connected = Result<(), i32>;

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub fn run(sockets: Sockets, door: Door, supervisor: Door, control: Door) -> io::Result<()> {
    let (sockets, supervisor) = (Arc::new(sockets), Arc::new(supervisor));
    accept::block_on(accept::serve(door, control, |client| {
        let (sockets, supervisor) = (Arc::clone(&sockets), Arc::clone(&supervisor));
        async move {
            tunnel::serve(client, sockets.idle, |target, _| dial(&sockets, supervisor, target))
                .await
        }
    }))
}

async fn connect_through(supervisor: Arc<Door>, index: u16) -> io::Result<UnixStream> {
    let ask = move || {
        let (answer, theirs) = Door::pair()?;
        supervisor.send(&index, &[theirs.as_fd()])?;
        drop(theirs);
        let (connected, mut fds) =
            answer.receive::<Connected>()?.ok_or(io::ErrorKind::BrokenPipe)?;
        connected.map_err(io::Error::from_raw_os_error)?;
        io::Result::Ok(fds.pop().ok_or(io::ErrorKind::BrokenPipe)?)
    };
    UnixStream::from_std(tokio::task::spawn_blocking(ask).await??.into())
}

async fn dial(
    sockets: &Sockets,
    supervisor: Arc<Door>,
    target: Target,
) -> Result<Box<dyn Stream>, Denial> {
    let listed = sockets.list.get(usize::from(target.port));
    match listed.filter(|_| target.host == ipc::tunnel::LOCAL) {
        Some(Socket::Loopback(address)) if address.ip().is_loopback() => {
            Ok(Box::new(crate::dial::connect(*address).await?))
        }
        Some(Socket::Unix(path)) => match connect_through(supervisor, target.port).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => {
                Err(Denial::Unreachable(format!("cannot connect to {}: {error}", path.display())))
            }
        },
        _ => Err(Denial::Refused(format!("{target} is not a local destination"))),
    }
}
