//! A company's network: a real proxy in the sealed lab, and a root certificate of its own.

use std::net::{SocketAddr, TcpStream};
use std::process::Command;

use testkit::lab::{RESOLVER, Server};
use testkit::*;

pub const PASSWORD: &str = "decoy-3b8e1d52";
pub const LOGIN: &str = "user = 'ann', secret = { file = 'proxy' }";

/// tinyproxy, which wants ann's password and allows only port 443. The project gets that password.
pub fn tinyproxy(world: &World, project: &Project, address: &str) -> Option<Started> {
    if Command::new("tinyproxy").arg("-v").output().is_err() {
        cannot_run("it needs tinyproxy");
        return None;
    }
    let at: SocketAddr = address.parse().unwrap();
    let (ip, port) = (at.ip(), at.port());
    let settings = format!(
        "Listen {ip}\nPort {port}\nTimeout 60\nLogLevel Critical\nConnectPort 443\nBasicAuth ann {PASSWORD}\n"
    );
    project.write("tinyproxy.conf", settings);
    project.write("secrets/proxy", PASSWORD).chmod("secrets/proxy", 0o600);
    let start =
        || Ok(Started::of(project.unapproved("tinyproxy").args(["-d", "-c", "tinyproxy.conf"])));
    let started = if ip.is_loopback() { start() } else { world.lab.at_host(ip, start) };
    until("the proxy", || TcpStream::connect(at).is_ok());
    Some(started.unwrap())
}

/// Promise N10.
#[test]
#[ignore = "needs tinyproxy"]
fn a_job_passes_a_real_proxy_and_each_way_that_it_fails_is_named() {
    in_lab(|world| {
        let provider = world.provider(echo);
        let project = world.project("openai", PROVIDER, "");
        let Some(proxy) = tinyproxy(world, &project, "10.1.1.1:3128") else { return };
        world.lab.name("proxy.example", &["10.1.1.1".parse().unwrap()]);
        project.prepend(&format!("proxy = {{ url = 'http://proxy.example:3128', {LOGIN} }}"));
        let capture = world.lab.capture().unwrap();
        assert_eq!(code(&project.job("label", "a")), "ok");
        let expected = ["10.1.1.1:3128", RESOLVER].map(|at| at.parse().unwrap()).into();
        until("the capture", || capture.targets().is_superset(&expected));
        assert_eq!((capture.targets(), provider.request_count()), (expected, 1));

        let fails = |expected, cause| {
            let result = project.job("label", "b");
            assert_failed(&result, expected, &format!("the proxy proxy.example:3128: {cause}"));
            assert_eq!(result["usage"]["usd"], 0.0);
        };
        project.edit("api.example/", "api.example:8443/");
        fails("egress_refused", "it does not allow api.example:8443 (HTTP 403)");
        project
            .edit("api.example:8443/", "absent.example/")
            .edit("name =", "retry_for = '1ms'\nname =");
        fails("provider_error", "it could not reach absent.example:443 (HTTP 5");
        project.edit("'ann'", "'bob'");
        fails("egress_refused", "it rejects the login");
        project.edit(", user = 'bob', secret = { file = 'proxy' }", "");
        fails("egress_refused", "it wants a login (HTTP 407)");
        drop(proxy);
        fails("provider_error", "cannot connect to 10.1.1.1:3128");
    });
}

#[test]
#[ignore = "needs tinyproxy"]
fn a_proxy_may_be_on_loopback_and_only_public_destinations_use_it_or_need_its_password() {
    in_lab(|world| {
        let _provider = world.provider(echo);
        let project = world.project("openai", PROVIDER, "");
        let Some(_proxy) = tinyproxy(world, &project, "127.0.0.1:3128") else { return };
        project.prepend(&format!("proxy = {{ url = 'localhost:3128', {LOGIN} }}"));
        assert_eq!(code(&project.job("label", "a")), "ok");

        let _internal = world.https("api.example", "192.168.1.20:443", echo);
        let local = Server::loopback(echo).unwrap();
        for project in [
            world.project("openai", PROVIDER, "internal = '192.168.1.20:443'"),
            Project::with_model(
                "openai",
                &format!("url = 'http://localhost'\nlocal = '{}'", local.address()),
            ),
        ] {
            project.prepend(&format!("proxy = {{ url = 'localhost:3128', {LOGIN} }}"));
            assert_eq!(code(&project.job("label", "a")), "ok");
        }
    });
}

#[test]
fn the_top_level_ca_vouches_for_each_destination_that_has_none_of_its_own() {
    in_lab(|world| {
        let _provider = world.provider(echo);
        let project = world.project("openai", PROVIDER, "");
        let ran = project.edit("ca = 'ca.pem'", "").feed(&["run", "label"], "a").expect(3);
        assert_has(ran.stderr, "name that with `ca`");
        // As Windows exports it, and behind a certificate that cannot be used.
        let odd = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";
        project.write("ca.pem", format!("{odd}{}", world.authority.pem()).replace('\n', "\r\n"));
        assert_eq!(code(&project.prepend("ca = 'ca.pem'").job("label", "a")), "ok");

        project.write("own.pem", lab::Authority::new().unwrap().pem());
        project.edit("secret =", "ca = 'own.pem'\nsecret =");
        assert_failed(&project.job("label", "b"), "provider_error", "TLS failed");
        project.write("ca.pem", odd);
        assert_has(project.call(&["config", "check"]).expect(1).stderr, "no usable certificate");
    });
}

#[test]
fn doctor_gives_the_line_for_the_environments_proxy_and_not_its_password() {
    let project = Project::new("");
    let doctor = || {
        let mut command = project.command(&["doctor", "--json"]);
        let value = format!("http://ann:{PASSWORD}@proxy.example:3128/");
        let ran = Ran::of(command.env("HTTPS_PROXY", value).env("PROXY_PASSWORD", PASSWORD), b"");
        assert!(!format!("{ran:?}").contains(PASSWORD));
        let checks = ran.json()["checks"].as_array().unwrap().clone();
        checks.into_iter().find(|check| check["name"] == "proxy").unwrap()
    };
    let noticed = doctor();
    project.prepend(noticed["fix"].as_str().unwrap().split_once(".toml: ").unwrap().1);
    assert_eq!(
        doctor()["detail"],
        "public destinations are reached through http://proxy.example:3128"
    );
}

#[test]
fn setup_says_what_an_installed_gate_needs_to_reach_the_proxy() {
    in_lab(|world| {
        world.lab.name("proxy.example", &["10.1.1.1".parse().unwrap()]);
        for (proxy, fix) in [
            ("'proxy.example:3128'", "internal = \"10.1.1.1:3128\""),
            ("'127.0.0.1:3128'", "listen on a private address"),
            ("{ url = '10.1.1.1:3128', user = 'ann', secret.env = 'WORD' }", "printenv WORD > "),
        ] {
            let project = world.project("openai", PROVIDER, "");
            project.edit("secret = { env = 'MODEL_KEY' }", "").source("a", "");
            project.prepend(&format!("proxy = {proxy}"));
            assert_has(project.call(&["setup", "--dry-run"]).expect(1).stderr, fix);
        }
    });
}
