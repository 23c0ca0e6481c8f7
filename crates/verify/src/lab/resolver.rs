//! The lab's DNS server. Every answer has a TTL of 0.

use std::collections::HashMap;
use std::net::{IpAddr, UdpSocket};
use std::sync::{Arc, Mutex};

use super::lock;

const A: u16 = 1;
const CNAME: u16 = 5;
const AAAA: u16 = 28;

#[derive(Clone)]
pub enum Record {
    Addresses(Vec<IpAddr>),
    Alias(String),
    /// The first address for one lookup, and the second ever after.
    Rebinding(IpAddr, IpAddr),
}

#[derive(Default)]
struct Zone {
    records: HashMap<String, Record>,
    lookups: Vec<String>,
}

pub(super) struct Resolver(Arc<Mutex<Zone>>);

impl Resolver {
    pub(super) fn start(socket: UdpSocket) -> Self {
        let zone = Arc::<Mutex<Zone>>::default();
        let shared = Arc::clone(&zone);
        std::thread::spawn(move || {
            let mut query = [0; 512];
            while let Ok((length, client)) = socket.recv_from(&mut query) {
                if let Some(answer) = lock(&shared).answer(&query[..length]) {
                    let _ = socket.send_to(&answer, client);
                }
            }
        });
        Self(zone)
    }

    pub(super) fn set(&self, name: &str, record: Record) {
        lock(&self.0).records.insert(name.into(), record);
    }

    pub(super) fn lookups(&self) -> Vec<String> {
        lock(&self.0).lookups.clone()
    }
}

impl Zone {
    fn answer(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        let (mut labels, mut at) = (Vec::new(), 12);
        while let length @ 1.. = usize::from(*query.get(at)?) {
            labels.push(String::from_utf8_lossy(query.get(at + 1..at + 1 + length)?));
            at += 1 + length;
        }
        let kind = u16::from_be_bytes([*query.get(at + 1)?, *query.get(at + 2)?]);
        let name = labels.join(".").to_lowercase();
        self.lookups.push(name.clone());

        let records = self.resolve(&name, kind);
        let no_such_name = if self.records.contains_key(&name) { 0 } else { 3 };
        let counts = [0x81, 0x80 | no_such_name, 0, 1, 0, records.len() as u8, 0, 0, 0, 0];
        Some([&query[..2], &counts, query.get(12..at + 5)?, &records.concat()].concat())
    }

    fn resolve(&mut self, name: &str, kind: u16) -> Vec<Vec<u8>> {
        let record = |kind: u16, data: &[u8]| {
            [&encode(name)[..], &kind.to_be_bytes(), &[0, 1, 0, 0, 0, 0, 0, data.len() as u8], data]
                .concat()
        };
        let addresses = match self.records.get(name).cloned() {
            None => Vec::new(),
            Some(Record::Addresses(addresses)) => addresses,
            Some(Record::Alias(target)) => {
                return [vec![record(CNAME, &encode(&target))], self.resolve(&target, kind)]
                    .concat();
            }
            Some(Record::Rebinding(first, then)) => {
                if kind == A {
                    self.records.insert(name.into(), Record::Addresses(vec![then]));
                }
                vec![first]
            }
        };
        let matching = addresses.into_iter().filter_map(|address| match address {
            IpAddr::V4(v4) if kind == A => Some(record(A, &v4.octets())),
            IpAddr::V6(v6) if kind == AAAA => Some(record(AAAA, &v6.octets())),
            _ => None,
        });
        matching.collect()
    }
}

pub(super) fn query(name: &str) -> Vec<u8> {
    [&[0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0], &encode(name)[..], &A.to_be_bytes(), &[0, 1]].concat()
}

fn encode(name: &str) -> Vec<u8> {
    name.split('.')
        .flat_map(|label| [label.len() as u8].into_iter().chain(label.bytes()))
        .chain([0])
        .collect()
}
