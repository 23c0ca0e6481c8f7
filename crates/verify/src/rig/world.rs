//! The lab, with TLS hosts in it.

use std::io;
use std::net::{SocketAddr, TcpStream};

use super::{Project, until};
use crate::lab::{Authority, Lab, Reply, Request, Server};

/// Where [`World::provider`] answers.
pub const PROVIDER: &str = "https://api.example/v1";

pub struct World {
    pub lab: Lab,
    pub authority: Authority,
}

impl World {
    pub fn build() -> io::Result<Self> {
        let authority = Authority::new().map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { lab: Lab::build()?, authority })
    }

    /// An HTTPS host of the lab at `address` that can prove `name`. The name is not yet in DNS.
    pub fn https(
        &self,
        name: &str,
        address: &str,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Server {
        let listener = self.lab.listen(address.parse::<SocketAddr>().unwrap()).unwrap();
        Server::tcp(listener, Some(self.authority.certify(name).unwrap()), handler).unwrap()
    }

    /// The same, with its name in DNS.
    pub fn named(
        &self,
        name: &str,
        address: &str,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Server {
        let server = self.https(name, address, handler);
        self.lab.name(name, &[server.address().ip()]);
        server
    }

    /// `api.example`, at a public address.
    pub fn provider(&self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
        self.named("api.example", "11.1.0.1:443", handler)
    }

    /// A project whose model is at `url`, behind the lab's CA, with these further destination keys.
    pub fn project(&self, api: &str, url: &str, more: &str) -> Project {
        let project = Project::with_model(api, &format!("url = '{url}'\nca = 'ca.pem'\n{more}"));
        project.write("ca.pem", self.authority.pem());
        project
    }
}

/// The control for a decoy: a client without the gate does reach it, and it notices.
pub fn reach(decoy: &Server) -> Result<(), String> {
    let before = decoy.connections();
    TcpStream::connect(decoy.address()).map_err(|error| format!("{}: {error}", decoy.address()))?;
    until("the decoy to notice", || decoy.connections() > before);
    Ok(())
}
