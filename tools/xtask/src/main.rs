//! The repository's chores, one module each. `docs/project/development.md` describes them.

#![forbid(unsafe_code)]

mod gates;
mod matrix;
mod private_names;
mod release;
mod repository;
mod sabotage;
mod sbom;
mod secrets;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

const USAGE: &str = "usage: cargo xtask CHORE

  gates                                  check the sources and the dependency graph
  matrix [--write]                       check docs/security/matrix.md against the tests
  private-names --names FILE [PATH...]   search the history, the manual and each PATH
  release [--names FILE] [--no-guest]    run every level, and write dist/ and docs/security/outcomes.md
  sabotage [ID...]                       remove each lock, and see that `verify` notices
  sbom                                   print a CycloneDX SBOM
  secrets [--staged]                     search for keys and tokens";

/// Does a chore, and returns what it found wrong.
fn chore(arguments: &[&str]) -> Result<Vec<String>> {
    let root = &repository::root()?;
    match arguments {
        ["gates"] => gates::check(root),
        ["matrix"] => matrix::check(root),
        ["matrix", "--write"] => matrix::write(root).and_then(|()| matrix::check(root)),
        ["private-names", "--names", list, paths @ ..] => {
            private_names::search(root, Path::new(list), paths)
        }
        ["release", options @ ..] => {
            let (mut rest, mut chosen) = (options, release::Options::default());
            loop {
                match rest {
                    ["--no-guest", more @ ..] => (chosen.without_guest, rest) = (true, more),
                    ["--names", list, more @ ..] => (chosen.names, rest) = (Some(*list), more),
                    [] => return release::check(root, &chosen),
                    _ => anyhow::bail!(USAGE),
                }
            }
        }
        ["sabotage", ids @ ..] => sabotage::run(root, ids),
        ["sbom"] => {
            writeln!(std::io::stdout(), "{:#}", sbom::build(root)?)?;
            Ok(Vec::new())
        }
        ["secrets"] => secrets::in_files(root),
        ["secrets", "--staged"] => secrets::in_index(root),
        _ => anyhow::bail!(USAGE),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match chore(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(findings) => {
            findings.iter().for_each(|finding| eprintln!("{finding}"));
            ExitCode::from(u8::from(!findings.is_empty()))
        }
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::from(2)
        }
    }
}
