//! The encodings that Windows names by a number: that of a code page, a font's charset or a language.

use encoding_rs::{Encoding, WINDOWS_1252};

/// The upper halves of two code pages of DOS, which the web never had.
const DOS_US: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
    └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
const DOS_WESTERN: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜø£Ø×ƒáíóúñÑªº¿®¬½¼¡«»░▒▓│┤ÁÂÀ©╣║╗╝¢¥┐\
    └┴┬├─┼ãÃ╚╔╩╦╠═╬¤ðÐÊËÈıÍÎÏ┘┌█▄¦Ì▀ÓßÔÒõÕµþÞÚÛÙýÝ¯´\u{ad}±‗¾¶§÷¸°¨·¹³²■\u{a0}";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CodePage {
    Known(&'static Encoding),
    /// By its characters from 128 on. Those that are missing read as `�`.
    Listed(&'static str),
}

impl Default for CodePage {
    fn default() -> Self {
        Self::Known(WINDOWS_1252)
    }
}

impl CodePage {
    /// Nothing for a number that stands for the system's own.
    pub(crate) fn numbered(number: i32) -> Option<Self> {
        let similar = match number {
            ..=42 | 1200 => return None,
            437 => return Some(Self::Listed(DOS_US)),
            850 => return Some(Self::Listed(DOS_WESTERN)),
            // Those of the Mac for Japanese, Chinese and Korean.
            10_001 => 932,
            10_002 => 950,
            10_003 => 949,
            10_008 => 936,
            _ => number.unsigned_abs(),
        };
        Some(encoding(similar.into()).map_or(Self::Listed(""), Self::Known))
    }

    /// Nothing for a font that has the document's own.
    pub(crate) fn of_charset(charset: i32) -> Option<Self> {
        Self::numbered(match charset {
            0 | 2 => 1252,
            77 => 10_000,
            78 | 128 => 932,
            79 | 129 => 949,
            80 | 134 => 936,
            81 | 136 => 950,
            83 => 10_005,
            84 => 10_004,
            85 => 10_006,
            86 => 10_081,
            87 => 10_021,
            88 => 10_029,
            89 => 10_007,
            130 => 1361,
            161 => 1253,
            162 => 1254,
            163 => 1258,
            177 | 181 => 1255,
            178..=180 => 1256,
            186 => 1257,
            204 => 1251,
            222 => 874,
            238 => 1250,
            254 => 437,
            255 => 850,
            _ => return None,
        })
    }

    /// Whether a character may have several bytes.
    pub(crate) fn is_wide(self) -> bool {
        matches!(self, Self::Known(encoding) if !encoding.is_single_byte())
    }

    pub(crate) fn decode(self, bytes: &[u8]) -> String {
        let upper = match self {
            Self::Known(encoding) => return encoding.decode_without_bom_handling(bytes).0.into(),
            Self::Listed(upper) => upper,
        };
        let letter = |&byte: &u8| match byte.checked_sub(0x80) {
            Some(place) => upper.chars().nth(place.into()).unwrap_or(char::REPLACEMENT_CHARACTER),
            None => byte.into(),
        };
        bytes.iter().map(letter).collect()
    }
}

/// That of a code page in which ASCII is itself.
pub(crate) fn encoding(number: u64) -> Option<&'static Encoding> {
    let encoding = codepage::to_encoding_no_replacement(number.try_into().ok()?)?;
    (encoding.output_encoding() == encoding).then_some(encoding)
}

/// The one in which Windows keeps text that came in this code page. Nothing for UTF-8 and ASCII.
pub(crate) fn in_windows(number: u64) -> Option<&'static Encoding> {
    encoding(match number {
        874 | 932 | 936 | 949 | 950 | 1250..=1258 => number,
        28_592 => 1250,
        20_866 | 21_866 | 28_595 => 1251,
        28_591 | 28_605 => 1252,
        28_597 => 1253,
        28_599 => 1254,
        28_598 | 38_598 => 1255,
        28_596 => 1256,
        28_594 | 28_603 => 1257,
        50_220..=50_222 | 51_932 => 932,
        52_936 | 54_936 => 936,
        50_225 | 51_949 => 949,
        _ => return None,
    })
}

/// That of Windows in a language (MS-LCID). Nothing for English, which is set all over the world.
pub(crate) fn of_locale(locale: u64) -> Option<&'static Encoding> {
    const LANGUAGE: u64 = 0x3ff;
    encoding(match (locale & LANGUAGE, locale) {
        (0x04, 0x0804 | 0x1004) => 936,
        (0x04, _) => 950,
        (0x11, _) => 932,
        (0x12, _) => 949,
        (0x1e, _) => 874,
        (0x02 | 0x19 | 0x22 | 0x23 | 0x2f | 0x3f, _) | (_, 0x0c1a) => 1251,
        (0x05 | 0x0e | 0x15 | 0x18 | 0x1a | 0x1b | 0x1c | 0x24, _) => 1250,
        (0x08, _) => 1253,
        (0x1f, _) => 1254,
        (0x0d, _) => 1255,
        (0x01 | 0x20 | 0x29, _) => 1256,
        (0x25..=0x27, _) => 1257,
        (0x2a, _) => 1258,
        (0x03 | 0x06 | 0x07 | 0x0a..=0x0c | 0x0f | 0x10 | 0x13 | 0x14 | 0x16 | 0x1d, _) => 1252,
        _ => return None,
    })
}
