//! `scanner add`: which way a scanner is installed.

use std::path::PathBuf;

use config::Config;

use crate::error::Error;
use crate::pin::PKGLINT;
use crate::program::Program;
use crate::reading::Reader;
use crate::staging::{PrepareHost, Work};
use crate::store::{self, Installed};
use crate::{copied, wheels};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub name: String,
    /// May be left to `path` or `lock`; otherwise it must agree with them.
    pub version: Option<String>,
    /// In place of a release: TrustSight's checkout, or another built-in scanner's binary.
    pub path: Option<PathBuf>,
    pub lock: Option<PathBuf>,
    pub python: Option<PathBuf>,
}

/// Installs a scanner, unless the same one is there and intact. Another of that version is replaced.
pub fn add(
    config: &Config,
    host: PrepareHost<'_>,
    reader: Reader<'_>,
    request: &Request,
    progress: &dyn Fn(&str),
) -> Result<Installed, Error> {
    let program = Program::of(&request.name, config)?;
    let work = Work::new(store::root(&config.data_dir)?, host, reader, progress)?;
    match &program {
        Some(program) if request.name != PKGLINT || request.path.is_some() => {
            copied::add(config, request, program, &work, progress)
        }
        _ => wheels::add(request, program.as_ref(), &work, progress),
    }
}
