//! The rows of a `sheetData`, and their cells.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Cell, Fault};

use super::Workbook;
use super::lines;
use super::text::{self, unescaped};
use crate::office::workbook::area::{Area, ROWS, is_on_sheet};
use crate::office::workbook::axis::Band;
use crate::office::workbook::cells::{Cells, Stored, Value};
use crate::office::workbook::formula::Formula;
use crate::office::workbook::pay;
use crate::office::workbook::stream::Cut;
use crate::office::workbook::text::Text;
use crate::office::xml::Node;

/// In bytes, Excel's limit.
const MAX_FORMULA: usize = 8192;

/// `room` pays for the text that cells share, as if it were unpacked.
pub(super) fn read(
    data: &mut Cut,
    defaults: &Node,
    workbook: &Workbook,
    room: &mut u64,
) -> Result<(Cells, Vec<Band>), Fault> {
    let mut parser = Parser { workbook, room, shared: HashMap::new(), cells: Cells::default() };
    let (mut bands, mut next_row) = (Vec::new(), 0);
    while let Some(row) = data.next("row")? {
        let stated = row.number("r").and_then(|number| u32::try_from(number - 1).ok());
        let index = stated.unwrap_or(next_row);
        if index >= ROWS || bands.len() == ROWS as usize {
            return Err(Fault::TooLarge);
        }
        bands.push(lines::row(&row, index, defaults));
        parser.row(&row, index)?;
        next_row = index + 1;
    }
    parser.cells.sort();
    Ok((parser.cells, bands))
}

struct Parser<'a> {
    workbook: &'a Workbook,
    room: &'a mut u64,
    /// The formulas that other cells repeat, by their number.
    shared: HashMap<i64, (Cell, String)>,
    cells: Cells,
}

impl Parser<'_> {
    fn row(&mut self, row: &Node, index: u32) -> Result<(), Fault> {
        let mut next = Cell { row: index, column: 0 };
        for cell in row.all("c") {
            let named = |name| Cell::parse(name).or_else(|| Some(Area::parse(name)?.first));
            let place = cell.get("r").and_then(named).unwrap_or(next);
            if !is_on_sheet(place) {
                return Err(Fault::TooLarge);
            }
            next.column = place.column + 1;
            let style = cell.number("s").and_then(|style| style.try_into().ok()).unwrap_or(0);
            let mut value = self.value(cell)?;
            if let Some(formula) = cell.child("f") {
                value = self.formula(formula, place, value)?;
            }
            self.cells.push(Stored { place, style, value }, &self.workbook.book.styles)?;
        }
        Ok(())
    }

    fn value(&mut self, cell: &Node) -> Result<Value, Fault> {
        if let Some(text) = cell.child("is") {
            return Ok(Value::Text(text::read(text, &self.workbook.colours).into()));
        }
        let Some(stored) = cell.child("v").map(Node::text) else { return Ok(Value::Empty) };
        let text = |text: &str| Rc::new(Text::plain(unescaped(text).into()));
        Ok(match (cell.get("t"), stored.trim()) {
            (Some("str" | "inlineStr"), _) => Value::Text(text(&stored)),
            (_, "") => Value::Empty,
            (Some("s"), index) => {
                let shared =
                    index.parse().ok().and_then(|index: usize| self.workbook.strings.get(index));
                let shared = shared.ok_or(Fault::Damaged)?;
                pay(self.room, shared.size())?;
                Value::Text(shared.clone())
            }
            (Some("b"), truth) => Value::Truth(!matches!(truth, "0" | "false" | "FALSE")),
            (Some("e"), error) => Value::Error(text(error)),
            (_, number) => match number.parse::<f64>() {
                Ok(number) if number.is_finite() => Value::Number(number),
                _ => Value::Text(text(number)),
            },
        })
    }

    /// The value of a cell with a formula: its result, or else the formula itself.
    fn formula(&mut self, formula: &Node, place: Cell, result: Value) -> Result<Value, Fault> {
        let own = formula.text();
        let number = formula.number("si");
        if let Some(number) = number.filter(|_| (1..=MAX_FORMULA).contains(&own.len())) {
            self.shared.insert(number, (place, own.to_string()));
        }
        let repeated =
            number.filter(|_| own.is_empty()).and_then(|number| self.shared.get(&number));
        let source = repeated.map_or(&*own, |(_, source)| source);
        let has_result = !matches!(result, Value::Empty);
        if source.is_empty() || has_result && !source.starts_with("HYPERLINK(") {
            return Ok(result);
        }
        let position = |cell: Cell| (cell.row, u32::from(cell.column));
        let moved = repeated.and_then(|(origin, source)| {
            calamine::expand_shared_formula(source, position(*origin), position(place)).ok()
        });
        let text = moved.unwrap_or_else(|| source.into());
        pay(self.room, text.len())?;
        if has_result {
            self.cells
                .link_targets
                .extend(Formula::first_argument(&text).map(|target| (place, target)));
            return Ok(result);
        }
        Ok(Value::Formula(Text::plain(format!("={text}")).into()))
    }
}
