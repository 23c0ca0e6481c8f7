//! A new scanner's first run: in its box, on a marker recipe, among decoy shells.
//!
//! The decoys and the marker are watched from outside the box, so a scanner can neither swallow a
//! try nor erase it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use recipe::Companion;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use sandbox::{Host, Mount, Spec};

use crate::error::{At, Error, refuse};
use crate::findings::{Findings, stable};
use crate::lines::{Analysis, Answer, Hello};
use crate::reading::{Reader, Reading};
use crate::setup::Setup;
use crate::store::Installed;

pub(crate) const SHELLS: [&str; 8] =
    ["sh", "bash", "ash", "dash", "ksh", "zsh", "busybox", "makepkg"];
/// The usual way to a shell whose place is not known.
const ENV: &str = "env";
const MARKER: &str = "marker";
/// The kernel reads this line and then fails as it does in a campaign's box. Nothing runs.
const DECOY: &str = "#!/nonexistent\n";
const RECIPE: &str = include_str!("marker.PKGBUILD");
const HOOK: &str =
    "#!/bin/bash\nread -r _ < /marker\n\npost_install() {\n  read -r _ < /marker\n}\n";
const TIME: Duration = Duration::from_secs(300);

pub(crate) fn run(
    host: &Host,
    reader: Reader<'_>,
    scanner: &Installed,
    scratch: &Path,
) -> Result<(), Error> {
    let mut spec = Spec { deadline: Some(TIME), ..scanner.spec_for(&Setup::default(), true)? };
    let watch = Watch::plant(scratch, &mut spec).at("watch the decoys in", scratch)?;
    let said = converse(host, &spec);
    let fault = match watch.first_read().at("watch the decoys in", scratch)? {
        Some(MARKER) => "it ran a recipe, and a scanner may only read one".into(),
        Some(ENV) => "it tried to start `env`, which leads to a shell; in `command`, name the \
                      program itself"
            .into(),
        Some(shell) => format!("it tried to start `{shell}`, and a scanner may start no shell"),
        None => match said
            .and_then(|said| reader(Reading::Trial { version: scanner.version.clone(), said }))
        {
            Ok(_) => return Ok(()),
            Err(fault) => untrusted::line(&fault),
        },
    };
    refuse!("{} {} was not installed: {fault}", scanner.name, scanner.version)
}

struct Watch {
    events: OwnedFd,
    names: BTreeMap<i32, &'static str>,
}

impl Watch {
    fn plant(folder: &Path, spec: &mut Spec) -> io::Result<Self> {
        let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?;
        let mut watch = Self { events, names: BTreeMap::new() };
        fs::create_dir(folder)?;
        for name in SHELLS.into_iter().chain([ENV, MARKER]) {
            let file = folder.join(name);
            fs::write(&file, DECOY)?;
            fs::set_permissions(&file, Permissions::from_mode(0o755))?;
            watch.names.insert(inotify::add_watch(&watch.events, &file, WatchFlags::ACCESS)?, name);
            let places: &[_] = if name == MARKER { &["/"] } else { &["/bin", "/usr/bin"] };
            spec.mounts.extend(places.iter().map(|at| Mount::new(&file, Path::new(at).join(name))));
        }
        fs::read(folder.join(MARKER))?;
        if watch.first_read()?.is_none() {
            return Err(io::Error::other("its file system reports no reads; move data_dir"));
        }
        Ok(watch)
    }

    /// Since the last call.
    fn first_read(&self) -> io::Result<Option<&'static str>> {
        match inotify::Reader::new(&self.events, &mut [MaybeUninit::uninit(); 4096]).next() {
            Ok(event) => Ok(Some(self.names.get(&event.wd()).unwrap_or(&SHELLS[0]))),
            Err(rustix::io::Errno::AGAIN) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

/// All that the box writes when it is asked about the recipe twice, and then with its hook.
fn converse(host: &Host, spec: &Spec) -> Result<String, String> {
    let talk = || -> Result<_, Box<dyn std::error::Error>> {
        let ((its_input, mut input), (output, its_output)) = (std::io::pipe()?, std::io::pipe()?);
        let hook = [("marker.install".into(), Companion { old: String::new(), new: HOOK.into() })];
        let (none, hook) = (BTreeMap::new(), BTreeMap::from(hook));
        let with_hook = format!("{RECIPE}install=marker.install\n");
        // Together they fit into the smallest pipe, so they can be written before the box starts.
        for (new, files) in [(RECIPE, &none), (RECIPE, &none), (&with_hook, &hook)] {
            let old = &RECIPE.replace("pkgrel=2", "pkgrel=1");
            let request = Analysis {
                package: MARKER,
                old,
                new,
                files,
                diff: None,
                post: None,
                control: false,
                canary: true,
            };
            writeln!(input, "{}", serde_json::to_string(&request)?)?;
        }
        drop(input);
        let running =
            host.start(spec, [its_input.as_fd(), its_output.as_fd(), its_output.as_fd()])?;
        drop(its_output);
        let mut said = Vec::new();
        let read = output.take(spec.settings.output).read_to_end(&mut said);
        running.kill();
        let end = running.finish();
        read?;
        Ok(format!("{}\nits box ended: {end:?}", String::from_utf8_lossy(&said)))
    };
    talk().map_err(|error| format!("cannot try it in a box: {error}; run `sandcastle doctor`"))
}

pub(crate) fn check_answers(version: &str, said: &str) -> Result<(), String> {
    let silent = || {
        let last: Vec<_> = said.lines().rev().take(3).map(|line| format!("{line:.300}")).collect();
        format!("it gave no answer: {}", last.join("; "))
    };
    let mut lines = said.lines();
    match lines
        .find_map(|line| untrusted::json::read_rounded(line.as_bytes()).ok())
        .ok_or_else(silent)?
    {
        Hello::Error(cause) => return Err(format!("it cannot start in its box: {cause}")),
        Hello::Ready(ready) if ready.version != version => {
            return Err(format!("it says that its version is {}; ask for that", ready.version));
        }
        Hello::Ready(_) => {}
    }
    let mut next_report =
        || match lines.find_map(|line| untrusted::json::read_rounded(line.as_bytes()).ok()) {
            Some(Answer::Report { report, .. }) => {
                Findings::from_report(&report).map(|_| stable(report))
            }
            Some(Answer::Error { error }) => Err(format!("it fails on a harmless recipe: {error}")),
            None => Err(silent()),
        };
    if next_report()? != next_report()? {
        return Err("it gives two reports for one recipe; turn off its times and random ids".into());
    }
    next_report().map(drop)
}
