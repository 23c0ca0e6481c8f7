//! The workspace's modules, and what a name in one of them may stand for.
//!
//! It errs towards more meanings: an import counts for its whole file, and nothing shadows it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};

use super::syntax::{Call, Facts, Import, Name, Value};
use crate::repository::Source;
use crate::workspace::{Workspace, short_name};

pub struct File {
    pub path: String,
    /// Begins with the crate's folder.
    pub module: Name,
    pub facts: Facts,
}

impl File {
    pub fn crate_name(&self) -> &str {
        &self.module[0]
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.facts.chains.iter().flatten()
    }

    pub fn finding(&self, line: usize, rule: &str, fault: &str) -> String {
        format!("{}:{line}: {rule}: {fault}", self.path)
    }
}

pub struct Tree {
    pub files: Vec<File>,
    /// The indices of each module's files: a crate may have both `lib.rs` and `main.rs`.
    modules: BTreeMap<Name, Vec<usize>>,
}

fn module_of(path: &str) -> Name {
    let mut module: Name =
        path.trim_end_matches(".rs").split('/').skip(1).map(|it| it.replace('-', "_")).collect();
    if module.get(1).is_some_and(|folder| folder == "src") {
        module.remove(1);
    }
    let is_top = module.len() == 2;
    module.pop_if(|last| last == "mod" || (is_top && (last == "lib" || last == "main")));
    module
}

/// Whether `name` is `item`, or something inside it.
pub fn is_within(name: &str, item: &str) -> bool {
    name.strip_prefix(item).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

impl Tree {
    pub fn new(sources: &[Source], workspace: &Workspace) -> Result<Self> {
        let mut tree = Self { files: Vec::new(), modules: BTreeMap::new() };
        for Source { path, text } in sources {
            let module = module_of(path);
            let mut facts = Facts::read(text).map_err(|error| anyhow!("{path}: {error}"))?;
            // A manifest can give a dependency any name.
            let owner = workspace
                .members()
                .filter(|member| member.short_name().replace('-', "_") == module[0]);
            for dependency in owner.flat_map(|member| &member.dependencies) {
                let alias =
                    dependency.rename.as_ref().unwrap_or(&dependency.name).replace('-', "_");
                let target = short_name(&dependency.name).replace('-', "_");
                if alias != target {
                    facts.imports.push(Import { alias: Some(alias), target: vec![target] });
                }
            }
            tree.modules.entry(module.clone()).or_default().push(tree.files.len());
            tree.files.push(File { path: path.clone(), module, facts });
        }
        Ok(tree)
    }

    /// The files that are not only tests or benchmarks.
    pub fn shipped(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| {
            let is_for_tests = |depth: usize| {
                let mut parents = self.files_of(&file.module[..depth]);
                parents.any(|parent| parent.facts.test_modules.contains(&file.module[depth]))
            };
            !matches!(file.path.split('/').nth(2), Some("tests" | "benches"))
                && !(1..file.module.len()).any(is_for_tests)
        })
    }

    fn files_of(&self, module: &[String]) -> impl Iterator<Item = &File> {
        self.modules.get(module).into_iter().flatten().map(|&index| &self.files[index])
    }

    /// Every full path that `name` may stand for in `file`.
    pub fn meanings(&self, file: &File, name: &[String]) -> BTreeSet<String> {
        let mut search = Search { tree: self, following: Vec::new(), found: BTreeSet::new() };
        search.written_in(&file.module, name);
        search.found
    }

    /// Each line on which `file` names one of `items`, with that item.
    pub fn uses<'a>(&self, file: &File, items: &[&'a str]) -> Vec<(usize, &'a str)> {
        let used = |(name, line): &(Name, usize)| {
            let meanings = self.meanings(file, name);
            let item = items.iter().find(|item| meanings.iter().any(|it| is_within(it, item)))?;
            Some((*line, *item))
        };
        file.facts.names.iter().filter_map(used).collect()
    }

    /// The text of a literal, or of a constant that is one.
    pub fn text<'a>(&'a self, file: &File, value: &'a Value) -> Option<&'a str> {
        match value {
            Value::Text(text) => Some(text),
            Value::Named(name) => self.meanings(file, name).iter().find_map(|meaning| {
                let parts: Name = meaning.split("::").map(Into::into).collect();
                let (last, module) = parts.split_last()?;
                let mut constants = self.files_of(module).flat_map(|file| &file.facts.constants);
                constants.find(|(name, _)| name == last).map(|(_, text)| text.as_str())
            }),
            _ => None,
        }
    }

    /// `values` as the words of a command, with `None` for each that is known only at run time.
    pub fn words<'a>(&'a self, file: &File, values: &'a [Value]) -> Vec<Option<&'a str>> {
        let words = |value: &'a Value| match value {
            Value::List(items) => self.words(file, items),
            other => vec![self.text(file, other)],
        };
        values.iter().flat_map(words).collect()
    }
}

struct Search<'a> {
    tree: &'a Tree,
    /// Imports can form a circle, so none is followed inside itself.
    following: Vec<&'a Import>,
    found: BTreeSet<String>,
}

impl Search<'_> {
    fn written_in(&mut self, module: &[String], name: &[String]) {
        let Some((first, rest)) = name.split_first() else { return };
        if first == "crate" {
            self.inside(&module[..1], rest);
        } else {
            self.inside(module, name);
            self.inside(std::slice::from_ref(first), rest);
        }
    }

    fn inside(&mut self, module: &[String], name: &[String]) {
        let Some((first, rest)) = name.split_first() else {
            self.found.insert(module.join("::"));
            return;
        };
        match first.as_str() {
            "self" => return self.inside(module, rest),
            "super" => return self.inside(&module[..(module.len() - 1).max(1)], rest),
            _ => self.inside(&[module, std::slice::from_ref(first)].concat(), rest),
        }
        let tree = self.tree;
        // `use child::*` means the child. Seeking it through its siblings' globs too would try
        // them in every order.
        let is_a_globs_child = self.following.last().is_some_and(|it| it.alias.is_none())
            && tree.modules.contains_key(&[module, std::slice::from_ref(first)].concat());
        for import in tree.files_of(module).flat_map(|file| &file.facts.imports) {
            let tail = match &import.alias {
                None if is_a_globs_child => continue,
                None => name,
                Some(alias) if alias == first => rest,
                Some(_) => continue,
            };
            if !self.following.iter().any(|other| std::ptr::eq(*other, import)) {
                self.following.push(import);
                self.written_in(module, &[&import.target, tail].concat());
                self.following.pop();
            }
        }
    }
}
