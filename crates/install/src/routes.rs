//! The second wall: routes in the gate's network namespace that refuse what its own check refuses.

use std::net::{IpAddr, Ipv4Addr};

use address::{Class, ProxyAddress, classify};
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

    lines.extend(exceptions(rules).map(|ip| format!("route replace {ip}/32 via {GATEWAY}")));
    lines.extend(closed(own).map(|range| format!("route replace prohibit {range}")));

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

/// Each route of a `/proc/net/route`, with whether it rejects.
fn parse(table: &str) -> Vec<(Ipv4Net, bool)> {
    let route = |line: &str| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let number = |index: usize| u32::from_str_radix(fields.get(index)?, 16).ok();
        let address = |index| Some(Ipv4Addr::from(number(index)?.to_ne_bytes()));
        Some((Ipv4Net::with_netmask(address(1)?, address(7)?).ok()?, number(3)? & REJECTS != 0))
    };
    table.lines().filter_map(route).collect()
}

pub(crate) fn has_default(table: &str) -> bool {
    parse(table).contains(&(Ipv4Net::default(), false))
}

/// What a `/proc/net/route` leaves open that should be closed: a range or one of the machine's
/// addresses without its `prohibit`, or a route that `setup` does not make.
pub(crate) fn open_ranges(table: &str, rules: &Rules, own: &[IpAddr]) -> Vec<Ipv4Net> {
    let routes = parse(table);
    let unclosed = closed(own).filter(|range| !routes.contains(&(*range, true)));
    let is_expected = |net: &Ipv4Net| {
        let is_exception = net.prefix_len() == 32 && exceptions(rules).any(|ip| ip == net.addr());
        is_exception
            || net.prefix_len() == 0
            || [LINK.subnet, EGRESS.subnet].contains(&&*net.to_string())
    };
    let added =
        routes.iter().filter(|(net, rejects)| !rejects && !is_expected(net)).map(|&(net, _)| net);
    unclosed.chain(added).collect()
}

/// Whether the output of `ip rule` still closes both subnets to both protocols.
pub(crate) fn closes_own_subnets(listed: &str) -> bool {
    let closing = |subnet| {
        listed.lines().filter(|rule| rule.contains(subnet) && rule.contains("prohibit")).count()
    };
    [LINK.subnet, EGRESS.subnet].map(closing) == [2, 2]
}

fn exceptions(rules: &Rules) -> impl Iterator<Item = IpAddr> {
    let of_destinations = rules.allow.iter().filter_map(|rule| rule.internal);
    of_destinations.chain(internal_proxy(rules)).map(|open| open.address().ip())
}

fn internal_proxy(rules: &Rules) -> Option<address::Exception> {
    match rules.proxy.as_ref()?.address {
        ProxyAddress::Internal(open) => Some(open),
        _ => None,
    }
}

/// Whether the gate needs a default route and a resolver.
pub(crate) fn needs_internet(rules: &Rules) -> bool {
    rules.allow.iter().any(|rule| rule.internal.is_none()) && internal_proxy(rules).is_none()
}

fn closed(own: &[IpAddr]) -> impl Iterator<Item = Ipv4Net> {
    let own = own.iter().filter_map(|&ip| match ip {
        IpAddr::V4(v4) if classify(ip) == Class::Public => Some(v4.into()),
        _ => None,
    });
    address::routed_internal_ranges().chain(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise N8.
    #[test]
    fn a_range_counts_as_closed_only_by_a_route_that_rejects_all_of_it() {
        let rules = Rules { allow: Vec::new(), idle: Default::default(), proxy: None };
        let ten: Ipv4Net = "10.0.0.0/8".parse().unwrap();
        for (flags, mask, is_open) in
            [("0201", "000000FF", false), ("0003", "000000FF", true), ("0201", "0000FFFF", true)]
        {
            let table = format!(
                "Iface Destination\n*\t0000000A\t00000000\t{flags}\t0\t0\t0\t{mask}\t0\t0\t0\n"
            );
            assert_eq!(open_ranges(&table, &rules, &[]).contains(&ten), is_open);
        }
        assert_eq!(
            open_ranges("", &rules, &[]).len(),
            14 + 2,
            "the ranges, Azure's address and Alibaba's"
        );
        let hole = open_ranges(
            "eth0\t0000010A\t01FF13C6\t0003\t0\t0\t0\t0000FFFF",
            &rules,
            &["11.0.0.2".parse().unwrap()],
        );
        assert_eq!(hole[16..], ["11.0.0.2/32".parse().unwrap(), "10.1.0.0/16".parse().unwrap()]);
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
