//! Programs in Python and JavaScript that call sandcastle, with the packages of `scripts/check`.

use std::path::{Path, PathBuf};
use std::process::Command;

use verify::rig::{Project, binary};

/// A file that `scripts/check` has put into its cache.
pub(crate) fn cached(path: &str) -> Option<PathBuf> {
    let cache = std::env::var("XDG_CACHE_HOME")
        .unwrap_or_else(|_| std::env::var("HOME").unwrap_or_default() + "/.cache");
    Some(Path::new(&cache).join("sandcastle").join(path)).filter(|it| it.exists())
}

pub(crate) fn command(project: &Project, script: &str) -> Option<Command> {
    let Some((python, modules)) = cached("venv-lint/bin/python").zip(cached("node/node_modules")) else {
        crate::cannot_run("scripts/check installs the clients");
        return None;
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (mut program, mut script) = (python, root.join(script));
    if script.extension().is_some_and(|it| it == "mjs") {
        // Node looks for packages beside the script.
        project.write("client.mjs", std::fs::read(&script).unwrap());
        let _ = std::os::unix::fs::symlink(modules, project.path("node_modules"));
        (program, script) = ("node".into(), "client.mjs".into());
    }
    let path = format!("{}:{}", binary().parent()?.display(), std::env::var("PATH").unwrap());
    let mut command = project.program(program);
    command.arg(script).env("PATH", path).env("PYTHONPATH", root.join("python"));
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    Some(command)
}
