//! tar, with the long names of POSIX and GNU. The library's own walk would hold a name of any size.

use std::io::{self, Read};
use std::ops::Range;

use document::Fault;
use tar::{EntryType, Header, PaxExtensions};

use super::{Allowance, Member, exactly, shown_name};
use crate::text;

pub(super) const BLOCK: usize = 512;
const CHECKSUM: Range<usize> = 148..156;
/// In bytes, of a long name or of an extended header, which may hold a file's attributes.
const MAX_EXTENSION: u64 = 1 << 20;
const MAX_NAME: usize = 4096;
/// So many headers may describe the file that follows them.
const MAX_EXTENSIONS: usize = 4;

/// Its members take no room: they are no larger than its bytes, which have been counted.
pub(super) struct Tar<'a> {
    source: Box<dyn Read + 'a>,
    /// The bytes before the next header.
    unread: u64,
}

struct Entry {
    kind: EntryType,
    path: Vec<u8>,
    size: u64,
}

/// Old archives have no signature, but every header has a checksum.
pub(crate) fn is_tar(bytes: &[u8]) -> bool {
    let Some(block) = bytes.get(..BLOCK) else { return false };
    let counted = |(at, &byte)| u32::from(if CHECKSUM.contains(&at) { b' ' } else { byte });
    let sum: u32 = block.iter().enumerate().map(counted).sum();
    block.contains(&0) && Header::from_byte_slice(block).cksum().is_ok_and(|stated| stated == sum)
}

impl<'a> Tar<'a> {
    pub(super) fn new(source: impl Read + 'a) -> Self {
        Self { source: Box::new(source), unread: 0 }
    }

    pub(super) fn next(&mut self, allowance: &mut Allowance) -> Result<Option<Member>, Fault> {
        while let Some(Entry { kind, path, size }) = self.entry()? {
            allowance.count(1)?;
            let is_file = kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse();
            let path = text::decode(path.get(..MAX_NAME).unwrap_or(&path), None);
            let Some(name) = shown_name(&path).filter(|_| is_file) else { continue };
            let content = if kind.is_gnu_sparse() {
                Err(Fault::Unsupported)
            } else if size > allowance.member {
                Err(Fault::TooLarge)
            } else {
                self.content(size)
            };
            return Ok(Some(Member { name, content }));
        }
        Ok(None)
    }

    /// The next header, with what the extensions before it say.
    fn entry(&mut self) -> Result<Option<Entry>, Fault> {
        let (mut path, mut stated_size, mut is_sparse) = (None, None, false);
        for _ in 0..=MAX_EXTENSIONS {
            let Some(header) = self.header()? else { return Ok(None) };
            let kind = header.entry_type();
            let is_extension =
                kind.is_gnu_longname() || kind.is_gnu_longlink() || kind.is_pax_local_extensions();
            let size = stated_size.filter(|_| !is_extension).or(header.entry_size().ok());
            let size = size.ok_or(Fault::Damaged)?;
            self.unread = size.checked_next_multiple_of(BLOCK as u64).ok_or(Fault::Damaged)?;
            if !is_extension {
                let kind = if is_sparse { EntryType::GNUSparse } else { kind };
                let path = path.unwrap_or_else(|| header.path_bytes().into());
                return Ok(Some(Entry { kind, path, size }));
            } else if size > MAX_EXTENSION {
                return Err(Fault::TooLarge);
            }
            let extension = self.content(size)?;
            if kind.is_gnu_longname() {
                path = extension.split(|&byte| byte == 0).next().map(Vec::from);
            } else if kind.is_pax_local_extensions() {
                for record in PaxExtensions::new(&extension).flatten() {
                    match record.key_bytes() {
                        b"path" => path = Some(record.value_bytes().into()),
                        b"size" => stated_size = record.value().ok().and_then(|n| n.parse().ok()),
                        key => is_sparse |= key.starts_with(b"GNU.sparse."),
                    }
                }
            }
        }
        Err(Fault::Damaged)
    }

    /// `None` at the block of zeros that ends the archive.
    fn header(&mut self) -> Result<Option<Header>, Fault> {
        let mut block = [0; BLOCK];
        io::copy(&mut self.source.by_ref().take(self.unread), &mut io::sink())
            .and_then(|_| self.source.read_exact(&mut block))
            .map_err(|_| Fault::Damaged)?;
        if is_tar(&block) {
            Ok(Some(Header::from_byte_slice(&block).clone()))
        } else if block == [0; BLOCK] {
            Ok(None)
        } else {
            Err(Fault::Damaged)
        }
    }

    fn content(&mut self, size: u64) -> Result<Vec<u8>, Fault> {
        let mut stored = self.source.by_ref().take(size);
        let content = exactly(&mut stored, size);
        self.unread -= size - stored.limit();
        content
    }
}
