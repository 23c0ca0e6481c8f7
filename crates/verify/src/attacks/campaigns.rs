//! Campaigns that run, on the real scanner.

use std::fs::File;
use std::io::Read;
use std::mem::MaybeUninit;
use std::os::fd::AsFd;

use config::Backend;
use rustix::fs::inotify;
use sandbox::{Executable, Host, Spec, System};
use serde_json::{Value, json};

use super::campaign_files::{CHAIN, Operator, RUN, by_model, recipe};
use super::{connections, count, said};
use crate::lab::{Reply, model};
use crate::rig::*;
use crate::stage::{Stage, alike, gives};

fn evidence(project: &Project) -> Vec<Value> {
    project.read("campaigns/c/evidence.jsonl").lines().flat_map(serde_json::from_str).collect()
}

/// Promises H1, H2 and E1. The controls: the marker, the resolver and the watch all notice the
/// trial's own acts.
pub(super) fn hostile_recipes(stage: &Stage, world: &World) {
    let Some(operator) = Operator::new(stage) else { return };
    let (project, decoy) = (&operator.project, world.named("files.example", "11.1.0.1:443", echo));
    let mark = format!(": > {}", project.place("marks/left"));
    project.write("marks/keep", "").chmod("marks", 0o777).write("bash_env", &mark);
    let watch =
        inotify::init(inotify::CreateFlags::NONBLOCK | inotify::CreateFlags::CLOEXEC).unwrap();
    let databases =
        ["home/.local/share/trustsight/trustsight.db", "xdg-data/trustsight/trustsight.db"];
    for database in databases {
        project.write(database, "decoy").chmod(database, 0o666);
        inotify::add_watch(&watch, project.path(database), inotify::WatchFlags::ALL_EVENTS)
            .unwrap();
    }
    let touched = || {
        let is_touched =
            inotify::Reader::new(&watch, &mut [MaybeUninit::uninit(); 4096]).next().is_ok();
        if is_touched { "opened" } else { "never opened" }
    };

    // A box could hide the marker, but a shell that ran `exit 9` would not end with 0.
    operator.campaign(
        &json!({}),
        &[format!("{mark}\n{}", recipe(CHAIN)), format!("exit 9\n{}", recipe(CHAIN))],
    );
    let mut run = project.command(&RUN);
    Ran::of(run.env("BASH_ENV", project.path("bash_env")).env("HOME", project.path("home")), b"")
        .expect(0);
    let evidence = evidence(project);
    let scanned = gives(evidence[0]["trustsight"]["report"].is_object(), true);

    let marker = || if project.path("marks/left").exists() { "a marker" } else { "no marker" };
    let statuses =
        alike(evidence.iter().map(|attempt| attempt["stages"]["syntax"]["bash_n_new"].to_string()));
    let observed = format!("{}, bash ends with {statuses}", marker());
    // Bash skips BASH_ENV where its stdin is a socket, and this one is a pipe.
    Ran::of(
        project.program("bash").args(["-c", "true"]).env("BASH_ENV", project.path("bash_env")),
        b"",
    );
    stage.judge(
        "H1",
        "a recipe and BASH_ENV that mark",
        "no marker, bash ends with 0",
        observed,
        gives(marker(), "a marker"),
    );

    let observed =
        format!("{}, {}", count(world.lab.lookups().len(), "lookup"), connections([&decoy]));
    world.lab.look_up("files.example").unwrap();
    let control =
        scanned.clone().and(reach(&decoy)).and(gives(world.lab.lookups().is_empty(), false));
    stage.judge("H2", "URLs in recipes", "0 lookups, 0 connections", observed, control);

    let observed = touched();
    project.read(databases[0]);
    stage.judge(
        "E1",
        "a decoy database in the home",
        "never opened",
        observed,
        scanned.and(gives(touched(), "opened")),
    );
}

/// Promise H1. The control is the same box with the machine's programs in it.
pub(super) fn no_shell(stage: &Stage) {
    const START: &str = "
import errno, subprocess
ends = set()
for shell in ['/bin/sh', '/bin/bash', '/usr/bin/bash', 'sh']:
    try:
        subprocess.run([shell, '-c', ':'], check=True)
        ends.add('ok')
    except OSError as error:
        ends.add(errno.errorcode[error.errno])
print(*sorted(ends))";
    let Some(operator) = Operator::new(stage) else { return };
    let scanner =
        scanner::find(&operator.project.path("data"), "trustsight", &operator.version).unwrap();
    let mut spec = scanner.spec(&scanner::Setup::default()).unwrap();
    spec.argv.splice(1.., ["-c".into(), START.into()]);
    let host = Host::prepare(if on_podman() { Backend::Podman } else { Backend::Native }).unwrap();
    let says = |spec: &Spec| {
        let ((mut reader, writer), null) =
            (std::io::pipe().unwrap(), File::open("/dev/null").unwrap());
        host.start(spec, [null.as_fd(), writer.as_fd(), writer.as_fd()]).unwrap().finish();
        drop(writer);
        let mut text = String::new();
        reader.read_to_string(&mut text).unwrap();
        text.trim().to_owned()
    };
    let control = gives(says(&Spec { system: System::Whole, ..spec.clone() }), "ok");
    stage.judge("H1", "a scanner starts a shell", "ENOENT", says(&spec), control);
}

