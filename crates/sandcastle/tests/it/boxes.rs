//! Each lock of a box: the attack, the reason that it fails, and a control in which it works.
//! `unprivileged.rs` runs this whole module again as an ordinary user.

use std::fs;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use rustix::process::Signal;

use crate::support::*;

const PROBE: [&str; 3] = ["/usr/bin/python3", "-c", include_str!("probe.py")];

pub fn probe_command<'a>(options: &[&'a str], attempt: &[&'a str]) -> Vec<&'a str> {
    [&["exec"], options, &["--"], &PROBE, attempt].concat()
}

/// What the probe prints in a box, or else its exit status.
fn inside(options: &[&str], attempt: &[&str]) -> String {
    outcome(&Project::empty().call(&probe_command(options, attempt)))
}

fn outside(attempt: &[&str]) -> String {
    outcome(&Ran::of(Project::empty().program(PROBE[0]).args(&PROBE[1..]).args(attempt), b""))
}

fn either<'a>(native: &'a str, podman: &'a str) -> &'a str {
    if on_podman() { podman } else { native }
}

fn outcome(ran: &Ran) -> String {
    if ran.status == 0 { ran.stdout.trim().into() } else { format!("exit {}", ran.status) }
}

fn shell(options: &[&str], script: &str) -> Ran {
    Project::empty().call(&[&["exec"], options, &["--", "sh", "-c", script]].concat())
}

fn has_every_lock() -> bool {
    let report = Project::empty().call(&["doctor"]).stdout;
    let complete = report.lines().all(|line| line.starts_with("ok"));
    if !complete {
        cannot_run(&report);
    }
    complete
}

#[test]
fn a_shell_python_and_the_usual_tools_work() {
    let script = r#"cd /tmp; seq 3 | awk '{ sum += $1 } END { print sum }' > sum; tar czf a.tgz sum; rm sum
        tar xf a.tgz; cp sum copy; mv copy moved; cat moved > /dev/stdout; whoami; pdftotext -v 2>&1 | head -c 9; echo
        python3 -c 'import asyncio, multiprocessing, sqlite3, ssl; asyncio.run(asyncio.sleep(0)); print(multiprocessing.Pool(2).map(abs, [-1]))'"#;
    assert_eq!(shell(&[], script).expect(0).stdout, "6\nbox\npdftotext\n[1]\n");
}

/// Promise B0. The control is this test's own process.
#[test]
fn a_running_box_is_under_every_lock() {
    if !has_every_lock() {
        return;
    }
    let project = Project::empty();
    let exec = project.start(&["exec", "--memory", "64MiB", "--cpus", "0.5", "--", "sleep", "60"]);
    let (program, test) = (find(exec.pid(), "sleep"), std::process::id());

    // With root, Podman gives the box a uid of its own without a user namespace.
    for namespace in ["user", "pid", "mnt", "net", "ipc", "uts", "cgroup"]
        .into_iter()
        .skip(usize::from(on_podman() && is_root()))
    {
        let of = |pid| fs::read_link(format!("/proc/{pid}/ns/{namespace}")).unwrap();
        assert_ne!(of(program), of(test), "{namespace}");
    }
    for pid in [program, status_of(program, "PPid").parse().unwrap()] {
        for set in ["CapInh", "CapPrm", "CapEff", "CapBnd", "CapAmb"] {
            assert_eq!(status_of(pid, set), "0000000000000000", "{set}");
        }
        assert_eq!([status_of(pid, "NoNewPrivs"), status_of(pid, "Seccomp")], ["1", "2"]);
        assert!(
            status_of(pid, "Groups")
                .split_whitespace()
                .all(|group| status_of(pid, "Gid").starts_with(group))
        );
        for ids in ["Uid", "Gid"] {
            let operator = status_of(test, ids);
            assert!(
                status_of(pid, ids)
                    .split('\t')
                    .all(|id| id != "0" && operator.split('\t').all(|own| own != id))
            );
        }
    }
    assert_ne!(status_of(test, "CapBnd"), "0000000000000000");

    let mounts = proc(program, "mountinfo");
    let writable = mounts
        .lines()
        .map(|line| line.split(' ').collect::<Vec<_>>())
        .filter(|mount| !mount[5].starts_with("ro,"));
    // Podman mounts the kernel's own file systems as writable, and Landlock closes them.
    let is_kernels = |path: &&str| {
        on_podman() && ["/dev", "/proc", "/sys"].iter().any(|tree| path.starts_with(tree))
    };
    assert_eq!(
        writable.map(|mount| mount[4]).filter(|path| !is_kernels(path)).collect::<Vec<_>>(),
        ["/tmp"]
    );

    let limit =
        |controller, file: &str| fs::read_to_string(cgroup_of(program, controller).join(file)).ok();
    match limit("memory", "memory.limit_in_bytes") {
        Some(memory) => {
            assert_eq!(memory, "67108864\n");
            assert_eq!(limit("memory", "memory.memsw.limit_in_bytes").unwrap(), memory);
            assert_eq!(limit("cpu", "cpu.cfs_quota_us").unwrap(), "50000\n");
        }
        None => {
            let limits = ["memory.max", "memory.swap.max", "cpu.max"]
                .map(|file| limit("memory", file).unwrap());
            assert_eq!(limits, ["67108864\n", "0\n", "50000 100000\n"]);
        }
    }
}

/// Promise B1. The control is the same search without a box.
#[test]
fn a_box_finds_no_secret_in_environments_descriptors_files_or_processes() {
    let project = Project::empty();
    project.write("key", DECOY);
    let key = project.path("key");
    for search in [
        "env",
        "cat /proc/[0-9]*/environ",
        "cat <&7",
        "cat /proc/[0-9]*/fd/7",
        &format!("cat {}", key.display()),
    ] {
        let finds = |launcher: &str| {
            let script = format!(r#"exec 7< key; exec {launcher} sh -c "$1""#);
            let mut command = project.program("sh");
            // In a process namespace of its own, the control sees only the processes that it made.
            command.args(["-c", &script]).arg(binary()).arg(search);
            Ran::of(&mut command, b"").stdout.contains(DECOY)
        };
        assert!(finds("unshare --map-root-user --pid --fork --mount-proc"), "control: {search}");
        assert!(!finds(r#""$0" exec --"#), "{search}");
    }
    assert_eq!(inside(&[], &["read", "/proc/1/environ"]), either("ENOENT", "EACCES"));
    assert_eq!(inside(&[], &["read", key.to_str().unwrap()]), "ENOENT");
    assert_eq!(
        shell(&[], "set -- /proc/[0-9]*; echo $#; ls /proc/$$/fd").stdout,
        either("1\n0\n1\n2\n", "2\n0\n1\n2\n")
    );
}

/// Promise B2.
#[test]
fn a_box_reaches_no_socket_of_the_machine() {
    let project = Project::empty();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = tcp.local_addr().unwrap().port().to_string();
    let _udp = std::net::UdpSocket::bind(tcp.local_addr().unwrap()).unwrap();
    let path = project.path("socket").display().to_string();
    let _by_path = UnixListener::bind(&path).unwrap();
    let _by_name =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&path).unwrap()).unwrap();
    // The network namespace stops the first two, the new root the third, and Landlock the last.
    for (attempt, reason) in [
        (["udp", &port], either("ENETUNREACH", "ECONNREFUSED")),
        (["abstract", &path], "ECONNREFUSED"),
        (["unix", &path], "ENOENT"),
    ] {
        assert_eq!([inside(&[], &attempt), outside(&attempt)], [reason, "ok"], "{attempt:?}");
    }
    let has_landlock_for_ports = sys::host::landlock_version() >= Some(4);
    let reason = if has_landlock_for_ports { "EACCES" } else { "ENETUNREACH" };
    assert_eq!([inside(&[], &["tcp", &port]), outside(&["tcp", &port])], [reason, "ok"]);
    assert_eq!(
        shell(&[], "tail -n +2 /proc/net/route; grep -v ' lo$' /proc/net/if_inet6").stdout,
        ""
    );
}

/// Promise B3. The control is a write to /tmp.
#[test]
fn nothing_can_be_written_outside_tmp_and_tmp_is_new_each_time() {
    let project = Project::empty();
    project.write("shared/file", "x").chmod("shared", 0o777).chmod("shared/file", 0o666);
    let (folder, file) = (
        project.path("shared").display().to_string(),
        project.path("shared/file").display().to_string(),
    );
    for path in ["/file", "/usr/file", "/etc/passwd", "/dev/file", &file] {
        assert_eq!(
            inside(&["--ro", &folder], &["write", path]),
            if path == "/dev/file" { either("EROFS", "EACCES") } else { "EROFS" },
            "{path}"
        );
    }
    assert_eq!(inside(&["--ro", &folder], &["read", &file]), "ok");
    assert_eq!(inside(&[], &["write", "/tmp/left"]), "ok");
    assert_eq!(inside(&[], &["read", "/tmp/left"]), "ENOENT");
}

/// Promise B3. The control is that the daemon lives as long as its box.
#[test]
fn a_daemon_dies_with_its_box() {
    let project = Project::empty();
    let exec = project.start(&["exec", "--", "sh", "-c", "(setsid sleep 60 &); read -r _; true"]);
    let daemon = find(exec.pid(), "sleep");
    assert!(is_alive(daemon));
    exec.finish().expect(0);
    assert!(!is_alive(daemon));
}

/// Promise B3.
#[test]
fn no_box_or_cgroup_survives_a_killed_core_or_supervisor() {
    if !has_every_lock() {
        return;
    }
    for victim in ["sandcastle-core", "the supervisor"] {
        let project = Project::new("");
        project.script("wait", "sleep 60; true", "").write("input", "x");
        let run = project.start(&["run", "wait", "input"]);
        let cgroup = cgroup_of(find(run.pid(), "sleep"), "memory");
        let all = descendants(run.pid());
        assert!(cgroup.exists());

        signal(
            if victim == "the supervisor" { run.pid() } else { find(run.pid(), victim) },
            Signal::KILL,
        );
        run.finish();
        until("every process to end", || !all.iter().any(|&pid| is_alive(pid)));
        project.call(&["exec", "--", "true"]).expect(0);
        until("the cgroup to go", || !cgroup.exists());
        assert_eq!(project.call(&["jobs", "list", "--json"]).json()[0]["code"], "interrupted");
    }
}

/// Promise B4. The control is the same search without a box.
#[test]
fn a_box_finds_no_other_job_and_cannot_be_given_the_journal() {
    let project = Project::new("");
    let search = format!(
        "grep -rls earlier-content /tmp/job /dev/shm/job {} | wc -l",
        project.path("data").display()
    );
    project.script("litter", r#"cat > /tmp/job; echo '{"result": "earlier-content"}' "#, "");
    project.script("search", &format!(r#"echo "{{\"result\": $({search})}}""#), "");
    assert_eq!(code(&project.job("litter", "earlier-content")), "ok");
    assert_eq!(project.job("search", "")["result"], 0);
    assert_eq!(Ran::of(project.program("sh").args(["-c", &search]), b"").stdout, "1\n");

    for mount in ["data", ".", "sandcastle.toml"] {
        assert_has(
            project.call(&["exec", "--ro", mount, "--", "true"]).expect(125).stderr,
            "overlaps",
        );
    }
}

/// Promise B5. Each control is the same load under a higher limit.
#[test]
fn memory_processes_and_tmp_have_limits() {
    if !has_every_lock() {
        return;
    }
    for (flag, tight, roomy, attempt, reason) in [
        ("--memory", "48MiB", "256MiB", &["memory", "100"][..], "exit 137"),
        ("--pids", "8", "32", &["processes", "16"], "EAGAIN"),
        ("--tmp", "1MiB", "4MiB", &["write", "/tmp/big", "2000000"], "ENOSPC"),
        // Podman cannot limit the number of files, so there only the memory limit does.
        ("--tmp", "1MiB", "16MiB", &["files", "2000"], either("ENOSPC", "ok")),
    ] {
        assert_eq!(
            [inside(&[flag, tight], attempt), inside(&[flag, roomy], attempt)],
            [reason, "ok"],
            "{attempt:?}"
        );
    }
}

/// Promise B5.
#[test]
fn time_has_a_limit_whether_the_program_spins_sleeps_or_stops() {
    for script in ["trap '' TERM; while :; do :; done", "sleep 600", "kill -STOP 1 $$"] {
        assert_has(shell(&["--time", "200ms"], script).expect(124).stderr, "time limit of 200ms");
    }
    shell(&["--time", "60s"], "sleep 0.4").expect(0);
}

/// Promise B5.
#[test]
fn a_box_ends_at_its_limits_while_sandcastle_is_suspended() {
    if !has_every_lock() {
        return;
    }
    let project = Project::empty();
    let glutton = "sleep 1; head -c 200M /dev/zero | tail -n 1; sleep 600";
    for (limit, script, status) in
        [("--time=2s", "sleep 600; true", 124), ("--memory=32MiB", glutton, 137)]
    {
        let exec = project.start(&["exec", limit, "--", "sh", "-c", script]);
        let shell = find(exec.pid(), "sh");
        signal(exec.pid(), Signal::STOP);
        until("the box to end", || !is_alive(shell));
        signal(exec.pid(), Signal::CONT);
        exec.finish().expect(status);
    }
}

/// Promise B5.
#[test]
fn output_has_a_limit_on_stdout_and_stderr() {
    let flood = shell(&["--output", "1000"], "yes").expect(153);
    assert_eq!(flood.stdout.len(), 1000);
    assert!(shell(&["--output", "1000"], "yes >&2").expect(153).stderr.len() < 1400);
    assert_eq!(shell(&["--output", "1000"], "yes | head -c 1000").expect(0).stdout.len(), 1000);
}

/// Promise B6. The control runs in namespaces of its own, with no filter.
#[test]
fn the_kernels_wider_surface_is_closed() {
    let unfiltered = |attempt| {
        let mut command = Project::empty().program("unshare");
        outcome(&Ran::of(
            command
                .current_dir("/")
                .args(["--map-root-user", "--mount", "--net"])
                .args(PROBE)
                .arg(attempt),
            b"",
        ))
    };
    for attempt in ["user_namespace", "mount", "ptrace", "netlink"] {
        assert_eq!([inside(&[], &[attempt]), unfiltered(attempt)], ["EPERM", "ok"], "{attempt}");
    }
    // A kernel may lack these, and then says so with another error than the filter's.
    for attempt in ["bpf", "keyring", "io_uring", "vsock"] {
        assert_eq!(inside(&[], &[attempt]), "EPERM", "{attempt}");
        assert_ne!(unfiltered(attempt), "EPERM", "{attempt}");
    }
    if cfg!(target_arch = "x86_64") {
        // SIGSYS, where the control ends well or, on a kernel without 32-bit calls, with SIGSEGV.
        match &*unfiltered("old_architecture") {
            "ok" => assert_eq!(inside(&[], &["old_architecture"]), "exit 159"),
            other => {
                assert_eq!([other, &inside(&[], &["old_architecture"])], ["exit -11", "exit 139"])
            }
        }
    }
}

/// Promises B6 and H4.
#[test]
fn a_box_cannot_type_into_or_steer_the_operators_terminal() {
    let project = Project::empty();
    assert_has(project.on_terminal(&probe_command(&[], &["type"])).stdout, "EPERM");
    // Without the filter, the same request on the same kind of stdin, a pipe, reaches the kernel.
    assert_eq!(outside(&["type"]), "ENOTTY");
    assert_has(
        project.on_terminal(&probe_command(&[], &["read", "/dev/tty"])).stdout,
        either("ENOENT", "ENXIO"),
    );

    let steer =
        ["exec", "--", "sh", "-c", r"printf 'a\033]0;title\007b\033[2Jc'; printf '\033[31m' >&2"];
    let shown = project.on_terminal(&steer).stdout;
    assert!(shown.ends_with("abc") && !shown.contains('\x1b'), "{shown:?}");
    assert_eq!(project.call(&steer).stdout, "a\x1b]0;title\x07b\x1b[2Jc");
}
