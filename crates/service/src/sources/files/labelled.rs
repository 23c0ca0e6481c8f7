//! The files that a table of right values names, each with its rows.

use std::collections::HashMap;
use std::io;

use ipc::table::Carried;

use super::documents::{Contents, Item};
use super::table::Table;
use crate::job::invalid;

/// What a row's name stands for.
struct Labels {
    /// The cells of all its rows, one row after the other.
    cells: Carried,
    /// The file that it has been matched with.
    file: Option<String>,
}

/// With the number of the names. A name may leave out the folders at the start of a file's path. A name that fits no file, or a
/// second one, gives a job that fails.
pub(super) fn jobs<'a>(
    table: &Table,
    mut files: Contents<'a>,
) -> io::Result<(u64, impl Iterator<Item = (Item, Carried)> + Send + use<'a>)> {
    let width = table.describe(None).header.len();
    let mut named: HashMap<String, Labels> = HashMap::new();
    for (name, content, mut cells) in table.rows()? {
        content.map_err(|error| io::Error::other(error.message))?;
        cells.truncate(width);
        let name = name.replace('\\', "/").trim_start_matches("./").into();
        named.entry(name).or_insert(Labels { cells: Vec::new(), file: None }).cells.extend(cells);
    }
    let total = named.len() as u64;
    let jobs = std::iter::from_fn(move || {
        for Item { id, content, scope } in files.by_ref() {
            let endings = id.match_indices('/').map(|(at, _)| &id[at + 1..]);
            let name = std::iter::once(&*id).chain(endings).find(|name| named.contains_key(*name));
            let Some(labels) = name.and_then(|name| named.get_mut(name)) else { continue };
            let content = match labels.file.replace(id.clone()) {
                Some(other) => Err(invalid(format!(
                    "its name in the table also fits {other}; add its folder there"
                ))),
                None => content,
            };
            return Some((Item { id, content, scope }, labels.cells.clone()));
        }
        named.retain(|_, labels| labels.file.is_none());
        let name = named.keys().min()?.clone();
        let (name, Labels { cells, .. }) = named.remove_entry(&name)?;
        let missing = invalid("the table names it, but it is not among --files");
        Some((Item::new(name, Err(missing)), cells))
    });
    Ok((total, jobs))
}
