//! How a scanner other than TrustSight is called, and what counts as flagged.

use std::fs;
use std::path::{Path, PathBuf};

use config::{Config, Scanner};
use serde::{Deserialize, Serialize};

use crate::error::{At, Error, refuse};
use crate::pin::{AUR_SCAN, PKGLINT, TRUSTSIGHT};
use crate::store::Installed;

/// In the environment, so that the inventory covers it.
const FILE: &str = "program.json";
const SARIF: &str = "sarif";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) format: String,
    pub(crate) command: Vec<String>,
    /// Where the box shows each copy that [`copy_of`] names.
    pub(crate) mounts: Vec<PathBuf>,
    pub(crate) flag_at: String,
    pub(crate) reads_companions: bool,
}

pub(crate) fn copy_of(environment: &Path, mount: usize) -> PathBuf {
    environment.join(format!("mounts/{mount}"))
}

impl Program {
    /// `None` for TrustSight, which is called through its API.
    pub(crate) fn of(name: &str, config: &Config) -> Result<Option<Self>, Error> {
        let table = config.scanners.get(name);
        let flag_at = |usual: &str| table.and_then(|it| it.flag_at.clone()).unwrap_or(usual.into());
        let built_in = |arguments: &str, usual| Self {
            format: name.into(),
            command: format!("/scanner/bin/{name} {arguments}")
                .split(' ')
                .map(Into::into)
                .collect(),
            mounts: Vec::new(),
            flag_at: flag_at(usual),
            reads_companions: true,
        };
        Ok(Some(match (name, table) {
            (TRUSTSIGHT, _) => return Ok(None),
            (PKGLINT, _) => {
                built_in("--format json --no-inline-ignores --fail-on never {dir}", "error")
            }
            (AUR_SCAN, _) => built_in("scan {dir} -f json -q", "critical"),
            (_, Some(table)) => Self::configured(table, flag_at("error")),
            (_, None) => refuse!(
                "there is no scanner named {name:?}; name {TRUSTSIGHT}, {PKGLINT} or {AUR_SCAN}, \
                 or describe it under [scanners.{name}] in your configuration"
            ),
        }))
    }

    fn configured(table: &Scanner, flag_at: String) -> Self {
        let Scanner { mut command, mut mounts, reads_companions, .. } = table.clone();
        if let Some(first) = command.first_mut() {
            if first == Scanner::PYTHON {
                *first = "/scanner/bin/python".into();
            } else if !mounts.iter().any(|mount| Path::new(first).starts_with(mount)) {
                mounts.push(first.as_str().into());
            }
        }
        Self { format: SARIF.into(), command, mounts, flag_at, reads_companions }
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.format != SARIF
    }

    pub(crate) fn save(&self, environment: &Path) -> Result<(), Error> {
        let path = environment.join(FILE);
        fs::write(&path, serde_json::to_vec_pretty(self).at("write", &path)?).at("write", &path)
    }
}

impl Installed {
    pub(crate) fn program(&self) -> Result<Option<Program>, Error> {
        if self.name == TRUSTSIGHT {
            return Ok(None);
        }
        let path = self.environment_in(&self.folder).join(FILE);
        untrusted::json::read_rounded(&fs::read(&path).at("read", &path)?)
            .at("read", &path)
            .map(Some)
    }

    /// Refuses a scanner whose table says something else now than when it was added.
    pub fn check_settings(&self, config: &Config) -> Result<(), Error> {
        if self.program()? == Program::of(&self.name, config)? {
            return Ok(());
        }
        refuse!(
            "[scanners.{0}] has changed since {0} {1} was added; run `{2}` to apply it",
            self.name,
            self.version,
            crate::store::add_command(&self.name, &self.version, self.path.as_deref())
        )
    }
}
