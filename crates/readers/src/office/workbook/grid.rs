//! Writes a sheet's cells as a table, each as the spreadsheet shows it.

use std::collections::{BTreeMap, HashSet};

use document::{Aside, Builder, Cell, Fault, Fragment, Role, Row, Spot, Style};

use super::area::Area;
use super::cells::Value;
use super::conditions::Effect;
use super::sheet::Sheet;
use super::sight::Stage;
use super::styles::{CellStyle, Font};
use super::text::Text;
use crate::number_format::{NumberFormat, decimal};
use crate::symbols;

/// A tick box, an option button, a button or a label.
pub(in crate::office) struct Control {
    /// The cells that it touches.
    pub(in crate::office) area: Area,
    /// The cell in which it seems to stand.
    pub(in crate::office) place: Cell,
    pub(in crate::office) is_shown: bool,
    /// `None` if it has nothing to tick.
    pub(in crate::office) is_ticked: Option<bool>,
    pub(in crate::office) label: String,
}

/// Writes the name and the cells of the sheet with this number, which counts from 1.
pub(in crate::office) fn write(
    sheet: &Sheet,
    number: u32,
    controls: &[Control],
    out: &mut Builder,
) -> Result<(), Fault> {
    if sheet.is_shown {
        out.begin(Role::Heading { level: 1, label: "" });
        out.words(&sheet.name, Style::PLAIN)?;
        out.begin(Role::Body);
    }
    let mut grid = Grid { sheet, number, rows: BTreeMap::new(), marked_columns: HashSet::new() };
    let unaffected = Effect::default();
    for (index, cell) in sheet.cells.all.iter().enumerate() {
        if !matches!(cell.value, Value::Empty) {
            let effect = sheet.effects.get(index).unwrap_or(&unaffected);
            let around = out.suspend();
            grid.cell(index, effect, out)?;
            grid.push(cell.place, out.resume(around), out)?;
        }
    }
    for control in controls {
        if control.is_shown && sheet.shows(&sheet.bounds(control.area)) {
            let around = out.suspend();
            if let Some(is_ticked) = control.is_ticked {
                out.tick_box(is_ticked)?;
            }
            out.placed(&control.label, Style::PLAIN, grid.spot(control.place))?;
            grid.push(control.place, out.resume(around), out)?;
        } else {
            out.hide(&control.label);
        }
    }
    let mut rows: Vec<Row> = grid.rows.into_values().collect();
    for row in &mut rows {
        row.sort_by_key(|(column, _)| *column);
    }
    out.table(rows)
}

struct Grid<'a> {
    sheet: &'a Sheet<'a>,
    number: u32,
    rows: BTreeMap<u32, Row>,
    /// The collapsed columns that have their mark.
    marked_columns: HashSet<u16>,
}

impl Grid<'_> {
    fn spot(&self, cell: Cell) -> Spot {
        Spot::Cell { sheet: self.number, cell }
    }

    /// Adds a cell's text. The first text of a collapsed row or column has a mark before it.
    fn push(&mut self, place: Cell, text: Fragment, out: &mut Builder) -> Result<(), Fault> {
        if text.is_empty() {
            return Ok(());
        }
        let row = self.rows.entry(place.row).or_default();
        let starts_row = row.is_empty() && self.sheet.rows.is_collapsed(place.row);
        let starts_column = self.sheet.columns.is_collapsed(place.column.into())
            && self.marked_columns.insert(place.column);
        if starts_row || starts_column {
            let around = out.suspend();
            out.mark(Aside::Collapsed)?;
            row.push((place.column.into(), out.resume(around)));
        }
        row.push((place.column.into(), text));
        Ok(())
    }

    fn cell(&self, index: usize, effect: &Effect, out: &mut Builder) -> Result<(), Fault> {
        let cell = &self.sheet.cells.all[index];
        let style = self.sheet.book.styles.of_cell(cell.style);
        let format = effect.format().unwrap_or(&style.format);
        let mut pen = Pen { grid: self, index, style, effect, out };
        let link = pen.out.open_link();
        match &cell.value {
            Value::Empty => {}
            Value::Number(number) => pen.number(*number, format)?,
            Value::Truth(truth) if style.is_tick_box => pen.tick_box(*truth)?,
            Value::Truth(truth) => {
                pen.text(&Text::plain(truth.to_string().to_uppercase()), format)?;
            }
            Value::Text(text) if !text.is_rich() => pen.text(text, format)?,
            // LibreOffice gives no number format to a text with fonts of its own.
            Value::Text(text) | Value::Error(text) => pen.text(text, &NumberFormat::default())?,
            Value::Formula(text) if format.text().has_value => {
                pen.text(text, &NumberFormat::default())?;
            }
            Value::Formula(text) => pen.out.hide(&text.whole),
        }
        match self.sheet.addresses.get(&cell.place) {
            Some(address) => out.close_link(link, address),
            None => Ok(()),
        }
    }
}

