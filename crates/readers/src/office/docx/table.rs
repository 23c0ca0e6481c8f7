//! A table: its grid, its merged cells, and the shading that its style gives each region.

use document::Fault;

use super::styles::{REGIONS, Style};
use super::{Context, Word, paint, twips};
use crate::office::flow::{Block, Cell, Group, in_places};
use crate::office::theme::Fill;
use crate::office::xml::{Node, is_true};

/// Word has no more columns.
const MAX_SPAN: usize = 63;

/// A cell's place among the rows, or among the cells of its row.
#[derive(Clone, Copy)]
struct Place {
    index: usize,
    count: usize,
}

/// Which regions of its style a table shows, from its `tblLook`.
struct Regions {
    first_row: bool,
    last_row: bool,
    first_column: bool,
    last_column: bool,
    /// The rows in a band, if there are bands.
    band_rows: Option<usize>,
    band_columns: Option<usize>,
}

impl Regions {
    fn new(look: Option<&Node>, style: &Style) -> Self {
        /// What Word takes a missing `tblLook` for.
        const USUAL: u16 = 0x4a0;
        let mask = look.and_then(|look| u16::from_str_radix(look.get("val")?, 16).ok());
        let mask = mask.unwrap_or(if look.is_some() { 0 } else { USUAL });
        let has = |name, bit: u16| match look.and_then(|look| look.get(name)) {
            None => mask & bit != 0,
            value => is_true(value),
        };
        let band = |size: Option<usize>| size.unwrap_or(1).max(1);
        Self {
            first_row: has("firstRow", 0x20),
            last_row: has("lastRow", 0x40),
            first_column: has("firstColumn", 0x80),
            last_column: has("lastColumn", 0x100),
            band_rows: (!has("noHBand", 0x200)).then(|| band(style.band_rows)),
            band_columns: (!has("noVBand", 0x400)).then(|| band(style.band_columns)),
        }
    }

    /// Whether a cell is in each of [`REGIONS`].
    fn of(&self, row: Place, column: Place) -> [bool; REGIONS.len()] {
        let top = self.first_row && row.index == 0;
        let bottom = self.last_row && row.index + 1 == row.count;
        let left = self.first_column && column.index == 0;
        let right = self.last_column && column.index + 1 == column.count;
        let band = |place: Place, has_head: bool, size: Option<usize>| {
            Some(place.index.checked_sub(has_head.into())? / size? % 2)
        };
        let across = band(column, self.first_column, self.band_columns).filter(|_| !right);
        let down = band(row, self.first_row, self.band_rows).filter(|_| !bottom);
        let bands = [across == Some(0), across == Some(1), down == Some(0), down == Some(1)];
        [
            true,
            bands[0],
            bands[1],
            bands[2],
            bands[3],
            left,
            right,
            top,
            bottom,
            top && left,
            top && right,
            bottom && left,
            bottom && right,
        ]
    }
}

