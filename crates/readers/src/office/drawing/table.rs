//! A table's cells, with their fills and their places.

use super::fit::{NARROW, Setting, USUAL_INSETS, WIDE};
use super::geometry::{Point, Rect, length};
use super::shades::Shades;
use super::table_style::TableStyle;
use super::text::{Context, Source, Text};
use crate::office::xml::{Node, is_true};

/// In points. A row whose edges are known this well is painted as a whole.
const EXACT: f32 = 1.0;

pub(super) struct Table<'a> {
    pub(super) rows: Vec<Vec<Cell<'a>>>,
    /// The cells that lie under a merged one.
    pub(super) covered: Vec<&'a Node<'a>>,
    /// The edges of the columns, from the left.
    edges: Vec<f32>,
    /// The least height of each row.
    heights: Vec<f32>,
    is_right_to_left: bool,
}

pub(super) struct Cell<'a> {
    pub(super) column: usize,
    pub(super) text: Text<'a>,
    /// Where it is sure to lie on the slide.
    pub(super) area: Option<Rect>,
    columns: usize,
    rows: usize,
    fill: Shades,
    properties: Option<&'a Node<'a>>,
}

impl<'a> Table<'a> {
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
                    fill,
                    properties,
                });
            }
            rows.push(shown);
        }
        let is_right_to_left = is_true(properties.and_then(|properties| properties.get("rtl")));
        Self { rows, covered, edges, heights, is_right_to_left }
    }

    /// Gives the cells their areas, with the table's top left here. Returns what they paint.
    pub(super) fn place(&mut self, corner: Point) -> Vec<(Rect, Shades)> {
        // Rows grow with their text, so their edges lie between those in the two fonts.
        let [highest, lowest] = [NARROW, WIDE].map(|font| {
            let mut heights = self.heights.clone();
            for (row, cells) in self.rows.iter().enumerate() {
                for cell in cells {
                    let [left, right] = self.sides(cell);
                    let [across, down] = cell.margins();
                    let needed =
                        Setting::new(&cell.text, font, right - left - across, true).height + down;
                    let height = &mut heights[row + cell.rows - 1];
                    *height = height.max(needed / cell.rows as f32);
                }
            }
            running_sums(heights.into_iter())
        });
        let mut painted = Vec::new();
        let mut rows = std::mem::take(&mut self.rows);
        for (row, cells) in rows.iter_mut().enumerate() {
            for cell in cells {
                let ([left, right], end) = (self.sides(cell), row + cell.rows);
                let area =
                    Rect { left, top: highest[row], right, bottom: lowest[end] }.moved(corner);
                let is_exact = lowest[end] - highest[end] < EXACT;
                let background = cell.text.backing[0];
                painted.extend(
                    [background, cell.fill]
                        .map(|fill| (area, if is_exact { fill } else { fill.in_places() })),
                );
                cell.area = (right > left).then_some(area);
                for run in cell.text.runs_mut() {
                    run.area = cell.area;
                }
            }
        }
        self.rows = rows;
        painted
    }

    /// The left and the right edge of a cell.
    fn sides(&self, cell: &Cell) -> [f32; 2] {
        let width = self.edges.last().copied().unwrap_or(0.0);
        let edge = |column| self.edges.get(column).copied().unwrap_or(width);
        let (start, end) = (edge(cell.column), edge(cell.column + cell.columns));
        if self.is_right_to_left { [width - end, width - start] } else { [start, end] }
    }
}

impl Cell<'_> {
    /// The sum of the margins, across and down.
    fn margins(&self) -> [f32; 2] {
        let margin = |name, axis: usize| {
            self.properties
                .and_then(|properties| length(properties, name))
                .unwrap_or(USUAL_INSETS[axis])
        };
        [margin("marL", 0) + margin("marR", 0), margin("marT", 1) + margin("marB", 1)]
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
