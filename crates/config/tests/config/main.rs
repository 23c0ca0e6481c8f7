//! Configuration files in a scratch folder, loaded as a user would.

#![cfg(test)]

mod destinations;
mod faults;
mod mounts;
mod proxy;
mod scanners;
mod trust;
mod values;

use std::fs;
use std::path::PathBuf;

use sandcastle_config::{Config, Error, Search};
use tempfile::TempDir;

const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";

/// One table of each kind, to refer to.
const BASE: &str = r#"
[destinations.public]
url = "https://api.example/v1"
[destinations.here]
url = "http://localhost/v1"
local = "127.0.0.1:11434"
[models.fast]
api = "openai"
destination = "here"
name = "m"
[capabilities.cat]
command = ["cat"]
"#;

struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write("object.json", r#"{"type": "object"}"#);
        site.write("ca.pem", CERTIFICATE);
        site.write("program/main.py", "");
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn load(&self, content: impl AsRef<[u8]>) -> Result<Config, Error> {
        sandcastle_config::load(
            Some(&self.write("sandcastle.toml", content)),
            Search::WorkingFolder,
        )
    }

    fn with_base(&self, text: &str) -> Config {
        self.load(format!("{text}\n{BASE}")).unwrap()
    }

    /// The error for `text`, from its line number on.
    fn fault(&self, text: &str) -> String {
        let error = self.load(format!("{text}\n{BASE}")).expect_err(text).to_string();
        let file = format!("{}:", self.path("sandcastle.toml").display());
        error.strip_prefix(&file).expect(&error).to_owned()
    }

    #[track_caller]
    fn refuses(&self, text: &str, key: &str, cause: &str) {
        let fault = self.fault(text);
        assert!(fault.contains(&format!("{key}: ")) && fault.contains(cause), "{text}\n{fault}");
    }
}
