//! A rough layout, which tells what is cut off or off the page, and which shapes a run may meet.

mod drawing;
mod pages;
mod paragraph;

pub(super) use self::pages::judge;
use super::area::{Area, Basis, Estimate, Station};
use super::sight::{Layer, Scene, over};
use super::{Block, Cell, Group, Page, Program};
use crate::office::theme::Fill;

/// What a cell may add to its text's width, in padding and borders.
const CELL_PADDING: f32 = 12.0;
/// What borders may add to a row's height.
const ROW_BORDERS: f32 = 4.0;
/// A cell is not trusted to be wider, since programs fit columns to their text.
const MAX_FILL_REACH: f32 = 18.0;

/// What blocks are set in: the body, a cell, a text box or a note.
#[derive(Clone, Copy)]
struct Frame {
    /// The lines are somewhere between these two.
    left: f32,
    right: f32,
    /// Of a line.
    width: Estimate,
    /// Whether the lines reach from `left` to `right`.
    is_exact: bool,
    basis: Basis,
    /// That of its anchor, if it floats.
    anchor: Option<Area>,
    /// The depth at which text is cut off.
    clip: Option<Estimate>,
    fill: Fill,
    /// The depth at which that fill starts, in the tight layout.
    fill_top: f32,
    /// How far that fill surely goes on to the left, as that of the cell before.
    fill_reach: f32,
    /// Whether it moves up as it grows, to stay on its page.
    may_rise: bool,
    order: i64,
    may_show_paper: bool,
    is_unseen: bool,
}

impl Frame {
    fn body(page: &Page, basis: Basis) -> Self {
        let (left, right) = (page.left, page.width - page.right);
        Self {
            left,
            right,
            width: Estimate::exactly(right - left),
            is_exact: true,
            basis,
            anchor: None,
            clip: None,
            fill: Fill::None,
            fill_top: 0.0,
            fill_reach: 0.0,
            may_rise: false,
            order: 0,
            may_show_paper: false,
            is_unseen: false,
        }
    }

    /// This frame, anywhere on the page.
    fn adrift(self, page: &Page) -> Self {
        let width = Estimate { tight: page.width, loose: self.width.loose / 3.0 };
        Self { left: 0.0, right: page.width, width, is_exact: false, basis: Basis::Unknown, ..self }
    }
}

struct Layout<'f> {
    program: Program,
    page: Page,
    /// Where the text of a page starts.
    start: Estimate,
    /// Up to this depth, text is surely on the page that it started on.
    end: f32,
    /// Where the next block starts.
    y: Estimate,
    breaks: usize,
    scene: Scene<'f>,
    /// The layers that may be on any page, of this section or of a later one.
    strays: Vec<Layer>,
}

impl<'f> Layout<'f> {
    fn new(program: Program, page: Page, start: Estimate, end: f32) -> Self {
        Self {
            program,
            page,
            start,
            end,
            y: start,
            breaks: 0,
            scene: Scene::default(),
            strays: Vec::new(),
        }
    }

    fn blocks(&mut self, blocks: &'f mut [Block], frame: Frame) {
        for block in blocks {
            match block {
                Block::Paragraph(paragraph) => self.paragraph(paragraph, frame),
                Block::Table(rows) => rows.iter_mut().for_each(|row| self.row(row, frame)),
                Block::Group(group) => self.group(group, frame),
            }
        }
    }

    fn group(&mut self, group: &'f mut Group, around: Frame) {
        let top = self.y;
        let mut frame = if group.is_adrift { around.adrift(&self.page) } else { around };
        (frame.left, frame.right) = (frame.left + group.indent, frame.right + group.indent);
        if let Some(width) = group.width.filter(|_| frame.is_exact) {
            (frame.right, frame.width) = (frame.left + width, Estimate::exactly(width));
        }
        frame.fill = over(group.fill, frame.fill);
        if group.fill != Fill::None {
            frame.fill_top = top.tight;
        }
        frame.clip = group.height.map(|height| top + height).or(frame.clip);
        frame.is_unseen |= around.clip.is_some_and(|clip| clip.is_surely_at_most(top));
        self.blocks(&mut group.blocks, frame);
        if let Some(height) = group.height {
            self.y = top + height;
        }
        if group.is_adrift {
            self.y.tight = top.tight;
        }
    }

    /// Programs fit the widths of columns to their text, so a cell may be anywhere across the page.
    fn row(&mut self, cells: &'f mut [Cell], around: Frame) {
        let (top, mut bottom) = (self.y, self.y);
        let even_width = around.width.loose / cells.len() as f32;
        let full_width = cells.iter().filter_map(|cell| cell.width).sum::<f32>();
        let right = around.right.max(around.left + full_width);
        let (mut fill_before, mut width_before) = (Fill::None, 0.0);
        for cell in cells {
            let loose = cell.width.unwrap_or(even_width) - CELL_PADDING;
            let width = Estimate { tight: around.width.tight.max(loose), loose };
            let padding = Estimate::up_to(cell.padding.max(0.0));
            self.y = top;
            let fill_reach = if cell.content.fill == fill_before { width_before } else { 0.0 };
            (fill_before, width_before) = (cell.content.fill, loose.clamp(0.0, MAX_FILL_REACH));
            self.group(
                &mut cell.content,
                Frame { right, width, fill_reach, is_exact: false, ..around },
            );
            bottom = bottom.max(self.y + padding);
        }
        self.y = bottom + Estimate::up_to(ROW_BORDERS);
    }

    /// The full width of a frame, between two depths.
    fn area(&self, frame: &Frame, top: Estimate, bottom: Estimate) -> Area {
        let here = Station { breaks: self.breaks, depth: self.y.tight };
        Area {
            left: frame.left,
            right: frame.right,
            top,
            bottom,
            basis: frame.basis,
            station: frame.anchor.map_or(here, |anchor| anchor.station),
            is_on_first_page: frame
                .anchor
                .map_or(bottom.loose <= self.end, |anchor| anchor.is_on_first_page),
        }
    }
}
