//! The encodings of strings before BIFF8. A workbook states one, and each font may have its own.

use std::ops::Range;

use super::record::{Record, Records, Version};
use super::styles::{FONT, XF, Xf, by_font_number};
use crate::code_page::CodePage;
use crate::little_endian::AtOffset;
use crate::office::workbook::styles::MAX_STYLES;

const CODE_PAGE: u16 = 0x042;
const CHARSET_AT: usize = 12;
/// The charsets that are not western, and not a machine's own.
const OF_COUNTRIES: Range<u8> = 128..254;

/// Says nothing of the bytes from 128 on.
const ASCII: u16 = 367;
/// Excel's own numbers for the Mac's and for Windows' western code page.
const MAC_ROMAN: u16 = 0x8000;
const WESTERN: u16 = 0x8001;

pub(super) fn of_book(records: &Records) -> CodePage {
    let number = all(records, CODE_PAGE).next().and_then(|record| record.u16(0));
    let stated = number.and_then(|number| match number {
        ASCII => None,
        MAC_ROMAN => Some(CodePage::Known(encoding_rs::MACINTOSH)),
        WESTERN => Some(CodePage::default()),
        _ => CodePage::numbered(number.into()),
    });
    let mut of_fonts = all(records, FONT).map(of_font);
    match stated {
        // Many programs state the western one, and leave the truth to the default font.
        Some(stated) if stated == CodePage::default() => of_fonts.next().flatten(),
        Some(stated) => Some(stated),
        None => of_fonts.flatten().next(),
    }
    .unwrap_or_default()
}

/// For each style, its font's, if that has one of its own.
pub(super) fn of_styles(records: &Records, version: Version) -> Vec<Option<CodePage>> {
    let of_fonts = by_font_number(all(records, FONT).map(of_font));
    all(records, XF).map(|xf| *of_fonts.get(usize::from(Xf::new(xf, version)?.font))?).collect()
}

fn of_font(font: Record) -> Option<CodePage> {
    let charset = font.u8(CHARSET_AT).filter(|charset| OF_COUNTRIES.contains(charset))?;
    CodePage::of_charset(charset.into())
}

fn all<'a>(records: &Records<'a>, kind: u16) -> impl Iterator<Item = Record<'a>> {
    records.clone().filter(move |record| record.kind == kind).take(MAX_STYLES)
}
