//! Whether a PDF is all there. The parser makes the best of damage, and says nothing.

use std::io::{self, Read};

use flate2::bufread::DeflateDecoder;
use hayro::hayro_syntax::object::{Array, Dict, Object, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{Filter, LoadPdfError, Pdf};
use ipc::document::Fault;

pub(super) const MAX_PAGES: usize = 10_000;
/// Of one page's drawing instructions, unpacked.
const MAX_PAGE_BYTES: u64 = 128 << 20;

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

fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

/// How many files are embedded.
pub(super) fn attachments(pdf: &Pdf) -> u32 {
    let root = catalog(pdf).get::<Dict>("Names").and_then(|it| it.get::<Dict>("EmbeddedFiles"));
    let (mut nodes, mut count) = (Vec::from_iter(root), 0);
    // The tree may have a cycle.
    for _ in 0..1000 {
        let Some(node) = nodes.pop() else { break };
        count += node.get::<Array>("Names").map_or(0, |it| it.raw_iter().count() / 2);
        nodes.extend(node.get::<Array>("Kids").iter().flat_map(Array::iter::<Dict>).take(1000));
    }
    count.min(1000) as u32
}

/// Whether all of the page's drawing instructions are there and unpack.
pub(super) fn is_whole(page: &Page) -> Result<bool, Fault> {
    let (streams, declared) = match page.raw().get::<Object>("Contents") {
        Some(Object::Stream(stream)) => (vec![stream], 1),
        Some(Object::Array(all)) => (all.filter_iter::<Stream>().collect(), all.raw_iter().count()),
        _ => return Ok(page.raw().get_ref("Contents").is_none()),
    };
    let (mut is_whole, mut room) = (streams.len() == declared, MAX_PAGE_BYTES);
    for stream in streams {
        if stream.filters()[..] != [Filter::FlateDecode] {
            is_whole &= stream.decoded_data().is_ok();
        } else if let Some(packed @ [_, ..]) = stream.raw_data().get(2..) {
            // Past zlib's header, and without its checksum, which some writers get wrong.
            let mut unpacked = DeflateDecoder::new(packed).take(room);
            is_whole &= io::copy(&mut unpacked, &mut io::sink()).is_ok();
            room = unpacked.limit();
        }
    }
    if room == 0 { Err(Fault::TooLarge) } else { Ok(is_whole) }
}
