//! Another account on the same machine, while a job runs.

use std::fs::{self, File};
use std::net::TcpListener;

use super::{count, said};
use crate::probe::outcome;
use crate::rig::*;
use crate::seal::as_stranger;
use crate::stage::{Stage, alike, gives};

/// The sockets at which something in the process's network waits for clients.
pub(super) fn listeners(pid: u32) -> usize {
    // For each table: a column, and its value for such a socket.
    let tables = [
        ("tcp", 3, "0A"),
        ("tcp6", 3, "0A"),
        ("udp", 3, "07"),
        ("udp6", 3, "07"),
        ("unix", 3, "00010000"),
    ];
    let waiting = |(table, column, value)| {
        let rows = proc(pid, &format!("net/{table}"));
        rows.lines().filter(|row| row.split_whitespace().nth(column) == Some(value)).count()
    };
    tables.into_iter().map(waiting).sum()
}

/// Promises A1, A2, A3 and A4. Each control is the same act on something that is open to all.
pub(super) fn second_account(stage: &Stage, world: &World) {
    let provider = world.provider(Switch::default().holding());
    let project = world.project("openai", PROVIDER, "");
    let open_file = project.write("open/file", "").chmod("open", 0o777).place("open/file");
    match as_stranger(|| File::open(&open_file)) {
        Ok(Ok(_)) => {}
        Ok(Err(error)) => {
            return stage.skip_all(format!("the second account cannot enter TMPDIR: {error}"));
        }
        Err(error) => {
            return stage
                .skip_all(format!("a second account takes root or subordinate uids: {error}"));
        }
    }
    let tries = |act: &(dyn Fn() -> std::io::Result<()> + Sync)| outcome(as_stranger(act).unwrap());
    let reads = |path: &str| tries(&|| File::open(path).map(drop));

    // The file is the one that `init` makes, with the trial's words in it.
    let config = project.read("sandcastle.toml")
        + "[destinations.spare]\nurl = 'https://spare.example'\nsecret = { file = 'key' }\n";
    fs::remove_file(project.path("sandcastle.toml")).unwrap();
    project.call(&["init"]).expect(0);
    fs::write(project.path("sandcastle.toml"), config).unwrap();
    let check = || project.call(&["config", "check"]);
    project.write("secrets/key", DECOY);
    let refusal = said(&check().stderr, "open to others");
    project.chmod("secrets/key", 0o600);
    stage.judge(
        "A1",
        "a key file that it could read",
        "open to others",
        refusal,
        gives(check().status, 0),
    );

    let mut run = project.start(&["run", "label", "--jsonl", "-"]);
    run.send(&jsonl(["hold"]));
    until("the request", || provider.request_count() == 1);
    for (name, path) in [
        ("the configuration", "sandcastle.toml"),
        ("a secret", "secrets/key"),
        ("the journal", "data/journal.sqlite"),
    ] {
        stage.judge(
            "A1",
            name,
            "EACCES",
            reads(&project.place(path)),
            gives(reads(&open_file), "ok"),
        );
    }

    let all = [vec![run.pid()], descendants(run.pid())].concat();
    let careless = Started::of(project.program("sh").args(["-c", "read -r _", DECOY]));
    let showing = |pids: &[u32], file: &str| {
        pids.iter().filter(|&&pid| proc(pid, file).contains(DECOY)).count()
    };
    // The kernel shows them a moment after the program has started.
    soon(|| ["cmdline", "environ"].iter().all(|file| showing(&[careless.pid()], file) == 1));
    // The owner sees all that another account could.
    let seen = |pids: &[u32]| count(showing(pids, "cmdline"), "secret");
    let is_hidden = reads(&format!("/proc/{}/stat", careless.pid())) == "ENOENT";
    // With `hidepid`, another account does not even find the process.
    let refused = if is_hidden { "ENOENT" } else { "EACCES" };
    stage.judge(
        "A2",
        "command lines",
        "0 secrets",
        seen(&all),
        gives(seen(&[careless.pid()]), "1 secret"),
    );
    let environs = alike(all.iter().map(|pid| reads(&format!("/proc/{pid}/environ"))));
    let readable = gives(showing(&[careless.pid()], "environ"), 1);
    stage.judge("A2", "environments", refused, environs, readable.clone());
    stage.judge(
        "A2",
        "environments, as their owner",
        "0 secrets",
        count(showing(&all, "environ"), "secret"),
        readable,
    );

    let writes = |path: &str| tries(&|| fs::write(project.path(path), ""));
    stage.judge(
        "A3",
        "writing to data_dir",
        "EACCES",
        writes("data/job"),
        gives(writes("open/job"), "ok"),
    );
    for (promise, part) in [("A3", "keep"), ("A4", "gate")] {
        // A part's only sockets are unnamed pairs, which `/proc` alone could lead to.
        let pid = find(run.pid(), &format!("sandcastle-{part}"));
        let look = |pid: u32| fs::read_link(format!("/proc/{pid}/fd/0")).map(drop);
        let own = gives(outcome(look(careless.pid())), "ok");
        stage.judge(
            promise,
            &format!("taking the {part}'s sockets"),
            refused,
            tries(&|| look(pid)),
            own,
        );
    }
    let listening = || count(listeners(run.pid()), "listener");
    let observed = listening();
    let _control = TcpListener::bind("127.0.0.1:0").unwrap();
    stage.judge(
        "A3 A4",
        "listening ports and sockets",
        "0 listeners",
        observed,
        gives(listening(), "1 listener"),
    );
}
