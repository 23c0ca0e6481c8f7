//! Installing from PyPI or a checkout: settle on a lock, and fill an environment from it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{At, Error, refuse};
use crate::files::children;
use crate::install::Request;
use crate::lock::Lock;
use crate::pin::{PKGLINT, check_version};
use crate::program::Program;
use crate::python::{Pip, Python};
use crate::staging::Work;
use crate::store::{self, Installed, LOCK};

pub(crate) fn add(
    request: &Request,
    program: Option<&Program>,
    work: &Work,
    progress: &dyn Fn(&str),
) -> Result<Installed, Error> {
    let name = request.name.as_str();
    let mut lock = request.lock.as_deref().map(|path| Lock::read(path, work.reader)).transpose()?;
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

    let root = work.root();
    let installed = |version: &str| Installed::load(&store::folder(root, name, version)).ok();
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
        let its_lock = Lock::read(&earlier.lock, work.reader)?;
        let built = Lock::of_wheels(&work.path("built"))?;
        if lock.as_ref().is_none_or(|lock| *lock == its_lock)
            && (checkout.is_none() || shares_wheel(&its_lock, &built, name))
        {
            match earlier.change() {
                None if earlier.program()?.as_ref() == program => {
                    progress(&format!("{name} {version} is already installed"));
                    return Ok(earlier);
                }
                None => progress(&format!("applying [scanners.{name}]")),
                Some(change) => {
                    progress(&format!("restoring {name} {version} from its lock: {change}"))
                }
            }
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
    let folder = store::folder(root, name, &version);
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
    fill(&work.new_folder(), &scanner, &lock, &pip, &wheels)?;
    if let Some(program) = program {
        program.save(&scanner.environment_in(&work.new_folder()))?;
    }
    work.finish(scanner, progress)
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
    pip.install(&folder.join(LOCK), wheels, &environment)?;
    if !environment.join("lib").is_dir() {
        refuse!("pip installed elsewhere; take `target`, `prefix` and `root` out of its settings");
    }
    // A box gets no program but Python, and pkglint's wheel is its program.
    for script in children(&environment.join("bin"))? {
        if !script.ends_with("python") && !script.ends_with(PKGLINT) {
            fs::remove_file(&script).at("remove", &script)?;
        }
    }
    scanner.python.compile(&environment.join("lib"))
}
