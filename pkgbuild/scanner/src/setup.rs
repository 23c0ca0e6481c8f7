//! The box in which a scanner runs.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use config::BoxSettings;
use sandbox::{Mount, Spec, System};
use serde_json::{Value, json};

use crate::covers::{Covers, Needs, system_trees};
use crate::error::{At, Error, refuse};
use crate::files::{children, hash_file, is_sha256};
use crate::pin::TRUSTSIGHT;
use crate::program::copy_of;
use crate::store::{EMPTY, Installed};

const TRUSTSIGHT_ADAPTER: &str =
    concat!(include_str!("../adapter/wire.py"), include_str!("../adapter/trustsight_adapter.py"));
const COMMAND_ADAPTER: &str = concat!(
    include_str!("../adapter/wire.py"),
    include_str!("../adapter/formats.py"),
    include_str!("../adapter/command_adapter.py")
);
const MIB: u64 = 1 << 20;
/// What [`System::Libraries`] shows already.
const SYSTEM: [&str; 3] = ["/usr/lib", "/usr/lib64", "/usr/local/lib"];
const SEED_ENDINGS: [&str; 4] = [".tar.gz", ".tgz", ".db.gz", ".db"];

/// What the scanner's database holds before the first analysis.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Db {
    #[default]
    Cold,
    /// The seed with this hash, from [`Installed::seeds`] or from the scanner's own package.
    Seeded { sha256: String },
    /// A copy of a scanner's SQLite database.
    Snapshot(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub db: Db,
    /// A folder with `manifest.json` and `iocs.jsonl`.
    pub ioc_baseline: Option<PathBuf>,
    /// Whether each analysis is recorded, and so seen by the later ones in the same box.
    pub accumulate: bool,
    /// A name such as `Europe/Paris`; empty for UTC.
    pub timezone: String,
    /// Empty for `C.UTF-8`.
    pub locale: String,
}

impl Installed {
    /// A box that runs the adapter. Its `time` and `output` are meant for one answer, and are for
    /// the holder of the pipes to enforce. Files that a box could not read are copied for it.
    pub fn spec(&self, setup: &Setup) -> Result<Spec, Error> {
        self.spec_for(setup, false)
    }

    pub(crate) fn spec_for(&self, setup: &Setup, trial: bool) -> Result<Spec, Error> {
        let mut mounts = self.own_files();
        let (adapter, (options, database_size)) = match self.program()? {
            None => (TRUSTSIGHT_ADAPTER, self.database(setup, &mut mounts)?),
            Some(program) => {
                let environment = self.environment_in(&self.folder);
                let copies = program.mounts.iter().enumerate();
                mounts
                    .extend(copies.map(|(index, at)| Mount::new(copy_of(&environment, index), at)));
                let levels = config::Scanner::levels(&self.name);
                let options = json!({ "program": program, "levels": levels, "version": self.version, "trial": trial });
                (COMMAND_ADAPTER, (options, 0))
            }
        };
        let timezone = match setup.timezone.as_str() {
            "" | "UTC" => "UTC0",
            name => {
                mounts.push(zone(name)?);
                name
            }
        };
        let locale = if setup.locale.is_empty() { "C.UTF-8" } else { &setup.locale };
        if !locale.chars().all(|c| c.is_ascii_alphanumeric() || "_-.@".contains(c)) {
            refuse!("{locale:?} is not a locale; write it like en_US.UTF-8");
        }

        mounts.extend(self.covers(&mounts)?);

        // Room for the pristine database, the working one and an accumulated one.
        let tmp = 256 * MIB + 3 * database_size;
        let settings = BoxSettings {
            // TrustSight gives its worker 512 MiB.
            memory: 1024 * MIB + tmp,
            // Go and Tokio start a thread for each core that they see.
            pids: if self.name == TRUSTSIGHT { 32 } else { 512 },
            cpus: 2.0,
            time: Duration::from_secs(60),
            tmp,
            output: 32 * MIB,
        };
        let argv = ["/scanner/bin/python", "-sPB", "-Xutf8", "-c", adapter, &options.to_string()];
        let env = [
            ("TRUSTSIGHT_OFFLINE", "1"),
            // The order of a set must not reach a report.
            ("PYTHONHASHSEED", "0"),
            // pygit2 cannot be imported without a folder of certificates, even one that has none.
            ("SSL_CERT_DIR", "/scanner"),
            ("TZ", timezone),
            ("LC_ALL", locale),
        ];
        Ok(Spec {
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            system: System::Libraries,
            mounts,
            ..Spec::new(argv, settings)
        })
    }

