//! Writes what a scene shows, in the order of reading.

use document::{Aside, Fault, Fragment, Role, Row};

use super::geometry::Rect;
use super::order::{self, Block, Item};
use super::pen::Pen;
use super::scene::{Content, Piece, Rank, Scene};
use super::stack::Sight;
use super::table::Table;
use super::{chart, diagram, hide};
use crate::office::package::Package;
use crate::reading::Reading;

/// In points, how much larger bold text seems.
const BOLDNESS: f32 = 1.0;

impl Scene<'_> {
    /// Writes it as one click away.
    pub(in crate::office) fn write_aside(
        self,
        aside: Aside,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<(), Fault> {
        let around = reading.out.suspend();
        let outcome = self.write(package, reading);
        let text = reading.out.resume(around);
        reading.out.aside(aside, &text);
        outcome.map(drop)
    }

    /// Says whether there was any text but that in the margins.
    pub(in crate::office) fn write(
        mut self,
        package: &mut Package,
        reading: &mut Reading,
    ) -> Result<bool, Fault> {
        let mut shown: Vec<(&Piece, Fragment)> = Vec::new();
        for piece in &self.pieces {
            let mut pen = Pen {
                stack: &mut self.stack,
                package,
                reading,
                depth: piece.depth.clone(),
                bounds: piece.bounds,
                presence: piece.presence,
                sight: Sight::Hidden,
            };
            let mut fragment = pen.apart(|pen| piece.write(pen))?;
            if pen.sight == Sight::AfterClick {
                let around = reading.out.suspend();
                reading.out.aside(Aside::Collapsed, &fragment);
                fragment = reading.out.resume(around);
            }
            if !fragment.is_empty() {
                shown.push((piece, fragment));
            }
        }
        for rank in [Rank::Title, Rank::Body, Rank::Margin] {
            let (mut placed, mut unplaced) = (Vec::new(), Vec::new());
            for (index, (piece, fragment)) in
                shown.iter().enumerate().filter(|(_, (piece, _))| piece.rank == rank)
            {
                match piece.item(index, fragment).filter(|_| self.stack.slide.is_some()) {
                    Some(item) => placed.push(item),
                    None => unplaced.push(Block::One(index)),
                }
            }
            for block in order::arrange(placed).into_iter().chain(unplaced) {
                match block {
                    Block::One(index) => reading.out.insert(&shown[index].1),
                    Block::Grid(rows) => {
                        let cell =
                            |(column, index): (usize, usize)| (column, shown[index].1.clone());
                        reading.out.table(
                            rows.into_iter()
                                .map(|row| row.into_iter().map(cell).collect())
                                .collect(),
                        )?;
                    }
                }
            }
        }
        Ok(shown.iter().any(|(piece, _)| piece.rank != Rank::Margin))
    }
}

impl Piece<'_> {
    fn write(&self, pen: &mut Pen) -> Result<(), Fault> {
        match &self.content {
            Content::Text { text, address } => {
                let link = pen.reading.out.open_link();
                if self.rank == Rank::Title {
                    pen.one_line(text, Role::Heading { level: 1, label: "" })?;
                } else {
                    pen.text(text)?;
                }
                pen.reading.out.close_link(link, address.unwrap_or_default())?;
            }
            Content::Table(table) => write_table(table, pen)?,
            Content::Plot(plot) => plot.write(pen)?,
            Content::Chart(part, context) => chart::write(part, *context, pen)?,
            Content::Diagram(part, context) => diagram::write(part, *context, pen)?,
            Content::Embedded(part) if pen.is_in_view() => {
                pen.package.embedded.push((*part).into())
            }
            Content::Picture { part, view } if pen.is_in_view() => {
                pen.package.pictures.push(((*part).into(), *view));
            }
            Content::Object { part, preview, view } if pen.is_in_view() => {
                if pen.package.holds_file(part, pen.reading) {
                    pen.package.embedded.push((*part).into());
                } else {
                    pen.package.pictures.push(((*preview).into(), *view));
                }
            }
            Content::Embedded(_) | Content::Object { .. } | Content::Picture { .. } => {
                pen.reading.out.leave_out_pictures(1)
            }
            Content::Hidden(node) => hide(node, pen.reading),
        }
        Ok(())
    }

    /// What the order of reading depends on. Nothing if the piece has no place.
    fn item<'f>(&self, index: usize, fragment: &'f Fragment) -> Option<Item<'f>> {
        let bounds = self.bounds?;
        let Content::Text { text, .. } = &self.content else {
            return Some(Item { index, bounds, core: bounds, text: None, weight: 0.0 });
        };
        let words = text.worded_runs().filter_map(|run| run.area).reduce(Rect::union);
        let look = text.worded_runs().next()?.look;
        Some(Item {
            index,
            bounds,
            core: words.and_then(|words| words.overlap(bounds)).unwrap_or(bounds),
            text: Some(fragment.text()),
            weight: look.size + if look.is_bold { BOLDNESS } else { 0.0 },
        })
    }
}

fn write_table(table: &Table, pen: &mut Pen) -> Result<(), Fault> {
    for cell in &table.covered {
        hide(cell, pen.reading);
    }
    let whole = pen.bounds;
    let mut rows = Vec::new();
    for cells in &table.rows {
        let mut row = Row::new();
        for cell in cells {
            pen.bounds = cell.area.or(whole);
            row.push((cell.column, pen.apart(|pen| pen.text(&cell.text))?));
        }
        rows.push(row);
    }
    pen.reading.out.table(rows)
}
