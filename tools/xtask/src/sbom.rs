//! The bill of materials, by cargo-cyclonedx, without the path of the checkout that it was made in.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;
use serde_json::Value;

use crate::repository;

const PRODUCT: &str = "sandcastle";
const NAME: &str = "xtask-sbom";

pub fn build(root: &Path) -> Result<Value> {
    let metadata =
        MetadataCommand::new().current_dir(root).other_options(["--locked".into()]).exec()?;
    let command = format!(
        "SOURCE_DATE_EPOCH=0 scripts/cargo-tool cyclonedx --format=json --spec-version=1.5 \
         --target=all --override-filename={NAME}"
    );
    repository::run(root, "env", &Vec::from_iter(command.split(' ')), &[])?;
    // It writes a file beside each member's manifest.
    let mut text = None;
    for member in metadata.workspace_packages() {
        let file = member.manifest_path.with_file_name(format!("{NAME}.json"));
        if member.name == PRODUCT {
            text = Some(repository::read(file.as_std_path())?);
        }
        fs::remove_file(file)?;
    }
    let text = text.context("the workspace has no crate named sandcastle")?;
    let bom = serde_json::from_str(
        &text.replace(&format!("file://{}", metadata.workspace_root), "file://."),
    )?;
    check_hashes(&bom)?;
    Ok(bom)
}

fn check_hashes(bom: &Value) -> Result<()> {
    for component in bom["components"].as_array().context("the SBOM lists no crate")? {
        let is_own =
            component["bom-ref"].as_str().is_some_and(|it| it.starts_with("path+file://./"));
        let has_hash = component["hashes"][0]["alg"] == "SHA-256";
        ensure!(is_own || has_hash, "Cargo.lock has no hash for {}", component["name"]);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Promise H6.
    #[test]
    #[ignore = "runs cargo-cyclonedx"]
    fn it_holds_each_crates_locked_hash_and_no_path_and_a_crate_without_a_hash_is_refused() {
        let root = repository::this_checkout();
        let mut bom = build(&root).unwrap();
        assert_eq!(bom, build(&root).unwrap());
        assert!(!bom.to_string().contains("file:///"));

        let mut all = bom["components"].as_array_mut().unwrap().iter_mut();
        let rustls = all.find(|it| it["name"] == "rustls").unwrap();
        let hash = rustls["hashes"].take()[0]["content"].to_string();
        assert!(rustls["licenses"][0]["expression"].is_string());
        let lockfile = repository::read(&root.join("Cargo.lock")).unwrap();
        assert!(lockfile.contains(&format!("checksum = {hash}")));
        assert_eq!(
            check_hashes(&bom).unwrap_err().to_string(),
            r#"Cargo.lock has no hash for "rustls""#
        );
    }
}
