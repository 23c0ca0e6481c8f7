//! Installing: settle on a lock, fill an environment from it aside, and swap that in.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, FlockOperation, RenameFlags, flock, renameat_with};

use crate::error::{At, Error, refuse};
use crate::files::{children, open_to_others};
use crate::inventory::Inventory;
use crate::lock::Lock;
use crate::pin::{check_name, check_version};
use crate::python::{Pip, Python};
use crate::store::{self, EMPTY, INVENTORY, Installed, LOCK};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub name: String,
    /// May be left to `path` or `lock`; otherwise it must agree with them.
    pub version: Option<String>,
    /// A checkout to build, in place of a release.
    pub path: Option<PathBuf>,
    pub lock: Option<PathBuf>,
    pub python: Option<PathBuf>,
}

/// Installs a scanner, unless the same one is there and intact. Another of that version is replaced.
pub fn add(
    data_dir: &Path,
    request: &Request,
    progress: &dyn Fn(&str),
) -> Result<Installed, Error> {
    let name = request.name.as_str();
    check_name(name)?;
    let mut lock = request.lock.as_deref().map(Lock::read).transpose()?;
    let mut version = request.version.clone();
    if let Some(lock) = &lock {
        version = Some(version_in(lock, "the lock", name, version.as_deref())?);
    }
    let checkout = request.path.as_deref().map(checkout).transpose()?;
    if let Some(version) = &version {
        check_version(name, version)?;
    } else if checkout.is_none() {
        refuse!("say which {name} to install: `{name}==VERSION`, --lock FILE or --path DIR");
    }
    let wanted_python = request.python.as_deref().map(|it| Python::choose(Some(it))).transpose()?;

    let root = store::root(data_dir)?;
    let _turn = wait_for_turn(&root, progress)?;
    let work = Work::new(&root)?;
    let installed = |version: &str| Installed::load(&store::folder(&root, name, version)).ok();
    let python_for = |version: Option<&str>| {
        let earlier = || Python::choose(Some(&installed(version?)?.python.binary)).ok();
        wanted_python.clone().or_else(earlier).map_or_else(|| Python::choose(None), Ok)
    };
    let mut python = python_for(version.as_deref())?;

    let mut pip = None;
    let mut wanted = None;
    if let Some(checkout) = &checkout {
        progress(&format!("building {}", checkout.display()));
        let builder = python.make_pip(&work.path("builder"))?;
        builder.build(checkout, &work.path("built"))?;
        let built = Lock::of_wheels(&work.path("built"))?;
        version = Some(version_in(&built, "the checkout", name, version.as_deref())?);
        if lock.as_ref().is_some_and(|lock| !shares_wheel(lock, &built, name)) {
            refuse!("{} no longer builds the wheel that the lock names", checkout.display());
        }
        wanted = children(&work.path("built"))?.pop();
        // Only the build tells which version a checkout replaces.
        let built_with = std::mem::replace(&mut python, python_for(version.as_deref())?);
        pip = (built_with == python).then_some(builder);
    }
    let version = version.unwrap_or_default();
    check_version(name, &version)?.inspect(|warning| progress(warning));

    let same = |it: &Installed| it.path == checkout && it.python.binary == python.binary;
    if let Some(earlier) = installed(&version).filter(|it| same(it) && it.lock_is_intact()) {
        let its_lock = Lock::read(&earlier.lock)?;
        let built = Lock::of_wheels(&work.path("built"))?;
        if lock.as_ref().is_none_or(|lock| *lock == its_lock)
            && (checkout.is_none() || shares_wheel(&its_lock, &built, name))
        {
            let Some(change) = earlier.change() else {
                progress(&format!("{name} {version} is already installed"));
                return Ok(earlier);
            };
            progress(&format!("restoring {name} {version} from its lock: {change}"));
            lock = Some(its_lock);
        }
    }

    let pip = pip.map_or_else(|| python.make_pip(&work.path("pip")), Ok)?;
    let (lock, wheels) = match lock {
        Some(lock) => (lock, work.path("built")),
        None => {
            progress(&format!("downloading {name} {version} and its dependencies"));
            let wanted = wanted.unwrap_or_else(|| format!("{name}=={version}").into());
            pip.resolve(&wanted, &work.path("wheels"))?;
            (Lock::of_wheels(&work.path("wheels"))?, work.path("wheels"))
        }
    };
    version_in(&lock, "the download", name, Some(&version))?;

    progress(&format!("installing {} packages for Python {}", lock.0.len(), python.version));
    let folder = store::folder(&root, name, &version);
    let scanner = Installed {
        name: name.into(),
        version,
        source: if checkout.is_some() { "local-path" } else { "pypi" }.into(),
        path: checkout,
        python_version: python.version.clone(),
        lock_sha256: lock.sha256(),
        lock: folder.join(LOCK),
        folder,
        python,
    };
    fill(&work.path("new"), &scanner, &lock, &pip, &wheels)?;
    swap_in(&work.path("new"), &scanner.folder)?;
    Ok(scanner)
}

