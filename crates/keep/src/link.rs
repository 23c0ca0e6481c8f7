//! The keep's only ways to anywhere: a door to the gate and a door to the relay.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use ipc::Door;
use ipc::accept::AsyncDoor;
use ipc::keep::{Failure, FailureKind};
use ipc::tunnel::{self, authority};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::pool::Connection;
use crate::request::Peer;
use crate::table::{Destination, Way};

/// The cap on an answer's status line and headers.
const MAX_HEADERS: usize = 64 * 1024;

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
}

pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

pub(crate) fn network(message: impl ToString) -> Failure {
    Failure { kind: FailureKind::Network, message: message.to_string() }
}

impl Link {
    pub(crate) fn new(doors: Doors) -> io::Result<Self> {
        Ok(Self {
            gate: AsyncDoor::new(doors.gate)?,
            relay: AsyncDoor::new(doors.relay)?,
            gate_address: doors.gate_address,
        })
    }

    pub(crate) async fn connect(&self, peer: &Peer) -> Result<Connection, Failure> {
        let tunnel = self.tunnel(&peer.destination).await?;
        match &peer.tls {
            Some(tls) => speak_http(tls.secure(tunnel).await?).await,
            None => speak_http(tunnel).await,
        }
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
            stream.write_all(format!("CONNECT {target} HTTP/1.1\r\n\r\n").as_bytes()).await?;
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

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<Connection, Failure> {
    let handshake = http1::Builder::new().max_buf_size(MAX_HEADERS).handshake(TokioIo::new(stream));
    let (sender, driver) = handshake.await.map_err(network)?;
    Ok(Connection::new(sender, tokio::spawn(driver).abort_handle()))
}

/// Whom a destination must prove to be, and to which roots.
pub(crate) struct Tls {
    connector: TlsConnector,
    name: ServerName<'static>,
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is far smaller than AWS-LC"
)]
pub(crate) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

impl Tls {
    pub(crate) async fn secure(&self, tunnel: Box<dyn Stream>) -> Result<Box<dyn Stream>, Failure> {
        match self.connector.connect(self.name.clone(), tunnel).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) if error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
                Err(Failure { kind: FailureKind::Tls, message: format!("TLS failed: {error}") })
            }
            Err(error) => Err(network(format_args!("the TLS handshake broke off: {error}"))),
        }
    }

    pub(crate) fn new(destination: &Destination) -> Result<Self, String> {
        let mut roots = RootCertStore::empty();
        match &destination.ca_pem {
            None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
            Some(pem) => {
                for certificate in CertificateDer::pem_slice_iter(pem.as_bytes()) {
                    let certificate =
                        certificate.map_err(|error| format!("`ca` is not PEM: {error}"))?;
                    roots
                        .add(certificate)
                        .map_err(|error| format!("`ca` is not usable: {error}"))?;
                }
            }
        }
        let config = ClientConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let name =
            ServerName::try_from(destination.host.clone()).map_err(|error| error.to_string())?;
        Ok(Self { connector: Arc::new(config).into(), name })
    }
}
