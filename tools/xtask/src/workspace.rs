//! The dependency graph, as `cargo metadata` gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::repository;

#[derive(Deserialize)]
pub struct Workspace {
    pub packages: Vec<Package>,
    resolve: Resolve,
}

#[derive(Deserialize)]
pub struct Package {
    pub id: String,
    pub name: String,
    pub version: String,
    pub license: Option<String>,
    /// `None` for the workspace's own crates.
    pub source: Option<String>,
    pub dependencies: Vec<Dependency>,
    features: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub name: String,
    pub rename: Option<String>,
    kind: Option<String>,
    optional: bool,
    features: Vec<String>,
}

#[derive(Deserialize)]
struct Resolve {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    dependencies: Vec<String>,
}

impl Package {
    /// One of the workspace's crates goes by the name of its folder.
    pub fn short_name(&self) -> &str {
        short_name(&self.name)
    }

    /// The features and optional dependencies that `asked` turns on.
    fn enabled<'a>(&'a self, asked: &[&'a str]) -> BTreeSet<&'a str> {
        let (mut enabled, mut next) = (BTreeSet::new(), [asked, &["default"]].concat());
        while let Some(feature) = next.pop() {
            if enabled.insert(feature) {
                next.extend(self.features.get(feature).into_iter().flatten().map(String::as_str));
                next.extend(feature.strip_prefix("dep:"));
                next.extend(feature.split_once('/').map(|(dependency, _)| dependency));
            }
        }
        enabled
    }
}

pub fn short_name(package: &str) -> &str {
    package.strip_prefix("sandcastle-").unwrap_or(package)
}

impl Workspace {
    pub fn load(root: &Path) -> Result<Self> {
        let arguments = ["metadata", "--locked", "--format-version=1"];
        let printed = repository::run(root, "cargo", &arguments, &[])?;
        serde_json::from_slice(&printed).context("cannot read what cargo metadata printed")
    }

    pub fn members(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.source.is_none())
    }

    /// Every dependency that the lockfile gives `package`, those of its tests included.
    pub fn locked_dependencies(&self, package: &Package) -> Vec<&Package> {
        let node = self.resolve.nodes.iter().find(|node| node.id == package.id);
        let is_named = |id: &String| node.is_some_and(|node| node.dependencies.contains(id));
        self.packages.iter().filter(|other| is_named(&other.id)).collect()
    }

    /// All that building `top` alone needs, without its tests.
    ///
    /// Cargo reports the features of the whole workspace as one, so the optional dependencies of
    /// our own crates are worked out here. Another's crate counts with all that anyone turns on.
    pub fn needs<'a>(&'a self, top: &'a Package) -> Vec<&'a Package> {
        let mut seen = BTreeSet::new();
        let mut found = BTreeMap::new();
        let mut next = vec![(top, Vec::new())];
        while let Some((package, asked)) = next.pop() {
            let (enabled, locked) = (package.enabled(&asked), self.locked_dependencies(package));
            for wanted in &package.dependencies {
                let key = wanted.rename.as_ref().unwrap_or(&wanted.name).as_str();
                let is_off = wanted.optional && package.source.is_none() && !enabled.contains(key);
                if is_off || wanted.kind.as_deref() == Some("dev") {
                    continue;
                }
                let passed_on = enabled.iter().filter_map(|feature| {
                    feature.strip_prefix(key)?.trim_start_matches('?').strip_prefix('/')
                });
                let features: Vec<_> =
                    wanted.features.iter().map(String::as_str).chain(passed_on).collect();
                for &other in locked.iter().filter(|other| other.name == wanted.name) {
                    found.insert(&other.id, other);
                    if seen.insert((&other.id, features.clone())) {
                        next.push((other, features.clone()));
                    }
                }
            }
        }
        found.into_values().collect()
    }
}
