//! The files, lines or table that a command is given, as inputs of the supervisor's plan.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Result;
use report::Format;
use service::sources::files::{self, Columns, FileName, Inputs};
use supervisor::Plan;

use crate::Console;

#[derive(Default)]
pub struct Input {
    pub files: Vec<PathBuf>,
    pub jsonl: Option<PathBuf>,
    pub table: Option<PathBuf>,
    pub sheet: Option<String>,
    pub encoding: Option<String>,
    pub columns: Columns,
}

impl Input {
    pub(crate) fn add_to(
        self,
        plan: &mut Plan,
        outputs: &[&Path],
        console: &dyn Console,
    ) -> Result<Inputs> {
        let Self { files, jsonl, table, sheet, encoding, columns } = self;
        let is_sheet = |file: &&PathBuf| Format::of(file).is_some_and(|it| it != Format::Lines);
        if let Some(file) = files.iter().find(is_sheet).filter(|_| table.is_none()) {
            let file = file.display();
            console.warn(&format!(
                "{file} is one job. For a job per row, pass --table {file} --column NAME"
            ));
        }
        let (is_lines, is_table, has_files) = (jsonl.is_some(), table.is_some(), !files.is_empty());
        let mut names = Vec::new();
        if has_files || !is_lines && !is_table {
            names = add_files(plan, files, outputs, console)?;
        }
        let rows = table.or(jsonl);
        plan.inputs.extend(rows.clone());
        if plan.inputs.iter().any(|path| path == "-") && io::stdin().is_terminal() {
            console.note("sandcastle: reading from the terminal; end with Ctrl-D");
        }
        let Some(name) = rows.map(|path| path.to_string_lossy().into_owned()) else {
            return Ok(Inputs::Files(names));
        };
        if is_lines {
            return Ok(Inputs::Lines(name, columns));
        }
        let wanted = columns.content.iter().chain(&columns.id).chain(&columns.labels);
        let request = ipc::table::Request { columns: wanted.cloned().collect(), sheet, encoding };
        plan.boxes.insert(files::TABLE_BOX.into(), supervisor::table_reader());
        Ok(if has_files {
            Inputs::Labelled(names, name, columns, request)
        } else {
            Inputs::Table(name, columns, request)
        })
    }
}

/// The names of all of the plan's inputs. With none, that is stdin.
pub(crate) fn add_files(
    plan: &mut Plan,
    files: Vec<PathBuf>,
    outputs: &[&Path],
    console: &dyn Console,
) -> Result<Vec<FileName>> {
    if plan.inputs.is_empty() && files.is_empty() {
        plan.inputs.push("-".into());
    }
    for path in files {
        let (before, shown) = (plan.inputs.len(), untrusted::line(&path.to_string_lossy()));
        plan.lacks_input |= path != Path::new("-") && !path.exists();
        if let Some(left_out) = plan.add_input(path, outputs)?.describe() {
            console.note(&format!("sandcastle: {left_out}"));
        }
        if plan.inputs.len() == before {
            plan.lacks_input = true;
            console.warn(&format!("the folder {shown} holds no file to read"));
        }
    }
    let name = |(index, path): (usize, &PathBuf)| FileName {
        name: path.to_string_lossy().into(),
        is_named: path != Path::new("-") && !plan.folders.contains_key(&index),
    };
    Ok(plan.inputs.iter().enumerate().map(name).collect())
}
