//! A workbook's colours, as its styles and number formats count them.

use crate::colour::Colour;

/// The colours of ECMA-376, 18.8.27, for a workbook that lists none of its own.
const INDEXED: &str = "\
    000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF \
    000000 FFFFFF FF0000 00FF00 0000FF FFFF00 FF00FF 00FFFF \
    800000 008000 000080 808000 800080 008080 C0C0C0 808080 \
    9999FF 993366 FFFFCC CCFFFF 660066 FF8080 0066CC CCCCFF \
    000080 FF00FF FFFF00 00FFFF 800080 800000 008080 0000FF \
    00CCFF CCFFFF CCFFCC FFFF99 99CCFF FF99CC CC99FF FFCC99 \
    3366FF 33CCCC 99CC00 FFCC00 FF9900 FF6600 666699 969696 \
    003366 339966 003300 333300 993300 993366 333399 333333";
/// The indexes that stand for the window's text and its background.
pub(in crate::office) const WINDOW_TEXT: usize = 64;
pub(in crate::office) const WINDOW: usize = 65;

#[derive(Clone)]
pub(in crate::office) struct Palette {
    indexed: Vec<Option<Colour>>,
}

impl Default for Palette {
    fn default() -> Self {
        Self { indexed: INDEXED.split(' ').map(Colour::from_hex).collect() }
    }
}

impl Palette {
    /// With a workbook's own colours, from the `first` index on.
    pub(in crate::office) fn new(first: usize, own: impl Iterator<Item = Option<Colour>>) -> Self {
        let mut palette = Self::default();
        for (slot, colour) in palette.indexed.iter_mut().skip(first).zip(own) {
            *slot = colour;
        }
        palette
    }

    /// `None` if it is automatic, or not understood.
    pub(in crate::office) fn by_index(&self, index: usize) -> Option<Colour> {
        if index == WINDOW { Some(Colour::WHITE) } else { *self.indexed.get(index)? }
    }
}
