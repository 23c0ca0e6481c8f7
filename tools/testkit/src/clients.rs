//! Programs in Python and JavaScript that call sandcastle, with the packages of `scripts/check`.

use std::path::{Path, PathBuf};
use std::process::Command;

use verify::rig::{Project, binary};

/// A file that `scripts/check` has put into its cache.
pub fn cached(path: &str) -> Option<PathBuf> {
    let cache = std::env::var("XDG_CACHE_HOME")
        .unwrap_or_else(|_| std::env::var("HOME").unwrap_or_default() + "/.cache");
    Some(Path::new(&cache).join("sandcastle").join(path)).filter(|it| it.exists())
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Puts sandcastle, its package and a Python with the clients on a command's paths.
pub fn with_clients(command: &mut Command) -> Option<()> {
    let Some(tools) = cached("venv-lint/bin").filter(|_| cached("node/complete").is_some()) else {
        crate::cannot_run("scripts/check installs the clients");
        return None;
    };
    let (own, rest) = (binary().with_file_name(""), std::env::var("PATH").unwrap());
    command.env("PATH", format!("{}:{}:{rest}", own.display(), tools.display()));
    command.env("PYTHONPATH", repository().join("python")).env("PYTHONDONTWRITEBYTECODE", "1");
    Some(())
}

pub(crate) fn command(project: &Project, script: &str) -> Option<Command> {
    let (mut program, mut script) = ("python3", repository().join(script));
    if script.extension().is_some_and(|it| it == "mjs") {
        // Node looks for packages beside the script.
        project.write("client.mjs", std::fs::read(&script).unwrap());
        let modules = cached("node/node_modules").unwrap_or_default();
        let _ = std::os::unix::fs::symlink(modules, project.path("node_modules"));
        (program, script) = ("node", "client.mjs".into());
    }
    let mut command = project.program(program);
    with_clients(command.arg(script)).map(|()| command)
}
