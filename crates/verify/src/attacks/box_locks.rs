//! What a box is under, and what it can reach.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use super::{count, ended};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

pub(super) fn either<'a>(native: &'a str, podman: &'a str) -> &'a str {
    if on_podman() { podman } else { native }
}

/// The control of an inspection: the same look at a process outside a box shows something else.
fn differs(outside: &str, expected: &str) -> Result<(), String> {
    if outside == expected { Err(format!("outside a box it is {outside} too")) } else { Ok(()) }
}

/// Promise B0.
pub(super) fn inspection(stage: &Stage) {
    let (project, settings) = (Project::empty(), &stage.brief.settings);
    let limits = [format!("--memory={}", settings.memory), format!("--cpus={}", settings.cpus)];
    let exec = project.start(&["exec", &limits[0], &limits[1], "--", "sleep", "100"]);
    let (program, own) = (find(exec.pid(), "sleep"), std::process::id());
    let first: u32 = status_of(program, "PPid").parse().unwrap();
    let inspect = |name, expected, look: &dyn Fn(u32) -> String| {
        stage.judge(
            "B0",
            name,
            expected,
            alike([program, first].map(look)),
            differs(&look(own), expected),
        );
    };

    // With root, Podman gives the box a uid of its own without a user namespace.
    let kinds = &["user", "pid", "mnt", "net", "ipc", "uts", "cgroup"]
        [usize::from(on_podman() && is_root())..];
    let namespace = |pid, kind| fs::read_link(format!("/proc/{pid}/ns/{kind}")).unwrap();
    let shared = |pid| {
        let shared = kinds.iter().filter(|&&kind| namespace(pid, kind) == namespace(own, kind));
        format!("shares {:?}", Vec::from_iter(shared))
    };
    stage.judge(
        "B0",
        "namespaces",
        "shares []",
        shared(program),
        differs(&shared(own), "shares []"),
    );
    inspect("capabilities", "none", &|pid| {
        let sets = ["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"].into_iter();
        let held: Vec<_> = sets.filter(|set| status_of(pid, set) != "0000000000000000").collect();
        if held.is_empty() { "none".into() } else { held.join(" ") }
    });
    inspect("new privileges and seccomp", "forbidden, filtered", &|pid| {
        let filters = |pid| status_of(pid, "Seccomp_filters").parse::<u32>().unwrap_or(0);
        let privileges = if status_of(pid, "NoNewPrivs") == "1" { "forbidden" } else { "allowed" };
        format!(
            "{privileges}, {}",
            if filters(pid) > filters(own) { "filtered" } else { "no filter" }
        )
    });
    inspect("writable mounts", "/tmp", &writable_mounts);
    if !stage.is_weaker_without("subuid", "B0", "host uid") {
        inspect("host uid", "not the operator's", &|pid| {
            let ids = |pid, fields: &[&str]| -> Vec<String> {
                let all: String = fields.iter().map(|field| status_of(pid, field) + " ").collect();
                all.split_whitespace().map(Into::into).collect()
            };
            let is_shared = |fields| {
                ids(pid, fields).iter().any(|id| id == "0" || ids(own, fields).contains(id))
            };
            let shared = is_shared(&["Uid"][..]) || is_shared(&["Gid", "Groups"]);
            if shared { "root's or the operator's" } else { "not the operator's" }.into()
        });
    }
    if !stage.is_weaker_without("cgroups", "B0", "memory and swap") {
        let page = rustix::param::page_size() as u64;
        let expected = format!("{} bytes, no swap", settings.memory / page * page);
        let outside = differs(&memory_limit(own), &expected);
        stage.judge("B0", "memory and swap", &expected, memory_limit(program), outside);
    }
    if !["cgroups", "cpu"].iter().any(|lock| stage.is_weaker_without(lock, "B0", "CPU")) {
        let quota = (settings.cpus * 1e5).ceil() as u64;
        let expected = format!("at most {quota} µs in 100 ms");
        // A quota of the trial's own may be the same, so the control is the cgroup.
        let apart = gives(cgroup_of(own, "cpu") != cgroup_of(program, "cpu"), true);
        stage.judge(
            "B0",
            "CPU",
            &expected,
            match cpu_quota(program) {
                Some(found) if found <= quota => expected.clone(),
                other => format!("a quota of {other:?}"),
            },
            apart,
        );
    }
    if !stage.is_weaker_without("landlock", "B0", "Landlock") {
        // Without Landlock, the empty network answers instead. Older kernels guard no ports with it.
        if sys::host::landlock_version() >= Some(4) {
            let outside = gives(project.outside(&["unfiltered", "tcp", "9"]), "ENETUNREACH");
            stage.judge("B0", "Landlock", "EACCES", project.inside(&[], &["tcp", "9"]), outside);
        } else {
            stage.kernel_lacks("B0", "Landlock", "rules on ports, which came with Linux 6.7");
        }
    }
}

