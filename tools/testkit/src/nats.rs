//! A real `nats-server`, and a plain client to play its sources with.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::clients::cached;

/// A program among the Python tools of `scripts/check`.
pub fn installed(name: &str) -> Option<PathBuf> {
    cached(&format!("venv-lint/bin/{name}"))
}

/// Killed when dropped.
pub struct Server(Child);

impl Server {
    /// The system's, or with `SANDCASTLE_TEST_NATS=newest` the newest.
    pub fn chosen() -> Option<PathBuf> {
        if std::env::var("SANDCASTLE_TEST_NATS").is_ok_and(|which| which == "newest") {
            return Self::newest();
        }
        // Debian puts it where an ordinary user's `PATH` does not lead.
        let path = std::env::var("PATH").unwrap_or_default() + ":/usr/sbin";
        std::env::split_paths(&path).map(|it| it.join("nats-server")).find(|it| it.exists())
    }

    pub fn newest() -> Option<PathBuf> {
        cached("nats/usr/sbin/nats-server")
    }

    /// Runs `folder/server.conf`, with its store and its log in that folder.
    pub fn start(
        program: &Path,
        folder: &Path,
        address: SocketAddr,
        variables: &[(&str, &str)],
    ) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(["--config", "server.conf", "--store_dir", "store", "--log", "log"]);
        command.args(["--addr", &address.ip().to_string(), "--port", &address.port().to_string()]);
        Ok(Self(
            command
                .current_dir(folder)
                .envs(variables.iter().copied())
                .stdin(Stdio::null())
                .spawn()?,
        ))
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Without TLS, and one request at a time.
pub struct Client(BufReader<TcpStream>);

impl Client {
    /// `hello` has the fields of `CONNECT` that say who it is.
    pub fn connect(address: SocketAddr, mut hello: Value) -> io::Result<Self> {
        let mut stream = TcpStream::connect(address)?;
        stream
            .set_nodelay(true)
            .and_then(|()| stream.set_read_timeout(Some(Duration::from_secs(30))))?;
        for (field, value) in [("verbose", false), ("headers", true), ("no_responders", true)] {
            hello[field] = json!(value);
        }
        stream.write_all(
            format!("CONNECT {hello}\r\nSUB _INBOX.{} 1\r\n", stream.local_addr()?.port())
                .as_bytes(),
        )?;
        let mut client = Self(BufReader::new(stream));
        client.flush().map(|()| client)
    }

    /// For a request that may never be answered, as during an election.
    pub fn impatient(self) -> io::Result<Self> {
        self.0.get_ref().set_read_timeout(Some(Duration::from_secs(3))).map(|()| self)
    }

    /// The server sends its answer to `reply`, which may be any subject.
    pub fn publish(&mut self, subject: &str, reply: &str, body: &[u8]) -> io::Result<()> {
        let start = format!("PUB {subject} {reply} {}\r\n", body.len());
        self.0.get_mut().write_all(&[start.as_bytes(), body, b"\r\n"].concat())
    }

    /// Returns once the server has read all that was sent.
    pub fn flush(&mut self) -> io::Result<()> {
        self.0.get_mut().write_all(b"PING\r\n")?;
        while self.line()? != "PONG" {}
        Ok(())
    }

    /// `Null` if nothing listens there.
    pub fn request(&mut self, subject: &str, body: impl AsRef<[u8]>) -> io::Result<Value> {
        self.publish(
            subject,
            &format!("_INBOX.{}", self.0.get_ref().local_addr()?.port()),
            body.as_ref(),
        )?;
        loop {
            let line = self.line()?;
            if line.starts_with("MSG ") || line.starts_with("HMSG ") {
                let length: usize = line
                    .rsplit(' ')
                    .next()
                    .unwrap_or_default()
                    .parse()
                    .map_err(io::Error::other)?;
                let mut body = vec![0; length + 2];
                self.0.read_exact(&mut body)?;
                return Ok(serde_json::from_slice(&body).unwrap_or_default());
            }
        }
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        match line.trim() {
            "" => Err(io::ErrorKind::UnexpectedEof.into()),
            error if error.starts_with("-ERR") => Err(io::Error::other(error.to_owned())),
            "PING" => self.0.get_mut().write_all(b"PONG\r\n").map(|()| String::new()),
            line => Ok(line.into()),
        }
    }
}
