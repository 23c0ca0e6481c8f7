use sandcastle_config::{Destination, Local, Reach};

use crate::{CERTIFICATE, Site};

fn destination(site: &Site, body: &str) -> Destination {
    site.with_base(&format!("[destinations.x]\n{body}")).destinations["x"].clone()
}

#[test]
fn a_url_has_one_spelling() {
    let site = Site::new();
    for (url, expected) in [
        ("HTTPS://Other.Example./", ("other.example", 443, "")),
        ("https://bücher.example:8443/a/b//", ("xn--bcher-kva.example", 8443, "/a/b")),
        ("https://a.example/v1/chat/completions/", ("a.example", 443, "/v1")),
        ("https://a.example/v1/messages?beta=true", ("a.example", 443, "/v1")),
        ("https://[2A00:0::1]/v1", ("2a00::1", 443, "/v1")),
    ] {
        let found = destination(&site, &format!("url = '{url}'"));
        assert_eq!((&*found.host, found.port, &*found.base_path), expected);
    }
}

#[test]
fn a_public_destination_is_https_to_a_public_host() {
    let site = Site::new();
    for (url, cause) in [
        ("http://a.example", "must use https"),
        ("ftp://a.example", "scheme"),
        ("a.example/v1", "not a URL"),
        ("https://a.example/?key=abc", "use `secret`"),
        ("https://a.example/?a=1&a=2", "`a` is given twice"),
        ("https://a.example/openai/responses?api-version=1", "ends in /responses"),
        ("https://a.example/#a", "fragment"),
        ("https://user@a.example", "user name"),
        ("https://a.example\\b", "backslash"),
        ("https://*.example", "not one DNS name"),
        ("https://a.example:0", "port 0"),
        ("http://localhost:11434", "add local ="),
        ("https://a.LOCALHOST.", "add local ="),
        ("https://0x7f.1", "add local ="),
        ("https://[::ffff:127.0.0.1]", "add local ="),
        ("https://10.0.0.1", "internal ="),
        ("https://169.254.0.1", "sealed"),
    ] {
        site.refuses(&format!("[destinations.x]\nurl = '{url}'"), "2: destinations.x.url", cause);
    }
}

/// Promise N2.
#[test]
fn no_exception_covers_a_sealed_address() {
    let site = Site::new();
    for (address, cause) in [
        ("169.254.0.1:80", "sealed"),
        ("0.0.0.0:80", "sealed"),
        ("[fe80::1]:80", "sealed"),
        ("[::ffff:10.0.0.1]:80", "sealed"),
        ("127.0.0.1:80", "use `local`"),
        ("0x7f.1:80", "plain spelling"),
        ("a.lan:80", "plain spelling"),
        ("10.0.0.0/8", "plain spelling"),
    ] {
        let text = format!("[destinations.x]\nurl = 'https://a.lan'\ninternal = '{address}'");
        site.refuses(&text, "3: destinations.x.internal", cause);
    }
    let as_host = "[destinations.x]\nurl = 'http://169.254.0.1'\ninternal = '10.0.0.1:80'";
    site.refuses(as_host, "url", "sealed");
}

/// Promise N9.
#[test]
fn local_is_one_loopback_address_or_one_socket() {
    let site = Site::new();
    let body = |local: &str| format!("url = 'http://localhost'\nlocal = '{local}'");
    for (local, expected) in [
        ("127.0.0.1:80", Local::Loopback("127.0.0.1:80".parse().unwrap())),
        ("[::1]:81", Local::Loopback("[::1]:81".parse().unwrap())),
        ("unix:model.sock", Local::Unix(site.path("model.sock"))),
    ] {
        assert_eq!(destination(&site, &body(local)).reach, Reach::Local(expected));
    }
    for (local, cause) in [
        ("10.0.0.1:80", "not a loopback address"),
        ("0.0.0.0:80", "not a loopback address"),
        ("localhost:80", "names are not resolved"),
        ("127.0.0.1", "ip:port"),
        ("127.0.0.1:0", "ip:port"),
        ("unix:", "expected a path"),
        (&format!("unix:/{}", "a".repeat(107)), "107 bytes"),
    ] {
        site.refuses(&format!("[destinations.x]\n{}", body(local)), "local", cause);
    }
    let both = format!("[destinations.x]\n{}\ninternal = '10.0.0.1:80'", body("127.0.0.1:80"));
    site.refuses(&both, "local", "exclude each other");
}

#[test]
fn a_host_and_port_have_one_reach_at_the_gate() {
    let site = Site::new();
    let clash = "[destinations.x]\nurl = 'https://API.example.:443'\ninternal = '10.0.0.1:443'";
    site.refuses(clash, "destinations.public.url", "[destinations.x]");
    destination(&site, "url = 'https://api.example/v2'");
    destination(&site, "url = 'https://api.example:444'\ninternal = '10.0.0.1:443'");
    destination(&site, "url = 'https://api.example'\nlocal = '127.0.0.1:443'");
}

