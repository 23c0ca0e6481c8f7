//! Whether a PDF is all there. The parser makes the best of damage, and says nothing.

use std::borrow::Cow;
use std::io::Read;
use std::sync::Arc;

use document::Fault;
use flate2::bufread::DeflateDecoder;
use hayro::hayro_syntax::object::{self, Dict, Name, Object, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{Filter, LoadPdfError, Pdf};
use memchr::memmem;

use super::script;

pub(super) const MAX_PAGES: usize = 10_000;
/// Of one page's drawing instructions, or of an embedded file.
pub(super) const MAX_UNPACKED: u64 = 128 << 20;

pub(super) fn open(bytes: &[u8], passwords: &[String]) -> Result<Pdf, Fault> {
    let bytes = Arc::new(bytes.to_vec());
    let unlocked = |password: &String| Pdf::new_with_password(bytes.clone(), password).ok();
    let pdf = match Pdf::new(bytes.clone()) {
        Ok(pdf) => pdf,
        Err(LoadPdfError::Invalid) if memmem::find(&bytes, b"/Encrypt").is_none() => {
            return Err(Fault::Damaged);
        }
        // A file that must be mended does not say that its password was the trouble.
        Err(error) => passwords.iter().find_map(unlocked).ok_or(match error {
            LoadPdfError::Decryption(_) => Fault::Encrypted,
            LoadPdfError::Invalid => Fault::Damaged,
        })?,
    };
    let (catalog, found) = (catalog(&pdf), pdf.pages().len());
    let declared = catalog.get::<Dict>("Pages").and_then(|tree| tree.get::<usize>("Count"));
    if found > MAX_PAGES {
        Err(Fault::TooLarge)
    } else if found == 0 || declared.is_some_and(|count| count > found) {
        // Which pages are lost is unknown, so no page's number would hold.
        Err(Fault::Damaged)
    } else {
        Ok(pdf)
    }
}

pub(super) fn catalog(pdf: &Pdf) -> Dict<'_> {
    pdf.xref().get(pdf.xref().root_id()).unwrap_or_default()
}

/// The name under a key. It is empty if there is none.
pub(super) fn name(entries: &Dict, key: &str) -> String {
    entries.get::<Name>(key).map(|name| name.as_str().into()).unwrap_or_default()
}

/// The text under a key, in a string or a stream.
pub(super) fn text(entries: &Dict, key: &str) -> Option<String> {
    if let Some(text) = entries.get::<object::String>(key) {
        return Some(script::decode(text.as_bytes()));
    }
    Some(script::decode(&unpack(&entries.get(key)?, &mut { MAX_UNPACKED })?))
}

/// A page's drawing instructions, and whether all of them are there and unpack.
pub(super) fn instructions<'a>(page: &'a Page) -> Result<(Cow<'a, [u8]>, bool), Fault> {
    let (streams, declared) = match page.raw().get::<Object>("Contents") {
        Some(Object::Stream(stream)) => (vec![stream], 1),
        Some(Object::Array(all)) => (all.filter_iter::<Stream>().collect(), all.raw_iter().count()),
        _ => return Ok((Cow::default(), page.raw().get_ref("Contents").is_none())),
    };
    let mut room = MAX_UNPACKED;
    let parts: Vec<_> = streams.iter().filter_map(|stream| unpack(stream, &mut room)).collect();
    if room == 0 {
        Err(Fault::TooLarge)
    } else if parts.len() == declared {
        Ok((parts.join(&b' ').into(), true))
    } else {
        Ok((page.page_stream().unwrap_or_default().into(), false))
    }
}

/// The stream's bytes, if they are whole. Takes their number from `room`, which they must not fill.
pub(super) fn unpack(stream: &Stream, room: &mut u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.filters()[..] == [Filter::FlateDecode] {
        // Past zlib's header, and without its checksum, which some writers get wrong.
        let raw = stream.raw_data();
        let Some(packed @ [_, ..]) = raw.get(2..) else { return Some(bytes) };
        let mut unpacked = DeflateDecoder::new(packed).take(*room);
        let is_whole = unpacked.read_to_end(&mut bytes).is_ok();
        *room = unpacked.limit();
        if !is_whole || *room == 0 {
            return None;
        } else if stream.dict().contains_key("DecodeParms") {
            bytes = stream.decoded_data().ok()?.into_owned();
        }
    } else {
        bytes = stream.decoded_data().ok()?.into_owned();
        *room = room.saturating_sub(bytes.len() as u64);
    }
    (*room > 0).then_some(bytes)
}
