//! Which IP addresses are public, internal or sealed. Pure functions only.
//!
//! The gate dials nothing but a [`Public`] or an [`Exception`], and neither can be made without
//! its check. The one other thing is a proxy on loopback, which [`ProxyAddress`] names.

#![forbid(unsafe_code)]

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

fn table(nets: &[&str]) -> Vec<IpNet> {
    nets.iter().map(|net| net.parse().expect("the tables hold valid networks")).collect()
}

/// The ranges that an `internal` exception may open.
static PRIVATE: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    table(&["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"])
});

static SEALED: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    table(&[
        "0.0.0.0/8",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/4",
        "240.0.0.0/4",
        // Protocol assignments (Teredo among them), documentation, 6to4, documentation.
        "2001::/23",
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
        // Azure's platform address.
        "168.63.129.16/32",
        // Metadata services inside the private ranges: Alibaba, AWS, Google, Oracle, Akamai, Scaleway.
        "100.100.100.200/32",
        "fd00:ec2::/32",
        "fd20:ce::254/128",
        "fd00:c1::a9fe:a9fe/128",
        "fd00:a9fe:a9fe::1/128",
        "fd00:42::42/128",
    ])
});

/// Every internal IPv4 range but loopback, which has no route.
pub fn routed_internal_ranges() -> impl Iterator<Item = ipnet::Ipv4Net> {
    PRIVATE.iter().chain(SEALED.iter()).filter_map(|net| match net {
        IpNet::V4(net) if !net.addr().is_loopback() => Some(*net),
        _ => None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Public,
    /// Internal, and open to an exception.
    Private,
    /// Internal, and never opened.
    Sealed,
}

pub fn classify(ip: IpAddr) -> Class {
    let within = |nets: &[IpNet]| nets.iter().any(|net| net.contains(&ip));
    // IPv4-mapped and NAT64 forms lie outside 2000::/3, whatever IPv4 address they carry.
    let outside_global_unicast = matches!(ip, IpAddr::V6(v6) if v6.segments()[0] >> 13 != 1);
    if within(&SEALED) {
        Class::Sealed
    } else if within(&PRIVATE) {
        Class::Private
    } else if outside_global_unicast {
        Class::Sealed
    } else {
        Class::Public
    }
}

/// An address that is neither internal nor one of this machine's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Public(SocketAddr);

impl Public {
    pub fn check(address: SocketAddr, own: &[IpAddr]) -> Option<Self> {
        let ip = address.ip();
        (classify(ip) == Class::Public && !own.contains(&ip)).then_some(Self(address))
    }

    pub fn address(self) -> SocketAddr {
        self.0
    }
}

/// One private `ip:port` that the operator opened. Deserialising repeats the check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Exception(SocketAddr);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExceptionError {
    #[error("expected one ip:port in its plain spelling, such as 192.168.1.20:8443")]
    Spelling,
    #[error("{0} is a loopback address; use `local` for a server on this machine")]
    Loopback(IpAddr),
    #[error("{0} is a sealed address, which no exception can open")]
    Sealed(IpAddr),
    #[error("{0} is a public address and needs no exception; remove `internal`")]
    Public(IpAddr),
}

impl Exception {
    pub fn new(address: SocketAddr) -> Result<Self, ExceptionError> {
        let ip = address.ip();
        match classify(ip) {
            Class::Sealed if ip.is_loopback() => Err(ExceptionError::Loopback(ip)),
            Class::Sealed => Err(ExceptionError::Sealed(ip)),
            Class::Public => Err(ExceptionError::Public(ip)),
            Class::Private if address.port() == 0 => Err(ExceptionError::Spelling),
            Class::Private => Ok(Self(address)),
        }
    }

    pub fn address(self) -> SocketAddr {
        self.0
    }
}

impl std::str::FromStr for Exception {
    type Err = ExceptionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let exception = Self::new(text.parse().map_err(|_| ExceptionError::Spelling)?)?;
        if text.contains('%') { Err(ExceptionError::Spelling) } else { Ok(exception) }
    }
}

impl TryFrom<String> for Exception {
    type Error = ExceptionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Exception> for String {
    fn from(exception: Exception) -> Self {
        exception.0.to_string()
    }
}

/// Where the operator's proxy is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProxyAddress {
    /// At a public or private address of its host, and never at a sealed one.
    Resolved,
    Internal(Exception),
    Loopback(SocketAddr),
}

#[cfg(test)]
mod tests;
