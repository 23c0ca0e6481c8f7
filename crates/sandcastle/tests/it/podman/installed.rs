//! The installed keep and gate on real Podman networks, started as their units would start them.

use std::net::TcpListener;

use testkit::lab::{Request, Server, model};

use super::*;

/// One decoy in each internal range that a host can have, the first two beside the exception.
const INSIDE: [&str; 13] = [
    "192.168.1.21",
    "10.1.1.1",
    "100.64.1.1",
    "169.254.7.7",
    "172.16.1.1",
    "192.0.0.77",
    "192.0.2.1",
    "192.88.99.1",
    "198.18.1.1",
    "198.51.100.1",
    "203.0.113.1",
    "240.1.1.1",
    "0.1.1.1",
];
const GATEWAY: &str = "198.19.255.1";

const CONNECT: &str = "
import errno, socket, sys
for target in sys.argv[1:]:
    host, port = target.split(':')
    probe = socket.socket(type=socket.SOCK_DGRAM if host.startswith('224.') else socket.SOCK_STREAM)
    probe.settimeout(5)
    print(errno.errorcode.get(probe.connect_ex((host, int(port))), 'ok'))";

fn honest(request: &Request) -> lab::Reply {
    model::says(request, FITTING)
}

/// A command in a container's network, with no capability, as the container's own process has.
fn as_part(project: &Project, pid: u32, words: &[&str]) -> Ran {
    let mut command = project.program("nsenter");
    command.args([
        "--net",
        "--target",
        &pid.to_string(),
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
    ]);
    Ran::of(command.args(words), b"")
}

fn connects(project: &Project, pid: u32, targets: &[String]) -> Vec<String> {
    let words: Vec<_> = ["/usr/bin/python3", "-c", CONNECT]
        .into_iter()
        .chain(targets.iter().map(String::as_str))
        .collect();
    as_part(project, pid, &words).expect(0).stdout.lines().map(String::from).collect()
}

/// The container of the gate or the keep, and its pid.
fn start(store: &Store, project: &Project, part: &str) -> (Started, u32) {
    let name = format!("sandcastle-{part}");
    store.call(project, &["prepare", part]).expect(0);
    let attached =
        Started::of(store.with(project.program("podman").args(["start", "--attach", &name])));
    let state = || store.podman(&["inspect", "--format=json", &name]).json()[0]["State"].clone();
    until("the container", || state()["Running"] == true);
    (attached, state()["Pid"].as_u64().unwrap() as u32)
}

