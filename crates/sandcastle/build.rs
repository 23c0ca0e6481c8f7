//! Gives the executables one stamp, and links statically those whose start is most of their time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// None resolves a name, for which the C library would have to load its modules. Nor does one use
/// the crate `getrandom`, which finds its system call through the loader.
const STATIC: [&str; 3] = ["sandcastle", "sandcastle-box", "sandcastle-read"];
/// What makes another build of the same source.
const SETTINGS: [&str; 4] = ["TARGET", "PROFILE", "OPT_LEVEL", "CARGO_ENCODED_RUSTFLAGS"];

fn main() -> io::Result<()> {
    stamp()?;
    link_statically()
}

fn stamp() -> io::Result<()> {
    let mut sources = vec![PathBuf::from("../../Cargo.toml"), "../../Cargo.lock".into()];
    for member in [entries("../../crates".as_ref())?, entries("../../pkgbuild".as_ref())?].concat()
    {
        let parts = if member.is_dir() { entries(&member)? } else { Vec::new() };
        sources.extend(parts.into_iter().filter(|part| !part.ends_with("tests")));
    }
    let mut hasher = DefaultHasher::new();
    SETTINGS.map(env::var_os).hash(&mut hasher);
    says(Command::new(variable("RUSTC")?).arg("--version")).hash(&mut hasher);
    for source in &sources {
        println!("cargo::rerun-if-changed={}", source.display());
        hash(source, &mut hasher)?;
    }
    let first = hasher.finish();
    first.hash(&mut hasher);
    println!("cargo::rustc-env=SANDCASTLE_BUILD={first:016x}{:016x}", hasher.finish());
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        return entries(path)?.iter().try_for_each(|entry| hash(entry, hasher));
    }
    (path, fs::read(path)?).hash(hasher);
    Ok(())
}

/// In order, and without what editors and Python leave behind.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name());
    }
    names.retain(|name| !name.as_encoded_bytes().starts_with(b".") && name != "__pycache__");
    names.sort();
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// Rust's own switch, `crt-static`, holds for a whole build. Instead, each shared library that
/// rustc names is shadowed by a linker script that names its archive. The executables stay
/// position-independent, and without the archives they are linked as usual.
fn link_statically() -> io::Result<()> {
    let linker = env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into());
    let has = |file| {
        let found = says(Command::new(&linker).arg(format!("-print-file-name={file}")));
        found.starts_with('/')
    };
    let is_usual = variable("CARGO_CFG_TARGET_ENV")? == "gnu"
        && !variable("CARGO_CFG_TARGET_FEATURE")?.contains("crt-static");
    if !is_usual || !["libc.a", "libm.a", "libgcc_eh.a", "rcrt1.o"].into_iter().all(has) {
        return Ok(());
    }
    let folder = variable("OUT_DIR")?;
    for name in ["c", "gcc_s", "m", "dl", "pthread", "rt", "util"] {
        let own = if name == "gcc_s" { "gcc_eh" } else { name };
        let script = format!("GROUP(-l:lib{own}.a -l:libc.a -l:libgcc_eh.a -l:libgcc.a)\n");
        fs::write(format!("{folder}/lib{name}.so"), script)?;
    }
    for executable in STATIC {
        println!("cargo::rustc-link-arg-bin={executable}=-static-pie");
        println!("cargo::rustc-link-arg-bin={executable}=-L{folder}");
    }
    Ok(())
}

fn variable(name: &str) -> io::Result<String> {
    env::var(name).map_err(io::Error::other)
}

fn says(command: &mut Command) -> String {
    command.output().map(|it| String::from_utf8_lossy(&it.stdout).into()).unwrap_or_default()
}
