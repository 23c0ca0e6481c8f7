//! What `scripts/package` builds, installed by an ordinary user who has no Rust.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use testkit::*;

use crate::unprivileged::Account;

const INSTALL: &str = r#"
    (cd dist && sha256sum --check ./*.sha256)
    python3 -m venv app && app/bin/pip install --no-index dist/*.whl
    dpkg-deb --extract dist/*.deb deb && tar -xzf dist/*.tar.gz
    rm sandcastle sandcastle-???  sandcastle-read && chmod 700 .
    app/bin/python -c 'from pathlib import Path; from sandcastle import Sandcastle
print("wheel:", Sandcastle(model="llamacpp/small").extract(Path("invoice.pdf"), "is_invoice:bool"))'
    deb/usr/bin/sandcastle extract --fields is_bill:bool --model llamacpp/small invoice.pdf
    sandcastle-*-linux/bin/sandcastle read invoice.pdf
    zcat deb/usr/share/man/man1/sandcastle-extract.1.gz
    ls deb/usr/share/{sandcastle/apparmor,bash-completion/completions/sandcastle,doc/sandcastle/*.cdx.json}"#;

/// The packages of the executables under test, built once for all tests.
pub fn dist() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist");
        let _ = std::fs::remove_dir_all(&folder);
        let mut package = Command::new(repository().join("scripts/package"));
        Ran::of(package.arg(&folder).env("SANDCASTLE_BIN", binary()), b"").expect(0);
        folder
    })
}

#[test]
#[ignore = "needs root, a local model and the tools of scripts/check"]
fn the_wheel_and_the_deb_extract_on_the_real_model() {
    let Some(account) = Account::new(true) else { return };
    Ran::of(account.home.program("cp").arg("-R").arg(dist()).arg("dist"), b"").expect(0);
    let Some(model) = LocalModel::start("llama-server") else { return };
    account.home.write("invoice.pdf", crate::documents::PDF);
    let mut shell = account.command("/bin/bash", &["-exc", INSTALL]);
    let ran = Ran::of(shell.env("LLAMACPP_BASE_URL", model.address.to_string()), b"").expect(0);
    for part in ["wheel: {'is_invoice': ", r#""result":{"is_bill":"#, "INV-0042", r"\-\-fields"] {
        assert_has(&ran.stdout, part);
    }
}
