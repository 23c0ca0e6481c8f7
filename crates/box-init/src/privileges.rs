use rustix::io::Errno;
use rustix::process::{DumpableBehavior, Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use crate::error::{Error, Step};

/// Gives up every capability and every way to gain one, and closes this process's memory to others.
pub fn drop_all() -> Result<(), Error> {
    empty_bounding_set()?;
    drop_held()
}

pub fn empty_bounding_set() -> Result<(), Error> {
    for bit in 0..u64::BITS {
        match thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit))
        {
            // The first bit that this kernel does not know.
            Err(Errno::INVAL) if bit > 0 => break,
            other => other.step("empty the capability bounding set")?,
        }
    }
    Ok(())
}

/// The part of [`drop_all`] that takes no privilege, for where Podman has done the rest.
pub fn drop_held() -> Result<(), Error> {
    let none = CapabilitySet::empty();
    thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )
    .step("drop capabilities")?;
    thread::set_no_new_privs(true).step("forbid new privileges")?;
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("forbid tracing")?;
    // 1, unlike 0, also stops a dump that the kernel would pipe to a program on the machine.
    lower(Resource::Core, 1)
}

/// Lowers a limit for good.
pub fn lower(resource: Resource, limit: u64) -> Result<(), Error> {
    setrlimit(resource, at_most(resource, limit)).step(format_args!("set the {resource:?} limit"))
}

/// A limit that is already lower stays.
pub fn at_most(resource: Resource, limit: u64) -> Rlimit {
    let limit = Some(getrlimit(resource).maximum.map_or(limit, |maximum| maximum.min(limit)));
    Rlimit { current: limit, maximum: limit }
}
