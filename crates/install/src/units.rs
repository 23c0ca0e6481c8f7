//! The text of the systemd units.

use std::path::Path;

use anyhow::{Context, Result};
use sandbox::podman::is_rootful;

use crate::containers::SOCKET;
use crate::places;

pub(crate) const TARGET: &str = "sandcastle.target";
pub(crate) const SERVICES: [&str; 3] =
    ["sandcastle-gate.service", "sandcastle-keep.service", "sandcastle-core.service"];

/// One word of a command line in a unit, where `%` and `$` would otherwise be expanded.
fn quote(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    let text =
        text.with_context(|| format!("{path:?} cannot be written into a unit; use a plain path"))?;
    Ok(format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$")
    ))
}

/// Whether the installed core names some other configuration file.
pub(crate) fn are_for_another(config_file: &Path) -> bool {
    let unit = places::units()
        .ok()
        .and_then(|folder| std::fs::read_to_string(folder.join(SERVICES[2])).ok());
    unit.zip(quote(config_file).ok())
        .is_some_and(|(unit, file)| !unit.contains(&format!("--config {file} ")))
}

/// Each unit's name with its text.
pub(crate) fn all(config_file: &Path) -> Result<[(&'static str, String); 4]> {
    let sandcastle = format!("{} --config {}", quote(&places::binary()?)?, quote(config_file)?);
    let socket = quote(&places::runtime()?.join(SOCKET))?;
    let [gate, keep, core] = SERVICES;
    let wants = if is_rootful() { "Wants=network-online.target\n" } else { "" };
    // A user's units cannot wait for the network, so the gate's `prepare` fails until it is there.
    let service = |part: &str, after: &str, body: String| {
        format!(
            "# Written by `sandcastle setup`.\n[Unit]\nDescription=sandcastle's {part}\nPartOf={TARGET}\nAfter={after}\n{wants}\
             StartLimitIntervalSec=0\n\n[Service]\n{body}\nDelegate=yes\nKillMode=mixed\nRestart=always\nRestartSec=2\nTimeoutStartSec=5min\n"
        )
    };
    let container = |part: &str| {
        let remove = format!("podman rm --force --time=0 --ignore sandcastle-{part}");
        format!(
            "ExecStartPre={sandcastle} prepare {part}\nExecStart=podman start --attach sandcastle-{part}\nExecStop={remove}\nExecStopPost={remove}\nSuccessExitStatus=137"
        )
    };
    let serve = format!(
        "Type=notify\nExecStart={sandcastle} serve --keep {socket}\nExecReload=kill -HUP $MAINPID\nTimeoutStopSec=10min"
    );
    let target = format!(
        "# Written by `sandcastle setup`.\n[Unit]\nDescription=sandcastle\nWants={gate} {keep} {core}\n\n[Install]\nWantedBy={}\n",
        if is_rootful() { "multi-user.target" } else { "default.target" }
    );
    Ok([
        (TARGET, target),
        (gate, service("gate", "network-online.target", container("gate"))),
        (keep, service("keep", gate, container("keep"))),
        (core, service("core", keep, serve)),
    ])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_one_word_that_systemd_does_not_expand() {
        assert_eq!(super::quote(r#"/a b/%h/$X/"\"#.as_ref()).unwrap(), r#""/a b/%%h/$$X/\"\\""#);
        assert!(super::quote("/a\nExecStart=b".as_ref()).is_err());
    }
}
