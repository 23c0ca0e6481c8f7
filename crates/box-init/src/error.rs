use std::io;

use rustix::thread::{CapabilitySet, SecureComputingMode, capabilities, secure_computing_mode};

/// A step of locking that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {step}: {cause}{}", fix.as_ref().map_or(String::new(), |fix| format!("; {fix}")))]
pub struct Error {
    step: String,
    cause: io::Error,
    fix: Option<String>,
}

impl Error {
    pub fn with_fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Whether the machine denies or lacks what was asked for, as containers do with namespaces.
    pub fn is_refusal(&self) -> bool {
        use libc::{EACCES, EINVAL, ENOSPC, ENOSYS, EPERM};
        matches!(self.cause.raw_os_error(), Some(EPERM | EACCES | ENOSPC | EINVAL | ENOSYS))
    }
}

/// Whether the machine gave a lock that others can stand in for. Any other failure stays an error.
pub fn granted(outcome: Result<(), Error>) -> Result<bool, Error> {
    match outcome {
        Ok(()) => Ok(true),
        Err(error) if error.is_refusal() => Ok(false),
        Err(error) => Err(error),
    }
}

pub trait Step<T> {
    /// Names what was being done, to complete the words "cannot …".
    fn step(self, step: impl ToString) -> Result<T, Error>;

    /// Like [`Step::step`], for one that fails where the machine restricts namespaces.
    fn namespace_step(self, step: &str) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> Step<T> for Result<T, E> {
    fn step(self, step: impl ToString) -> Result<T, Error> {
        self.map_err(|cause| Error { step: step.to_string(), cause: cause.into(), fix: None })
    }

    fn namespace_step(self, step: &str) -> Result<T, Error> {
        let advise =
            |error: Error| if error.is_refusal() { error.with_fix(namespace_fix()) } else { error };
        self.step(step).map_err(advise)
    }
}

fn namespace_fix() -> &'static str {
    let is = |name: &str, value: &str| {
        std::fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|text| text.trim() == value)
    };
    let may_map_root =
        capabilities(None).is_ok_and(|it| it.effective.contains(CapabilitySet::SETFCAP));
    if is("user/max_user_namespaces", "0") {
        "user namespaces are off: run `sudo sysctl user.max_user_namespaces=15000`"
    } else if rustix::process::geteuid().is_root() && !may_map_root {
        "root needs CAP_SETFCAP to make namespaces: run as another user, or keep that capability"
    } else if secure_computing_mode() == Ok(SecureComputingMode::Filter) {
        "this container denies the namespaces that programs need: save what `sandcastle seccomp-profile` \
         prints as FILE, and start it with `--security-opt seccomp=FILE` (Docker with AppArmor: also \
         `--security-opt apparmor=unconfined`)"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "user namespaces are for root only: run `sudo sysctl kernel.unprivileged_userns_clone=1`"
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor restricts user namespaces: give sandcastle a profile with `userns,` (see docs/reference/boxes.md), \
         or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
    } else {
        "programs need Linux 5.14 or later with user namespaces and mounts in them, which gVisor lacks"
    }
}
