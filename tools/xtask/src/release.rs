//! The release check: runs every level, and writes each promise's outcome into `dist/` and the manual.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::repository::{self, attempt, run};
use crate::sabotage::SCANNER;

const BINARY: &str = "target/release/sandcastle";
pub const EXECUTABLES: [&str; 6] = [
    "sandcastle",
    "sandcastle-app",
    "sandcastle-lab",
    "sandcastle-net",
    "sandcastle-box",
    "sandcastle-read",
];
const PAGE: &str = "docs/security/outcomes.md";

#[derive(Default)]
pub struct Options<'a> {
    pub without_guest: bool,
    pub names: Option<&'a str>,
}

/// What each level's run gave. Tests and the guest pass or fail as a whole.
struct Levels {
    tests: &'static str,
    native: Value,
    podman: Value,
    /// The search for private names.
    names: &'static str,
    guest: &'static str,
}

pub fn check(root: &Path, options: &Options<'_>) -> Result<Vec<String>> {
    let says = |program: &str, arguments: &[&str]| {
        Ok::<_, anyhow::Error>(
            String::from_utf8(run(root, program, arguments, &[])?)?.trim().to_owned(),
        )
    };
    let passes = |program: &str, arguments: &[&str]| {
        eprintln!("{program} {}", arguments.join(" "));
        let output = attempt(root, program, arguments, &[])?;
        if !output.status.success() {
            eprintln!("{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        }
        Ok::<_, anyhow::Error>(if output.status.success() { "held" } else { "broken" })
    };
    let podman: Value = serde_json::from_str(&says("podman", &["version", "--format=json"])?)?;
    let podman_version = podman["Client"]["Version"].as_str().unwrap_or("of an unknown version");
    says("cargo", &["build", "--release", "--locked", "--package=sandcastle"])?;
    let (scratch, binary) =
        (root.join("target/release-check"), root.join(BINARY).display().to_string());
    fs::create_dir_all(&scratch)?;
    let verify = |backend: &str| {
        let file = scratch.join("sandcastle.toml");
        fs::write(&file, format!("data_dir = 'data'\n[box]\nbackend = '{backend}'\n"))?;
        let config = format!("--config={}", file.display());
        says(&binary, &[&config, "scanner", "add", SCANNER])?;
        let output = attempt(root, &binary, &[&config, "verify", "--json"], &[])?;
        serde_json::from_slice::<Value>(&output.stdout).context("verify gave no report")
    };
    let dist = root.join("dist");
    fs::create_dir_all(&dist)?;
    for name in EXECUTABLES {
        fs::copy(Path::new(&binary).with_file_name(name), dist.join(name))?;
    }
    fs::write(dist.join("sandcastle.cdx.json"), format!("{:#}\n", crate::sbom::build(root)?))?;
    let search =
        |list| crate::private_names::search(root, Path::new(list), &[&dist.display().to_string()]);
    let found = options.names.map(search).transpose()?;
    let guest = || match options.without_guest {
        true => Ok("not_run"),
        false => {
            passes(&root.join("scripts/guest-check").display().to_string(), &["--binary", &binary])
        }
    };
    // An emulated guest takes as long as all the rest, and one core.
    let levels = std::thread::scope(|scope| {
        let guest = scope.spawn(guest);
        Ok::<_, anyhow::Error>(Levels {
            names: found
                .as_ref()
                .map_or("not_run", |found| if found.is_empty() { "held" } else { "broken" }),
            native: verify("native")?,
            podman: verify("podman")?,
            // `CI` makes a test that cannot run fail.
            tests: passes(
                "env",
                &[
                    "CI=true",
                    "cargo",
                    "test",
                    "--locked",
                    "--workspace",
                    "--no-fail-fast",
                    "--",
                    "--include-ignored",
                ],
            )?,
            guest: guest.join().unwrap_or(Ok("broken"))?,
        })
    })?;

    let promises = outcomes(&repository::read(&root.join("docs/security/matrix.md"))?, &levels);
    let record = json!({
        "format": 1, "version": levels.native["version"], "commit": says("git", &["describe", "--always", "--dirty"])?,
        "kernel": levels.native["kernel"], "podman": podman_version, "root": levels.native["root"],
        "promises": promises, "verify": [levels.native, levels.podman],
    });
    fs::write(dist.join("outcomes.json"), format!("{record:#}\n"))?;
    fs::write(root.join(PAGE), page(&record))?;

    let falls_short =
        |row: &&Value| COLUMNS.iter().any(|it| !row[it].is_null() && row[it] != "held");
    let short = promises.iter().filter(falls_short).map(|row| format!("not held: {row}"));
    Ok(found.into_iter().flatten().chain(short).collect())
}

const COLUMNS: [&str; 4] = ["U", "I_native", "I_podman", "V"];

/// One row for each promise of the matrix, with null where it needs no such level.
fn outcomes(matrix: &str, levels: &Levels) -> Vec<Value> {
    let row = |line: &str| {
        let ["", id, needs, ..] = Vec::from_iter(line.split('|').map(str::trim))[..] else {
            return None;
        };
        let find = |report: &Value| {
            let promise =
                report["promises"].as_array()?.iter().find(|promise| promise["id"] == id)?;
            let has_attacks =
                promise["attacks"].as_array().is_some_and(|attacks| !attacks.is_empty());
            Some(match has_attacks {
                _ if promise["backend"] != report["backend"] => Value::Null,
                true => promise["outcome"].clone(),
                false => levels.tests.into(),
            })
        };
        let (native, podman) = (find(&levels.native)?, find(&levels.podman)?);
        Some(json!({
            "id": id,
            "U": needs.contains('U').then_some(if id == "O3" && levels.tests == "held" { levels.names } else { levels.tests }),
            "I_native": needs.contains('I').then_some(native),
            "I_podman": needs.contains('I').then_some(podman),
            "V": needs.contains('V').then_some(levels.guest),
        }))
    };
    matrix.lines().filter_map(row).collect()
}

fn page(record: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let row = |row: &Value| {
        format!("| {} | {} |\n", text(&row["id"]), COLUMNS.map(|it| text(&row[it])).join(" | "))
    };
    format!(
        "# Outcomes\n\n\
         sandcastle {}, on Linux {} with Podman {}, {}. `cargo xtask release` writes this page, and\n\
         the same with every attack to `dist/outcomes.json`.\n\n\
         The [matrix](matrix.md) explains the levels. I is [`verify`](verify.md) on each back end whose boxes\n\
         it attacks, and for N8 the tests. The tests and the guest each pass or fail as a whole. O3 takes\n\
         a list of names.\n\n\
         | Promise | U | I, native | I, Podman | V |\n|---|---|---|---|---|\n{}",
        text(&record["version"]),
        text(&record["kernel"]),
        text(&record["podman"]),
        if record["root"] == true { "as root" } else { "without root" },
        String::from_iter(record["promises"].as_array().into_iter().flatten().map(row)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_needed_level_shows_what_its_own_run_gave() {
        let report = |backend, outcome| {
            json!({"backend": backend, "promises": [
                {"id": "B0", "backend": backend, "outcome": outcome, "attacks": [0]},
                {"id": "N8", "backend": "native", "attacks": []},
                {"id": "O3", "backend": "native", "attacks": []},
            ]})
        };
        let (native, podman) = (report("native", "broken"), report("podman", "weaker"));
        let levels = Levels { tests: "held", native, podman, names: "not_run", guest: "not_run" };
        let rows =
            outcomes("| Id | Needs |\n| B0 | U I | x |\n| N8 | I V | |\n| O3 | U | |", &levels);
        let shown = page(&json!({"promises": rows}));
        let expected = "| B0 | held | broken | weaker |  |\n| N8 |  | held |  | not_run |\n| O3 | not_run |  |  |  |\n";
        assert!(shown.ends_with(expected), "{shown}");
    }
}
