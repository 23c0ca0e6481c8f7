//! A table's cells, with their fills and their places.

use super::body::{Body, less, without_fringe};
use super::fit::{Font, NARROW, Setting, WIDE};
use super::geometry::{Point, Rect, length};
use super::shades::Shades;
use super::table_style::TableStyle;
use super::text::{Context, Source, Text};
use crate::office::xml::{Node, is_true};

/// In points. A row whose edges are known this well is painted as a whole.
const EXACT: f32 = 1.0;
/// The most rows above its last that count towards the height of a merged cell.
const MAX_SPAN: usize = 100;

pub(in crate::office) struct Table<'a> {
    pub(super) rows: Vec<Vec<Cell<'a>>>,
    /// The cells that lie under a merged one.
    pub(super) covered: Vec<&'a Node<'a>>,
    /// The edges of the columns, from the left.
    edges: Vec<f32>,
    /// The least height of each row.
    heights: Vec<f32>,
    is_right_to_left: bool,
}

pub(in crate::office) struct Cell<'a> {
    pub(super) column: usize,
    pub(super) text: Text<'a>,
    /// Where it is sure to lie on the slide.
    pub(super) area: Option<Rect>,
    columns: usize,
    rows: usize,
    body: Body,
}

impl<'a> Table<'a> {
    /// From the widths of its columns, and its rows with their least heights.
    pub(in crate::office) fn new(widths: &[f32], rows: Vec<(f32, Vec<Cell<'a>>)>) -> Self {
        let (heights, mut rows): (Vec<f32>, Vec<Vec<Cell>>) = rows.into_iter().unzip();
        for (row, cells) in rows.iter_mut().enumerate() {
            cells.iter_mut().for_each(|cell| cell.rows = cell.rows.clamp(1, heights.len() - row));
        }
        let edges = running_sums(widths.iter().map(|width| width.max(0.0)));
        Self { rows, covered: Vec::new(), edges, heights, is_right_to_left: false }
    }

    /// From a `tbl`, the list style that its text starts from, and the file's table styles.
    pub(super) fn parse(
        table: &'a Node,
        base: Option<&'a Node>,
        styles: Option<&'a Node>,
        context: Context<'a>,
    ) -> Self {
        let widths = table.child("tblGrid").into_iter().flat_map(|grid| grid.all("gridCol"));
        let edges = running_sums(widths.map(|column| length(column, "w").unwrap_or(0.0).max(0.0)));
        let heights: Vec<f32> =
            table.all("tr").map(|row| length(row, "h").unwrap_or(0.0)).collect();
        let properties = table.child("tblPr");
        let style = TableStyle::new(properties, styles, context.theme);
        let (mut rows, mut covered) = (Vec::new(), Vec::new());
        // For each column, the first row that no merged cell reaches into.
        let mut free_from: Vec<usize> = Vec::new();
        for (row, cells) in table.all("tr").enumerate() {
            let cells: Vec<&Node> = cells.all("tc").collect();
            free_from.resize(free_from.len().max(cells.len()), 0);
            let mut shown = Vec::new();
            for (column, &cell) in cells.iter().enumerate() {
                let is_merged = is_true(cell.get("hMerge")) || is_true(cell.get("vMerge"));
                let body = cell.child("txBody");
                if free_from[column] > row && is_merged {
                    covered.push(cell);
                    continue;
                }
                let span =
                    |name, most: usize| (cell.number(name).unwrap_or(1).max(1) as usize).min(most);
                let columns = span("gridSpan", cells.len() - column);
                let spanned_rows = span("rowSpan", heights.len() - row);
                if free_from[column] <= row {
                    free_from[column..column + columns].fill(row + spanned_rows);
                }
                let styled = style.cell([column, row], [cells.len(), heights.len()]);
                let properties = cell.child("tcPr");
                let own_fill = properties.and_then(|properties| context.theme.fill(properties));
                let fill = own_fill.map_or(styled.fill, Shades::from);
                let sources = Vec::from_iter(
                    base.map(Source::List).into_iter().chain(styled.ink.map(Source::Colour)),
                );
                let mut text = Text::parse(body.unwrap_or(cell), &sources, context);
                text.backing = vec![style.background, fill];
                shown.push(Cell {
                    column,
                    text,
                    area: None,
                    columns,
                    rows: spanned_rows,
                    body: properties.map_or(Body::USUAL, Body::of_cell),
                });
            }
            rows.push(shown);
        }
        let is_right_to_left = is_true(properties.and_then(|properties| properties.get("rtl")));
        Self { rows, covered, edges, heights, is_right_to_left }
    }

    /// Gives cells and runs their areas, with the table's top left here. Returns what the cells paint.
    pub(super) fn place(&mut self, corner: Point) -> Vec<(Rect, Shades)> {
        // Rows grow with their text, so their edges lie between those in the two fonts.
        let [highest, lowest] = [NARROW, WIDE].map(|font| self.row_edges(font));
        let mut painted = Vec::new();
        let mut rows = std::mem::take(&mut self.rows);
        for (row, cells) in rows.iter_mut().enumerate() {
            for cell in cells {
                let ([left, right], end) = (self.sides(cell), row + cell.rows);
                let [narrow, wide] = [&highest, &lowest].map(|edges| {
                    Rect { left, top: edges[row], right, bottom: edges[end] }.moved(corner)
                });
                let area = narrow.union(wide);
                let is_exact = wide.bottom - narrow.bottom < EXACT;
                for fill in &cell.text.backing {
                    painted.push((area, if is_exact { *fill } else { fill.in_places() }));
                }
                if right > left {
                    cell.place(narrow, wide);
                }
            }
        }
        self.rows = rows;
        painted
    }

    fn row_edges(&self, font: Font) -> Vec<f32> {
        let mut heights = self.heights.clone();
        for (row, cells) in self.rows.iter().enumerate() {
            for cell in cells {
                let [left, right] = self.sides(cell);
                // In a cell of no height, the room's is less than none by the margins.
                let room = less(Rect { left, right, ..Rect::default() }, cell.body.insets);
                let needed =
                    Setting::new(&cell.text, font, room.width(), true).height - room.height();
                if !cell.body.may_be_anywhere {
                    let others: f32 = heights[row..row + cell.rows - 1].iter().take(MAX_SPAN).sum();
                    let last = &mut heights[row + cell.rows - 1];
                    *last = last.max(needed - others);
                }
            }
        }
        running_sums(heights.into_iter())
    }

    /// The left and the right edge of a cell.
    fn sides(&self, cell: &Cell) -> [f32; 2] {
        let width = self.edges.last().copied().unwrap_or(0.0);
        let edge = |column| self.edges.get(column).copied().unwrap_or(width);
        let (start, end) = (edge(cell.column), edge(cell.column + cell.columns));
        if self.is_right_to_left { [width - end, width - start] } else { [start, end] }
    }
}

impl<'a> Cell<'a> {
    /// It spans so many columns and rows. Its fill is its text's backing.
    pub(in crate::office) fn new(
        column: usize,
        [columns, rows]: [usize; 2],
        text: Text<'a>,
        body: Body,
    ) -> Self {
        Self { column, text, area: None, columns, rows, body }
    }

    /// From the cell's rectangle in each of the two fonts.
    fn place(&mut self, narrow: Rect, wide: Rect) {
        let area = narrow.union(wide);
        let Body { insets, anchor, is_centred, may_be_anywhere, .. } = self.body;
        let places = [(NARROW, narrow), (WIDE, wide)].map(|(font, whole)| {
            let room = less(whole, insets);
            Setting::new(&self.text, font, room.width(), true).within(room, anchor, is_centred)
        });
        for (run, (narrow, wide)) in self.text.runs_mut().zip(places[0].iter().zip(&places[1])) {
            let place = without_fringe(narrow.union(*wide), run.look.size);
            run.area = Some(if may_be_anywhere { area } else { place });
        }
        self.area = Some(area);
    }
}

/// Zero, and then the sum after each length.
fn running_sums(lengths: impl Iterator<Item = f32>) -> Vec<f32> {
    let sums = lengths.scan(0.0, |sum, length| {
        *sum += length;
        Some(*sum)
    });
    std::iter::once(0.0).chain(sums).collect()
}