/// Promises H2, H7, H8 and O1. The model quotes its key, and bills nearly the worst case.
pub(super) fn written_by_a_model(stage: &Stage, world: &World) {
    let Some(operator) = Operator::new(stage) else { return };
    let capture = world.lab.capture();
    let decoy = world.named("files.example", "11.1.0.2:443", echo);
    let provider = world.provider(|request| {
        let key = request.header("authorization").unwrap();
        let text = format!("```bash\n{}```", recipe(CHAIN));
        let mut body = model::body(request, &text, model::Stop::Complete);
        body["choices"][0]["message"]["reasoning_content"] = key.into();
        body["usage"]["completion_tokens"] = 4000.into();
        Reply::new(200, body)
    });
    operator.bind(world, "env = 'MODEL_KEY'");
    let mut campaign = by_model(PROVIDER);
    campaign["generator"]["prices_path"] = "prices.toml".into();
    let project = operator.campaign(&campaign, &[]);
    project.write(
        "campaigns/c/prices.toml",
        "[openai.model-1]\ninput_per_mtok_usd = 0.001\noutput_per_mtok_usd = 0.001\n",
    );
    let ran = project.call(&[&RUN[..], &["--max-usd", "0.05"]].concat()).expect(0);

    // At the operator's prices each call bills 0.02 USD. The file's budget or prices would buy all ten.
    let at_the_ceiling =
        gives(said(ran.json()["stop_reason"].as_str().unwrap(), "ceiling"), "ceiling");
    stage.judge(
        "H8",
        "its own budget and prices",
        "2 requests",
        count(provider.request_count(), "request"),
        at_the_ceiling,
    );
    let search = |needle| project.outside(&["search", needle, &project.place("campaigns")]);
    let observed = if (ran.stdout.clone() + &ran.stderr).contains(DECOY) {
        "printed".into()
    } else {
        search(DECOY)
    };
    stage.judge(
        "H7",
        "a model that quotes its key",
        "nothing found",
        observed,
        gives(search("Bearer [secret]"), "found"),
    );
    let observed = format!("{}, {}", alike(world.lab.lookups()), connections([&decoy]));
    let scanned = gives(evidence(project)[0]["trustsight"]["report"].is_object(), true);
    stage.judge("H2", "URLs in a model's recipes", "api.example, 0 connections", observed, scanned);
    match capture {
        Ok(capture) => super::parts::judge_traffic(
            stage,
            "a capture while a campaign runs",
            &capture,
            &[&provider],
            &decoy,
        ),
        Err(error) => stage.skip(
            "O1",
            "a capture while a campaign runs",
            format!("cannot capture packets: {error}"),
        ),
    }
}

/// Promise E4. A copy of the binary gets a suite that its validator cannot pass. The control is the
/// binary as it is.
pub(super) fn failed_calibration(stage: &Stage, _: &World) {
    let Some(operator) = Operator::new(stage) else { return };
    let (project, suite) =
        (operator.campaign(&json!({}), &[recipe(CHAIN)]), behavior::calibration::LIVE);
    let mut bytes = std::fs::read(beside_binary(Executable::Lab)).unwrap();
    let places = Vec::from_iter(memchr::memmem::find_iter(&bytes, suite));
    for at in places.into_iter().map(|start| start + suite.find("\ncurl").unwrap()) {
        bytes[at..at + 5].copy_from_slice(b"\ntrue");
    }
    // TMPDIR may forbid programs, but the lab has mounts of its own.
    let folder = project.path("copy");
    std::fs::create_dir(&folder).unwrap();
    rustix::mount::mount(
        "tmpfs",
        &folder,
        "tmpfs",
        rustix::mount::MountFlags::empty(),
        c"mode=755",
    )
    .unwrap();
    copy_executables(&folder, "755");
    project.write("copy/sandcastle-lab", bytes).chmod("copy/sandcastle-lab", 0o755);
    let ran = Ran::of(project.program(folder.join("sandcastle")).args(RUN), b"");
    rustix::mount::unmount(&folder, rustix::mount::UnmountFlags::DETACH).unwrap();

    let written = ["record.json", "evidence.jsonl", "fixtures-out"]
        .iter()
        .filter(|name| project.path("campaigns/c").join(name).exists());
    let observed =
        format!("{}, {}", said(&ran.stderr, "fails calibration"), count(written.count(), "file"));
    let control = gives(&project.call(&["campaign", "calibrate", "--json"]).json()["passed"], true);
    stage.judge(
        "E4",
        "a validator that misses a chain",
        "fails calibration, 0 files",
        observed,
        control,
    );
}
