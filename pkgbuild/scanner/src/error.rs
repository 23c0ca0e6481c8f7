use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A pin, lock, interpreter or setting that cannot be used, with the fix.
    #[error("{0}")]
    Refused(String),
    #[error(
        "{name} {version} is not installed ({others}); run `sandcastle scanner add {name}=={version}`"
    )]
    NotInstalled { name: String, version: String, others: String },
    #[error(
        "{name} {version} has changed since it was installed: {change}; run `{fix}` to restore it"
    )]
    Drift { name: String, version: String, change: String, fix: String },
    /// Python or pip failed.
    #[error("cannot {step}:\n{said}")]
    Tool { step: String, said: String },
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
}

pub(crate) trait At<T> {
    fn at(self, verb: &'static str, path: &Path) -> Result<T, Error>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, verb: &'static str, path: &Path) -> Result<T, Error> {
        self.map_err(|cause| Error::Io { verb, path: path.into(), cause: cause.into() })
    }
}

macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Error::Refused(format!($($message)*))) };
}
pub(crate) use refuse;
