//! The frames, shapes and controls of a table, with the text, pictures and charts in them.

use std::ops::Range;

use document::{Cell, Fault};

use super::styles::Looks;
use super::table::Table;
use super::{conditions, text};
use crate::office::is_open_document;
use crate::office::odt::styles::length;
use crate::office::odt::{Declarations, crop, is_drawing, is_shown_as_it_is};
use crate::office::package::Package;
use crate::office::theme::Fill;
use crate::office::workbook::area::{Area, COLUMNS, ROWS};
use crate::office::workbook::bounds::Bounds;
use crate::office::workbook::grid::Control;
use crate::office::workbook::shapes::Shape;
use crate::office::workbook::text::Text;
use crate::office::workbook::{Tab, pay};
use crate::office::xml::{self, Node, is_true};
use crate::reading::Reading;
use crate::symbols;

/// A link may enclose one.
pub(super) fn is_shape(node: &Node) -> bool {
    node.name == "a" || is_drawing(node.name)
}

/// Gives the table with its shapes and controls.
pub(super) fn add(
    table: Table,
    looks: &Looks,
    package: &mut Package,
    reading: &mut Reading,
) -> Result<Tab<String>, Fault> {
    let Table { tab, mut drawings, forms, .. } = table;
    let height = |node: &Node| {
        node.below().find_map(|shape| shape.number("z-index").filter(|_| is_shape(shape)))
    };
    drawings.sort_by_cached_key(|(_, node)| height(node));
    let mut layer = Layer { tab, looks, controls: Declarations::new(&forms), package, reading };
    for (anchor, node) in &drawings {
        layer.add(node, Place { anchor: *anchor, address: "", is_hidden: false })?;
    }
    Ok(layer.tab)
}

/// What the cell, the groups and the link around a shape make of it.
#[derive(Clone, Copy)]
struct Place<'a> {
    anchor: Option<Cell>,
    address: &'a str,
    is_hidden: bool,
}

struct Layer<'l, 's, 'p> {
    tab: Tab<String>,
    looks: &'l Looks<'s>,
    controls: Declarations<'l>,
    package: &'l mut Package<'p>,
    reading: &'l mut Reading,
}

