//! From an allowed name to a connection. The address that is checked is the address that is dialled.

use std::net::SocketAddr;
use std::time::Duration;

use address::Public;
use tokio::net::{TcpStream, lookup_host};

use crate::request::Target;
use crate::rules::Rules;
use crate::tunnel::{Denial, within};

const RESOLVE_TIME: Duration = Duration::from_secs(10);
const CONNECT_TIME: Duration = Duration::from_secs(4);
const MOST_TRIED: usize = 4;

pub(crate) async fn dial(rules: &Rules, target: Target) -> Result<TcpStream, Denial> {
    if let Some(exception) = rules.find(&target)?.internal {
        return connect(exception.address()).await;
    }
    let host = &*target.host;
    let answers: Vec<_> = within(RESOLVE_TIME, lookup_host((host, target.port)))
        .await
        .map_err(|error| Denial::Unreachable(format!("cannot resolve {host}: {error}")))?
        .collect();
    let own = sys::host::own_addresses().map_err(|error| {
        Denial::Refused(format!("cannot list this machine's addresses: {error}"))
    })?;
    let public = answers.iter().filter_map(|&answer| Public::check(answer, &own)).collect();

    let mut denial = Denial::Refused(format!("{host} resolves only to internal addresses"));
    for address in alternate_families(public).into_iter().take(MOST_TRIED) {
        match connect(address.address()).await {
            Ok(stream) => return Ok(stream),
            Err(failure) => denial = failure,
        }
    }
    Err(denial)
}

/// Keeps the resolver's order within each family, so that broken IPv6 costs one try and not all.
fn alternate_families(addresses: Vec<Public>) -> Vec<Public> {
    let mut seen = [0, 0];
    let mut ranked: Vec<_> = addresses
        .into_iter()
        .map(|public| {
            let rank = &mut seen[usize::from(public.address().is_ipv6())];
            *rank += 1;
            (*rank, public)
        })
        .collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, public)| public).collect()
}

pub(crate) async fn connect(address: SocketAddr) -> Result<TcpStream, Denial> {
    within(CONNECT_TIME, TcpStream::connect(address))
        .await
        .and_then(|stream| stream.set_nodelay(true).map(|()| stream))
        .map_err(|error| Denial::Unreachable(format!("cannot connect to {address}: {error}")))
}
