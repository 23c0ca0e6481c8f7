//! Where a sheet's cells lead, by its list of links or by a `HYPERLINK` formula.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Cell, Fault};

use super::area::Area;
use super::cells::Cells;
use super::formula::{Formula, Scope};
use super::{Source, pay};
use crate::office::xml::Node;

pub(super) fn read(
    sheet: &Node,
    cells: &Cells,
    source: &mut Source,
) -> Result<HashMap<Cell, Rc<str>>, Fault> {
    let mut addresses = HashMap::new();
    for (place, formula) in &cells.link_formulas {
        let scope = Scope::new(cells, *place, *place);
        let target = Formula::first_argument(formula);
        if let Some(address) = target.as_ref().and_then(|target| target.evaluate(&scope)?.text()) {
            pay(&mut source.reading.room, address.len())?;
            addresses.insert(*place, address.into());
        }
        *source.steps = source.steps.checked_sub(scope.spent()).ok_or(Fault::TooLarge)?;
    }
    for link in sheet.all("hyperlinks").flat_map(|list| list.all("hyperlink")) {
        let Some(area) = link.get("ref").and_then(Area::parse) else { continue };
        let Some(target) = source.links.address(link.link()) else { continue };
        let address: Rc<str> = match &*link.label("location") {
            "" => target.into(),
            fragment => format!("{target}#{fragment}").into(),
        };
        let indexes = cells.within(area, source.steps).ok_or(Fault::TooLarge)?;
        pay(&mut source.reading.room, address.len().saturating_mul(indexes.len() + 1))?;
        addresses.extend(indexes.iter().map(|&index| (cells.all[index].place, address.clone())));
    }
    Ok(addresses)
}
