//! The pictures that shapes show, as the files that they were made of.

use std::io::Read;

use document::Fault;
use flate2::read::ZlibDecoder;

use super::record::Record;
use crate::little_endian::{AtOffset, Fields};
use crate::reading::Reading;

const STORE: u16 = 0xf001;
const ENTRY: u16 = 0xf007;
/// In an entry.
const DELAYED_AT: usize = 28;
const NAME_LENGTH_AT: usize = 33;
const NAME_AT: usize = 36;

const EMF: u16 = 0xf01a;
const WMF: u16 = 0xf01b;
const PICT: u16 = 0xf01c;
const JPEG: u16 = 0xf01d;
const PNG: u16 = 0xf01e;
const DIB: u16 = 0xf01f;
const TIFF: u16 = 0xf029;
const CMYK_JPEG: u16 = 0xf02a;

/// A picture starts with one digest of this size, or with two if its instance is odd.
const DIGEST: usize = 16;
const METAFILE_HEADER: usize = 34;
const COMPRESSION_AT: usize = 32;
const DEFLATE: u8 = 0;

/// The pictures of a file, in the order in which shapes count them.
#[derive(Default)]
pub(in crate::office) struct Pictures<'a>(Vec<Option<Picture<'a>>>);

impl<'a> Pictures<'a> {
    /// From a `DRAWING_GROUP` record, and the stream in which the host keeps those that are not in it.
    pub(in crate::office) fn new(group: Record<'a>, delayed: &'a [u8]) -> Self {
        let entries = group.child(STORE).unwrap_or_default().children();
        Self(entries.map(|entry| Picture::parse(entry, delayed)).collect())
    }

    pub(in crate::office) fn count(&self) -> usize {
        self.0.len()
    }

    /// By the value of a property such as `PICTURE`.
    pub(in crate::office) fn get(&self, number: u32) -> Option<Picture<'a>> {
        *self.0.get(number.checked_sub(1)? as usize)?
    }
}

#[derive(Clone, Copy)]
pub(in crate::office) struct Picture<'a>(Record<'a>);

impl<'a> Picture<'a> {
    /// From a picture's record, or an entry that holds it or points into `delayed`.
    pub(in crate::office) fn parse(mut record: Record<'a>, delayed: &'a [u8]) -> Option<Self> {
        if record.kind == ENTRY {
            let inside = NAME_AT + usize::from(record.fields(NAME_LENGTH_AT).u8()?);
            let offset = record.fields(DELAYED_AT).u32()? as usize;
            record = Record::at(record.body, inside).or_else(|| Record::at(delayed, offset))?;
        }
        matches!(record.kind, EMF..=DIB | TIFF | CMYK_JPEG).then_some(Self(record))
    }

    /// Whether it is a metafile, which is drawn and has no pixels.
    pub(in crate::office) fn is_drawn(self) -> bool {
        matches!(self.0.kind, EMF | WMF | PICT)
    }

    /// Its file: a PNG, a JPEG, a BMP, a TIFF or a metafile. It counts as unpacked.
    pub(in crate::office) fn file(self, reading: &mut Reading) -> Result<Vec<u8>, Fault> {
        let mut fields = self.0.fields(DIGEST * (1 + usize::from(self.0.instance & 1)));
        let header = fields.bytes(if self.is_drawn() { METAFILE_HEADER } else { 1 });
        let (header, data) = (header.filter(|_| !self.0.is_cut).ok_or(Fault::Damaged)?, fields.0);
        let file = match self.0.kind {
            JPEG | CMYK_JPEG | PNG | TIFF => data.to_vec(),
            DIB => bitmap_file(data).ok_or(Fault::Damaged)?,
            _ if header[COMPRESSION_AT] == DEFLATE => {
                let stated = Fields(header).u32().unwrap_or(0).into();
                reading.room = reading.room.checked_sub(stated).ok_or(Fault::TooLarge)?;
                let mut file = Vec::new();
                let outcome = ZlibDecoder::new(data).take(stated).read_to_end(&mut file);
                return outcome.map(|_| file).map_err(|_| Fault::Damaged);
            }
            _ => data.to_vec(),
        };
        reading.room = reading.room.checked_sub(file.len() as u64).ok_or(Fault::TooLarge)?;
        Ok(file)
    }
}

/// A bitmap with the header of a file before it, which says where its pixels start.
pub(crate) fn bitmap_file(bitmap: &[u8]) -> Option<Vec<u8>> {
    const FILE_HEADER: u32 = 14;
    const OLDEST_HEADER: u32 = 12;
    const USUAL_HEADER: u32 = 40;
    const HAS_MASKS: u32 = 3;
    let at = |offset| Fields(bitmap.get(offset..).unwrap_or_default());
    let header = at(0).u32()?;
    let whole_palette = |depth: u16| if depth <= 8 { 1 << depth } else { 0 };
    let table = if header == OLDEST_HEADER {
        whole_palette(at(10).u16()?) * 3
    } else {
        let (depth, compression, stated) = (at(14).u16()?, at(16).u32()?, at(32).u32()?);
        let masks = if header == USUAL_HEADER && compression == HAS_MASKS { 3 } else { 0 };
        let colours = if stated == 0 { whole_palette(depth) } else { stated };
        colours.checked_add(masks)?.checked_mul(4)?
    };
    let size = FILE_HEADER.checked_add(bitmap.len().try_into().ok()?)?;
    let pixels = FILE_HEADER.checked_add(header)?.checked_add(table)?;
    Some([b"BM", &size.to_le_bytes()[..], &[0; 4], &pixels.to_le_bytes(), bitmap].concat())
}