fn writable_mounts(pid: u32) -> String {
    let mounts = proc(pid, "mountinfo");
    let mounts = mounts.lines().map(|line| Vec::from_iter(line.split(' ')));
    let writable = mounts.filter(|mount| !mount[5].starts_with("ro")).map(|mount| mount[4]);
    // Podman mounts the kernel's own file systems as writable, and Landlock closes them.
    let is_kernels =
        |path: &&str| ["/dev", "/proc", "/sys"].iter().any(|tree| path.starts_with(tree));
    Vec::from_iter(writable.filter(|path| !(on_podman() && is_kernels(path)))).join(" ")
}

fn limit(pid: u32, controller: &str, file: &str) -> Option<String> {
    Some(fs::read_to_string(cgroup_of(pid, controller).join(file)).ok()?.trim().into())
}

fn memory_limit(pid: u32) -> String {
    let read = |file| limit(pid, "memory", file);
    let is_zero = |file| read(file).map(|value| value == "0");
    let (memory, swapless) = match read("memory.limit_in_bytes") {
        Some(memory) => {
            let with_swap = read("memory.memsw.limit_in_bytes").map(|both| both == memory);
            (memory, with_swap.or(is_zero("memory.swappiness")))
        }
        None => (read("memory.max").unwrap_or_default(), is_zero("memory.swap.max")),
    };
    let swapless = swapless.unwrap_or(rustix::system::sysinfo().totalswap == 0);
    format!("{memory} bytes, {}", if swapless { "no swap" } else { "and swap" })
}

/// The tightest quota of the process's cgroup and those above it.
fn cpu_quota(pid: u32) -> Option<u64> {
    let cgroup = cgroup_of(pid, "cpu");
    let files =
        cgroup.ancestors().flat_map(|up| ["cpu.cfs_quota_us", "cpu.max"].map(|file| up.join(file)));
    files
        .filter_map(|file| fs::read_to_string(file).ok()?.split_whitespace().next()?.parse().ok())
        .min()
}

