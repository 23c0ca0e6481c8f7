//! The chores that read a git repository, run as a user runs them, in a scratch one.

#![cfg(test)]

mod private_names;
mod secrets;

use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const XTASK: &str = env!("CARGO_BIN_EXE_xtask");

/// A folder that holds a repository, `repo`, and has room beside it.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("README.md", "A project.\n");
        scratch.git(&["init", "--quiet"]);
        scratch.git(&["config", "user.name", "Tester"]);
        scratch.git(&["config", "user.email", "tester@example.org"]);
        scratch.commit("Begin");
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("repo").join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Without the caller's environment, in which `GIT_DIR` could name the real repository.
    fn run(&self, program: &str, arguments: &[&str]) -> Output {
        let path = format!("{}:{}", self.path("../bin").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.env_clear().env("PATH", path).env("GIT_CONFIG_NOSYSTEM", "1");
        command.current_dir(self.path("")).args(arguments).output().unwrap()
    }

    fn git(&self, arguments: &[&str]) {
        let output = self.run("git", arguments);
        assert!(output.status.success(), "{output:?}");
    }

    fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }

    /// The status, and what was said.
    fn xtask(&self, arguments: &[&str]) -> (i32, String) {
        let output = self.run(XTASK, arguments);
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }
}
