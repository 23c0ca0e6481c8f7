use std::io;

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
        self.step(step).map_err(|error| match error.cause.raw_os_error() {
            Some(libc::EPERM | libc::EACCES | libc::ENOSPC | libc::EINVAL | libc::ENOSYS) => {
                error.with_fix(namespace_fix())
            }
            _ => error,
        })
    }
}

fn namespace_fix() -> &'static str {
    let is = |name: &str, value: &str| {
        std::fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|text| text.trim() == value)
    };
    if is("user/max_user_namespaces", "0") {
        "user namespaces are off: run `sudo sysctl user.max_user_namespaces=15000`"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "user namespaces are for root only: run `sudo sysctl kernel.unprivileged_userns_clone=1`"
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor restricts user namespaces: give sandcastle a profile with `userns,` (see docs/reference/boxes.md), \
         or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
    } else {
        "sandcastle needs Linux 5.14 or later with user namespaces; in a container, the runtime must \
         allow them (Docker: `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`)"
    }
}
