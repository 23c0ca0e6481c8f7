//! An HTTP/1.1 peer that may be honest or hostile, and remembers what it was sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::net::UnixListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

use super::lock;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

type Script = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()>>;

pub enum Reply {
    Http {
        status: u16,
        headers: String,
        body: String,
    },
    /// Writes whatever it likes; the connection is then closed.
    Raw(Script),
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self::Http { status, headers: String::new(), body: body.to_string() }
    }

    pub fn raw(script: impl FnOnce(&mut dyn Write) -> io::Result<()> + 'static) -> Self {
        Self::Raw(Box::new(script))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Http { headers, .. } = &mut self {
            headers.push_str(&format!("{name}: {value}\r\n"));
        }
        self
    }
}

struct Shared {
    handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    tls: Option<Arc<ServerConfig>>,
    requests: Mutex<Vec<Request>>,
    connections: AtomicUsize,
}

/// Serves until its process ends.
pub struct Server {
    shared: Arc<Shared>,
    address: Option<SocketAddr>,
}

impl Server {
    pub fn loopback(
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> io::Result<Self> {
        Self::tcp(TcpListener::bind("127.0.0.1:0")?, None, handler)
    }

    pub fn tcp(
        listener: TcpListener,
        tls: Option<Arc<ServerConfig>>,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> io::Result<Self> {
        rustix::net::listen(&listener, 4096)?;
        let address = Some(listener.local_addr()?);
        let accept = move || {
            listener.accept().and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream))
        };
        Ok(Self { shared: start(accept, tls, handler), address })
    }

    pub fn unix(
        listener: UnixListener,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self { shared: start(move || Ok(listener.accept()?.0), None, handler), address: None }
    }

    /// # Panics
    /// For a server on a Unix socket.
    pub fn address(&self) -> SocketAddr {
        self.address.expect("the server listens on TCP")
    }

    pub fn requests(&self) -> Vec<Request> {
        lock(&self.shared.requests).clone()
    }

    pub fn request_count(&self) -> usize {
        lock(&self.shared.requests).len()
    }

    /// How many connections were accepted, whether or not TLS then succeeded.
    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }
}

fn start<S: Read + Write + Send + 'static>(
    accept: impl Fn() -> io::Result<S> + Send + 'static,
    tls: Option<Arc<ServerConfig>>,
    handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> Arc<Shared> {
    let shared = Arc::new(Shared {
        handler: Box::new(handler),
        tls,
        requests: Mutex::default(),
        connections: 0.into(),
    });
    let kept = Arc::clone(&shared);
    std::thread::spawn(move || {
        while let Ok(stream) = accept() {
            shared.connections.fetch_add(1, Ordering::SeqCst);
            let shared = Arc::clone(&shared);
            std::thread::spawn(move || match shared.tls.clone() {
                Some(tls) => converse(
                    &shared,
                    StreamOwned::new(ServerConnection::new(tls).map_err(io::Error::other)?, stream),
                ),
                None => converse(&shared, stream),
            });
        }
    });
    kept
}

fn converse(shared: &Shared, stream: impl Read + Write) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let request = read_request(&mut stream)?;
        lock(&shared.requests).push(request.clone());
        let out = stream.get_mut();
        match (shared.handler)(&request) {
            Reply::Raw(script) => return script(out).and_then(|()| out.flush()),
            Reply::Http { status, headers, body } => {
                let length = body.len();
                out.write_all(
                    format!(
                        "HTTP/1.1 {status} Lab\r\n{headers}content-length: {length}\r\n\r\n{body}"
                    )
                    .as_bytes(),
                )?;
                out.flush()?;
            }
        }
    }
}

fn read_request(stream: &mut impl BufRead) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if stream.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let mut request = Request {
        method: parsed.method.unwrap_or_default().into(),
        path: parsed.path.unwrap_or_default().into(),
        headers: parsed
            .headers
            .iter()
            .map(|h| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into()))
            .collect(),
        body: String::new(),
    };
    let mut body =
        vec![
            0;
            request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)
        ];
    stream.read_exact(&mut body)?;
    request.body = String::from_utf8_lossy(&body).into();
    Ok(request)
}
