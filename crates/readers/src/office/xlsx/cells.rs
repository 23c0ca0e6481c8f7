//! The cells that a sheet stores, in the order in which they are read.

use std::collections::HashMap;
use std::rc::Rc;

use document::{Cell, Fault};

use super::area::{Area, ROWS, is_on_sheet, order};
use super::axis::Band;
use super::stream::Cut;
use super::text::{Text, unescaped};
use super::{Book, pay};
use crate::office::theme::Fill;
use crate::office::xml::Node;

/// Of one sheet, with a value or a fill.
const MAX_CELLS: usize = 8_000_000;
/// In bytes, Excel's limit.
const MAX_FORMULA: usize = 8192;

pub(super) enum Value {
    Empty,
    Number(f64),
    Truth(bool),
    Text(Rc<Text>),
    /// Such as `#N/A`.
    Error(Rc<Text>),
    /// A formula without its result, as many libraries write it.
    Formula(Rc<Text>),
}

pub(super) struct Stored {
    pub(super) place: Cell,
    pub(super) style: u32,
    pub(super) value: Value,
}

#[derive(Default)]
pub(super) struct Cells {
    /// In order, and no two in one place.
    pub(super) all: Vec<Stored>,
    /// The formulas that call `HYPERLINK` and have a result.
    pub(super) link_formulas: Vec<(Cell, String)>,
}

impl Cells {
    /// Reads a `sheetData`. `room` pays for the text that cells share, as if it were unpacked.
    pub(super) fn read(
        data: &mut Cut,
        defaults: &Node,
        book: &Book,
        room: &mut u64,
    ) -> Result<(Self, Vec<Band>), Fault> {
        let mut parser = Parser { book, room, shared: HashMap::new(), cells: Self::default() };
        let (mut bands, mut next_row) = (Vec::new(), 0);
        while let Some(row) = data.next("row")? {
            let stated = row.number("r").and_then(|number| u32::try_from(number - 1).ok());
            let index = stated.unwrap_or(next_row);
            if index >= ROWS || bands.len() == ROWS as usize || parser.cells.all.len() > MAX_CELLS {
                return Err(Fault::TooLarge);
            }
            bands.push(Band::row(&row, index, defaults));
            parser.row(&row, index)?;
            next_row = index + 1;
        }
        let mut cells = parser.cells;
        if !cells.all.is_sorted_by(|one, next| order(one.place) < order(next.place)) {
            // Of two cells in one place, the later is shown.
            cells.all.reverse();
            cells.all.sort_by_key(|cell| order(cell.place));
            cells.all.dedup_by_key(|cell| cell.place);
        }
        Ok((cells, bands))
    }

    pub(super) fn index(&self, place: Cell) -> Option<usize> {
        self.all.binary_search_by_key(&order(place), |cell| order(cell.place)).ok()
    }

    pub(super) fn get(&self, place: Cell) -> Option<&Stored> {
        Some(&self.all[self.index(place)?])
    }

    /// The indexes of the cells in an area. `None` once the `steps` are used up.
    pub(super) fn within(&self, area: Area, steps: &mut usize) -> Option<Vec<usize>> {
        let from = |row, column| self.all.partition_point(|cell| order(cell.place) < (row, column));
        let (mut found, mut index) = (Vec::new(), from(area.first.row, area.first.column));
        while let Some(Stored { place, .. }) = self.all.get(index)
            && place.row <= area.last.row
        {
            *steps = steps.checked_sub(1)?;
            if place.column < area.first.column {
                index = from(place.row, area.first.column);
            } else if place.column > area.last.column {
                index = from(place.row + 1, area.first.column);
            } else {
                found.push(index);
                index += 1;
            }
        }
        Some(found)
    }
}

struct Parser<'a> {
    book: &'a Book,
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
            if !matches!(value, Value::Empty) || self.book.styles.of_cell(style).fill != Fill::None
            {
                self.cells.all.push(Stored { place, style, value });
            }
        }
        Ok(())
    }

    fn value(&mut self, cell: &Node) -> Result<Value, Fault> {
        if let Some(text) = cell.child("is") {
            return Ok(Value::Text(Text::new(text, &self.book.styles.palette).into()));
        }
        let Some(stored) = cell.child("v").map(Node::text) else { return Ok(Value::Empty) };
        let text = |text: &str| Rc::new(Text::plain(unescaped(text).into()));
        Ok(match (cell.get("t"), stored.trim()) {
            (Some("str" | "inlineStr"), _) => Value::Text(text(&stored)),
            (_, "") => Value::Empty,
            (Some("s"), index) => {
                let shared =
                    index.parse().ok().and_then(|index: usize| self.book.strings.get(index));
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
            self.cells.link_formulas.push((place, text));
            return Ok(result);
        }
        Ok(Value::Formula(Text::plain(format!("={text}")).into()))
    }
}
