//! The keep's only ways to anywhere: a door to the gate and a door to the relay.

use std::io;
use std::net::SocketAddr;

use ipc::Door;
use ipc::accept::AsyncDoor;
use ipc::keep::{Failure, FailureKind};
use ipc::tunnel::{self, authority};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::secret::Secret;
use crate::table::{Destination, Way};

pub struct Doors {
    pub gate: Door,
    pub relay: Door,
    /// Installed: the gate is at this address on the link network, and not behind its door.
    pub gate_address: Option<SocketAddr>,
}

pub(crate) struct Link {
    gate: AsyncDoor,
    relay: AsyncDoor,
    gate_address: Option<SocketAddr>,
    proxy_login: Option<Secret>,
}

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub(crate) fn network(message: impl ToString) -> Failure {
    Failure { kind: FailureKind::Network, message: message.to_string() }
}

impl Link {
    pub(crate) fn new(doors: Doors, proxy_login: Option<Secret>) -> io::Result<Self> {
        Ok(Self {
            gate: AsyncDoor::new(doors.gate)?,
            relay: AsyncDoor::new(doors.relay)?,
            gate_address: doors.gate_address,
            proxy_login,
        })
    }

    pub(crate) async fn tunnel(
        &self,
        destination: &Destination,
    ) -> Result<Box<dyn Stream>, Failure> {
        let (door, target) = match destination.way {
            Way::Local(index) => (&self.relay, authority(tunnel::LOCAL, index)),
            Way::Public | Way::Internal => {
                (&self.gate, authority(&destination.host, destination.port))
            }
        };
        let login = match self.proxy_login.as_ref().filter(|_| destination.way == Way::Public) {
            Some(login) => format!("{}: Basic {}\r\n", tunnel::PROXY_LOGIN, login.expose()),
            None => String::new(),
        };
        let ask = async {
            let mut stream: Box<dyn Stream> =
                match self.gate_address.filter(|_| !matches!(destination.way, Way::Local(_))) {
                    Some(address) => Box::new(
                        TcpStream::connect(address)
                            .await
                            .and_then(|stream| stream.set_nodelay(true).map(|()| stream))?,
                    ),
                    None => Box::new(door.connect().await?),
                };
            stream
                .write_all(format!("CONNECT {target} HTTP/1.1\r\n{login}\r\n").as_bytes())
                .await?;
            io::Result::Ok((read_status(&mut stream).await?, stream))
        };
        match ask
            .await
            .map_err(|error| network(format_args!("the gate gave no answer: {error}")))?
        {
            ((tunnel::OPEN, _), stream) => Ok(stream),
            ((tunnel::REFUSED, reason), _) => Err(Failure {
                kind: FailureKind::Refused,
                message: format!("the gate refused: {reason}"),
            }),
            ((_, reason), _) => Err(network(reason)),
        }
    }
}

/// Byte by byte, so that nothing of the tunnel behind the answer is taken.
async fn read_status(stream: &mut impl Stream) -> io::Result<(u16, String)> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < tunnel::MAX_HEAD {
        head.push(stream.read_u8().await?);
    }
    let mut answer = httparse::Response::new(&mut []);
    match (answer.parse(&head), answer.code) {
        (Ok(httparse::Status::Complete(_)), Some(code)) => {
            Ok((code, answer.reason.unwrap_or("").into()))
        }
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
