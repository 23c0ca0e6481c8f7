//! From an allowed name to a connection. The address that is checked is the address that is dialled.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use address::{Exception, ProxyAddress, Public};
use tokio::net::{TcpStream, lookup_host};

use crate::proxy::{self, Login};
use crate::request::Target;
use crate::rules::{Proxy, Rules};
use crate::tunnel::{Denial, within};

const RESOLVE_TIME: Duration = Duration::from_secs(10);
const CONNECT_TIME: Duration = Duration::from_secs(4);
const MOST_TRIED: usize = 4;

pub(crate) async fn dial(
    rules: &Rules,
    target: Target,
    login: Option<Login>,
) -> Result<TcpStream, Denial> {
    if let Some(exception) = rules.find(&target)?.internal {
        return connect(exception.address()).await;
    }
    if let Some(proxy) = &rules.proxy {
        return through(proxy, &target, login).await;
    }
    let public = |answer, own: &[IpAddr]| Public::check(answer, own).map(Public::address);
    by_name(&target.host, target.port, public, "internal").await
}

/// The target's name is the proxy's to resolve: behind one, this machine often cannot.
async fn through(
    proxy: &Proxy,
    target: &Target,
    login: Option<Login>,
) -> Result<TcpStream, Denial> {
    let unsealed = |answer, own: &[IpAddr]| {
        let private = Exception::new(answer).ok().map(Exception::address);
        private.or(Public::check(answer, own).map(Public::address))
    };
    let opened = async {
        let mut stream = match proxy.address {
            ProxyAddress::Resolved => {
                by_name(&proxy.host, proxy.port, unsealed, "sealed or this machine's").await?
            }
            ProxyAddress::Internal(exception) => connect(exception.address()).await?,
            ProxyAddress::Loopback(address) if address.ip().is_loopback() => {
                connect(address).await?
            }
            ProxyAddress::Loopback(_) => {
                return Err(Denial::Refused("it is not on loopback".into()));
            }
        };
        proxy::ask(&mut stream, target, login).await.map(|()| stream)
    };
    let name = ipc::tunnel::authority(&proxy.host, proxy.port);
    opened.await.map_err(|denial| match denial {
        Denial::Refused(why) => Denial::Refused(format!("the proxy {name}: {why}")),
        Denial::Unreachable(why) => Denial::Unreachable(format!("the proxy {name}: {why}")),
    })
}

/// `check` gets an answer and the machine's own addresses. `others` names those that it refuses.
async fn by_name(
    host: &str,
    port: u16,
    check: impl Fn(SocketAddr, &[IpAddr]) -> Option<SocketAddr>,
    others: &str,
) -> Result<TcpStream, Denial> {
    let answers: Vec<_> = within(RESOLVE_TIME, lookup_host((host, port)))
        .await
        .map_err(|error| Denial::Unreachable(format!("cannot resolve {host}: {error}")))?
        .collect();
    let own = sys::host::own_addresses().map_err(|error| {
        Denial::Refused(format!("cannot list this machine's addresses: {error}"))
    })?;
    let allowed = answers.iter().filter_map(|&answer| check(answer, &own)).collect();

    let mut denial = Denial::Refused(format!("{host} resolves only to {others} addresses"));
    for address in alternate_families(allowed).into_iter().take(MOST_TRIED) {
        match connect(address).await {
            Ok(stream) => return Ok(stream),
            Err(failure) => denial = failure,
        }
    }
    Err(denial)
}

/// Keeps the resolver's order within each family, so that broken IPv6 costs one try and not all.
fn alternate_families(addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut seen = [0, 0];
    let mut ranked: Vec<_> = addresses
        .into_iter()
        .map(|address| {
            let rank = &mut seen[usize::from(address.is_ipv6())];
            *rank += 1;
            (*rank, address)
        })
        .collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}

pub(crate) async fn connect(address: SocketAddr) -> Result<TcpStream, Denial> {
    within(CONNECT_TIME, TcpStream::connect(address))
        .await
        .and_then(|stream| stream.set_nodelay(true).map(|()| stream))
        .map_err(|error| Denial::Unreachable(format!("cannot connect to {address}: {error}")))
}

#[cfg(test)]
mod tests {
    use tokio::net::TcpListener;

    use super::*;
    use crate::Rule;

    /// Promise N10. The control is the listed name, for which the proxy is dialled.
    #[test]
    fn the_proxy_is_dialled_only_for_a_name_on_the_list() {
        ipc::accept::block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let address = ProxyAddress::Loopback(listener.local_addr()?);
            let rules = Rules {
                allow: vec![Rule { host: "api.example".into(), port: 443, internal: None }],
                idle: Duration::ZERO,
                proxy: Some(Proxy { host: "localhost".into(), port: 1, address }),
            };
            assert_eq!(rules.ports(), [listener.local_addr()?.port()]);
            for (host, port, is_listed) in [
                ("other.example", 443, false),
                ("api.example", 444, false),
                ("api.example", 443, true),
            ] {
                let was_dialled = tokio::select! {
                    _ = dial(&rules, Target { host: host.into(), port }, None) => false,
                    _ = listener.accept() => true,
                };
                assert_eq!(was_dialled, is_listed, "{host}:{port}");
            }
            Ok(())
        })
        .unwrap();
    }
}
