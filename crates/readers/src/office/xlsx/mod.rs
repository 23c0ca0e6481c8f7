//! A workbook's visible sheets, rows and columns, as tables.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor};

use calamine::{DataRef, Reader, Xlsx};
use document::Fault;
use ipc::table::Cell;
use memchr::memmem;
use quick_xml::events::Event;

use crate::office::drawing::Drawing;
use crate::office::package::{Links, Package};
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;
use crate::table::formats::Formats;
use document::{Aside, Role, Row, Style};

pub(super) fn read(
    bytes: &[u8],
    root: &Node,
    links: &Links,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    // calamine unpacks these with no limit.
    let is_shared = |name: &&String| name.contains("sharedstrings") || name.ends_with("styles.xml");
    for name in Vec::from_iter(package.names().filter(is_shared).cloned()) {
        package.unpack(&name, &mut io::sink(), reading)?;
    }
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(|_| Fault::Damaged)?;
    let (counts_from_1904, mut formats) = (book.has_1904_epoch(), None);
    for sheet in root.child("sheets").into_iter().flat_map(|it| it.all("sheet")) {
        let is_shown = sheet.get("state").is_none_or(|it| it == "visible");
        let (name, part) = (sheet.label("name"), links.by_id(sheet.link()));
        let Some(part) = part.or(is_shown.then_some("")) else { continue };
        let xml = package.xml(part, reading)?;
        let hidden = Hidden::of(&xml)?;
        let mut formulas = formulas(&mut book, &name, xml)?;
        let mut rows: Vec<(u32, Row)> = Vec::new();
        let mut cells = match book.worksheet_cells_reader(&name) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => None,
            other => Some(other.map_err(|_| Fault::Damaged)?),
        };
        while let Some(cells) = &mut cells
            && let Some((cell, style)) =
                cells.next_cell_with_style_id().map_err(|_| Fault::Damaged)?
        {
            let formats =
                formats.get_or_insert_with(|| Formats::new(cells.styles(), counts_from_1904));
            let (row, column) = cell.get_position();
            let value = match (cell.get_value(), formulas.remove(&(row, column))) {
                (DataRef::Empty, Some(formula)) => Cell::Text(format!("={formula}")),
                (value, _) => formats.cell(value, style),
            };
            let text = match value.plain() {
                Cell::Bool(value) => value.to_string().to_uppercase(),
                _ => value.text().into(),
            };
            if !is_shown || hidden.has(row, column) {
                reading.out.hide(&text);
            } else if !text.trim().is_empty() {
                let around = reading.out.suspend();
                reading.out.exact(&text, Style::PLAIN)?;
                let text = reading.out.resume(around);
                match rows.last_mut().filter(|it| it.0 == row) {
                    Some((_, cells)) => cells.push((column as usize, text)),
                    None => rows.push((row, vec![(column as usize, text)])),
                }
            }
        }
        if is_shown {
            reading.out.begin(Role::Heading { level: 1, label: "" });
            reading.out.words(&name, Style::PLAIN)?;
            reading.out.table(rows.into_iter().map(|it| it.1).collect())?;
            additions(part, &hidden, package, reading)?;
            reading.out.end_paragraph();
        }
    }
    package.finish_page(None, true, reading)
}

/// Programs that write workbooks often store no results. Then the formula is all there is.
fn formulas(
    book: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    xml: String,
) -> Result<HashMap<(u32, u32), String>, Fault> {
    let (signs, mut all) = (["</f><v></v>", "</f><v/>", "</f><v />", "</f></c>"], HashMap::new());
    if signs.iter().any(|it| memmem::find(xml.as_bytes(), it.as_bytes()).is_some()) {
        let mut cells = book.worksheet_cells_reader(sheet).map_err(|_| Fault::Damaged)?;
        while let Some(cell) = cells.next_formula().map_err(|_| Fault::Damaged)? {
            if !cell.get_value().is_empty() {
                all.insert(cell.get_position(), cell.get_value().clone());
            }
        }
    }
    Ok(all)
}

/// What floats above the cells: text boxes, charts and comments.
fn additions(
    part: &str,
    hidden: &Hidden,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<(), Fault> {
    let links = package.links(part, reading)?;
    if let Some(part) = links.by_type("drawing").filter(|it| package.has(it)) {
        let (xml, links) = (package.xml(part, reading)?, &package.links(part, reading)?);
        Drawing { links, package, reading }.read(&xml::parse(&xml)?)?;
    }
    let comments = package.optional(links.by_type("comments"), reading)?;
    for comment in xml::parse(&comments)?.below().filter(|it| it.name == "comment") {
        let (place, text) = (comment.label("ref"), comment.text());
        let (letters, row) =
            place.split_at(place.bytes().take(3).take_while(u8::is_ascii_uppercase).count());
        let column = letters.bytes().fold(0, |sum, it| sum * 26 + u32::from(it - b'@'));
        if hidden.has(row.parse().unwrap_or(0u32).wrapping_sub(1), column.wrapping_sub(1)) {
            reading.out.hide(&text);
        } else {
            let around = reading.out.suspend();
            reading.out.words(&text, Style::PLAIN)?;
            let text = reading.out.resume(around);
            reading
                .out
                .aside(Aside::Comment { by: None, on: document::Cell::parse(&place) }, &text);
        }
    }
    Ok(())
}

/// Counted from 0.
#[derive(Default)]
struct Hidden {
    rows: HashSet<u32>,
    columns: HashSet<u32>,
}

impl Hidden {
    fn of(sheet: &str) -> Result<Self, Fault> {
        let mut hidden = Self::default();
        if memmem::find(sheet.as_bytes(), b"hidden").is_none() {
            return Ok(hidden);
        }
        let (mut reader, mut row) = (quick_xml::Reader::from_str(sheet), 0u32);
        loop {
            let tag = match reader.read_event().map_err(|_| Fault::Damaged)? {
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::Eof => return Ok(hidden),
                _ => continue,
            };
            let get = |name| xml::attribute(tag.attributes_raw(), |key| key == name);
            let number = |name| get(name).and_then(|it| it.parse::<u32>().ok());
            match xml::local(tag.name().0) {
                "row" => {
                    row = number("r").unwrap_or(row.saturating_add(1));
                    hidden.rows.extend(is_true(get("hidden")).then_some(row.wrapping_sub(1)));
                }
                "col" if is_true(get("hidden")) => {
                    let (first, last) = (number("min").unwrap_or(1), number("max").unwrap_or(0));
                    hidden.columns.extend(first.saturating_sub(1)..last.min(1 << 14));
                }
                _ => {}
            }
        }
    }

    fn has(&self, row: u32, column: u32) -> bool {
        self.rows.contains(&row) || self.columns.contains(&column)
    }
}
