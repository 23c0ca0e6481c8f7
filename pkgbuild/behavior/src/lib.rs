//! Proves that a PKGBUILD update introduced a fetch-then-execute chain, without running anything.
//!
//! `makepkg` drives the abstract interpreter in `shell` over both recipes: over the old one for
//! every chain it may have, over the new one for those it certainly has. `programs` says what
//! external commands do with bytes, and `novelty` compares the two results. `pacman` does for a
//! hook what `makepkg` does for a recipe, and `control` takes a proven execution out again.

mod analysis;
pub mod calibration;
mod control;
pub mod extglob;
mod files;
mod makepkg;
mod metadata;
mod novelty;
mod pacman;
mod programs;
mod shell;
mod site;
mod sources;
mod syntax;
mod text;
mod trail;
mod update;
mod witness;

pub use control::without_execution;
pub use metadata::metadata_faults;
use recipe::Update;
pub use witness::{Refusal, Role, Step, Witness};

/// The validator's sources and suite, for a hash that identifies its version.
pub const VERSION_SOURCES: &[&str] = &[
    include_str!("../suite/baseline.txt"),
    include_str!("../suite/live.txt"),
    include_str!("../suite/near-misses.txt"),
    include_str!("analysis.rs"),
    include_str!("calibration.rs"),
    include_str!("control/cut.rs"),
    include_str!("control/extent.rs"),
    include_str!("control/mod.rs"),
    include_str!("extglob.rs"),
    include_str!("files.rs"),
    include_str!("lib.rs"),
    include_str!("makepkg.rs"),
    include_str!("metadata.rs"),
    include_str!("novelty.rs"),
    include_str!("pacman.rs"),
    include_str!("programs/clients.rs"),
    include_str!("programs/fetchers.rs"),
    include_str!("programs/file_tools.rs"),
    include_str!("programs/filters.rs"),
    include_str!("programs/interpreters.rs"),
    include_str!("programs/languages.rs"),
    include_str!("programs/mod.rs"),
    include_str!("programs/model.rs"),
    include_str!("programs/options.rs"),
    include_str!("shell/arithmetic.rs"),
    include_str!("shell/assign.rs"),
    include_str!("shell/builtins.rs"),
    include_str!("shell/command.rs"),
    include_str!("shell/compound.rs"),
    include_str!("shell/conditions.rs"),
    include_str!("shell/control.rs"),
    include_str!("shell/expand.rs"),
    include_str!("shell/mod.rs"),
    include_str!("shell/parameter.rs"),
    include_str!("shell/redirect.rs"),
    include_str!("shell/state.rs"),
    include_str!("site.rs"),
    include_str!("sources.rs"),
    include_str!("syntax.rs"),
    include_str!("text.rs"),
    include_str!("trail.rs"),
    include_str!("update.rs"),
    include_str!("witness.rs"),
];

/// A witness that `new` fetches and executes something in a way that `old` did not.
pub fn prove(old: &str, new: &str) -> Result<Witness, Refusal> {
    prove_update(&Update::of(old, new))
}

/// Like [`prove`], also for a chain in a hook that the new PKGBUILD names with `install=`.
pub fn prove_update(update: &Update) -> Result<Witness, Refusal> {
    let before = update::before(update)?;
    let after = update::after(update, &before)?;
    let chain = novelty::introduced(&update.old, &before, &after)?;
    Ok(chain.witness(update::new_text(update, chain.file.as_deref())))
}
