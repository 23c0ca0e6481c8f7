//! What a style or a run states of paragraphs and letters. A mask says which fields follow it.

use super::deck::UNITS;
use super::slide::Slide;
use crate::little_endian::{AtOffset, Fields};
use crate::office::art::{self, Record};
use crate::office::drawing::{Bullet, Format, Look, Shades, Spacing};

pub(super) const LEVELS: usize = 5;

/// Types of text. Those from `CENTRED_BODY` on are based on the title or the body.
const TITLE: usize = 0;
const BODY: usize = 1;
pub(super) const OTHER: usize = 4;
const CENTRED_BODY: usize = 5;
const CENTRED_TITLE: usize = 6;

/// Flags of letters. Only LibreOffice heeds that for a strike.
const BOLD: u16 = 0x0001;
const SHADOW: u16 = 0x0010;
const STRIKE: u16 = 0x0100;
const RELIEF: u16 = 0x0200;
const NUMBERING_SHIFT: u16 = 10;
/// Flags of a bullet.
const HAS_BULLET: u16 = 1;
const HAS_FONT: u16 = 2;
/// In the place of a colour's index in the scheme.
const IS_RGB: u8 = 0xfe;
const IS_UNSET: u8 = 0xff;

/// DrawingML's names for the first schemes of numbers.
const SCHEMES: [&str; 16] = [
    "alphaLcPeriod",
    "alphaUcPeriod",
    "arabicParenR",
    "arabicPeriod",
    "romanLcParenBoth",
    "romanLcParenR",
    "romanLcPeriod",
    "romanUcPeriod",
    "alphaLcParenBoth",
    "alphaLcParenR",
    "alphaUcParenBoth",
    "alphaUcParenR",
    "arabicParenBoth",
    "arabicPlain",
    "romanUcParenBoth",
    "romanUcParenR",
];

/// Fields that are there only if their bits are set in a mask.
struct Masked<'f, 'a> {
    mask: u32,
    fields: &'f mut Fields<'a>,
    is_cut: bool,
}

impl<'f, 'a> Masked<'f, 'a> {
    fn new(fields: &'f mut Fields<'a>) -> Option<Self> {
        Some(Self { mask: fields.u32()?, fields, is_cut: false })
    }

    fn array<const N: usize>(&mut self, bits: u32) -> Option<[u8; N]> {
        let field = (self.mask & bits != 0).then(|| self.fields.array())?;
        self.is_cut |= field.is_none();
        field
    }

    fn bit(&mut self, bit: u32) -> Option<i16> {
        self.array(1 << bit).map(i16::from_le_bytes)
    }

    /// Passes over a list whose items have four bytes.
    fn skip(&mut self, count: Option<usize>) {
        self.is_cut |= self.fields.bytes(count.unwrap_or(0).saturating_mul(4)).is_none();
    }

    fn flags(&mut self, bits: u16) -> Flags {
        let values = self.array(bits.into()).map_or(0, u16::from_le_bytes);
        Flags { stated: self.mask as u16 & bits, values }
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    stated: u16,
    values: u16,
}

impl Flags {
    fn over(self, inherited: u16) -> u16 {
        self.values & self.stated | inherited & !self.stated
    }
}

/// What is stated of a paragraph.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    flags: Flags,
    sign: Option<i16>,
    font: Option<i16>,
    alignment: Option<i16>,
    /// Of lines, before it and after it.
    spacings: [Option<i16>; 3],
    margin: Option<i16>,
    first_margin: Option<i16>,
    direction: Option<i16>,
}

impl Layout {
    /// From a `TextPFException`.
    pub(super) fn parse(fields: &mut Fields) -> Option<Self> {
        let mut masked = Masked::new(fields)?;
        let (flags, sign, font) = (masked.flags(0xf), masked.bit(7), masked.bit(4));
        let (_size, _colour) = (masked.bit(6), masked.array::<4>(1 << 5));
        let (alignment, spacings) = (masked.bit(11), [12, 13, 14].map(|bit| masked.bit(bit)));
        let [margin, first_margin, _tab_width, tabs] = [8, 10, 15, 20].map(|bit| masked.bit(bit));
        masked.skip(tabs.map(|count| usize::from(count as u16)));
        let (_font_alignment, _wrapping) = (masked.bit(16), masked.array::<2>(0b111 << 17));
        let direction = masked.bit(21);
        let layout =
            Self { flags, sign, font, alignment, spacings, margin, first_margin, direction };
        (!masked.is_cut).then_some(layout)
    }

