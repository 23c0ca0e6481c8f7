//! An HTTP proxy that leads wherever it is told to, and remembers every byte that it was sent.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::lock;

#[derive(Default)]
struct Shared {
    routes: HashMap<String, SocketAddr>,
    heard: Vec<u8>,
    connections: usize,
}

/// Serves until its process ends.
pub struct Proxy(Arc<Mutex<Shared>>);

impl Proxy {
    pub fn start(listener: TcpListener) -> Self {
        let shared = Arc::<Mutex<Shared>>::default();
        let kept = Arc::clone(&shared);
        std::thread::spawn(move || {
            while let Ok((client, _)) = listener.accept() {
                lock(&shared).connections += 1;
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || tunnel(&shared, client));
            }
        });
        Self(kept)
    }

    /// Has `CONNECT target` lead to this address.
    pub fn route(&self, target: &str, address: SocketAddr) {
        lock(&self.0).routes.insert(target.into(), address);
    }

    pub fn has_heard(&self, text: &str) -> bool {
        memchr::memmem::find(&lock(&self.0).heard, text.as_bytes()).is_some()
    }

    pub fn connections(&self) -> usize {
        lock(&self.0).connections
    }
}

fn tunnel(shared: &Mutex<Shared>, mut client: TcpStream) -> io::Result<()> {
    let (mut head, mut buffer) = (Vec::new(), [0; 4096]);
    while !head.ends_with(b"\r\n\r\n") {
        client.read_exact(&mut buffer[..1])?;
        head.push(buffer[0]);
    }
    lock(shared).heard.extend(&head);
    let head = String::from_utf8_lossy(&head);
    let route = head.split(' ').nth(1).and_then(|target| lock(shared).routes.get(target).copied());
    let mut server = TcpStream::connect(route.ok_or(io::ErrorKind::NotFound)?)?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let (mut from_server, mut to_client) = (server.try_clone()?, client.try_clone()?);
    std::thread::spawn(move || {
        io::copy(&mut from_server, &mut to_client).and_then(|_| to_client.shutdown(Shutdown::Write))
    });
    while let length @ 1.. = client.read(&mut buffer)? {
        lock(shared).heard.extend(&buffer[..length]);
        server.write_all(&buffer[..length])?;
    }
    server.shutdown(Shutdown::Write)
}
