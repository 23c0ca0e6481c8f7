//! The records of OfficeArt, whose header PowerPoint's own records share.

use crate::little_endian::{AtOffset, Fields};

const HEADER: usize = 8;
const CONTAINER: u8 = 0xf;

#[derive(Clone, Copy, Default)]
pub(in crate::office) struct Record<'a> {
    pub(in crate::office) kind: u16,
    pub(in crate::office) instance: u16,
    pub(in crate::office) is_container: bool,
    /// It claims more bytes than there are.
    pub(in crate::office) is_cut: bool,
    pub(in crate::office) body: &'a [u8],
}

/// The records that follow each other in some bytes.
pub(in crate::office) fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> + Clone {
    std::iter::from_fn(move || {
        let record = Record::at(bytes, 0)?;
        bytes = &bytes[record.size()..];
        Some(record)
    })
}

impl<'a> Record<'a> {
    pub(in crate::office) fn at(bytes: &'a [u8], offset: usize) -> Option<Self> {
        let (header, rest) = bytes.get(offset..)?.split_at_checked(HEADER)?;
        let mut header = Fields(header);
        let (options, kind, length) = (header.u16()?, header.u16()?, header.u32()? as usize);
        Some(Self {
            kind,
            instance: options >> 4,
            is_container: options as u8 & CONTAINER == CONTAINER,
            is_cut: length > rest.len(),
            body: rest.get(..length).unwrap_or(rest),
        })
    }

    /// In bytes, with its header.
    pub(in crate::office) fn size(self) -> usize {
        HEADER + self.body.len()
    }

    pub(in crate::office) fn children(self) -> impl Iterator<Item = Self> + Clone {
        records(self.body)
    }

    pub(in crate::office) fn all(self, kind: u16) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.kind == kind)
    }

    pub(in crate::office) fn child(self, kind: u16) -> Option<Self> {
        self.all(kind).next()
    }
}

impl<'a> AtOffset<'a> for Record<'a> {
    fn body(self) -> &'a [u8] {
        self.body
    }
}

/// Text in UTF-16, up to its first zero.
pub(in crate::office) fn utf16(bytes: &[u8]) -> String {
    let units = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair));
    String::from_utf16_lossy(&Vec::from_iter(units.take_while(|unit| *unit != 0)))
}
