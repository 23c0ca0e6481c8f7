//! Lists of changes to a format (the sprms), with the codes that they have since Word 97.

use super::bytes::Bytes;

/// Declares the codes of changes. A number in a name is the version of Word that an older code is of.
macro_rules! codes {
    ($($name:ident = $code:literal,)*) => {
        $(pub(in crate::office::doc) const $name: u16 = $code;)*
    };
}

pub(super) mod character {
    codes! {
        IS_DELETED = 0x0800, IS_HIDDEN_FIELD = 0x0802, LOCATION = 0x6a03, IS_DATA = 0x0806,
        SYMBOL = 0x6a09, IS_OBJECT = 0x080a, HIGHLIGHT = 0x2a0c, STYLE = 0x4a30, PLAIN = 0x2a33,
        IS_STRUCK = 0x0837, IS_OUTLINED = 0x0838, HAS_SHADOW = 0x0839, HAS_CAPITALS = 0x083b,
        VANISHES = 0x083c, FONT = 0x4a3d, SPACING = 0x8840, INK_80 = 0x2a42, SIZE = 0x4a43,
        RISE = 0x4845, BASELINE = 0x2a48, ASCII_FONT = 0x4a4f, OTHER_FONT = 0x4a51, SCALE = 0x4852,
        IS_STRUCK_TWICE = 0x2a53, IS_ENGRAVED = 0x0854, IS_EMBOSSED = 0x0858,
        IS_RIGHT_TO_LEFT = 0x085a, COMPLEX_FONT = 0x4a5e, COMPLEX_SIZE = 0x4a61,
        SHADING_80 = 0x4866, INK = 0x6870, SHADING = 0xca71, IS_COMPLEX = 0x0882,
        IS_CONTROL_MARK = 0x2a90,
    }
}

pub(super) mod paragraph {
    codes! {
        STYLE = 0x4600, ALIGN_80 = 0x2403, STARTS_PAGE = 0x2407, DEPTH = 0x260a, LIST = 0x460b,
        OLD_DEPTH = 0x240d, RIGHT_80 = 0x840e, LEFT_80 = 0x840f, FIRST_80 = 0x8411, LINE = 0x6412,
        BEFORE = 0xa413, AFTER = 0xa414, TABS = 0xc615, IS_IN_TABLE = 0x2416, ENDS_ROW = 0x2417,
        FRAME_ACROSS = 0x8418, FRAME_DOWN = 0x8419, FRAME_WIDTH = 0x841a, FRAME_HEIGHT = 0x442b,
        INITIAL = 0x442c, SHADING_80 = 0x442d, OLD_LIST = 0xc63e, OUTLINE_LEVEL = 0x2640,
        IS_RIGHT_TO_LEFT = 0x2441, MORE_80 = 0x6645, MORE = 0x6646, TABLE_DEPTH = 0x6649,
        TABLE_DEEPER = 0x664a, ENDS_INNER_CELL = 0x244b, ENDS_INNER_ROW = 0x244c, SHADING = 0xc64d,
        RIGHT = 0x845d, LEFT = 0x845e, FIRST = 0x8460, ALIGN = 0x2461, MORE_OF_TABLE = 0x646b,
    }
}

/// Of a table's row.
pub(super) mod row {
    codes! {
        ALIGN_90 = 0x5400, HEIGHT = 0x9407, CELLS = 0xd608, SHADINGS_80 = 0xd609,
        IS_RIGHT_TO_LEFT = 0x560b, SHADINGS_3 = 0xd60c, ORIGINS = 0x360d, ACROSS = 0x940e,
        DOWN = 0x940f, SHADINGS_1 = 0xd612, SHADINGS_2 = 0xd616, INSERT = 0x7621, DELETE = 0x5622,
        WIDTH = 0x7623, MERGE = 0x5624, SPLIT = 0x5625, SHADING_80 = 0x7627, TEXT_FLOW = 0x7629,
        MERGE_DOWN = 0xd62b, SHADING = 0xd62d, PADDING = 0xd632, SPACING = 0xd633,
        USUAL_PADDING = 0xd634, TABLE_SHADING = 0xd660, OWN_SHADINGS_1 = 0xd670,
        OWN_SHADINGS_2 = 0xd671, OWN_SHADINGS_3 = 0xd672, ALIGN = 0x548a,
    }
}