#[test]
fn a_ca_file_holds_certificates_and_no_key() {
    let site = Site::new();
    let plain = "[destinations.x]\nurl = 'http://a.lan'\ninternal = '10.0.0.1:80'\nca = 'ca.pem'";
    site.refuses(plain, "ca", "without TLS");
    let text = |ca: &str| format!("[destinations.x]\nurl = 'https://a.example'\nca = '{ca}'");
    site.refuses(&text("absent.pem"), "ca", "cannot read");
    site.refuses(&text("program"), "ca", "not a regular file");
    site.write("ca.der", b"\x30\x82\x01\xf4");
    site.refuses(&text("ca.der"), "ca", "-inform der");
    for (pem, cause) in [
        ("", "no PEM certificate"),
        ("-----BEGIN CERTIFICATE-----\nMIIB", "damaged"),
        (&[CERTIFICATE, "-----BEGIN EC ", "PRIVATE KEY-----"].concat(), "private key"),
    ] {
        site.write("ca.pem", pem);
        site.refuses(&text("ca.pem"), "ca", cause);
    }
}

#[test]
fn a_secret_is_a_plain_name() {
    let site = Site::new();
    let text = |secret| format!("[destinations.x]\nurl = 'https://a.example'\nsecret.{secret}");
    for name in ["''", "'..'", "'../a'", "'/a'"] {
        site.refuses(&text(format!("file = {name}")), "secret.file", "plain file name");
    }
    for name in ["''", "'1A'", "'$A'", "'A=B'"] {
        site.refuses(&text(format!("env = {name}")), "secret.env", "variable's name");
    }
    site.refuses(&text("evn = 'A'".into()), "secret", "did you mean `env`?");
}

#[test]
fn a_sources_path_is_never_shortened() {
    let source = "url = 'https://a.example/v1/messages'
        [sources.s]\ndestination = 'x'\ncapabilities = ['cat']";
    assert_eq!(destination(&Site::new(), source).base_path, "/v1/messages");
}

#[test]
fn headers_and_a_query_cannot_forge_a_request_or_hold_a_key() {
    let site = Site::new();
    let many = Vec::from_iter((0..33).map(|number| format!("query.a{number} = ''"))).join("\n");
    for (line, key, cause) in [
        ("headers.Host = 'b'", "headers", "`host` is sandcastle's own"),
        ("headers.content-length = '1'", "headers", "`content-length` is sandcastle's own"),
        ("headers.Authorization = 'hush'", "headers", "`authorization` carries a secret"),
        ("headers.x-api-key = 'hush'", "headers", "`x-api-key` carries a secret"),
        (r#"headers.a = "hush\r\nb: c""#, "headers", "one line of printable ASCII"),
        (r#"headers."a: b\r\nc" = 'd'"#, "headers", "a header's name"),
        ("headers = { a = 'b', A = 'c' }", "headers", "given twice"),
        ("headers.a = 'b'\nsecret_header = 'A'", "headers", "is the `secret_header`"),
        ("secret_header = 'host'", "secret_header", "sandcastle's own"),
        ("secret_header = 'Authorization'", "secret_header", "Bearer"),
        ("query.v = '2'", "query", "`v` is given twice"),
        ("query.api-version = 2024-10-21", "query", "a string in quotes"),
        (&format!("query.a = '{}'", "a".repeat(4097)), "query", "at most 4096"),
        (&many, "query", "more than 32"),
    ] {
        let text =
            format!("[destinations.x]\nurl = 'https://a.example?v=1'\nsecret.env = 'K'\n{line}");
        site.refuses(&text, key, cause);
        assert!(!site.fault(&text).contains("hush"));
    }
    site.refuses("[destinations.x]\nurl = 'tls://a.example'\nquery.a = 'b'", "query", "NATS");
    let keyless = "[destinations.x]\nurl = 'https://a.example'\nsecret_header = 'a'";
    site.refuses(keyless, "secret_header", "without `secret`");
}

#[test]
fn only_nats_has_several_servers_and_each_is_checked() {
    let site = Site::new();
    let body = |url: &str, list: &str| format!("url = '{url}'\ninternal = [{list}]\n");
    let two = "'10.0.0.1:4222', '10.0.0.2:4222'";
    let spares = destination(&site, &body("tls://q.lan", two)).spares;
    assert_eq!(spares, ["10.0.0.2:4222".parse().unwrap()]);
    let rival = "[destinations.y]\nurl = 'tls://10.0.0.2'\ninternal = '10.0.0.9:1'";
    for (text, key, cause) in [
        (body("https://q.lan", two), "internal", "only a NATS destination"),
        (body("tls://q.lan", ""), "internal", "1 to 16 servers"),
        (body("tls://q.lan", "'10.0.0.1:1', '10.0.0.1:1'"), "internal", "each once"),
        (body("tls://q.lan", "'10.0.0.1:1', '169.254.0.1:1'"), "internal[1]", "sealed"),
        (body("tls://q.lan", two) + rival, "y.url", "another way"),
    ] {
        site.refuses(&format!("[destinations.x]\n{text}"), key, cause);
    }
}
