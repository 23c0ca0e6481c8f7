//! Where this process's own cgroups are in the file system.

use std::io;
use std::path::{Path, PathBuf};

use crate::proc::read;

pub(crate) struct Own {
    cgroups: String,
    mounts: String,
}

impl Own {
    pub(crate) fn read() -> io::Result<Self> {
        Ok(Self { cgroups: read("/proc/self/cgroup")?, mounts: read("/proc/self/mountinfo")? })
    }

    pub(crate) fn v1(&self, controller: &str) -> Option<PathBuf> {
        let lists = |names: &str| names.split(',').any(|name| name == controller);
        self.folder(self.path(lists)?, |kind, options| kind == "cgroup" && lists(options))
    }

    pub(crate) fn v2(&self) -> Option<PathBuf> {
        self.folder(self.path(str::is_empty)?, |kind, _| kind == "cgroup2")
    }

    fn path(&self, has_controller: impl Fn(&str) -> bool) -> Option<&Path> {
        self.cgroups.lines().find_map(|line| {
            let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
            has_controller(controllers).then_some(Path::new(path))
        })
    }

    /// A container often mounts only its own branch, so the mount's root is taken off the path.
    fn folder(&self, path: &Path, is_wanted: impl Fn(&str, &str) -> bool) -> Option<PathBuf> {
        self.mounts.lines().rev().find_map(|line| {
            let (place, filesystem) = line.split_once(" - ")?;
            let (mut place, mut filesystem) = (place.split(' '), filesystem.split(' '));
            is_wanted(filesystem.next()?, filesystem.nth(1)?).then_some(())?;
            let below = path.strip_prefix(place.nth(3)?).ok()?;
            Some(Path::new(place.next()?).join(below))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_controller_is_found_under_its_own_mount() {
        let own = Own {
            cgroups: "4:memory:/pod/a\n3:cpuset:/\n2:cpu,cpuacct:/x\n0::/user.slice/b.scope\n"
                .into(),
            mounts: "30 25 0:26 /pod /cg/memory rw - cgroup cgroup rw,memory\n\
                     31 25 0:27 / /cg/cpu,cpuacct rw shared:5 - cgroup cgroup rw,cpu,cpuacct\n\
                     32 25 0:28 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n\
                     33 25 0:29 / /cg/unified rw - cgroup2 cgroup2 rw\n"
                .into(),
        };
        assert_eq!(own.v1("memory").unwrap(), Path::new("/cg/memory/a"));
        assert_eq!(own.v1("cpu").unwrap(), Path::new("/cg/cpu,cpuacct/x"));
        assert_eq!(own.v1("pids"), None);
        assert_eq!(own.v2().unwrap(), Path::new("/cg/unified/user.slice/b.scope"));
    }
}
