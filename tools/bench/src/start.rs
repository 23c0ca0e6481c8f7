//! A whole `sandcastle exec` against its peers, taking turns so that all meet the same noise.

use std::process::Command;

use testkit::{Project, World};

use crate::figures::{at_least, at_most, median, seconds};
use crate::peer::Peer;
use crate::podman;

const ROUNDS: usize = 20;
/// In each round, beside one `podman run`.
const TURNS: usize = 25;
const BWRAP: &str = "--unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
    --proc /proc --dev /dev --tmpfs /tmp /usr/bin/true";

pub fn bwrap(project: &Project) -> Command {
    podman::require(project, "bwrap", "bubblewrap");
    let mut bwrap = project.program("bwrap");
    bwrap.args(BWRAP.split(' '));
    bwrap
}

pub fn milliseconds(command: &mut Command) -> f64 {
    1e3 * seconds(|| assert!(command.status().unwrap().success(), "{command:?}"))
}

pub fn run(_: &World) -> bool {
    let project = Project::empty();
    let mut exec = project.command(&["exec", "--", "/usr/bin/true"]);
    let (mut bwrap, mut podman) = (bwrap(&project), podman::run_true(&project));
    let mut sandlock = Peer::start(&project, include_str!("sandlock_loop.py"), &[]);
    let [mut ours, mut bwraps, mut sandlocks, mut podmans] = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        for _ in 0..TURNS {
            ours.push(milliseconds(&mut exec));
            bwraps.push(milliseconds(&mut bwrap));
            sandlocks.push(1e3 * sandlock.seconds());
        }
        podmans.push(milliseconds(&mut podman));
    }
    let ours = median("sandcastle exec", "ms", &ours);
    at_most("exec / bwrap", ours / median("bwrap", "ms", &bwraps), 0.9)
        & at_most("exec / sandlock", ours / median("sandlock", "ms", &sandlocks), 1.0)
        & at_least("podman run / exec", median("podman run", "ms", &podmans) / ours, 30.0)
}