/// Writes what is seen of one cell, and counts the rest.
struct Pen<'a> {
    grid: &'a Grid<'a>,
    index: usize,
    style: &'a CellStyle,
    effect: &'a Effect,
    out: &'a mut Builder,
}

impl<'a> Pen<'a> {
    fn stage(&self, text: &str) -> Option<Stage<'a>> {
        Some(Stage::new(self.grid.sheet, self.index, self.effect, text)).filter(Stage::is_open)
    }

    fn number(&mut self, number: f64, format: &NumberFormat) -> Result<(), Fault> {
        let sheet = self.grid.sheet;
        let mut shown = format.number(number, sheet.book.dates);
        if !shown.has_value && self.effect.has_unknown_format {
            shown = NumberFormat::default().number(number, sheet.book.dates);
        }
        let is_dropped = number == 0.0 && !sheet.shows_zeros && !format.has_section_for_zero();
        if is_dropped || self.effect.is_replaced {
            self.out.hide(&shown.text);
            return Ok(());
        }
        // A dash or a blank for zero hides nothing.
        if !shown.has_value && number != 0.0 {
            self.out.hide(&decimal(number));
        }
        let stage = self.stage(&shown.text);
        self.run(stage.as_ref(), &shown.text, None, shown.colour)
    }

    fn tick_box(&mut self, is_ticked: bool) -> Result<(), Fault> {
        let text = if is_ticked { "[x]" } else { "[ ]" };
        let stage = self.stage(text);
        if stage.is_some_and(|stage| stage.shows(self.style.font.colour)) {
            return self.out.tick_box(is_ticked);
        }
        self.out.hide(text);
        Ok(())
    }

    fn text(&mut self, text: &Text, format: &NumberFormat) -> Result<(), Fault> {
        let frame = format.text();
        let stage = self.stage(&text.whole);
        self.run(stage.as_ref(), frame.before, None, frame.colour)?;
        if frame.has_value || self.effect.has_unknown_format {
            for run in text.runs() {
                let link = self.out.open_link();
                self.run(stage.as_ref(), run.words, run.font, frame.colour)?;
                self.out.close_link(link, run.address.unwrap_or_default())?;
            }
        } else {
            self.out.hide(&text.whole);
        }
        self.run(stage.as_ref(), frame.after, None, frame.colour)
    }

    /// Some text in its own font or else the cell's, which a format or a rule may recolour.
    fn run(
        &mut self,
        stage: Option<&Stage>,
        text: &str,
        own_font: Option<&Font>,
        format_colour: Option<usize>,
    ) -> Result<(), Fault> {
        let sheet = self.grid.sheet;
        let font = own_font.unwrap_or(&self.style.font);
        let Some(stage) = stage.filter(|stage| !text.is_empty() && stage.is_large_enough(font))
        else {
            self.out.hide(text);
            return Ok(());
        };
        let imposed = format_colour.map(|index| sheet.book.styles.palette.by_index(index));
        let ink = imposed.or(self.effect.ink()).filter(|_| own_font.is_none());
        if !stage.shows(ink.unwrap_or(font.colour)) {
            self.out.hide(text);
            self.out.space();
            return Ok(());
        }
        let is_struck = self.effect.is_struck.unwrap_or(font.style.is_struck);
        let spot = self.grid.spot(sheet.cells.all[self.index].place);
        self.out.placed(
            &symbols::unicode(&font.name, text),
            Style { is_struck, ..font.style },
            spot,
        )
    }
}
