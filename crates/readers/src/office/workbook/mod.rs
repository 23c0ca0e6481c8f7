//! A workbook's sheets as tables, with each cell as the spreadsheet shows it, whatever the file's format.
//!
//! The reader of a format gives a `Draft` of each sheet. A `Sheet` holds its cells and all that
//! bears on their looks. `sight` decides which of them are seen, and `grid` writes those. The
//! `shapes` that float above the cells follow the table, and then the `comments`.

pub(super) mod alignment;
pub(super) mod area;
pub(super) mod axis;
pub(super) mod bounds;
pub(super) mod cells;
pub(super) mod comments;
pub(super) mod conditions;
pub(super) mod formula;
pub(super) mod grid;
pub(super) mod palette;
pub(super) mod shapes;
pub(super) mod sheet;
mod sight;
pub(super) mod stream;
pub(super) mod styles;
pub(super) mod text;
pub(crate) mod values;

use document::Fault;
use ssfmt::DateSystem;

use self::comments::Comment;
use self::grid::Control;
use self::shapes::{Holdings, Load, Shape};
use self::sheet::{Draft, Sheet};
use self::styles::Styles;
use crate::reading::Reading;

/// How often the merges, links, rules and shapes of a workbook may visit a cell, all together.
/// Their areas can overlap, so the size of the file is no bound.
pub(super) const MAX_STEPS: usize = 50_000_000;
/// Of the texts that cells share.
pub(super) const MAX_STRINGS: usize = 4_000_000;
/// A shape is compared with so many of those before and after it.
pub(super) const MAX_NEIGHBOURS: usize = 64;

/// What the sheets of a workbook share.
pub(super) struct Book {
    pub(super) styles: Styles,
    pub(super) dates: DateSystem,
}

/// A sheet with all that floats above it. A `Key` names a picture or an embedded file.
pub(super) struct Tab<Key> {
    pub(super) draft: Draft,
    pub(super) controls: Vec<Control>,
    /// From the lowest to the topmost.
    pub(super) shapes: Vec<Shape<Key>>,
    pub(super) comments: Vec<Comment>,
    /// Why something that it shows is missing.
    pub(super) missing: Option<Fault>,
}

impl<Key> Tab<Key> {
    pub(super) fn new(draft: Draft) -> Self {
        Self {
            draft,
            controls: Vec::new(),
            shapes: Vec::new(),
            comments: Vec::new(),
            missing: None,
        }
    }

    /// Writes the sheet with this number, which counts from 1. Gives what its shapes show.
    pub(super) fn write(
        self,
        number: u32,
        book: &Book,
        steps: &mut usize,
        reading: &mut Reading,
        load: Load<Key>,
    ) -> Result<Holdings<Key>, Fault> {
        let mut sheet = Sheet::new(self.draft, book, steps, &mut reading.room)?;
        let mut shapes = self.shapes;
        shapes::cover(&mut shapes, &mut sheet, steps, reading, load)?;
        let out = &mut reading.out;
        grid::write(&sheet, number, &self.controls, out)?;
        let holdings = shapes::write(shapes, &sheet, steps, out)?;
        for Comment { on, by, text } in &self.comments {
            comments::write(&sheet, Some(*on), Some(by), text, out)?;
        }
        if let Some(fault) = self.missing.filter(|_| sheet.is_shown) {
            out.skip(None, fault);
        }
        out.end_paragraph();
        Ok(holdings)
    }
}

/// Counts text that a workbook stores once and repeats as if it were unpacked each time.
pub(super) fn pay(room: &mut u64, bytes: usize) -> Result<(), Fault> {
    *room = room.checked_sub(bytes as u64).ok_or(Fault::TooLarge)?;
    Ok(())
}
