//! Leads the keep to `local` destinations: each name to its one socket, and nothing is resolved.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use protocol::{Door, accept};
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

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub fn run(sockets: Sockets, door: Door, control: Door) -> std::io::Result<()> {
    let sockets = Arc::new(sockets);
    accept::block_on(accept::serve(door, control, |client| {
        let sockets = Arc::clone(&sockets);
        async move { tunnel::serve(client, sockets.idle, |target| dial(&sockets, target)).await }
    }))
}

async fn dial(sockets: &Sockets, target: Target) -> Result<Box<dyn Stream>, Denial> {
    let listed = sockets.list.get(usize::from(target.port));
    match listed.filter(|_| target.host == protocol::tunnel::LOCAL) {
        Some(Socket::Loopback(address)) if address.ip().is_loopback() => {
            Ok(Box::new(crate::dial::connect(*address).await?))
        }
        Some(Socket::Unix(path)) => match UnixStream::connect(path).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => {
                Err(Denial::Unreachable(format!("cannot connect to {}: {error}", path.display())))
            }
        },
        _ => Err(Denial::Refused(format!("{target} is not a local destination"))),
    }
}
