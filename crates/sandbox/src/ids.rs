//! The uid and gid under which the machine sees a box.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::process::{Command, Stdio};

use box_init::identity::{Stranger, map_own, write_maps};
use ipc::box_settings::Lock;
use rustix::process::{Pid, getegid, geteuid};
use rustix::thread::{CapabilitySet, ThreadNameSpaceType, capabilities};
use sys::process::{Fork, Namespaces};

use crate::missing::Missing;

/// What root's boxes get: above the ranges that systemd and `useradd` hand out, one id per pid.
const FOR_ROOT: Range = Range { first: 0x7000_0000, count: 1 << 22 };
/// What they get in a container that maps fewer ids.
const NOBODY: Range = Range { first: 65534, count: 1 };

const WITHOUT: &str = "boxes run under your own uid (B0)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    first: u32,
    count: u32,
}

impl Range {
    fn contains(self, other: Self) -> bool {
        let end = |range: Self| u64::from(range.first) + u64::from(range.count);
        self.first <= other.first && end(other) <= end(self)
    }

    fn holds(self, id: u32) -> bool {
        self.contains(Self { first: id, count: 1 })
    }

    /// Going by the pid gives boxes that run at once their own ids, and so their own per-user quotas.
    fn pick(self, pid: Pid) -> u32 {
        self.first + pid.as_raw_pid().unsigned_abs() % self.count
    }
}

pub(crate) enum Ids {
    Apart { uids: Range, gids: Range },
    Operator,
}

impl Ids {
    /// Finds ids that are not the operator's. An ordinary user's process moves into a user
    /// namespace that holds their subordinate ids, so that `newuidmap` runs once and not per box.
    pub(crate) fn acquire() -> Result<Self, Missing> {
        if holds(CHANGING_IDS) {
            Self::from_own_namespace()
        } else {
            Self::from_subordinate_ranges()
        }
    }

    fn from_own_namespace() -> Result<Self, Missing> {
        let choose = |map: &str, own: u32| {
            let mapped = parse_map(&crate::proc::read(map).ok()?);
            [FOR_ROOT, NOBODY]
                .into_iter()
                .find(|&range| !range.holds(own) && mapped.iter().any(|m| m.contains(range)))
        };
        let uids = choose("/proc/self/uid_map", geteuid().as_raw());
        let gids = choose("/proc/self/gid_map", getegid().as_raw());
        uids.zip(gids).map(|(uids, gids)| Self::Apart { uids, gids }).ok_or_else(|| Missing {
            lock: Lock::Subuid,
            effect: WITHOUT,
            cause: "this user namespace has no spare uid".into(),
            fix: "start the container with at least 65536 mapped ids".into(),
        })
    }

    fn from_subordinate_ranges() -> Result<Self, Missing> {
        let (uids, gids) =
            enter_with_subordinates(|range| vec![range.first, range.first, range.count])?;
        Ok(Self::Apart { uids, gids })
    }

    /// Gives a new box its one uid and one gid.
    pub(crate) fn map(&self, pid: Pid) -> io::Result<()> {
        let process = format!("/proc/{}", pid.as_raw_pid());
        match self {
            Self::Apart { uids, gids } => write_maps(&process, uids.pick(pid), gids.pick(pid)),
            Self::Operator => map_own(&process, geteuid().as_raw(), getegid().as_raw()),
        }
    }

    pub(crate) fn describe(&self) -> Option<String> {
        let Self::Apart { uids, .. } = self else { return None };
        Some(format!("host uids {} to {}", uids.first, uids.first + (uids.count - 1)))
    }
}

const CHANGING_IDS: CapabilitySet = CapabilitySet::SETUID.union(CapabilitySet::SETGID);

fn holds(needed: CapabilitySet) -> bool {
    capabilities(None).is_ok_and(|sets| sets.effective.contains(needed))
}

/// The ids for a process that root started and that has no user namespace, if there are any to
/// spare. A root that could not kill it afterwards gets none.
pub(crate) fn stranger_for(pid: Pid) -> Option<Stranger> {
    let may_give = geteuid().is_root() && holds(CHANGING_IDS | CapabilitySet::KILL);
    match may_give.then(Ids::from_own_namespace)? {
        Ok(Ids::Apart { uids, gids }) => {
            Some(Stranger { uid: uids.pick(pid), gid: gids.pick(pid) })
        }
        _ => None,
    }
}

/// For a lab: moves an ordinary user's process into a user namespace in which `ids` exist beside
/// their own, each backed by one of their subordinate ids.
pub fn borrow_ids(ids: &[u32]) -> Result<(), Missing> {
    let line = |(&id, backing): (&u32, u32)| [id, backing, 1];
    enter_with_subordinates(|range| ids.iter().zip(range.first..).flat_map(line).collect())
        .map(drop)
}

