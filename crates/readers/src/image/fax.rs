//! The fax compressions of a TIFF's strips: ITU-T T.4 and T.6.

use document::Fault;
use hayro_ccitt::{DecodeSettings, Decoder, EncodingMode};

/// How a page's rows are coded.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    mode: EncodingMode,
    /// Each row starts at a whole byte, and has no mark before it.
    is_aligned: bool,
}

impl Coding {
    /// From the tags `Compression` and `T4Options`. `None` if it is no fax.
    pub(super) fn of(compression: u32, options: u32) -> Option<Self> {
        let mode = match compression {
            3 if options & 1 == 1 => EncodingMode::Group3_2D,
            2 | 3 => EncodingMode::Group3_1D,
            4 => EncodingMode::Group4,
            _ => return None,
        };
        Some(Self { mode, is_aligned: compression == 2 })
    }

    /// Adds a strip's rows, with a byte for each pixel: 255 for white and 0 for black.
    pub(super) fn decode(
        self,
        strip: &[u8],
        width: u32,
        rows: u32,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let settings = DecodeSettings {
            columns: width,
            rows,
            end_of_block: true,
            end_of_line: !self.is_aligned && self.mode != EncodingMode::Group4,
            rows_are_byte_aligned: self.is_aligned,
            encoding: self.mode,
            strict: false,
            cancel: None,
        };
        let mut sink = Rows { width: width as usize, left: rows, out };
        // Only the rows count, and not what follows the last.
        let _ = hayro_ccitt::decode(strip, &mut sink, &settings);
        if sink.left == 0 { Ok(()) } else { Err(Fault::Damaged) }
    }
}

struct Rows<'a> {
    width: usize,
    left: u32,
    out: &'a mut Vec<u8>,
}

impl Decoder for Rows<'_> {
    fn push_row(&mut self, changes: &[u32]) {
        let Some(left) = self.left.checked_sub(1) else { return };
        self.left = left;
        let start = self.out.len();
        let ends = changes.iter().map(|&change| change as usize).chain([self.width]);
        for (end, colour) in ends.zip([255, 0].into_iter().cycle()) {
            self.out.resize(self.out.len().max(start + end.min(self.width)), colour);
        }
    }
}
