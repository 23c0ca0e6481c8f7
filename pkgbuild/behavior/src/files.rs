//! What is known about the file system, by absolute path.

use std::collections::BTreeMap;

use crate::text::{self, UNKNOWN};

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    File {
        content: String,
        executable: bool,
    },
    /// A directory whose files are all listed.
    Directory,
    /// A directory whose unlisted files were fetched: at any depth, or only directly inside it.
    Fetched {
        mark: char,
        deep: bool,
    },
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Files(BTreeMap<String, Entry>);

/// The absolute form of `path`, which holds `UNKNOWN` when it cannot be told.
pub fn resolve(cwd: &str, path: &str) -> String {
    let whole =
        if path.starts_with(['/', UNKNOWN]) { path.into() } else { format!("{cwd}/{path}") };
    if !text::is_fixed(&whole) {
        return whole;
    }
    let mut parts = Vec::new();
    for part in whole.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}

fn is_inside(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| rest.starts_with('/'))
}

impl Files {
    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.0.get(path)
    }

    pub fn is_directory(&self, path: &str) -> bool {
        matches!(self.get(path), Some(Entry::Directory | Entry::Fetched { .. }))
            || ["/tmp", "/var/tmp", text::START_DIR, text::SRC_DIR].contains(&path)
    }

    pub fn set(&mut self, path: &str, entry: Entry) {
        if text::is_fixed(path) {
            self.0.insert(path.into(), entry);
        } else {
            self.forget(path);
        }
    }

    /// Forgets everything that `pattern` may name, and all that lies below it.
    pub fn forget(&mut self, pattern: &str) {
        let wild = pattern.replace(|c| text::is_reserved(c) && c != text::OPAQUE, "*");
        if wild.contains(['*', '?', '[']) {
            let below = format!("{wild}/*");
            for (path, entry) in &mut self.0 {
                let hit = |pattern| text::matches(pattern, path) != Some(false);
                if hit(&wild) || hit(&below) {
                    *entry = Entry::Unknown;
                }
            }
            self.disturb();
        } else {
            self.0.retain(|path, _| !is_inside(path, pattern));
            self.0.insert(pattern.into(), Entry::Unknown);
        }
    }

    /// A program ran that may have created files anywhere.
    pub fn disturb(&mut self) {
        for entry in self.0.values_mut().filter(|entry| !matches!(entry, Entry::File { .. })) {
            *entry = Entry::Unknown;
        }
    }

    /// The mark of the fetched directory that an unlisted `path` must have come from.
    pub fn fetched_around(&self, path: &str) -> Option<char> {
        let mut directory = text::parent(path);
        while !directory.is_empty() && text::is_fixed(path) && !path.contains(['*', '?', '[']) {
            match self.get(directory) {
                Some(Entry::Fetched { mark, deep }) => {
                    return (*deep || directory == text::parent(path)).then_some(*mark);
                }
                Some(_) => return None,
                None => directory = text::parent(directory),
            }
        }
        None
    }

    /// The known files that match, after an `UNKNOWN` if there may be others.
    pub fn glob(&self, pattern: &str) -> Vec<String> {
        let depth = |path: &str| path.matches('/').count();
        let mut found: Vec<String> = (self.0.iter())
            .filter(|(path, _)| depth(path) == depth(pattern))
            .filter(|(path, _)| !text::base_name(path).starts_with('.'))
            .filter(|(path, _)| text::matches(pattern, path) == Some(true))
            .map(|(path, entry)| match entry {
                Entry::Unknown => text::unknown(),
                _ => path.clone(),
            })
            .collect();
        // An archive's single top directory is not listed, and only an extension rules it out.
        let complete = self.get(text::parent(pattern)) == Some(&Entry::Directory)
            && text::base_name(pattern).contains('.')
            && !pattern.ends_with(['*', '?']);
        if !complete && !found.is_empty() {
            found.insert(0, text::unknown());
        }
        found
    }

    /// Keeps what both sides agree on. A `generous` join also keeps what either side fetched.
    pub fn join(&mut self, other: &Self, generous: bool) {
        let fetched = |entry: &Entry| match entry {
            Entry::File { content, .. } => generous && content.contains(text::is_mark),
            entry => generous && matches!(entry, Entry::Fetched { .. }),
        };
        for (path, entry) in &mut self.0 {
            if other.get(path) != Some(entry) && !fetched(entry) {
                *entry = Entry::Unknown;
            }
        }
        for (path, entry) in &other.0 {
            if fetched(entry) {
                self.0.insert(path.clone(), entry.clone());
            } else {
                self.0.entry(path.clone()).or_insert(Entry::Unknown);
            }
        }
    }

    pub fn weight(&self) -> usize {
        let size = |entry: &Entry| match entry {
            Entry::File { content, .. } => content.len(),
            _ => 0,
        };
        self.0.iter().map(|(path, entry)| 64 + path.len() + size(entry)).sum()
    }
}
