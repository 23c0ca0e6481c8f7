//! An abstract interpreter for Bash. It follows the run in which fetches and ordinary build
//! commands succeed. Where it cannot decide a condition it takes both ways, in doubt.

mod arithmetic;
mod assign;
mod builtins;
mod command;
mod compound;
mod conditions;
mod control;
mod expand;
mod parameter;
mod redirect;
mod state;

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast::Word;

use crate::files::{self, Entry};
use crate::site::{Lines, Script, Site};
use crate::text::{self, OPAQUE, START_DIR, SYSTEM_PATH};
use crate::trail::{Route, Trail};
use crate::witness::Role;
pub use state::{Flow, State};

/// In units of about one byte copied.
const MAX_WORK: usize = 64 << 20;
const STEP_WORK: usize = 512;
const MAX_DEPTH: usize = 48;
const MAX_CHAINS: usize = 256;
const MAX_NOTES: usize = 3;

/// The error completes the sentence "the recipe …".
pub type Run<T> = Result<T, String>;
/// Whether a command succeeded, if that is known.
pub type Status = Option<bool>;
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// Records only the chains that are sure to run.
    Certain,
    /// Records whatever may be a chain.
    Possible,
}

pub struct Machine<'a> {
    recipe: &'a str,
    pub reading: Reading,
    pub state: State,
    pub trails: Vec<Trail>,
    pub chains: Vec<Trail>,
    pub scripts: Vec<String>,
    pub doubted: Option<usize>,
    /// What could not be followed, by line. Each completes the sentence "line N …".
    pub notes: Vec<(usize, String)>,
    pub source_lines: BTreeMap<String, usize>,
    pub line: usize,
    lines: Lines,
    calls: Vec<usize>,
    sites: Vec<Site>,
    /// Inside a branch that may not be taken.
    in_doubt: bool,
    /// Something happened after which nothing is sure to run as written.
    pub lost: bool,
    /// Inside a condition, where a failure does not end the shell.
    testing: bool,
    last_status: Status,
    work: usize,
    depth: usize,
}

impl<'a> Machine<'a> {
    pub fn new(recipe: &'a str, reading: Reading) -> Self {
        let mut state = State { cwd: START_DIR.into(), stdin: text::unknown(), ..State::default() };
        let home = format!("/{OPAQUE}home");
        for (name, value) in [("PATH", SYSTEM_PATH), ("HOME", &home), ("CARCH", "x86_64")] {
            state.set(name, value.into());
        }
        state.variables.values_mut().for_each(|variable| variable.exported = true);
        state.set("startdir", START_DIR.into());
        Self {
            recipe,
            reading,
            state,
            trails: Vec::new(),
            chains: Vec::new(),
            scripts: Vec::new(),
            doubted: None,
            notes: Vec::new(),
            source_lines: BTreeMap::new(),
            line: 1,
            lines: None,
            calls: Vec::new(),
            sites: Vec::new(),
            in_doubt: false,
            lost: false,
            testing: false,
            last_status: Some(true),
            work: 0,
            depth: 0,
        }
    }

    pub fn spend(&mut self, work: usize) -> Run<()> {
        self.work = self.work.saturating_add(work);
        if self.work > MAX_WORK { Err("takes too many steps to follow".into()) } else { Ok(()) }
    }

    fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.spend(STEP_WORK)?;
        if self.depth == MAX_DEPTH {
            return Err("nests or recurses too deeply".into());
        }
        self.depth += 1;
        let result = body(self);
        self.depth -= 1;
        result
    }

    fn snapshot(&mut self) -> Run<State> {
        self.spend(self.state.weight())?;
        Ok(self.state.clone())
    }

    fn move_to(&mut self, word: &Word) {
        let Some(span) = &word.loc else { return };
        // A word that follows a line continuation starts, for the tokenizer, on the line before.
        let line = span.end.line.saturating_sub(word.value.matches('\n').count());
        let line = line.max(span.start.line);
        self.line = match &self.lines {
            Some(script) => script.lines.get(line.saturating_sub(1)).copied().unwrap_or(self.line),
            None => line,
        };
    }

    /// Places each line of a nested script at the nearest line of the recipe that spells it.
    fn locate(&mut self, script: &str) -> Run<Lines> {
        let recipe: Vec<&str> = self.recipe.lines().collect();
        let mut at = self.line;
        let mut lines = Vec::new();
        for piece in script.lines().map(str::trim) {
            self.spend(self.recipe.len() / 8)?;
            let spells = |line: &usize| {
                let text = recipe.get(line - 1).copied().unwrap_or_default();
                text.contains(piece) && !text.trim_start().starts_with('#')
            };
            at = (at.max(1)..=recipe.len()).chain((1..at).rev()).find(spells).unwrap_or(at);
            lines.push(at);
        }
        Ok(Some(Rc::new(Script { text: script.into(), lines })))
    }

    fn register(&mut self, trail: Trail) -> Run<char> {
        self.spend(STEP_WORK + trail.origin.len() + 16 * trail.steps.len())?;
        let mark = text::mark(self.trails.len()).ok_or("moves fetched bytes too often")?;
        self.trails.push(trail);
        Ok(mark)
    }

    fn trail(&self, mark: char) -> Option<Trail> {
        self.trails.get(text::trail_index(mark)?).cloned()
    }

    /// New bytes from the network, fetched on the current line.
    pub fn fetch(&mut self, origin: &str, route: Route) -> Run<char> {
        let mut trail = Trail {
            origin: origin.into(),
            route,
            member: None,
            steps: Vec::new(),
            file: None,
            sites: Vec::new(),
        };
        trail.pass(self.line, Role::Fetch);
        self.calls.iter().for_each(|line| trail.pass(*line, Role::Call));
        self.register(trail)
    }

    /// `content`, with its fetched bytes noted as having passed the current line.
    pub fn carry(&mut self, content: &str, route: Route) -> Run<String> {
        self.spend(content.len())?;
        let mut carried = String::new();
        for c in content.chars() {
            carried.push(match self.trail(c) {
                Some(mut trail) => {
                    if trail.route == Route::Pipe {
                        trail.route = route;
                    }
                    trail.pass(self.line, Role::Flow);
                    self.register(trail)?
                }
                None => c,
            });
        }
        Ok(carried)
    }

    /// The bytes of `mark` are executed on the current line.
    pub fn execute(&mut self, mark: char) {
        let Some(mut trail) = self.trail(mark) else { return };
        if self.reading == Reading::Certain && (self.in_doubt || self.lost) {
            self.doubted.get_or_insert(self.line);
        } else if self.chains.len() < MAX_CHAINS {
            self.calls.iter().for_each(|line| trail.pass(*line, Role::Call));
            trail.pass(self.line, Role::Execute);
            trail.sites.clone_from(&self.sites);
            self.chains.push(trail);
        }
    }

    pub fn note(&mut self, what: String) {
        let note = (self.line, what);
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// `content` goes where it cannot be followed, so it is possibly executed.
    pub fn escape(&mut self, content: &str) {
        if self.reading == Reading::Possible {
            content.chars().for_each(|c| self.execute(c));
        }
    }

    pub fn path(&self, name: &str) -> String {
        files::resolve(&self.state.cwd, name)
    }

    pub fn take_stdin(&mut self) -> String {
        std::mem::take(&mut self.state.stdin)
    }

    pub fn print(&mut self, content: &str) -> Run<()> {
        let carried = self.carry(content, Route::Pipe)?;
        self.state.stdout.push_str(&carried);
        Ok(())
    }

    pub fn read(&mut self, name: &str) -> Run<String> {
        let path = self.path(name);
        let content = match self.state.files.get(&path) {
            _ if name == "-" || text::listed("/dev/stdin /dev/fd/0", &path) => self.take_stdin(),
            _ if path == "/dev/null" => String::new(),
            Some(Entry::File { content, .. }) => content.clone(),
            Some(_) => text::unknown(),
            None => match self.state.files.fetched_around(&path).and_then(|m| self.trail(m)) {
                Some(trail) => {
                    let member = Some(text::base_name(&path).into());
                    self.register(Trail { member, ..trail })?.into()
                }
                None => text::unknown(),
            },
        };
        self.spend(content.len())?;
        Ok(content)
    }

    pub fn write(&mut self, name: &str, content: &str, append: bool) -> Run<()> {
        let path = self.path(name);
        if text::listed("/dev/stdout /dev/fd/1", &path) {
            return self.print(content);
        }
        if path.starts_with("/dev/") && !path.starts_with("/dev/shm/") {
            return Ok(());
        }
        if !text::is_fixed(&path) {
            self.escape(content);
            self.spend(self.state.files.weight())?;
        }
        let listed = self.state.files.get(text::parent(&path)) == Some(&Entry::Directory);
        let (before, executable) = match self.state.files.get(&path) {
            Some(Entry::File { content, executable }) => (content.clone(), *executable),
            Some(Entry::Directory | Entry::Fetched { .. }) => return Ok(()),
            None if listed => (String::new(), false),
            _ => (text::unknown(), false),
        };
        self.spend(before.len())?;
        let added = self.carry(content, Route::File)?;
        let content = if append { before + &added } else { added };
        self.state.files.set(&path, Entry::File { content, executable });
        Ok(())
    }
}
