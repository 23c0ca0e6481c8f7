use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ipc::box_settings::BoxSettings;
use serde::{Deserialize, Serialize};

/// How many files a program may hold open.
pub const OPEN_FILES: u64 = 1024;

/// Where a program leaves the files that are to come back.
pub const OUT: &str = "/out";

/// What a file or folder takes of a tmpfs at least.
pub const BLOCK: u64 = 4096;

/// Empty files take no blocks, so their number needs a limit of its own.
pub fn most_files(bytes: u64) -> u64 {
    (bytes / BLOCK).max(1024)
}

/// [`OUT`] has a block to spare, so that it is full only once the limit is passed.
pub fn out_size(limit: u64) -> u64 {
    limit.next_multiple_of(BLOCK) + BLOCK
}

/// Everything that decides what one box is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    /// The program and its arguments. A bare name is looked up in the box's `PATH`.
    pub argv: Vec<OsString>,
    /// Added to `PATH`, `HOME`, `TMPDIR` and `LANG`. Nothing is inherited.
    pub env: Vec<(OsString, OsString)>,
    #[serde(with = "any_path")]
    pub workdir: PathBuf,
    pub system: System,
    /// With Podman: an image to use as the root, instead of the machine's software.
    pub image: Option<String>,
    pub mounts: Vec<Mount>,
    /// Read-only copies. The host puts here those of `mounts` that the box's uid could not read.
    pub snapshots: Vec<Mount>,
    /// Writable copies, with targets in `/tmp`.
    pub copies: Vec<Mount>,
    /// Symbolic links in `/tmp`, each to its source.
    pub links: Vec<Mount>,
    /// What stays out of the mounts and copies: each by its real path, and its place in the box.
    pub hidden: Vec<Mount>,
    /// Whether the box has [`OUT`], which is as large as its output limit.
    pub has_out: bool,
    pub settings: BoxSettings,
    /// After this long the box ends itself, even if whoever watches its time has been suspended.
    pub deadline: Option<std::time::Duration>,
    /// What the readers of a tight box try on a locked document.
    pub passwords: Vec<String>,
}

impl Spec {
    pub fn new(argv: impl IntoIterator<Item: Into<OsString>>, settings: BoxSettings) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            workdir: "/tmp".into(),
            system: System::Whole,
            image: None,
            mounts: Vec::new(),
            snapshots: Vec::new(),
            copies: Vec::new(),
            links: Vec::new(),
            hidden: Vec::new(),
            has_out: false,
            settings,
            deadline: None,
            passwords: Vec::new(),
        }
    }

    /// A [tight](crate::tight) box.
    pub fn tight(settings: BoxSettings) -> Self {
        Self { system: System::Nothing, ..Self::new(Vec::<OsString>::new(), settings) }
    }

    /// The files and folders of the machine that are mounted or copied.
    pub fn sources(&self) -> Vec<PathBuf> {
        self.mounts.iter().chain(&self.copies).map(|mount| mount.source.clone()).collect()
    }

    /// Keeps a real path out of each mount and copy that holds it.
    pub fn hide(&mut self, private: &Path) {
        for Mount { source, target } in self.mounts.iter().chain(&self.copies) {
            if let Ok(real) = source.canonicalize()
                && let Ok(rest) = private.strip_prefix(real)
            {
                self.hidden.push(Mount::new(private, target.join(rest)));
            }
        }
    }

    pub fn is_tight(&self) -> bool {
        self.system == System::Nothing
    }

    pub fn has_copies(&self) -> bool {
        !self.snapshots.is_empty() || !self.copies.is_empty()
    }
}

/// How much of the machine's software a box sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum System {
    /// Its programs, with their libraries and data: see [`ipc::system_files`].
    Whole,
    /// Its shared libraries only: no `bin` folder, and so no shell.
    Libraries,
    /// No file at all, as in a tight box.
    Nothing,
}

/// On most machines these are links into `/usr`.
pub const TOP_LEVEL: [&str; 4] = ["/lib", "/lib64", "/bin", "/sbin"];

/// The parts of packages that distributions keep in `/etc`, and what they generate from them in
/// `/var`. A name with a `*` has a version there. None is a usual place for a password or a key,
/// which is why the folders of PHP and Maven are missing.
const PACKAGE_FILES: [(&str, &[&str]); 10] = [
    ("fonts", &["/var/cache/fontconfig"]),
    ("java*", &[]),
    ("crypto-policies", &[]),
    ("libreoffice", &[]),
    ("ImageMagick-*", &[]),
    ("ghostscript", &["/var/lib/ghostscript"]),
    ("texmf", &["/var/lib/texmf"]),
    ("groff", &[]),
    ("R", &[]),
    ("papersize", &[]),
];

impl System {
    /// The folders of the installed programs, and what they need elsewhere. Each may be missing.
    pub fn package_files(self) -> Vec<PathBuf> {
        if self != Self::Whole {
            return Vec::new();
        }
        let mut paths = ipc::system_files::present();
        for entry in std::fs::read_dir("/etc").into_iter().flatten().flatten() {
            let found = entry.file_name();
            let found = found.to_str().unwrap_or_default();
            let fits = |name: &str| {
                name.strip_suffix('*').map_or(name == found, |start| found.starts_with(start))
            };
            if let Some((_, generated)) = PACKAGE_FILES.iter().find(|(name, _)| fits(name)) {
                paths.push(entry.path());
                paths.extend(generated.iter().map(PathBuf::from));
            }
        }
        paths
    }

    /// What the box gets of the machine beside [`System::package_files`], where the machine has it.
    pub fn paths(self) -> impl Iterator<Item = &'static str> {
        let (top_level, trees): (&[&str], &[&str]) = match self {
            // Debian reaches awk and others through /etc/alternatives.
            Self::Whole => (&TOP_LEVEL, &["/etc/alternatives"]),
            Self::Libraries => (&TOP_LEVEL[..2], &["/usr/lib", "/usr/lib64", "/usr/local/lib"]),
            Self::Nothing => (&[], &[]),
        };
        let cache = (self != Self::Nothing).then_some(&"/etc/ld.so.cache");
        top_level.iter().chain(trees).chain(cache).copied()
    }
}

/// A file or folder of the machine, and its place in a box.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mount {
    #[serde(with = "any_path")]
    pub source: PathBuf,
    #[serde(with = "any_path")]
    pub target: PathBuf,
}

impl Mount {
    pub fn new(source: impl Into<PathBuf>, target: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), target: target.into() }
    }

    pub fn in_place(path: impl Into<PathBuf>) -> Self {
        let source = path.into();
        Self { target: source.clone(), source }
    }
}

/// Whether a box, which has a uid of its own, could open this file or folder once it is mounted.
pub fn is_readable_by_others(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| {
        let needed = if metadata.is_dir() { 0o005 } else { 0o004 };
        metadata.mode() & needed == needed
    })
}

/// serde's own form of a path refuses one that is not UTF-8.
mod any_path {
    use super::{Deserialize, OsString, Path, PathBuf, Serialize};

    pub fn serialize<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(to)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(from).map(PathBuf::from)
    }
}