pub(super) mod section {
    codes! {
        BREAK = 0x3009, HAS_FIRST = 0x300a, MORE_COLUMNS = 0x500b, NUMBERS_ANEW = 0x3011,
        OLD_MARGINS = 0x3014, HEADER = 0xb017, FOOTER = 0xb018, ALIGN = 0x301a, WIDTH = 0xb01f,
        HEIGHT = 0xb020, LEFT = 0xb021, RIGHT = 0xb022, TOP = 0x9023, BOTTOM = 0x9024,
        GUTTER = 0xb025, TEXT_FLOW = 0x5033,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub(super) code: u16,
    /// Without its length.
    pub(super) operand: &'a [u8],
}

#[derive(Clone, Copy)]
pub(super) struct Changes<'a> {
    bytes: &'a [u8],
    spelling: Spelling,
}

#[derive(Clone, Copy)]
enum Spelling {
    Word97,
    Word6,
    /// One change, whose code this is.
    Single(u16),
}

/// How an operand's length is given.
enum Length {
    Fixed(usize),
    InByte,
    /// In two bytes, which count one more.
    InWord,
}

impl<'a> Changes<'a> {
    pub(super) fn new(bytes: &'a [u8], is_old: bool) -> Self {
        Self { bytes, spelling: if is_old { Spelling::Word6 } else { Spelling::Word97 } }
    }

    /// From a piece's `Prm`, which is one change or the number of a shared list.
    pub(super) fn of_piece(stated: &'a [u8], shared: &[&'a [u8]], is_old: bool) -> Self {
        use character::*;
        if stated.u8_at(0) & 1 != 0 {
            let list = shared.get(usize::from(stated.u16_at(0) >> 1));
            return Self::new(list.copied().unwrap_or_default(), is_old);
        }
        let code = match stated.u8_at(0) >> 1 {
            number if is_old => modern(number),
            12 => paragraph::DEPTH,
            77 => HIGHLIGHT,
            78 => IS_EMBOSSED,
            115 => IS_STRUCK_TWICE,
            116 => IS_ENGRAVED,
            120 => paragraph::OUTLINE_LEVEL,
            number => modern(number),
        };
        Self { bytes: stated.after(1), spelling: Spelling::Single(code) }
    }

    /// In bytes.
    pub(super) fn size(self) -> usize {
        self.bytes.len()
    }
}

impl<'a> Iterator for Changes<'a> {
    type Item = Change<'a>;

    fn next(&mut self) -> Option<Change<'a>> {
        let first = *self.bytes.first()?;
        let (code, rest, length) = match self.spelling {
            Spelling::Single(code) => (code, self.bytes, Length::Fixed(1)),
            Spelling::Word6 => (modern(first), self.bytes.after(1), old_length(first)),
            Spelling::Word97 => {
                let code = self.bytes.u16_at(0);
                (code, self.bytes.after(2), length(code))
            }
        };
        let (start, size) = match length {
            Length::Fixed(size) => (0, size),
            Length::InWord => (2, usize::from(rest.u16_at(0)).saturating_sub(1)),
            Length::InByte if code == paragraph::TABS && rest.u8_at(0) == u8::MAX => {
                let removed = 1 + usize::from(rest.u8_at(1)) * 4;
                (1, removed + 1 + usize::from(rest.u8_at(1 + removed)) * 3)
            }
            Length::InByte => (1, rest.u8_at(0).into()),
        };
        self.bytes = rest.after(start + size);
        Some(Change { code, operand: rest.get(start..start + size)? })
    }
}

