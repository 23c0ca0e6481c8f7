//! The text of a shape: characters, and beside them the stretches that have a format or a link.

use std::collections::HashMap;
use std::ops::Range;

use document::Fault;

use super::formats::{LEVELS, Layout, Letters, OTHER, Style, numberings};
use super::shapes::Painter;
use super::slide::Slide;
use super::strikes::Strikes;
use super::{charge, extension, kind};
use crate::little_endian::{AtOffset, Fields};
use crate::office::art::{Record, Shape};
use crate::office::drawing::{Run, Text};
use crate::reading::Reading;

const PARAGRAPH_END: u16 = 0x0d;
const LINE_BREAKS: [u16; 2] = [0x0b, 0x0a];
/// In the scheme.
const LINK_COLOUR: u8 = 6;

impl<'a> Painter<'_, 'a, '_> {
    /// The text is in the shape, or else in the outline.
    pub(super) fn text(
        &mut self,
        shape: &Shape<'a>,
        strikes: Strikes,
    ) -> Result<Option<Text<'a>>, Fault> {
        let Some(own) = shape.client_text() else { return Ok(None) };
        let mut records = Vec::from_iter(own.children());
        let data = shape.client_data().unwrap_or_default();
        let mut numbering = extension(data, 9).child(kind::NUMBERINGS);
        if let Some(index) = own.child(kind::OUTLINE_REFERENCE).and_then(|own| own.fields(0).u32())
        {
            let (entry, index) = (self.sheet.entry, index as usize);
            records.extend(entry.texts.get(index).into_iter().flatten());
            numbering = self.slide.deck.numberings.get(&(entry.id, index)).copied().or(numbering);
        }
        charge(records.iter().map(|record| record.size()).sum(), self.reading)?;
        Story::parse(&records, strikes, self.slide)
            .text(numbering.unwrap_or_default(), self.reading)
            .map(Some)
    }
}

/// Values that each hold up to a place in the characters.
struct Stretches<T>(Vec<(usize, T)>);

impl<T: Copy + Default> Stretches<T> {
    /// They cover the characters, and the end of the last paragraph.
    fn parse(fields: &mut Fields, length: usize, parse: impl Fn(&mut Fields) -> Option<T>) -> Self {
        let (mut all, mut end) = (Vec::new(), 0_usize);
        while end <= length
            && let Some(count) = fields.u32()
            && let Some(value) = parse(fields)
        {
            end = end.saturating_add(count as usize);
            all.push((end, value));
        }
        Self(all)
    }

    /// The value at a place, and where it ends.
    fn at(&self, place: usize) -> (usize, T) {
        let index = self.0.partition_point(|(end, _)| *end <= place);
        self.0.get(index).copied().unwrap_or((usize::MAX, T::default()))
    }
}

struct Story<'s, 'a> {
    slide: &'s Slide<'a>,
    /// In UTF-16.
    units: Vec<u16>,
    levels: [Style<'a>; LEVELS],
    /// Each with its level.
    layouts: Stretches<(u16, Layout)>,
    letters: Stretches<Letters>,
    strikes: Stretches<bool>,
    links: Stretches<Option<&'a str>>,
    /// What stands in the place of a character.
    fields: HashMap<usize, &'s str>,
}

impl<'s, 'a> Story<'s, 'a> {
    fn parse(records: &[Record], mut strikes: Strikes, slide: &'s Slide<'a>) -> Self {
        let find = |kind| records.iter().find(|record| record.kind == kind).copied();
        let fields_of = |kind| find(kind).unwrap_or_default().fields(0);
        let units: Vec<u16> = match find(kind::WIDE_TEXT) {
            Some(text) => text.body.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
            None => fields_of(kind::NARROW_TEXT).0.iter().copied().map(u16::from).collect(),
        };
        // An older program may have changed the text, and left the copy as it was.
        if strikes.last().is_some_and(|(end, _)| *end != units.len() + 1) {
            strikes.clear();
        }
        let kind = fields_of(kind::TEXT_HEADER).u32().map_or(OTHER, |kind| kind as usize);
        let mut levels = Style::of_levels(kind, slide);
        let ruler = Layout::of_ruler(fields_of(kind::RULER)).into_iter().flatten();
        for (level, margins) in levels.iter_mut().zip(ruler) {
            *level = level.laid_out(margins, slide);
        }
        let formats = &mut fields_of(kind::TEXT_FORMATS);
        let layout = |fields: &mut Fields| Some((fields.u16()?, Layout::parse(fields)?));
        let field =
            |record: &Record| Some((record.fields(0).u32()? as usize, slide.field(record.kind)?));
        Self {
            slide,
            levels,
            layouts: Stretches::parse(formats, units.len(), layout),
            letters: Stretches::parse(formats, units.len(), Letters::parse),
            strikes: Stretches(strikes),
            links: links(records, slide),
            fields: records.iter().filter_map(field).collect(),
            units,
        }
    }

