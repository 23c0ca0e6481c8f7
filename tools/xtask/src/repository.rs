//! The checkout's files, and the programs that the chores ask about them.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

/// The top of the checkout around the current folder, or else that folder.
pub fn root() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    Ok(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
}

#[cfg(test)]
pub fn this_checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// What a program prints for `input`. It must succeed.
pub fn run(
    folder: &Path,
    program: &str,
    arguments: &[impl AsRef<OsStr>],
    input: &[u8],
) -> Result<Vec<u8>> {
    let output = attempt(folder, program, arguments, input)?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", said.trim());
    Ok(output.stdout)
}

/// Like [`run`], for a program that may fail.
pub fn attempt(
    folder: &Path,
    program: &str,
    arguments: &[impl AsRef<OsStr>],
    input: &[u8],
) -> Result<Output> {
    let mut child = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {program}; is it installed?"))?;
    let mut stdin = child.stdin.take().context("no pipe to the program")?;
    // On a thread, since a program may fill its output before it has read its input.
    Ok(std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    })?)
}

pub fn git(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    run(root, "git", arguments, &[])
}

/// The parts of `bytes` that are not empty.
pub fn fields(bytes: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    bytes.split(move |&byte| byte == separator).filter(|field| !field.is_empty())
}

/// `path` and all that lies below it, in order. Links below it are listed, not followed.
pub fn walk(path: &Path) -> Result<Vec<PathBuf>> {
    let mut found = vec![path.to_owned()];
    let context = || format!("cannot read {}", path.display());
    if path.metadata().with_context(context)?.is_dir() {
        for entry in path.read_dir().with_context(context)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                found.extend(walk(&entry.path())?);
            } else {
                found.push(entry.path());
            }
        }
    }
    found.sort();
    Ok(found)
}

/// A text file, named from the top of the checkout.
pub struct Source {
    pub path: String,
    pub text: String,
}

/// The files with this extension below `folder`.
pub fn sources(root: &Path, folder: &str, extension: &str) -> Result<Vec<Source>> {
    let read = |path: PathBuf| {
        Ok(Source { text: read(&path)?, path: path.strip_prefix(root)?.display().to_string() })
    };
    let wanted = |path: &PathBuf| path.extension().is_some_and(|found| found == extension);
    walk(&root.join(folder))?.into_iter().filter(wanted).map(read).collect()
}

/// The workspace's Rust files.
pub fn rust_sources(root: &Path) -> Result<Vec<Source>> {
    let folders = ["crates", "pkgbuild", "tools"].map(|folder| sources(root, folder, "rs"));
    Ok(folders.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

pub fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// What git would store for `path`: a file's bytes or a link's target. Anything else has none.
pub fn contents(path: &Path) -> Result<Vec<u8>> {
    let contents = if path.is_symlink() {
        path.read_link().map(|target| target.into_os_string().into_encoded_bytes())
    } else if path.is_file() {
        std::fs::read(path)
    } else {
        Ok(Vec::new())
    };
    contents.with_context(|| format!("cannot read {}", path.display()))
}
