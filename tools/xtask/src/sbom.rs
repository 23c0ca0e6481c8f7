//! A CycloneDX bill of materials: every crate of `Cargo.lock`, with its hash, licence and edges.
//!
//! It has no date and no serial number, so one lockfile always gives the same bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::repository;
use crate::workspace::{Package, Workspace};

const PRODUCT: &str = "sandcastle";

#[derive(Deserialize)]
struct Lockfile {
    package: Vec<Locked>,
}

#[derive(Deserialize)]
struct Locked {
    name: String,
    version: String,
    source: Option<String>,
    checksum: Option<String>,
}

pub fn build(root: &Path) -> Result<Value> {
    let lockfile = repository::read(&root.join("Cargo.lock"))?;
    describe(&Workspace::load(root)?, &toml::from_str(&lockfile)?)
}

fn describe(workspace: &Workspace, lockfile: &Lockfile) -> Result<Value> {
    let product = workspace.members().find(|member| member.name == PRODUCT);
    let product = product.context("the workspace has no crate named sandcastle")?;
    let needed: BTreeSet<_> = workspace.needs(product).into_iter().map(url).collect();
    let (mut components, mut edges) = (BTreeMap::new(), BTreeMap::new());
    for locked in &lockfile.package {
        let Locked { name, version, source, checksum } = locked;
        ensure!(source.is_none() || checksum.is_some(), "Cargo.lock has no hash for {name}");
        let is_it = |it: &&Package| (&it.name, &it.version, &it.source) == (name, version, source);
        let package = workspace.packages.iter().find(is_it);
        let package = package.with_context(|| format!("cargo does not know {name} {version}"))?;
        let mut entry = component(package, "library")?;
        entry["scope"] =
            json!(if needed.contains(&url(package)) { "required" } else { "excluded" });
        if let Some(checksum) = checksum {
            entry["hashes"] = json!([{"alg": "SHA-256", "content": checksum}]);
        }
        if package.id != product.id {
            components.insert(url(package), entry);
        }
        let on: BTreeSet<_> = workspace.locked_dependencies(package).into_iter().map(url).collect();
        edges.insert(url(package), json!({"ref": url(package), "dependsOn": on}));
    }
    Ok(json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {"component": component(product, "application")?},
        "components": Vec::from_iter(components.into_values()),
        "dependencies": Vec::from_iter(edges.into_values()),
    }))
}

fn component(package: &Package, kind: &str) -> Result<Value> {
    let Package { name, version, license, .. } = package;
    let license = license.as_ref().with_context(|| format!("{name} states no licence"))?;
    // Older crates write `MIT/Apache-2.0`, which is not SPDX.
    let expression = license.split('/').map(str::trim).collect::<Vec<_>>().join(" OR ");
    Ok(json!({
        "type": kind,
        "bom-ref": url(package),
        "name": name,
        "version": version,
        "purl": url(package),
        "licenses": [{"expression": expression}],
    }))
}

fn url(package: &Package) -> String {
    format!("pkg:cargo/{}@{}", package.name, package.version.replace('+', "%2B"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inputs() -> (Workspace, Lockfile) {
        let root = repository::this_checkout();
        let lockfile = repository::read(&root.join("Cargo.lock")).unwrap();
        (Workspace::load(&root).unwrap(), toml::from_str(&lockfile).unwrap())
    }

    /// Promise H6.
    #[test]
    fn it_holds_every_locked_crate_with_its_hash_licence_and_edges() {
        let (workspace, lockfile) = inputs();
        let bom = describe(&workspace, &lockfile).unwrap();
        let mut all = bom["components"].as_array().unwrap().clone();
        all.push(bom["metadata"]["component"].clone());
        assert_eq!(all.len(), lockfile.package.len());
        for Locked { name, version, checksum, .. } in &lockfile.package {
            let entry = all.iter().find(|it| it["name"] == *name && it["version"] == *version);
            let entry = entry.unwrap();
            assert_eq!(entry["hashes"][0]["content"].as_str(), checksum.as_deref());
            assert!(!entry["licenses"][0]["expression"].as_str().unwrap().contains('/'));
        }

        let named = |name: &str| all.iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(named("rustls")["scope"], "required");
        assert_eq!(named("proptest")["scope"], "excluded");
        let edges = bom["dependencies"].as_array().unwrap();
        let keep = edges.iter().find(|it| it["ref"] == named("sandcastle-keep")["bom-ref"]);
        let on = keep.unwrap()["dependsOn"].as_array().unwrap();
        assert!(on.contains(&named("rustls")["bom-ref"]));
        for target in edges.iter().flat_map(|edge| edge["dependsOn"].as_array().unwrap()) {
            assert!(all.iter().any(|it| it["bom-ref"] == *target), "{target}");
        }
    }

    #[test]
    fn it_depends_on_neither_order_nor_place() {
        let (mut workspace, mut lockfile) = inputs();
        let first = describe(&workspace, &lockfile).unwrap().to_string();
        workspace.packages.reverse();
        lockfile.package.reverse();
        assert_eq!(describe(&workspace, &lockfile).unwrap().to_string(), first);
        assert!(!first.contains("file:"));
    }

    /// Promise H6.
    #[test]
    fn a_foreign_crate_without_a_hash_is_refused() {
        let (workspace, mut lockfile) = inputs();
        lockfile.package.iter_mut().find(|it| it.name == "rustls").unwrap().checksum = None;
        let error = describe(&workspace, &lockfile).unwrap_err();
        assert_eq!(error.to_string(), "Cargo.lock has no hash for rustls");
    }
}
