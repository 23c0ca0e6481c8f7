//! The manifest of `raw-diff`: diffs as a tool wrote them, each with the rules that it tests.

use std::collections::HashSet;
use std::path::Path;

use recipe::MAX_DIFF;
use serde::Deserialize;
use untrusted::read::ReadError;

use super::cells::Cells;
use super::folder::Folder;
use super::yaml::{self, Text};
use super::{Error, Labels, RawCell, RawDiff};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    cells: Option<Vec<Written>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    id: Text,
    diff: Option<String>,
    path: Option<Text>,
    post_path: Option<Text>,
    package: Option<Text>,
    expect_fire: Option<Vec<String>>,
    expect_absent: Option<Vec<String>>,
}

pub(super) fn manifest(path: &Path, folder: &Folder) -> Result<Vec<RawCell>, Error> {
    let (manifest, source): (Manifest, _) = yaml::read(path)?;
    let listed = manifest.cells.filter(|cells| !cells.is_empty());
    let fix = "list at least one `{id, diff}` or `{id, path}`";
    let (mut cells, mut ids, mut budget) = (Vec::new(), HashSet::new(), Cells::default());
    for cell in source.required(listed, "cells", fix)? {
        let id = source.name(&cell.id, "cells.id", "._-+@")?;
        let key = format!("cells.{id}");
        let fault = |cause: &str| source.at(&cell.id, &key, cause);
        if !ids.insert(id.clone()) {
            return Err(fault("this id is used twice; give each cell its own"));
        }
        let labels = Labels {
            expect_fire: cell.expect_fire.unwrap_or_default(),
            expect_absent: cell.expect_absent.unwrap_or_default(),
        };
        let absent: HashSet<_> = labels.expect_absent.iter().collect();
        if let Some(rule) = labels.expect_fire.iter().find(|rule| absent.contains(rule)) {
            return Err(fault(&format!(
                "{rule} is in `expect_fire` and `expect_absent`; keep one"
            )));
        }
        let read = |text: &Text| {
            let file = folder.file(&source, &key, text)?;
            match untrusted::read::text_file(&file.path, MAX_DIFF as u64) {
                Err(ReadError::Io(error)) => Err(source.at(text, &key, error.to_string())),
                other => Ok(other.map_err(|error| format!("{}: {error}", file.as_written))),
            }
        };
        let diff = match (cell.diff, &cell.path) {
            (Some(diff), None) => Ok(diff),
            (None, Some(path)) => read(path)?,
            _ => return Err(fault("a cell needs either `diff` or `path`; write exactly one")),
        };
        let post = cell.post_path.as_ref().map(read).transpose()?;
        let bytes = post.iter().chain([&diff]).flatten().map(String::len).sum();
        budget.charge(bytes).map_err(fault)?;
        let input = diff.and_then(|diff| Ok(RawDiff { diff, post: post.transpose()? }));
        let package = cell.package.map(|text| source.name(&text, &key, "._-+@")).transpose()?;
        cells.push(RawCell { id, input, package, labels });
    }
    Ok(cells)
}
