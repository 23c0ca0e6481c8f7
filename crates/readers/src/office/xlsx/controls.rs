//! A sheet's form controls: tick boxes, option buttons, buttons and labels. They are drawn in VML.

use document::{Cell, Fault};

use super::Source;
use crate::office::workbook::area::{Area, COLUMNS, ROWS};
use crate::office::workbook::grid::Control;
use crate::office::xml::{self, Node};

/// In pixels, the height of an ordinary row. An anchor gives its offsets in pixels.
const ROW_HEIGHT: f64 = 20.0;

pub(super) fn read(source: &mut Source) -> Result<Vec<Control>, Fault> {
    let mut controls = Vec::new();
    for part in source.links.all_of_type("vmlDrawing") {
        // Excel writes HTML's line breaks here.
        let part = source.package.optional(Some(part), source.reading)?.replace("<br>", " ");
        if part
            .match_indices("ObjectType=")
            .all(|(at, _)| part[at..].starts_with("ObjectType=\"Note"))
        {
            continue;
        }
        match xml::parse(&part) {
            Ok(root) => controls.extend(root.all("shape").filter_map(control)),
            Err(fault) => source.reading.out.skip(None, fault),
        }
    }
    Ok(controls)
}

fn control(shape: &Node) -> Option<Control> {
    let data = shape.child("ClientData")?;
    let is_ticked = match data.get("ObjectType")? {
        "Checkbox" | "Radio" => {
            Some(data.child("Checked").is_some_and(|state| state.text().trim() == "1"))
        }
        "Button" | "Label" | "GBox" => None,
        _ => return None,
    };
    let anchor = data.child("Anchor").map(Node::text).unwrap_or_default();
    let mut numbers = anchor.split(',').map(|number| number.trim().parse().unwrap_or(0u32));
    let [left, _, top, top_offset, right, _, bottom, bottom_offset] =
        [(); 8].map(|()| numbers.next().unwrap_or(0));
    let cell = |row: u32, column: u32| Cell {
        row: row.min(ROWS - 1),
        column: column.min(u32::from(COLUMNS) - 1) as u16,
    };
    // A control often starts a little above its row, so its middle says which that is.
    let edge = |row, offset| f64::from(row) + (f64::from(offset) / ROW_HEIGHT).min(0.9);
    let middle = edge(top, top_offset).midpoint(edge(bottom, bottom_offset));
    let style = shape.get("style").unwrap_or_default().replace(char::is_whitespace, "");
    let label = shape.child("textbox").map(Node::text).unwrap_or_default();
    Some(Control {
        area: Area { first: cell(top, left), last: cell(bottom, right) },
        place: cell(middle as u32, left),
        is_shown: !style.contains("visibility:hidden"),
        is_ticked,
        label: Vec::from_iter(label.split_whitespace()).join(" "),
    })
}