    /// The options of TrustSight's adapter, and the size that its database may reach.
    fn database(&self, setup: &Setup, mounts: &mut Vec<Mount>) -> Result<(Value, u64), Error> {
        let (mut seed, mut snapshot, mut database_size) = (None, None, 0);
        match &setup.db {
            Db::Cold => {}
            Db::Seeded { sha256 } => {
                let hex = sha256.strip_prefix("sha256:").unwrap_or(sha256);
                if !is_sha256(hex) {
                    refuse!("seed_sha256 is {sha256:?}; it must be 64 hexadecimal digits");
                }
                for file in children(&self.seeds())? {
                    let name = file.file_name().unwrap_or_default().to_string_lossy();
                    if SEED_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                        mounts.push(self.input(&file, &format!("seeds/{name}"))?);
                        // Seeds are compressed, and grow again by their indexes.
                        database_size = database_size.max(16 * size(&file));
                    }
                }
                seed = Some(json!({ "sha256": hex.to_ascii_lowercase(), "from": self.seeds() }));
            }
            Db::Snapshot(file) => {
                let mut log = file.clone().into_os_string();
                log.push("-wal");
                if size(log.as_ref()) > 0 {
                    refuse!(
                        "part of {0} is still in its -wal file; make a whole copy with \
                         `sqlite3 {0} '.backup snapshot.db'`",
                        file.display()
                    );
                }
                mounts.push(self.input(file, "snapshot.db")?);
                (snapshot, database_size) = (Some("/input/snapshot.db"), size(file));
            }
        }
        if let Some(folder) = &setup.ioc_baseline {
            for name in ["manifest.json", "iocs.jsonl"] {
                let file = folder.join(name);
                if !file.is_file() {
                    refuse!(
                        "{} is no IOC baseline: that is a folder with manifest.json and iocs.jsonl",
                        folder.display()
                    );
                }
                mounts.push(self.input(&file, &format!("iocs/{name}"))?);
                database_size += 4 * size(&file);
            }
        }
        let options = json!({
            "seed": seed,
            "snapshot": snapshot,
            "iocs": setup.ioc_baseline.as_ref().map(|_| "/input/iocs"),
            "accumulate": setup.accumulate,
        });
        Ok((options, database_size))
    }

    /// Where the operator puts seed files. TrustSight's releases hold none: it downloads them.
    pub fn seeds(&self) -> PathBuf {
        self.folder.with_file_name("seeds")
    }

    fn own_files(&self) -> Vec<Mount> {
        let hidden = |path: &&PathBuf| !SYSTEM.iter().any(|shown| path.starts_with(shown));
        let mut mounts: Vec<_> = self.python.files().filter(hidden).map(Mount::in_place).collect();
        // Outside Debian, whatever else the operator has installed lies within the standard library.
        let others = self.python.stdlib.join("site-packages");
        if others.is_dir() {
            mounts.push(Mount::new(self.folder.join(EMPTY), others));
        }
        mounts.push(Mount::new(self.environment_in(&self.folder), "/scanner"));
        mounts
    }

    /// Empty files and folders, over every program that the box would show and does not need.
    fn covers(&self, mounts: &[Mount]) -> Result<Vec<Mount>, Error> {
        let paths = self.python.files().chain(mounts.iter().map(|mount| &mount.target));
        let needs = Needs { stdlib: &self.python.stdlib, paths: paths.map(|it| &**it).collect() };
        let mut covers = Covers::default();
        system_trees().for_each(|tree| covers.add(tree, &needs));
        covers.add(needs.stdlib, &needs);
        let copies = self.folder.with_file_name("copies");
        let empty = copies.join(EMPTY);
        if !empty.exists() {
            copy_for_others("/dev/null".as_ref(), &copies, &empty).at("write", &empty)?;
        }
        let folders = covers.folders.into_iter().map(|it| Mount::new(self.folder.join(EMPTY), it));
        Ok(folders.chain(covers.files.into_iter().map(|it| Mount::new(&empty, it))).collect())
    }

    fn input(&self, file: &Path, name: &str) -> Result<Mount, Error> {
        let mut source = file.canonicalize().at("open", file)?;
        if !source.is_file() {
            refuse!("{} is not a file", file.display());
        }
        if !sandbox::is_readable_by_others(&source) {
            let copies = self.folder.with_file_name("copies");
            let copy = copies.join(hash_file(&source)?);
            if !copy.exists() {
                copy_for_others(&source, &copies, &copy).at("copy", file)?;
            }
            source = copy;
        }
        Ok(Mount::new(source, Path::new("/input").join(name)))
    }
}