impl Layer<'_, '_, '_> {
    fn add(&mut self, node: &Node, mut place: Place) -> Result<(), Fault> {
        place.is_hidden |= matches!(node.get("display"), Some("none" | "printer"))
            || node.get("layer") == Some("hidden");
        match node.name {
            "g" => node.elements().try_for_each(|member| self.add(member, place))?,
            "a" => {
                let address = &node.label("href");
                node.elements()
                    .try_for_each(|member| self.add(member, Place { address, ..place }))?;
            }
            "control" => self.add_control(node, place),
            name if is_drawing(name) => self.add_shape(node, place)?,
            _ => {}
        }
        Ok(())
    }

    /// That of the cell which a shape is anchored to, or else of the sheet's corner.
    fn origin(&self, anchor: Option<Cell>) -> Bounds {
        let Some(Cell { row, column }) = anchor else {
            return Bounds { across: 0.0..1.0, down: 0.0..1.0 };
        };
        let (draft, column) = (&self.tab.draft, column.into());
        Bounds { across: draft.columns.stretch(column, column), down: draft.rows.stretch(row, row) }
    }

    fn bounds(&self, node: &Node, anchor: Option<Cell>) -> Option<Bounds> {
        let origin = Some(self.origin(anchor)).filter(|_| node.get("transform").is_none())?;
        let side = |start: f64, offset, size| {
            let start = start + f64::from(node.get(offset).and_then(length).unwrap_or(0.0));
            Some(start..start + f64::from(length(node.get(size)?)?))
        };
        Some(Bounds {
            across: side(origin.across.start, "x", "width")?,
            down: side(origin.down.start, "y", "height")?,
        })
    }

    /// What a shape lies over for certain. One that names the cell it ends in sizes with its cells.
    fn cover(&self, node: &Node, anchor: Option<Cell>, bounds: &Bounds) -> Bounds {
        let end = conditions::areas(&node.label("end-cell-address")).pop();
        let Some(end) = end.filter(|_| anchor.is_some()) else { return bounds.trusted() };
        let last = self.origin(Some(end.last));
        let side = |own: &Range<f64>, line: Range<f64>, offset| {
            let offset = f64::from(node.get(offset).and_then(length).unwrap_or(0.0));
            own.start..(line.start + offset).min(line.end)
        };
        Bounds {
            across: side(&bounds.across, last.across, "end-x"),
            down: side(&bounds.down, last.down, "end-y"),
        }
    }

    fn add_control(&mut self, node: &Node, place: Place) {
        let Bounds { across, down } =
            self.bounds(node, place.anchor).unwrap_or(self.origin(place.anchor));
        let draft = &self.tab.draft;
        let cell = Cell {
            row: draft.rows.line_at(down.start.midpoint(down.end), ROWS),
            column: draft.columns.line_at(across.start, COLUMNS.into()) as u16,
        };
        let words: String = self.controls.control(node).into_iter().map(|run| run.text).collect();
        let is_ticked = words.chars().next().and_then(symbols::tick_box);
        self.tab.controls.push(Control {
            area: Area::of(place.anchor.unwrap_or(cell)),
            place: cell,
            is_shown: !place.is_hidden,
            is_ticked,
            label: Vec::from_iter(words.split_whitespace().skip(is_ticked.is_some().into()))
                .join(" "),
        });
    }

    fn add_shape(&mut self, node: &Node, place: Place) -> Result<(), Fault> {
        let style = self.looks.styles.of(node, "graphic");
        let bounds = self.bounds(node, place.anchor);
        let outline = node.child("enhanced-geometry").and_then(|outline| outline.get("type"));
        let is_rectangle = matches!(node.name, "rect" | "frame")
            || matches!(outline, Some("rectangle" | "ooxml-rect"));
        let is_squeezed = self.origin(place.anchor).is_empty();
        let is_behind = is_true(node.get("table-background"));
        self.tab.draft.has_wallpaper |= is_behind && !place.is_hidden;
        let covers = is_rectangle && !is_squeezed && !is_behind && is_shown_as_it_is(&style);
        let is_line = matches!(node.name, "line" | "polyline" | "connector" | "measure");
        let mut shape = Shape {
            cover: bounds
                .as_ref()
                .filter(|_| covers)
                .map(|own| self.cover(node, place.anchor, own)),
            bounds,
            fill: if is_line { Fill::None } else { style.fill().unwrap_or(Fill::Unknown) },
            is_hidden: place.is_hidden,
            is_squeezed,
            text: text::of_shape(node, self.looks),
            address: place.address.into(),
            ..Shape::default()
        };
        // One link may enclose many shapes.
        pay(&mut self.reading.room, place.address.len())?;
        let part = |name| Some(node.child(name)?.label("href")).filter(|part| !part.is_empty());
        if let Some(folder) = part("object") {
            let xml =
                self.package.optional(Some(&format!("{folder}/content.xml")), self.reading)?;
            let root = xml::parse(&xml)?;
            if is_open_document(&root) {
                (shape.fill, shape.embedded) = (Fill::Unknown, Some(folder));
            } else {
                self.add_object(&root, &mut shape);
            }
        } else if let Some(part) = part("object-ole").filter(|part| self.package.has(part))
            && self.package.holds_file(&part, self.reading)
        {
            shape.embedded = Some(part);
        } else {
            shape.picture = part("image").filter(|part| self.package.has(part));
            if let Some(part) = &shape.picture {
                shape.crop = crop(&style, part, self.package, self.reading);
            }
        }
        self.tab.shapes.push(shape);
        Ok(())
    }

    /// A formula as its author typed it, or the titles and the values of a chart.
    fn add_object(&mut self, root: &Node, shape: &mut Shape<String>) {
        shape.fill = Fill::Unknown;
        if root.name == "math" {
            shape.text = Text::plain(root.find("annotation").unwrap_or(root).text().into());
        } else if let Some(chart) = root.at(&["body", "chart"]) {
            let titles = chart.below().filter(|node| matches!(node.name, "title" | "subtitle"));
            shape.text = Text::plain(
                titles.flat_map(|title| title.all("p")).map(|line| line.text() + "\n").collect(),
            );
            let words = |cell: &Node| cell.all("p").map(|line| line.text() + " ").collect();
            let rows = chart.below().filter(|node| node.name == "table-row");
            shape.table = rows.map(|row| row.elements().map(words).enumerate().collect()).collect();
        } else if !shape.is_hidden {
            self.tab.missing = Some(Fault::Unsupported);
        }
    }
}
