//! The second wall: routes in the gate's network namespace that refuse what its own check refuses.

use std::net::{IpAddr, Ipv4Addr};

use address::{Class, classify};
use gate::Rules;
use ipnet::Ipv4Net;

use crate::network::{EGRESS, GATEWAY, KEEP, LINK};

/// The routing table through which only DNS leaves.
const DNS_TABLE: u32 = 53;
/// `RTF_REJECT` in `/proc/net/route`.
const REJECTS: u32 = 0x0200;

/// Lines for `ip -batch`. `own` are the machine's addresses, which the gate cannot see from inside.
pub(crate) fn commands(rules: &Rules, resolvers: &[Ipv4Addr], own: &[IpAddr]) -> String {
    // Routes through the gateway come first: they cannot be added once it is walled off.
    let mut lines = vec![
        format!("route replace default via {GATEWAY}"),
        format!("route replace default via {GATEWAY} table {DNS_TABLE}"),
    ];
    let exceptions =
        rules.allow.iter().filter_map(|rule| rule.internal).map(|open| open.address().ip());
    lines.extend(exceptions.map(|ip| format!("route replace {ip}/32 via {GATEWAY}")));
    lines.extend(
        address::routed_internal_ranges().map(|range| format!("route replace prohibit {range}")),
    );
    let own = own.iter().filter(|ip| ip.is_ipv4() && classify(**ip) == Class::Public);
    lines.extend(own.map(|ip| format!("route replace prohibit {ip}/32")));

    // A route would open every port of an internal resolver, so rules open just this one.
    let mut resolvers = resolvers.to_vec();
    resolvers.sort_unstable();
    resolvers.dedup();
    for protocol in ["udp", "tcp"] {
        for resolver in resolvers.iter().filter(|resolver| !resolver.is_loopback()) {
            lines.push(format!(
                "rule add priority 10 to {resolver} ipproto {protocol} dport 53 lookup {DNS_TABLE}"
            ));
        }
        // A connected subnet's route beats any `prohibit` route, and the gateway is the machine.
        lines.extend([LINK, EGRESS].map(|network| {
            format!("rule add priority 30 to {} ipproto {protocol} prohibit", network.subnet)
        }));
    }
    lines.push(format!("rule add priority 20 to {KEEP} lookup main"));
    lines.join("\n")
}

/// The internal ranges that a `/proc/net/route` does not refuse.
pub(crate) fn open_ranges(table: &str) -> Vec<Ipv4Net> {
    let refused = |line: &str| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let number = |index: usize| u32::from_str_radix(fields.get(index)?, 16).ok();
        let address = |index| Some(Ipv4Addr::from(number(index)?.to_ne_bytes()));
        (number(3)? & REJECTS != 0).then(|| Ipv4Net::with_netmask(address(1)?, address(7)?).ok())?
    };
    let refused: Vec<_> = table.lines().filter_map(refused).collect();
    address::routed_internal_ranges().filter(|range| !refused.contains(range)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise N8.
    #[test]
    fn a_range_counts_as_closed_only_by_a_route_that_rejects_all_of_it() {
        let ten: Ipv4Net = "10.0.0.0/8".parse().unwrap();
        for (flags, mask, is_open) in
            [("0201", "000000FF", false), ("0003", "000000FF", true), ("0201", "0000FFFF", true)]
        {
            let table = format!(
                "Iface Destination\n*\t0000000A\t00000000\t{flags}\t0\t0\t0\t{mask}\t0\t0\t0\n"
            );
            assert_eq!(open_ranges(&table).contains(&ten), is_open);
        }
        assert_eq!(open_ranges("").len(), 14 + 2, "the ranges, Azure's address and Alibaba's");
    }

    /// Promise N2.
    #[test]
    fn sandcastles_own_networks_are_sealed() {
        for network in [LINK, EGRESS] {
            assert!(
                network
                    .subnet
                    .parse::<Ipv4Net>()
                    .unwrap()
                    .hosts()
                    .all(|ip| classify(ip.into()) == Class::Sealed)
            );
        }
    }
}