    /// The margins that a `TextRuler` gives each level.
    pub(super) fn of_ruler(mut fields: Fields) -> Option<[Self; LEVELS]> {
        let mut masked = Masked::new(&mut fields)?;
        let [_levels, _tab_width, tabs] = [1, 0, 2].map(|bit| masked.bit(bit));
        masked.skip(tabs.map(|count| usize::from(count as u16)));
        Some(std::array::from_fn(|level| {
            let [margin, first_margin] = [3, 8].map(|bit| masked.bit(bit + level as u32));
            Self { margin, first_margin, ..Self::default() }
        }))
    }
}

/// What is stated of letters.
#[derive(Clone, Copy, Default)]
pub(super) struct Letters {
    flags: Flags,
    font: Option<i16>,
    symbol_font: Option<i16>,
    size: Option<i16>,
    colour: Option<[u8; 4]>,
    /// Upwards, in hundredths of the size.
    shift: Option<i16>,
}

impl Letters {
    /// From a `TextCFException`.
    pub(super) fn parse(fields: &mut Fields) -> Option<Self> {
        let mut masked = Masked::new(fields)?;
        let flags = masked.flags(u16::MAX);
        let [font, _asian, _ansi, symbol_font, size] =
            [16, 21, 22, 23, 17].map(|bit| masked.bit(bit));
        let (colour, shift) = (masked.array(1 << 18), masked.bit(19));
        (!masked.is_cut).then_some(Self { flags, font, symbol_font, size, colour, shift })
    }

    /// Which of its text's [`numberings`] it has.
    pub(super) fn numbering(self) -> usize {
        usize::from(self.flags.values >> NUMBERING_SHIFT & 0xf)
    }
}

/// The bullets that are numbers or pictures, from a `StyleTextProp9Atom`.
pub(super) fn numberings(record: Record) -> Vec<Option<Bullet<'static>>> {
    let mut fields = record.fields(0);
    let next = || {
        let mut paragraph = Masked::new(&mut fields)?;
        let (picture, is_numbered) = (paragraph.bit(23), paragraph.bit(25));
        let scheme = paragraph.array(1 << 24).unwrap_or([3, 0, 1, 0]);
        Masked::new(&mut fields)?.array::<4>(1 << 20);
        let mut language = Masked::new(&mut fields)?;
        let _ = ([0, 1, 2, 6].map(|bit| language.bit(bit)), language.array::<4>(1 << 5));
        let tags = language.array(1 << 9).map(|count| u32::from_le_bytes(count) as usize);
        language.skip(tags);
        let mut scheme = Fields(&scheme);
        let name = SCHEMES.get(usize::from(scheme.u16()?)).unwrap_or(&"");
        Some(match (picture, is_numbered) {
            (Some(0..), _) => Some(Bullet::Picture),
            (_, Some(1)) => Some(Bullet::numbered(name, scheme.i16()?.into())),
            _ => None,
        })
    };
    std::iter::from_fn(next).take(16).collect()
}

/// A paragraph's formats, each laid over those that it inherits.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    format: Format<'a>,
    bullet_flags: u16,
    letter_flags: u16,
    sign: char,
    first_margin: f32,
}

