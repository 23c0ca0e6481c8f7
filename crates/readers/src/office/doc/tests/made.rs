use document::Document;

use crate::compound::tests::compound;
use crate::office::art::tests::numbers;
use crate::office::doc::changes::{paragraph, row};
use crate::office::doc::file::{Subdocument, Table};
use crate::tests::document;

pub(super) const PAGE: usize = 512;
/// Where the text starts in the main stream.
pub(super) const TEXT_AT: usize = 1024;

/// A file in which each stretch of text is a piece, and has its format from a fast save.
#[derive(Default)]
pub(super) struct Doc {
    pub(super) pieces: Vec<(String, Vec<u8>)>,
    pub(super) lengths: [u32; 8],
    pub(super) tables: Vec<(Table, Vec<u8>)>,
    pub(super) streams: Vec<(&'static str, Vec<u8>)>,
    /// Bytes of the main stream from 512 on.
    pub(super) page: Vec<u8>,
}

impl Doc {
    pub(super) fn with(self, text: &str, changes: &[Vec<u8>]) -> Self {
        self.inside(Subdocument::Body, text, changes)
    }

    pub(super) fn text(self, text: &str) -> Self {
        self.with(text, &[])
    }

    pub(super) fn inside(
        mut self,
        subdocument: Subdocument,
        text: &str,
        changes: &[Vec<u8>],
    ) -> Self {
        self.lengths[subdocument as usize] += text.encode_utf16().count() as u32;
        self.pieces.push((text.into(), changes.concat()));
        self
    }

    pub(super) fn table(mut self, table: Table, bytes: Vec<u8>) -> Self {
        self.tables.push((table, bytes));
        self
    }

    pub(super) fn stream(mut self, path: &'static str, bytes: Vec<u8>) -> Self {
        self.streams.push((path, bytes));
        self
    }

    /// A row whose cells have these edges and flags.
    pub(super) fn row(self, cells: &str, edges: &[u16], flags: &[u16], more: &[Vec<u8>]) -> Self {
        let described = flags.iter().flat_map(|flags| words(&[*flags, 0, 0, 0, 0, 0, 0, 0, 0, 0]));
        let defined = [vec![edges.len() as u8 - 1], words(edges), described.collect()].concat();
        let defined = [words(&[row::CELLS, defined.len() as u16 + 1]), defined].concat();
        let end = [on(paragraph::IS_IN_TABLE), on(paragraph::ENDS_ROW), defined, more.concat()];
        self.with(cells, &[on(paragraph::IS_IN_TABLE)]).with("\x07", &end)
    }

    /// The main stream and that of tables.
    pub(super) fn parts(&self) -> [Vec<u8>; 2] {
        let mut main = vec![0; TEXT_AT];
        put(&mut main, 0, &words(&[0xa5ec, 0xc1]));
        put(&mut main, 76, &numbers(&self.lengths));
        put(&mut main, PAGE, &self.page);
        let (mut shared, mut positions, mut pieces) = (Vec::new(), vec![0], Vec::new());
        for (index, (text, changes)) in self.pieces.iter().enumerate() {
            let units = Vec::from_iter(text.encode_utf16());
            let offset = main.len() as u32;
            let offset = if text.is_ascii() { (offset * 2) | 1 << 30 } else { offset };
            main.extend(if text.is_ascii() { text.clone().into_bytes() } else { words(&units) });
            shared.extend([vec![1], counted(changes)].concat());
            positions.push(positions[index] + units.len() as u32);
            pieces
                .extend([vec![0; 2], numbers(&[offset]), words(&[index as u16 * 2 + 1])].concat());
        }
        let list = [numbers(&positions), pieces].concat();
        let pieces = [shared, vec![2], numbers(&[list.len() as u32]), list].concat();
        let mut tables = Vec::new();
        for (table, bytes) in [(Table::Pieces, pieces)].iter().chain(&self.tables) {
            let place = numbers(&[tables.len() as u32, bytes.len() as u32]);
            put(&mut main, 154 + *table as usize * 8, &place);
            tables.extend(bytes);
        }
        [main, tables]
    }

    pub(super) fn file(&self) -> Vec<u8> {
        self.file_of(&self.parts())
    }

    pub(super) fn file_of(&self, [main, tables]: &[Vec<u8>; 2]) -> Vec<u8> {
        let mut streams = vec![("/WordDocument", &main[..]), ("/0Table", tables)];
        streams.extend(self.streams.iter().map(|(path, bytes)| (*path, &bytes[..])));
        compound(&streams)
    }

    pub(super) fn read(&self) -> Document {
        document(self.file())
    }

    /// Its text, and how many characters are hidden.
    pub(super) fn shows(&self, text: &str, hidden: u64) {
        let read = self.read();
        assert_eq!((read.text.trim_end(), read.hidden_chars), (text, hidden));
    }
}

pub(super) fn doc() -> Doc {
    Doc::default()
}

pub(super) fn put(bytes: &mut [u8], offset: usize, part: &[u8]) {
    bytes[offset..offset + part.len()].copy_from_slice(part);
}

pub(super) fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(super) fn counted(bytes: &[u8]) -> Vec<u8> {
    [&words(&[bytes.len() as u16]), bytes].concat()
}

/// In UTF-16, after its length.
pub(super) fn string(text: &str) -> Vec<u8> {
    let units = Vec::from_iter(text.encode_utf16());
    [words(&[units.len() as u16]), words(&units)].concat()
}

pub(super) fn change(code: u16, operand: &[u8]) -> Vec<u8> {
    [&words(&[code]), operand].concat()
}

pub(super) fn on(code: u16) -> Vec<u8> {
    change(code, &[1])
}
