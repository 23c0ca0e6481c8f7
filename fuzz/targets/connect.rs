//! The gate's request and its list. Nothing is resolved or dialled.

#![no_main]

// The gate keeps these private, and its crate would bring the network code into the build.
#[path = "../../crates/gate/src/request.rs"]
mod request;
#[path = "../../crates/gate/src/rules.rs"]
#[expect(dead_code)]
mod rules;

mod tunnel {
    pub enum Denial {
        Refused(String),
    }
}

use std::net::Ipv6Addr;
use std::time::Duration;

use rules::{Rule, Rules};
use sandcastle_fuzz::assert_inert;
use tunnel::Denial;

const LIST: [(&str, u16); 4] =
    [("api.example", 443), ("a_b-c.test", 8443), ("192.0.2.1", 80), ("2001:db8::1", 443)];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = &bytes[..bytes.len().min(ipc::tunnel::MAX_HEAD)];
    if let Ok(Some(target)) = request::parse(bytes) {
        whole(bytes, &target);
    }

    // Without the request around it, every mutation lands on the name or the port.
    let word = bytes.split(|byte| byte.is_ascii_whitespace()).next().unwrap_or_default();
    let request = [b"CONNECT ", word, b" HTTP/1.1\r\n\r\n"].concat();
    match request::parse(&request) {
        Ok(Some(target)) => whole(&request, &target),
        Ok(None) => panic!("a whole request is waited for"),
        Err(_) => assert_eq!(listed(word), None, "a listed target is refused"),
    }
});

fn whole(bytes: &[u8], target: &request::Target) {
    let mut words = bytes.trim_ascii_start().split(|&byte| byte == b' ');
    assert_eq!(words.next(), Some(&b"CONNECT"[..]));
    let expected = listed(words.next().expect("it has a target"));

    let allow = LIST.map(|(host, port)| Rule { host: host.into(), port, internal: None });
    match (Rules { allow: allow.into(), idle: Duration::ZERO, proxy: None }).find(target) {
        Ok(rule) => assert_eq!(Some((&*rule.host, rule.port)), expected),
        Err(Denial::Refused(reason)) => {
            assert_eq!(expected, None, "a listed target is refused");
            assert_inert(&reason);
        }
    }

    let plain = format!("CONNECT {target} HTTP/1.1\r\n\r\n");
    assert_eq!(request::parse(plain.as_bytes()), Ok(Some(target.clone())));
    for cut in [bytes.len() / 3, bytes.len() / 2, bytes.len() - 2, bytes.len() - 1] {
        assert_eq!(request::parse(&bytes[..cut]), Ok(None), "a cut at {cut} decides it");
    }
    assert!(request::parse(&[bytes, b"\n"].concat()).is_err(), "early data is taken");
}

/// Works from the list towards the text, the other way round from the gate.
fn listed(word: &[u8]) -> Option<(&'static str, u16)> {
    let word = std::str::from_utf8(word).ok()?.to_ascii_lowercase();
    LIST.into_iter().find(|&(host, port)| {
        let name = word.strip_suffix(&port.to_string());
        let Some(name) = name.and_then(|rest| rest.trim_end_matches('0').strip_suffix(':')) else {
            return false;
        };
        match host.parse::<Ipv6Addr>() {
            Ok(address) => {
                let inside = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                inside.is_some_and(|inside| inside.parse() == Ok(address))
            }
            Err(_) => matches!(name.strip_prefix(host), Some("" | ".")),
        }
    })
}
