//! A scanner is put together aside, and swapped in only after its trial.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FlockOperation, RenameFlags, flock, renameat_with};
use sandbox::Host;

use crate::error::{At, Error};
use crate::files::{children, open_to_others};
use crate::inventory::Inventory;
use crate::reading::Reader;
use crate::store::{EMPTY, INVENTORY, Installed};
use crate::trial;

const PREFIX: &str = ".work-";

/// Called last, because preparing a host wipes the environment that pip and cargo need.
pub(crate) type PrepareHost<'a> = &'a dyn Fn() -> Result<Host, String>;

/// A scratch folder on the scanners' file system, and the turn to change them.
pub(crate) struct Work<'a> {
    scratch: tempfile::TempDir,
    root: PathBuf,
    host: PrepareHost<'a>,
    pub(crate) reader: Reader<'a>,
    _turn: File,
}

impl<'a> Work<'a> {
    pub(crate) fn new(
        root: PathBuf,
        host: PrepareHost<'a>,
        reader: Reader<'a>,
        progress: &dyn Fn(&str),
    ) -> Result<Self, Error> {
        let turn = wait_for_turn(&root, progress)?;
        // With the turn taken, any other scratch folder is left from an interrupted run.
        for path in children(&root)? {
            if path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(PREFIX)) {
                let _ = fs::remove_dir_all(path);
            }
        }
        let scratch = tempfile::TempDir::with_prefix_in(PREFIX, &root).at("write to", &root)?;
        fs::create_dir(scratch.path().join("built")).at("write to", &root)?;
        Ok(Self { scratch, root, host, reader, _turn: turn })
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// What will become the scanner's folder.
    pub(crate) fn new_folder(&self) -> PathBuf {
        self.path("new")
    }

    /// For a new folder that holds the lock and the environment.
    pub(crate) fn finish(
        &self,
        scanner: Installed,
        progress: &dyn Fn(&str),
    ) -> Result<Installed, Error> {
        let new = self.new_folder();
        fs::create_dir(new.join(EMPTY)).at("write to", &new)?;
        open_to_others(&new)?;
        let (path, inventory) =
            (new.join(INVENTORY), Inventory::take(&scanner.environment_in(&new))?);
        fs::write(&path, serde_json::to_vec(&inventory).at("write", &path)?).at("write", &path)?;
        scanner.save(&new)?;
        progress("trying it in its box on a marker recipe");
        let staged = Installed { folder: new.clone(), ..scanner.clone() };
        trial::run(
            &(self.host)().map_err(Error::Refused)?,
            self.reader,
            &staged,
            &self.path("decoys"),
        )?;
        swap_in(&new, &scanner.folder)?;
        Ok(scanner)
    }
}

fn wait_for_turn(root: &Path, progress: &dyn Fn(&str)) -> Result<File, Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(root).at("create", root)?;
    let path = root.join(".lock");
    let file = File::create(&path).at("create", &path)?;
    if flock(&file, FlockOperation::NonBlockingLockExclusive).is_err() {
        progress("waiting for another installation");
        rustix::io::retry_on_intr(|| flock(&file, FlockOperation::LockExclusive))
            .at("lock", &path)?;
    }
    Ok(file)
}

fn swap_in(new: &Path, folder: &Path) -> Result<(), Error> {
    if folder.exists() {
        if renameat_with(CWD, new, CWD, folder, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
        // Not every file system can exchange two folders.
        fs::rename(folder, new.with_file_name("old")).at("replace", folder)?;
    }
    fs::rename(new, folder).at("create", folder)
}
