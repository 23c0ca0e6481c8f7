//! A chart's substream: its titles, the values that it keeps a copy of, and the text boxes on it.

use std::collections::BTreeMap;

use document::Fault;

use super::cells::{LABEL, NUMBER, VALUE_AT};
use super::globals::Globals;
use super::objects::Objects;
use super::record::{Record, Records};
use super::shapes;
use crate::little_endian::AtOffset;
use crate::office::workbook::Tab;
use crate::office::workbook::shapes::Shape;
use crate::office::workbook::sheet::Draft;

const SERIES: u16 = 0x1003;
const WORDS: u16 = 0x100d;
const TEXT: u16 = 0x1025;
const FONT: u16 = 0x1026;
const COPIES: u16 = 0x1065;
/// What the cells after `COPIES` are.
const VALUES: u16 = 1;
const CATEGORIES: u16 = 2;

/// The chart, and then the shapes on it.
pub(super) fn read(mut records: Records, globals: &Globals) -> Result<Vec<Shape<u32>>, Fault> {
    let (mut chart, mut objects) = (Chart::default(), Objects::default());
    while let Some(record) = records.next() {
        if record.starts_substream() {
            records.rest_of_substream()?;
        }
        chart.add(record, globals);
        objects.add(record, globals)?;
    }
    let mut rows: BTreeMap<Option<u32>, Vec<(usize, String)>> = BTreeMap::new();
    for ((point, column), words) in chart.cells {
        rows.entry(point).or_default().push((column, words));
    }
    let mut tab = Tab::new(Draft::default());
    tab.shapes.push(Shape { table: rows.into_values().collect(), ..chart.shape });
    shapes::add(objects, &mut tab, globals)?;
    Ok(tab.shapes)
}

#[derive(Default)]
struct Chart {
    shape: Shape<u32>,
    /// By point and column. The names come before the points, and the categories before the series.
    cells: BTreeMap<(Option<u32>, usize), String>,
    series_count: usize,
    /// Whether the next words name the last series, or else are a title or a label.
    is_in_series: bool,
    font: Option<u16>,
    copies: Option<u16>,
}

impl Chart {
    fn add(&mut self, record: Record, globals: &Globals) -> Option<()> {
        match record.kind {
            SERIES => (self.series_count, self.is_in_series) = (self.series_count + 1, true),
            TEXT => (self.font, self.is_in_series) = (None, false),
            FONT => self.font = record.u16(0),
            COPIES => self.copies = record.u16(0),
            WORDS => {
                let words = globals.spelling.short(&mut record.at(2))?;
                if self.is_in_series {
                    self.cells.insert((None, self.series_count), words);
                } else {
                    let font = self.font.and_then(|number| globals.fonts.get(usize::from(number)));
                    self.shape.text.push(&(words + "\n"), font.cloned());
                }
            }
            NUMBER | LABEL => {
                let place = record.place()?;
                let column = match self.copies? {
                    VALUES => usize::from(place.column) + 1,
                    CATEGORIES if place.column == 0 => 0,
                    _ => return None,
                };
                self.cells.insert((Some(place.row), column), copy(record, globals)?);
            }
            _ => {}
        }
        Some(())
    }
}

fn copy(record: Record, globals: &Globals) -> Option<String> {
    if record.kind == LABEL {
        return Some(globals.spelling.long(&mut record.at(VALUE_AT))?.0.text());
    }
    let format = &globals.book.styles.of_cell(record.u16(4)?.into()).format;
    Some(format.number(f64::from_le_bytes(record.array(VALUE_AT)?), globals.book.dates).text)
}