/// The folder above `folder` is the operator's alone, so the copy is open to boxes only.
fn copy_for_others(source: &Path, folder: &Path, target: &Path) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    std::io::copy(&mut File::open(source)?, &mut copy)?;
    copy.as_file().set_permissions(Permissions::from_mode(0o644))?;
    copy.persist(target)?;
    Ok(())
}

fn size(file: &Path) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

fn zone(name: &str) -> Result<Mount, Error> {
    let file = Path::new("/usr/share/zoneinfo").join(name);
    let plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    if !plain || !file.is_file() {
        refuse!(
            "this machine has no time zone {name:?}; write it like Europe/Paris, or install tzdata"
        );
    }
    Ok(Mount::in_place(file))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::pretend;

    #[test]
    fn the_box_holds_python_and_the_environment_alone() {
        let data = tempfile::tempdir().unwrap();
        let scanner = pretend(data.path(), "0.25.0");
        let spec = scanner.spec(&Setup::default()).unwrap();
        let shown = spec.mounts.iter().filter(|mount| !mount.source.ends_with(EMPTY));
        let targets: Vec<_> = shown.map(|mount| mount.target.as_path()).collect();
        assert_eq!(
            targets,
            [&scanner.python.binary, &scanner.python.stdlib, Path::new("/scanner")]
        );
        assert_eq!(spec.system, System::Libraries);
    }

    #[test]
    fn a_private_snapshot_is_copied_and_stays_private() {
        let data = tempfile::tempdir().unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        let setup = Setup { db: Db::Snapshot(file.path().into()), ..Setup::default() };
        let spec = pretend(data.path(), "0.25.0").spec(&setup).unwrap();
        let input = spec.mounts.iter().find(|mount| mount.target.starts_with("/input"));
        assert!(sandbox::is_readable_by_others(&input.unwrap().source));
        assert!(!sandbox::is_readable_by_others(file.path()));
    }

    #[test]
    fn unusable_settings_are_refused_before_a_box_starts() {
        let data = tempfile::tempdir().unwrap();
        let scanner = pretend(data.path(), "0.25.0");
        for name in ["open.db", "open.db-wal"] {
            fs::write(data.path().join(name), "x").unwrap();
        }
        let db = |db| Setup { db, ..Setup::default() };
        for setup in [
            db(Db::Seeded { sha256: "abc".into() }),
            db(Db::Snapshot(data.path().into())),
            db(Db::Snapshot(data.path().join("absent.db"))),
            db(Db::Snapshot(data.path().join("open.db"))),
            Setup { ioc_baseline: Some(data.path().into()), ..Setup::default() },
            Setup { timezone: data.path().join("open.db").display().to_string(), ..db(Db::Cold) },
            Setup { timezone: "Mars/Olympus".into(), ..Setup::default() },
            Setup { locale: "../x".into(), ..Setup::default() },
        ] {
            assert!(scanner.spec(&setup).is_err(), "{setup:?}");
        }
    }
}
