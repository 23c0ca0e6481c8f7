//! Why a document, or a part of it, was not read.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A part that is missing from the text, by position alone: its name is a stranger's word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Reported", into = "Reported")]
pub struct Unread {
    /// From 1, the outermost first. Empty for the document itself.
    pub attachment: Vec<u32>,
    pub page: Option<u32>,
    pub code: Fault,
}

/// An [`Unread`] as a result has it: a foreign format stands beside its code.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reported {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    attachment: Vec<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    page: Option<u32>,
    code: Fault,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    format: Option<Foreign>,
}

impl From<Unread> for Reported {
    fn from(Unread { attachment, page, code }: Unread) -> Self {
        match code {
            Fault::Foreign(format) => {
                Self { attachment, page, code: Fault::Unsupported, format: Some(format) }
            }
            _ => Self { attachment, page, code, format: None },
        }
    }
}

impl From<Reported> for Unread {
    fn from(Reported { attachment, page, code, format }: Reported) -> Self {
        Self { attachment, page, code: format.map_or(code, Fault::Foreign) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    #[serde(rename = "document_encrypted")]
    Encrypted,
    #[serde(rename = "document_damaged")]
    Damaged,
    #[serde(rename = "document_unsupported")]
    Unsupported,
    /// Unsupported too, and shown with that code, but known for what it is.
    #[serde(rename = "foreign")]
    Foreign(Foreign),
    /// Past a limit on pages, pixels, images, nesting or unpacked size.
    #[serde(rename = "document_too_large")]
    TooLarge,
    #[serde(rename = "input_too_large")]
    TooLong,
    #[serde(rename = "needs_vision")]
    NeedsVision,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Foreign(_) => Self::Unsupported.serialize(formatter),
            _ => self.serialize(formatter),
        }
    }
}

/// A format that is recognised, and that no reader takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Foreign {
    Heic,
    Avif,
    Jpeg2000,
    JpegXl,
    RawPhoto,
    Photoshop,
    Drawing,
    Djvu,
    Postscript,
    Xps,
    Ofd,
    Ebook,
    Iwork,
    Xlsb,
    OfficeXml,
    OldOffice,
    Onenote,
    Publisher,
    Wordperfect,
    Hangul,
    Pst,
    Database,
    Signature,
    #[serde(rename = "7z")]
    SevenZip,
    Rar,
    Cabinet,
    Bzip2,
    Xz,
    Zstd,
    RareZip,
    DiskImage,
    Audio,
    Video,
    Program,
}

impl Foreign {
    /// What it is, and the way to have it read.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Heic => "this is a HEIC photo; export it as JPEG",
            Self::Avif => "this is an AVIF picture; export it as JPEG or PNG",
            Self::Jpeg2000 => "this is a JPEG 2000 picture; export it as JPEG or PNG",
            Self::JpegXl => "this is a JPEG XL picture; export it as JPEG or PNG",
            Self::RawPhoto => "this is a camera's raw photo; export it as JPEG",
            Self::Photoshop => "this is a Photoshop file; export it as JPEG or PNG",
            Self::Drawing => "this is a Visio, Draw or CAD drawing; export it as PDF",
            Self::Djvu => "this is a DjVu scan; export it as PDF",
            Self::Postscript => "this is PostScript; convert it to PDF",
            Self::Xps => "this is an XPS document; print it to PDF",
            Self::Ofd => "this is an OFD document; export it as PDF",
            Self::Ebook => "this is an e-book; convert it to PDF or docx",
            Self::Iwork => "this is a Pages, Numbers or Keynote file; export it as PDF",
            Self::Xlsb => "this is a binary Excel workbook; save it as xlsx",
            Self::OfficeXml => "this is an office file saved as XML; save it as docx, xlsx or pptx",
            Self::OldOffice => {
                "this is from an early office program; save it as docx, xlsx or pptx"
            }
            Self::Onenote => "this is a OneNote section; export it as PDF",
            Self::Publisher => "this is a Publisher file; export it as PDF",
            Self::Wordperfect => "this is a WordPerfect document; save it as docx or PDF",
            Self::Hangul => "this is a Hangul document; save it as docx or PDF",
            Self::Pst => "this is an Outlook data file; save its mails as msg, eml or mbox",
            Self::Database => "this is a database or a Parquet file; export its tables as CSV",
            Self::Signature => "this is a signature alone; give the document that it signs",
            Self::SevenZip => "this is a 7z archive; unpack it, or pack it as zip",
            Self::Rar => "this is a RAR archive; unpack it, or pack it as zip",
            Self::Cabinet => "this is a Windows cabinet; unpack it",
            Self::Bzip2 => "this is packed with bzip2; unpack it",
            Self::Xz => "this is packed with xz; unpack it",
            Self::Zstd => "this is packed with Zstandard; unpack it",
            Self::RareZip => {
                "this zip is packed with a rare method; unpack it, or pack it with deflate"
            }
            Self::DiskImage => "this is a disk image; copy its documents out of it",
            Self::Audio => "this is a sound recording; give a transcript of it",
            Self::Video => "this is a video; give a transcript of it, or stills as JPEG",
            Self::Program => "this is a program and no document; leave it out, and do not run it",
        }
    }
}

/// Names the missing parts for a person. `None` if all was read.
pub fn describe(unread: &[Unread]) -> Option<String> {
    let part = |Unread { attachment, page, code }: &Unread| {
        let attachment =
            (!attachment.is_empty()).then(|| format!("attachment {}", dotted(attachment)));
        let page = page.map(|page| format!("page {page}"));
        let place = Vec::from_iter(attachment.into_iter().chain(page));
        let place = if place.is_empty() { "a part".into() } else { place.join(" ") };
        match code {
            Fault::Foreign(format) => format!("{place} ({code}: {})", format.advice()),
            _ => format!("{place} ({code})"),
        }
    };
    let parts = Vec::from_iter(unread.iter().map(part));
    (!parts.is_empty()).then(|| untrusted::line(&format!("not read: {}", parts.join(", "))))
}

/// An attachment's position as people read it, such as `2.1`.
pub fn dotted(attachment: &[u32]) -> String {
    Vec::from_iter(attachment.iter().map(u32::to_string)).join(".")
}
