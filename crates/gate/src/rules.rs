use std::time::Duration;

use address::{Exception, ProxyAddress};
use serde::{Deserialize, Serialize};

use crate::request::Target;
use crate::tunnel::Denial;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rules {
    pub allow: Vec<Rule>,
    /// A tunnel on which nothing moves for this long is closed.
    pub idle: Duration,
    /// The way to every name that has no exception.
    pub proxy: Option<Proxy>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proxy {
    pub host: String,
    pub port: u16,
    pub address: ProxyAddress,
}

impl Proxy {
    fn dialled_port(&self) -> u16 {
        match self.address {
            ProxyAddress::Resolved => self.port,
            ProxyAddress::Internal(open) => open.address().port(),
            ProxyAddress::Loopback(address) => address.port(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// In lower case, without a trailing dot or brackets.
    pub host: String,
    pub port: u16,
    /// The one address that this name leads to. The name is then not resolved.
    pub internal: Option<Exception>,
}

impl Rules {
    /// Every port that the gate may have to dial.
    pub fn ports(&self) -> Vec<u16> {
        let port = |rule: &Rule| match (rule.internal, &self.proxy) {
            (Some(open), _) => open.address().port(),
            (None, Some(proxy)) => proxy.dialled_port(),
            (None, None) => rule.port,
        };
        self.allow.iter().map(port).collect()
    }

    pub(crate) fn find(&self, target: &Target) -> Result<&Rule, Denial> {
        let rule =
            self.allow.iter().find(|rule| rule.host == target.host && rule.port == target.port);
        rule.ok_or_else(|| Denial::Refused(format!("{target} is not on the gate's list")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::parse;

    fn allowed(allow: &[Rule], request: &str) -> bool {
        let rules = Rules { allow: allow.to_vec(), idle: Duration::ZERO, proxy: None };
        parse(request.as_bytes()).is_ok_and(|target| rules.find(&target.unwrap()).is_ok())
    }

    /// Promises N5 and N6.
    #[test]
    fn only_a_listed_name_with_its_port_passes_however_it_is_dressed() {
        let list = [Rule { host: "api.example".into(), port: 443, internal: None }];
        let asks = |target: &str| allowed(&list, &format!("CONNECT {target} HTTP/1.1\r\n\r\n"));
        for same in ["api.example:443", "API.Example:443", "api.example.:443"] {
            assert!(asks(same), "{same}");
        }
        for other in [
            "api.example:444",
            "api.example:65979",
            "api.example:+443",
            "api.example",
            "api.example..:443",
            "[api.example]:443",
            "api.example\0.other.example:443",
            "api.example:443@other.example:443",
            "x.api.example:443",
            "api.example.other.example:443",
        ] {
            assert!(!asks(other), "{other:?}");
        }
    }

    /// Promise N6.
    #[test]
    fn headers_select_nothing_and_an_empty_list_refuses_all() {
        let list = [Rule { host: "api.example".into(), port: 443, internal: None }];
        let headers = "Host: api.example:443\r\nProxy-Authorization: Basic a2VlcDo=\r\n\r\n";
        let request = |target| format!("CONNECT {target} HTTP/1.1\r\n{headers}");
        assert!(!allowed(&list, &request("other.example:443")));
        assert!(allowed(&list, &request("api.example:443")));
        assert!(!allowed(&[], &request("api.example:443")));
    }
}
