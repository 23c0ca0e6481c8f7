//! Word's styles, and what each inherits.

use document::Fault;

use super::bytes::{Bytes, take_string};
use super::changes::{Changes, character};
use super::file::{File, Table};
use super::fonts::Fonts;
use super::formats::{Characters, ParagraphFormat};
use crate::office::word::RunFormat;

/// A style's number has twelve bits, and the last number means none.
const NUMBER: u16 = 0xfff;
/// Styles may be based on each other in a ring.
const MAX_CHAIN: usize = 32;
const OF_PARAGRAPHS: u16 = 1;
const OF_CHARACTERS: u16 = 2;
/// Among Word's own styles.
const HEADINGS: std::ops::RangeInclusive<u16> = 1..=9;
/// In the head of the table.
const NAME_OFFSET_AT: usize = 2;
const ASCII_FONT_AT: usize = 12;
const OTHER_FONT_AT: usize = 16;
const USUAL_SIZE: f32 = 10.0;

/// A style with all that it is based on.
#[derive(Clone, Copy, Default)]
pub(super) struct Style<'a> {
    pub(super) heading: Option<usize>,
    pub(super) run: RunFormat<'a>,
    /// What it makes of the switches that a paragraph's style has turned on.
    switched: RunFormat<'a>,
    pub(super) paragraph: ParagraphFormat<'a>,
    is_of_characters: bool,
}

impl<'a> Style<'a> {
    /// A character style on top of a paragraph's. Only a switch that says "the opposite" toggles.
    fn over(&self, paragraph: RunFormat<'a>) -> RunFormat<'a> {
        let switch = |of: fn(&RunFormat) -> Option<bool>| match of(&paragraph) {
            Some(true) => of(&self.switched),
            off => of(&self.run).or(off),
        };
        RunFormat {
            vanishes: switch(|format| format.vanishes),
            is_struck: switch(|format| format.is_struck),
            has_capitals: switch(|format| format.has_capitals),
            ..self.run.or(paragraph)
        }
    }
}

pub(super) struct Styles<'a> {
    by_number: Vec<Option<Style<'a>>>,
    defaults: RunFormat<'a>,
    fonts: &'a Fonts,
}

impl<'a> Styles<'a> {
    pub(super) fn new(file: File<'a>, fonts: &'a Fonts) -> Result<Self, Fault> {
        let table = file.table(Table::Styles)?;
        let head = table.counted_at(0);
        let mut rest = table.after(2 + head.len());
        let records = Vec::from_iter((0..head.u16_at(0).min(NUMBER)).map(|_| {
            let record = rest.counted_at(0);
            rest = rest.after(2 + record.len());
            record
        }));
        let font = |offset| Some(fonts.name(head.u16_at(offset)));
        let defaults = RunFormat {
            size: Some(USUAL_SIZE),
            ascii_font: font(ASCII_FONT_AT),
            other_font: font(if file.is_old { ASCII_FONT_AT } else { OTHER_FONT_AT }),
            ..RunFormat::default()
        };
        let mut styles = Self { by_number: vec![None; records.len()], defaults, fonts };
        for number in 0..records.len() {
            styles.resolve(number, &records, head.u16_at(NAME_OFFSET_AT).into(), MAX_CHAIN);
        }
        Ok(styles)
    }

    fn resolve(
        &mut self,
        number: usize,
        records: &[&'a [u8]],
        name_at: usize,
        chain: usize,
    ) -> Option<Style<'a>> {
        let record = records.get(number).filter(|record| !record.is_empty())?;
        if self.by_number[number].is_some() || chain == 0 {
            return self.by_number[number];
        }
        let (kind, base) = (record.u16_at(2) & 0xf, record.u16_at(2) >> 4);
        let mut style = self.resolve(base.into(), records, name_at, chain - 1).unwrap_or_default();
        let is_old = self.fonts.are_old;
        let mut rest = record.after(name_at);
        take_string(&mut rest, is_old);
        // The name ends with a zero, and each list of changes starts at an even offset.
        let mut offset = record.len() - rest.len() + if is_old { 1 } else { 2 };
        let mut next_list = || {
            let list = record.counted_at(offset.next_multiple_of(2));
            offset = offset.next_multiple_of(2) + 2 + list.len();
            list
        };
        if kind == OF_PARAGRAPHS {
            let changes = Changes::new(next_list().after(2), is_old);
            changes.for_each(|change| style.paragraph.change(change));
        }
        if kind == OF_PARAGRAPHS || kind == OF_CHARACTERS {
            let changes = Changes::new(next_list(), is_old);
            let on = Some(true);
            let all_on =
                RunFormat { vanishes: on, is_struck: on, has_capitals: on, ..RunFormat::default() };
            style.run = self.changed(style.run, changes);
            style.switched = self.changed(style.switched.or(all_on), changes);
        }
        let builtin = record.u16_at(0) & NUMBER;
        style.heading = HEADINGS.contains(&builtin).then_some(builtin.into());
        style.is_of_characters = kind == OF_CHARACTERS;
        self.by_number[number] = Some(style);
        Some(style)
    }

    /// A format with changes that name no style.
    pub(super) fn changed(&self, format: RunFormat<'a>, changes: Changes) -> RunFormat<'a> {
        let mut characters = Characters { format, ..Characters::default() };
        changes.for_each(|change| characters.change(change, &format, self.fonts));
        characters.format
    }

    /// A paragraph's style, or else the usual one.
    pub(super) fn of_paragraph(&self, number: u16) -> Style<'a> {
        let usual = || self.get(0, false);
        self.get(number, false).or_else(usual).copied().unwrap_or_default()
    }

    /// The format of characters in a paragraph whose style gives them `around`.
    pub(super) fn characters(
        &self,
        changes: [Changes; 2],
        around: RunFormat<'a>,
    ) -> Characters<'a> {
        let mut styled = around.or(self.defaults);
        let mut characters = Characters { format: styled, ..Characters::default() };
        for change in changes.into_iter().flatten() {
            if matches!(change.code, character::STYLE | character::PLAIN) {
                let named = self.get(change.operand.u16_at(0), true);
                let own = named.filter(|_| change.code == character::STYLE);
                styled = own.map_or(around, |style| style.over(around)).or(self.defaults);
                characters.format = RunFormat { highlight: characters.format.highlight, ..styled };
            } else {
                characters.change(change, &styled, self.fonts);
            }
        }
        characters
    }

    fn get(&self, number: u16, is_of_characters: bool) -> Option<&Style<'a>> {
        let style = self.by_number.get(usize::from(number))?.as_ref();
        style.filter(|style| style.is_of_characters == is_of_characters)
    }
}
