//! The one request that the gate understands: `CONNECT name:port`. No header selects anything.

use std::net::Ipv6Addr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    /// In lower case, without a trailing dot or brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&ipc::tunnel::authority(&self.host, self.port))
    }
}

/// `Ok(None)` while the request is not whole.
pub(crate) fn parse(bytes: &[u8]) -> Result<Option<Target>, &'static str> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut request = httparse::Request::new(&mut headers);
    match request.parse(bytes).map_err(|_| "the request is malformed")? {
        httparse::Status::Partial => Ok(None),
        httparse::Status::Complete(length) if length < bytes.len() => {
            Err("data came before the answer")
        }
        _ if request.method != Some("CONNECT") => Err("only CONNECT is allowed"),
        _ => request.path.and_then(target).map(Some).ok_or("the target is not name:port"),
    }
}

fn target(text: &str) -> Option<Target> {
    let (host, port) = text.rsplit_once(':')?;
    let port = port.bytes().all(|byte| byte.is_ascii_digit()).then(|| port.parse().ok())??;
    if let Some(address) = host.strip_prefix('[') {
        let address: Ipv6Addr = address.strip_suffix(']')?.parse().ok()?;
        return Some(Target { host: address.to_string(), port });
    }
    let host = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    host.split('.').all(is_label).then(|| Target { host: host.to_ascii_lowercase(), port })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_a_whole_connect_yields_a_target() {
        assert_eq!(parse(b"CONNECT a.example:443 HTTP/1.1\r\n"), Ok(None));
        assert_eq!(
            parse(b"GET http://a.example/ HTTP/1.1\r\n\r\n"),
            Err("only CONNECT is allowed")
        );
        assert_eq!(parse(b"CONNECT a:1 HTTP/1.1\r\n\r\nx"), Err("data came before the answer"));
        let v6 = parse(b"CONNECT [FD00:0::1]:80 HTTP/1.1\r\n\r\n");
        assert_eq!(v6, Ok(Some(Target { host: "fd00::1".into(), port: 80 })));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        /// Promise N6.
        #[test]
        fn an_accepted_target_has_one_plain_spelling(text in "[aA1.:@%\\[\\]\\x00é-]{1,6}:[0-9+]{1,5}") {
            if let Some(found) = target(&text) {
                prop_assert!(found.host.bytes().all(|b| b"a1.:-".contains(&b)));
                prop_assert_eq!(target(&found.to_string()), Some(found));
            }
        }
    }
}
