//! A whole `sandcastle exec` against a whole `bwrap`, taking turns so that both meet the same noise.

use std::process::Stdio;
use std::time::Instant;

use verify::rig::Project;

const ROUNDS: usize = 500;
const BWRAP: &str = "--unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
    --proc /proc --dev /dev --tmpfs /tmp /usr/bin/true";

pub fn run() -> bool {
    let project = Project::empty();
    let mut bwrap = project.program("bwrap");
    bwrap.args(BWRAP.split(' '));
    let mut peers = [
        ("sandcastle exec", project.command(&["exec", "--", "/usr/bin/true"]), Vec::new()),
        ("bwrap", bwrap, Vec::new()),
    ];
    for _ in 0..ROUNDS {
        for (name, command, times) in &mut peers {
            let started = Instant::now();
            let status = command.stdin(Stdio::null()).status();
            times.push(started.elapsed().as_secs_f64() * 1e3);
            assert!(status.as_ref().is_ok_and(|status| status.success()), "{name}: {status:?}");
        }
    }
    let [ours, theirs] = peers.map(|(name, _, mut times)| {
        times.sort_by(f64::total_cmp);
        let [low, median, high] = [10, 50, 90].map(|percent| times[ROUNDS * percent / 100]);
        println!("{name}: median {median:.2} ms, from {low:.2} (10%) to {high:.2} (90%)");
        median
    });
    crate::at_most("exec / bwrap", ours / theirs, 1.5)
}
