//! The two networks. Both lie in 198.18.0.0/15, which is sealed, so no exception can cover them.

use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};

use anyhow::Result;
use sandbox::podman::Podman;

pub(crate) struct Network {
    pub(crate) name: &'static str,
    pub(crate) subnet: &'static str,
    pub(crate) is_internal: bool,
}

/// Between the keep and the gate, with no way out.
pub(crate) const LINK: Network =
    Network { name: "sandcastle-link", subnet: "198.19.254.0/29", is_internal: true };
/// For the gate alone.
pub(crate) const EGRESS: Network =
    Network { name: "sandcastle-egress", subnet: "198.19.255.0/29", is_internal: false };

pub(crate) const GATE: SocketAddr =
    SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::new(198, 19, 254, 2), 3128));
pub(crate) const KEEP: Ipv4Addr = Ipv4Addr::new(198, 19, 254, 3);
pub(crate) const GATEWAY: Ipv4Addr = Ipv4Addr::new(198, 19, 255, 1);
pub(crate) const GATE_OUTSIDE: Ipv4Addr = Ipv4Addr::new(198, 19, 255, 2);

impl Network {
    /// Whether it exists, with its subnet alone, no IPv6 and no DNS of Podman's.
    pub(crate) fn is_as_set_up(&self, podman: &Podman) -> bool {
        podman.json(&["network", "inspect", self.name]).is_ok_and(|found| {
            let (network, subnets) = (&found[0], &found[0]["subnets"]);
            subnets[0]["subnet"] == self.subnet
                && subnets[1].is_null()
                && network["internal"] == self.is_internal
                && network["ipv6_enabled"] == false
                && network["dns_enabled"] == false
        })
    }

    pub(crate) fn ensure(&self, podman: &Podman) -> Result<()> {
        if !self.is_as_set_up(podman) {
            self.remove(podman)?;
            let (subnet, internal) =
                (format!("--subnet={}", self.subnet), format!("--internal={}", self.is_internal));
            podman.call(["network", "create", "--disable-dns", &subnet, &internal, self.name])?;
        }
        Ok(())
    }

    pub(crate) fn remove(&self, podman: &Podman) -> Result<()> {
        if podman.call(["network", "exists", self.name]).is_ok() {
            podman.call(["network", "rm", "--force", "--time=0", self.name])?;
        }
        Ok(())
    }
}
