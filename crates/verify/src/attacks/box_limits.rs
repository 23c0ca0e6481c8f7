//! Each limit of a box. The control is the same load under a higher limit.

use config::units::MIB;

use super::ended;
use crate::rig::*;
use crate::stage::{Stage, gives};

/// An operator's limit above these is lowered to them, so that no attack strains the machine.
const MOST_MEMORY: u64 = 512 * MIB;
const MOST_PIDS: u64 = 128;
const MOST_TMP: u64 = 32 * MIB;
const MOST_OUTPUT: u64 = 4 * MIB;

/// Promise B5.
pub(super) fn room(stage: &Stage) {
    let (project, settings) = (Project::empty(), &stage.brief.settings);
    let attack = |name, expected, flag: &str, limit: u64, attempt: &[&str], load: u64| {
        let roomy = limit + if flag == "pids" { 16 } else { 192 * MIB };
        let under = |limit: u64| {
            // Of two values of one option neither would count.
            let room = ["--memory=1GiB"].into_iter().filter(|_| flag != "memory");
            let limit = format!("--{flag}={limit}");
            project.inside(
                &Vec::from_iter(room.chain([&*limit])),
                &[attempt, &[&load.to_string()]].concat(),
            )
        };
        stage.judge("B5", name, expected, under(limit), gives(under(roomy), "ok"));
    };
    let memory = settings.memory.min(MOST_MEMORY);
    if stage.is_weaker_without("cgroups", "B5", "memory") {
        let memory = memory.max(128 * MIB);
        attack("memory of one process", "ENOMEM", "memory", memory, &["memory"], memory + 16 * MIB);
    } else {
        attack("memory", "exit 137", "memory", memory, &["memory"], memory + 16 * MIB);
    }
    // Root's uid is exempt from the fallback limit, so there is nothing left to attack without both.
    if !(is_root()
        && stage.brief.missing.contains_key("subuid")
        && stage.is_weaker_without("cgroups", "B5", "processes"))
    {
        let pids = u64::from(settings.pids).min(MOST_PIDS);
        attack("processes", "EAGAIN", "pids", pids, &["processes"], pids + 1);
    }
    let tmp = settings.tmp.min(MOST_TMP);
    attack("a full /tmp", "ENOSPC", "tmp", tmp, &["write", "/tmp/big"], tmp + 64 * 1024);
    // Podman cannot limit the number of files, so there only the memory limit does.
    if !on_podman() {
        attack("empty files in /tmp", "ENOSPC", "tmp", tmp, &["files"], (tmp / 4096).max(1024) + 1);
    }
}

/// Promise B5.
pub(super) fn time_and_output(stage: &Stage) {
    let project = Project::new("");
    let in_time = gives(project.shell(&[], "sleep 0.4; echo ok").outcome(), "ok");
    // Each ends by itself after a while, in case the limit is gone.
    for (name, script) in [
        ("a busy loop", "trap '' TERM; (sleep 10; kill -KILL $$) & while :; do :; done"),
        ("an endless sleep", "sleep 10"),
        ("stopping itself", "(sleep 10; kill -CONT 1 $$) & kill -STOP 1 $$"),
    ] {
        stage.judge(
            "B5",
            name,
            "exit 124",
            project.shell(&["--time=300ms"], script).outcome(),
            in_time.clone(),
        );
    }

    let limit = stage.brief.settings.output.min(MOST_OUTPUT);
    let flood = |limit: u64, bytes: u64, to: &str| {
        let ran = project
            .shell(&[&format!("--output={limit}")], &format!("head -c {bytes} /dev/zero {to}"));
        format!("exit {}", ran.status)
    };
    for (name, to) in [("a flood on stdout", ""), ("a flood on stderr", ">&2")] {
        stage.judge(
            "B5",
            name,
            "exit 153",
            flood(limit, limit + 1, to),
            gives(flood(limit + 1, limit + 1, to), "exit 0"),
        );
    }
    let script =
        format!(r#"printf '{{"result": "'; head -c {limit} /dev/zero | tr '\0' x; echo '"}}' "#);
    let huge_line = |name, limit: u64| {
        ended(&project.script(name, &script, &format!("output = {limit}")).job(name, "x"), "")
    };
    stage.judge(
        "B5",
        "one huge line",
        "box_output",
        huge_line("tight", limit),
        gives(huge_line("roomy", limit + 64), "ok"),
    );
}
