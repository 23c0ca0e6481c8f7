//! The formats that no reader takes, by what shows them, so that a person can be told what to do.

use document::Foreign::{self, *};

use super::is_binary;
use crate::compound::Compound;

/// The bytes that a format has at an offset. The first that fit decide.
const SIGNATURES: &[(usize, &[u8], Foreign)] = &[
    (4, b"ftyphei", Heic),
    (4, b"ftyphev", Heic),
    (4, b"ftypmif1", Heic),
    (4, b"ftypmsf1", Heic),
    (4, b"ftypavi", Avif),
    (4, b"ftypcrx ", RawPhoto),
    (4, b"ftypM4A ", Audio),
    (4, b"ftypM4B ", Audio),
    (4, b"ftyp", Video),
    (4, b"jP  \r\n", Jpeg2000),
    (0, b"\xff\x4f\xff\x51", Jpeg2000),
    (4, b"JXL \r\n", JpegXl),
    (0, b"\xff\x0a", JpegXl),
    (0, b"FUJIFILMCCD-RAW", RawPhoto),
    (0, b"8BPS\0", Photoshop),
    (0, b"AT&TFORM", Djvu),
    (0, b"\xc5\xd0\xd3\xc6", Postscript),
    (0, b"7z\xbc\xaf\x27\x1c", SevenZip),
    (0, b"Rar!\x1a\x07", Rar),
    (4, b"1AY&SY", Bzip2),
    (0, b"\xfd7zXZ\0", Xz),
    (0, b"\x28\xb5\x2f\xfd", Zstd),
    (0, b"MSCF\0\0\0\0", Cabinet),
    (0x8001, b"CD001", DiskImage),
    (0, b"!BDN", Pst),
    (0, b"\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d", Onenote),
    (0, b"\xffWPC", Wordperfect),
    // Excel 2, and Word 1 and 2.
    (0, b"\x09\0\x04\0", OldOffice),
    (0, b"\x9b\xa5\x21\0", OldOffice),
    (0, b"\xdb\xa5\x2d\0", OldOffice),
    (0, b"AC10", Drawing),
    (0, b"SQLite format 3\0", Database),
    (4, b"Standard Jet DB", Database),
    (4, b"Standard ACE DB", Database),
    (0, b"PAR1", Database),
    (60, b"BOOKMOBI", Ebook),
    // The identifier of CMS's signed data, after a length in each of its forms.
    (2, SIGNED_DATA, Signature),
    (4, SIGNED_DATA, Signature),
    (5, SIGNED_DATA, Signature),
    (6, SIGNED_DATA, Signature),
    (0, b"ID3", Audio),
    (0, b"\xff\xfb", Audio),
    (0, b"\xff\xf3", Audio),
    (0, b"fLaC", Audio),
    (0, b"OggS", Audio),
    (0, b"#!AMR", Audio),
    (8, b"WAVE", Audio),
    (8, b"AIFF", Audio),
    (8, b"AVI ", Video),
    (4, b"moov", Video),
    (0, b"\x1a\x45\xdf\xa3", Video),
    (0, b"\x30\x26\xb2\x75", Video),
    (0, b"\0\0\x01\xba", Video),
    (0, b"MZ", Program),
    (0, b"\x7fELF", Program),
    (0, b"\xcf\xfa\xed\xfe", Program),
    (0, b"\xca\xfe\xba\xbe", Program),
    (0, b"\0asm", Program),
];
const SIGNED_DATA: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02";

/// A zip may start with a member that holds its media type, as it is.
const MEDIA_TYPE_AT: usize = 30;
const MEDIA_TYPES: &[(&[u8], Foreign)] = &[
    (b"mimetypeapplication/epub+zip", Ebook),
    (b"mimetypeapplication/vnd.oasis.opendocument.graphics", Drawing),
    (b"mimetypeapplication/vnd.oasis.opendocument.base", Database),
    (b"mimetypeapplication/vnd.sun.xml.", OldOffice),
    (b"mimetypeapplication/hwp+zip", Hangul),
];
/// The members that only one format has in its zip, in lower case.
const MEMBERS: &[(&str, Foreign)] = &[
    ("xl/workbook.bin", Xlsb),
    ("visio/document.xml", Drawing),
    ("fixeddocseq.fdseq", Xps),
    ("fixeddocumentsequence.fdseq", Xps),
    ("ofd.xml", Ofd),
    ("index/document.iwa", Iwork),
    ("metadata/buildversionhistory.plist", Iwork),
    ("buildversionhistory.plist", Iwork),
    ("index.apxl", Iwork),
    ("androidmanifest.xml", Program),
];
/// The same for the streams and folders of a compound file.
const STREAMS: &[(&str, Foreign)] = &[
    ("/VisioDocument", Drawing),
    ("/Quill", Publisher),
    ("/PerfectOffice_MAIN", Wordperfect),
    ("/\u{5}HwpSummaryInformation", Hangul),
    ("/PP40", OldOffice),
    ("/MatOST", OldOffice),
];

/// A text may start with the same letters, so only binary content counts.
pub(super) fn by_signature(bytes: &[u8]) -> Option<Foreign> {
    let found = SIGNATURES.iter().find(|(at, mark, _)| has_at(bytes, *at, mark));
    found.map(|(_, _, format)| *format).filter(|_| is_binary(bytes))
}

/// `has` says whether the zip has a member of that name.
pub(super) fn in_zip(bytes: &[u8], has: impl Fn(&str) -> bool) -> Option<Foreign> {
    let typed = MEDIA_TYPES.iter().find(|(mark, _)| has_at(bytes, MEDIA_TYPE_AT, mark));
    let named = || MEMBERS.iter().find(|(name, _)| has(name)).map(|(_, format)| *format);
    typed.map(|(_, format)| *format).or_else(named)
}

pub(crate) fn in_compound(file: &Compound) -> Option<Foreign> {
    STREAMS.iter().find(|(path, _)| file.has(path)).map(|(_, format)| *format)
}

fn has_at(bytes: &[u8], at: usize, mark: &[u8]) -> bool {
    bytes.get(at..).is_some_and(|rest| rest.starts_with(mark))
}
