//! Where a campaign lies. This is found without opening any of its files.

use std::path::{Path, PathBuf};

use untrusted::path::confine;

use super::folder::Folder;
use super::load::locate;
use super::yaml::is_plain;
use super::{Campaign, Error, git};

pub struct Place(Folder);

impl Place {
    /// `dir` may also be the path of a `campaign.yml`.
    pub fn of(dir: &Path) -> Result<Self, Error> {
        locate(dir).map(Self)
    }

    pub fn folder(&self) -> &Path {
        &self.0.path
    }

    /// All that loading the campaign needs to see.
    pub fn visible(&self) -> Vec<PathBuf> {
        let root = &self.0.root;
        match root.parent() {
            Some(_) => vec![root.clone()],
            None => ["campaigns", "defaults"].map(|name| root.join(name)).into(),
        }
    }

    /// Takes the campaign that another process loaded from here, unless it names another place.
    pub fn admit(&self, campaign: Campaign) -> Option<Campaign> {
        let Folder { path, root } = &self.0;
        let is_inside = |path: &Path| confine(root, path).is_ok_and(|real| self.0.may_read(&real));
        let environment = &campaign.environment;
        let iocs = environment.ioc_baseline.iter().flat_map(|folder| {
            ["", "manifest.json", "iocs.jsonl"].map(|name| folder.path.join(name))
        });
        let mut files = environment.db_snapshot.iter().map(|file| file.path.clone()).chain(iocs);
        let is_confined = (&campaign.folder, &campaign.root) == (path, root)
            && is_plain(&campaign.name, "._-")
            && files.all(|file| file.is_absolute() && is_inside(&file));
        // The checkout may begin above the root, where the other process cannot look.
        is_confined.then(|| Campaign { commit: git::head(path), ..campaign })
    }
}
