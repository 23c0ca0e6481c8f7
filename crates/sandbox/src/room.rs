//! How much memory and how many CPUs the machine, or the container, leaves for the readers.
//!
//! A container that passes its limit may be killed whole, as Kubernetes does it. So the readers
//! must stay below that limit, and not only be the first to die at it.

use std::path::Path;

use ipc::supervisor::Room;

use crate::cgroup::mounts::Own;

const MIB: u64 = 1 << 20;
/// The most that is kept for the application and the core, which hold the uploads meanwhile.
const MOST_KEPT: u64 = 512 * MIB;
/// With less, no ordinary document could be read, even after the container's memory has come free.
const LEAST: u64 = 64 * MIB;

/// What differs between the two versions of cgroups.
struct Names {
    limit: &'static str,
    /// The lines of `memory.stat` that count what the kernel cannot drop.
    held: [&'static str; 2],
}

const V1: Names = Names { limit: "memory.limit_in_bytes", held: ["total_rss", "total_shmem"] };
const V2: Names = Names { limit: "memory.max", held: ["anon", "shmem"] };

pub(crate) fn measure() -> Room {
    let machine = rustix::system::sysinfo();
    let installed = machine.totalram.saturating_mul(machine.mem_unit.into());
    let cgroup = Own::read().ok().and_then(|own| match own.v1("memory") {
        Some(folder) => Some((folder, V1)),
        None => Some((own.v2()?, V2)),
    });
    let free = cgroup.map_or(installed, |(folder, names)| free_in(&folder, &names, installed));
    Room {
        memory: readers_share(free),
        cpus: std::thread::available_parallelism().map_or(1, usize::from),
        is_limited: free < installed,
    }
}

/// The least that is free in this cgroup or in any above it.
fn free_in(cgroup: &Path, names: &Names, installed: u64) -> u64 {
    let free = |folder: &Path| {
        let read = |file| std::fs::read_to_string(folder.join(file)).ok();
        let limit = read(names.limit)?.trim().parse().ok().filter(|&limit| limit < installed)?;
        let counts = read("memory.stat").unwrap_or_default();
        let counts = counts.lines().filter_map(|line| line.split_once(' '));
        let held = counts.filter(|(name, _)| names.held.contains(name));
        Some(u64::saturating_sub(limit, held.flat_map(|(_, bytes)| bytes.parse::<u64>()).sum()))
    };
    cgroup.ancestors().filter_map(free).min().unwrap_or(installed)
}

fn readers_share(free: u64) -> u64 {
    (free - MOST_KEPT.min(free / 2)).max(LEAST) / MIB * MIB
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts_less_what_is_held_in_it() {
        let top = tempfile::tempdir().unwrap();
        let (pod, own) = (top.path().join("pod"), top.path().join("pod/app"));
        std::fs::create_dir_all(&own).unwrap();
        std::fs::write(own.join("memory.max"), "max\n").unwrap();
        assert_eq!(free_in(&own, &V2, 9000), 9000);
        std::fs::write(pod.join("memory.max"), "1000\n").unwrap();
        std::fs::write(pod.join("memory.stat"), "anon 300\nfile 600\nshmem 50\n").unwrap();
        assert_eq!(free_in(&own, &V2, 9000), 650);
    }

    #[test]
    fn the_readers_leave_half_of_a_small_container_alone() {
        let shares = [40, 480, 4096].map(|free| readers_share(free * MIB) / MIB);
        assert_eq!(shares, [64, 240, 3584]);
    }
}
