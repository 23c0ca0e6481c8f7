//! Finding the ordinary updates in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use campaign::questions::Corpus;
use config::units::MIB;
use config::{BoxSettings, Config};
use sandbox::Mount;
use supervisor::Plan;

use super::super::read::Request;

pub struct Extent {
    pub limit: Option<u32>,
    pub per_commit: Option<u32>,
}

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

    let git = [campaign::history::GIT, "/usr/local/bin/git"]
        .into_iter()
        .find(|path| Path::new(path).exists());
    let settings = BoxSettings { memory: 2048 * MIB, pids: 16, ..BoxSettings::default() };
    let mut spec = supervisor::own_program(campaign::history::ARGUMENT, settings)?;
    spec.mounts.push(Mount::new(
        git.context("reading a history takes /usr/bin/git; install git")?,
        campaign::history::GIT,
    ));
    spec.mounts.push(Mount::new(
        config.check_mount(&git_folder).map_err(|cause| anyhow!(cause))?,
        campaign::history::MOUNT,
    ));
    plan.boxes.insert(campaign::history::ARGUMENT.into(), spec);
    let name =
        real.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".git").into();
    Ok(Corpus::Git { name, limit: count(extent.limit), per_commit: count(extent.per_commit) })
}
