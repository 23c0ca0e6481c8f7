use sandcastle_config::{Proxy, ProxyAddress};

use crate::Site;

#[test]
fn a_proxy_is_found_by_its_name_or_at_the_address_in_its_url() {
    let site = Site::new();
    let private = ProxyAddress::Internal("10.0.0.5:8080".parse().unwrap());
    let loopback = ProxyAddress::Loopback("127.0.0.1:3128".parse().unwrap());
    for (value, url, address) in [
        ("'HTTP://Proxy.Example.:3128/'", "http://proxy.example:3128", ProxyAddress::Resolved),
        ("'proxy'", "http://proxy:80", ProxyAddress::Resolved),
        ("'10.0.0.5:8080'", "http://10.0.0.5:8080", private),
        ("{ url = 'proxy:1', internal = '10.0.0.5:8080' }", "http://proxy:1", private),
        ("'http://localhost:3128'", "http://localhost:3128", loopback),
    ] {
        let proxy = site.with_base(&format!("proxy = {value}")).proxy.unwrap();
        assert_eq!((&*proxy.url(), proxy.address), (url, address));
    }
}

#[test]
fn a_proxy_that_cannot_work_is_refused_and_its_password_is_not_repeated() {
    let site = Site::new();
    for (value, key, cause) in [
        ("'http://ann:hush@proxy:1'", "proxy", "does not belong in this file"),
        ("'socks5://proxy:1080'", "proxy", "not SOCKS"),
        ("'https://proxy:443'", "proxy", "behind TLS"),
        ("'http://wpad/proxy.pac'", "proxy", "PAC file"),
        ("''", "proxy", "not a URL"),
        ("'169.254.0.1:80'", "proxy", "sealed"),
        ("{ url = 'proxy:1', internal = '169.254.0.1:80' }", "proxy.internal", "sealed"),
        ("{ url = 'proxy:1', user = 'ann' }", "proxy.secret", "missing"),
        ("{ url = 'proxy:1', secret.env = 'A' }", "proxy.user", "missing"),
        ("{ url = 'proxy:1', user = 'ann:hush' }", "proxy.user", "colon"),
        ("{ url = 'proxy:1', user = 'ann', secret = 'hush' }", "proxy.secret", "does not belong"),
    ] {
        let text = format!("proxy = {value}");
        site.refuses(&text, key, cause);
        assert!(!site.fault(&text).contains("hush"));
    }
}

#[test]
fn the_line_for_a_variable_loads_and_holds_no_password() {
    let site = Site::new();
    for (value, user) in [
        ("proxy:3128", None),
        ("http://ann:hush@proxy:3128/", Some("ann")),
        ("http://CORP%5Ca+b%22:1#hush/@hush@proxy:3128", Some("CORP\\a+b\"")),
        ("http://hush@proxy:3128", Some("NAME")),
    ] {
        let (line, has_password) = Proxy::line_for(value).unwrap();
        let proxy = site.with_base(&line).proxy.unwrap();
        assert_eq!(proxy.url(), "http://proxy:3128");
        assert_eq!(proxy.login.map(|login| login.user).as_deref(), user);
        assert!(has_password == user.is_some() && !line.contains("hush"), "{line}");
    }
    for odd in ["socks5://ann:hush@proxy:1", "ann:hush://x@proxy:1", "ann:hush"] {
        assert!(!Proxy::line_for(odd).unwrap_err().contains("hush"));
    }
}

/// Promise C1.
#[test]
fn each_part_of_a_proxy_and_the_top_level_ca_is_a_grant() {
    let site = Site::new();
    let text = "ca = 'ca.pem'
        proxy = { url = 'proxy:1', internal = '10.0.0.5:1', user = 'ann', secret.env = 'A' }";
    let grants = site.with_base(text).grants();
    for (from, to) in [("proxy:1", "other:1"), (".5:", ".6:"), ("ann", "bob"), ("'A'", "'B'")] {
        assert_ne!(site.with_base(&text.replace(from, to)).grants(), grants, "{to}");
    }
    site.write("ca.pem", crate::CERTIFICATE.replace("MIIB", "MIIC"));
    assert_ne!(site.with_base(text).grants(), grants);
}
