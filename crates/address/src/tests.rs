use super::*;

fn class(ip: &str) -> Class {
    classify(ip.parse().unwrap())
}

/// Promise N1. The control is the public neighbour on each side of a range.
#[test]
fn each_internal_range_ends_exactly_where_it_should() {
    let edges = "
        0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.0
        127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 192.0.0.255
        192.0.2.0 192.0.2.255 192.88.99.0 192.88.99.255 192.168.0.0 192.168.255.255 198.18.0.0
        198.19.255.255 198.51.100.0 198.51.100.255 203.0.113.0 203.0.113.255 224.0.0.0
        255.255.255.255 168.63.129.16 :: ::1 1fff:: 4000:: fe80::1 fc00:: ff02::1 2001:: 2001:1ff::
        2001:db8::1 3fff:fff:: ::ffff:11.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::";
    let neighbours = "
        1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
        169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 191.255.255.255 192.0.1.0 192.0.3.0
        192.88.98.255 192.88.100.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0
        198.51.99.255 198.51.101.0 203.0.112.255 203.0.114.0 223.255.255.255 168.63.129.15
        168.63.129.17 2000:: 2001:200:: 2001:db9:: 2003:: 3fff:1000::";
    for ip in edges.split_whitespace() {
        assert_ne!(class(ip), Class::Public, "{ip}");
    }
    for ip in neighbours.split_whitespace() {
        assert_eq!(class(ip), Class::Public, "{ip}");
    }
}

/// Promise N1.
#[test]
fn the_machines_own_address_is_not_public() {
    let address: SocketAddr = "11.0.0.1:443".parse().unwrap();
    assert_eq!(Public::check(address, &[address.ip()]), None);
    assert_eq!(Public::check(address, &[]).map(Public::address), Some(address));
}

/// Promise N2.
#[test]
fn no_spelling_of_a_sealed_address_makes_an_exception() {
    let refusal = |text: &str| text.parse::<Exception>().unwrap_err();
    for text in [
        "169.254.169.254:80",
        "168.63.129.16:80",
        "100.100.100.200:80",
        "[fd00:ec2::254]:80",
        "[FD00:0EC2:0:0:0:0:0:254]:80",
        "[fd20:ce::254]:80",
        "[::ffff:169.254.169.254]:80",
        "[::ffff:10.0.0.1]:80",
        "[64:ff9b::a9fe:a9fe]:80",
        "[fe80::1]:80",
        "0.0.0.0:80",
    ] {
        assert!(matches!(refusal(text), ExceptionError::Sealed(_)), "{text}");
    }
    for text in ["2852039166:80", "0xa9.254.169.254:80", "010.0.0.1:80", "10.1:80", "10.0.0.1:0"] {
        assert_eq!(refusal(text), ExceptionError::Spelling, "{text}");
    }
    assert!(matches!(refusal("127.0.0.1:80"), ExceptionError::Loopback(_)));
    assert!(matches!(refusal("11.0.0.1:80"), ExceptionError::Public(_)));
    for text in ["10.0.0.1:80", "100.100.100.201:80", "192.168.1.20:8443", "[fd12::1]:80"] {
        assert_eq!(text.parse::<Exception>().unwrap().address().to_string(), text);
    }
}

/// Promise N2: the gate reads its rules through this type.
#[test]
fn a_rule_with_a_sealed_address_cannot_be_read() {
    let error = serde_json::from_str::<Exception>(r#""169.254.169.254:80""#).unwrap_err();
    assert!(error.to_string().contains("sealed"), "{error}");
    assert!(serde_json::from_str::<Exception>(r#""10.0.0.1:80""#).is_ok());
}
