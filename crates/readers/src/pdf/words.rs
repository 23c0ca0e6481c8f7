//! From the glyphs that a page shows to its words.

use document::{Builder, Fault, Origin, Spot, Style};
use hayro::kurbo::{Affine, Rect};

use super::cells::Cell;
use super::rows::Row;
use super::scene::{Glyph, Scene};
use super::{layout, script};

/// Writes these glyphs of the scene as paragraphs and tables.
pub(super) fn write(
    scene: &Scene,
    glyphs: &[&Glyph],
    origin: Origin,
    out: &mut Builder,
) -> Result<(), Fault> {
    let to_shares = Affine::scale_non_uniform(1.0 / scene.page.width(), 1.0 / scene.page.height());
    layout::write_page(scene, glyphs, &mut Pen { out, origin, to_shares })
}

/// Writes words with their places.
pub(super) struct Pen<'a> {
    pub(super) out: &'a mut Builder,
    pub(super) origin: Origin,
    pub(super) to_shares: Affine,
}

impl Pen<'_> {
    pub(super) fn write(&mut self, cell: &Cell, row: &Row) -> Result<(), Fault> {
        let (mut start, mut left) = (0, cell.left);
        let spaces = cell.spaces.iter().map(|space| (space.at, space.left, space.right));
        let is_reordered = cell.text.contains(script::is_right_to_left);
        let last = (cell.text.len(), cell.right, cell.right);
        for (end, right, next) in spaces.filter(|_| !is_reordered).chain([last]) {
            let (top, bottom) = (row.baseline - row.size * 0.8, row.baseline + row.size * 0.2);
            let place = self.to_shares.transform_rect_bbox(Rect::new(left, top, right, bottom));
            let sides = [place.x0, place.y0, place.x1, place.y1].map(|side| side as f32);
            for word in script::logical(cell.text[start..end].into()).split_whitespace() {
                self.out.space();
                match word {
                    "☒" | "☑" | "☐" => self.out.tick_box(word != "☐")?,
                    _ => {
                        self.out.placed(word, Style::PLAIN, Spot::Rectangle(sides, self.origin))?
                    }
                }
            }
            (start, left) = (end + 1, next);
        }
        Ok(())
    }
}
