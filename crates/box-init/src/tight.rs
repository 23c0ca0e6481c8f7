//! The tight box, in which the built-in readers run: one process with its three pipes and its memory.
//!
//! The seccomp list alone keeps the promise (B9), since no call on it names a file, an address or a
//! process. So this box runs where there are no namespaces. It still closes each other lock that
//! the machine gives.

use std::io;

use ipc::Door;
use ipc::supervisor::BoxEnd;
use rustix::process::{Resource, getpid};
use sys::process::{Namespaces, unshare};

use crate::error::{Error, Step, granted};
use crate::report::Reporter;
use crate::{
    Briefing, MISUSED, brief, container, identity, landlock, memory, native, privileges, root,
    seccomp,
};

/// The exit status of a tight box that was refused memory.
const OUT_OF_MEMORY: i32 = 122;
/// Address space for the executable and the stack, which the limit on data does not count.
const CODE_AND_STACK: u64 = 128 << 20;

/// The `main` of an executable that is its box's first process. `program` runs once every lock is
/// closed. It takes the passwords for documents, and gives the exit status.
pub fn run(build: &str, program: impl FnOnce(Vec<String>) -> i32) -> i32 {
    let Some((reporter, briefing)) = crate::inherit() else { return MISUSED };
    let _ = rustix::thread::set_name(c"sandcastle-read");
    let passwords = match lock(briefing, build, &reporter) {
        Ok(passwords) => passwords,
        Err(error) => {
            reporter.send(BoxEnd::NotLocked(error.to_string()));
            return 0;
        }
    };
    reporter.hand_over();
    sys::heap::keep_freed_memory();
    program(passwords)
}

/// What the exit status of a tight box means, once it has handed over to its program.
pub fn end(status: i32) -> BoxEnd {
    if status == OUT_OF_MEMORY { BoxEnd::OutOfMemory } else { BoxEnd::Exited(status) }
}

/// Gives the passwords of its brief.
fn lock(briefing: Briefing, build: &str, reporter: &Reporter) -> Result<Vec<String>, Error> {
    memory::offer_to_be_killed().step("become the first to be killed")?;
    let passwords = match briefing {
        Briefing::Native(parent) => lock_natively(&parent, reporter)?,
        Briefing::Container(brief) => {
            let spec = container::enter(brief, build)?.spec;
            privileges::drop_held()?;
            spec.passwords
        }
    };
    sys::heap::exit_when_full(OUT_OF_MEMORY);
    if sys::host::landlock_version().is_some() {
        landlock::restrict(&[], &[])?;
    }
    seccomp::apply(&seccomp::for_tight_box())?;
    Ok(passwords)
}

fn lock_natively(parent: &Door, reporter: &Reporter) -> Result<Vec<String>, Error> {
    rustix::process::setsid().step("leave the terminal")?;
    // Where the machine allows, this process was born in user and pid namespaces of its own.
    let is_apart = getpid().is_init();
    let others = Namespaces::NEWNS | Namespaces::NEWNET | Namespaces::NEWIPC | Namespaces::NEWUTS;
    let has_own_mounts = is_apart && granted(unshare(others).step("create the box's namespaces"))?;

    let received = parent.receive::<brief::Tight>();
    let received = received.and_then(|brief| brief.ok_or(io::ErrorKind::UnexpectedEof.into()));
    let (brief, entrance) = received.step("read the box's description")?;
    native::join_cgroup(entrance).step("join the cgroup")?;
    if is_apart {
        granted(unshare(Namespaces::NEWCGROUP).step("create the cgroup namespace"))?;
        granted(identity::become_the_boxs_user(brief.has_own_ids))?;
    }
    if has_own_mounts && granted(root::enter_empty(false))? {
        root::seal()?;
    }

    if let Some(bytes) = brief.memory {
        privileges::lower(Resource::Data, bytes)?;
        privileges::lower(Resource::As, bytes.saturating_add(CODE_AND_STACK))?;
    }
    granted(privileges::empty_bounding_set())?;
    if let Some(stranger) = brief.stranger {
        identity::assume(stranger).step("give up root")?;
    }
    privileges::drop_held()?;
    native::die_with_parent(reporter)?;
    Ok(brief.passwords)
}
