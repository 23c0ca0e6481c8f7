//! Whether a PDF is all there. The parser makes the best of damage, and says nothing.

use std::io::{self, Read};

use document::Fault;
use flate2::bufread::DeflateDecoder;
use hayro::hayro_syntax::object::{Dict, Object, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{Filter, LoadPdfError, Pdf};

pub(super) const MAX_PAGES: usize = 10_000;
/// Of one page's drawing instructions, or of an embedded file.
pub(super) const MAX_UNPACKED: u64 = 128 << 20;

pub(super) fn open(bytes: &[u8]) -> Result<Pdf, Fault> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Fault::Encrypted,
        LoadPdfError::Invalid => Fault::Damaged,
    })?;
    let (catalog, found) = (catalog(&pdf), pdf.pages().len());
    let declared = catalog.get::<Dict>("Pages").and_then(|it| it.get::<usize>("Count"));
    if found > MAX_PAGES {
        Err(Fault::TooLarge)
    } else if found == 0 || declared.is_some_and(|it| it > found) {
        // Which pages are lost is unknown, so no page's number would hold.
        Err(Fault::Damaged)
    } else if catalog.get("NeedsRendering") == Some(true) {
        // An XFA form: its only page asks for another viewer.
        Err(Fault::Unsupported)
    } else {
        Ok(pdf)
    }
}

pub(super) fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

/// Whether all of the page's drawing instructions are there and unpack.
pub(super) fn is_whole(page: &Page) -> Result<bool, Fault> {
    let (streams, declared) = match page.raw().get::<Object>("Contents") {
        Some(Object::Stream(stream)) => (vec![stream], 1),
        Some(Object::Array(all)) => (all.filter_iter::<Stream>().collect(), all.raw_iter().count()),
        _ => return Ok(page.raw().get_ref("Contents").is_none()),
    };
    let (mut is_whole, mut room) = (streams.len() == declared, MAX_UNPACKED);
    for stream in streams {
        is_whole &= unpacks(&stream, &mut room);
    }
    if room == 0 { Err(Fault::TooLarge) } else { Ok(is_whole) }
}

/// Takes the stream's size from `room`.
pub(super) fn unpacks(stream: &Stream, room: &mut u64) -> bool {
    if stream.filters()[..] != [Filter::FlateDecode] {
        let size = stream.decoded_data().map(|it| it.len() as u64);
        return size.map(|it| *room = room.saturating_sub(it)).is_ok();
    }
    // Past zlib's header, and without its checksum, which some writers get wrong.
    let raw = stream.raw_data();
    let Some(packed @ [_, ..]) = raw.get(2..) else { return true };
    let mut unpacked = DeflateDecoder::new(packed).take(*room);
    let is_whole = io::copy(&mut unpacked, &mut io::sink()).is_ok();
    *room = unpacked.limit();
    is_whole
}
