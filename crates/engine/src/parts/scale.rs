//! What each block of a text takes of a request, and of its reply.

use std::ops::Range;

use document::PAGE_BREAK;
use ipc::job::{Code, JobError};

use super::blocks::{self, Block};
use super::room::{LEAST_ROOM, Room, Size};
use super::tokens;
use crate::question::Question;

const IMAGE: Size = Size { input: 2000, reply: 1000 };
/// A lower cap says that replies are short, so prose adds nothing to them.
const CAP_FOR_PROSE: u64 = 2048;

/// Weighs the pieces of one text for one question.
pub(super) struct Scale<'a> {
    pub(super) text: &'a str,
    /// The byte at which the text marks each image, with the image's index, in the order of the text.
    images: Vec<(usize, usize)>,
    around_item: Option<u64>,
    counts_prose: bool,
}

impl<'a> Scale<'a> {
    pub(super) fn new(text: &'a str, images: usize, question: &Question) -> Self {
        let mark = |index| (text.find(&format!("[image {}]", index + 1)).unwrap_or(0), index);
        let mut images = Vec::from_iter((0..images).map(mark));
        images.sort_unstable();
        let counts_prose = u64::from(question.highest_cap) >= CAP_FOR_PROSE;
        Self { text, images, around_item: question.around_item, counts_prose }
    }

    pub(super) fn images_in(&self, bytes: &Range<usize>) -> impl Iterator<Item = usize> {
        let [first, end] =
            [bytes.start, bytes.end].map(|byte| self.images.partition_point(|mark| mark.0 < byte));
        self.images[first..end].iter().map(|&(_, index)| index)
    }

    pub(super) fn of_whole(&self) -> Size {
        if self.around_item.is_none() {
            let input = tokens::count(self.text) + self.images.len() as u64 * IMAGE.input;
            return Size { input, reply: 0 };
        }
        blocks::of(self.text).iter().fold(Size::default(), |sum, block| sum + self.of(block))
    }

    fn of(&self, block: &Block) -> Size {
        let line = &self.text[block.bytes.clone()];
        let (input, images) = (tokens::count(line), self.images_in(&block.bytes).count() as u64);
        let is_short_text = !block.is_row && !line.contains(char::is_numeric);
        let reply = match self.around_item {
            None => 0,
            Some(_) if is_short_text && !self.counts_prose => 0,
            Some(around) if block.is_row || blocks::is_entry(line) => {
                let frame = line.matches(['|', '\n', PAGE_BREAK]).count() as u64;
                input - frame + around + images * IMAGE.reply
            }
            // The reply repeats the names and signs that such data has.
            Some(_) if line.contains("\":") => input,
            Some(_) if self.counts_prose => input / 4,
            Some(_) => 0,
        };
        Size { input: input + images * IMAGE.input, reply }
    }

    /// What stands before a part that starts with this block. A header that would crowd out its
    /// rows is none.
    pub(super) fn header(&self, block: &Block, room: Room) -> (&'a str, Size) {
        let header = block.header.clone().map_or("", |bytes| &self.text[bytes]);
        let size = Size { input: tokens::count(header), reply: 0 };
        if size.input <= room.for_text() / 4 { (header, size) } else { Default::default() }
    }

    /// Each fits a request on its own, but for its reply.
    pub(super) fn blocks_within(&self, room: Room) -> Result<Vec<(Block, Size)>, JobError> {
        let mut all = Vec::new();
        for block in blocks::of(self.text) {
            let size = self.of(&block);
            // Cutting would not shorten the reply to one entry, but tear its item.
            let is_entry = blocks::is_entry(&self.text[block.bytes.clone()]);
            if room.holds(size) || is_entry && size.input <= room.for_text() {
                all.push((block, size));
            } else if !block.is_row && self.images_in(&block.bytes).next().is_none() {
                // No byte is more than a token, so several of these fit a request.
                let most = (room.for_text() / 4).min(room.cap).max(LEAST_ROOM / 2) as usize;
                let pieces = block.in_pieces(self.text, most).into_iter();
                all.extend(pieces.map(|piece| (piece.clone(), self.of(&piece))));
            } else if size.input <= room.for_text() {
                all.push((block, size));
            } else {
                let message = "one row or image of the document is too large for the model's context; take a model with a larger one";
                return Err(JobError::permanent(Code::InputTooLarge, message));
            }
        }
        Ok(all)
    }
}
