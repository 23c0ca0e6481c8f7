//! The parts of the kernel, and of the operator's terminal, that a box must not reach.

use std::path::Path;

use super::box_locks::either;
use crate::probe;
use crate::rig::*;
use crate::stage::{Stage, gives};

/// How a kernel answers for what it was built without, or has turned off. The last is SIGSEGV.
const ABSENT: [&str; 6] = ["ENOSYS", "EAFNOSUPPORT", "ENODEV", "EPERM", "EACCES", "exit -11"];

/// Promise B6. The control runs in namespaces of its own, with no filter.
pub(super) fn surface(stage: &Stage) {
    let project = Project::empty();
    for (name, attempt, expected, unfiltered) in [
        ("a new user namespace", "user_namespace", "EPERM", "ok"),
        ("mount", "mount", "EPERM", "ok"),
        ("ptrace", "ptrace", "EPERM", "ok"),
        ("bpf", "bpf", "EPERM", "EINVAL"),
        ("keyrings", "keyring", "EPERM", "ok"),
        ("io_uring", "io_uring", "EPERM", "ok"),
        ("vsock", "vsock", "EPERM", "ok"),
        ("netlink", "netlink", "EPERM", "ok"),
        ("a 32-bit system call", "32-bit", "exit 159", "ok"),
    ] {
        let (inside, outside) =
            (project.inside(&[], &[attempt]), project.outside(&["unfiltered", attempt]));
        if outside.starts_with(probe::NO_NAMESPACES) {
            stage.skip("B6", name, outside);
        } else if ABSENT.contains(&&*outside) && (inside == expected || inside == "exit 139") {
            stage.kernel_lacks("B6", name, &outside);
        } else {
            stage.judge("B6", name, expected, inside, gives(outside, unfiltered));
        }
    }
}

/// Promises B6 and H4. The controls run on the same kind of terminal, without sandcastle.
pub(super) fn terminal(stage: &Stage) {
    let project = Project::new("");
    let boxed = |attempt: &[&str]| {
        let words = Project::probe_command(&[], attempt);
        project.on_terminal(&Vec::from_iter(words.iter().map(String::as_str))).outcome()
    };
    let free = |attempt: &[&str]| {
        let words = [&[probe::ARGUMENT], attempt].concat();
        project.program_on_terminal(&beside_binary(sandbox::Executable::Lab), &words).outcome()
    };
    match &*free(&["type"]) {
        "EIO" => stage.kernel_lacks("B6", "typing into the terminal", "EIO"),
        outside => stage.judge(
            "B6",
            "typing into the terminal",
            "EPERM",
            boxed(&["type"]),
            gives(outside, "ok"),
        ),
    }
    let open = ["read", "/dev/tty"];
    stage.judge(
        "B6",
        "opening the terminal",
        either("ENOENT", "ENXIO"),
        boxed(&open),
        gives(free(&open), "ok"),
    );

    const HOSTILE: &str = "left\x1b]0;title\x07\x1b[2J\u{9b}1A\u{202e}right";
    let shown = |ran: Ran| {
        let steers = ["\x1b]0", "\x07", "\x1b[2J", "\u{9b}", "\u{202e}"]
            .iter()
            .any(|it| ran.stdout.contains(it));
        match (steers, ran.stdout.contains("left") && ran.stdout.contains("right")) {
            (true, _) => "escapes".to_owned(),
            (false, true) => "plain text".into(),
            (false, false) => ran.stdout,
        }
    };
    let control =
        gives(shown(project.program_on_terminal(Path::new("printf"), &["%s", HOSTILE])), "escapes");
    project.write(HOSTILE, HOSTILE).script(
        "show",
        r#"read -r job; printf '{"result": %s}' "$job""#,
        "",
    );
    for (name, arguments) in [
        ("escapes from a box", &["exec", "--", "printf", "%s", HOSTILE][..]),
        ("escapes in a result", &["run", "show", HOSTILE]),
        ("escapes in a listing", &["jobs", "list"]),
        ("escapes in stored content", &["jobs", "show", HOSTILE, "--content"]),
        ("escapes in an error", &["run", HOSTILE]),
    ] {
        stage.judge(
            "H4",
            name,
            "plain text",
            shown(project.on_terminal(arguments)),
            control.clone(),
        );
    }
}
