//! An OpenDocument spreadsheet. Its tables are parsed one row at a time.

mod cell;
mod conditions;
mod formats;
mod shapes;
mod styles;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod value;

use document::Fault;
use ssfmt::DateSystem;

use self::styles::Looks;
use self::table::Table;
use super::odt::styles::Styles;
use super::package::Package;
use super::workbook::sheet::Draft;
use super::workbook::stream::{Cut, Step};
use super::workbook::{Book, MAX_STEPS};
use super::xml::{self, Node};
use crate::reading::Reading;

/// Whether the package says that it is one.
pub(super) fn is_one(package: &mut Package, reading: &mut Reading) -> Result<bool, Fault> {
    let part = if package.has("mimetype") { "mimetype" } else { "META-INF/manifest.xml" };
    Ok(package.optional(Some(part), reading)?.contains("opendocument.spreadsheet"))
}

pub(super) fn read(package: &mut Package, reading: &mut Reading) -> Result<(), Fault> {
    let (mut number, mut steps) = (0, MAX_STEPS);
    for_each_table(package, reading, |table, looks, package, reading| {
        let tab = shapes::add(table, looks, package, reading)?;
        let mut load = |part: &String, reading: &mut Reading| package.bytes(part, reading);
        number += 1;
        let holdings = tab.write(number, &looks.book, &mut steps, reading, &mut load)?;
        package.pictures.extend(holdings.pictures);
        package.embedded.extend(holdings.embedded);
        Ok(())
    })?;
    package.finish_page(None, true, reading)
}

pub(super) fn drafts(
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(Book, Vec<Draft>), Fault> {
    let mut drafts = Vec::new();
    let book = for_each_table(package, reading, |table, _, _, _| {
        drafts.push(table.tab.draft);
        Ok(())
    })?;
    Ok((book, drafts))
}

fn for_each_table(
    package: &mut Package,
    reading: &mut Reading,
    mut take: impl FnMut(Table, &Looks, &mut Package, &mut Reading) -> Result<(), Fault>,
) -> Result<Book, Fault> {
    let mut part = |name| package.optional(Some(name), reading);
    let (shared, settings) = (part("styles.xml")?, part("settings.xml")?);
    let (shared, view) =
        (xml::parse(&shared)?, View::new(&xml::parse(&settings).unwrap_or_default()));
    let content = package.xml("content.xml", reading)?;
    let mut body = Cut::new(&content, "spreadsheet")?;
    let around = std::mem::take(&mut body.around);
    let around = xml::parse(&around)?;
    around.at(&["body", "spreadsheet"]).ok_or(Fault::Unsupported)?;
    let styles = Styles::new(&shared, &around);
    let mut looks = Looks::new(&styles, &shared);
    while let Some(step) = body.step(&["table"])? {
        match step {
            Step::Open(start) => {
                let table = Table::read(&start, &mut body, view, &mut looks, &mut reading.room)?;
                take(table, &looks, package, reading)?;
            }
            Step::Whole(node) if node.name == "calculation-settings" => {
                let start = node.child("null-date").and_then(|start| start.get("date-value"));
                if start.is_some_and(|start| start.starts_with("1904")) {
                    looks.book.dates = DateSystem::Date1904;
                }
            }
            Step::Whole(_) => {}
            Step::Close(_) => return Err(Fault::Damaged),
        }
    }
    Ok(looks.book)
}

/// What the first window shows.
#[derive(Clone, Copy)]
struct View {
    shows_zeros: bool,
    /// Those that open and close groups.
    has_buttons: bool,
}

impl View {
    fn new(settings: &Node) -> Self {
        let is_on = |name| {
            let item = settings
                .below()
                .find(|item| item.name == "config-item" && item.get("name") == Some(name));
            item.is_none_or(|item| item.text() != "false")
        };
        Self { shows_zeros: is_on("ShowZeroValues"), has_buttons: is_on("IsOutlineSymbolsSet") }
    }
}