fn checkout(path: &Path) -> Result<PathBuf, Error> {
    let path = path.canonicalize().at("open", path)?;
    if !["pyproject.toml", "setup.py"].iter().any(|file| path.join(file).is_file()) {
        refuse!("{} has no pyproject.toml; give --path the top of a checkout", path.display());
    }
    Ok(path)
}

fn version_in(lock: &Lock, what: &str, name: &str, asked: Option<&str>) -> Result<String, Error> {
    let Some(pinned) = lock.0.get(name) else { refuse!("{what} does not hold {name}") };
    if let Some(asked) = asked.filter(|asked| *asked != pinned.version) {
        refuse!("{what} holds {name} {0}, not {asked}; ask for `{name}=={0}`", pinned.version);
    }
    Ok(pinned.version.clone())
}

fn shares_wheel(one: &Lock, other: &Lock, name: &str) -> bool {
    one.0.get(name).zip(other.0.get(name)).is_some_and(|(a, b)| !a.hashes.is_disjoint(&b.hashes))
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

/// A scratch folder on the scanners' file system.
struct Work(tempfile::TempDir);

impl Work {
    const PREFIX: &str = ".work-";

    /// The caller has the turn, so any other scratch folder is left from an interrupted run.
    fn new(root: &Path) -> Result<Self, Error> {
        for path in children(root)? {
            if path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(Self::PREFIX)) {
                let _ = fs::remove_dir_all(path);
            }
        }
        let work =
            Self(tempfile::TempDir::with_prefix_in(Self::PREFIX, root).at("write to", root)?);
        fs::create_dir(work.path("built")).at("write to", root)?;
        Ok(work)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

fn fill(
    folder: &Path,
    scanner: &Installed,
    lock: &Lock,
    pip: &Pip,
    wheels: &Path,
) -> Result<(), Error> {
    let environment = scanner.environment_in(folder);
    scanner.python.make_bare_environment(&environment)?;
    fs::write(folder.join(LOCK), lock.to_string()).at("write to", folder)?;
    fs::create_dir(folder.join(EMPTY)).at("write to", folder)?;
    pip.install(&folder.join(LOCK), wheels, &environment)?;
    if !environment.join("lib").is_dir() {
        refuse!("pip installed elsewhere; take `target`, `prefix` and `root` out of its settings");
    }
    // A box gets no program but Python.
    for script in children(&environment.join("bin"))? {
        if !script.ends_with("python") {
            fs::remove_file(&script).at("remove", &script)?;
        }
    }
    scanner.python.compile(&environment.join("lib"))?;
    open_to_others(folder)?;
    let path = folder.join(INVENTORY);
    let inventory = serde_json::to_vec(&Inventory::take(&environment)?).at("write", &path)?;
    fs::write(&path, inventory).at("write", &path)?;
    scanner.save(folder)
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
