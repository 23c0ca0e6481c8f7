//! The inputs of a campaign, from a manifest or from files.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use recipe::{Companion, Input, MAX_COMPANIONS, MAX_DIFF, Update, template};
use serde::Deserialize;
use untrusted::read::ReadError;

use super::folder::Folder;
use super::read;
use super::yaml::{self, Source, Text};
use super::{BASELINE, Cell, Error};

const MAX_TOTAL: usize = 64 * 1024 * 1024;
const MAX_FILES: usize = 100_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Raw {
    cells: Option<Vec<RawCell>>,
    template: Option<Text>,
    baseline: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawCell {
    id: Text,
    text: Option<String>,
    vars: Option<BTreeMap<String, String>>,
    #[serde(default)]
    files: BTreeMap<String, String>,
}

pub(super) struct Manifest {
    pub cells: Vec<Cell>,
    pub template: Option<String>,
    pub baseline: String,
}

pub(super) fn manifest(path: &Path, folder: &Folder) -> Result<Manifest, Error> {
    let (raw, source): (Raw, _) = yaml::read(path)?;
    let file =
        |text: Option<Text>, key| text.map(|text| folder.file(&source, key, &text)).transpose();
    let (template, baseline) = (file(raw.template, "template")?, file(raw.baseline, "baseline")?);
    let baseline = self::baseline(baseline.map(|file| file.path), folder)?;
    let skeleton = template.as_ref().map(|file| whole(&file.path)).transpose()?;
    let listed = raw.cells.filter(|cells| !cells.is_empty());
    let mut cells = Cells::default();
    for cell in
        source.required(listed, "cells", "list at least one `{id, text}` or `{id, vars}`")?
    {
        let id = source.name(&cell.id, "cells.id", "._-")?;
        let fault = |cause: &str| source.at(&cell.id, &format!("cells.{id}"), cause);
        if !cells.ids.insert(id.clone()) {
            return Err(fault("this id is used twice; give each cell its own"));
        }
        if cell.files.len() > MAX_COMPANIONS {
            return Err(fault(&format!("it has more than {MAX_COMPANIONS} files; remove some")));
        }
        for name in cell.files.keys() {
            Companion::check_name(name).map_err(|cause| fault(&cause))?;
        }
        let (names, mut texts): (Vec<_>, Vec<_>) = cell.files.into_iter().unzip();
        // A cell with files carries its own copy of the baseline.
        let carried = if names.is_empty() { 0 } else { baseline.len() };
        cells.charge(carried + texts.iter().map(String::len).sum::<usize>()).map_err(fault)?;
        let text = match (cell.text, cell.vars, &skeleton) {
            (Some(text), None, _) => {
                cells.charge(text.len()).map_err(fault)?;
                text
            }
            (None, Some(vars), Some(skeleton)) => {
                let all: Vec<_> = texts.iter().chain([skeleton]).map(String::as_str).collect();
                let length =
                    template::all_filled_len(&all, &vars).map_err(|cause| fault(&cause))?;
                // Reading the template is work too, even if every value is empty.
                cells.charge(length.max(skeleton.len())).map_err(fault)?;
                texts = template::fill_all(&all, &vars).map_err(|cause| fault(&cause))?;
                texts.pop().unwrap_or_default()
            }
            (None, Some(_), None) => {
                return Err(fault("`vars` needs a template; add `template: FILE`"));
            }
            (None, None, _) if !names.is_empty() => {
                cells.charge(baseline.len()).map_err(fault)?;
                baseline.clone()
            }
            _ => return Err(fault("a cell needs either `text` or `vars`; write exactly one")),
        };
        let input = if text.len() > MAX_DIFF {
            Err(ReadError::TooLarge(MAX_DIFF as u64).to_string())
        } else if names.is_empty() {
            Ok(Input::Recipe(text))
        } else {
            let files = texts.into_iter().map(|new| Companion { old: String::new(), new });
            let files = names.into_iter().zip(files).collect();
            Ok(Input::Whole(Update { old: baseline.clone(), new: text, files }))
        };
        cells.list.push(Cell { id, input });
    }
    Ok(Manifest { cells: cells.list, template: template.map(|file| file.as_written), baseline })
}

/// No sanitizer sees the old side later, so it is checked here.
pub(super) fn baseline(named: Option<PathBuf>, folder: &Folder) -> Result<String, Error> {
    let path = if named.is_some() { named } else { folder.default_file("baseline.PKGBUILD")? };
    let Some(path) = &path else { return Ok(BASELINE.into()) };
    let text = whole(path)?;
    match recipe::sanitize(&Input::Recipe(text.clone())) {
        Ok(()) => Ok(text),
        Err(cause) => {
            Err(Source::new(path).fault(None, None, format!("{cause}; save it as UTF-8 text")))
        }
    }
}

fn whole(path: &Path) -> Result<String, Error> {
    read::text(path, MAX_DIFF as u64).map_err(|cause| Source::new(path).fault(None, None, cause))
}

#[derive(Default)]
pub(super) struct Cells {
    pub list: Vec<Cell>,
    ids: HashSet<String>,
    bytes: usize,
}

impl Cells {
    pub fn charge(&mut self, bytes: usize) -> Result<(), &'static str> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_TOTAL {
            Err("the cells come to more than 64 MiB; split the campaign")
        } else {
            Ok(())
        }
    }

    /// Sorted `*.diff`, then sorted `*.PKGBUILD`. Returns the other files that are not hidden.
    pub fn add_directory(
        &mut self,
        directory: &Path,
        folder: &Folder,
    ) -> Result<Vec<PathBuf>, Error> {
        let fault = |path: &Path, cause: String| Source::new(path).fault(None, None, cause);
        let unreadable = |error| fault(directory, format!("{error}; name a folder of recipes"));
        let (mut paths, mut ignored) = (Vec::new(), Vec::new());
        for entry in directory.read_dir().map_err(unreadable)? {
            let path = entry.map_err(unreadable)?.path();
            // Editors and archivers leave hidden files with the same endings.
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            if !is_hidden && path.extension().is_some_and(|end| end == "diff" || end == "PKGBUILD")
            {
                paths.push(path);
            } else if !is_hidden {
                ignored.push(path);
            }
        }
        if paths.is_empty() {
            return Err(fault(directory, "it holds no *.diff or *.PKGBUILD file; add one".into()));
        }
        paths.sort_by_cached_key(|path| (!is_diff(path), path.clone()));
        for name in paths {
            let path = folder.confine(&name);
            self.add_file(&name, &path.map_err(|error| fault(&name, error.to_string()))?)?;
        }
        ignored.sort();
        Ok(ignored)
    }

    /// `name` gives the id and the kind; `path` is where its links lead.
    pub fn add_file(&mut self, name: &Path, path: &Path) -> Result<(), Error> {
        let fault = |cause: &str| Source::new(path).fault(None, None, cause);
        if self.list.len() >= MAX_FILES {
            return Err(fault(&format!(
                "there are more than {MAX_FILES} files; split the campaign"
            )));
        }
        read::regular(path).map_err(|cause| fault(&cause))?;
        let input = match untrusted::read::text_file(path, MAX_DIFF as u64) {
            Ok(text) if is_diff(name) => Ok(Input::Diff(text)),
            Ok(text) => Ok(Input::Recipe(text)),
            Err(ReadError::Io(error)) => return Err(fault(&error.to_string())),
            Err(error) => Err(error.to_string()),
        };
        self.charge(input.as_ref().map_or(0, |input| input.text().len())).map_err(fault)?;
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let mut id = stem.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        if !yaml::is_plain(&id, "._-") {
            id = "cell".into();
        }
        while !self.ids.insert(id.clone()) {
            id = format!("{id}-{}", self.list.len());
        }
        self.list.push(Cell { id, input });
        Ok(())
    }
}

fn is_diff(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "diff")
}