fn length(code: u16) -> Length {
    match code >> 13 {
        0 | 1 => Length::Fixed(1),
        2 | 4 | 5 => Length::Fixed(2),
        3 => Length::Fixed(4),
        7 => Length::Fixed(3),
        _ if code == row::CELLS => Length::InWord,
        _ => Length::InByte,
    }
}

fn old_length(number: u8) -> Length {
    Length::Fixed(match number {
        0 | 52 | 83 | 163 => 0,
        4..=11 | 13 | 14 | 24 | 25 | 29 | 37 | 44 | 50 | 51 | 53..=58 => 1,
        65..=67 | 71 | 75 | 85..=92 | 94 | 98 | 100 | 102 | 104 | 117..=119 => 1,
        131 | 132 | 138 | 139 | 142 | 143 | 146 | 147 | 150..=153 | 158 | 159 | 162 | 185 | 186 => {
            1
        }
        2 | 16..=19 | 21 | 22 | 26..=28 | 30..=36 | 38..=43 | 45..=49 => 2,
        69 | 72 | 80 | 93 | 96 | 97 | 99 | 101 | 107 | 109 | 110 | 121..=124 => 2,
        140 | 141 | 144 | 145 | 148 | 149 | 154..=157 | 160 | 161 | 164..=171 => 2,
        182..=184 | 189 | 195 | 197 | 198 => 2,
        73 | 95 | 136 | 137 => 3,
        20 | 70 | 192 | 194 | 196 | 200 => 4,
        193 | 199 => 5,
        187 => 12,
        188 | 190 => return Length::InWord,
        _ => return Length::InByte,
    })
}

/// The code for a number of Word 6, or 0 if the change does not matter here.
fn modern(number: u8) -> u16 {
    use {character as c, paragraph as p, row as r, section as s};
    #[rustfmt::skip]
    const CODES: &[(u8, u16)] = &[
        (2, p::STYLE), (5, p::ALIGN_80), (9, p::STARTS_PAGE), (12, p::OLD_LIST), (13, p::OLD_DEPTH),
        (16, p::RIGHT), (17, p::LEFT), (19, p::FIRST), (20, p::LINE), (21, p::BEFORE), (22, p::AFTER),
        (23, p::TABS), (24, p::IS_IN_TABLE), (25, p::ENDS_ROW), (26, p::FRAME_ACROSS),
        (27, p::FRAME_DOWN), (28, p::FRAME_WIDTH), (45, p::FRAME_HEIGHT), (46, p::INITIAL),
        (47, p::SHADING_80),
        (65, c::IS_DELETED), (67, c::IS_HIDDEN_FIELD), (68, c::LOCATION), (71, c::IS_DATA),
        (74, c::SYMBOL), (75, c::IS_OBJECT), (80, c::STYLE), (83, c::PLAIN), (87, c::IS_STRUCK),
        (88, c::IS_OUTLINED), (89, c::HAS_SHADOW), (91, c::HAS_CAPITALS), (92, c::VANISHES),
        (93, c::FONT), (96, c::SPACING), (98, c::INK_80), (99, c::SIZE), (101, c::RISE),
        (104, c::BASELINE),
        (142, s::BREAK), (143, s::HAS_FIRST), (144, s::MORE_COLUMNS), (150, s::NUMBERS_ANEW),
        (153, s::OLD_MARGINS), (156, s::HEADER), (157, s::FOOTER), (159, s::ALIGN), (164, s::WIDTH),
        (165, s::HEIGHT), (166, s::LEFT), (167, s::RIGHT), (168, s::TOP), (169, s::BOTTOM),
        (170, s::GUTTER),
        (182, r::ALIGN), (189, r::HEIGHT), (190, r::CELLS), (191, r::SHADINGS_80), (194, r::INSERT),
        (195, r::DELETE), (196, r::WIDTH), (197, r::MERGE), (198, r::SPLIT), (200, r::SHADING_80),
    ];
    CODES.binary_search_by_key(&number, |(old, _)| *old).map_or(0, |index| CODES[index].1)
}
