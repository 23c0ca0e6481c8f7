//! What a shell process knows, and how two possible futures merge.

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast::FunctionBody;

use crate::files::Files;
use crate::site::Lines;
use crate::text::{self, unknown};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Flow {
    #[default]
    Next,
    Break(usize),
    Continue(usize),
    Return,
    Exit,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variable {
    pub items: Vec<String>,
    pub exported: bool,
    pub read_only: bool,
}

pub struct Function {
    pub body: FunctionBody,
    pub lines: Lines,
}

#[derive(Clone, Default)]
pub struct State {
    pub variables: BTreeMap<String, Variable>,
    /// For each running function, what its locals hide.
    pub hidden: Vec<BTreeMap<String, Option<Variable>>>,
    /// `None` is a name that may or may not be a function.
    pub functions: BTreeMap<String, Option<Rc<Function>>>,
    pub arguments: Vec<String>,
    pub cwd: String,
    pub pushed: Vec<String>,
    pub files: Files,
    pub stdin: String,
    pub stdout: String,
    pub errexit: bool,
    pub flow: Flow,
}

impl State {
    pub fn items(&self, name: &str) -> Vec<String> {
        match self.variables.get(name) {
            Some(variable) => variable.items.clone(),
            None if name == "PWD" => vec![self.cwd.clone()],
            // The environment, makepkg.conf and makepkg itself may set these.
            None if name.starts_with(|c: char| c.is_ascii_uppercase()) => vec![unknown()],
            None if text::listed("srcdir pkgdir pkgbase _", name) => vec![unknown()],
            None => Vec::new(),
        }
    }

    pub fn value(&self, name: &str) -> String {
        self.items(name).into_iter().next().unwrap_or_default()
    }

    pub fn set(&mut self, name: &str, value: String) {
        self.variables.entry(name.into()).or_default().items = vec![value];
    }

    pub fn make_local(&mut self, name: &str) {
        if let Some(frame) = self.hidden.last_mut().filter(|frame| !frame.contains_key(name)) {
            frame.insert(name.into(), self.variables.insert(name.into(), Variable::default()));
        }
    }

    pub fn restore(&mut self, hidden: BTreeMap<String, Option<Variable>>) {
        for (name, variable) in hidden {
            match variable {
                Some(variable) => self.variables.insert(name, variable),
                None => self.variables.remove(&name),
            };
        }
    }

    /// Keeps what both sides agree on. A `generous` join also keeps what either side fetched.
    pub fn join(&mut self, other: Self, generous: bool) {
        let merge = |ours: &mut Vec<String>, theirs: &[String]| {
            let fetched = |items: &[String]| items.iter().any(|item| item.contains(text::is_mark));
            if generous && (fetched(theirs) || ours.is_empty()) {
                *ours = theirs.to_vec();
            } else if ours != theirs && !(generous && (fetched(ours) || theirs.is_empty())) {
                *ours = vec![unknown()];
            }
        };
        for name in other.variables.keys() {
            let items = self.items(name);
            self.variables.entry(name.clone()).or_insert(Variable { items, ..Default::default() });
        }
        for (name, variable) in &mut self.variables {
            merge(&mut variable.items, &other.items(name));
            variable.exported &= other.variables.get(name).is_some_and(|other| other.exported);
        }
        merge(&mut self.arguments, &other.arguments);
        merge(&mut self.pushed, &other.pushed);
        for (name, function) in self.functions.iter_mut().filter(|_| !generous) {
            let theirs = other.functions.get(name).and_then(Option::as_ref);
            function.take_if(|ours| !theirs.is_some_and(|theirs| Rc::ptr_eq(ours, theirs)));
        }
        for (name, function) in other.functions {
            self.functions.entry(name).or_insert(function.filter(|_| generous));
        }
        for (ours, theirs) in [
            (&mut self.cwd, other.cwd),
            (&mut self.stdin, other.stdin),
            (&mut self.stdout, other.stdout),
        ] {
            if *ours != theirs {
                *ours = if generous { format!("{ours}{theirs}") } else { unknown() };
            }
        }
        self.errexit |= other.errexit;
        self.files.join(&other.files, generous);
    }

    /// Roughly the bytes that a copy takes.
    pub fn weight(&self) -> usize {
        let size = |items: &[String]| items.iter().map(|item| 24 + item.len()).sum::<usize>();
        let hidden = self.hidden.iter().flat_map(BTreeMap::values).flatten();
        let variables = self.variables.values().chain(hidden).map(|v| 64 + size(&v.items));
        variables.sum::<usize>()
            + size(&self.arguments)
            + size(&self.pushed)
            + 64 * self.functions.len()
            + self.files.weight()
            + self.cwd.len()
            + self.stdin.len()
            + self.stdout.len()
    }
}
