//! Exit statuses.

use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const DONE: Self = Self(0);
    /// A usage, configuration or environment fault.
    pub const USAGE: Self = Self(1);
    pub const INTERNAL: Self = Self(2);
    /// The command worked, but a job failed or a promise is broken.
    pub const FAILED: Self = Self(3);
    /// As if by SIGPIPE.
    pub const CLOSED_PIPE: Self = Self::signal(13);

    pub const EXEC_TIME: Self = Self(124);
    pub const EXEC_FAULT: Self = Self(125);
    pub const EXEC_NOT_EXECUTABLE: Self = Self(126);
    pub const EXEC_NOT_FOUND: Self = Self(127);
    /// As if by SIGKILL.
    pub const EXEC_MEMORY: Self = Self::signal(9);
    /// As if by SIGXFSZ, the signal for writing past a size limit.
    pub const EXEC_OUTPUT: Self = Self::signal(25);

    /// What a shell reports for a program that this signal ended.
    pub const fn signal(signal: u8) -> Self {
        Self(128 + signal)
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.0.into()
    }
}
