//! A whole `sandcastle exec` against its peers, taking turns so that all meet the same noise.

use std::process::Command;

use testkit::{Project, World};

use crate::figures::{at_least, at_most, median, seconds};
use crate::podman;

const ROUNDS: usize = 20;
/// In each round, beside one `podman run`.
const PAIRS: usize = 25;
const BWRAP: &str = "--unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
    --proc /proc --dev /dev --tmpfs /tmp /usr/bin/true";

pub fn run(_: &World) -> bool {
    let project = Project::empty();
    podman::require(&project, "bwrap", "bubblewrap");
    let mut exec = project.command(&["exec", "--", "/usr/bin/true"]);
    let (mut bwrap, mut podman) = (project.program("bwrap"), podman::run_true(&project));
    bwrap.args(BWRAP.split(' '));
    let ms = |command: &mut Command| {
        1e3 * seconds(|| assert!(command.status().unwrap().success(), "{command:?}"))
    };
    let (mut ours, mut bwraps, mut podmans) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        for _ in 0..PAIRS {
            ours.push(ms(&mut exec));
            bwraps.push(ms(&mut bwrap));
        }
        podmans.push(ms(&mut podman));
    }
    let ours = median("sandcastle exec", "ms", &ours);
    let (bwrap, podman) = (median("bwrap", "ms", &bwraps), median("podman run", "ms", &podmans));
    at_most("exec / bwrap", ours / bwrap, 1.0) & at_least("podman run / exec", podman / ours, 30.0)
}