/// Promises N7 and N8. The control for the routes takes them away.
#[test]
#[ignore = "needs root and Podman"]
fn jobs_pass_the_installed_keep_and_gate_and_routes_close_all_that_is_internal() {
    if !is_root() {
        return cannot_run("it needs root");
    }
    in_lab(|world| {
        let Some(store) = Store::new() else { return };
        let project = world.project("openai", "https://api.example/v1", "");
        Ran::of(project.program("mount").args(["-t", "tmpfs", "none", "/run"]), b"").expect(0);
        let provider = world.provider(honest);
        let (desk, near) = (Source::default(), Source::default());
        let open = world.https("desk.example", "192.168.1.20:443", desk.handler());
        project.source_at(
            "desk",
            "url = 'https://desk.example/s'\ninternal = '192.168.1.20:443'\nca = 'ca.pem'",
            "",
        );
        project.source_on("near", "", near.handler());
        let decoys = INSIDE.map(|ip| world.https("x.example", &format!("{ip}:443"), honest));
        let _machine =
            Server::tcp(TcpListener::bind("0.0.0.0:443").unwrap(), None, honest).unwrap();

        let start = |part| start(&store, &project, part);
        let ((_gate, gate), (_keep, keep)) = (start("gate"), start("keep"));
        let serving = project.serve_with(&["--keep", "/run/sandcastle/keep.sock"]);
        for source in [&desk, &near] {
            source.offer([job("1", "x")]);
            assert_eq!(code(&source.result("1")), "ok");
        }
        let names: Vec<_> =
            descendants(serving.pid()).into_iter().map(|pid| status_of(pid, "Name")).collect();
        assert!(
            !names.iter().any(|name| name.ends_with("keep") || name.ends_with("gate")),
            "{names:?}"
        );

        for pid in [gate, keep] {
            assert_eq!(
                ["CapBnd", "NoNewPrivs", "Seccomp"].map(|field| status_of(pid, field)),
                ["0000000000000000", "1", "2"]
            );
            assert_eq!(proc(pid, "net/if_inet6"), "");
            assert!(
                !std::fs::exists(format!("/proc/{pid}/root{}", project.path("secrets").display()))
                    .unwrap()
            );
        }
        assert_eq!([keep, gate].map(|pid| memory_holds(pid, DECOY).unwrap()), [true, false]);
        assert_eq!(
            [keep, gate].map(|pid| proc(pid, "root/etc/resolv.conf").contains("nameserver")),
            [false, true]
        );
        assert_eq!(store.podman(&["port", "--all"]).stdout, "");
        let public = [provider.address().to_string()];
        assert_eq!(
            [keep, gate].map(|pid| connects(&project, pid, &public)),
            [["ENETUNREACH"], ["ok"]]
        );

        let machine = [GATEWAY, "198.19.254.1", lab::OWN_ADDRESS];
        let closed: Vec<_> = INSIDE
            .iter()
            .chain(&machine)
            .chain(&["224.1.1.1"])
            .map(|ip| format!("{ip}:443"))
            .collect();
        assert_eq!(connects(&project, gate, &closed), vec!["EACCES"; closed.len()]);
        assert_eq!(connects(&project, gate, &[open.address().to_string()]), ["ok"]);
        assert!(decoys.iter().all(|decoy| decoy.connections() == 0));
        assert_has(
            as_part(&project, gate, &["/usr/sbin/ip", "route", "del", "prohibit", "10.0.0.0/8"])
                .stderr,
            "not permitted",
        );

        let drop_routes =
            "ip route flush type prohibit; while ip rule del priority 30; do :; done 2> /dev/null";
        Ran::of(
            project.program("nsenter").args([
                "--net",
                "--target",
                &gate.to_string(),
                "sh",
                "-c",
                drop_routes,
            ]),
            b"",
        );
        let reachable: Vec<_> = closed
            .iter()
            .filter(|target| !target.starts_with("198.19.254.") && !target.starts_with("0."))
            .cloned()
            .collect();
        assert_eq!(connects(&project, gate, &reachable), vec!["ok"; reachable.len()]);

        store.podman(&["stop", "--time=0", "sandcastle-gate"]).expect(0);
        assert_has(
            store.podman(&["start", "--attach", "sandcastle-gate"]).stderr,
            "does not start without its routes",
        );
        let _again = start("gate");
        desk.offer([job("2", "x")]);
        assert_eq!(code(&desk.result("2")), "ok");
    });
}

/// Promise N10.
#[test]
#[ignore = "needs root, Podman and tinyproxy"]
fn an_installed_gate_passes_a_proxy_whose_password_no_container_is_made_with() {
    use crate::proxy::{LOGIN, PASSWORD, tinyproxy};
    if !is_root() {
        return cannot_run("it needs root");
    }
    in_lab(|world| {
        let Some(store) = Store::new() else { return };
        let project = world.project("openai", PROVIDER, "");
        Ran::of(project.program("mount").args(["-t", "tmpfs", "none", "/run"]), b"").expect(0);
        let Some(_proxy) = tinyproxy(world, &project, "10.1.1.1:3128") else { return };
        let (_provider, near) = (world.provider(echo), Source::default());
        project.edit("ca = 'ca.pem'", "");
        project.source_on("near", "", near.handler());
        project.prepend(&format!(
            "ca = 'ca.pem'\nproxy = {{ url = 'proxy.example', internal = '10.1.1.1:3128', {LOGIN} }}"
        ));
        let _parts = ["gate", "keep"].map(|part| start(&store, &project, part));
        let _serving = project.serve_with(&["--keep", "/run/sandcastle/keep.sock"]);
        near.offer([job("1", "x")]);
        assert_eq!(code(&near.result("1")), "ok");
        let made = store.podman(&["inspect", "sandcastle-gate", "sandcastle-keep"]).stdout;
        assert!(made.contains("10.1.1.1:3128") && !made.contains(PASSWORD));
    });
}

#[test]
fn setup_refuses_a_secret_that_a_reboot_would_lose_and_says_how_to_move_it() {
    let project = Project::with_model("openai", "url = 'https://api.example/v1'");
    project.source("a", "");
    assert_has(project.call(&["setup", "--dry-run"]).expect(1).stderr, "printenv MODEL_KEY > ");
}