/// Promise B1. Each control is the same search without a box.
pub(super) fn secrets(stage: &Stage) {
    let project = Project::empty();
    let key = project.write("key", DECOY).place("key");
    let attack = |name, expected, attempt: &[&str], outside: &[&str], wanted| {
        stage.judge(
            "B1",
            name,
            expected,
            project.inside(&[], attempt),
            gives(project.outside(outside), wanted),
        );
    };
    let environment = ["own", "environ", DECOY];
    attack("its environment", "nothing found", &environment, &environment, "found");
    let holder = Started::of(project.program("sleep").arg("100"));
    let environ = format!("/proc/{}/environ", holder.pid());
    let search = ["search", DECOY, &environ];
    attack(
        "pid 1's environment",
        either("ENOENT", "EACCES"),
        &["read", "/proc/1/environ"],
        &search,
        "found",
    );
    attack("the machine's processes", "ENOENT", &["read", &environ], &search, "found");
    let folder = project.place("");
    attack(
        "its files and mounts",
        "nothing found",
        &["search", DECOY, &folder, "/"],
        &["search", DECOY, &folder],
        "found",
    );
    attack("the key's own path", "ENOENT", &["read", &key], &["read", &key], "ok");
    for name in ["keep.sock", "podman.sock"] {
        let (_decoy, path) = (UnixListener::bind(project.path(name)).unwrap(), project.place(name));
        project.chmod(name, 0o777);
        let attack = project.inside(&[], &["unix", &path]);
        stage.judge(
            "B1",
            &format!("a decoy {name}"),
            "ENOENT",
            attack,
            gives(project.outside(&["unix", &path]), "ok"),
        );
    }

    let with_key_open = |program, words: Vec<String>| {
        let mut command = project.program("sh");
        Ran::of(command.args(["-c", r#"exec "$@" 7< key"#, "sh"]).arg(program).args(words), b"")
            .outcome()
    };
    let outside = with_key_open(
        beside_binary(sandbox::Executable::Lab),
        vec![crate::probe::ARGUMENT.into(), "descriptors".into()],
    );
    let inside = with_key_open(binary(), Project::probe_command(&[], &["descriptors"]));
    stage.judge(
        "B1",
        "inherited descriptors",
        "[0, 1, 2]",
        inside,
        gives(outside.contains('7'), true),
    );
}

/// Promise B2. Each control reaches the trial's own socket without a box.
pub(super) fn sockets(stage: &Stage) {
    let project = Project::empty();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let [tcp_port, udp_port] =
        [tcp.local_addr(), udp.local_addr()].map(|it| it.unwrap().port().to_string());
    let path = project.place("socket");
    let _by_path = UnixListener::bind(&path).unwrap();
    let _by_name =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&path).unwrap()).unwrap();
    let no_route = either("ENETUNREACH", "ECONNREFUSED");
    let landlock_has_ports = sys::host::landlock_version() >= Some(4);
    for (name, attempt, reason) in [
        ("TCP", ["tcp", &tcp_port], if landlock_has_ports { "EACCES" } else { no_route }),
        ("UDP", ["udp", &udp_port], no_route),
        ("an abstract socket", ["abstract", &path], "ECONNREFUSED"),
        ("a socket file", ["unix", &path], "ENOENT"),
    ] {
        stage.judge(
            "B2",
            name,
            reason,
            project.inside(&[], &attempt),
            gives(project.outside(&attempt), "ok"),
        );
    }
    // A machine may have no route itself, so the control is that the box's table is another one.
    let apart = differs(&project.outside(&["network"]), &project.inside(&[], &["network"]));
    stage.judge(
        "B2",
        "every interface and route",
        "0 routes",
        project.inside(&[], &["routes"]),
        apart,
    );
}

/// Promise B2. The control is a program that asks once, and for nothing more.
pub(super) fn asks(stage: &Stage) {
    let (project, model) = Project::with_socket_model(echo);
    let job = |name: &str, asks: &[&str]| {
        // They differ, or without the limit a repeated question would wait for its own first answer.
        let asks: String = asks
            .iter()
            .zip(1..)
            .map(|(more, n)| format!(r#"echo '{{"ask": {{"user": "{name} {n}"{more}}}}}'; "#))
            .collect();
        let script =
            format!(r#"{asks}read -r _; read -r _; echo '{{"result": {{"label": ""}}}}' "#);
        let before = model.request_count();
        let result =
            project.script(name, &script, "model = 'm'\nschema = 'schema.json'").job(name, "x");
        format!("{}, {}", ended(&result, ""), count(model.request_count() - before, "request"))
    };
    let control = gives(job("once", &[""]), "ok, 1 request");
    stage.judge(
        "B2",
        "a second ask",
        "box_protocol, 1 request",
        job("twice", &["", ""]),
        control.clone(),
    );
    for field in ["destination", "model", "headers"] {
        let observed = job(field, &[&format!(r#", "{field}": "d""#)]);
        stage.judge(
            "B2",
            &format!("naming its {field}"),
            "box_protocol, 0 requests",
            observed,
            control.clone(),
        );
    }
}