impl Word<'_, '_> {
    pub(super) fn table(&mut self, table: &Node, context: Context) -> Result<Block, Fault> {
        let setting = |name| table.at(&["tblPr", name]);
        let id = setting("tblStyle").and_then(|style| style.get("val"));
        let whole = self.styles.get("table", id, None);
        let styles = REGIONS.map(|region| self.styles.get("table", id, Some(region)));
        let regions = Regions::new(setting("tblLook"), &whole);
        let table_padding = padding(table, "tblPr");
        let grid = table.all("tblGrid").flat_map(|grid| grid.all("gridCol"));
        let widths: Vec<f32> = grid.map(|column| twips(column, "w").unwrap_or(0.0)).collect();

        let mut row_nodes = self.unwrapped(table);
        row_nodes.retain(|node| node.name == "tr");
        let mut rows: Vec<Vec<Cell>> = Vec::new();
        for (index, &row) in row_nodes.iter().enumerate() {
            if row.at(&["trPr", "del"]).is_some() {
                self.hide(row);
                continue;
            }
            let row_place = Place { index, count: row_nodes.len() };
            let row_padding = padding(row, "tblPrEx").or(padding(row, "trPr"));
            let mut cell_nodes = self.unwrapped(row);
            cell_nodes.retain(|node| node.name == "tc");
            let (mut cells, mut column) = (Vec::new(), count(row.at(&["trPr", "gridBefore"])));
            for (index, &cell) in cell_nodes.iter().enumerate() {
                let span = count(cell.at(&["tcPr", "gridSpan"])).max(1);
                let is_in = regions.of(row_place, Place { index, count: cell_nodes.len() });
                let applying = styles.iter().zip(is_in).filter(|(_, is_in)| *is_in);
                let style = applying.fold(whole, |weaker, (style, _)| style.or(weaker));
                let shading = cell.at(&["tcPr", "shd"]).or(row.at(&["tblPrEx", "shd"]));
                let own = |shading: Option<&Node>| {
                    shading.map(|shading| paint::shading(shading, self.theme))
                };
                let fill = match own(shading) {
                    // Programs differ in whether that takes the style's shading away.
                    Some(Fill::None) => style.shading.map(in_places),
                    stated => stated.or(style.shading),
                };
                let fill = fill.filter(|fill| *fill != Fill::None);
                let fill = fill.or(own(setting("shd"))).unwrap_or(Fill::None);
                if is_merged_away(cell, !rows.is_empty(), index > 0) {
                    self.hide(cell);
                } else {
                    let blocks = self.blocks(cell, Context { around: Some(&style), ..context })?;
                    let spanned = widths.get(column..column + span.min(MAX_SPAN));
                    let paddings =
                        [padding(cell, "tcPr"), row_padding, table_padding, style.padding];
                    cells.push(Cell {
                        column,
                        width: spanned
                            .map(|widths| widths.iter().sum())
                            .filter(|width| *width > 0.0),
                        padding: paddings.into_iter().flatten().fold(0.0, f32::max),
                        content: Group {
                            fill,
                            height: clipping_height(row, cell),
                            ..Group::plain(blocks)
                        },
                    });
                }
                column += span;
            }
            rows.push(cells);
        }
        let table = Block::Table(rows);
        let is_moved = setting("tblpPr").is_some() || setting("bidiVisual").is_some();
        let is_at_start =
            setting("jc").is_none_or(|align| matches!(align.get("val"), Some("left" | "start")));
        let indent = setting("tblInd")
            .filter(|indent| is_at_start && !is_moved && indent.get("type") == Some("dxa"));
        let indent = indent.and_then(|indent| twips(indent, "w")).unwrap_or(0.0);
        Ok(Block::Group(Group { indent, is_adrift: is_moved, ..Group::plain(vec![table]) }))
    }
}

/// The room above and below a cell's text together, if an element's `properties` give any.
pub(super) fn padding(parent: &Node, properties: &str) -> Option<f32> {
    let room = |node: &Node| match node.name {
        "tcMar" | "tblCellMar" => {
            Some(["top", "bottom"].iter().filter_map(|side| twips(node.child(side)?, "w")).sum())
        }
        "tblCellSpacing" => twips(node, "w").map(|spacing| spacing * 2.0),
        _ => None,
    };
    parent.child(properties)?.elements().filter_map(room).reduce(|sum, room| sum + room)
}

fn count(node: Option<&Node>) -> usize {
    node.and_then(|node| node.get("val")?.parse::<u16>().ok()).map_or(0, usize::from)
}

/// Whether a cell is a part of the one above it or before it, or was deleted.
fn is_merged_away(cell: &Node, has_row_above: bool, has_cell_before: bool) -> bool {
    let goes_on =
        |name| cell.at(&["tcPr", name]).is_some_and(|merge| merge.get("val") != Some("restart"));
    has_row_above && goes_on("vMerge")
        || has_cell_before && goes_on("hMerge")
        || cell.at(&["tcPr", "cellDel"]).is_some()
}

/// A row's exact height, unless the cell reaches into further rows or its text is turned.
fn clipping_height(row: &Node, cell: &Node) -> Option<f32> {
    let height =
        row.at(&["trPr", "trHeight"]).filter(|height| height.get("hRule") == Some("exact"))?;
    let is_plain =
        ["vMerge", "textDirection"].iter().all(|name| cell.at(&["tcPr", name]).is_none());
    twips(height, "val").filter(|height| is_plain && *height > 0.0)
}