impl<'a> Style<'a> {
    /// What the master gives each level of a type of text.
    pub(super) fn of_levels(kind: usize, slide: &Slide<'a>) -> [Self; LEVELS] {
        let format = Format::plain();
        let plain =
            Self { format, bullet_flags: 0, letter_flags: 0, sign: '•', first_margin: 0.0 };
        let mut levels = match kind {
            CENTRED_TITLE => Self::of_levels(TITLE, slide),
            CENTRED_BODY.. => Self::of_levels(BODY, slide),
            _ => [plain; LEVELS],
        };
        let own = slide.styles.get(kind).copied().flatten();
        let record = if kind == OTHER { slide.deck.style.or(own) } else { own };
        let mut fields = record.unwrap_or_default().fields(0);
        let (count, is_based) = (fields.u16().unwrap_or(0), kind >= CENTRED_BODY);
        for level in 0..LEVELS {
            if level > 0 && !is_based {
                levels[level] = levels[level - 1];
            }
            if level < count.into()
                && (!is_based || fields.u16().is_some())
                && let Some(layout) = Layout::parse(&mut fields)
                && let Some(letters) = Letters::parse(&mut fields)
            {
                levels[level] = levels[level].laid_out(layout, slide).lettered(letters, slide);
            }
        }
        levels
    }

    pub(super) fn laid_out(mut self, layout: Layout, slide: &Slide<'a>) -> Self {
        let format = &mut self.format;
        let points = |length: i16| f32::from(length) / UNITS;
        let spacing = |value: i16| match value {
            0.. => Spacing::Lines(f32::from(value) / 100.0),
            _ => Spacing::Points(-points(value)),
        };
        self.bullet_flags = layout.flags.over(self.bullet_flags);
        self.sign =
            layout.sign.and_then(|sign| char::from_u32((sign as u16).into())).unwrap_or(self.sign);
        self.first_margin = layout.first_margin.map_or(self.first_margin, points);
        format.margin = layout.margin.map_or(format.margin, points);
        format.bullet_font =
            layout.font.map_or(format.bullet_font, |at| slide.deck.font(at as u16));
        format.is_right_to_left = layout.direction.map_or(format.is_right_to_left, |way| way == 1);
        format.alignment = match layout.alignment {
            Some(1 | 4) => 0.5,
            Some(2) => 1.0,
            Some(_) => 0.0,
            None => format.alignment,
        };
        let gaps = [&mut format.line, &mut format.before, &mut format.after];
        for (gap, stated) in gaps.into_iter().zip(layout.spacings) {
            *gap = stated.map_or(*gap, spacing);
        }
        self
    }

    pub(super) fn lettered(mut self, letters: Letters, slide: &Slide<'a>) -> Self {
        let (look, flags) = (&mut self.format.look, letters.flags.over(self.letter_flags));
        let font = |index: i16| slide.deck.font(index as u16);
        self.letter_flags = flags;
        look.is_bold = flags & BOLD != 0;
        look.style.is_struck = flags & STRIKE != 0;
        look.halo = if flags & (SHADOW | RELIEF) == 0 { Shades::CLEAR } else { Shades::OPAQUE };
        look.font = letters.font.map_or(look.font, font);
        look.symbol_font = letters.symbol_font.map_or(look.symbol_font, font);
        look.size = letters.size.filter(|size| *size > 0).map_or(look.size, f32::from);
        look.fill = match letters.colour {
            None | Some([.., IS_UNSET]) => look.fill,
            Some([red, green, blue, IS_RGB]) => art::rgb([red, green, blue]).into(),
            Some([.., index]) => slide.ink(index),
        };
        if let Some(shift) = letters.shift {
            look.shift(f32::from(shift) / 100.0);
        }
        self
    }

    pub(super) fn look(&self) -> Look<'a> {
        self.format.look
    }

    /// A bullet has the font of the first letters unless it has its own, and may give way to a number.
    pub(super) fn format(&self, numbering: Option<Bullet<'a>>) -> Format<'a> {
        let mut format = self.format;
        format.indent = self.first_margin - format.margin;
        if self.bullet_flags & HAS_BULLET != 0 {
            format.bullet = numbering.unwrap_or(Bullet::Sign(self.sign));
        }
        if self.bullet_flags & HAS_FONT == 0 {
            format.bullet_font = format.look.font;
        }
        format
    }
}

impl Slide<'_> {
    /// A colour of the scheme.
    pub(super) fn ink(&self, index: u8) -> Shades {
        self.scheme.get(usize::from(index)).map_or(Shades::OPAQUE, |colour| (*colour).into())
    }
}