/// `lines` gives the numbers that `newuidmap` takes, for a subordinate range.
fn enter_with_subordinates(lines: impl Fn(Range) -> Vec<u32>) -> Result<(Range, Range), Missing> {
    let (uid, gid) = (geteuid().as_raw(), getegid().as_raw());
    let name = user_name().unwrap_or_else(|| uid.to_string());
    let find = |file: &str, own: u32| {
        subordinate_range(&std::fs::read_to_string(file).ok()?, &name, uid)
            .filter(|range| !range.holds(own))
    };
    let Some((uids, gids)) = find("/etc/subuid", uid).zip(find("/etc/subgid", gid)) else {
        return Err(Missing {
            lock: Lock::Subuid,
            effect: WITHOUT,
            cause: format!("{name} has no range in /etc/subuid and /etc/subgid"),
            fix: format!(
                "give the account an unused range, for example `sudo usermod \
                     --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 {name}`"
            ),
        });
    };
    enter_namespace([("newuidmap", uid, lines(uids)), ("newgidmap", gid, lines(gids))]).map_err(
        |error| Missing {
            lock: Lock::Subuid,
            effect: WITHOUT,
            cause: error.to_string(),
            fix: "install newuidmap and newgidmap (Debian and Ubuntu: `sudo apt install uidmap`)"
                .into(),
        },
    )?;
    Ok((uids, gids))
}

/// This account's name. The C library's look-up loads modules, which a static program cannot do.
pub fn user_name() -> Option<String> {
    let uid = geteuid().as_raw();
    let local = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let named = local.lines().find_map(|line| {
        let mut fields = line.split(':');
        fields.next().filter(|_| fields.nth(1).is_some_and(|id| id.parse() == Ok(uid)))
    });
    named.map(String::from).or_else(|| {
        let id = Command::new("id").arg("-un").stdin(Stdio::null()).output().ok()?;
        id.status.success().then(|| String::from_utf8_lossy(&id.stdout).trim().into())
    })
}

/// The namespace is made by a child and joined only once it is whole, so a failure changes nothing.
/// The caller's own ids map to themselves.
fn enter_namespace(maps: [(&str, u32, Vec<u32>); 2]) -> io::Result<()> {
    let (reader, _writer) = io::pipe()?;
    let fork = Fork { namespaces: Some(Namespaces::NEWUSER), keep: &[reader.as_fd()] };
    let holder = fork.run(|| i32::from((&reader).read(&mut [0]).is_err()))?;
    let helpers = maps.map(|(program, own, lines)| {
        let numbers = [holder.pid.as_raw_pid().unsigned_abs(), own, own, 1];
        let mut command = Command::new(program);
        command.args(numbers.iter().chain(&lines).map(u32::to_string));
        (program, command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn())
    });
    let mapped = helpers.map(|(program, helper)| {
        let cause = match helper.and_then(|helper| helper.wait_with_output()) {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(io::Error::other(format!("{program} failed: {cause}")))
    });
    let entered = mapped.into_iter().collect::<io::Result<()>>().and_then(|()| {
        let user = ThreadNameSpaceType::USER;
        Ok(rustix::thread::move_into_thread_name_spaces(holder.pidfd.as_fd(), user)?)
    });
    holder.kill();
    holder.wait()?;
    entered
}

/// The ids that exist inside a namespace, from its `uid_map` or `gid_map`.
fn parse_map(map: &str) -> Vec<Range> {
    let range = |line: &str| {
        let mut numbers = line.split_whitespace().map(str::parse);
        Some(Range { first: numbers.next()?.ok()?, count: numbers.nth(1)?.ok()? })
    };
    map.lines().filter_map(range).collect()
}

fn subordinate_range(file: &str, name: &str, uid: u32) -> Option<Range> {
    file.lines().find_map(|line| {
        let mut fields = line.trim().split(':');
        fields.next().filter(|&owner| owner == name || owner.parse() == Ok(uid))?;
        let (first, count) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        (first > 0 && count > 0 && u32::checked_add(first, count).is_some())
            .then_some(Range { first, count })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise B0.
    #[test]
    fn only_the_accounts_own_usable_range_is_taken() {
        let file = "# note\nother:100000:65536\nme:0:10\nme:5:0\nme:4294967290:10\n7:300000:10\n";
        assert_eq!(subordinate_range(file, "me", 7), Some(Range { first: 300_000, count: 10 }));
        assert_eq!(subordinate_range(file, "me", 8), None);
    }

    #[test]
    fn a_small_container_has_no_room_for_roots_range() {
        let small = parse_map("0 1000 1\n  1 100000 65536\n");
        assert!(!small.iter().any(|range| range.contains(FOR_ROOT)));
        assert!(small[1].contains(NOBODY));
        assert!(parse_map("0 0 4294967295")[0].contains(FOR_ROOT));
    }
}
