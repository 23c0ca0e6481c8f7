//! An embedded object (MS-OLEDS), which may be a document itself or wrap a file of any format.

use document::{Fault, Foreign, Kind};

use super::{Compound, read_document};
use crate::detect::{self, Format};
use crate::little_endian::Fields;
use crate::reading::Reading;
use crate::text;

/// Streams by which a folder is a document: Word's, Excel's, PowerPoint's and Outlook's.
const DOCUMENTS: [&str; 6] = [
    "/WordDocument",
    "/Workbook",
    "/Book",
    "/PowerPoint Document",
    "/__properties_version1.0",
    "/EncryptedPackage",
];
/// Streams that are a whole file: one of Office Open XML, and one of OpenDocument.
const FILES: [&str; 2] = ["/Package", "/package_stream"];
/// Acrobat keeps its file here, and other programs whatever they like.
const CONTENTS: &str = "/CONTENTS";
/// What an object of the first OLE holds, such as a file that was dropped on the page.
const NATIVE: &str = "/\u{1}Ole10Native";

/// The file that an object wraps.
pub(crate) struct Wrapped {
    pub(crate) name: String,
    bytes: Vec<u8>,
}

impl Wrapped {
    /// Whether it is a sound or a clip, of which a page shows only an icon.
    pub(crate) fn is_played(&self) -> bool {
        matches!(detect::detect(&self.bytes), Format::Foreign(Foreign::Audio | Foreign::Video))
    }

    /// A wrapper inside it is not opened, since that could go on without end.
    pub(crate) fn read(&self, reading: &mut Reading) -> Result<Kind, Fault> {
        match detect::detect(&self.bytes) {
            Format::Compound => read_document(&mut Compound::open(&self.bytes)?, reading),
            _ => detect::read(&self.bytes, reading),
        }
    }
}

impl Compound<'_> {
    pub(crate) fn read_object(&mut self, reading: &mut Reading) -> Result<Kind, Fault> {
        match self.wrapped(reading)? {
            Some(file) => file.read(reading),
            None => read_document(self, reading),
        }
    }

    pub(crate) fn is_document(&self) -> bool {
        DOCUMENTS.iter().any(|stream| self.has(stream))
    }

    /// The file of an object that is a pasted bitmap, or one of Paint.
    pub(crate) fn bitmap(&mut self, reading: &mut Reading) -> Option<Vec<u8>> {
        let (stream, start) = if self.has(NATIVE) { (NATIVE, 4) } else { (CONTENTS, 0) };
        let bytes = self.stream(stream, reading).ok()?;
        bytes.get(start..).filter(|file| file.starts_with(b"BM")).map(Vec::from)
    }

    /// Nothing for a document, and for an object that only its own program can show.
    pub(crate) fn wrapped(&mut self, reading: &mut Reading) -> Result<Option<Wrapped>, Fault> {
        let unnamed = |bytes| Wrapped { name: String::new(), bytes };
        Ok(if self.is_document() {
            None
        } else if let Some(stream) = FILES.iter().find(|stream| self.has(stream)) {
            Some(unnamed(self.stream(stream, reading)?))
        } else if self.has(NATIVE) {
            dropped(&self.stream(NATIVE, reading)?).filter(|file| !file.is_played())
        } else if self.has(CONTENTS) {
            let is_pdf = |bytes: &Vec<u8>| matches!(detect::detect(bytes), Format::Pdf { .. });
            Some(self.stream(CONTENTS, reading)?).filter(is_pdf).map(unnamed)
        } else {
            None
        })
    }
}

/// Whether an object is a document or wraps one. One that cannot be opened counts as a file.
pub(crate) fn holds_file(object: &[u8], reading: &mut Reading) -> bool {
    Compound::open(object)
        .ok()
        .is_none_or(|mut file| file.is_document() || !matches!(file.wrapped(reading), Ok(None)))
}

/// From what the Object Packager writes: a label, two paths and the file.
pub(crate) fn dropped(native: &[u8]) -> Option<Wrapped> {
    const STARTS_WITH_LABEL: &[u8] = &[2, 0];
    const IS_EMBEDDED: &[u8] = &[0, 0, 3, 0];
    let mut parts = native.get(4..)?.strip_prefix(STARTS_WITH_LABEL)?.splitn(3, |byte| *byte == 0);
    let label = parts.next()?;
    let mut rest = Fields(parts.nth(1)?.strip_prefix(IS_EMBEDDED)?);
    let (_path, length) = (rest.counted()?, rest.size()?);
    let bytes = rest.0.get(..length).unwrap_or(rest.0);
    Some(Wrapped { name: text::decode(label, None).into(), bytes: bytes.into() })
}
