//! Finding the ordinary updates in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use campaign::questions::Corpus;
use config::units::MIB;
use config::{BoxSettings, Config};
use sandbox::Mount;
use supervisor::Plan;

use super::super::read::Request;
use crate::args::questions::Extent;

const MOST_BYTES: usize = 256 << 20;
const DEEPEST: usize = 8;

pub fn corpus(config: &Config, folder: &Path, extent: &Extent, plan: &mut Plan) -> Result<Corpus> {
    let count = |number: Option<u32>| number.map_or(usize::MAX, |number| number as usize);
    let place = folder.display();
    let real = folder.canonicalize().with_context(|| format!("cannot open {place}"))?;
    if real.join(".git").is_file() {
        bail!(
            "{place} is a linked work tree or a submodule; name the repository that it belongs to"
        );
    }
    let is_git =
        |folder: &PathBuf| folder.join("HEAD").is_file() && folder.join("objects").is_dir();
    let Some(git_folder) = [real.join(".git"), real.clone()].into_iter().find(is_git) else {
        ensure!(
            extent.per_commit.is_none(),
            "--per-commit is for a git repository, and {place} is not the top of one"
        );
        let request = Request::Diffs { top: real.clone(), limit: count(extent.limit) };
        return supervisor::reader::ask(config, &[real], &request).map(Corpus::Diffs);
    };

    let git =
        [history::GIT, "/usr/local/bin/git"].into_iter().find(|path| Path::new(path).exists());
    let settings = BoxSettings { memory: 2048 * MIB, pids: 16, ..BoxSettings::default() };
    let mut spec = supervisor::own_program(history::ARGUMENT, settings)?;
    spec.mounts.push(Mount::new(
        git.context("reading a history takes /usr/bin/git; install git")?,
        history::GIT,
    ));
    spec.mounts.push(Mount::new(
        config.check_mount(&git_folder).map_err(|cause| anyhow!(cause))?,
        history::MOUNT,
    ));
    plan.boxes.insert(history::ARGUMENT.into(), spec);
    let name =
        real.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".git").into();
    Ok(Corpus::Git { name, limit: count(extent.limit), per_commit: count(extent.per_commit) })
}

/// In the reader: each file's name, and its text or why it has none.
pub fn diffs(top: &Path, limit: usize) -> Result<Vec<(String, Result<String, String>)>> {
    let (mut folders, mut paths) = (vec![(top.to_owned(), 0)], Vec::new());
    while let Some((folder, depth)) = folders.pop() {
        for entry in
            folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?
        {
            let entry = entry?;
            let (path, is_folder) = (entry.path(), entry.file_type()?.is_dir());
            let is_diff = path
                .extension()
                .is_some_and(|end| ["diff", "patch"].iter().any(|it| end.eq_ignore_ascii_case(it)));
            // Editors and archivers leave hidden files with the same endings.
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if is_folder {
                ensure!(depth < DEEPEST, "{} is more than {DEEPEST} folders deep", path.display());
                folders.push((path, depth + 1));
            } else if is_diff {
                paths.push(path);
            }
        }
    }
    ensure!(
        !paths.is_empty(),
        "{} is not the top of a git repository, and holds no *.diff or *.patch file",
        top.display()
    );
    paths.sort();
    let (mut files, mut bytes) = (Vec::new(), 0);
    for path in paths.into_iter().take(limit) {
        let read = || {
            let real = untrusted::path::confine(top, &path)?;
            ensure!(real.is_file(), "it is not a regular file");
            Ok(untrusted::read::text_file(&real, recipe::MAX_DIFF as u64)?)
        };
        let text = read().map_err(|error| error.to_string());
        bytes += text.as_ref().map_or(0, String::len);
        ensure!(bytes <= MOST_BYTES, "the diffs come to more than 256 MiB; pass --limit");
        files.push((path.strip_prefix(top)?.display().to_string(), text));
    }
    Ok(files)
}
