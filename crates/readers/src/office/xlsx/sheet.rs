//! A sheet's part: its cells, and all that bears on how they look.

use std::ops::RangeInclusive;
use std::rc::Rc;

use document::Fault;

use super::{Source, Workbook, cells, conditions, lines, tables};
use crate::office::workbook::area::Area;
use crate::office::workbook::axis::Outline;
use crate::office::workbook::pay;
use crate::office::workbook::sheet::Draft;
use crate::office::workbook::stream::Cut;
use crate::office::xml::{self, Node};

/// Of the filters of one sheet. Each further table's is taken to filter nothing.
const MAX_FILTERS: usize = 256;

/// All but its name and whether it is shown, which the workbook says.
pub(super) fn read(part: &str, workbook: &Workbook, source: &mut Source) -> Result<Draft, Fault> {
    let part = source.package.xml(part, source.reading)?;
    let mut data = Cut::new(&part, "sheetData")?;
    let around = std::mem::take(&mut data.around);
    let (root, bare) = (xml::parse(&around)?, Node::default());
    let defaults = root.child("sheetFormatPr").unwrap_or(&bare);
    let view = root.at(&["sheetViews", "sheetView"]).unwrap_or(&bare);
    let (cells, bands) = cells::read(&mut data, defaults, workbook, &mut source.reading.room)?;

    let tables = tables::read(&cells, source)?;
    let filtered = filtered_rows(&root).into_iter().chain(tables.filtered);
    let outline = Outline {
        has_buttons: is_on(view, "showOutlineSymbols")
            && is_on(root.at(&["sheetPr", "outlinePr"]).unwrap_or(&bare), "showOutlineSymbols"),
        filtered: filtered.take(MAX_FILTERS).collect(),
    };
    let merges = root.all("mergeCells").flat_map(|list| list.all("mergeCell"));
    Ok(Draft {
        hides_zeros: !is_on(view, "showZeros"),
        has_wallpaper: source.links.by_id(root.child("picture").and_then(Node::link)).is_some(),
        has_other_fills: tables.has_style,
        cells,
        rows: lines::rows(bands, defaults, &outline),
        columns: lines::columns(&root, defaults, outline.has_buttons),
        merges: merges.filter_map(|merge| Area::parse(merge.get("ref")?)).collect(),
        links: links(&root, source)?,
        rules: conditions::read(&root, workbook),
        painted: tables.painted,
        ..Draft::default()
    })
}

fn links(sheet: &Node, source: &mut Source) -> Result<Vec<(Area, Rc<str>)>, Fault> {
    let mut links = Vec::new();
    for link in sheet.all("hyperlinks").flat_map(|list| list.all("hyperlink")) {
        let Some(area) = link.get("ref").and_then(Area::parse) else { continue };
        let Some(target) = source.links.address(link.link()) else { continue };
        let address: Rc<str> = match &*link.label("location") {
            "" => target.into(),
            fragment => format!("{target}#{fragment}").into(),
        };
        pay(&mut source.reading.room, address.len())?;
        links.push((area, address));
    }
    Ok(links)
}

/// The rows under the header of a sheet's or a table's filter, if it has criteria.
pub(super) fn filtered_rows(owner: &Node) -> Option<RangeInclusive<u32>> {
    let filter = owner.child("autoFilter")?;
    filter.all("filterColumn").find(|column| column.elements().next().is_some())?;
    let area = Area::parse(filter.get("ref")?)?;
    Some(area.first.row + 1..=area.last.row)
}

/// An attribute that is true by default.
fn is_on(node: &Node, name: &str) -> bool {
    !matches!(node.get(name), Some("0" | "false"))
}
