//! Which format a file has, and which reader takes it. The content decides, never the name.

pub(crate) mod foreign;
mod page;
#[cfg(test)]
mod tests;
mod zipped;

use document::{Fault, Foreign, Kind};
use memchr::memmem;

use crate::reading::Reading;
use crate::{archive, compound, html, image, mail, metafile, office, pdf, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// Junk may stand before its mark.
    Pdf {
        start: usize,
    },
    Image,
    /// EMF or WMF.
    Metafile,
    /// An office file that is stored as a zip.
    Office,
    /// zip, tar or gzip.
    Archive,
    /// One of Office's old formats, or a new one under a password.
    Compound,
    /// An Excel workbook that is in no compound file.
    BareXls,
    /// One message, or a mailbox of them.
    Mail,
    /// Outlook's `winmail.dat`.
    Tnef,
    Rtf,
    Html,
    Text,
    Foreign(Foreign),
    Unsupported,
}

/// The bytes that a format starts with. Some that are unsupported could pass for text.
const SIGNATURES: &[(&[u8], Format)] = &[
    (b"%PDF-", Format::Pdf { start: 0 }),
    (b"\x89PNG", Format::Image),
    (b"\xff\xd8\xff", Format::Image),
    (b"\x1f\x8b\x08", Format::Archive),
    (b"\xd0\xcf\x11\xe0", Format::Compound),
    (b"{\\rtf", Format::Rtf),
    (mail::outlook::TNEF_SIGNATURE, Format::Tnef),
    (b"%!PS", Format::Foreign(Foreign::Postscript)),
    (b"GIF87a", Format::Image),
    (b"GIF89a", Format::Image),
    (b"II*\0", Format::Image),
    (b"MM\0*", Format::Image),
    (b"II+\0", Format::Image),
    (b"MM\0+", Format::Image),
];
/// In bytes. Viewers look this far for a PDF's mark, and no further for its end.
const PDF_MARGIN: usize = 1024;
/// In bytes: a disk's block.
const MAX_PADDING: usize = 4096;

/// Reads a file or an attachment with the reader of its format.
pub(crate) fn read(bytes: &[u8], reading: &mut Reading) -> Result<Kind, Fault> {
    let bytes = &*text::unmarked(bytes);
    let format = detect(bytes);
    if let Some(visit) = &mut reading.visit {
        visit.meet(reading.out.attachment(), matches!(format, Format::Pdf { .. }));
    }
    match format {
        Format::Pdf { start } => pdf::read(&bytes[start..], reading).map(|()| Kind::Pdf),
        Format::Image => image::read(bytes, reading).map(|()| Kind::Image),
        Format::Metafile => metafile::read_file(bytes, reading).map(|()| Kind::Image),
        Format::Office => office::read(bytes, reading),
        Format::Archive => archive::read(bytes, reading),
        Format::Compound => compound::read(bytes, reading),
        Format::BareXls => office::xls::read_bare(bytes, reading).map(|()| Kind::Xls),
        Format::Mail => mail::read(bytes, reading).map(|()| Kind::Mail),
        Format::Tnef => mail::outlook::read_tnef(bytes, reading).map(|()| Kind::Mail),
        Format::Rtf => office::rtf::read(bytes, reading).map(|()| Kind::Rtf),
        Format::Html => html::read(bytes, reading).map(|()| Kind::Html),
        Format::Text => text::read(bytes, reading).map(|()| Kind::Text),
        Format::Foreign(Foreign::Signature) => archive::read_signed(bytes, reading),
        Format::Foreign(format) => Err(Fault::Foreign(format)),
        Format::Unsupported => Err(Fault::Unsupported),
    }
}

/// UTF-16 must have been turned into UTF-8.
pub(crate) fn detect(bytes: &[u8]) -> Format {
    if let Some((_, format)) = SIGNATURES.iter().find(|(start, _)| bytes.starts_with(start)) {
        *format
    } else if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") || is_bitmap(bytes) {
        Format::Image
    } else if metafile::is_metafile(bytes) {
        Format::Metafile
    } else if archive::zip::is_zip(bytes) {
        zipped::format(bytes)
    } else if archive::is_tar(bytes) {
        Format::Archive
    } else if office::xls::is_bare(bytes) {
        Format::BareXls
    } else if mail::head::is_mail(bytes) {
        Format::Mail
    } else if let Some(format) = foreign::by_signature(bytes) {
        Format::Foreign(format)
    } else if let Some(start) = pdf_start(bytes) {
        Format::Pdf { start }
    } else if is_binary(bytes) {
        Format::Unsupported
    } else {
        page::format(&String::from_utf8_lossy(bytes))
    }
}

/// A text may start with a BMP's two letters, but has no header's length after them.
fn is_bitmap(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BM")
        && matches!(bytes.get(14..18), Some([12 | 40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0]))
}

/// A text may mention the mark too, but it has no objects after it, or does not end as a PDF does.
fn pdf_start(bytes: &[u8]) -> Option<usize> {
    let start = memmem::find(bytes, b"%PDF-")?;
    let has_objects = memmem::find(&bytes[start..], b"endobj").is_some();
    let tail = &bytes[bytes.len().saturating_sub(PDF_MARGIN)..];
    let has_end = memmem::find(tail, b"%%EOF").is_some();
    let is_cut = start < PDF_MARGIN && str::from_utf8(bytes).is_err();
    (has_objects && (has_end || is_cut)).then_some(start)
}

/// Whether no encoding of text gives these bytes. A white picture has few control characters, but
/// it has them in its header, and then a long run of 0xFF.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    // Some programs fill a text file's last block with zeros.
    let padding = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    let bytes = if padding < MAX_PADDING.min(bytes.len()) {
        &bytes[..bytes.len() - padding]
    } else {
        bytes
    };
    let is_control = |byte: &&u8| matches!(byte, 0..=6 | 14..=25 | 28..=31);
    let zeros_in_header = bytes.iter().take(512).filter(|&&byte| byte == 0).count();
    let is_legacy_text = || !bytes.contains(&0) && memmem::find(bytes, &[0xff; 32]).is_none();
    zeros_in_header > 1
        || bytes.iter().filter(is_control).count() > 1 + bytes.len() / 50
        || str::from_utf8(bytes).is_err() && !is_legacy_text()
}
