//! H2: which crates may reach the network, by their own code or through another crate.

use super::tree::Tree;
use crate::workspace::Workspace;

/// `install` binds the gate's listener for it.
const MAY_USE_IP: [&str; 6] = ["gate", "keep", "install", "testkit", "verify", "bench"];
/// The parts talk to each other, and to systemd, over Unix sockets.
const MAY_USE_UNIX: [&str; 2] = ["ipc", "supervisor"];
/// They start the keep and the gate, so they link them.
const MAY_LINK: [&str; 3] = ["app", "sandcastle", "supervisor"];

const IP: &[&str] = &[
    "std::net::TcpListener",
    "std::net::TcpStream",
    "std::net::ToSocketAddrs",
    "std::net::UdpSocket",
    "tokio::net::TcpListener",
    "tokio::net::TcpSocket",
    "tokio::net::TcpStream",
    "tokio::net::UdpSocket",
    "tokio::net::lookup_host",
    "rustix::net::AddressFamily::INET",
    "rustix::net::AddressFamily::INET6",
    "rustix::net::AddressFamily::PACKET",
    "rustix::net::AddressFamily::from_raw",
    "libc::connect",
    "libc::getaddrinfo",
    "libc::socket",
];
const UNIX: &[&str] = &["std::os::unix::net", "tokio::net", "rustix::net"];
/// `Url::socket_addrs` asks the resolver, and needs no import.
const RESOLVING_METHODS: [&str; 2] = ["socket_addrs", "to_socket_addrs"];

/// Clients, and the runtimes, socket layers and TLS stacks on which other clients are built.
const NETWORK_CRATES: &[&str] = &[
    "async-io",
    "attohttpc",
    "curl-sys",
    "dns-lookup",
    "hickory-proto",
    "hyper",
    "libgit2-sys",
    "libssh2-sys",
    "minreq",
    "mio",
    "native-tls",
    "nix",
    "openssl-sys",
    "reqwest",
    "rustls",
    "socket2",
    "tokio",
    "tungstenite",
    "ureq",
];

pub fn check(tree: &Tree, workspace: &Workspace) -> Vec<String> {
    let mut findings = Vec::new();
    for file in tree.shipped().filter(|file| !MAY_USE_IP.contains(&file.crate_name())) {
        let unix = if MAY_USE_UNIX.contains(&file.crate_name()) { &[] } else { UNIX };
        let methods = file
            .calls()
            .filter(|call| call.is_method && RESOLVING_METHODS.contains(&&*call.name[0]));
        let mut uses = tree.uses(file, &[IP, unix].concat());
        uses.extend(methods.map(|call| (call.line, call.name[0].as_str())));
        findings.extend(uses.into_iter().map(|(line, name)| {
            file.finding(line, "H2", &format!("`{name}` opens a socket; this crate may not"))
        }));
    }
    for member in workspace.members() {
        let name = member.short_name();
        if MAY_USE_IP.contains(&name) || MAY_LINK.contains(&name) {
            continue;
        }
        for needed in workspace.needs(member) {
            let listed = if needed.source.is_none() { &MAY_USE_IP } else { NETWORK_CRATES };
            if listed.contains(&needed.short_name()) {
                findings.push(format!(
                    "crates/{name}/Cargo.toml: H2: depends on {}, which reaches the network",
                    needed.name
                ));
            }
        }
    }
    findings
}
