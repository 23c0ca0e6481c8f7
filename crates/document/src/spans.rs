//! A document's spans, packed. As whole [`Span`]s in memory, or as JSON objects on the way out of a box,
//! one for each word would cost half as much time again as reading the document.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::span::{Cell, Span};

/// A rectangle's sides and a confidence are kept as whole multiples of one over this.
const STEPS: f32 = 1e4;
/// No reader nests attachments so deep.
const DEEPEST: usize = 64;
const RECORD_BYTES: usize = 24;

/// In the order of the text, with offsets in bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spans {
    /// The first of each row of spans that differ only in what a record holds.
    frames: Vec<Span>,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    records: Vec<u8>,
}

struct Record {
    start: usize,
    end: usize,
    frame: usize,
    /// A rectangle's sides, two in each, or a cell's row and column.
    place: [u32; 2],
    confidence: u32,
}

impl Record {
    fn of(span: &Span, frame: usize) -> Self {
        let steps = |share: f32| (share.clamp(0.0, 1.0) * STEPS + 0.5) as u32;
        let place = match (span.rectangle.map(|sides| sides.map(steps)), span.cell) {
            (Some([left, top, right, bottom]), _) => [left << 16 | top, right << 16 | bottom],
            (None, Some(cell)) => [cell.row, cell.column.into()],
            (None, None) => [0, 0],
        };
        let confidence = span.confidence.map_or(0, steps);
        Self { start: span.start, end: span.end, frame, place, confidence }
    }

    fn read(bytes: &[u8; RECORD_BYTES]) -> Self {
        let field = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at]);
        Self {
            start: field(0) as usize,
            end: field(1) as usize,
            frame: field(2) as usize,
            place: [field(3), field(4)],
            confidence: field(5),
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let Self { start, end, frame, place: [one, other], confidence } = *self;
        let fields = [start as u32, end as u32, frame as u32, one, other, confidence];
        out.extend_from_slice(fields.map(u32::to_le_bytes).as_flattened());
    }

    fn sides(&self) -> [u32; 4] {
        let [one, other] = self.place;
        [one >> 16, one & 0xffff, other >> 16, other & 0xffff]
    }

    fn is_on_page(&self, frame: &Span) -> bool {
        let is_share = |steps: u32| steps <= STEPS as u32;
        is_share(self.confidence)
            && (frame.rectangle.is_none() || self.sides().into_iter().all(is_share))
    }

    fn span(&self, frames: &[Span]) -> Option<Span> {
        let (frame, [one, other]) = (frames.get(self.frame)?, self.place);
        let share = |steps: u32| steps as f32 / STEPS;
        Some(Span {
            start: self.start,
            end: self.end,
            rectangle: frame.rectangle.map(|_| self.sides().map(share)),
            cell: frame.cell.map(|_| Cell { row: one, column: other as u16 }),
            confidence: frame.confidence.map(|_| share(self.confidence)),
            ..frame.clone()
        })
    }
}

fn shares_frame(span: &Span, frame: &Span) -> bool {
    let kind = |span: &Span| {
        let has = [span.rectangle.is_some(), span.cell.is_some(), span.confidence.is_some()];
        (span.page, span.sheet, span.origin, has)
    };
    // `==` calls `memcmp`, which with AVX-512 is very slow on the dangling pointers of empty vectors.
    kind(span) == kind(frame) && span.attachment.iter().eq(&frame.attachment)
}

impl Spans {
    pub fn iter(&self) -> impl Iterator<Item = Span> {
        self.unpack(self.records())
    }

    /// From the first that ends after this byte.
    pub fn after(&self, byte: usize) -> impl Iterator<Item = Span> {
        let records = self.records();
        self.unpack(&records[records.partition_point(|record| Record::read(record).end <= byte)..])
    }

    /// One span for each row of spans that differ only in their range, rectangle, cell and confidence.
    pub fn frames(&self) -> impl Iterator<Item = &Span> {
        self.frames.iter()
    }

    pub(crate) fn count(&self) -> usize {
        self.records().len()
    }

    pub(crate) fn push(&mut self, span: &Span) {
        if !self.frames.last().is_some_and(|frame| shares_frame(span, frame)) {
            self.frames.push(Span { rectangle: span.rectangle.map(|_| [0.0; 4]), ..span.clone() });
        }
        Record::of(span, self.frames.len() - 1).write(&mut self.records);
    }

    pub(crate) fn truncate(&mut self, count: usize) {
        self.records.truncate(count * RECORD_BYTES);
        let frames = self.records().last().map_or(0, |last| Record::read(last).frame + 1);
        self.frames.truncate(frames);
    }

    /// Whether they are whole, in order, on the text's characters and on their pages.
    pub(crate) fn fit(&self, text: &str) -> bool {
        let mut last_end = 0;
        let fits = |record: Record| {
            std::mem::replace(&mut last_end, record.end) <= record.start
                && text.get(record.start..record.end).is_some()
                && self.frames.get(record.frame).is_some_and(|frame| record.is_on_page(frame))
        };
        self.frames.iter().all(|frame| frame.attachment.len() <= DEEPEST)
            && self.records().iter().map(Record::read).all(fits)
    }

    fn records(&self) -> &[[u8; RECORD_BYTES]] {
        self.records.as_chunks().0
    }

    fn unpack(&self, records: &[[u8; RECORD_BYTES]]) -> impl Iterator<Item = Span> {
        records.iter().map_while(|record| Record::read(record).span(&self.frames))
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut all = Self::default();
        spans.into_iter().for_each(|span| all.push(&span));
        all
    }
}

fn to_base64<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(from)?).map_err(D::Error::custom)
}