    fn text(&self, numbering: Record, reading: &mut Reading) -> Result<Text<'a>, Fault> {
        let (numberings, mut paragraphs) = (numberings(numbering), Vec::new());
        for paragraph in self.split(0..self.units.len(), &[PARAGRAPH_END]) {
            let (_, (level, layout)) = self.layouts.at(paragraph.start);
            let level = usize::from(level).min(LEVELS - 1);
            let style = self.levels[level].laid_out(layout, self.slide);
            let (_, first) = self.letters.at(paragraph.start);
            let numbering = numberings.get(first.numbering()).copied().flatten();
            let lines =
                self.split(paragraph, &LINE_BREAKS).map(|line| self.runs(line, style, reading));
            let format = style.lettered(first, self.slide).format(numbering);
            paragraphs.push((level, format, lines.collect::<Result<_, _>>()?));
        }
        Ok(Text::new(paragraphs))
    }

    fn split(&self, whole: Range<usize>, marks: &[u16]) -> impl Iterator<Item = Range<usize>> {
        let mut start = whole.start;
        self.units[whole].split(|unit| marks.contains(unit)).map(move |part| {
            let range = start..start + part.len();
            start = range.end + 1;
            range
        })
    }

    fn runs(
        &self,
        Range { mut start, end }: Range<usize>,
        style: Style<'a>,
        reading: &mut Reading,
    ) -> Result<Vec<Run<'a>>, Fault> {
        let mut runs = Vec::new();
        charge(Text::COST_OF_RUN, reading)?;
        while start < end {
            let ((look_end, letters), (link_end, address)) =
                (self.letters.at(start), self.links.at(start));
            let (strike_end, is_struck) = self.strikes.at(start);
            let (stop, mut units) = (end.min(strike_end).min(look_end).min(link_end), Vec::new());
            for place in start..stop {
                match self.fields.get(&place) {
                    Some(shown) => {
                        charge(shown.len(), reading)?;
                        units.extend(shown.encode_utf16());
                    }
                    None => units.push(self.units[place]),
                }
            }
            let mut look = style.lettered(letters, self.slide).look();
            look.style.is_struck |= is_struck;
            // Programs differ on whether a link keeps its own colour.
            if address.is_some() {
                look.fill = look.fill.or(self.slide.ink(LINK_COLOUR));
            }
            charge(Text::COST_OF_RUN, reading)?;
            let words = String::from_utf16_lossy(&units).replace(['\r', '\u{b}'], " ");
            runs.push(Run::new(words, look, address));
            start = stop;
        }
        Ok(runs)
    }
}

/// Each action is followed by its range. One that leads to no address gives an empty one.
fn links<'a>(records: &[Record], slide: &Slide<'a>) -> Stretches<Option<&'a str>> {
    let link = |pair: &[Record]| {
        (pair[0].kind == kind::ACTION && pair[1].kind == kind::ACTION_RANGE).then_some(())?;
        let mut range = pair[1].fields(0);
        Some((range.u32()? as usize, range.u32()? as usize, slide.deck.address(pair[0])))
    };
    let mut links = Vec::from_iter(records.windows(2).filter_map(link));
    links.sort_by_key(|(start, _, address)| (*start, address.is_none()));
    let (mut stretches, mut reached) = (Vec::new(), 0);
    for (start, end, address) in links {
        if reached <= start && start < end {
            stretches.extend([(start, None), (end, Some(address.unwrap_or_default()))]);
            reached = end;
        }
    }
    Stretches(stretches)
}
