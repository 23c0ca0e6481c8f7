//! Finding a Python, and running it and pip on the machine.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::error::{At, Error, refuse};
use crate::pin::release;

const PROBE: &str = include_str!("../adapter/probe.py");
const OLDEST: [u64; 2] = [3, 11];
const CANDIDATES: [&str; 6] =
    ["/usr/bin/python3", "python3", "python3.14", "python3.13", "python3.12", "python3.11"];
/// 1980, the earliest date in a zip file: a wheel built twice then has one hash.
const BUILD_DATE: &str = "315532800";
const LINES_QUOTED: usize = 15;

/// An interpreter, and the files that it needs in a box.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Python {
    pub(crate) version: String,
    pub(crate) binary: PathBuf,
    pub(crate) stdlib: PathBuf,
    pub(crate) libraries: Vec<PathBuf>,
}

impl Python {
    pub(crate) fn choose(wanted: Option<&Path>) -> Result<Self, Error> {
        let candidates = wanted.map_or(CANDIDATES.map(Path::new).into(), |wanted| vec![wanted]);
        let mut faults = String::new();
        for candidate in candidates {
            match Self::probe(candidate) {
                Ok(python) => return Ok(python),
                Err(Error::Io { .. }) if wanted.is_none() => {}
                Err(fault) => faults += &format!("\n  {fault}"),
            }
        }
        refuse!(
            "a scanner needs Python 3.11 or later; install one, or name it with --python{faults}"
        )
    }

    fn probe(program: &Path) -> Result<Self, Error> {
        let shown = program.display();
        // The working folder must not supply modules, and a Python too old for -I must answer.
        let ask = |code: &str| {
            let code = format!("import sys; sys.path[:] = filter(None, sys.path)\n{code}");
            run(Command::new(program).args(["-E", "-s", "-c", &code]), "start it").map_err(
                |error| match error {
                    Error::Tool { said, .. } => {
                        Error::Refused(format!("{shown}: {}", said.lines().last().unwrap_or("")))
                    }
                    other => other,
                },
            )
        };
        let version = ask("import platform; print(platform.python_version())")?;
        if release(version.trim())[..] < OLDEST[..] {
            refuse!("{shown} is version {:?}", version.trim());
        }
        if ask("import ensurepip, venv").is_err() {
            refuse!("{shown} lacks venv; on Debian and Ubuntu, run `apt install python3-venv`");
        }
        let Ok(python) = untrusted::json::read::<Self>(ask(PROBE)?.as_bytes()) else {
            refuse!("{shown} does not answer like Python");
        };
        if let Some(closed) = python.files().find(|path| !sandbox::is_readable_by_others(path)) {
            refuse!("a box cannot read {}; run `chmod -R o+rX` on that Python", closed.display());
        }
        Ok(python)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.binary, &self.stdlib].into_iter().chain(&self.libraries)
    }

    /// Makes a virtual environment with no pip and no scripts, which works wherever it is mounted.
    pub(crate) fn make_bare_environment(&self, folder: &Path) -> Result<(), Error> {
        let home = self.binary.parent().unwrap_or(&self.binary).display();
        let settings = format!("home = {home}\ninclude-system-site-packages = false\n");
        fs::create_dir_all(folder.join("bin"))
            .and_then(|()| symlink(&self.binary, folder.join("bin/python")))
            .and_then(|()| fs::write(folder.join("pyvenv.cfg"), settings))
            .at("create", folder)
    }

    pub(crate) fn make_pip(&self, folder: &Path) -> Result<Pip, Error> {
        run(Command::new(&self.binary).args(["-I", "-m", "venv"]).arg(folder), "set up pip")?;
        Ok(Pip(folder.join("bin/python")))
    }

    /// Compiled files that ignore dates stay valid in a copy of the folder.
    pub(crate) fn compile(&self, folder: &Path) -> Result<(), Error> {
        let mut command = Command::new(&self.binary);
        command.args(["-I", "-m", "compileall", "-q", "-j0", "--invalidation-mode=unchecked-hash"]);
        run(command.arg(folder), "compile the scanner").map(drop)
    }
}

/// A pip of its own, which follows the user's pip configuration.
pub(crate) struct Pip(PathBuf);

impl Pip {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command.args(["-I", "-m", "pip", "--disable-pip-version-check", "--no-input", "--quiet"]);
        command.env_remove("PYTHONPATH").env_remove("PYTHONHOME");
        command
    }

    pub(crate) fn build(&self, checkout: &Path, into: &Path) -> Result<(), Error> {
        let mut command = self.command();
        command.args(["wheel", "--no-deps", "--wheel-dir"]).args([into, checkout]);
        command.env("SOURCE_DATE_EPOCH", BUILD_DATE);
        run(&mut command, &format!("build a wheel from {}", checkout.display())).map(drop)
    }

    /// Fetches a pin or a wheel, with all its dependencies.
    pub(crate) fn resolve(&self, wanted: &Path, into: &Path) -> Result<(), Error> {
        let mut command = self.command();
        command.args(["download", "--only-binary=:all:", "--dest"]).args([into, wanted]);
        run(&mut command, &format!("download {}", wanted.display())).map(drop)
    }

    /// Installs what the lock names, from `wheels` or else from the index.
    pub(crate) fn install(&self, lock: &Path, wheels: &Path, into: &Path) -> Result<(), Error> {
        let install = |offline: &[&str]| {
            let mut command = self.command();
            command.arg("--python").arg(into.join("bin/python"));
            command.args(["install", "--require-hashes", "--only-binary=:all:", "--no-compile"]);
            command.arg("--no-user").args(offline).arg("--find-links").arg(wheels);
            let step = "install from the lock, whose wheels may be for another Python or platform";
            run(command.arg("--requirement").arg(lock), step).map(drop)
        };
        install(&["--no-index"]).or_else(|_| install(&[]))
    }
}

pub(crate) fn run(command: &mut Command, step: &str) -> Result<String, Error> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.at("start", Path::new(command.get_program()))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        return Ok(stdout.into());
    }
    let all = format!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    let lines: Vec<_> = all.lines().filter(|line| !line.trim().is_empty()).collect();
    let said = match lines.len() {
        0 => output.status.to_string(),
        count => lines[count.saturating_sub(LINES_QUOTED)..].join("\n"),
    };
    Err(Error::Tool { step: step.into(), said })
}
